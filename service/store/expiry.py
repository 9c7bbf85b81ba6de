"""Deleting the sessions that have been idle for their `ttl`."""

import time
from contextlib import suppress

from service.store.clock import SteadyClock
from service.store.connection import Database
from service.store.keys import SessionKey
from service.store.schedule import due
from service.store.sessions import Sessions
from service.store.transaction import Conflict, Transaction
from service.store_errors import StoreError

_WATCH_SECONDS = 60


class Expiry:
    """Trusts the system's clock only as far as this process's monotonic one bears it out.

    A step that it saw does not count as idle time. For one that it did not see, or a camera that
    could not reach a stopped service, it first watches the session stay idle: for a minute, or for
    its `ttl` if that is less. The watch starts that long before the session is due.
    """

    def __init__(self, database: Database, sessions: Sessions, clock: SteadyClock) -> None:
        self._database = database
        self._sessions = sessions
        self._clock = clock
        self._watched_since: dict[tuple[str, bytes], float] = {}

    def run(self) -> None:
        now, steady = self._clock.tick(), time.monotonic()
        nearly_due = due(self._database, lambda shard: shard.expiring, now + _WATCH_SECONDS)
        self._watched_since = {
            (name, deadline): self._watched_since.get((name, deadline), steady)
            for _, name, deadline in nearly_due
        }
        for (name, deadline), since in self._watched_since.items():
            if float(deadline) <= now:
                with suppress(Conflict, StoreError):
                    self._expire(SessionKey.parse(name), steady - since)

    def _expire(self, key: SessionKey, watched_seconds: float) -> None:
        session = self._sessions.read(key)
        if not (ttl := session.settings["ttl"]):
            return
        transaction = Transaction(self._database, frees=True)
        session.expect_same(transaction, "version")
        if (left := ttl - self._clock.age(session.updated_at)) > 0:
            transaction.add("ZADD", key.shard.expiring, time.time() + left, key.name)
            transaction.commit()
        elif watched_seconds >= min(ttl, _WATCH_SECONDS):
            transaction.expect(None, "LINDEX", key.keys.pending, 0)
            self._sessions.commit_without(transaction, key)
