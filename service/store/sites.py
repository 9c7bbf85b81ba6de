"""The visits of a key's sessions, mirrored in a process's memory so that they can be compared."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from service.store.connection import Database
from service.store.keys import SHARDS, SessionKey
from service.store.visits import Visits, oldest_kept
from tracker_core import people

_IDLE_SECONDS = 300
"""A mirror that has not been read for this long is dropped, as its visits may have been erased."""


class Member(NamedTuple):
    """A session that has remembered something."""

    key: SessionKey
    site: str | None
    remember: float


@dataclass
class _Mirror:
    table: people.VisitTable
    last_change: bytes | None
    """The id of the latest entry of the session's stream of changes that it has taken in."""
    read_at: float = 0.0


class Sites:
    def __init__(self, database: Database, visits: Visits) -> None:
        self._database = database
        self._visits = visits
        self._mirrors: dict[SessionKey, _Mirror] = {}
        self._lock = threading.RLock()
        self._tidying: threading.Timer | None = None

    @contextmanager
    def reading(
        self, owner: str, wanted: Callable[[Member], bool] = lambda _: True
    ) -> Iterator[dict[SessionKey, people.Visits]]:
        """The unexpired visits of the owner's `wanted` sessions, as they are now.

        They are not copied, so they are valid until this process next reads any.
        """
        members = list(filter(wanted, self._members(owner)))
        with self._lock:
            self._refresh([member.key for member in members])
            tables = ((member, self._mirrors[member.key].table.rows) for member in members)
            yield {
                member.key: people.Visits(rows, rows["kept_at"] >= oldest_kept(member.remember))
                for member, rows in tables
            }

    def _members(self, owner: str) -> list[Member]:
        by_shard = self._database.batch(("HGETALL", shard.remembering(owner)) for shard in SHARDS)
        listed = sorted(pair for fields in by_shard for pair in fields.items())
        return [Member(SessionKey(owner, id_.decode()), *orjson.loads(row)) for id_, row in listed]

    def _refresh(self, keys: list[SessionKey]) -> None:
        since = [key in self._mirrors and self._mirrors[key].last_change for key in keys]
        replies = self._database.batch(
            ("XRANGE", key.keys.visit_changes, last, "+")
            if last
            else ("XREVRANGE", key.keys.visit_changes, "+", "-", "COUNT", 1)
            for key, last in zip(keys, since, strict=True)
        )
        for key, last, changes in zip(keys, since, replies, strict=True):
            latest = changes[-1][0] if changes else None
            if not (last and changes and changes[0][0] == last):
                self._mirrors.pop(key, None)
                self._mirrors[key] = _Mirror(people.VisitTable(self._visits.read_all(key)), latest)
            elif changed := {i for _, entry in changes[1:] for i in orjson.loads(entry[b"tracks"])}:
                mirror, rows = self._mirrors[key], self._visits.read(key, changed)
                mirror.table.replace(changed, rows)
                mirror.last_change = latest
            self._mirrors[key].read_at = time.monotonic()
        self._tidy_later()

    def _tidy_later(self) -> None:
        if self._mirrors and not self._tidying:
            self._tidying = threading.Timer(_IDLE_SECONDS / 5, self._tidy)
            self._tidying.daemon = True
            self._tidying.start()

    def _tidy(self) -> None:
        with self._lock:
            oldest, self._tidying = time.monotonic() - _IDLE_SECONDS, None
            self._mirrors = {key: one for key, one in self._mirrors.items() if one.read_at > oldest}
            self._tidy_later()
