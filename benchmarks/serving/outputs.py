"""What exports, videos, snapshots and lists cost. Rows are (work, per, library, command, HTTP)."""

import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.serving import interfaces
from benchmarks.serving.cameras import box_text
from benchmarks.serving.cases import FRAMES, REGIONS, SPAN, named
from benchmarks.serving.footage import HD
from benchmarks.serving.interfaces import Case
from benchmarks.serving.measured import cost, milliseconds
from service.formats import exports
from service.media import drawing, encoding
from service.media.images import decode_image, encode_jpeg
from service.media.pictures import MAX_PIXELS
from service.media.videos import read_frames

SESSIONS = 10_000


def drain(items):
    deque(items, maxlen=0)


def compared(work, per, server, served, local=None, repeats=5):
    """A row with the mean cost of `served()` in the server, and of `local()` here."""
    seconds = [
        call and cost(clock, lambda call=call: [call() for _ in range(repeats)])
        for clock, call in [(time.process_time, local), (None, None), (server.cpu, served)]
    ]
    return work, per, *(milliseconds(each, repeats) for each in seconds)


def export_rows(load, server, folder):
    for objects, frames in [(1, 1000), (100, 100)]:
        case = Case(load(HD), objects, frames, "detections", pixels=False, settings=REGIONS)
        session = server.client.create_session(**case.session_settings)
        results = interfaces.send(case, session)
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
        again = cost(server.cpu, lambda job=job: job.rerun().wait())
        what = f"{named(size)}, {objects} a frame"
        for name, seconds in [
            ("H.264 video", (None, plain, tracked)),
            ("Rerun", (None, None, again)),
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


def snapshot_rows(load, server, _folder):
    for size, objects in SPAN:
        case = Case(load(size), objects, 5, "detections")
        session = server.client.create_session(**case.session_settings)
        result = interfaces.send(case, session)[-1]
        painted = partial(_painted, case.footage.jpeg(4), result)
        yield compared(f"Snapshot, {named(size)}", "picture", server, session.snapshot)
        name = f"Snapshot with tracks, {named(size)}, {objects} a frame"
        yield compared(name, "picture", server, partial(session.snapshot, tracks=True), painted)


def _painted(jpeg, result):
    return encode_jpeg(drawing.Painter().paint(decode_image(jpeg, MAX_PIXELS), result))
