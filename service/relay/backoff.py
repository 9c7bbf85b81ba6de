"""Pauses between attempts."""

from collections.abc import Iterator

_FIRST_SECONDS = 0.25
_LONGEST_SECONDS = 8.0


def pauses() -> Iterator[float]:
    seconds = _FIRST_SECONDS
    while True:
        yield seconds
        seconds = min(2 * seconds, _LONGEST_SECONDS)
