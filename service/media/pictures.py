"""What every source of frames yields."""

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
