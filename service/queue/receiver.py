"""A worker's end of a queue."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from service.problems import REDIS_ERRORS
from service.queue.broker import Broker
from service.queue.queues import SCRIPT, Queue, Reply, reply_channel
from service.store.connection import Argument, Command

_IDLE_MILLISECONDS = 500
_SNAPSHOT_SECONDS = 60
_LARGE_SNAPSHOT_SECONDS = 5
_LARGE_SNAPSHOT_BYTES = 4 * 1024**2


@dataclass(frozen=True, slots=True)
class Delivery:
    """A request in a worker's hands."""

    id: str
    group: str
    """The requests of one group run in order, one at a time. Most groups are sessions."""
    deaths: int
    """How many workers died while they held this request."""
    warm: bool
    """Whether this worker also had the group's previous request."""
    request: bytes | None
    """The request's bytes, or None if it was withdrawn or has expired."""


class Receiver:
    """Takes requests one at a time, under a lease that `beat` renews."""

    def __init__(self, broker: Broker, queue: Queue) -> None:
        self.queue = queue
        self._database = broker.database
        self._name = secrets.token_hex(8)
        self._lease = round(queue.lease_seconds * 1e6)
        self._extension = 0
        self._affinity = round(queue.affinity_seconds * 1e6)
        self._fetch: Command = "GETDEL", f"{queue.key}hand:{self._name}"

    def take(self) -> Delivery | None:
        """The next request, or None, in which case `wait` will be woken with it."""
        return self._next()

    def wait(self) -> Delivery | None:
        tasks = f"{self.queue.key}tasks:{self._name}"
        sleep = "XREAD", "BLOCK", _IDLE_MILLISECONDS, "STREAMS", tasks, 0
        woken, request = self._database.in_order(sleep, self._fetch)
        # The fetch after `_next` may have taken a request that came in between. `take` copies it.
        if not woken or request is None:
            return self.take()
        [[_, [(_, fields)]]] = woken
        return _delivery(fields[b"task"], request)

    def is_wanted(self, delivery: Delivery) -> bool:
        return bool(self._database.call("EXISTS", self.queue.request(delivery.id)))

    def finish(self, delivery: Delivery, reply: Reply | None = None) -> Delivery | None:
        """Answer and remove a request, then `take`."""
        if reply is None:
            return self._next("finished")
        channel = reply_channel(delivery.id.partition(".")[0])
        message = f"{delivery.id} {reply.status} ".encode() + reply.body
        if not (reply.is_snapshot and delivery.request):
            return self._next("finished", channel, message)
        is_large = len(delivery.request) > _LARGE_SNAPSHOT_BYTES
        seconds = _LARGE_SNAPSHOT_SECONDS if is_large else _SNAPSHOT_SECONDS
        return self._next("finished", channel, message, seconds)

    def requeue(self) -> Delivery | None:
        """Put the request in hand back at the head of its group, then `take`."""
        return self._next("unfinished")

    def beat(self) -> None:
        words = "beat", self._name, self._lease, self._extension, self.queue.patience
        self._database.run(SCRIPT, self.queue.key, *words)

    @contextmanager
    def extended_lease(self, seconds: float) -> Iterator[None]:
        """For work in which one call may keep the thread that renews the lease from running."""
        self._extension = round(seconds * 1e6)
        try:
            self.beat()
            yield
        finally:
            self._extension = 0

    def leave(self) -> None:
        """Hand on any request at once. If this fails, the lease runs out instead."""
        with suppress(*REDIS_ERRORS):
            self._database.run(SCRIPT, self.queue.key, "leave", self._name)

    def _next(self, *outcome: Argument) -> Delivery | None:
        words = "next", self._name, self._lease, self._affinity, self.queue.patience, *outcome
        task, request = self._database.run(SCRIPT, self.queue.key, *words, then=[self._fetch])
        return _delivery(task, request) if task else None


def _delivery(task: bytes, request: bytes | None) -> Delivery:
    request_id, group, deaths, warm = task.decode().split(" ")
    return Delivery(request_id, group, int(deaths), warm == "1", request)
