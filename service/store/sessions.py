"""Sessions: their settings, the tracker's state, and the receipts of recent requests."""

import heapq
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import orjson

from service.session_settings import to_stored, with_defaults
from service.store.connection import Argument, Database
from service.store.files import Files
from service.store.keys import SHARDS, SessionKey
from service.store.records import FORMAT, SESSION
from service.store.transaction import Conflict, Transaction
from service.store_errors import NotFoundError, QuotaError, StoreError

RECEIPTS = 256
"""How many of a session's latest requests are recognised by their `Idempotency-Key`."""

_LISTED = "settings", "last_frame", "created_at", "updated_at"


def session_not_found(key: SessionKey) -> NotFoundError:
    detail = f"There is no session {key.id!r}. Create it with POST /v1/sessions."
    return NotFoundError("session_not_found", detail)


@dataclass
class Session:
    """A session's record. Each field is stored as JSON."""

    key: SessionKey
    format: int
    incarnation: str
    """Random, because an id can be deleted and used again. Names the media folder."""
    version: str
    """Random, and new at each commit."""
    settings: dict[str, Any]
    """The tracker's settings, and `ttl`."""
    created_at: float
    updated_at: float
    last_frame: int | None = None
    last_live_frame: int | None = None
    jobs_made: int = 0
    tracks_ended: int = 0
    tracks: Any = ()
    """Stored as null while they are those of the last live frame, whose result has them."""
    summaries: Any = ()
    counts: Any = None

    @classmethod
    def parse(cls, key: SessionKey, fields: Mapping[bytes, bytes]) -> "Session":
        if not fields:
            raise session_not_found(key)
        values, _ = SESSION.read({name.decode(): orjson.loads(v) for name, v in fields.items()})
        values["settings"] = with_defaults(values["settings"])
        return cls(key, **values)

    def expect_same(self, transaction: Transaction, *fields: str) -> None:
        for field in fields:
            value = orjson.dumps(getattr(self, field))
            transaction.expect(value, "HGET", self.key.keys.session, SESSION.names[field])

    def update(self, transaction: Transaction, **fields: object) -> None:
        vars(self).update(fields)
        words: list[Argument] = []
        for name, value in fields.items():
            stored = to_stored(self.settings) if name == "settings" else value
            words += SESSION.names[name], orjson.dumps(stored)
        transaction.add("HSET", self.key.keys.session, *words)

    def touch(self, transaction: Transaction, **fields: object) -> None:
        """Update fields under a new version, and start the idle time again."""
        if "settings" in fields:
            transaction.add("ZREM", self.key.shard.expiring, self.key.name)
        self.update(transaction, version=secrets.token_hex(8), updated_at=time.time(), **fields)
        if ttl := self.settings["ttl"]:
            transaction.add("ZADD", self.key.shard.expiring, self.updated_at + ttl, self.key.name)


@dataclass
class State:
    """All that a worker needs to continue a session, as of one version."""

    session: Session
    parts: dict[str, bytes]
    receipts: dict[str, bytes]
    """By name, oldest first. Each is the name, a digest and an outcome, with spaces between."""
    pending_job: str | None

    def write_parts(self, transaction: Transaction, parts: dict[str, bytes]) -> None:
        """Write those of the tracker's parts that changed."""
        key, before = self.session.key.keys.state, self.parts
        changed: list[Argument] = []
        for name, data in parts.items():
            if before.get(name) != data:
                changed += name, data
        transaction.add_each("HSET", key, changed)
        transaction.add_each("HDEL", key, list(before.keys() - parts.keys()))
        self.parts = parts

    def find_receipt(self, name: str) -> tuple[str, bytes] | None:
        """The content's digest and the outcome of the recent request called `name`."""
        if (receipt := self.receipts.get(name)) is None:
            return None
        _, digest, outcome = receipt.split(b" ", 2)
        return digest.decode(), outcome

    def write_receipt(
        self, transaction: Transaction, name: str, digest: str, outcome: bytes
    ) -> None:
        receipt = self.receipts[name] = f"{name} {digest} ".encode() + outcome
        if len(self.receipts) > RECEIPTS:
            del self.receipts[next(iter(self.receipts))]
        transaction.add("RPUSH", self.session.key.keys.receipts, receipt)
        transaction.add("LTRIM", self.session.key.keys.receipts, -RECEIPTS, -1)


