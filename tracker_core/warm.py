"""Getting a process ready to track without a pause at its first frames."""

from contextlib import suppress

import cv2
import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from tracker_core.arrays import Doubles, Pixels
from tracker_core.clock import Moment
from tracker_core.detectors.network.detector import NetworkDetector
from tracker_core.detectors.network.options import NetworkOptions
from tracker_core.detectors.options import DetectorOptions
from tracker_core.engines.registry import ENGINE_NAMES
from tracker_core.errors import MissingWeightsError
from tracker_core.frame import Frame
from tracker_core.networks import MOTION, list_models
from tracker_core.networks.detection import DetectionNetwork, load_detector
from tracker_core.people.signatures import signature_of
from tracker_core.timestep import Timestep
from tracker_core.tracker import Tracker
from tracker_core.tracks.track_set import TrackSet
from tracker_core.values import Box, Detection

_SIDE = 24
_APART = Box(90, 64, _SIDE, _SIDE)


def warm_up() -> None:
    """Cap this process at one compute thread, and compile or load every kernel and network.

    Each engine, and then the motion detector, tracks a tiny scene that takes all paths: following,
    crossing, absence, detections and a cut to another scene.
    """
    cv2.setNumThreads(1)
    for engine in ENGINE_NAMES:
        try:
            tracker = Tracker(engine=engine, fps=5)
        except MissingWeightsError:
            continue
        _rehearse(tracker)
    _rehearse(Tracker(detector="motion", fps=5))
    _rehearse_network()
    for model in list_models():
        if model.kind == "detector" and model.name != MOTION:
            with suppress(MissingWeightsError):
                _compile_close_ups(load_detector(model.name))
    for label in "person", "object":
        signature_of(np.zeros((_SIDE, _SIDE, 3), np.uint8), label=label)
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
        detections = [Detection(box) for box in [*boxes, _APART]] if frame in (9, 10) else None
        tracker.update(image, boxes if frame == 0 else (), detections)
    tracker.update(random.integers(0, 256, background.shape, np.uint8))


class _StandIn:
    """A network that needs no weights, and sees one object in the middle of any picture."""

    labels: tuple[str, ...] = ("object",)
    input_size: tuple[int, int] | None = None

    def detect(self, image: Pixels) -> Doubles:
        height, width = image.shape[:2]
        return np.array([[0.45 * width, 0.45 * height, 0.55 * width, 0.55 * height, 0.9, 0]])


def _rehearse_network() -> None:
    detector = NetworkDetector("", _StandIn(), DetectorOptions(effort="best"))
    frame = Frame(np.zeros((96, 128, 3), np.uint8))
    for second in range(2):
        step = Timestep(frame, (128, 96), Moment(second, second, second), 1.0, 1.0, 1.0)
        detector.detect(step, TrackSet(), None)


def _compile_close_ups(network: DetectionNetwork) -> None:
    """Have a network ready for the inputs whose size does not depend on the frame's."""
    options = NetworkOptions()
    sizes = options.upright_input, options.wide_input, options.probe_input
    for width, height in () if network.input_size else sizes:
        network.detect(np.zeros((height, width, 3), np.uint8))
