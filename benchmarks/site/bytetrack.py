"""ByteTrack over lists of detector runs, in the environment of `benchmarks.peers`."""

import json
import sys
from collections import defaultdict
from time import process_time

import numpy as np
import supervision
import trackers


def track(runs, runs_a_second):
    """The CPU seconds, and each track's rows of run, left, top, right and bottom."""
    tracker, paths = trackers.ByteTrackTracker(frame_rate=runs_a_second), defaultdict(list)
    started = process_time()
    for run, rows in enumerate(runs):
        table = np.array(rows, float).reshape(-1, 5)
        found = tracker.update(supervision.Detections(table[:, :4], confidence=table[:, 4]))
        for box, track_id in zip(found.xyxy, found.tracker_id, strict=True) if len(found) else ():
            if track_id >= 0:
                paths[track_id].append([run, *box.tolist()])
    return process_time() - started, list(paths.values())


if __name__ == "__main__":
    cameras, rate = json.load(sys.stdin)
    print(json.dumps([track(runs, rate) for runs in cameras]))
