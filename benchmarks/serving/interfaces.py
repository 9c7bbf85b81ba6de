"""One piece of work through the library, the command line, HTTP and the WebSocket."""

import io
import time
from contextlib import redirect_stderr
from dataclasses import astuple, dataclass, field
from functools import partial
from typing import NamedTuple

import orjson
from websockets.sync.client import connect as connect_websocket

from benchmarks.serving.cameras import box_text
from benchmarks.serving.footage import Footage
from benchmarks.serving.measured import cost
from service.cli import app
from service.client.inputs import object_fields
from service.media.images import decode_image
from service.media.pictures import MAX_PIXELS
from tracker_core import Detection, Tracker

_LATE_EVERY, _LATE_BY = 5, 3
"""In frames."""


class Input(NamedTuple):
    jpeg: bytes | None
    objects: list
    detections: list | None
    detections_frame: int | None


@dataclass(frozen=True)
class Case:
    """`given` is how objects arrive: "boxes" once, "detections" on each frame, "late" detections
    on some, or "nothing". `reports` are the command's options that each name a further file."""

    footage: Footage
    objects: int
    frames: int
    given: str = "boxes"
    pixels: bool = True
    settings: dict = field(default_factory=dict)
    reports: dict = field(default_factory=dict)

    def __iter__(self):
        for frame in range(self.frames):
            is_late = self.given == "late" and frame % _LATE_EVERY == _LATE_BY
            seen = frame - _LATE_BY if is_late else frame
            boxes = self.footage.boxes(seen, self.objects)
            is_detected = is_late or self.given == "detections"
            yield Input(
                self.footage.jpeg(frame) if self.pixels else None,
                boxes if self.given == "boxes" and not frame else [],
                [Detection(box, 0.9) for box in boxes] if is_detected else None,
                seen if is_late else None,
            )

    @property
    def session_settings(self):
        return {"fps": self.footage.fps, **self.settings}

    @property
    def size(self):
        return None if self.pixels else self.footage.size


def run_command(*arguments):
    """CPU seconds of a command in this process, which leaves out the time to start Python."""
    command = partial(app, list(map(str, arguments)), standalone_mode=False)
    with redirect_stderr(io.StringIO()):
        return cost(time.process_time, command)


def decoding(case):
    jpegs = [given.jpeg for given in case if given.jpeg]
    return cost(time.process_time, lambda: [decode_image(j, MAX_PIXELS).size for j in jpegs])


def library(case):
    tracker, seconds = Tracker(**case.session_settings), 0.0
    for jpeg, objects, detections, earlier in case:
        image = jpeg and decode_image(jpeg, MAX_PIXELS)
        started = time.process_time()
        tracker.update(image, objects, detections, size=case.size, detections_frame=earlier)
        seconds += time.process_time() - started
    return seconds


def command_line(case, folder):
    """On a folder of the same JPEGs."""
    if not case.pixels or case.given == "late":
        return None
    images, rows, options = folder / "images", [], []
    images.mkdir()
    for frame, (jpeg, objects, detections, _) in enumerate(case, 1):
        (images / f"{frame}.jpg").write_bytes(jpeg)
        options += [f"--box={box_text(box)}" for box in objects]
        rows += [(frame, -1, *astuple(found.box), found.score) for found in detections or []]
    if rows:
        (folder / "det.txt").write_text("\n".join(",".join(map(str, row)) for row in rows))
        options += ["--detections", folder / "det.txt"]
    (folder / "settings.json").write_bytes(orjson.dumps(case.session_settings))
    options += ["--settings", folder / "settings.json", "-o", folder / "tracks.jsonl"]
    options += [f"--{name}={folder / file}" for name, file in case.reports.items()]
    return run_command("track", images, *options)


def send(case, session):
    return [
        session.track(jpeg, objects, detections, size=case.size, detections_frame=earlier)
        for jpeg, objects, detections, earlier in case
    ]


def http(case, server):
    session = server.client.create_session(**case.session_settings)
    return cost(server.cpu, partial(send, case, session))


def websocket(case, server):
    path = f"/v1/sessions/{server.new_session(**case.session_settings)}/stream"
    with connect_websocket(server.url.replace("http", "ws", 1) + path, proxy=None) as stream:
        before = server.cpu()
        for frame, (jpeg, objects, detections, earlier) in enumerate(case):
            meta = {"frame": frame, "objects": [*map(object_fields, objects)]}
            meta |= {"detections": detections, "detections_frame": earlier}
            meta |= dict(zip(("width", "height"), case.size or (), strict=False))
            stream.send(orjson.dumps(meta) + b"\n" + jpeg if jpeg else orjson.dumps(meta).decode())
            if "code" in (answer := orjson.loads(stream.recv())):
                raise RuntimeError(answer)
        return server.cpu() - before
