"""What every source of frames yields."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""An image: (height, width, 3) BGR, C-contiguous."""

MAX_PIXELS = 8192 * 4608
"""The most pixels in a picture, where the caller sets no limit. 8K fits."""

USUAL_FPS = 25.0
"""The rate of a clip that states none."""


class Picture(NamedTuple):
    """One frame of a clip. Both `frame` and `timestamp` (seconds) count from the clip's start."""

    frame: int
    timestamp: float
    image: Pixels


def as_ratio(pixel_aspect: float) -> Fraction:
    """A pixel's width over its height, in the 16-bit whole numbers that H.264 and JPEG store."""
    return Fraction(min(max(pixel_aspect, 1 / 16), 16)).limit_denominator(2**12 - 1)
