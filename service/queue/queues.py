"""The queues, and the names that their senders and receivers share in Redis."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from service.store.connection import Script

# Finishing work frees memory, so it must go on when Redis is full. Writing a request does not.
SCRIPT = Script(__package__, "queue.lua", flags="allow-oom")
PREFIX = "keepsight:{queue}:"


@dataclass(frozen=True)
class Queue:
    """One kind of work, with its own workers."""

    name: str
    lease_seconds: float
    """A worker that is silent for this long counts as dead."""
    affinity_seconds: float
    """How long the oldest request may be passed over for one whose session a worker has loaded."""
    patience_seconds: float = 0
    """How long a request and an idle worker may both wait, so that its session need not move."""

    @cached_property
    def patience(self) -> int:
        """In the script's microseconds."""
        return round(self.patience_seconds * 1e6)

    @cached_property
    def key(self) -> str:
        return f"{PREFIX}{self.name}:"

    def request(self, request_id: str) -> str:
        return f"{self.key}request:{request_id}"


FRAMES = Queue("frames", lease_seconds=1, affinity_seconds=0.1, patience_seconds=0.02)
JOBS = Queue("jobs", lease_seconds=3, affinity_seconds=5)
RENDERS = Queue("renders", lease_seconds=3, affinity_seconds=0)
PROBES = Queue("probes", lease_seconds=3, affinity_seconds=0)
QUEUES = FRAMES, JOBS, RENDERS, PROBES


class Reply(NamedTuple):
    """A worker's answer, as an HTTP status and body."""

    status: int
    body: bytes
    is_snapshot: bool = False
    """Whether Redis keeps the request and this reply for a while, as their group's latest frame."""


def reply_channel(sender: str) -> str:
    return f"{PREFIX}replies:{sender}"
