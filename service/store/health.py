"""Whether a session's live frames still come."""

import statistics
import time
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import orjson

from service.store.connection import Database
from service.store.keys import SHARDS, SessionKey
from service.store.records import SESSION
from service.store.sessions import Session
from service.store.transaction import Transaction

LEAST_SILENCE_SECONDS = 20.0
_MISSED_FRAMES = 3
_GAPS = 3


class Arrivals(NamedTuple):
    """When a session's live frames came."""

    last: float
    """The Unix time at which the latest one reached the API."""
    gaps: list[int]
    """Whole seconds between the last few."""
    offline: bool
    """Whether a `camera_offline` event has been the last word."""

    @classmethod
    def of(cls, session: Session) -> Arrivals | None:
        return cls(*session.arrivals) if session.arrivals else None

    @property
    def are_overdue(self) -> bool:
        usual = statistics.median_low(self.gaps) if self.gaps else 0  # One outage is not usual.
        return time.time() - self.last > max(LEAST_SILENCE_SECONDS, _MISSED_FRAMES * usual)


def health_fields(stored: list[Any] | None) -> dict[str, object]:
    """What the API shows of a record's `arrivals`. It is right even while no worker runs."""
    if not stored:
        return {"online": None, "last_frame_at": None}
    arrivals = Arrivals(*stored)
    return {
        "online": not (arrivals.offline or arrivals.are_overdue),
        "last_frame_at": arrivals.last,
    }


def is_stale(session: Session) -> bool:
    """Whether a session's tracks are those of a camera that has since gone offline."""
    is_live = session.last_frame == session.last_live_frame
    return is_live and health_fields(session.arrivals)["online"] is False


def note_frame(transaction: Transaction, session: Session, arrived: float) -> list[Any]:
    """The record's `arrivals` after one more frame."""
    before, gaps = Arrivals.of(session), []
    if before:
        gaps = [*before.gaps, max(round(arrived - before.last), 0)][-_GAPS:]
    if before is None or before.offline:
        transaction.add("SREM", session.key.shard.offline, session.key.name)
        transaction.add("SADD", session.key.shard.online, session.key.name)
    return list(Arrivals(arrived, gaps, False))


def note_silence(transaction: Transaction, session: Session, arrivals: Arrivals) -> list[Any]:
    """The record's `arrivals` once its camera is offline."""
    transaction.add("SREM", session.key.shard.online, session.key.name)
    transaction.add("SADD", session.key.shard.offline, session.key.name)
    return list(arrivals._replace(offline=True))


def overdue_sessions(database: Database) -> Iterator[SessionKey]:
    """The sessions that count as online, though their frames have stopped."""
    names = database.batch(("SMEMBERS", shard.online) for shard in SHARDS)
    keys = [SessionKey.parse(name.decode()) for name in chain.from_iterable(names)]
    records = database.batch(("HGET", key.keys.session, SESSION.names["arrivals"]) for key in keys)
    for key, record in zip(keys, records, strict=True):
        if record and Arrivals(*orjson.loads(record)).are_overdue:
            yield key


def count_cameras(database: Database) -> dict[str, int]:
    """How many sessions are `online`, and how many `offline`."""
    sizes = database.batch(("SCARD", key) for each in SHARDS for key in (each.online, each.offline))
    return {"online": sum(sizes[::2]), "offline": sum(sizes[1::2])}
