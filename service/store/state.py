"""What a worker continues a session from: the tracker's parts, and receipts of recent requests.

Essential parts go to the state Redis with every commit. Appearance parts, which are large and can
be learnt again, go there only with a checkpoint, and in between to the memory-only Redis.
"""

import math
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import orjson
from redis.exceptions import OutOfMemoryError

from service.store.appearance import Manifest, RecentAppearance
from service.store.connection import Database
from service.store.journal import Changes, Journal
from service.store.keys import SessionKey
from service.store.packing import pack, unpack
from service.store.records import SUMMARIES_PART
from service.store.schedule import due
from service.store.sessions import Session, Sessions, new_version
from service.store.transaction import LARGE_HASH_BYTES, Conflict, Transaction
from service.store_errors import StoreError
from tracker_core import is_appearance

RECEIPTS = 256
"""How many of a session's latest requests are recognised by their `Idempotency-Key`."""

CHECKPOINT_SECONDS = 8.5
"""A commit that comes this long after a checkpoint makes the next one, at the latest."""
IDLE_CHECKPOINT_SECONDS = 9.0
"""Where no commit comes, the sweep makes it, within a second of this time."""
_PARTS_A_READ = 1000


class State:
    """A session as of one version. Ahead of Redis from a write until its transaction commits."""

    def __init__(
        self,
        memory: Database,
        session: Session,
        parts: dict[str, bytes],
        journal: Journal,
        receipts: Iterable[bytes],
        pending_job: str | None,
    ) -> None:
        self.session = session
        self.parts = _with_changes(parts, journal.changes)
        self.pending_job = pending_job
        self.stale_appearance = False
        """Whether the appearance parts are the checkpoint's, because later ones were lost."""
        self._memory = memory
        self._journal = journal
        self._manifest = Manifest({}, [])
        # By name, oldest first. Each is the name, a digest and an outcome, with spaces between.
        self._receipts = {receipt.partition(b" ")[0].decode(): receipt for receipt in receipts}
        if session.appearance_version:
            self._read_recent_appearance(session.appearance_version)

    def write_parts(
        self, transaction: Transaction, parts: dict[str, bytes], checkpoint: bool = False
    ) -> None:
        """Write those of the tracker's parts that changed. `checkpoint` makes them all durable."""
        before, self.parts = self.parts, parts
        changed = [name for name, data in parts.items() if before.get(name) != data]
        changed += before.keys() - parts.keys()
        self._write_essential(
            transaction, {n: parts.get(n) for n in changed if not is_appearance(n)}
        )
        appearance = list(filter(is_appearance, changed))
        if not (appearance or self.session.appearance_version):
            return None
        is_due = abs(time.time() - self.session.checkpoint_at) >= _checkpoint_wait(self.session)
        if not (checkpoint or is_due or self.stale_appearance):
            with suppress(OutOfMemoryError):
                return self._write_recent(transaction, appearance)
        return self._write_checkpoint(transaction, appearance)

    def find_receipt(self, name: str) -> tuple[str, bytes] | None:
        """The content's digest and the outcome of the recent request called `name`."""
        if (receipt := self._receipts.get(name)) is None:
            return None
        _, digest, outcome = receipt.split(b" ", 2)
        return digest.decode(), outcome

    def write_receipt(
        self, transaction: Transaction, name: str, digest: str, outcome: bytes
    ) -> None:
        receipt = self._receipts[name] = f"{name} {digest} ".encode() + outcome
        if len(self._receipts) > RECEIPTS:
            del self._receipts[next(iter(self._receipts))]
        transaction.add("RPUSH", self.session.key.keys.receipts, receipt)
        transaction.add("LTRIM", self.session.key.keys.receipts, -RECEIPTS, -1)

    def _recent(self) -> RecentAppearance:
        return RecentAppearance(self._memory, self.session.incarnation, self.session.checkpoint_at)

    def _read_recent_appearance(self, version: str) -> None:
        if (found := self._recent().read(version)) is None:
            self.stale_appearance = True
            return
        self._manifest, recent = found
        self.parts = _with_changes(self.parts, dict.fromkeys(self._manifest.fields) | recent)

    def _write_essential(self, transaction: Transaction, changes: Changes) -> None:
        key = self.session.key.keys.journal
        if changes and self._journal.has_room_for(changes):
            transaction.add("RPUSH", key, self._journal.append(changes))
        elif changes:
            self._write_durably(transaction, self._journal.changes.keys() | changes.keys())
            self._clear_journal(transaction)

    def _write_durably(self, transaction: Transaction, names: Iterable[str]) -> None:
        key, names = self.session.key.keys.state, list(names)
        written = [name for name in names if name in self.parts]
        if sum(len(self.parts[name]) for name in written) > LARGE_HASH_BYTES:
            packed = ((name, pack(name, part)) for name, part in self.parts.items())
            transaction.replace_hash(key, packed)
            self._clear_journal(transaction)
            return
        words = [word for name in written for word in (name, pack(name, self.parts[name]))]
        transaction.add_each("HSET", key, words)
        transaction.add_each("HDEL", key, [name for name in names if name not in self.parts])

    def _clear_journal(self, transaction: Transaction) -> None:
        transaction.add("DEL", self.session.key.keys.journal)
        self._journal = Journal()

    def _write_recent(self, transaction: Transaction, names: list[str]) -> None:
        if not names:
            return
        session, recent, version = self.session, self._recent(), new_version()
        fields = {name: f"{version}/{name}" if name in self.parts else None for name in names}
        data = {field: self.parts[name] for name, field in fields.items() if field}
        before = self._manifest
        replaced = [session.appearance_version, *map(before.fields.get, names)]
        manifest = Manifest(before.fields | fields, list(filter(None, replaced)))
        recent.write(version, manifest, data, unused=before.replaced)
        transaction.on_refusal.append(lambda: recent.discard([version, *data]))
        if not session.appearance_version:
            deadline = session.checkpoint_at + IDLE_CHECKPOINT_SECONDS
            transaction.add("ZADD", session.key.shard.checkpoints, deadline, session.key.name)
        self._manifest = manifest
        session.update(transaction, appearance_version=version)

    def _write_checkpoint(self, transaction: Transaction, names: list[str]) -> None:
        session = self.session
        self._write_durably(transaction, self._manifest.fields.keys() | names)
        if session.appearance_version:
            transaction.on_commit.append(self._recent().clear)
            transaction.add("ZREM", session.key.shard.checkpoints, session.key.name)
        self._manifest, self.stale_appearance = Manifest({}, []), False
        session.update(transaction, appearance_version=None, checkpoint_at=time.time())


