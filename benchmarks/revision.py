"""CPU time of `Tracker.update` here and at a git revision, taking turns on the same frames.

One object is each annotated clip as it is. More objects are a mosaic of the clips' first frames.
"""

import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import BytesIO
from itertools import cycle, islice
from math import ceil, sqrt
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.clips import HELD_OUT, parser
from benchmarks.peers import ONE_THREAD
from benchmarks.tables import ROOT, publish, table
from service.evaluation.datasets import AnnotatedClip, find_clips
from tracker_core import metrics

TILE, MOSAIC_FRAMES = (320, 240), 60


@contextmanager
def runner(checkout: Path) -> Iterator[subprocess.Popen[str]]:
    """A process that tracks with the `tracker_core` of this checkout."""
    command = [sys.executable, "-P", Path(__file__).with_name("revision_runner.py")]
    environment = os.environ | ONE_THREAD | {"PYTHONPATH": str(checkout)}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment) as process:
        yield process


def scenes(clips: Sequence[AnnotatedClip], objects: int, path: Path) -> Iterator[tuple]:
    """Write each scene's frames to `path` in turn. Yields its times and (objects, n, 4) truth."""
    if objects > 1:
        yield _mosaic(list(islice(cycle(clips), objects)), path)
        return
    for clip in clips:
        frames, times = None, []
        for index, picture in enumerate(clip.pictures()):
            if frames is None:
                frames = _frames(path, len(clip.truth), *picture.image.shape)
            frames[index] = picture.image
            times.append(picture.timestamp)
        yield times, clip.truth[None]


def _mosaic(clips: Sequence[AnnotatedClip], path: Path) -> tuple:
    (width, height), columns = TILE, ceil(sqrt(len(clips)))
    frames = _frames(path, MOSAIC_FRAMES, height * ceil(len(clips) / columns), width * columns, 3)
    truths = []
    for place, clip in enumerate(clips):
        left, top = width * (place % columns), height * (place // columns)
        for frame, picture in zip(frames, clip.pictures(), strict=False):
            frame[top : top + height, left : left + width] = cv2.resize(picture.image, TILE)
        shrink = np.tile(np.divide(TILE, picture.image.shape[1::-1]), 2)
        truths.append(clip.truth[:MOSAIC_FRAMES] * shrink + (left, top, 0, 0))
    return [frame / 25 for frame in range(MOSAIC_FRAMES)], np.array(truths)


def _frames(path: Path, *shape: int) -> np.memmap:
    path.unlink(missing_ok=True)
    return np.lib.format.open_memmap(path, "w+", np.uint8, shape)


def track(process: subprocess.Popen[str], path: Path, times: list[float], truth: np.ndarray):
    """The milliseconds a frame, and the objects' mean AUC."""
    request = {"frames": str(path), "times": times, "boxes": truth[:, 0].tolist()}
    print(json.dumps(request), file=process.stdin, flush=True)
    reply = json.loads(process.stdout.readline())
    pairs = zip(np.array(reply["boxes"]).swapaxes(0, 1), truth, strict=True)
    return 1000 * reply["seconds"] / (len(times) - 1), fmean(metrics.score(*p).auc for p in pairs)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("revision", help="such as ab2b87e, which is release 0.1.0")
    arguments.add_argument("--objects", type=int, nargs="+", default=[1, 10, 100])
    arguments.add_argument("--clips", nargs="+", default=[], help="names (default: all)")
    arguments.add_argument("--tuning", action="store_true", help="leave out the held-out clips")
    given = arguments.parse_args()
    clips = find_clips(given.shared / "data" / "single", given.clips)
    clips = [clip for clip in clips if not (given.tuning and clip.name in HELD_OUT)]
    archive = subprocess.check_output(["git", "archive", given.revision, "tracker_core"], cwd=ROOT)
    rows = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(folder)
        processes = [stack.enter_context(runner(checkout)) for checkout in (folder, ROOT)]
        path = folder / "frames.npy"
        for objects in given.objects:
            turns = [
                [track(process, path, *scene) for process in processes]
                for scene in scenes(clips, objects, path)
            ]
            (then, auc_then), (now, auc) = np.mean(turns, 0).tolist()
            rows.append([objects, then, now, f"{then / now:.2f}×", auc_then, auc])
            print(*rows[-1], file=sys.stderr, flush=True)
    header = ["Objects", "ms a frame then", "ms a frame now", "Speed", "AUC then", "AUC now"]
    publish("docs/benchmarks.md", "revision", table(header, rows), given.write)


if __name__ == "__main__":
    main()
