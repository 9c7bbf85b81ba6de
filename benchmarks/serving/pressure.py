"""How the service answers when it is busy, and when it is asked for more than it can do."""

import math
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np

from benchmarks.serving.bench import LONG_VIDEO
from benchmarks.serving.cameras import flood, send_together
from benchmarks.serving.measured import Keepsight, cost, family
from tracker_core import Box

LATENCY_SECONDS = 60
FLOOD_SECONDS = 8
OVERLOAD = 4
CROWD = 50, 40
"""Columns and rows of boxes."""


def latency(bench):
    cameras, video = bench.cameras(bench.server), bench.video(LONG_VIDEO)
    rate = 0.7 * _full_rate(cameras)
    session = bench.server.client.create_session()
    jobs = [session.upload(video, bench.video_boxes), *(session.upload(video) for _ in range(29))]
    latencies = send_together(cameras, math.ceil(rate * LATENCY_SECONDS / len(cameras)), rate)
    if jobs[-1].refresh().status == "done" or not jobs[0].refresh().frames_done:
        raise RuntimeError("a video job was not running throughout")
    session.delete()
    median, slow = 1e3 * np.percentile(latencies, [50, 99])
    yield (
        f"99th-percentile latency at 70% load ({rate:.0f} frames a second), beside a job",
        f"{slow:.1f} ms",
        f"{median:.1f} ms, median",
        f"{slow / median:.1f}×",
        "2.5× or less",
    )


def overload(bench):
    with Keepsight(bench.folder / "overload", workers=1) as server, _on_its_own_core(server):
        cameras = bench.cameras(server)
        before = _full_rate(cameras)
        tracked = flood(cameras, OVERLOAD * before, FLOOD_SECONDS)
        capacity = (before + _full_rate(cameras)) / 2
    yield (
        f"Frames tracked a second on one core, with {OVERLOAD} times as many sent",
        f"{tracked:.0f}",
        f"{capacity:.0f}, full load",
        f"{tracked / capacity:.0%}",
        "90% or more",
    )


def crowd(bench):
    clip, (columns, rows) = bench.clip(), CROWD
    width, height = np.divide(clip.size, CROWD).tolist()
    boxes = [Box(x * width, y * height, width, height) for x in range(columns) for y in range(rows)]
    env = {"KEEPSIGHT_MAX_OBJECTS": str(len(boxes))}
    with Keepsight(bench.folder / "crowd", 2, env) as server, ThreadPoolExecutor(1) as pool:
        [camera], session = bench.cameras(server, 1, count=1), server.client.create_session()
        started = pool.submit(
            lambda: [session.track(clip.jpeg(0), boxes), session.track(clip.jpeg(1))]
        )
        latencies = []
        with camera.connect() as connection:
            while not started.done():
                latencies.append(cost(time.perf_counter, partial(camera.post, connection)))
                time.sleep(0.04)
        started.result()
    yield (
        f"Longest wait of a camera while another starts {len(boxes):,} tracks in one frame",
        "",
        f"{1e3 * np.median(latencies):.1f} ms, median",
        f"{1e3 * max(latencies):.0f} ms",
        "",
    )


def _full_rate(cameras, frames=80):
    seconds = cost(time.perf_counter, partial(send_together, cameras, frames))
    return frames * len(cameras) / seconds


@contextmanager
def _on_its_own_core(server):
    """Keeps the senders, whose work grows with the load, from taking the server's time."""
    core, *others = cores = sorted(os.sched_getaffinity(0))
    for process in family(server.process.pid):
        for thread in process.threads():
            os.sched_setaffinity(thread.id, [core])
    os.sched_setaffinity(0, others or cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
