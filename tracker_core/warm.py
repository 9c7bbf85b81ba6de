"""Getting a process ready to track without a pause at its first frames."""

import gc
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

import cv2
import numpy as np
from numba.core import event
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

    Each engine, and the motion detector, tracks a tiny scene that takes all paths. If there is
    anything to compile, and a second core, another process compiles the last of it meanwhile.
    """
    cv2.setNumThreads(1)
    with _second_compiler():
        for rehearse in _REHEARSALS:
            rehearse()
    for model in list_models():
        if model.kind == "detector" and model.name != MOTION:
            with suppress(MissingWeightsError):
                _compile_close_ups(load_detector(model.name))
    for label in "person", "object":
        signature_of(np.zeros((_SIDE, _SIDE, 3), np.uint8), label=label)
    # Last, because it reaches only the libraries that are loaded by now.
    threadpool_limits(1)


class _SecondCompiler(event.Listener):  # type: ignore[misc]
    """Starts this module as a program when Numba first finds a kernel missing from the cache."""

    process: subprocess.Popen[bytes] | None = None

    def on_start(self, _: event.Event) -> None:
        if self.process is None and (os.process_cpu_count() or 1) > 1:
            command, quiet = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
            self.process = subprocess.Popen(
                command, stdin=quiet, stdout=quiet, stderr=quiet, env=environment
            )

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def _second_compiler() -> Iterator[None]:
    """Nothing waits for that process or depends on it: it only fills the cache."""
    listener = _SecondCompiler()
    try:
        with event.install_listener("numba:compile", listener):
            yield
    finally:
        if listener.process:
            listener.process.kill()
            listener.process.wait()


def _rehearse(drawn: bool = True, detected: bool = True, **settings: str) -> None:
    """Following, crossing and absence of `drawn` or `detected` objects, and a cut."""
    try:
        tracker = Tracker(fps=5, **settings)
    except MissingWeightsError:
        return
    random = np.random.default_rng(0)
    background = random.integers(96, 128, (96, 128, 3), np.uint8)
    texture = random.integers(0, 256, (_SIDE // 4, _SIDE // 4, 3), np.uint8)
    for frame in range(12):
        image = background.copy()
        lefts = [] if frame in (5, 6) else [20 + 2 * frame, 60 - 2 * frame]
        for left in lefts:
            image[30 : 30 + _SIDE, left : left + _SIDE] = texture.repeat(4, 0).repeat(4, 1)
        boxes = [Box(left, 30, _SIDE, _SIDE) for left in lefts]
        detections = (
            [Detection(box) for box in [*boxes, _APART]] if detected and frame in (9, 10) else None
        )
        tracker.update(image, boxes if drawn and frame == 0 else (), detections)
    tracker.update(random.integers(0, 256, background.shape, np.uint8))


def _rehearse_late() -> None:
    """Detections that come some frames after their own."""
    tracker = Tracker(fps=25)
    image = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)
    for _ in range(4):
        tracker.update(image)
    tracker.update(image, detections=[Detection(_APART)], detections_frame=0)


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


_REHEARSALS: tuple[Callable[[], None], ...] = (
    partial(_rehearse, detected=False),
    *(partial(_rehearse, engine=engine) for engine in ENGINE_NAMES),
    partial(_rehearse, detector="motion"),
    _rehearse_network,
    _rehearse_late,
    partial(_rehearse, drawn=False),
    partial(_rehearse, drawn=False, detector="motion"),
)
"""The second compiler starts from the end, with those that need least of the engines' kernels."""

if __name__ == "__main__":
    gc.disable()  # This process ends before its garbage matters.
    cv2.setNumThreads(1)
    for rehearsal in reversed(_REHEARSALS):
        rehearsal()
