"""Chores that workers do in the background."""

import logging
import time
from collections.abc import Callable
from typing import NoReturn

from service.queue.broker import Broker
from service.queue.queues import JOBS
from service.store import Store
from service.worker.forgetting import erase_expired
from service.worker.health import queue_silence_checks
from service.worker.scratch import remove_abandoned

log = logging.getLogger(__name__)

_PERIOD_SECONDS = 1.0
_FILE_PERIOD_SECONDS = 2.0


def sweep_forever(store: Store, broker: Broker) -> NoReturn:
    """The quick chores, which one worker at a time does for all."""
    chores = (
        store.states.checkpoint_idle,
        lambda: _queue_lost_jobs(store, broker),
        store.expiry.run,
        lambda: queue_silence_checks(store, broker),
    )
    while True:
        time.sleep(_PERIOD_SECONDS)
        store.clock.tick()
        if broker.claim_sweep(_PERIOD_SECONDS * 0.9):
            for chore in chores:
                attempt(chore)


def tend_files_forever(store: Store, broker: Broker) -> NoReturn:
    """The chores that wait for the media store. Workers share them session by session."""
    migrated = False
    while True:
        time.sleep(_FILE_PERIOD_SECONDS)
        migrated = migrated or attempt(store.sessions.migrate_all)
        for chore in (remove_abandoned, store.files.empty_trash, store.archiver.run):
            attempt(chore)
        attempt(lambda: erase_expired(store, broker))


def attempt(chore: Callable[[], None]) -> bool:
    """Whether a chore succeeded. A failure is logged."""
    try:
        chore()
    except Exception as error:
        log.warning("A sweep failed: %r", error)
        return False
    return True


def _queue_lost_jobs(store: Store, broker: Broker) -> None:
    """The queue forgets jobs when its Redis restarts, or when a full store holds them up."""
    busy = store.jobs.busy_sessions()
    if len(busy) > broker.measure(JOBS).groups:
        for key in busy:
            broker.submit(JOBS, key.name, key.name)
