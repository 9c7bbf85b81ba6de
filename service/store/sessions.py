"""Sessions' records: their settings, their version, and what `GET` shows of them."""

import heapq
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import orjson

from service.session_settings import to_stored, with_defaults
from service.store.appearance import RecentAppearance
from service.store.connection import Database
from service.store.files import Files
from service.store.keys import SESSION_RECORDS, SHARDS, SessionKey
from service.store.migration import migrate_session
from service.store.records import FORMAT, SESSION
from service.store.transaction import Conflict, Transaction
from service.store_errors import NotFoundError, QuotaError

_LISTED = "settings", "last_frame", "created_at", "updated_at", "arrivals"


def session_not_found(key: SessionKey) -> NotFoundError:
    detail = f"There is no session {key.id!r}. Create it with POST /v1/sessions."
    return NotFoundError("session_not_found", detail)


def new_version() -> str:
    return secrets.token_hex(8)


def unlist(transaction: Transaction, key: SessionKey) -> None:
    """Take a session out of its shard's indexes."""
    shard = key.shard
    transaction.add("ZREM", shard.sessions(key.owner), key.id)
    transaction.add("HDEL", shard.remembering(key.owner), key.id)
    for schedule in (shard.expiring, shard.checkpoints, shard.archiving, shard.forgetting):
        transaction.add("ZREM", schedule, key.name)
    for members in (shard.busy, shard.online, shard.offline):
        transaction.add("SREM", members, key.name)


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
    """None while they are those of the last live frame, whose result has them."""
    occupancy: Any = ()
    """Rows of a zone's name, a label and how many such tracks are in it. No label means all."""
    warnings: Any = ()
    arrivals: Any = None
    """When its live frames came, as the fields of `health.Arrivals`."""
    checkpoint_at: float = 0
    """When the appearance parts were last written to the state Redis."""
    appearance_version: str | None = None
    """Names the later appearance in the memory-only Redis, if there is any."""
    has_people: bool = False
    """Whether it has ever identified a person."""
    renames: Any = None
    """The `Renames` of its lines and zones."""
    history_bytes: int = 0
    """How much history the session has ever written."""

    @classmethod
    def parse(cls, key: SessionKey, fields: Mapping[bytes, bytes]) -> Session:
        SESSION.check_format(int(fields.get(b"format", 0)))
        values, _ = SESSION.read({name.decode(): orjson.loads(v) for name, v in fields.items()})
        values["settings"] = with_defaults(values["settings"])
        return cls(key, **values)

    def expect_same(self, transaction: Transaction, *fields: str) -> None:
        for field in fields:
            value = orjson.dumps(getattr(self, field))
            transaction.expect(value, "HGET", self.key.keys.session, SESSION.names[field])

    def update(self, transaction: Transaction, **fields: object) -> None:
        vars(self).update(fields)
        for field, value in fields.items():
            data = orjson.dumps(to_stored(self.settings) if field == "settings" else value)
            transaction.set_field(self.key.keys.session, SESSION.names[field], data)

    def touch(self, transaction: Transaction, **fields: object) -> None:
        """Update fields under a new version, and start the idle time again."""
        if "settings" in fields:
            transaction.add("ZREM", self.key.shard.expiring, self.key.name)
        self.update(transaction, version=new_version(), **{"updated_at": time.time(), **fields})
        if ttl := self.settings["ttl"]:
            transaction.add("ZADD", self.key.shard.expiring, self.updated_at + ttl, self.key.name)


class Sessions:
    def __init__(
        self, database: Database, memory: Database, files: Files, max_sessions: int
    ) -> None:
        self._database = database
        self._memory = memory
        self._files = files
        self._max_sessions = max_sessions

    def create(self, key: SessionKey, settings: dict[str, Any]) -> tuple[Session, bool]:
        """The session with this key, and whether this call made it."""
        while True:
            if session := self.find(key):
                return session, False
            if self._database.call("EXISTS", key.leaving):
                detail = (
                    f"The session {key.id!r} is being handed to another key. Choose another id."
                )
                raise QuotaError("session_exists", detail)
            sizes = self._database.batch(("ZCARD", shard.sessions(key.owner)) for shard in SHARDS)
            if sum(sizes) >= self._max_sessions:
                detail = f"The limit is {self._max_sessions:,} sessions. Delete some, or set a ttl."
                raise QuotaError("too_many_sessions", detail)
            session = Session(key, FORMAT, secrets.token_hex(12), "", settings, time.time(), 0)
            transaction = Transaction(self._database)
            transaction.expect(None, "HGET", key.keys.session, "version")
            transaction.expect(0, "EXISTS", key.leaving)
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
        return Session.parse(key, fields) if (fields := self._fields(key)) else None

    def is_unchanged(self, session: Session, field: str) -> bool:
        stored = self._database.call("HGET", session.key.keys.session, SESSION.names[field])
        return bool(stored == orjson.dumps(getattr(session, field)))

    def check_exists(self, session: Session) -> None:
        """Raise if the session has been deleted, even if another has taken its id."""
        if not self.is_unchanged(session, "incarnation"):
            raise session_not_found(session.key)

    def migrate_all(self) -> None:
        """Bring to the current format those sessions too that no request touches."""
        for record in self._database.scan(SESSION_RECORDS):
            if self._database.call("HGET", record, "format") == b"1":
                self._fields(SessionKey.of_record(record))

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
            {
                "id": id_,
                **{k: orjson.loads(v or b"null") for k, v in zip(_LISTED, record, strict=True)},
            }
            for id_, record in zip(ids, records, strict=True)
        ]

    def delete(self, key: SessionKey) -> None:
        while True:
            with suppress(Conflict):
                return self.commit_without(Transaction(self._database, frees=True), key)

    def commit_without(self, transaction: Transaction, key: SessionKey) -> None:
        """Delete a session with all its data. It reads little, so a damaged record will do."""
        record, shard = key.keys.session, key.shard
        names = [SESSION.names[f] for f in ("format", "incarnation", "jobs_made", "checkpoint_at")]
        stored = self._database.call("HMGET", record, *names)
        if stored[1] is None:
            raise session_not_found(key)
        version, incarnation, _, checkpoint_at = (orjson.loads(each or b"0") for each in stored)
        SESSION.check_format(version)
        for name, value in zip(names, stored, strict=True):
            transaction.expect(value, "HGET", record, name)
        job_ids = map(bytes.decode, self._database.call("ZRANGE", key.keys.jobs, 0, -1))
        of_jobs = (each for id_ in job_ids for each in (shard.job(id_), shard.chunks(id_)))
        for each in (*key.keys, *of_jobs):
            transaction.add("UNLINK", each)
        unlist(transaction, key)
        transaction.on_commit.append(
            RecentAppearance(self._memory, incarnation, checkpoint_at).clear
        )
        self._files.commit_without(transaction, shard, incarnation)

    def _fields(self, key: SessionKey) -> dict[bytes, bytes]:
        """The stored record, which is migrated first if it has an earlier format."""
        while (fields := self._database.call("HGETALL", key.keys.session)).get(b"format") == b"1":
            migrate_session(self._database, key, fields)
        return dict(fields)
