"""The `keepsight` command.

A command is a plain function in a file of its own. It imports what is heavy inside the function,
so that `--help` stays quick.
"""

import sys
from typing import NoReturn

import typer

from service.cli.camera import camera
from service.cli.demo import demo
from service.cli.evaluate import evaluate
from service.cli.hand_over import hand_over
from service.cli.models import models
from service.cli.serve import api, serve, worker
from service.cli.terminal import CommandError, say
from service.cli.track import track
from service.media.errors import MediaError
from tracker_core import TrackerError

app = typer.Typer(
    description="Track objects in video: frames in, boxes with stable identities out.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


app.command()(demo)
app.command()(track)
app.command()(camera)
app.command("eval")(evaluate)
app.command()(serve)
app.command()(api)
app.command()(worker)
app.command("hand-over")(hand_over)
app.add_typer(models, name="models")


def main() -> None:
    """Exits with 0, 1 (the command failed), 2 (it was mistyped) or 130 (it was interrupted)."""
    try:
        sys.exit(app(prog_name="keepsight", standalone_mode=False))
    except typer.TyperException as error:
        if "Usage:" in error.format_message():  # A group, with no command after it.
            say(error.format_message())
            sys.exit(2)
        _fail(f"{error.format_message().rstrip('.')}. See --help.", 2)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except (CommandError, TrackerError, MediaError) as error:
        _fail(str(error))
    except ValueError as error:
        _fail(_faulty_variables(error))


def _faulty_variables(error: ValueError) -> str:
    """What is wrong in the environment. Any other error is a bug, and keeps its traceback."""
    from pydantic import ValidationError

    if not isinstance(error, ValidationError) or error.title != "ServiceSettings":
        raise error
    return "; ".join(
        f"KEEPSIGHT_{str(cause['loc'][0]).upper()}: {cause['msg']}" for cause in error.errors()
    )


def _fail(message: str, code: int = 1) -> NoReturn:
    say(f"keepsight: {' '.join(message.splitlines())}")
    sys.exit(code)
