"""What the tracker asks of a detector, and the one form that detections take inside it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from tracker_core.arrays import Arrays, Records
from tracker_core.clock import Moment
from tracker_core.timestep import Timestep
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box, Caution

DETECTION = np.dtype(
    [
        # The box, by its centre, in the frame's pixels.
        ("x", "f8"),
        ("y", "f8"),
        ("width", "f8"),
        ("height", "f8"),
        ("label_code", "f8"),
        ("score", "f8"),
        # Its place in `Detections.labels`, or -1 if it has no label.
        ("index", "f8"),
    ]
)

CLIENT = "client"
"""The source of the detections that the caller sends."""


class Detections(NamedTuple):
    boxes: Records
    """`DETECTION` records."""
    labels: Sequence[str | None]


class Region(NamedTuple):
    """A part of the frame that a detector has looked at."""

    box: Box
    least_size: float
    """The longer side, in the frame's pixels, below which it would not find an object there."""


class DetectorRun(NamedTuple):
    """What one detector found in one frame."""

    source: str
    moment: Moment
    """The frame that it looked at."""
    regions: Sequence[Region] | None
    """Where it looked; None for the whole frame. A track that lies elsewhere was not missed."""
    found: Detections
    confirms: Callable[[Tracklet], bool] = lambda _: True
    """Whether a tentative track that has had enough of these detections is an object."""


class Detector(Protocol):
    """A session's own detector. It holds that session's state, such as a background."""

    @property
    def fixed_camera(self) -> bool:
        """Whether it takes the camera to stand still, so that none of its motion is estimated."""

    @property
    def warnings(self) -> tuple[Caution, ...]:
        """What keeps it from working well at present."""

    def detect(
        self, step: Timestep, tracks: TrackSet, known: Detections | None
    ) -> DetectorRun | None:
        """Look at a frame that has pixels, given the predicted tracks; None if it does not look.

        `known` is what the caller detected in the same frame, which the tracks have taken in.
        """

    def save(self) -> Arrays:
        """Its state, by stored names."""

    def restore(self, saved: Arrays) -> None:
        """The inverse of `save`. Raises `ValueError`."""


def unlabelled(boxes: Sequence[Box], score: float = 1.0) -> Records:
    """Boxes as detections that have neither a label nor an index."""
    return np.array(
        [(*box.centre, box.width, box.height, 0, score, -1) for box in boxes], DETECTION
    )
