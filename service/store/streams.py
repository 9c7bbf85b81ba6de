"""Live results and events: numbered entries, the recent in a Redis stream and the rest archived."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from service.store.archive import Archive, Contents, Segment
from service.store.compression import compress, decompress
from service.store.connection import Argument, AsyncDatabase, Database
from service.store.records import SESSION
from service.store.sessions import Session, Sessions
from service.store.transaction import Transaction
from service.store_errors import GoneError

EventFields = dict[str, Any]

_PAGE = 200
_SEGMENT_BYTES = 4 * 1024**2
"""Of uncompressed entries. Reading one entry costs the decompression of its whole segment."""
_LIKE_A_RESULT = (
    b'"label":"person","status":"occluded","label":"vehicle","status":"lost","confidence":0.0,'
    b'{"frame":1,"timestamp":1,"width":1280,"height":720,"tracks":[{"id":1,"label":null,'
    b'"status":"tracking","confidence":0.99,"visibility":1.0,"box":{"x":1,"y":1,"width":1,'
    b'"height":1},"velocity":{"x":0.0,"y":0.0},"ref":null,"detection_index":null}],"events":[]}'
)
"""Results are compressed against this, which is therefore part of the stored format."""


class Entry(NamedTuple):
    number: int
    previous: int
    """The number of the entry before, or -1. Frames may skip, so only this shows a missing one."""
    digest: bytes
    data: bytes
    """One line of JSON."""


class Stream(ABC):
    """With a `window`, Redis keeps that many entries and none is archived.

    The newest entry always stays in Redis, where it shows how far the stream has come.
    """

    kind: str

    def __init__(
        self, database: Database, sessions: Sessions, archive: Archive, window: int | None
    ) -> None:
        self.window = window
        self._database = database
        self._sessions = sessions
        self._archive = archive

    def page(self, session: Session, first: int) -> list[Entry]:
        """The next kept entries from the number `first` on. Raises if the session is deleted."""
        # Entries move only from Redis to the archive, so in this order none is missed.
        entries = self._recent(session, first)
        if entries and entries[0].previous >= first:
            for segment in self._archive.segments(session, self.kind, first):
                if archived := self._archived(session, segment):
                    entries = [entry for entry in archived if entry.number >= first]
                    break
        self._sessions.check_exists(session)
        return entries

    def count_recent(self, session: Session) -> int:
        """How many entries could be archived."""
        return max(int(self._database.call("XLEN", self._key(session))) - 1, 0)

    def archive_oldest(self, transaction: Transaction, session: Session) -> None:
        """Move one segment's worth of entries out of Redis."""
        entries: list[Entry] = []
        size = 0
        while size < _SEGMENT_BYTES and (
            page := self._recent(session, entries[-1].number + 1 if entries else 0)
        ):
            entries += page
            size += sum(len(entry.data) for entry in page)
        if len(entries) > 1:
            *entries, first_kept = entries
            lines = b"\n".join(b"%d %d %b %b" % entry for entry in entries)
            self._archive.add(transaction, session, self.kind, self._describe(entries), lines)
            transaction.add("XTRIM", self._key(session), "MINID", first_kept.number)

    def trim(self, transaction: Transaction, session: Session, kept: int) -> None:
        transaction.add("XTRIM", self._key(session), "MAXLEN", kept)

    def _append(
        self, transaction: Transaction, session: Session, entry_id: str, *fields: Argument
    ) -> None:
        window = ("MAXLEN", self.window) if self.window else ()
        transaction.add("XADD", self._key(session), *window, entry_id, *fields)

    def _recent(self, session: Session, first: int, count: int = _PAGE) -> list[Entry]:
        page = self._database.call("XRANGE", self._key(session), first, "+", "COUNT", count)
        return [self._parse(_number(entry_id), fields) for entry_id, fields in page]

    def _archived(self, session: Session, segment: Segment) -> list[Entry]:
        data = self._archive.read(session, segment)
        rows = (line.split(b" ", 3) for line in data.split(b"\n")) if data else ()
        return [Entry(int(number), int(previous), *rest) for number, previous, *rest in rows]

    def _describe(self, entries: Sequence[Entry]) -> Contents:
        return Contents(entries[0].number, entries[-1].number, len(entries))

    @abstractmethod
    def _key(self, session: Session) -> str: ...

    @abstractmethod
    def _parse(self, number: int, fields: Mapping[bytes, bytes]) -> Entry: ...


