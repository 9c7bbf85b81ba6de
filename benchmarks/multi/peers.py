"""Runs one peer over one clip, in the peers' environment (see `benchmarks.peers.call`).

Each function returns its rows, and the CPU seconds of the tracking alone.
"""

import json
import sys
from itertools import repeat
from pathlib import Path
from time import process_time

import cv2
import numpy as np
import supervision
import trackers

from benchmarks.multi.sequences import Row, Sequence
from benchmarks.single_peer import create

TRACKERS = {
    "SORT": trackers.SORTTracker,
    "OC-SORT": trackers.OCSORTTracker,
    "ByteTrack": trackers.ByteTrackTracker,
    "BoT-SORT": trackers.BoTSORTTracker,
}
SMALLEST_PATCH = 0.0005
"""Of the frame's area."""


def from_detections(clip: Sequence, peer: str, every: int) -> tuple[list[Row], float]:
    """Between detections, boxes move at constant velocity."""
    tracker, rows, seconds = TRACKERS[peer](frame_rate=clip.fps / every), [], 0.0
    images = clip.images() if peer == "BoT-SORT" else repeat(None)
    boxes, before = {}, {}
    for (frame, found), image in zip(enumerate(clip.detections), images, strict=False):
        if frame % every == 0:
            given = _detections(
                [(d.box.x, d.box.y, d.box.width, d.box.height, d.score) for d in found]
            )
            started = process_time()
            tracked = tracker.update(given, image)
            seconds += process_time() - started
            before, boxes = boxes, boxes_by_id(tracked)
        for track, box in boxes.items():
            moved = box + (box - before.get(track, box)) * (frame % every / every)
            rows.append((frame, track, *moved.tolist()))
    return rows, seconds


def from_motion(clip: Sequence) -> tuple[list[Row], float]:
    """MOG2 with its defaults, less shadows and specks, into ByteTrack."""
    background = cv2.createBackgroundSubtractorMOG2()
    tracker, rows, seconds = trackers.ByteTrackTracker(frame_rate=clip.fps), [], 0.0
    speck, gap = (cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (n, n)) for n in (3, 7))
    for frame, image in enumerate(clip.images()):
        started = process_time()
        mask = (background.apply(image) == 255).view(np.uint8)
        mask = cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_OPEN, speck), cv2.MORPH_CLOSE, gap)
        patches = cv2.connectedComponentsWithStats(mask)[2][1:]
        found = [(*patch[:4], 0.9) for patch in patches if patch[4] >= SMALLEST_PATCH * mask.size]
        tracked = tracker.update(_detections(found))
        seconds += process_time() - started
        rows += [(frame, track, *box.tolist()) for track, box in boxes_by_id(tracked).items()]
    return rows, seconds


def from_first_boxes(clip: Sequence, peer: str, weights: str) -> tuple[list[Row], float]:
    """One tracker a person, which gives a box in each frame in which it reports success."""
    following, rows, seconds = {}, [], 0.0
    for frame, image in enumerate(clip.images()):
        started = process_time()
        for person, tracker in following.items():
            found, box = tracker.update(image)
            rows += [(frame, person, *box)] if found else []
        for person, first in clip.entrances(frame).items():
            box = tuple(map(round, (first.x, first.y, first.width, first.height)))
            following[person] = create(peer, Path(weights))
            following[person].init(image, box)
            rows.append((frame, person, *box))
        seconds += process_time() - started
    return rows, seconds


def _detections(found: list) -> supervision.Detections:
    table = np.array(found, float).reshape(-1, 5)
    table[:, 2:4] += table[:, :2]
    return supervision.Detections(table[:, :4], confidence=table[:, 4])


def boxes_by_id(tracked: supervision.Detections) -> dict[int, np.ndarray]:
    boxes = np.hstack([tracked.xyxy[:, :2], tracked.xyxy[:, 2:] - tracked.xyxy[:, :2]])
    ids = () if tracked.tracker_id is None else tracked.tracker_id.tolist()
    return {track: box for track, box in zip(ids, boxes, strict=True) if track >= 0}


if __name__ == "__main__":
    cv2.setNumThreads(1)
    replies = []
    for function, folder, *arguments in json.load(sys.stdin):
        replies.append(globals()[function](Sequence(folder), *arguments))
    print(json.dumps(replies))
