"""Chores that one worker at a time does for all."""

import logging
import time

from service.queue.queue import JOBS, Queue
from service.store import Store

log = logging.getLogger(__name__)

_PERIOD_SECONDS = 1.0


def sweep_forever(store: Store, queue: Queue) -> None:
    chores = store.sessions.expire, lambda: _queue_lost_jobs(store, queue), store.files.empty_trash
    while True:
        time.sleep(_PERIOD_SECONDS)
        if queue.claim_sweep(_PERIOD_SECONDS * 0.9):
            for chore in chores:
                try:
                    chore()
                except Exception as error:
                    log.warning("A sweep failed: %r", error)


def _queue_lost_jobs(store: Store, queue: Queue) -> None:
    """The queue forgets jobs when its Redis restarts, or when a full store holds them up."""
    busy = store.jobs.busy_sessions()
    if len(busy) > queue.measure(JOBS).lines:
        for key in busy:
            queue.submit(JOBS, key.name, key.name)
