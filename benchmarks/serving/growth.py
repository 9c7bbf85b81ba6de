"""How writes, CPU and memory grow with the work."""

from functools import partial

from benchmarks.serving.bench import CAMERAS, LONG_VIDEO, OBJECTS
from benchmarks.serving.cameras import Camera, send_together
from benchmarks.serving.footage import SMALL
from benchmarks.serving.measured import Keepsight, cost, family, megabytes

SETTLED, SOAKED = 30_000, 100_000


def objects(bench):
    with Keepsight(bench.folder / "objects") as server:
        _live_cpu(bench, server, 50, 1)
        largest = max(map(_worker_megabytes, server.workers()))
        small, large = (_live_cpu(bench, server, count, CAMERAS) for count in (5, 50))
    yield _tenfold("50 objects a camera against 5", small, large)
    name = "Resident memory of a worker with 50 objects"
    yield name, "", "", f"{largest:.0f} MB", "400 MB or less"


def sessions(bench):
    counts = CAMERAS, 10 * CAMERAS
    seconds = (_live_cpu(bench, bench.server, OBJECTS, count) for count in counts)
    yield _tenfold(f"{counts[1]} cameras against {counts[0]}", *seconds)


def length(bench):
    lengths = LONG_VIDEO // 10, LONG_VIDEO
    (short, small), (long, large) = (_job_costs(bench, frames) for frames in lengths)
    yield _tenfold(f"a video of {lengths[1]:,} frames against {lengths[0]}", short, long)
    yield _flat("Peak memory of a job, for the same", small, large)


def memory(bench):
    """Two cameras, so that the history of each is full well before the first reading."""
    clip = bench.clip(size=SMALL)
    with Keepsight(bench.folder / "memory") as server:
        processes = family(server.process.pid)
        cameras = [Camera(server, clip, 1), _motion(server, clip)]
        readings = []
        for frames in (SETTLED, SOAKED - SETTLED):
            send_together(cameras, frames // len(cameras))
            readings.append(sum(map(megabytes, processes)))
    yield _flat(f"Memory of all processes after {SOAKED:,} frames against {SETTLED:,}", *readings)


def _motion(server, clip):
    return Camera(server, clip, 0, detector="motion")


def _live_cpu(bench, server, objects, count):
    cameras = bench.cameras(server, objects, count)
    return cost(server.cpu, partial(send_together, cameras, 30))


def _worker_megabytes(worker):
    """With its process for jobs, less the pages that the two share."""
    return megabytes(worker) + sum(c.memory_full_info().uss for c in worker.children()) / 1e6


def _job_costs(bench, frames):
    """CPU seconds, and the peak megabytes of the largest process that runs jobs."""
    video, server, peaks = bench.video(frames), bench.server, []
    runners = [child for worker in server.workers() for child in worker.children()]

    def note_memory(_job):
        peaks.extend(map(megabytes, runners))

    return cost(server.cpu, partial(bench.run_job, video, note_memory)), max(peaks)


def _tenfold(name, small, large):
    result = f"{large / small:.1f}×"
    return f"CPU for {name}", f"{large:.2f} s", f"{small:.2f} s", result, "11× or less"


def _flat(name, before, after):
    return name, f"{after:.0f} MB", f"{before:.0f} MB", f"{after / before - 1:+.1%}", "flat"
