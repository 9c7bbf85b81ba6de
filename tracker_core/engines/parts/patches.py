"""Cutting a box into patches, and their zero-mean, unit-norm form (Dai et al., section 2.2)."""

from typing import cast

import cv2
import numpy as np

from tracker_core.arrays import Floats, Pixels
from tracker_core.engines.search import grown
from tracker_core.frame import Frame
from tracker_core.numeric.jit import kernel
from tracker_core.values import Box

NOISE = 0.25
"""A variance, in grey levels squared, added to every patch's so that a flat one matches nothing."""


def grey_region(
    frame: Frame, channel: Floats | None, box: Box, side: int, margin_x: int = 0, margin_y: int = 0
) -> Pixels:
    """`box` at `side` pixels each way, with margins of so many more pixels around it.

    The picture is in a channel from `choose_channel`, or in plain grey.
    """
    width, height = side + 2 * margin_x, side + 2 * margin_y
    picture = frame.patch(grown(box, width / side, height / side), width, height)
    if channel is None:
        return cast(Pixels, cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
    return cast(Pixels, cv2.transform(picture, channel))


def cut(region: Pixels, grid: int) -> Pixels:
    """A square picture as (grid², pixels) patches, row by row."""
    size = len(region) // grid
    tiles = region.reshape(grid, size, grid, size).swapaxes(1, 2)
    return np.ascontiguousarray(tiles).reshape(grid * grid, size * size)


@kernel
def normalise(patches: Pixels) -> Floats:
    """Each row less its mean, at unit length."""
    count, pixels = patches.shape
    result = np.empty((count, pixels), np.float32)
    for index in range(count):
        patch, out = patches[index], result[index]
        total, squares = np.float32(0), np.float32(0)
        for pixel in range(pixels):
            out[pixel] = patch[pixel]
            total += out[pixel]
        mean = total / np.float32(pixels)
        for pixel in range(pixels):
            out[pixel] -= mean
            squares += out[pixel] * out[pixel]
        factor = np.float32(1 / np.sqrt(squares + NOISE * pixels))
        for pixel in range(pixels):
            out[pixel] *= factor
    return result


@kernel
def contrasts(patches: Pixels) -> Floats:
    """The variance of each row, and some more, so that flat rows are alike."""
    count, pixels = patches.shape
    result = np.empty(count, np.float32)
    for index in range(count):
        total = squares = 0.0
        for pixel in range(pixels):
            level = float(patches[index, pixel])
            total += level
            squares += level * level
        result[index] = squares / pixels - (total / pixels) ** 2 + 4 * NOISE
    return result
