"""What a camera writes to disk, and what a year of it leaves in Redis."""

import itertools
import random
import time
from contextlib import suppress
from threading import Event, Thread

import httpx
import psutil
import redis

from benchmarks.serving.cameras import Camera, send_together
from benchmarks.serving.measured import Keepsight, family
from service.formats.exports import event_from_dict
from service.store import Store
from service.store.archive import Contents
from service.store.keys import SessionKey
from service.store.transaction import Transaction
from tests.api.support import LINE, ZONE
from tests.servers import wait_for

SIZE = 640, 360
FPS = 25
FRAMES = 2000
"""For each camera: enough for its history to be archived, and for ten checkpoints."""
DAY = 24 * 3600
YEAR_START = 1_767_225_600
SEGMENT_BYTES = 600_000
"""What a megabyte of results in Redis comes to in the archive, with five tracks a frame."""


def writes(bench):
    for name, objects, settings, target in [
        ("five drawn tracks each", 5, {}, 12),
        ("`motion`", 0, {"detector": "motion"}, 10),
        ("`people-vehicles`", 0, {"detector": "people-vehicles"}, 10),
    ]:
        env = {"KEEPSIGHT_MODEL_DIR": str(bench.weights.parent)}
        with Keepsight(bench.folder / f"writes-{len(name)}", env=env) as server:
            clips = [bench.clip(number, SIZE) for number in range(4)]
            cameras = [Camera(server, clip, objects, **settings) for clip in clips]
            send_together(cameras, 2)
            before, started = bytes_written(server.process.pid), time.perf_counter()
            send_together(cameras, FRAMES, FPS * len(cameras))
            fps = FRAMES / (time.perf_counter() - started)
            rewrite_log(server)
            size = (bytes_written(server.process.pid) - before) / (FRAMES * len(cameras))
        yield (
            f"Disk writes a frame, four cameras at {fps:.0f} frames a second with {name}",
            f"{size * fps * DAY / 1e9:.0f} GB a camera-day",
            "",
            f"{size / 1e3:.1f} KB",
            f"{target} KB or less",
        )


def year(bench):
    with Keepsight(bench.folder / "year") as server:
        empty = _redis_bytes(server)
        camera = Camera(server, bench.clip(0, SIZE), 5, id="year", lines=[LINE], zones=[ZONE])
        store = Store(server.settings)
        session = store.sessions.read(SessionKey("", "year"))
        count_days(store, session, 365)
        _fill_index(store, session, server.settings.history_bytes // SEGMENT_BYTES + 2 * 30 * 24)
        peak = _peak(lambda: _redis_bytes(server), lambda: send_together([camera], FRAMES, FPS))
        wait_for(lambda: store.archive.usage(session, store.results.kind).entries)
        archived = store.archive.usage(session, store.results.kind)
        seconds = min(_read_days(server) for _ in range(3))
    name = "Peak memory of a busy camera in both Redis servers, after a year"
    yield name, "", "", f"{(peak - empty) / 1e6:.1f} MB", "10 MB or less"
    daily = archived.size / archived.entries * FPS * DAY
    yield (
        "Archived results of that camera",
        f"{daily / 1e9:.1f} GB a day",
        "",
        f"{server.settings.history_bytes / daily:.0f} days under the cap",
        "",
    )
    yield "Reading that year's counts by day", "", "", f"{1e3 * seconds:.0f} ms", "220 ms or less"


def bytes_written(pid):
    """To storage, in whole pages, by a process and all its descendants, ended ones too."""
    total = 0
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            total += process.io_counters().write_bytes
    return total


def rewrite_log(server):
    """Redis does this once in 64 MB, which is more than a run adds to its log."""
    with redis.from_url(server.redis_url) as state:

        def is_idle():
            return not state.info("persistence")["aof_rewrite_in_progress"]

        wait_for(is_idle)
        state.bgrewriteaof()
        wait_for(is_idle)


def _redis_bytes(server):
    total = 0
    for url in (server.redis_url, server.queue_url):
        with redis.from_url(url) as client:
            memory = client.info("memory")
            total += memory["used_memory"] - memory["mem_clients_normal"]
    return total


def events_of(day):
    """In every minute, someone crosses the line each way, and enters and leaves the zone."""
    dwell, start = random.Random(day).expovariate, YEAR_START + day * DAY
    shared = {"id": 1, "frame": 0, "track_id": 1, "label": "person", "line": "door"}
    return [
        event_from_dict(shared | {"zone": "right", "timestamp": minute} | fields)
        for minute in range(start, start + DAY, 60)
        for fields in (
            {"type": "line_crossed", "direction": "in"},
            {"type": "line_crossed", "direction": "out"},
            {"type": "zone_entered"},
            {"type": "zone_left", "dwell": dwell(0.1)},
        )
    ]


def count_days(store, session, days):
    for some in itertools.batched(range(days), 5, strict=False):
        for day in some:
            transaction = Transaction(store.database)
            store.counts.write(transaction, session, events_of(day))
            transaction.commit()
        store.counts.fold(session)


def _fill_index(store, session, segments):
    """Empty segments, as many as a full archive has: only their index is in Redis."""
    numbers = itertools.count(10**9, 1700)
    for _ in range(segments // 100):
        transaction = store.archive.begin(session)
        for first in itertools.islice(numbers, 100):
            store.archive.add(transaction, session, "filler", Contents(first, first, 1700), b"")
        transaction.commit()


def _peak(read, work):
    readings, done = [], Event()

    def watch():
        while not done.wait(0.5):
            readings.append(read())

    watcher = Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        done.set()
        watcher.join()
    return max(readings)


def _read_days(server):
    with httpx.Client(trust_env=False) as client:
        started = time.perf_counter()
        query = {"interval": "day", "from": YEAR_START}
        answer = client.get(f"{server.url}/v1/sessions/year/counts", params=query)
        seconds = time.perf_counter() - started
    if [day["lines"]["door"]["in"] for day in answer.json()["periods"]] != [DAY // 60] * 365:
        raise RuntimeError("the year's counts are not whole")
    return seconds
