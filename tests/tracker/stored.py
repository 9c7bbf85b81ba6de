"""Writes the fixture of the current stored format: `python -m tests.tracker.stored`.

Once a format has been released, its file must stay as it is.
"""

import gzip
from pathlib import Path

from tests.tracker.stage import DOOR, YARD, busy_frame
from tracker_core import Tracker
from tracker_core.storage import FORMAT_VERSION

FRAMES = 28


def path(version):
    return Path(__file__).with_name(f"state-{version}.gz")


if __name__ == "__main__":
    tracker = Tracker(detector="motion", lines=[DOOR], zones=[YARD])
    for frame in range(FRAMES):
        tracker.update(**busy_frame(frame))
    path(FORMAT_VERSION).write_bytes(gzip.compress(tracker.to_bytes(), mtime=0))
