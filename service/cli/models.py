"""`keepsight models`: the weights of the `neural` engine."""

from pathlib import Path
from typing import Annotated

import typer

from service.cli.terminal import say


def install(
    source: Annotated[
        Path | None,
        typer.Option(
            "--from",
            exists=True,
            file_okay=False,
            metavar="FOLDER",
            help="Copy the weights from this folder, and download nothing.",
        ),
    ] = None,
) -> None:
    """Install the weights of the neural engine, into KEEPSIGHT_MODEL_DIR if that is set.

    \b
    Examples:
      keepsight models install
      keepsight models install --from /media/usb/nanotrack
    """
    from tracker_core import install_weights

    if source is None:
        say("Downloading the weights from their publisher.")
    typer.echo(f"The weights are in {install_weights(source)}")
