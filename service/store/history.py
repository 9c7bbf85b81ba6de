"""What a session remembers of its past: results, events, ended tracks and counts by minute."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from service.settings import ServiceSettings
from service.store.connection import Argument, AsyncDatabase, Database
from service.store.keys import SessionKey
from service.store.sessions import Session
from service.store.transaction import Transaction
from service.store_errors import GoneError
from tracker_core import TrackSummary

MINUTE = 60
_PAGE = 500
_RESULTS_PAGE = 100

EventFields = dict[str, Any]


class Tally(NamedTuple):
    """One thing that is counted."""

    group: str
    """`lines` or `zones`."""
    name: str
    label: str | None
    measure: str


def tallies_of(event: EventFields) -> list[tuple[Tally, float]]:
    """What an event adds to the counts."""
    label = event.get("label")
    match event["type"]:
        case "line_crossed":
            return [(Tally("lines", event["line"], label, event["direction"]), 1)]
        case "zone_entered":
            return [(Tally("zones", event["zone"], label, "entered"), 1)]
        case "loitering":
            return [(Tally("zones", event["zone"], label, "loitering"), 1)]
        case "zone_left":
            left = Tally("zones", event["zone"], label, "left")
            return [(left, 1), (left._replace(measure="dwell"), event["dwell"])]
    return []


class History:
    def __init__(self, database: Database, settings: ServiceSettings) -> None:
        self._database = database
        self._settings = settings

    def write_result(
        self, transaction: Transaction, session: Session, frame: int, digest: str, result: bytes
    ) -> None:
        # Frame numbers may skip, so only a link to the previous result shows that it is gone.
        previous = -1 if session.last_live_frame is None else session.last_live_frame
        entry = "previous", previous, "digest", digest, "result", result
        window = "MAXLEN", self._settings.history_frames
        transaction.add("XADD", session.key.keys.results, *window, f"{frame}-1", *entry)

    def find_result(self, key: SessionKey, frame: int) -> tuple[str, bytes] | None:
        """The content's digest and the result of a live frame."""
        for _, entry in self._database.call("XRANGE", key.keys.results, frame, frame):
            return entry[b"digest"].decode(), entry[b"result"]
        return None

    def results(
        self, key: SessionKey, first: int, last: int, partial: bool
    ) -> Iterator[tuple[int, bytes]]:
        """Live frames with their results. Raises if any are gone, but for a `partial` start."""
        while first <= last:
            page = self._database.call(
                "XRANGE", key.keys.results, first, "+", "COUNT", _RESULTS_PAGE
            )
            if not page:
                return
            if (dropped := int(page[0][1][b"previous"])) >= first and not partial:
                raise self._frames_gone(dropped)
            partial = False
            for entry_id, entry in page:
                if (frame := _number(entry_id)) <= last:
                    yield frame, entry[b"result"]
                first = frame + 1

    def _frames_gone(self, last_dropped: int) -> GoneError:
        return GoneError(
            "history_gone",
            f"A session keeps the results of its last {self._settings.history_frames:,} live "
            f"frames. Ask from={last_dropped + 1} or later, or add partial=true for what is kept.",
            first_frame=last_dropped + 1,
        )

    def write_events(
        self, transaction: Transaction, key: SessionKey, events: Sequence[EventFields]
    ) -> None:
        """Write events, and add them to the counts of their minutes."""
        window = "MAXLEN", self._settings.history_events
        amounts: dict[tuple[int, Tally], float] = defaultdict(float)
        for event in events:
            entry = "event", orjson.dumps(event)
            transaction.add("XADD", key.keys.events, *window, f"{event['id']}-0", *entry)
            for tally, amount in tallies_of(event):
                amounts[int(event["timestamp"] // MINUTE) * MINUTE, tally] += amount
        for (minute, tally), amount in amounts.items():
            field = orjson.dumps((minute, *tally))
            transaction.add("HINCRBYFLOAT", key.keys.tallies, field, amount)
            transaction.add("ZADD", key.keys.minutes, minute, field)

    def events(self, key: SessionKey) -> Iterator[EventFields]:
        start = 0
        while page := self._database.call("XRANGE", key.keys.events, start, "+", "COUNT", _PAGE):
            yield from (orjson.loads(entry[b"event"]) for _, entry in page)
            start = _number(page[-1][0]) + 1

    def last_event_id(self, key: SessionKey) -> int:
        newest = self._database.call("XREVRANGE", key.keys.events, "+", "-", "COUNT", 1)
        return _number(newest[0][0]) if newest else 0

    def minutes(
        self, key: SessionKey, start: float, end: float
    ) -> Iterator[tuple[int, Tally, float]]:
        """The counts of each minute that begins at or after `start` and before `end`, in order."""
        index = key.keys.minutes
        rank = self._database.call("ZCOUNT", index, "-inf", f"({start}")
        while fields := self._database.call("ZRANGE", index, rank, rank + _PAGE - 1):
            amounts = self._database.call("HMGET", key.keys.tallies, *fields)
            for field, amount in zip(fields, amounts, strict=True):
                minute, *tally = orjson.loads(field)
                if minute >= end or amount is None:
                    return
                yield minute, Tally(*tally), float(amount)
            # A commit may insert fields, so the place is found again by name.
            rank = (self._database.call("ZRANK", index, fields[-1]) or 0) + 1

    def write_ended(
        self, transaction: Transaction, session: Session, ended: Sequence[TrackSummary]
    ) -> None:
        key = session.key.keys.ended
        session.update(transaction, tracks_ended=session.tracks_ended + len(ended))
        rows: list[Argument] = [word for row in ended for word in (row.id, orjson.dumps(row))]
        transaction.add_each("ZADD", key, rows)
        transaction.add("ZREMRANGEBYRANK", key, 0, -1 - self._settings.history_tracks)

    def count_dropped_rows(self, session: Session) -> int:
        """How many ended tracks have left the window."""
        kept = int(self._database.call("ZCARD", session.key.keys.ended))
        return max(session.tracks_ended - kept, 0)

    def track_rows(self, session: Session, after: int, limit: int) -> list[dict[str, Any]]:
        """Current and ended tracks with ids above `after`, in order."""
        ended = self._database.call(
            "ZRANGEBYSCORE", session.key.keys.ended, f"({after}", "+inf", "LIMIT", 0, limit
        )
        rows = {row["id"]: row for row in (*session.summaries, *map(orjson.loads, ended))}
        return [rows[track_id] for track_id in sorted(rows) if track_id > after][:limit]


async def wait_for_events(
    database: AsyncDatabase, session: Session, after: int, seconds: float
) -> list[bytes] | None:
    """The next events, as soon as there are any. None once the session has been deleted."""
    keys = session.key.keys
    block = ("BLOCK", int(seconds * 1000)) if seconds else ()
    streams = await database.call("XREAD", "COUNT", _PAGE, *block, "STREAMS", keys.events, after)
    incarnation = await database.call("HGET", keys.session, "incarnation")
    if incarnation != orjson.dumps(session.incarnation):
        return None
    return [entry[b"event"] for _, entries in streams for _, entry in entries]


def _number(entry_id: bytes) -> int:
    return int(entry_id.partition(b"-")[0])
