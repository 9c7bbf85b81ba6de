"""What one API process takes on. Past these limits it refuses at once, before reading a body."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from service.problems import Problem
from service.settings import ServiceSettings

_BACKLOG_SECONDS = 5
_SLOW_BODY_SECONDS = 1


class Allowance:
    """The bytes that one request holds in memory.

    When memory is short, bodies that are slow to arrive give theirs up, and get 408.
    """

    def __init__(self, admission: Admission) -> None:
        self._admission = admission
        self._size = 0
        self._began = time.monotonic()

    def grow_to(self, size: int) -> None:
        if size <= self._size:
            return
        while not self._fits(size):
            self._slowest_other()._evict()
        self._resize(size)

    @contextmanager
    def waiting(self, timeout: asyncio.Timeout) -> Iterator[None]:
        """Marks a wait for more of the body, which an eviction ends through `timeout`."""
        self._admission.arriving[self] = timeout
        try:
            yield
        finally:
            self._admission.arriving.pop(self, None)

    def __enter__(self) -> Allowance:
        return self

    def __exit__(self, *_: object) -> None:
        self._resize(0)

    def _fits(self, size: int) -> bool:
        # Large bodies stop short of the limit, so that they cannot crowd out ordinary frames.
        others = self._admission.bytes_held - self._size
        return not others or others + 2 * size <= self._admission.settings.max_queue_bytes

    def _slowest_other(self) -> Allowance:
        before = min(self._began, time.monotonic() - _SLOW_BODY_SECONDS)
        slow = [each for each in self._admission.arriving if each._size and each._began < before]
        if not slow:
            raise _overloaded()
        return min(slow, key=lambda each: each._began)

    def _evict(self) -> None:
        if not (timeout := self._admission.arriving.pop(self)).expired():
            timeout.reschedule(0)
        self._resize(0)

    def _resize(self, size: int) -> None:
        self._admission.bytes_held += size - self._size
        self._size = size


class Admission:
    """Counts waiting requests, streams and bytes. Only the event loop uses it: it has no locks."""

    def __init__(self, settings: ServiceSettings) -> None:
        self.settings = settings
        self.bytes_held = 0
        self.arriving: dict[Allowance, asyncio.Timeout] = {}
        self._arrivals: dict[str, list[float]] = {}
        self._waiting = 0
        self._streams = 0

    def check_room(self, session: str) -> None:
        """Refuse a request for which there is no place now.

        Half of all places are kept for sessions that have nothing waiting, so that busy sessions
        cannot shut out the others.
        """
        settings, ahead = self.settings, self._arrivals.get(session)
        if ahead and (
            len(ahead) >= settings.max_session_queue
            or time.monotonic() - ahead[0] > _BACKLOG_SECONDS
            or self._waiting >= settings.max_queue / 2
        ):
            detail = "This session's frames come faster than they are tracked. Slow down or skip."
            raise Problem(429, "session_busy", detail)
        if self._waiting >= settings.max_queue:
            raise _overloaded()

    @contextmanager
    def place_in(self, session: str) -> Iterator[None]:
        """A place among a session's waiting requests. Take it only once the body has come."""
        self.check_room(session)
        now, ahead = time.monotonic(), self._arrivals.setdefault(session, [])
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
