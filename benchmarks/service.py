"""The whole path of a frame, beside a plain FastAPI and OpenCV server.

python -m benchmarks.service [--only MEASURE...] [--write]
"""

import math
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack
from dataclasses import astuple
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.serving import baseline, footage
from benchmarks.serving.cameras import Camera, box_text, send_together
from benchmarks.serving.interfaces import run_command
from benchmarks.serving.measured import Keepsight, cost, cpu_seconds, family
from benchmarks.serving.options import parse_options
from benchmarks.tables import publish, table
from service.media.images import decode_image
from service.media.pictures import MAX_PIXELS
from tests.servers import Processes, is_listening, usable_port
from tracker_core import Tracker, warm_up

ROUNDS = 3
CAMERA_FPS = 25
LATENCY_SECONDS = 15
SHORT_VIDEO, VIDEO, LONG_VIDEO = 150, 400, 1500


class Baseline(Processes):
    def __init__(self, folder, weights):
        super().__init__(folder)
        port = usable_port()
        self.url = f"http://127.0.0.1:{port}"
        self.process = self.start("baseline", sys.executable, baseline.__file__, port, weights)
        self.wait_for(self.process, lambda: is_listening(port))

    def cpu(self):
        return cpu_seconds(self.process.pid)

    def new_session(self):
        return uuid.uuid4().hex


