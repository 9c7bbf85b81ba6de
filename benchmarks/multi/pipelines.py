"""Detector-and-tracker pipelines on bare video, in the peers' environment (`benchmarks.peers`).

They run the same int8 network as Keepsight, on the whole frame at 640 pixels wide.
"""

import json
import sys
from time import process_time

import cv2
import numpy as np
import supervision

from benchmarks.multi.peers import TRACKERS, boxes_by_id
from benchmarks.multi.sequences import Row, Sequence
from tracker_core.networks.detection import load_detector

WIDTH, LEAST_SCORE = 640, 0.1


def run(clip: Sequence, peer: str, runs_a_second: float | None) -> tuple[list[Row], float]:
    """The rows and the CPU seconds. Between the network's runs, boxes keep their velocity."""
    network = load_detector("people-vehicles")
    every = max(round(clip.fps / runs_a_second), 1) if runs_a_second else 1
    size = WIDTH, max(round(WIDTH * clip.size[1] / clip.size[0] / 32), 1) * 32
    network.detect(np.zeros((size[1], size[0], 3), np.uint8))  # Compiles it for this size.
    to_frame, kind = np.tile(np.divide(clip.size, size), 2), network.labels.index(clip.label)
    tracker, rows, seconds = TRACKERS[peer](frame_rate=clip.fps / every), [], 0.0
    boxes, before = {}, {}
    for frame, image in enumerate(clip.images()):
        if frame % every == 0:
            started = process_time()
            found = network.detect(cv2.resize(image, size))
            found = found[(found[:, 4] >= LEAST_SCORE) & (found[:, 5] == kind)]
            given = supervision.Detections(found[:, :4] * to_frame, confidence=found[:, 4])
            tracked = tracker.update(given, image if peer == "BoT-SORT" else None)
            seconds += process_time() - started
            before, boxes = boxes, boxes_by_id(tracked)
        for track, box in boxes.items():
            moved = box + (box - before.get(track, box)) * (frame % every / every)
            rows.append((frame, track, *moved.tolist()))
    return rows, seconds


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print(json.dumps([run(Sequence(folder), *rest) for folder, *rest in json.load(sys.stdin)]))
