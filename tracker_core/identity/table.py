"""The two tables that kernels work on: a row of numbers for each track, and for each detection.

A row of either starts with a box: its centre, width and height, in pixels.
"""

from collections.abc import Sequence
from math import hypot, sqrt
from typing import NamedTuple

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.numeric.jit import kernel
from tracker_core.values import Box

X, Y, WIDTH, HEIGHT = range(4)
KIND = 4
"""A number for the label of the detection, or of the track's detections; 0 for none."""

SCORE = 5
INDEX = 6
"""A detection's place in the client's list, or -1 if the motion detector found it."""
DETECTION_COLUMNS = 7

VELOCITY_X, VELOCITY_Y = 5, 6
SEEN_X, SEEN_Y = 7, 8
"""Where the track was last seen, moved by the camera's motion since."""
FIRST_X, FIRST_Y = 9, 10
DETECTED_WIDTH, DETECTED_HEIGHT = 11, 12
"""The size of its latest detection; 0 if it has had none."""
POSITION_VARIANCE, COVARIANCE, VELOCITY_VARIANCE, HEIGHT_VARIANCE, ASPECT_VARIANCE = range(13, 18)
VIGOUR = 18
"""Multiplies the noise of its motion: a walker's stays near 1, a bouncing ball's grows."""
AGE, UNSEEN = 19, 20
"""Seconds since it started, and since it was last seen."""
FRAMES_UNSEEN = 21
MISSES = 22
"""The detector's runs since its latest detection."""
EVIDENCE = 23
"""The log-odds, from its detections, that it is a real object."""
USUAL_STRENGTH = 24
CONFIRMED, DRAWN = 25, 26
SLIP = 27
"""The variance of the error that an engine may have built up since the detector last ran."""
TRACK_COLUMNS = 28

ACROSS = [X, WIDTH, VELOCITY_X, SEEN_X, FIRST_X, DETECTED_WIDTH]
DOWN = [Y, HEIGHT, VELOCITY_Y, SEEN_Y, FIRST_Y, DETECTED_HEIGHT]
"""The columns of a track that are in pixels, along each axis."""

LOST_AFTER = 0.8
"""Seconds unseen after which an occluded track is lost."""


class Found(NamedTuple):
    """One run of a detector."""

    rows: Doubles
    labels: Sequence[str | None]
    """By `INDEX`."""


def as_rows(boxes: Sequence[Box], score: float = 1.0) -> Doubles:
    """Boxes as detections that no client sent."""
    rows = [(*box.centre, box.width, box.height, 0.0, score, -1.0) for box in boxes]
    return np.array(rows).reshape(-1, DETECTION_COLUMNS)


def box_of(row: Doubles) -> Box:
    """The box of a track or a detection."""
    return Box.around(*row[:KIND].tolist())


def travel(track: Doubles) -> float:
    """How far a track is from where it started, in units of its size."""
    distance = hypot(track[X] - track[FIRST_X], track[Y] - track[FIRST_Y])
    return distance / sqrt(track[WIDTH] * track[HEIGHT])


@kernel
def mark_seen(track: Doubles) -> None:
    """The track has been found in this frame, where its row says."""
    track[SEEN_X], track[SEEN_Y] = track[X], track[Y]
    track[UNSEEN] = track[FRAMES_UNSEEN] = 0


@kernel
def is_lost(track: Doubles) -> bool:
    """Whether it was missed in the previous frame, and has been unseen for long."""
    return bool(track[FRAMES_UNSEEN] > 1 and track[UNSEEN] >= LOST_AFTER)


@kernel
def shared_area(one: Doubles, other: Doubles) -> float:
    """The area common to the boxes of two rows."""
    across = (one[WIDTH] + other[WIDTH]) / 2 - abs(one[X] - other[X])
    down = (one[HEIGHT] + other[HEIGHT]) / 2 - abs(one[Y] - other[Y])
    if across <= 0 or down <= 0:
        return 0.0
    return float(min(one[WIDTH], other[WIDTH], across) * min(one[HEIGHT], other[HEIGHT], down))