class Bench(ExitStack):
    """Each measure yields rows of (measure, Keepsight, compared with, result, target)."""

    def __init__(self, shared):
        super().__init__()
        self.weights = shared / "models" / "nanotrack"
        self.clips = [footage.load(shared / "data", *stretch) for stretch in footage.STRETCHES]
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.server = self.enter_context(Keepsight(self.folder / "server"))
        self.run_job(self.video(2))

    def cameras(self, server, objects, count=8):
        """Cameras whose objects have been started."""
        cameras = [Camera(server, self.clips[n % len(self.clips)], objects) for n in range(count)]
        send_together(cameras, 2)
        return cameras

    def video(self, frames):
        path = self.folder / f"{frames}.mp4"
        return path if path.exists() else self.clips[0].write_video(path, frames)

    def start_job(self, video):
        return self.server.client.create_session().upload(video, self.clips[0].boxes(0, 4))

    def run_job(self, video):
        self.start_job(video).wait()

    def throughput(self):
        with Baseline(self.folder / "baseline", self.weights) as plain:
            for objects, target in [(4, "2.5×"), (1, "1.5×")]:
                loads = [(server, self.cameras(server, objects)) for server in (self.server, plain)]
                trackers = [self._library(clip, objects) for clip in self.clips]
                seconds = np.zeros(3)
                for _ in range(ROUNDS):
                    seconds += [
                        *(cost(s.cpu, partial(send_together, c, footage.LENGTH)) for s, c in loads),
                        sum(map(next, trackers)),
                    ]
                ours, theirs, library = seconds / (ROUNDS * footage.LENGTH * len(self.clips))
                yield (
                    f"Frames a CPU-second, {objects} object{'s' * (objects > 1)}",
                    f"{1 / ours:.0f} ({1 / ours / CAMERA_FPS:.1f} cameras a core)",
                    f"{1 / theirs:.0f}, baseline",
                    f"{theirs / ours:.2f}×",
                    f"{target} or more",
                )
        yield (
            "CPU a frame beyond decoding and tracking, 1 object",
            f"{1e3 * ours:.2f} ms in all",
            f"{1e3 * library:.2f} ms, library",
            f"{1e3 * (ours - library):.2f} ms",
            "2 ms or less",
        )

    def _library(self, clip, objects):
        """Yields the CPU time of decoding and tracking what a camera sends in each round."""
        tracker, seconds = Tracker(fps=clip.fps), 0.0
        for frame, index in enumerate(clip.order(2 + ROUNDS * footage.LENGTH)):
            boxes = [] if frame else clip.boxes(0, objects)
            started = time.process_time()
            tracker.update(decode_image(clip.jpegs[index], MAX_PIXELS), boxes)
            seconds += time.process_time() - started
            if frame % footage.LENGTH == 1:
                if frame > 1:
                    yield seconds
                seconds = 0.0

    def job(self):
        video, boxes = self.video(VIDEO), self.clips[0].boxes(0, 4)
        track = ["track", str(video), "-o", str(self.folder / "tracks.jsonl")]
        track += [f"--box={box_text(box)}" for box in boxes]
        nanotrack = partial(baseline.track_video, self.weights, video, list(map(astuple, boxes)))
        seconds = np.zeros(3)
        for _ in range(2):
            seconds += [
                cost(self.server.cpu, partial(self.run_job, video)),
                cost(time.process_time, nanotrack),
                run_command(*track),
            ]
        ours, loop, command = 1e3 * seconds / (2 * VIDEO)
        name, ms = "Video job, 4 objects: CPU a frame", f"{ours:.2f} ms"
        yield name, ms, f"{loop:.2f} ms, NanoTrack loop", f"{loop / ours:.2f}×", "3× or more"
        extra = f"{ours / command - 1:+.0%}"
        yield "The same", ms, f"{command:.2f} ms, `keepsight track`", extra, "+15% or less"

    def latency(self):
        cameras, video = self.cameras(self.server, 4), self.video(LONG_VIDEO)
        seconds = cost(time.perf_counter, partial(send_together, cameras, 100))
        rate = 0.7 * 100 * len(cameras) / seconds
        session = self.server.client.create_session()
        jobs = [session.upload(video, self.clips[0].boxes(0, 4))]
        jobs += [session.upload(video) for _ in range(5)]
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
            "3× or less",
        )

    def writes(self):
        still = Camera(self.server, self.clips[0].empty(), 0, detector="motion")
        for name, cameras, frames, objects in [
            ("an object-frame", self.cameras(self.server, 4), 60, 4),
            ("a frame of an empty scene with `motion`", [still], 300, 1),
        ]:
            sent = cost(self.server.bytes_sent_to_state, partial(send_together, cameras, frames))
            kilobytes = sent / 1e3 / (len(cameras) * frames * objects)
            yield f"Sent to the state Redis, {name}", "", "", f"{kilobytes:.1f} KB", "16 KB or less"

    def scaling(self):
        def live(objects, sessions):
            cameras = self.cameras(self.server, objects, sessions)
            return cost(self.server.cpu, partial(send_together, cameras, 30))

        def row(name, small, large):
            result = f"{large / small:.1f}×"
            return f"CPU for {name}", f"{large:.2f} s", f"{small:.2f} s", result, "11× or less"

        yield row("50 objects against 5", live(5, 8), live(50, 8))
        memory = max(worker.memory_info().rss for worker in self.server.workers()) / 1e6
        yield (
            "Resident memory of a worker, 50 objects",
            "",
            "",
            f"{memory:.0f} MB",
            "400 MB or less",
        )
        yield row("80 sessions against 8", live(4, 8), live(4, 80))
        (short, small), (long, large) = map(self._job_costs, (SHORT_VIDEO, LONG_VIDEO))
        yield row(f"a video of {LONG_VIDEO} frames against {SHORT_VIDEO}", short, long)
        growth = f"{large / small - 1:+.0%}"
        yield "Peak memory for the same", f"{large:.0f} MB", f"{small:.0f} MB", growth, "no growth"

    def _job_costs(self, frames):
        """CPU seconds, and the peak of the largest process that runs jobs, in MB."""
        video, peaks = self.video(frames), []
        runners = [child for worker in self.server.workers() for child in family(worker.pid)[1:]]

        def note_memory(_job):
            peaks.append(max(runner.memory_info().rss for runner in runners) / 1e6)

        seconds = cost(self.server.cpu, lambda: self.start_job(video).wait(progress=note_memory))
        return seconds, max(peaks)

    def start(self):
        with Keepsight(self.folder / "again") as again:
            yield "Start to ready", "", "", f"{again.start_seconds:.1f} s", "3 s or less"
        no_cache = {"NUMBA_CACHE_DIR": str(self.folder / "code")}
        with Keepsight(self.folder / "first", no_cache) as first:
            yield "The first start ever", "", "", f"{first.start_seconds:.0f} s", "45 s or less"


MEASURES = ["throughput", "job", "latency", "writes", "scaling", "start"]


def main():
    options = parse_options(__doc__, MEASURES)
    warm_up()
    rows = []
    with Bench(options.shared) as bench:
        for measure in options.only:
            print(f"Measuring {measure}", file=sys.stderr)
            rows += getattr(bench, measure)()
    header = ["Measure", "Keepsight", "Compared with", "Result", "Target"]
    publish("docs/performance.md", "service", table(header, rows), options.write)


if __name__ == "__main__":
    main()
