"""The memory-only Redis that holds the queues."""

from contextlib import suppress
from typing import NamedTuple

from service.problems import REDIS_ERRORS
from service.queue.queues import FRAMES, PREFIX, SCRIPT, Queue
from service.store.connection import Database

_BACKGROUND_SECONDS = 24 * 3600


class Load(NamedTuple):
    """How much work a queue holds, and how many workers serve it."""

    requests: int
    groups: int
    workers: int
    busy_workers: int


class Broker:
    """Submits work that nobody waits for, and measures the queues."""

    def __init__(self, url: str) -> None:
        self.database = Database(url)

    def submit(self, queue: Queue, group: str, request_id: str, request: bytes = b"") -> None:
        """Queue a request, unless it is queued."""
        self.database.call("SET", queue.request(request_id), request, "EX", _BACKGROUND_SECONDS)
        self.database.run(SCRIPT, queue.key, "submit", group, request_id, queue.patience)

    def count_workers(self, queue: Queue) -> int:
        return int(self.database.run(SCRIPT, queue.key, "workers")[0])

    def count_waiting(self, queue: Queue) -> int:
        """How many groups wait for a worker."""
        return int(self.database.call("ZCARD", f"{queue.key}ready"))

    def measure(self, queue: Queue) -> Load:
        return Load(*self.database.run(SCRIPT, queue.key, "measure")[0])

    def read_snapshot(self, group: str) -> tuple[bytes, bytes] | None:
        """The group's latest request whose reply was a snapshot, with that reply's body."""
        request, reply = self.database.call("MGET", *_snapshot_keys(group))
        return (request, reply.split(b" ", 2)[2]) if request and reply else None

    def forget_snapshot(self, group: str) -> None:
        self.database.call("DEL", *_snapshot_keys(group))

    def claim_sweep(self, seconds: float, name: str = "sweep") -> bool:
        """True for one caller in each period."""
        with suppress(*REDIS_ERRORS):
            claim = "SET", f"{PREFIX}{name}", "", "NX", "PX", int(seconds * 1000)
            return bool(self.database.call(*claim))
        return False


def _snapshot_keys(group: str) -> tuple[str, str]:
    return f"{FRAMES.key}snapshot:{group}", f"{FRAMES.key}result:{group}"
