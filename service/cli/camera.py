"""`keepsight camera`."""

import os
import signal
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import orjson
import typer

from service.cli.arguments import (
    Boxes,
    Detector,
    Effort,
    Engine,
    Identity,
    Ignored,
    Labels,
    LeastSize,
    Lines,
    SettingsFile,
    Zones,
    chosen_settings,
    with_detector_options,
)
from service.cli.terminal import CommandError, say
from tracker_core import Object

if TYPE_CHECKING:
    from service.relay.relay import Surroundings
    from service.settings import ServiceSettings


def camera(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="[SOURCE]",
            envvar="KEEPSIGHT_CAMERA",
            help="An rtsp:// or http:// (MJPEG) address, a webcam's number, or a video file.",
        ),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Relay all the cameras of a TOML file.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only read the --config file, and list its cameras.")
    ] = False,
    url: Annotated[
        str | None,
        typer.Option(envvar="KEEPSIGHT_URL", help="The server.", show_default="127.0.0.1:8000"),
    ] = None,
    key: Annotated[str | None, typer.Option(envvar="KEEPSIGHT_API_KEY", help="An API key.")] = None,
    session: Annotated[
        str | None,
        typer.Option(help="The session to continue or create.", show_default="a new one"),
    ] = None,
    box: Boxes = None,
    detector: Detector = None,
    label: Labels = None,
    effort: Effort = None,
    ignore: Ignored = None,
    least_size: LeastSize = None,
    engine: Engine = None,
    identity: Identity = None,
    line: Lines = None,
    zone: Zones = None,
    settings: SettingsFile = None,
    max_fps: Annotated[
        float | None, typer.Option(min=0.01, help="Send at most this many live frames a second.")
    ] = None,
    max_width: Annotated[
        int | None, typer.Option(min=64, help="Scale live pictures down to this longer side.")
    ] = None,
    every_frame: Annotated[
        bool, typer.Option("--every-frame", help="Send unchanged pictures too, at full size.")
    ] = False,
    webhook: Annotated[
        str | None, typer.Option(envvar="KEEPSIGHT_WEBHOOK", help="POST each event to this URL.")
    ] = None,
    mqtt: Annotated[
        str | None,
        typer.Option(envvar="KEEPSIGHT_MQTT", help="Publish events to mqtt://HOST[:PORT][/TOPIC]."),
    ] = None,
    event: Annotated[
        list[str] | None,
        typer.Option(metavar="TYPE", help="Give the webhook and MQTT only this type. May repeat."),
    ] = None,
    verify: Annotated[bool, typer.Option(help="Check the camera's TLS certificate.")] = True,
    ca_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Trust the certificates in this file.")
    ] = None,
) -> None:
    """Relay a camera, or all those of a file, to a server, and print events as JSON lines.

    \b
    Examples:
      keepsight camera rtsp://user:password@camera.local/stream --session door
      keepsight camera 0 --mqtt mqtt://localhost/cameras/desk
      keepsight camera --config cameras.toml
    """
    from service.client import ClientError
    from service.relay.errors import CameraError

    if (source is None) == (config is None):
        raise typer.BadParameter("give either a SOURCE or --config")
    if config and (session or box):
        raise typer.BadParameter("--session and --box are for one camera, not for --config")
    if check and not config:
        raise typer.BadParameter("--check needs --config")
    chosen = chosen_settings(
        settings, line, zone, engine=engine, identity=identity, detector=detector
    )
    chosen = with_detector_options(chosen, label, effort, ignore, least_size)
    only = {"events": event or None}
    options = {
        "max_fps": max_fps,
        "max_width": max_width,
        "every_frame": every_frame,
        "verify": verify,
        "ca_file": ca_file,
        "webhook": webhook and {"url": webhook, **only},
        "mqtt": mqtt and {"url": mqtt, **only, **({} if config else {"state_prefix": ""})},
    }
    try:
        if config and check:
            _list_site(config, options | chosen)
        elif config:
            _relay_site(config, options | chosen, url, key)
        else:
            _relay_one(options | {"source": source, "settings": chosen}, session, box, url, key)
    except (CameraError, ClientError) as error:
        raise CommandError(str(error)) from None


def check_site(path: Path, settings: ServiceSettings) -> None:
    """Raise what would stop `keepsight camera --config` at its start."""
    from service.relay.config import read_site
    from service.relay.errors import CameraError

    try:
        if not (read_site(path).key or os.environ.get("KEEPSIGHT_API_KEY")):
            _servers_own_key(settings)
    except CameraError as error:
        raise CommandError(str(error)) from None


def _relay_one(
    options: dict[str, Any],
    session: str | None,
    boxes: list[Object] | None,
    url: str | None,
    key: str | None,
) -> None:
    from service.relay.config import parse_camera
    from service.relay.relay import Relay
    from service.repeats import without_repeats

    camera = parse_camera(options)
    if not Relay(_surroundings(url, key), session, camera, without_repeats(say), boxes or ()).run():
        raise CommandError("Some events were not delivered. The session still has them.")


def _relay_site(path: Path, defaults: dict[str, Any], url: str | None, key: str | None) -> None:
    from service.relay.config import read_site
    from service.relay.site import run_site
    from service.settings import ServiceSettings

    site, settings = read_site(path, defaults), ServiceSettings()
    for fault in site.faults:
        say(f"{fault} It is left out.")
    key = key or site.key or _servers_own_key(settings)
    run_site(_surroundings(url or site.url, key), site.cameras, settings.heartbeat_file, say)


def _list_site(path: Path, defaults: dict[str, Any]) -> None:
    from service.relay.addresses import shown
    from service.relay.config import read_site

    site = read_site(path, defaults)
    for name, camera in site.cameras.items():
        outlets = [f", events to {shown(to.url)}" for to in (camera.webhook, camera.mqtt) if to]
        settings = orjson.dumps(camera.settings, option=orjson.OPT_SORT_KEYS).decode()
        typer.echo(f"{name}: {shown(camera.source)}{''.join(outlets)}, settings {settings}")
    if site.faults:
        raise CommandError(" ".join(site.faults))


def _servers_own_key(settings: ServiceSettings) -> str | None:
    """Beside the server, whose keys are in the environment, a single name leaves no choice."""
    secrets = dict(settings.api_keys)
    if len(secrets) > 1:
        raise CommandError("KEEPSIGHT_API_KEYS has several names. Give the file a `key`.")
    return next((secret.get_secret_value() for secret in secrets.values()), None)


def _surroundings(url: str | None, key: str | None) -> Surroundings:
    import cv2

    from service.relay.relay import Surroundings
    from service.settings import ServiceSettings

    cv2.setNumThreads(1)
    folder = ServiceSettings().data_dir.expanduser() / "relay"
    stop = _stop_on_signal()

    def show(event: bytes) -> None:
        try:
            typer.echo(event)
        except BrokenPipeError:  # As after `| head`.
            stop.set()

    return Surroundings(url, key, folder, show, stop)


def _stop_on_signal() -> threading.Event:
    """The first signal lets the frame in flight finish, and the second ends the process."""
    stop = threading.Event()

    def on_signal(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=stop.set).start()  # This thread may be holding the event's lock.

    signal.signal(signal.SIGINT, on_signal)
    signal.signal(signal.SIGTERM, on_signal)
    return stop
