"""`keepsight camera`."""

import signal
import threading
from collections.abc import Callable
from typing import Annotated

import typer

from service.cli.arguments import (
    Boxes,
    Detector,
    Engine,
    Lines,
    SettingsFile,
    Zones,
    chosen_settings,
)
from service.cli.terminal import CommandError, say

_FLUSH_SECONDS = 10.0


def camera(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            envvar="KEEPSIGHT_CAMERA",
            help="An rtsp:// or http:// (MJPEG) address, a webcam's number, or a video file.",
        ),
    ],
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
    engine: Engine = None,
    line: Lines = None,
    zone: Zones = None,
    settings: SettingsFile = None,
    max_fps: Annotated[
        float | None, typer.Option(min=0.01, help="Send at most this many live frames a second.")
    ] = None,
    webhook: Annotated[
        str | None, typer.Option(envvar="KEEPSIGHT_WEBHOOK", help="POST each event to this URL.")
    ] = None,
    mqtt: Annotated[
        str | None,
        typer.Option(envvar="KEEPSIGHT_MQTT", help="Publish events to mqtt://HOST[:PORT][/TOPIC]."),
    ] = None,
    verify: Annotated[bool, typer.Option(help="Check the camera's TLS certificate.")] = True,
) -> None:
    """Relay a camera to a server, and print its events as JSON lines.

    \b
    Examples:
      keepsight camera rtsp://user:password@camera.local/stream --session door
      keepsight camera 0 --mqtt mqtt://localhost/cameras/desk
    """
    from service.client import ClientError
    from service.relay.errors import CameraError
    from service.relay.forwarding import Forwarder, Mqtt, Receiver, Webhook
    from service.relay.live import LiveCamera, is_webcam
    from service.relay.recorded import Recording
    from service.relay.relay import Relay

    chosen = chosen_settings(settings, line, zone, engine=engine, detector=detector)
    live = "://" in source or is_webcam(source)
    stop = _stop_on_signal()
    forwarders = []
    try:
        feed = LiveCamera(source, verify, max_fps, say) if live else Recording(source)
        receivers: list[Receiver] = [Webhook(webhook)] if webhook else []
        receivers += [Mqtt(mqtt)] if mqtt else []
        forwarders = [Forwarder(receiver, say) for receiver in receivers]
        outlets: list[Callable[[bytes], None]] = [forwarder.put for forwarder in forwarders]
        outlets.append(typer.echo)
        relay = Relay(url, key, outlets, stop, say)
        relay.run(feed.pictures(stop), live, session, chosen, box or [])
    except (CameraError, ClientError) as error:
        raise CommandError(str(error)) from None
    finally:
        undelivered = sum(forwarder.finish(_FLUSH_SECONDS) for forwarder in forwarders)
    if undelivered:
        raise CommandError(f"{undelivered} events were not delivered. The session still has them.")


def _stop_on_signal() -> threading.Event:
    """The first signal lets the frame in flight finish, and the second ends the process."""
    stop = threading.Event()

    def on_signal(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=stop.set).start()  # This thread may be holding the event's lock.

    signal.signal(signal.SIGINT, on_signal)
    signal.signal(signal.SIGTERM, on_signal)
    return stop
