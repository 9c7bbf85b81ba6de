"""A session in a worker's memory, and the commit that saves it."""

import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import orjson

from service.session_settings import check_known, tracker_settings
from service.store import Store
from service.store.archiver import note_growth
from service.store.heat import heat_entry
from service.store.keys import SessionKey
from service.store.records import SUMMARIES_PART
from service.store.state import CHECKPOINT_SECONDS
from service.store.transaction import Transaction
from service.worker.memory import release_freed
from service.worker.remembering import Remembering
from tracker_core import Box, Detection, Event, FrameResult, Object, Tracker, TrackSummary

_OVERHEAD_BYTES = 64 * 1024
_RELEASE_BYTES = 8 * 1024**2


class LiveResult(NamedTuple):
    """A live frame's result, with the digest of its request."""

    frame: int
    digest: str
    body: bytes


class LoadedSession:
    """Ahead of Redis between a change to `tracker` and `commit`: if that fails, drop it."""

    def __init__(self, store: Store, key: SessionKey) -> None:
        self._store = store
        self._heat: list[bytes] = []
        self.state = store.states.load(key)
        self.session = self.state.session
        self.size = self._measure()
        """About the bytes of its saved state."""
        check_known(self.session.settings)
        if parts := {k: v for k, v in self.state.parts.items() if k != SUMMARIES_PART}:
            self.tracker = Tracker.from_parts(parts, stale_appearance=self.state.stale_appearance)
        else:
            self.tracker = Tracker(**tracker_settings(self.session.settings))
        self.remembering = Remembering(store, self.session, self.tracker)

    def _measure(self) -> int:
        return _OVERHEAD_BYTES + sum(map(len, self.state.parts.values()))

    def begin(self, frees: bool = False) -> Transaction:
        """A transaction that fails if the session has changed since it was loaded or committed."""
        key = self.session.key
        transaction = Transaction(self._store.database, frees)
        self.session.expect_same(transaction, "version")
        transaction.expect(self.state.pending_job, "LINDEX", key.keys.pending, 0)
        return transaction

    def add_heat(self, result: FrameResult) -> None:
        """Have the next commit add the tracker's latest result to the heat map."""
        if entry := heat_entry(result, self.tracker.frame_seconds):
            self._heat.append(entry)

    def confirm(self) -> None:
        """Raise `Conflict` unless this is the session's latest state."""
        self.begin(frees=True).commit()

    def commit(
        self,
        transaction: Transaction,
        events: Sequence[Event] = (),
        ended: Sequence[TrackSummary] = (),
        live: LiveResult | None = None,
        checkpoint: bool = False,
        **fields: object,
    ) -> None:
        """Save the tracker with what it reported, and `fields` of the session's record.

        `checkpoint` makes its appearance durable too, where it could not be learnt again, and
        leaves no earlier appearance behind.
        """
        tracker, session = self.tracker, self.session
        if size := self._write_history(transaction, events, ended, live):
            note_growth(transaction, session, size)
        if live:
            fields["last_live_frame"] = live.frame
        shown = {
            "tracks": None if live else tracker.tracks,
            "occupancy": [list(row) for row in tracker.occupancy],
            "warnings": [asdict(warning) for warning in tracker.warnings],
        }
        fields |= {name: now for name, now in shown.items() if now != getattr(session, name)}
        session.touch(transaction, last_frame=tracker.last_frame, **fields)
        parts = tracker.to_parts() | {SUMMARIES_PART: orjson.dumps(tracker.summaries())}
        self.state.write_parts(transaction, parts, checkpoint)
        transaction.commit()
        self.size = self._measure()

    def _write_history(
        self,
        transaction: Transaction,
        events: Sequence[Event],
        ended: Sequence[TrackSummary],
        live: LiveResult | None,
    ) -> int:
        """Returns the bytes that this adds to Redis."""
        store, session, size = self._store, self.session, 0
        if live:
            size += store.results.write(transaction, session, *live)
        rows = [asdict(event) for event in events]
        self.remembering.write(transaction, rows)
        if events:
            size += store.events.write(transaction, session, rows)
            store.counts.write(transaction, session, events)
        size += store.heat.write(transaction, session, self._heat)
        self._heat = []
        if ended:
            size += store.tracks.write_ended(transaction, session, ended)
        return size


class SessionCache:
    """The sessions that a worker served last, up to a total size and for a limited time."""

    def __init__(self, most_bytes: int) -> None:
        self._room = most_bytes
        self._sessions: OrderedDict[str, tuple[LoadedSession, int, float]] = OrderedDict()
        self._evicted_bytes = 0

    def take(self, name: str) -> LoadedSession | None:
        loaded, size, _ = self._sessions.pop(name, (None, 0, 0))
        self._room += size
        return loaded

    def put(self, name: str, loaded: LoadedSession) -> None:
        size = loaded.size
        while self._sessions and size > self._room:
            self._evict_oldest()
        self._sessions[name] = loaded, size, time.monotonic()
        self._room -= size

    def evict_idle(self) -> None:
        """An idle session may have been deleted, and if not, the sweep is about to change it."""
        oldest = time.monotonic() - CHECKPOINT_SECONDS
        while self._sessions and next(iter(self._sessions.values()))[2] < oldest:
            self._evict_oldest()
        if self._evicted_bytes > _RELEASE_BYTES:
            self._evicted_bytes = 0
            release_freed()

    def _evict_oldest(self) -> None:
        _, (_, size, _) = self._sessions.popitem(last=False)
        self._room += size
        self._evicted_bytes += size


def to_object(fields: Mapping[str, Any]) -> Object:
    return Object(Box(**fields["box"]), fields["label"], fields["ref"], fields["id"])


def to_detection(row: Sequence[Any]) -> Detection:
    x, y, width, height, score, label = row
    return Detection(Box(x, y, width, height), score, label)
