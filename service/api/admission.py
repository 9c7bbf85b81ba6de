"""What one API process takes on. Past these limits it refuses at once, before reading a body."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from service.problems import Problem
from service.settings import ServiceSettings

_BACKLOG_SECONDS = 5


class Allowance:
    """The bytes that one request holds in memory."""

    def __init__(self, admission: "Admission") -> None:
        self._admission = admission
        self._size = 0

    def grow_to(self, size: int) -> None:
        admission, more = self._admission, size - self._size
        if more <= 0:
            return
        # Large bodies stop short of the limit, so that they cannot crowd out ordinary frames.
        others = admission.bytes_held - self._size
        if others and admission.bytes_held + more + size > admission.settings.max_queue_bytes:
            raise _overloaded()
        admission.bytes_held += more
        self._size = size

    def __enter__(self) -> "Allowance":
        return self

    def __exit__(self, *_: object) -> None:
        self._admission.bytes_held -= self._size


class Admission:
    """Used from the event loop alone, so it needs no locks."""

    def __init__(self, settings: ServiceSettings) -> None:
        self.settings = settings
        self.bytes_held = 0
        self._arrivals: dict[str, list[float]] = {}
        self._waiting = 0
        self._streams = 0

    @contextmanager
    def place_in(self, session: str) -> Iterator[None]:
        """A place for one request among a session's waiting requests.

        Half of all places are kept for sessions that have nothing waiting, so that busy sessions
        cannot shut out the others.
        """
        now, settings = time.monotonic(), self.settings
        ahead = self._arrivals.get(session, [])
        if ahead and (
            len(ahead) >= settings.max_session_queue
            or now - ahead[0] > _BACKLOG_SECONDS
            or self._waiting >= settings.max_queue / 2
        ):
            detail = "This session's frames come faster than they are tracked. Slow down or skip."
            raise Problem(429, "session_busy", detail)
        if self._waiting >= settings.max_queue:
            raise _overloaded()
        self._arrivals[session] = ahead
        ahead.append(now)
        self._waiting += 1
        try:
            yield
        finally:
            self._waiting -= 1
            ahead.remove(now)
            if not ahead:
                del self._arrivals[session]

    @contextmanager
    def stream(self) -> Iterator[None]:
        """A place for an event stream or a WebSocket."""
        if self._streams >= self.settings.max_streams:
            detail = f"{self._streams:,} streams are open. Close some, or add API processes."
            raise Problem(503, "too_many_streams", detail)
        self._streams += 1
        try:
            yield
        finally:
            self._streams -= 1


def _overloaded() -> Problem:
    return Problem(503, "overloaded", "The queue is full. Send this again later, or add workers.")
