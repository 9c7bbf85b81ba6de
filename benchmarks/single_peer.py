"""Runs one peer over one video, in the peers' environment (see `peers.call`)."""

import json
import sys
import time
from pathlib import Path

import cv2

from service.media.pictures import MAX_PIXELS
from service.media.videos import read_frames


def create(name: str, weights: Path):
    backbone, head = weights / "nanotrack_backbone_sim.onnx", weights / "nanotrack_head_sim.onnx"
    if name == "nanotrack-onnx":
        from benchmarks.nanotrack import NanoTrack

        return NanoTrack(backbone, head)
    if name == "nanotrack":
        settings = cv2.TrackerNano_Params()
        settings.backbone, settings.neckhead = str(backbone), str(head)
        return cv2.TrackerNano_create(settings)
    if name == "tld":
        return cv2.legacy.TrackerTLD_create()
    return getattr(cv2, f"Tracker{name.upper()}_create")()


def track(peer: str, video: str, box: list[float], weights: str) -> dict:
    """A peer that reports failure keeps its last box."""
    cv2.setNumThreads(1)
    tracker, boxes, seconds = create(peer, Path(weights)), [box], 0.0
    with Path(video).open("rb") as file:
        pictures = read_frames(file, MAX_PIXELS)
        first = box if peer == "nanotrack-onnx" else tuple(round(value) for value in box)
        tracker.init(next(pictures).image, first)
        for picture in pictures:
            started = time.process_time()
            found, new = tracker.update(picture.image)
            seconds += time.process_time() - started
            boxes.append([float(value) for value in new] if found else boxes[-1])
    return {"boxes": boxes, "seconds": seconds}


if __name__ == "__main__":
    print(json.dumps(track(**json.load(sys.stdin))))
