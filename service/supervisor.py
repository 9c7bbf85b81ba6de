"""Starts child processes again when they end, for `keepsight serve` and inside a worker."""

import time
from collections.abc import Callable, Iterable
from typing import Protocol

from service.backoff import Backoff

_HEALTHY_AFTER_SECONDS = 10.0
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 5.0


class Child(Protocol):
    """A process that can be started again after it has ended."""

    name: str

    @property
    def exit_code(self) -> int | None:
        """None while the process runs; minus the signal's number if a signal ended it."""

    def start(self) -> None: ...


class Supervisor:
    """Restarts a child at once, and then more slowly if it keeps ending."""

    def __init__(self, children: Iterable[Child], say: Callable[[str], object]) -> None:
        self._say = say
        self._restarts = {child: _Restarts() for child in children}

    def check(self) -> None:
        """Restart the children that have ended and are due. Call it several times a second."""
        for child, restarts in self._restarts.items():
            if child.exit_code is not None and restarts.claim():
                cause = ending(child)
                child.start()
                self._say(f"{cause} and was started again.")


class _Restarts:
    """When one child may be started again."""

    def __init__(self) -> None:
        self._backoff = Backoff(_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
        self._started_at = time.monotonic()
        self._pause = 0.0

    def claim(self) -> bool:
        age = time.monotonic() - self._started_at
        if age < self._pause:
            return False
        if age > _HEALTHY_AFTER_SECONDS:
            self._backoff.reset()
        self._started_at, self._pause = time.monotonic(), self._backoff.next()
        return True


def ending(child: Child) -> str:
    """How a child ended, as the start of a sentence."""
    code = child.exit_code or 0
    how = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
    return f"The {child.name} process {how}"
