"""Replaces child processes that end or freeze, for `keepsight serve` and inside a worker."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from service.backoff import Backoff

_HEALTHY_AFTER_SECONDS = 10.0
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 5.0
_PROBE_SECONDS = 1.0
_START_SECONDS = 900  # A first start compiles the tracker, perhaps on a slow and busy machine.


class Child(Protocol):
    """A process that can be started again after it has ended."""

    name: str

    @property
    def exit_code(self) -> int | None:
        """None while the process runs; minus the signal's number if a signal ended it."""

    def shows_life(self) -> bool:
        """Whether the process has given a sign of life since this was last asked."""

    def start(self) -> None: ...

    def kill(self) -> None: ...


class Supervisor:
    """Restarts a child at once, and then more slowly if it keeps ending."""

    def __init__(
        self, children: Iterable[Child], frozen_seconds: float, say: Callable[[str], object]
    ) -> None:
        self._watches = [_Watch(child, frozen_seconds) for child in children]
        self._say = say

    def check(self) -> None:
        """Replace the children that are due. Call it several times a second."""
        for watch in self._watches:
            child = watch.child
            if child.exit_code is None and watch.is_frozen():
                self._say(f"The {child.name} process shows no sign of life, so it is killed.")
                child.kill()
            if child.exit_code is not None and watch.claim_restart():
                cause = ending(child)
                child.start()
                self._say(f"{cause} and was started again.")


class _Watch:
    """When one child counts as frozen, and when it may be started again."""

    def __init__(self, child: Child, frozen_seconds: float) -> None:
        self.child = child
        self._frozen_seconds = frozen_seconds
        self._backoff = Backoff(_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
        self._pause = 0.0
        self._started_at = self._probe_at = time.monotonic()
        self._seconds_left: float = _START_SECONDS

    def is_frozen(self) -> bool:
        # Probes are counted, not seconds, so that a pause of the whole machine kills nobody.
        if time.monotonic() >= self._probe_at:
            self._probe_at = time.monotonic() + _PROBE_SECONDS
            alive = self.child.shows_life()
            self._seconds_left = (
                self._frozen_seconds if alive else self._seconds_left - _PROBE_SECONDS
            )
        return self._seconds_left <= 0

    def claim_restart(self) -> bool:
        age = time.monotonic() - self._started_at
        if age < self._pause:
            return False
        if age > _HEALTHY_AFTER_SECONDS:
            self._backoff.reset()
        self._pause = self._backoff.next()
        self._started_at, self._seconds_left = time.monotonic(), _START_SECONDS
        return True


def beat(heartbeat_file: Path | None) -> None:
    """Give a sign of life, to `keepsight serve` or to a container's health check."""
    if heartbeat_file:
        with suppress(OSError):
            heartbeat_file.touch()


def ending(child: Child) -> str:
    """How a child ended, as the start of a sentence."""
    code = child.exit_code or 0
    how = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
    return f"The {child.name} process {how}"
