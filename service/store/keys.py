"""The keys of the state Redis.

Sessions are spread over a fixed number of shards. A shard is a cluster hash tag, so one script can
change a session together with its jobs and the shard's indexes.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self
from urllib.parse import quote, unquote


@dataclass(frozen=True)
class Shard:
    number: int

    def key(self, name: str) -> str:
        return f"keepsight:{{{self.number:02x}}}:{name}"

    def sessions(self, owner: str) -> str:
        """Sorted set: the owner's session ids, in text order."""
        return self.key(f"sessions:{quote(owner, safe='')}")

    @property
    def expiring(self) -> str:
        """Sorted set: sessions with a `ttl`, by the time at which they expire."""
        return self.key("expiring")

    @property
    def busy(self) -> str:
        """Set: sessions that may have pending jobs."""
        return self.key("busy")

    @property
    def trash(self) -> str:
        """Sorted set: media folders that nothing refers to, by the time at which to remove them."""
        return self.key("trash")

    def job(self, job_id: str) -> str:
        """String: the job, as JSON."""
        return self.key(f"job:{job_id}")

    def chunks(self, job_id: str) -> str:
        """List: the names of the files that hold a job's results."""
        return self.key(f"chunks:{job_id}")


SHARDS = tuple(Shard(number) for number in range(32))


@dataclass(frozen=True)
class SessionKey:
    """A session's address. The owner is part of it, so no request can name another's session."""

    owner: str
    id: str

    @classmethod
    def parse(cls, name: str) -> Self:
        return cls(*map(unquote, name.split(":")))

    @cached_property
    def name(self) -> str:
        return f"{quote(self.owner, safe='')}:{quote(self.id, safe='')}"

    @cached_property
    def shard(self) -> Shard:
        return SHARDS[zlib.crc32(self.name.encode()) % len(SHARDS)]

    @cached_property
    def keys(self) -> "SessionKeys":
        return SessionKeys(*(self.shard.key(f"{kind}:{self.name}") for kind in SessionKeys._fields))


class SessionKeys(NamedTuple):
    session: str
    """Hash: settings, version, and what `GET` shows of the tracks."""
    state: str
    """Hash: the tracker's parts."""
    receipts: str
    """List: the latest requests that were applied."""
    results: str
    """Stream: live frames' results, by frame."""
    events: str
    """Stream: events, by id."""
    ended: str
    """Sorted set: the rows of ended tracks, by id."""
    tallies: str
    """Hash: counts by minute, line or zone, and label."""
    minutes: str
    """Sorted set: the fields of `tallies`, by minute."""
    jobs: str
    """Sorted set: all job ids, in the order accepted."""
    pending: str
    """List: the ids of queued and running jobs, in the order accepted."""