class Results(Stream):
    """The results of live frames, each with the digest of its request."""

    kind = "results"

    def write(
        self, transaction: Transaction, session: Session, frame: int, digest: str, result: bytes
    ) -> int:
        """Returns the bytes that this adds to Redis."""
        previous = -1 if session.last_live_frame is None else session.last_live_frame
        packed = compress(result, _LIKE_A_RESULT)
        fields = "previous", previous, "digest", digest, "packed", packed
        self._append(transaction, session, f"{frame}-1", *fields)
        return len(packed) + len(digest)

    def find(self, session: Session, frame: int) -> tuple[str, bytes] | None:
        """The request's digest and the result of a live frame."""
        entries = self._recent(session, frame, count=1)
        if entries and entries[0].previous >= frame:
            entries = self.page(session, frame)
        if entries and entries[0].number == frame:
            return entries[0].digest.decode(), entries[0].data
        return None

    def current_tracks(self, session: Session) -> list[Any]:
        """The tracks as of the record `session`, or of a later frame if that one's is gone."""
        if session.tracks is not None:
            return list(session.tracks)
        frame = session.last_live_frame or 0
        entries = self._recent(session, frame, count=1)
        return list(orjson.loads(entries[0].data)["tracks"]) if entries else []

    def between(
        self, session: Session, first: int, last: int, partial: bool
    ) -> Iterator[tuple[int, bytes]]:
        """Live frames with their results. Raises if any are gone, but for a `partial` start."""
        while first <= last and (page := self.page(session, first)):
            if (dropped := page[0].previous) >= first and not partial:
                raise GoneError(
                    "history_gone",
                    f"The results of live frames up to {dropped} are no longer kept. Ask "
                    f"from={dropped + 1} or later, or add partial=true for what is kept.",
                    first_frame=dropped + 1,
                )
            partial, first = False, page[-1].number + 1
            yield from ((entry.number, entry.data) for entry in page if entry.number <= last)

    def _key(self, session: Session) -> str:
        return session.key.keys.results

    def _parse(self, number: int, fields: Mapping[bytes, bytes]) -> Entry:
        # In format 1 it is plain.
        result = fields.get(b"result") or decompress(fields[b"packed"], _LIKE_A_RESULT)
        return Entry(number, int(fields[b"previous"]), fields[b"digest"], result)


class Events(Stream):
    """Events, whose ids count from 1 without a gap."""

    kind = "events"

    def write(
        self, transaction: Transaction, session: Session, events: Sequence[EventFields]
    ) -> int:
        """Returns the bytes that this adds to Redis."""
        size = 0
        for event in events:
            size += len(data := orjson.dumps(event))
            self._append(transaction, session, f"{event['id']}-0", "event", data)
        return size

    def last_id(self, session: Session) -> int:
        newest = self._database.call("XREVRANGE", self._key(session), "+", "-", "COUNT", 1)
        return _number(newest[0][0]) if newest else 0

    def during(self, session: Session, start: float, end: float) -> Iterator[EventFields]:
        """The kept events whose timestamps are at or after `start` and before `end`, by id."""
        first = 1
        while True:
            for segment in self._archive.segments(session, self.kind, first):
                if segment.contents.latest >= start and segment.contents.earliest < end:
                    break
                first = segment.contents.last + 1
            if not (page := self.page(session, first)):
                return
            events = (orjson.loads(entry.data) for entry in page)
            yield from (event for event in events if start <= event["timestamp"] < end)
            first = page[-1].number + 1

    async def wait(
        self, database: AsyncDatabase, session: Session, after: int, seconds: float
    ) -> list[Entry] | None:
        """The next events in Redis, as soon as there are any. None once the session is deleted."""
        block = ("BLOCK", int(seconds * 1000)) if seconds else ()
        key, record = self._key(session), session.key.keys.session
        streams = await database.call("XREAD", "COUNT", _PAGE, *block, "STREAMS", key, after)
        incarnation = await database.call("HGET", record, SESSION.names["incarnation"])
        if incarnation != orjson.dumps(session.incarnation):
            return None
        return [self._parse(_number(id_), fields) for _, page in streams for id_, fields in page]

    def _key(self, session: Session) -> str:
        return session.key.keys.events

    def _parse(self, number: int, fields: Mapping[bytes, bytes]) -> Entry:
        return Entry(number, number - 1 or -1, b"", fields[b"event"])

    def _describe(self, entries: Sequence[Entry]) -> Contents:
        timestamps = [orjson.loads(entry.data)["timestamp"] for entry in entries]
        return super()._describe(entries)._replace(earliest=min(timestamps), latest=max(timestamps))


def _number(entry_id: bytes) -> int:
    return int(entry_id.partition(b"-")[0])
