"""Tracks the scenes of `benchmarks.revision`, one for each line of JSON on its input.

It runs under any revision's `tracker_core`, so it uses only the names of release 0.1.0.
"""

import json
import sys
import time
from contextlib import suppress
from dataclasses import astuple

import numpy as np

from tracker_core import Box, Tracker, warm_up


def track(frames: str, times: list[float], boxes: list[list[float]]) -> dict[str, object]:
    """Each frame's boxes, and the CPU time of the updates after the first."""
    tracker, drawn = Tracker(), [Box(*box) for box in boxes]
    latest, found, seconds = dict(enumerate(boxes, 1)), [], 0.0
    for stored, timestamp in zip(np.load(frames, mmap_mode="r"), times, strict=True):
        image = np.array(stored)
        started = time.process_time()
        result = tracker.update(image, () if found else drawn, timestamp=timestamp)
        seconds += time.process_time() - started if found else 0.0
        latest |= {one.id: astuple(one.box) for one in result.tracks}
        found.append(list(latest.values()))
    return {"boxes": found, "seconds": seconds}


if __name__ == "__main__":
    # An older `neural` may need a package that is gone. The default engine is warmed up before it.
    with suppress(ModuleNotFoundError):
        warm_up()
    for line in sys.stdin:
        print(json.dumps(track(**json.loads(line))), flush=True)
