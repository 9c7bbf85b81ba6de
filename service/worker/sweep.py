"""Chores that one worker at a time does for all."""

import logging
import time

from service.queue.broker import Broker
from service.queue.queues import JOBS
from service.store import Store

log = logging.getLogger(__name__)

_PERIOD_SECONDS = 1.0


def sweep_forever(store: Store, broker: Broker) -> None:
    chores = store.sessions.expire, lambda: _queue_lost_jobs(store, broker), store.files.empty_trash
    while True:
        time.sleep(_PERIOD_SECONDS)
        if broker.claim_sweep(_PERIOD_SECONDS * 0.9):
            for chore in chores:
                try:
                    chore()
                except Exception as error:
                    log.warning("A sweep failed: %r", error)


def _queue_lost_jobs(store: Store, broker: Broker) -> None:
    """The queue forgets jobs when its Redis restarts, or when a full store holds them up."""
    busy = store.jobs.busy_sessions()
    if len(busy) > broker.measure(JOBS).groups:
        for key in busy:
            broker.submit(JOBS, key.name, key.name)
