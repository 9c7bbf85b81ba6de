"""A search among 100,000 visits, through a real API, and the memory that they take."""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import redis

from benchmarks.tables import table
from service.client import Client
from service.settings import ServiceSettings
from service.store import Store
from service.store.keys import SessionKey
from service.store.transaction import Transaction
from tests.servers import Stack
from tracker_core import people
from tracker_core.arrays import Records
from tracker_core.people.visits import signed

_SESSIONS, _BATCHES, _BATCH = 10, 10, 1000
_VISITS_A_PERSON = 3


def search(_shared: Path) -> str:
    with TemporaryDirectory() as folder, Stack(folder) as stack:
        api = stack.api()
        with Client(api.url) as client, redis.Redis.from_url(stack.state.url) as state:
            sessions = [
                client.create_session(remember=86_400, site="all") for _ in range(_SESSIONS)
            ]
            list(client.people())
            before = state.info()["used_memory"], psutil.Process(api.pid).memory_info().rss
            _fill(stack, [session.id for session in sessions])
            seconds = []
            for track_id in range(1, 32):
                started = time.perf_counter()
                client.search(session_id=sessions[0].id, track_id=track_id)
                seconds.append(time.perf_counter() - started)
            after = state.info()["used_memory"], psutil.Process(api.pid).memory_info().rss
    times = (f"{1e3 * each:.0f} ms" for each in (median(seconds[1:]), seconds[0]))
    sizes = (f"{(now - then) / 1e6:.0f} MB" for then, now in zip(before, after, strict=True))
    header = "Visits", "A search", "A process's first", "In Redis", "In each process that compares"
    return table(header, [(f"{_SESSIONS * _BATCHES * _BATCH:,}", *times, *sizes)])


def random_visits(random: np.random.Generator, track_ids: range, population: int) -> Records:
    vectors = random.normal(size=(len(track_ids), 256)).astype(np.float32)
    rows = np.array([signed(vector) for vector in vectors], people.VISIT)
    rows["track_id"], rows["ended"] = track_ids, True
    rows["person"] = random.integers(1, population, len(rows))
    return rows


def _fill(stack: Stack, session_ids: list[str]) -> None:
    """Random signatures, stored as a worker stores them."""
    urls = {"redis_url": stack.state.url, "queue_url": stack.queue.url}
    store, random = (
        Store(ServiceSettings(**urls, data_dir=stack.data_dir)),
        np.random.default_rng(0),
    )
    (owner,) = store.hand_over.sessions_by_owner()
    population = _SESSIONS * _BATCHES * _BATCH // _VISITS_A_PERSON
    for session_id in session_ids:
        session = store.sessions.read(SessionKey(owner, session_id))
        for first in range(1, _BATCHES * _BATCH, _BATCH):
            rows = random_visits(random, range(first, first + _BATCH), population)
            transaction = Transaction(store.database)
            store.visits.write(transaction, session, rows, {})
            transaction.commit()