class Sessions:
    def __init__(self, database: Database, files: Files, max_sessions: int) -> None:
        self._database = database
        self._files = files
        self._max_sessions = max_sessions

    def create(self, key: SessionKey, settings: dict[str, Any]) -> tuple[Session, bool]:
        """The session with this key, and whether this call made it."""
        while True:
            if session := self.find(key):
                return session, False
            sizes = self._database.batch(("ZCARD", shard.sessions(key.owner)) for shard in SHARDS)
            if sum(sizes) >= self._max_sessions:
                detail = f"The limit is {self._max_sessions:,} sessions. Delete some, or set a ttl."
                raise QuotaError("too_many_sessions", detail)
            session = Session(key, FORMAT, secrets.token_hex(12), "", settings, time.time(), 0)
            transaction = Transaction(self._database, key.shard)
            transaction.expect(None, "HGET", key.keys.session, "version")
            transaction.add("ZADD", key.shard.sessions(key.owner), 0, key.id)
            unwritten = {"key", "version", "updated_at"}
            session.touch(
                transaction, **{k: v for k, v in vars(session).items() if k not in unwritten}
            )
            with suppress(Conflict):
                transaction.commit()
                return session, True

    def ping(self) -> None:
        """Raise unless Redis has its data loaded and answers."""
        self._database.call("EXISTS", SHARDS[0].busy)

    def read(self, key: SessionKey) -> Session:
        if (session := self.find(key)) is None:
            raise session_not_found(key)
        return session

    def find(self, key: SessionKey) -> Session | None:
        if not (fields := self._database.call("HGETALL", key.keys.session)):
            return None
        session = Session.parse(key, fields)
        if session.tracks is None:
            frame = session.last_live_frame or 0
            entries = self._database.call("XRANGE", key.keys.results, frame, frame)
            if not entries and self._database.call("HGETALL", key.keys.session) != fields:
                return self.find(key)  # It was deleted, or moved on by a whole window.
            session.tracks = orjson.loads(entries[0][1][b"result"])["tracks"] if entries else []
        return session

    def load(self, key: SessionKey) -> State:
        keys = key.keys
        while True:
            fields, parts, receipts, pending, version = self._database.batch(
                [
                    ("HGETALL", keys.session),
                    ("HGETALL", keys.state),
                    ("LRANGE", keys.receipts, 0, -1),
                    ("LINDEX", keys.pending, 0),
                    ("HGET", keys.session, "version"),
                ]
            )
            if fields.get(b"version") == version:  # No commit came between the reads.
                return State(
                    Session.parse(key, fields),
                    {name.decode(): data for name, data in parts.items()},
                    {receipt.partition(b" ")[0].decode(): receipt for receipt in receipts},
                    pending and pending.decode(),
                )

    def page(self, owner: str, after: str | None, limit: int) -> list[dict[str, Any]]:
        """The id, settings and times of up to `limit` sessions, in the order of their ids."""
        start = "-" if after is None else f"({after}"
        by_shard = self._database.batch(
            ("ZRANGEBYLEX", shard.sessions(owner), start, "+", "LIMIT", 0, limit)
            for shard in SHARDS
        )
        ids = [name.decode() for name in islice(heapq.merge(*by_shard), limit)]
        names = [SESSION.names[field] for field in _LISTED]
        records = self._database.batch(
            ("HMGET", SessionKey(owner, id_).keys.session, *names) for id_ in ids
        )
        if any(record[0] is None for record in records):  # One was deleted meanwhile.
            return self.page(owner, after, limit)
        return [
            {"id": id_, **dict(zip(_LISTED, map(orjson.loads, record), strict=True))}
            for id_, record in zip(ids, records, strict=True)
        ]

    def delete(self, key: SessionKey) -> None:
        while True:
            with suppress(Conflict):
                transaction = Transaction(self._database, key.shard, frees=True)
                return self._delete(self.read(key), transaction)

    def expire(self) -> None:
        """Delete the sessions that have been idle for their `ttl`."""
        now = time.time()
        due = self._database.batch(("ZRANGEBYSCORE", shard.expiring, 0, now) for shard in SHARDS)
        for name in chain.from_iterable(due):
            with suppress(Conflict, StoreError):
                session = self.read(key := SessionKey.parse(name.decode()))
                if (ttl := session.settings["ttl"]) and session.updated_at + ttl <= now:
                    transaction = Transaction(self._database, key.shard, frees=True)
                    session.expect_same(transaction, "version")
                    transaction.expect(None, "LINDEX", key.keys.pending, 0)
                    self._delete(session, transaction)

    def _delete(self, session: Session, transaction: Transaction) -> None:
        key, shard = session.key, session.key.shard
        session.expect_same(transaction, "incarnation", "jobs_made")
        for job_id in map(bytes.decode, self._database.call("ZRANGE", key.keys.jobs, 0, -1)):
            transaction.add("UNLINK", shard.job(job_id), shard.chunks(job_id))
        transaction.add("UNLINK", *key.keys)
        transaction.add("ZREM", shard.sessions(key.owner), key.id)
        transaction.add("ZREM", shard.expiring, key.name)
        transaction.add("SREM", shard.busy, key.name)
        if session.jobs_made:
            self._files.commit_without(transaction, shard, session.incarnation)
        else:
            transaction.commit()
