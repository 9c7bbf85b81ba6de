"""Cutting a box into patches, and their zero-mean, unit-norm form (Dai et al., section 2.2)."""

import numpy as np

from tracker_core.appearance.options import PatchOptions
from tracker_core.arrays import Floats, Pixels
from tracker_core.frame import Frame
from tracker_core.geometry import grown
from tracker_core.numeric.grey import GREY, mix_colours
from tracker_core.numeric.jit import kernel
from tracker_core.values import Box

NOISE = 0.25
"""A variance, in grey levels squared, added to every patch's so that a flat one matches nothing."""

_GREY = GREY[0, :3].astype(np.float64)
_HUES = np.array([[1, 0, 0], [0, 0, 1]]) - _GREY


def choose_channel(frame: Frame, box: Box, options: PatchOptions) -> Floats:
    """The one channel in which the object's patches are compared: (1, 4) BGR weights and offset.

    In grey, an outline changes sign whenever the background goes from lighter to darker. So grey
    is mixed with Fisher's discriminant between the hues of the box's core and of its surroundings,
    in proportion to how well that separates them.
    """
    picture = frame.patch(grown(box, 3, 3), 48, 48).astype(np.float64)
    around = np.ones((48, 48), np.bool_)
    around[16:32, 16:32] = False
    core, rest = picture[19:29, 19:29].reshape(-1, 3), picture[around]
    difference, spread = core.mean(0) - rest.mean(0), (np.cov(core.T) + np.cov(rest.T)) / 2
    noise = options.hue_noise * (1 + options.hue_noise_area / (box.width * box.height))
    hue_spread = _HUES @ spread @ _HUES.T + noise * np.eye(2)
    hue = np.linalg.solve(hue_spread, _HUES @ difference) @ _HUES
    gain = np.copysign(options.tint * np.sqrt(_GREY @ spread @ _GREY), _GREY @ difference)
    weights = _GREY + gain * hue
    values = picture.reshape(-1, 3) @ weights
    shrink = 255 / max(np.ptp(values), 255)
    middle = (values.min() + values.max()) / 2
    return np.array([[*shrink * weights, 128 - shrink * middle]], np.float32)


def grey_region(
    frame: Frame, channel: Floats | None, box: Box, side: int, margin_x: int = 0, margin_y: int = 0
) -> Pixels:
    """`box` at `side` pixels each way, with margins of so many more pixels around it.

    The picture is in a channel from `choose_channel`, or in plain grey.
    """
    width, height = side + 2 * margin_x, side + 2 * margin_y
    picture = frame.patch(grown(box, width / side, height / side), width, height)
    return mix_colours(picture, GREY if channel is None else channel)


@kernel
def cut(region: Pixels, grid: int) -> Pixels:
    """A square picture as (grid², pixels) patches, row by row."""
    size = len(region) // grid
    patches = np.empty((grid * grid, size * size), np.uint8)
    for patch in range(grid * grid):
        top, left = patch // grid * size, patch % grid * size
        for y in range(size):
            for x in range(size):
                patches[patch, y * size + x] = region[top + y, left + x]
    return patches


@kernel
def normalise(patches: Pixels) -> Floats:
    """Each of the (count, pixels) patches less its mean, scaled to unit length."""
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
def variances(patches: Pixels) -> Floats:
    """The variance of each (pixels,) row, plus a floor that makes all flat patches alike."""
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
