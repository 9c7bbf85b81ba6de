"""The `keepsight` command.

A command is a plain function in a file of its own. It imports what is heavy inside the function,
so that `--help` stays quick.
"""

import sys

import typer

from service.cli.serve import api, serve, worker
from service.cli.terminal import CommandError, say
from service.media.errors import MediaError
from tracker_core import TrackerError

app = typer.Typer(
    help="Track objects in video: frames in, boxes with stable identities out.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _commands() -> None:
    pass


app.command()(serve)
app.command()(api)
app.command()(worker)


def main() -> None:
    try:
        app(prog_name="keepsight")
    except (CommandError, TrackerError, MediaError, OSError) as error:
        say(f"keepsight: {error}")
        sys.exit(1)
