"""The keys of the state Redis.

Sessions are spread over a fixed number of shards. A shard is a cluster hash tag, so one script can
change a session together with its jobs and the shard's indexes.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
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
    def checkpoints(self) -> str:
        """Sorted set: sessions whose latest appearance is not durable, by when it must be."""
        return self.key("checkpoints")

    @property
    def archiving(self) -> str:
        """Sorted set: sessions that have history, by the time of the archiver's next visit."""
        return self.key("archiving")

    def remembering(self, owner: str) -> str:
        """Hash: the `site` and `remember` of each of the owner's sessions that has visits."""
        return self.key(f"remembering:{quote(owner, safe='')}")

    @property
    def forgetting(self) -> str:
        """Sorted set: sessions that have visits or pictures, by when some must be erased."""
        return self.key("forgetting")

    @property
    def online(self) -> str:
        """Set: sessions whose live frames come."""
        return self.key("online")

    @property
    def offline(self) -> str:
        """Set: sessions whose live frames have stopped."""
        return self.key("offline")

    @property
    def busy(self) -> str:
        """Set: sessions that may have pending jobs."""
        return self.key("busy")

    @property
    def trash(self) -> str:
        """Sorted set: media that nothing refers to, by the time at which to remove it."""
        return self.key("trash")

    def job(self, job_id: str) -> str:
        """String: the job, as JSON."""
        return self.key(f"job:{job_id}")

    def chunks(self, job_id: str) -> str:
        """List: the names of the files that hold a job's results."""
        return self.key(f"chunks:{job_id}")


SHARDS = tuple(Shard(number) for number in range(32))

MEDIA_READERS = SHARDS[0].key("media-readers")
"""Set: the marks that API processes have left in their default media folders."""


@dataclass(frozen=True)
class SessionKey:
    """A session's address. The owner is part of it, so no request can name another's session."""

    owner: str
    id: str

    @classmethod
    def parse(cls, name: str) -> Self:
        return cls(*map(unquote, name.split(":")))

    @classmethod
    def of_record(cls, redis_key: str) -> Self:
        return cls.parse(redis_key.split(":", 3)[3])

    @cached_property
    def name(self) -> str:
        return f"{quote(self.owner, safe='')}:{quote(self.id, safe='')}"

    @cached_property
    def shard(self) -> Shard:
        return SHARDS[zlib.crc32(self.name.encode()) % len(SHARDS)]

    @property
    def leaving(self) -> str:
        """Hash: the session's record, while it is being handed to another owner."""
        return self.shard.key(f"leaving:{self.name}")

    @cached_property
    def keys(self) -> SessionKeys:
        return SessionKeys(*(self.shard.key(f"{kind}:{self.name}") for kind in _STORED_NAMES))


session_key = lru_cache(maxsize=1024)(SessionKey)
"""For the path of a frame: a key that is used again has its name already."""


class SessionKeys(NamedTuple):
    """All the keys of one session, but for those of its jobs."""

    session: str
    """Hash: settings, version, and what `GET` shows of the tracks."""
    state: str
    """Hash: the tracker's parts, compressed. Appearance is as of the last checkpoint."""
    journal: str
    """List: the changes to the essential parts that `state` does not have yet."""
    receipts: str
    """List: the latest requests that were applied."""
    results: str
    """Stream: recent live frames' results, by frame."""
    events: str
    """Stream: recent events, by id."""
    ended: str
    """Sorted set: the rows of recently ended tracks, by id."""
    totals: str
    """Hash: counts by line or zone, and label."""
    minutes: str
    """Hash: recent counts by minute, line or zone, and label."""
    folding: str
    """Hash: the same, set aside while the archiver adds them to their blocks."""
    count_blocks: str
    """Hash: which files in the media store hold the older counts."""
    heat: str
    """List: where tracks stood in each recent frame."""
    heat_days: str
    """Hash: which files in the media store hold the older heat map."""
    minute_index: str
    """Sorted set: the fields of `minutes`, in format 1 only."""
    segments: str
    """Sorted set: the index of the archive, by kind and number."""
    archive: str
    """Hash: the archive's revision, and how much it holds of each kind."""
    visits: str
    """Hash: under `remember`, each track's `tracker_core.people.VISIT`."""
    visit_changes: str
    """Stream: the tracks whose visits the latest commits changed."""
    names: str
    """Hash: when each person was last named, and the name."""
    event_pictures: str
    """Hash: which file holds each event's picture, with its track and its time."""
    jobs: str
    """Sorted set: all job ids, in the order accepted."""
    pending: str
    """List: the ids of queued and running jobs, in the order accepted."""


_STORED_NAMES = SessionKeys(
    session="session",
    state="state",
    journal="journal",
    receipts="receipts",
    results="results",
    events="events",
    ended="ended",
    totals="totals",
    minutes="tallies",
    folding="folding",
    count_blocks="count-blocks",
    heat="heat",
    heat_days="heat-days",
    minute_index="minutes",
    segments="segments",
    archive="archive",
    visits="visits",
    visit_changes="visit-changes",
    names="names",
    event_pictures="event-pictures",
    jobs="jobs",
    pending="pending",
)

SESSION_RECORDS = f"keepsight:{{??}}:{_STORED_NAMES.session}:*"
"""The pattern of all sessions' records."""
LEAVING_RECORDS = "keepsight:{??}:leaving:*"
