"""Getting a process ready to track without a pause at its first frames."""

from contextlib import suppress

import cv2
import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from tracker_core.engines.registry import ENGINE_NAMES
from tracker_core.errors import MissingWeightsError
from tracker_core.networks import MOTION, list_models
from tracker_core.networks.detection import load_detector
from tracker_core.tracker import Tracker
from tracker_core.values import Box, Detection

_SIDE = 24


def warm_up() -> None:
    """Cap this process at one compute thread, and compile or load every kernel and network.

    Each engine, and then the motion detector, tracks a tiny scene that takes all paths: following,
    crossing, absence and detections.
    """
    cv2.setNumThreads(1)
    for engine in ENGINE_NAMES:
        try:
            tracker = Tracker(engine=engine, fps=5)
        except MissingWeightsError:
            continue
        _rehearse(tracker)
    _rehearse(Tracker(detector="motion", fps=5))
    for model in list_models():
        if model.kind == "detector" and model.name != MOTION:
            with suppress(MissingWeightsError):
                load_detector(model.name)
    # Last, because it reaches only the libraries that are loaded by now.
    threadpool_limits(1)


def _rehearse(tracker: Tracker) -> None:
    random = np.random.default_rng(0)
    background = random.integers(96, 128, (96, 128, 3), np.uint8)
    texture = random.integers(0, 256, (_SIDE // 4, _SIDE // 4, 3), np.uint8)
    for frame in range(12):
        image = background.copy()
        lefts = [] if frame in (5, 6) else [20 + 2 * frame, 60 - 2 * frame]
        for left in lefts:
            image[30 : 30 + _SIDE, left : left + _SIDE] = texture.repeat(4, 0).repeat(4, 1)
        boxes = [Box(left, 30, _SIDE, _SIDE) for left in lefts]
        detections = [Detection(box) for box in boxes] if frame > 9 else None
        tracker.update(image, boxes if frame == 0 else (), detections)
