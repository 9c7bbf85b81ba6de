"""`keepsight hand-over`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from service.cli.terminal import CommandError, say

if TYPE_CHECKING:
    from service.settings import ServiceSettings


def hand_over(
    name: Annotated[
        str,
        typer.Argument(help="The name of the key that gets them; '' for a server without keys."),
    ],
    source: Annotated[
        str,
        typer.Option(
            "--from",
            metavar="NAME",
            help="The name of the key that has them.",
            show_default="those made without a key",
        ),
    ] = "",
    data_dir: Annotated[
        Path | None,
        typer.Option(help="The folder of the running `serve`.", show_default="KEEPSIGHT_DATA_DIR"),
    ] = None,
) -> None:
    """Give sessions to another API key, with their history and jobs, while the service runs.

    \b
    Example:
      keepsight hand-over shop
    """
    from service.problems import REDIS_ERRORS, as_problem
    from service.settings import ServiceSettings
    from service.store import Store
    from service.store_errors import StoreError

    settings = ServiceSettings(data_dir=data_dir) if data_dir else ServiceSettings()
    if name == source:
        raise CommandError("The sessions already belong to that name.")
    if settings.api_keys and name not in dict(settings.api_keys):
        raise CommandError(f"KEEPSIGHT_API_KEYS has no key called {name!r}.")
    mover, left = Store(_with_running_redis(settings)).hand_over, 0
    try:
        keys = mover.sessions_by_owner().get(source, [])
        for key in keys:
            try:
                mover.move(key, name)
            except StoreError as error:
                left += 1
                say(error.detail)
    except REDIS_ERRORS as error:
        raise CommandError(f"{as_problem(error).detail} Running this again is safe.") from None
    typer.echo(f"Handed over {len(keys) - left} of {len(keys)} sessions.")
    if left:
        raise typer.Exit(1)


def _with_running_redis(settings: ServiceSettings) -> ServiceSettings:
    """The settings, with the sockets of `keepsight serve` for the URLs that are not set."""
    folder, urls = settings.data_dir.expanduser() / "run", {}
    for field, server in (("redis_url", "state"), ("queue_url", "queue")):
        if not getattr(settings, field):
            if not (socket := (folder / f"{server}.sock").resolve()).exists():
                raise CommandError(
                    f"No `keepsight serve` is running on {folder.parent}. Start it, or give its "
                    "--data-dir, or set KEEPSIGHT_REDIS_URL and KEEPSIGHT_QUEUE_URL."
                )
            urls[field] = f"unix://{quote(str(socket))}"
    return settings.model_copy(update=urls)
