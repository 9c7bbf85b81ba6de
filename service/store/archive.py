"""Old history: compressed, immutable segments in the media store, with an index in Redis.

Any kind of history that is numbered and kept by age can be archived here under a name of its own.
"""

import secrets
import time
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from service.store.compression import compress, decompress
from service.store.connection import Database
from service.store.files import Files
from service.store.sessions import Session
from service.store.transaction import Transaction

_PAGE = 100


class Contents(NamedTuple):
    """What a segment holds."""

    first: int
    """The lowest number: of a frame, an event or a track."""
    last: int
    entries: int
    earliest: float = 0.0
    """The lowest timestamp, for a kind that is looked up by time."""
    latest: float = 0.0


class Segment(NamedTuple):
    kind: str
    contents: Contents
    size: int
    archived_at: float
    token: str
    member: bytes = b""
    """The segment as the index has it."""


class Usage(NamedTuple):
    """How much of one kind a session has in the archive."""

    entries: int
    size: int
    moved_at: float
    """When some of it last left Redis; 0 if none has."""


class Archive:
    def __init__(self, database: Database, files: Files) -> None:
        self._database = database
        self._files = files

    def begin(self, session: Session) -> Transaction:
        """A transaction that fails if the archive changes first. Read what it needs after this."""
        key, transaction = session.key.keys.archive, Transaction(self._database, frees=True)
        session.expect_same(transaction, "incarnation")
        transaction.expect(self.revision(session), "HGET", key, "revision")
        transaction.add("HINCRBY", key, "revision", 1)
        return transaction

    def revision(self, session: Session) -> bytes | None:
        """A value that changes whenever something moves between Redis and the media store."""
        revision: bytes | None = self._database.call("HGET", session.key.keys.archive, "revision")
        return revision

    def usage(self, session: Session, kind: str) -> Usage:
        fields = f"{kind}:entries", f"{kind}:size", f"{kind}:moved_at"
        entries, size, moved_at = self._database.call("HMGET", session.key.keys.archive, *fields)
        return Usage(int(entries or 0), int(size or 0), float(moved_at or 0))

    def note_move(self, transaction: Transaction, session: Session, kind: str) -> None:
        transaction.add("HSET", session.key.keys.archive, f"{kind}:moved_at", time.time())

    def add(
        self, transaction: Transaction, session: Session, kind: str, contents: Contents, data: bytes
    ) -> None:
        """Write a segment, which joins the archive when `transaction` commits."""
        packed = compress(data)
        segment = Segment(kind, contents, len(packed), time.time(), secrets.token_hex(4))
        self._files.write_for(transaction, session.key.shard, _file(session, segment), packed)
        fields = [*contents], segment.size, segment.archived_at, segment.token
        member = _position(kind, contents.last).encode() + orjson.dumps(fields)
        transaction.add("ZADD", session.key.keys.segments, 0, member)
        self._count(transaction, session, segment, 1)
        self.note_move(transaction, session, kind)

    def drop(self, transaction: Transaction, session: Session, segment: Segment) -> None:
        transaction.add("ZREM", session.key.keys.segments, segment.member)
        self._count(transaction, session, segment, -1)
        self._files.discard(transaction, session.key.shard, _file(session, segment))

    def segments(self, session: Session, kind: str, first: int = 0) -> Iterator[Segment]:
        """The segments that reach the number `first` or beyond, in the order of their last."""
        start, end = f"[{_position(kind, first)}".encode(), f"({kind};"
        index = session.key.keys.segments
        while page := self._database.call("ZRANGEBYLEX", index, start, end, "LIMIT", 0, _PAGE):
            for member in page:
                contents, size, archived_at, token = orjson.loads(member.split(b":", 2)[2])
                yield Segment(kind, Contents(*contents), size, archived_at, token, member)
            start = b"(" + page[-1]

    def read(self, session: Session, segment: Segment) -> bytes | None:
        """A segment's data, or None if it has been dropped since it was listed."""
        try:
            return decompress(self._files.read(_file(session, segment)))
        except FileNotFoundError:
            if self._database.call("ZSCORE", session.key.keys.segments, segment.member) is None:
                return None
            raise

    def _count(
        self, transaction: Transaction, session: Session, segment: Segment, sign: int
    ) -> None:
        key = session.key.keys.archive
        transaction.add("HINCRBY", key, f"{segment.kind}:entries", sign * segment.contents.entries)
        transaction.add("HINCRBY", key, f"{segment.kind}:size", sign * segment.size)


def _position(kind: str, number: int) -> str:
    """The start of a member, which sorts as its number does."""
    return f"{kind}:{number:016d}:"


def _file(session: Session, segment: Segment) -> str:
    name = f"{segment.contents.first}-{segment.token}.zst"
    return f"{session.incarnation}/history/{segment.kind}/{name}"
