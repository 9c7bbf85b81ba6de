"""The loop that serves one queue, and the lease that shows it to be alive."""

import logging
import math
import os
import signal
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from enum import Enum, auto
from threading import Event, Thread

from service.problems import REDIS_ERRORS, Problem, as_problem
from service.queue.queues import Reply
from service.queue.receiver import Delivery, Receiver

log = logging.getLogger(__name__)

_MOST_DEATHS = 3
_BEATS_A_LEASE = 5


class Turn(Enum):
    """How a turn ends when nobody waits for a reply."""

    FINISHED = auto()
    UNFINISHED = auto()


class Handler(ABC):
    """Does the work of one queue."""

    @abstractmethod
    def __call__(self, delivery: Delivery) -> Reply | Turn: ...

    def tidy(self) -> None:  # noqa: B027
        """Let go of what has not been used for a while. Called between any two requests."""


class Shutdown:
    """Notes when SIGTERM or SIGINT came."""

    def __init__(self) -> None:
        self.since = math.inf
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._request)

    @property
    def requested(self) -> bool:
        return self.since < math.inf

    def _request(self, *_: object) -> None:
        self.since = min(self.since, time.monotonic())


def check_deaths(delivery: Delivery) -> None:
    """Fail a request on which several workers have died, before it takes another."""
    if delivery.deaths >= _MOST_DEATHS:
        log.error("Dropped a request of %s after %d deaths", delivery.group, delivery.deaths)
        detail = f"{delivery.deaths} workers died on this input, so it was dropped. Leave it out."
        raise Problem(500, "worker_crashed", detail)


def refusal(error: Exception) -> Reply:
    problem = as_problem(error)
    return Reply(problem.status, problem.to_json())


def serve(
    receiver: Receiver,
    handle: Handler,
    shutdown: Shutdown,
    stall_seconds: float = math.inf,
    drain_seconds: float = 0,
) -> None:
    """Handle requests until `shutdown`, and for `drain_seconds` more while others are waiting."""
    lease = _Lease(receiver, stall_seconds)
    delivery, connected = None, False
    while not shutdown.requested or (
        delivery and time.monotonic() < shutdown.since + drain_seconds
    ):
        lease.progress_at = time.monotonic()
        handle.tidy()
        try:
            if delivery is None:
                delivery = receiver.wait() if connected else receiver.take()
                connected = True
            elif (outcome := _outcome(handle, delivery)) is Turn.UNFINISHED:
                delivery = receiver.requeue()
            else:
                delivery = receiver.finish(delivery, None if outcome is Turn.FINISHED else outcome)
        except REDIS_ERRORS as error:
            log.warning("Waiting for the queue's Redis: %s", error)
            delivery, connected = None, False
            time.sleep(0.1)
    lease.end()


def _outcome(handle: Handler, delivery: Delivery) -> Reply | Turn:
    """No request may end the loop, whose lease another thread would go on renewing."""
    try:
        return handle(delivery)
    except Exception as error:
        log.warning("Dropped the request %s: %s", delivery.id, as_problem(error).detail)
        return Turn.FINISHED


class _Lease:
    """Renewed from a thread, so that a slow frame is not mistaken for a dead worker."""

    def __init__(self, receiver: Receiver, stall_seconds: float) -> None:
        self.progress_at = time.monotonic()
        self._receiver = receiver
        self._stall_seconds = stall_seconds
        self._ended = Event()
        self._thread = Thread(target=self._renew, daemon=True)
        self._thread.start()

    def end(self) -> None:
        self._ended.set()
        self._thread.join()
        self._receiver.leave()

    def _renew(self) -> None:
        while not self._ended.wait(self._receiver.queue.lease_seconds / _BEATS_A_LEASE):
            if time.monotonic() - self.progress_at > self._stall_seconds:
                log.error("Stuck on one request for %d s. Exiting", self._stall_seconds)
                os._exit(1)
            with suppress(*REDIS_ERRORS):
                self._receiver.beat()
