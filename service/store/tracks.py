"""A row for each track. Those of ended tracks are in a sorted set, and later in the archive."""

from collections.abc import Collection, Sequence
from typing import Any

import orjson

from service.store.archive import Archive, Contents, Segment
from service.store.connection import Argument, Database
from service.store.sessions import Session
from service.store.state import States
from service.store.transaction import Transaction
from tracker_core import TrackSummary

Row = dict[str, Any]

_SEGMENT_ROWS = 5000


class TrackRows:
    """With a `window`, Redis keeps that many rows of ended tracks and none is archived.

    Tracks end in any order, so the ranges of ids of two segments may overlap. A row moves from
    the current ones to the set to the archive, so a reader that looks in that order misses none.
    """

    kind = "tracks"

    def __init__(
        self, database: Database, states: States, archive: Archive, window: int | None
    ) -> None:
        self.window = window
        self._database = database
        self._states = states
        self._archive = archive

    def write_ended(
        self, transaction: Transaction, session: Session, ended: Sequence[TrackSummary]
    ) -> int:
        """Returns the bytes that this adds to Redis."""
        session.update(transaction, tracks_ended=session.tracks_ended + len(ended))
        rows = {row.id: orjson.dumps(row) for row in ended}
        words: list[Argument] = [word for pair in rows.items() for word in pair]
        transaction.add_each("ZADD", session.key.keys.ended, words)
        if self.window:
            self.trim(transaction, session, self.window)
        return sum(map(len, rows.values()))

    def page(self, session: Session, after: int, limit: int) -> list[Row]:
        """Current and ended tracks with ids above `after`, in order."""
        current = self._states.summaries(session.key)
        span = f"({after}", "+inf", "LIMIT", 0, limit
        recent = self._database.call("ZRANGEBYSCORE", session.key.keys.ended, *span)
        rows = {row["id"]: row for row in (*current, *map(orjson.loads, recent))}
        segments = self._archive.segments(session, self.kind, after + 1)
        for segment in sorted(segments, key=lambda each: each.contents.first):
            if sum(after < track_id < segment.contents.first for track_id in rows) >= limit:
                break
            rows |= self._archived(session, segment)
        return [rows[track_id] for track_id in sorted(rows) if track_id > after][:limit]

    def labels(self, session: Session, ids: Collection[int]) -> dict[int, str | None]:
        """The latest label of each of these tracks whose row is kept."""
        key, current = session.key.keys.ended, self._states.summaries(session.key)
        recent = self._database.batch(("ZRANGEBYSCORE", key, id_, id_) for id_ in ids)
        ended = (orjson.loads(row) for found in recent for row in found)
        rows = {row["id"]: row for row in (*current, *ended)}
        if missing := set(ids) - rows.keys():
            for segment in self._archive.segments(session, self.kind, min(missing)):
                if any(segment.contents.first <= id_ <= segment.contents.last for id_ in missing):
                    rows |= self._archived(session, segment)
                    if not (missing := missing - rows.keys()):
                        break
        return {id_: rows[id_]["label"] for id_ in ids if id_ in rows}

    def count_dropped(self, session: Session) -> int:
        """How many rows of ended tracks are no longer kept."""
        kept = self.count_recent(session) + self._archive.usage(session, self.kind).entries
        return max(session.tracks_ended - kept, 0)

    def count_recent(self, session: Session) -> int:
        return int(self._database.call("ZCARD", session.key.keys.ended))

    def archive_oldest(self, transaction: Transaction, session: Session) -> None:
        """Move one segment's worth of rows out of Redis."""
        key = session.key.keys.ended
        if rows := self._database.call("ZRANGE", key, 0, _SEGMENT_ROWS - 1):
            first, last = (orjson.loads(row)["id"] for row in (rows[0], rows[-1]))
            contents = Contents(first, last, len(rows))
            self._archive.add(transaction, session, self.kind, contents, b"\n".join(rows))
            transaction.add_each("ZREM", key, rows)

    def trim(self, transaction: Transaction, session: Session, kept: int) -> None:
        transaction.add("ZREMRANGEBYRANK", session.key.keys.ended, 0, -1 - kept)

    def _archived(self, session: Session, segment: Segment) -> dict[int, Row]:
        lines = (self._archive.read(session, segment) or b"").splitlines()
        return {row["id"]: row for row in map(orjson.loads, lines)}
