"""What the measures of the service benchmark share.

A measure takes a `Bench`, and yields rows of (measure, Keepsight, compared with, result, target).
"""

import tempfile
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from benchmarks.serving import footage
from benchmarks.serving.cameras import Camera, send_together
from benchmarks.serving.measured import Keepsight

CAMERAS = 8
OBJECTS = 4
LONG_VIDEO = 1000


class Bench(ExitStack):
    def __init__(self, shared):
        super().__init__()
        self.data = shared / "data"
        self.weights = shared / "models" / "nanotrack"
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))

    @cached_property
    def server(self):
        """A server that has already run a job, so that nothing is left to load."""
        server = self.enter_context(Keepsight(self.folder / "server"))
        server.client.create_session().upload(self.video(2), self.video_boxes).wait()
        return server

    def clip(self, camera=0, size=footage.HD):
        return footage.load(self.data, *footage.STRETCHES[camera % len(footage.STRETCHES)], size)

    def cameras(self, server, objects=OBJECTS, count=CAMERAS):
        """Cameras whose objects have been started."""
        cameras = [Camera(server, self.clip(number), objects) for number in range(count)]
        send_together(cameras, 2)
        return cameras

    def video(self, frames):
        path = self.folder / f"{frames}.mp4"
        return path if path.exists() else self.clip().write_video(path, frames)

    @property
    def video_boxes(self):
        return self.clip().boxes(0, OBJECTS)

    def run_job(self, video, progress=None):
        session = self.server.client.create_session()
        session.upload(video, self.video_boxes).wait(progress=progress)