def _checkpoint_wait(session: Session) -> float:
    """Seconds from the last checkpoint to the next.

    Each session drifts to its own phase, or cameras that started together would queue for the disk.
    """
    phase = zlib.crc32(session.incarnation.encode()) / 2**32 * CHECKPOINT_SECONDS
    late = (session.checkpoint_at - phase) % CHECKPOINT_SECONDS
    return CHECKPOINT_SECONDS - min(late, CHECKPOINT_SECONDS / 2)


def _with_changes(parts: dict[str, bytes], changes: Changes) -> dict[str, bytes]:
    return {name: data for name, data in {**parts, **changes}.items() if data is not None}


class States:
    def __init__(self, database: Database, memory: Database, sessions: Sessions) -> None:
        self._database = database
        self._memory = memory
        self._sessions = sessions

    def load(self, key: SessionKey) -> State:
        keys = key.keys
        while True:
            session = self._sessions.read(key)
            (cursor, parts), entries, receipts, pending = self._database.batch(
                [
                    ("HSCAN", keys.state, 0, "COUNT", _PARTS_A_READ),
                    ("LRANGE", keys.journal, 0, -1),
                    ("LRANGE", keys.receipts, 0, -1),
                    ("LINDEX", keys.pending, 0),
                ]
            )
            while cursor:
                cursor, more = self._database.call(
                    "HSCAN", keys.state, cursor, "COUNT", _PARTS_A_READ
                )
                parts |= more
            parts = {name.decode(): unpack(data) for name, data in parts.items()}
            state = State(
                self._memory,
                session,
                parts,
                Journal(entries),
                receipts,
                pending and pending.decode(),
            )
            if self._sessions.is_unchanged(session, "version"):  # No commit came between the reads.
                return state

    def summaries(self, key: SessionKey) -> list[dict[str, Any]]:
        """A row for each current track, read without the rest of the state."""
        journal = Journal(self._database.call("LRANGE", key.keys.journal, 0, -1))
        if (rows := journal.changes.get(SUMMARIES_PART)) is None:
            stored = self._database.call("HGET", key.keys.state, SUMMARIES_PART)
            rows = unpack(stored) if stored else b"[]"
        return list(orjson.loads(rows))

    def checkpoint_idle(self) -> None:
        """Make the checkpoints that are due, and that no commit has come to make."""
        self._checkpoint_due(time.time())

    def checkpoint_all(self) -> None:
        """Make all appearance durable, as the memory-only Redis may be about to stop."""
        self._checkpoint_due(math.inf)

    def _checkpoint_due(self, until: float) -> None:
        for _, name, _ in due(self._database, lambda shard: shard.checkpoints, until):
            with suppress(Conflict, StoreError):
                state = self.load(SessionKey.parse(name))
                session, transaction = state.session, Transaction(self._database, frees=True)
                session.expect_same(transaction, "version")
                # If the appearance is lost, the record must go on saying so until a worker knows.
                if not state.stale_appearance:
                    state.write_parts(transaction, state.parts, checkpoint=True)
                    session.update(transaction, version=new_version())
                transaction.add("ZREM", session.key.shard.checkpoints, name)
                transaction.commit()
