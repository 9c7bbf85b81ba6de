"""Making one channel of a small picture's three. A call to OpenCV costs more than the work."""

import numpy as np

from tracker_core.arrays import Floats, Pixels
from tracker_core.numeric.jit import kernel

GREY = np.array([[0.114, 0.587, 0.299, 0.0]], np.float32)
"""The channel that gives plain grey."""


@kernel
def mix_colours(picture: Pixels, channel: Floats) -> Pixels:
    """A BGR picture in a `channel`, which is (1, 4): three weights and an offset."""
    mixed = np.empty(picture.shape[:2], np.uint8)
    colours, levels = picture.ravel(), mixed.ravel()
    blue, green, red = channel[0, 0], channel[0, 1], channel[0, 2]
    offset = channel[0, 3] + np.float32(0.5)
    for at in range(levels.size):
        level = blue * colours[3 * at] + green * colours[3 * at + 1] + red * colours[3 * at + 2]
        levels[at] = np.int32(min(max(level + offset, np.float32(0)), np.float32(255)))
    return mixed
