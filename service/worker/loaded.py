"""A session in a worker's memory, and the commit that saves it."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from service.session_settings import check_known, tracker_settings
from service.store import Store
from service.store.keys import SessionKey
from service.store.transaction import Transaction
from tracker_core import Box, Detection, Event, Object, Tracker, TrackSummary

_OVERHEAD_BYTES = 64 * 1024


class LoadedSession:
    """Ahead of Redis between a change to `tracker` and `commit`: if that fails, drop it."""

    def __init__(self, store: Store, key: SessionKey) -> None:
        self._store = store
        self.state = store.sessions.load(key)
        self.session = self.state.session
        check_known(self.session.settings)
        if self.state.parts:
            self.tracker = Tracker.from_parts(self.state.parts)
        else:
            self.tracker = Tracker(**tracker_settings(self.session.settings))

    @property
    def size(self) -> int:
        return _OVERHEAD_BYTES + sum(map(len, self.state.parts.values()))

    def begin(self, frees: bool = False) -> Transaction:
        """A transaction that fails if the session has changed since it was loaded or committed."""
        key = self.session.key
        transaction = Transaction(self._store.database, key.shard, frees)
        self.session.expect_same(transaction, "version")
        transaction.expect(self.state.pending_job, "LINDEX", key.keys.pending, 0)
        return transaction

    def confirm(self) -> None:
        """Raise `Conflict` unless this is the session's latest state."""
        self.begin(frees=True).commit()

    def commit(
        self,
        transaction: Transaction,
        events: Sequence[Event],
        ended: Sequence[TrackSummary],
        **fields: object,
    ) -> None:
        """Save the tracker with what it reported, and `fields` of the session's record."""
        tracker, history, key = self.tracker, self._store.history, self.session.key
        self.state.write_parts(transaction, tracker.to_parts())
        if events:
            history.write_events(transaction, key, [asdict(event) for event in events])
        if ended:
            history.write_ended(transaction, self.session, ended)
        if (counts := tracker.counts) != self.session.counts:
            fields["counts"] = counts
        self.session.touch(
            transaction,
            last_frame=tracker.last_frame,
            tracks=None if "last_live_frame" in fields else tracker.tracks,
            summaries=tracker.summaries(),
            **fields,
        )
        transaction.commit()


class SessionCache:
    """The sessions that a worker served last, up to a total size."""

    def __init__(self, most_bytes: int) -> None:
        self._room = most_bytes
        self._sessions: OrderedDict[str, tuple[LoadedSession, int]] = OrderedDict()

    def take(self, name: str) -> LoadedSession | None:
        loaded, size = self._sessions.pop(name, (None, 0))
        self._room += size
        return loaded

    def put(self, name: str, loaded: LoadedSession) -> None:
        size = loaded.size
        while self._sessions and size > self._room:
            self.take(next(iter(self._sessions)))
        self._sessions[name] = loaded, size
        self._room -= size


def to_object(fields: Mapping[str, Any]) -> Object:
    return Object(Box(**fields["box"]), fields["label"], fields["ref"], fields["id"])


def to_detection(row: Sequence[Any]) -> Detection:
    x, y, width, height, score, label = row
    return Detection(Box(x, y, width, height), score, label)
