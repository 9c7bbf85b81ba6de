"""Gives sessions to another owner, such as those made before there were API keys.

The owner decides a session's shard, so its keys are copied, in three steps of which any may be
repeated: setting the record aside, which stops all writes; copying; and deleting the original.
"""

import collections
import time
from contextlib import suppress
from dataclasses import replace

from service.store.connection import Database
from service.store.health import Arrivals
from service.store.jobs import Jobs, moved_id, to_record
from service.store.keys import LEAVING_RECORDS, SESSION_RECORDS, SessionKey
from service.store.sessions import Session, Sessions, session_not_found, unlist
from service.store.transaction import Conflict, Transaction
from service.store.visits import enlist
from service.store_errors import BusyError, QuotaError

_PAGE = 500


class HandOver:
    def __init__(self, database: Database, sessions: Sessions, jobs: Jobs) -> None:
        self._database = database
        self._sessions = sessions
        self._jobs = jobs

    def sessions_by_owner(self) -> dict[str, list[SessionKey]]:
        """All sessions, including those whose hand-over was cut short. This scans all of Redis."""
        records = {*self._database.scan(SESSION_RECORDS), *self._database.scan(LEAVING_RECORDS)}
        by_owner = collections.defaultdict(list)
        for key in map(SessionKey.of_record, sorted(records)):
            by_owner[key.owner].append(key)
        return dict(by_owner)

    def move(self, key: SessionKey, new_owner: str) -> None:
        """Raises a `StoreError` if the session has pending jobs, or the new owner has its id."""
        target = SessionKey(new_owner, key.id)
        while True:
            with suppress(Conflict):
                if not (fields := self._database.call("HGETALL", key.leaving)):
                    self._set_aside(key, target)
                    continue
                session = Session.parse(key, fields)
                existing = self._sessions.find(target)
                if existing is None:
                    self._copy(session, target)
                elif existing.incarnation != session.incarnation:
                    raise _taken(target)
                return self._delete_original(key)

    def _set_aside(self, key: SessionKey, target: SessionKey) -> None:
        if (session := self._sessions.find(key)) is None:
            raise session_not_found(key)
        if self._sessions.find(target):
            raise _taken(target)
        if self._jobs.count_pending(key):
            detail = f"The session {key.id!r} has pending jobs. Let a worker finish them first."
            raise BusyError("job_pending", detail)
        transaction = Transaction(self._database)
        session.expect_same(transaction, "incarnation", "jobs_made")
        transaction.rename(key.keys.session, key.leaving)
        unlist(transaction, key)
        transaction.commit()

    def _copy(self, session: Session, target: SessionKey) -> None:
        key, shard, transaction = session.key, target.shard, Transaction(self._database)
        transaction.expect(0, "EXISTS", target.keys.session)
        sources = key.keys._replace(session=key.leaving)
        copies = [
            pair for pair in zip(sources, target.keys, strict=True) if pair[0] != sources.jobs
        ]
        after = 0
        while page := self._jobs.page(key, after, _PAGE):
            for after, job in page:
                moved = replace(job, id=moved_id(job.id, shard), owner=target.owner)
                transaction.add("SET", shard.job(moved.id), to_record(moved))
                transaction.add("ZADD", target.keys.jobs, after, moved.id)
                copies.append((key.shard.chunks(job.id), shard.chunks(moved.id)))
        dumps = self._database.batch(("DUMP", source) for source, _ in copies)
        for (_, destination), dump in zip(copies, dumps, strict=True):
            if dump is not None:
                transaction.add("RESTORE", destination, 0, dump, "REPLACE")
        transaction.add("ZADD", shard.sessions(target.owner), 0, target.id)
        for schedule in (shard.checkpoints, shard.archiving):
            transaction.add("ZADD", schedule, 0, target.name)
        if self._database.call("EXISTS", key.keys.visit_changes):
            enlist(transaction, target, session.settings)
        if arrivals := Arrivals.of(session):
            transaction.add(
                "SADD", shard.offline if arrivals.offline else shard.online, target.name
            )
        if ttl := session.settings["ttl"]:
            transaction.add("ZADD", shard.expiring, time.time() + ttl, target.name)
        transaction.commit()

    def _delete_original(self, key: SessionKey) -> None:
        transaction, shard = Transaction(self._database, frees=True), key.shard
        transaction.expect(1, "EXISTS", key.leaving)
        for job_id in map(bytes.decode, self._database.call("ZRANGE", key.keys.jobs, 0, -1)):
            # Within one shard a job keeps its keys, and has only changed its owner.
            if (stored := self._jobs.find(job_id)) and stored.job.owner == key.owner:
                transaction.add("UNLINK", shard.job(job_id))
                transaction.add("UNLINK", shard.chunks(job_id))
        for each in (key.leaving, *key.keys):
            transaction.add("UNLINK", each)
        transaction.commit()


def _taken(target: SessionKey) -> QuotaError:
    detail = f"{target.owner!r} already has a session {target.id!r}. Delete that one first."
    return QuotaError("session_exists", detail)
