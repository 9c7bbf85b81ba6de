"""Erasing the visits and pictures that are older than their session's `remember`."""

import time
from contextlib import suppress
from itertools import islice

from service.queue.broker import Broker
from service.queue.queues import FRAMES
from service.queue.tasks import Task
from service.store import Store
from service.store.keys import SessionKey
from service.store.schedule import due
from service.store.sessions import Session
from service.store.transaction import Conflict, Transaction
from service.store.visits import erased_by, oldest_kept
from service.store_errors import StoreError

_ERASED_AT_ONCE = 1000
_AGAIN_SECONDS = 2


def erase_expired(store: Store, broker: Broker) -> None:
    for shard, name, deadline in due(store.database, lambda shard: shard.forgetting, time.time()):
        transaction = Transaction(store.database, frees=True)
        transaction.expect(deadline, "ZSCORE", shard.forgetting, name)
        with suppress(Conflict, StoreError):
            _erase(store, broker, transaction, store.sessions.read(SessionKey.parse(name)))


def _erase(store: Store, broker: Broker, transaction: Transaction, session: Session) -> None:
    key, remember = session.key, session.settings["remember"]
    session.expect_same(transaction, "incarnation")
    named = store.visits.named_people(key)
    rows, pictures = store.visits.read_all(key), store.visits.event_pictures(key)
    oldest = oldest_kept(remember)
    expired = rows[rows["kept_at"] < oldest]
    old_pictures = ((event, one) for event, one in pictures.items() if one.kept_at < oldest)
    store.visits.remove(
        transaction,
        session,
        expired[expired["ended"] > 0][:_ERASED_AT_ONCE],
        dict(islice(old_pictures, _ERASED_AT_ONCE)),
    )
    remembered = set(rows["person"][rows["kept_at"] >= oldest].tolist())
    transaction.add_each("HDEL", key.keys.names, list(named - remembered))

    times = [*rows["kept_at"].tolist(), *(picture.kept_at for picture in pictures.values())]
    unexpired = [kept_at for kept_at in times if kept_at >= oldest]
    current = expired["track_id"][expired["ended"] == 0].tolist()
    if unexpired and not current and len(times) - len(unexpired) <= _ERASED_AT_ONCE:
        transaction.add("ZADD", key.shard.forgetting, erased_by(min(unexpired), remember), key.name)
    elif times:
        transaction.add("ZADD", key.shard.forgetting, int(time.time()) + _AGAIN_SECONDS, key.name)
    else:
        for stored in key.keys.visits, key.keys.event_pictures:
            transaction.expect(0, "EXISTS", stored)
        transaction.add("ZREM", key.shard.forgetting, key.name)
        transaction.add("HDEL", key.shard.remembering(key.owner), key.id)
        transaction.add("UNLINK", key.keys.visit_changes)
    # The tracker's state holds current tracks' signatures, and its checkpoint may hold those of
    # ended ones. Both change only between two frames.
    if len(expired):
        request = Task.new("forget_expired", {"ids": current}).to_bytes()
        broker.submit(FRAMES, key.name, f"forget.{key.name}", request)
    transaction.commit()
