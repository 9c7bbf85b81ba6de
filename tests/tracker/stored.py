"""Writes the fixtures of the current stored format: `python -m tests.tracker.stored`.

There is one for each engine, so `neural` needs its weights. Once a format has been released, its
files must stay as they are.
"""

import gzip
from pathlib import Path

from tests.tracker.stage import DOOR, YARD, busy_frame
from tracker_core import Tracker
from tracker_core.engines.registry import ENGINE_NAMES
from tracker_core.storage.parts import FORMAT_VERSION

FRAMES = 28
RELEASED_VERSIONS = [1, 2]


def path(version, engine):
    return Path(__file__).with_name("states") / f"{version}-{engine}.gz"


if __name__ == "__main__":
    for engine in ENGINE_NAMES:
        tracker = Tracker(engine=engine, detector="motion", lines=[DOOR], zones=[YARD])
        for frame in range(FRAMES):
            tracker.update(**busy_frame(frame))
        path(FORMAT_VERSION, engine).write_bytes(gzip.compress(tracker.to_bytes(), mtime=0))
