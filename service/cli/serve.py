"""The commands that run the service."""

import gc
import signal
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from service.cli.camera import check_site
from service.cli.downloads import fetch_for_role, fetch_for_service
from service.cli.terminal import CommandError, say

_LOOPBACK = "127.0.0.1"

Host = Annotated[str, typer.Option(help="Address to listen on. Beyond loopback it needs API keys.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="Port to listen on; 0 for any free one.")]


def serve(
    host: Host = _LOOPBACK,
    port: Port = 8000,
    workers: Annotated[
        int | None,
        typer.Option(min=1, help="Tracking processes.", show_default="one a core, up to 8"),
    ] = None,
    data_dir: Annotated[
        Path | None,
        typer.Option(help="Where sessions and videos are kept.", show_default="KEEPSIGHT_DATA_DIR"),
    ] = None,
    cameras: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also relay the cameras of this TOML file.")
    ] = None,
) -> None:
    """Run the whole service: the API, the workers, and each Redis whose URL is not set.

    \b
    Example:
      keepsight serve --port 8000 --workers 4
    """
    from service.launcher.errors import LaunchError
    from service.launcher.launch import default_workers, launch
    from service.settings import ServiceSettings

    settings = ServiceSettings(data_dir=data_dir) if data_dir else ServiceSettings()
    if cameras:
        check_site(cameras, settings)
    if host != _LOOPBACK:  # The API checks too; loading it here would slow the usual start.
        from service.api import check_exposure

        try:
            check_exposure(settings, host)
        except ValueError as error:
            raise CommandError(str(error)) from None
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, _leave)
    workers = workers or default_workers()
    try:
        with launch(
            settings, host, port, workers, cameras, say=say, prepare=fetch_for_service
        ) as service:
            typer.echo(f"Keepsight is ready at {service.url}")
            service.supervise()
    except LaunchError as error:
        raise CommandError(str(error)) from error


def api(host: Host = _LOOPBACK, port: Port = 8000) -> None:
    """Run the HTTP API alone. It needs KEEPSIGHT_REDIS_URL and KEEPSIGHT_QUEUE_URL.

    \b
    Example:
      keepsight api --host 0.0.0.0
    """
    from service.api import run
    from service.settings import ServiceSettings

    settings = ServiceSettings()
    fetch_for_role("api", settings.log_level)
    run(settings, host, port)


def worker() -> None:
    """Run one tracking worker. It needs KEEPSIGHT_REDIS_URL and KEEPSIGHT_QUEUE_URL.

    \b
    Example:
      keepsight worker
    """
    gc.disable()  # These imports make very many objects, and little garbage.
    from service.settings import ServiceSettings
    from service.worker import run

    gc.freeze()
    gc.enable()
    settings = ServiceSettings()
    fetch_for_role("worker", settings.log_level)
    run(settings)


def _leave(*_: object) -> NoReturn:
    """The first signal unwinds `launch`, which drains. Each further one skips a step of that."""
    raise SystemExit(0)
