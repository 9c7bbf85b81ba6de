"""What every command shares: its way to fail, and its progress bar."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.progress import Progress

    from tracker_core import Caution


class CommandError(Exception):
    """Ends the command with this message, on one line, and exit code 1."""


def say(message: str) -> None:
    """Tells the user something on standard error, which keeps standard output for results."""
    # One write, so that another thread's line cannot come between the text and its line break.
    print(f"{message}\n", end="", file=sys.stderr, flush=True)


def warn(warnings: Iterable[Caution]) -> None:
    for warning in warnings:
        say(f"Warning: {warning.detail}")


def count_lines(counts: Mapping[str, Any]) -> Iterator[str]:
    """A session's totals, in words."""
    for name, line in counts["lines"].items():
        yield f"Line {name!r}: {line['in']} in, {line['out']} out."
    for name, zone in counts["zones"].items():
        yield f"Zone {name!r}: {zone['entered']} entered, {zone['left']} left."


def progress_bar() -> Progress:
    """A bar on standard error that shows only on a terminal, and goes when it is done."""
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        TextColumn,
        TimeRemainingColumn,
    )

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        disable=not sys.stderr.isatty(),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
