"""Each engine and feature through each interface, on small and large inputs.

python -m benchmarks.wide [--only NAME...] [--write]
"""

import os
import tempfile
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.serving import footage, interfaces
from benchmarks.serving.cameras import box_text
from benchmarks.serving.footage import HD, SMALL, UHD
from benchmarks.serving.interfaces import Case
from benchmarks.serving.measured import Keepsight, cost
from benchmarks.serving.options import PAGE, announced, machine, parse_options
from benchmarks.tables import publish, table
from service.formats import exports
from service.media import drawing, encoding
from service.media.pictures import MAX_PIXELS
from service.media.videos import read_frames
from tracker_core import warm_up

STRETCH = "MOT16-09", 300
FRAMES = {SMALL: 100, HD: 60, UHD: 20}
SPAN = [(SMALL, 1), (HD, 10), (UHD, 100)]
SESSIONS = 10_000

_EDGES = [step / 10 + 0.05 for step in range(10)]
REGIONS = {
    "lines": [
        {"name": f"line {x:.2f}", "start": [x, 0], "end": [x, 1], "inside": [1, 0.5]}
        for x in _EDGES
    ],
    "zones": [{"name": f"zone {x:.2f}", "points": [[0, 1], [x, 0], [1, 1]]} for x in _EDGES],
}
# Name: the arguments of its cases, and its sizes with their numbers of objects.
TRACKING = {
    "fused": ({"settings": {"engine": "fused"}}, [*SPAN, (SMALL, 100), (UHD, 1)]),
    "neural": ({"settings": {"engine": "neural"}}, SPAN),
    "adasr": ({"settings": {"engine": "adasr"}}, SPAN),
    "parts": ({"settings": {"engine": "parts"}}, SPAN),
    "motion": ({"given": "nothing", "settings": {"detector": "motion"}}, [(s, 0) for s in FRAMES]),
    "detections": ({"given": "detections"}, SPAN),
    "no pixels": ({"given": "detections", "pixels": False}, SPAN),
    "10 zones, 10 lines": ({"settings": REGIONS}, SPAN),
}


def milliseconds(seconds, count):
    return "" if seconds is None else f"{1e3 * seconds / count:.2f}"


def drain(items):
    deque(items, maxlen=0)


def tracking_rows(name, load, server):
    arguments, points = TRACKING[name]
    for size, objects in points:
        frames = FRAMES[size] if objects < 100 else FRAMES[UHD]
        case = Case(load(size), objects, frames, **arguments)
        with tempfile.TemporaryDirectory() as folder:
            seconds = [
                interfaces.decoding(case) if case.pixels else None,
                interfaces.library(case),
                interfaces.command_line(case, Path(folder)),
                interfaces.http(case, server),
                interfaces.websocket(case, server),
            ]
        yield (
            name,
            "×".join(map(str, size)),
            objects or "",
            *(milliseconds(s, frames) for s in seconds),
        )


def export_rows(load, server, folder):
    for objects, frames in [(1, 1000), (100, 100)]:
        case = Case(load(HD), objects, frames, "detections", pixels=False, settings=REGIONS)
        session = server.client.create_session(**case.session_settings)
        results = [session.track(*frame, size=case.size) for frame in case]
        for format in exports.SUFFIXES:
            local = cost(time.process_time, partial(drain, exports.export(results, format)))
            download = partial(session.save_results, folder / "export", format)
            served = sum(cost(server.cpu, download) for _ in range(3)) / 3
            name = f"Export as `{format}`, {objects} a frame"
            yield (
                name,
                "1,000 boxes",
                *(milliseconds(s, frames * objects / 1e3) for s in (local, None, served)),
            )
    events = sum(len(result.events) for result in results)
    served = sum(cost(server.cpu, lambda: drain(session.events())) for _ in range(10))
    yield "Stored events", "1,000 events", "", "", milliseconds(served, 10 * events / 1e3)


def video_rows(load, server, folder):
    for size, objects in SPAN:
        frames, boxes = FRAMES[size], load(size).boxes(0, objects)
        video, output = load(size).write_video(folder / "in.mp4", frames), folder / "out.mp4"
        session = server.client.create_session()
        before = server.cpu()
        job = session.upload(video, boxes).wait()
        tracked, results = server.cpu() - before, list(job.results())
        served = cost(server.cpu, partial(job.save_video, output))
        with video.open("rb") as file:
            drawn = drawing.annotate(
                read_frames(file, MAX_PIXELS), results, drawing.Painter((), ())
            )
            local = cost(time.process_time, partial(encoding.write_video, output, drawn))
        track = ["track", video, "-o", folder / "out.jsonl"]
        track += [f"--box={box_text(box)}" for box in boxes]
        plain = interfaces.run_command(*track)
        annotated = interfaces.run_command(*track, "--video", output)
        what = f"{size[0]}×{size[1]}, {objects} a frame"
        for name, seconds in [
            ("H.264 video", (None, plain, tracked)),
            ("Annotated video", (local, annotated - plain, served)),
        ]:
            yield f"{name}, {what}", "frame", *(milliseconds(s, frames) for s in seconds)


def session_rows(_load, server, _folder):
    with ThreadPoolExecutor(4) as pool:
        creations = partial(pool.map, lambda _: server.new_session(), range(SESSIONS))
        created = cost(server.cpu, lambda: drain(creations()))
    yield f"Create {SESSIONS:,} sessions", "session", "", "", milliseconds(created, SESSIONS)
    listed = cost(server.cpu, lambda: drain(server.client.sessions()))
    yield f"List {SESSIONS:,} sessions", "list", "", "", milliseconds(listed, 1)


OTHER = {"exports": export_rows, "videos": video_rows, "sessions": session_rows}


def main():
    options = parse_options(__doc__, [*TRACKING, *OTHER])
    os.environ["KEEPSIGHT_MODEL_DIR"] = str(options.shared / "models")
    load = partial(footage.load, options.shared / "data", *STRETCH)
    warm_up()
    tracking, other = [], []
    with tempfile.TemporaryDirectory() as folder, Keepsight(Path(folder) / "server") as server:
        for name in announced(options.only):
            if name in TRACKING:
                tracking += tracking_rows(name, load, server)
            else:
                other += OTHER[name](load, server, Path(folder))
    header = ["Case", "Picture", "Objects", "Decoding", "Library", "Command", "HTTP", "WebSocket"]
    publish(PAGE, "wide", f"{table(header, tracking)}\n\n{machine()}", options.write)
    header = ["Work", "Per", "Library", "Command", "HTTP"]
    publish(PAGE, "other", table(header, other), options.write)


if __name__ == "__main__":
    main()
