"""What a frame, a video and a start cost."""

import time
from dataclasses import astuple
from functools import partial

import numpy as np

from benchmarks.serving import baseline
from benchmarks.serving.bench import CAMERAS
from benchmarks.serving.cameras import box_text, send_together
from benchmarks.serving.footage import LENGTH
from benchmarks.serving.interfaces import run_command
from benchmarks.serving.measured import ROLES, Baseline, Keepsight, cost
from service.media.images import decode_image
from service.media.pictures import MAX_PIXELS
from tracker_core import Tracker

ROUNDS = 2
CAMERA_FPS = 25
VIDEO = 300


def frames(bench):
    with Baseline(bench.folder / "baseline", bench.weights) as plain:
        for objects, what, target in [(4, "4 objects", "4×"), (1, "1 object", "2×")]:
            by_role, theirs, library = _frame_costs(bench, plain, objects)
            ours = by_role.sum()
            yield (
                f"Frames a CPU-second, {what}",
                f"{1 / ours:.0f}",
                f"{1 / theirs:.0f}, baseline",
                f"{theirs / ours:.2f}×",
                f"{target} or more",
            )
            cameras = (f"{1 / (seconds * CAMERA_FPS):.1f}" for seconds in (ours, theirs))
            yield f"Cameras a core, {what}", next(cameras), f"{next(cameras)}, baseline", "", ""
    shares = zip(ROLES, 1e3 * by_role, strict=True)
    yield (
        "CPU a frame beyond decoding and tracking, 1 object",
        f"{1e3 * ours:.2f} ms in all: " + ", ".join(f"{role} {ms:.2f}" for role, ms in shares),
        f"{1e3 * library:.2f} ms, library",
        f"{1e3 * (ours - library):.2f} ms",
        "2 ms or less",
    )


def _frame_costs(bench, plain, objects):
    """CPU seconds a frame in each of our processes, the baseline and the library, taking turns."""
    server = bench.server
    to_ours, to_theirs = bench.cameras(server, objects), bench.cameras(plain, objects)
    trackers = [_library_rounds(bench.clip(number), objects) for number in range(CAMERAS)]
    ours = theirs = library = 0
    for _ in range(ROUNDS):
        ours += cost(server.cpu_by_role, partial(send_together, to_ours, LENGTH))
        theirs += cost(plain.cpu, partial(send_together, to_theirs, LENGTH))
        library += sum(map(next, trackers))
    return (seconds / (ROUNDS * LENGTH * CAMERAS) for seconds in (ours, theirs, library))


def _library_rounds(clip, objects):
    """Yields the CPU time of decoding and tracking what a camera sends in each round."""
    tracker = Tracker(fps=clip.fps)

    def track(frames, boxes=()):
        for frame in frames:
            tracker.update(decode_image(clip.jpeg(frame), MAX_PIXELS), boxes)

    track([0], clip.boxes(0, objects))
    track([1])
    for first in range(2, 2 + ROUNDS * LENGTH, LENGTH):
        yield cost(time.process_time, partial(track, range(first, first + LENGTH)))


def job(bench):
    video, boxes = bench.video(VIDEO), bench.video_boxes
    track = ["track", video, "-o", bench.folder / "tracks.jsonl"]
    track += [f"--box={box_text(box)}" for box in boxes]
    nanotrack = partial(baseline.track_video, bench.weights, video, list(map(astuple, boxes)))
    seconds = np.zeros(3)
    for _ in range(ROUNDS):
        seconds += [
            cost(bench.server.cpu, partial(bench.run_job, video)),
            cost(time.process_time, nanotrack),
            run_command(*track),
        ]
    ours, loop, command = 1e3 * seconds / (ROUNDS * VIDEO)
    name, ms = "Video job, 4 objects: CPU a frame", f"{ours:.2f} ms"
    yield name, ms, f"{loop:.2f} ms, NanoTrack loop", f"{loop / ours:.2f}×", "3× or more"
    extra = f"{ours / command - 1:+.0%}"
    yield "The same", ms, f"{command:.2f} ms, `keepsight track`", extra, "+15% or less"


def start(bench):
    seconds = np.median([_start_seconds(bench.folder / f"start-{n}") for n in range(3)])
    yield "Start to ready", "", "", f"{seconds:.1f} s", "3 s or less"


def first_start(bench):
    no_cache = {"NUMBA_CACHE_DIR": str(bench.folder / "code")}
    seconds = _start_seconds(bench.folder / "first", no_cache)
    yield "The first start ever", "", "", f"{seconds:.0f} s", "45 s or less"


def _start_seconds(folder, env=None):
    with Keepsight(folder, env=env) as server:
        return server.start_seconds
