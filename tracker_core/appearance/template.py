"""A small colour template of an object, and the search for it in a later frame.

A template is (4, `HEIGHT`, `WIDTH`) bytes whatever the box's shape: blue, green, red, and each
pixel's weight. The weight is high near the centre, and for colours that the surroundings lack, as
in the colour model of Staple, so that the template follows the object and not its background.
"""

from typing import NamedTuple

import numpy as np

from tracker_core.arrays import Floats, Pixels
from tracker_core.numeric.jit import kernel
from tracker_core.numeric.resample import resample
from tracker_core.numeric.simd import larger, load, smaller, splat, store

WIDTH, HEIGHT = 16, 24
SHAPE = 4, HEIGHT, WIDTH

# The margins of the searched patch, in template pixels. Shifts across fill one SIMD vector.
_LEFT, _RIGHT, _ABOVE = 7, 8, 4
_ACROSS, _DOWN = _LEFT + _RIGHT + 1, 2 * _ABOVE + 1
_PATCH_WIDTH, _PATCH_HEIGHT = WIDTH + _LEFT + _RIGHT, HEIGHT + 2 * _ABOVE


class TemplateOptions(NamedTuple):
    outlier: float = 40.0
    """A pixel's difference counts as at most so many levels, so that an occluder weighs little."""
    colour_power: float = 2.0
    """The power of a colour's foreground probability in a pixel's weight."""
    most_windows: int = 2
    """A search whose best place lies at the edge of its window goes on from there."""
    motion_prior: float = 0.02
    """What a shift of one standard deviation adds to a cost, as a share of the mean cost."""


OPTIONS = TemplateOptions()


@kernel
def capture(image: Pixels, x: float, y: float, width: float, height: float) -> Pixels:
    """The template of the box with this centre and size."""
    patch = _patch(image, x, y, width, height)
    inside, outside = np.zeros(512, np.float32), np.zeros(512, np.float32)
    for row in range(_PATCH_HEIGHT):
        for column in range(_PATCH_WIDTH):
            colour = _bin(patch, row, column)
            if _ABOVE <= row < _ABOVE + HEIGHT and _LEFT <= column < _LEFT + WIDTH:
                inside[colour] += 2 * _centrality(row - _ABOVE, column - _LEFT)
            else:
                outside[colour] += 1
    template = np.empty(SHAPE, np.uint8)
    for row in range(HEIGHT):
        for column in range(WIDTH):
            colour = _bin(patch, row + _ABOVE, column + _LEFT)
            foreground = (inside[colour] + 1) / (inside[colour] + outside[colour] + 2)
            weight = _centrality(row, column) * foreground**OPTIONS.colour_power
            template[3, row, column] = 1 + 254 * weight
            for channel in range(3):
                template[channel, row, column] = patch[row + _ABOVE, column + _LEFT, channel]
    return template


@kernel
def search(
    image: Pixels, template: Pixels, x: float, y: float, width: float, height: float, spread: float
) -> tuple[float, float, float, float]:
    """Look around the box with this centre and size, whose place is unsure by `spread` pixels.

    Returns the centre of the best place, its mean difference from the template in grey levels,
    and its match: from 0 if it is no better than its surroundings, to 1 if it is exact.
    """
    across, down, centre_x, centre_y = width / WIDTH, height / HEIGHT, x, y
    for _ in range(OPTIONS.most_windows):
        costs = _costs(_patch(image, x, y, width, height), template)
        mean = max(float(costs.mean()), 1e-3)
        least, row, column = np.inf, 0, 0
        for r in range(_DOWN):
            for c in range(_ACROSS):
                right, lower = (
                    x + (c - _LEFT) * across - centre_x,
                    y + (r - _ABOVE) * down - centre_y,
                )
                cost = costs[r, c] + OPTIONS.motion_prior * mean * (right**2 + lower**2) / spread**2
                if cost < least:
                    least, row, column = cost, r, c
        best = float(costs[row, column])
        x, y = x + across * (column - _LEFT), y + down * (row - _ABOVE)
        if 0 < row < _DOWN - 1 and 0 < column < _ACROSS - 1:
            x += across * _trough(costs[row, column - 1], best, costs[row, column + 1])
            y += down * _trough(costs[row - 1, column], best, costs[row + 1, column])
            return x, y, best, max(1 - best / mean, 0.0)
    return x, y, np.inf, 0.0


@kernel
def _patch(image: Pixels, x: float, y: float, width: float, height: float) -> Pixels:
    across, down = width / WIDTH, height / HEIGHT
    left, top = x - width / 2 - _LEFT * across, y - height / 2 - _ABOVE * down
    wide, high = _PATCH_WIDTH * across, _PATCH_HEIGHT * down
    return resample(image, left, top, wide, high, _PATCH_WIDTH, _PATCH_HEIGHT)


@kernel
def _costs(patch: Pixels, template: Pixels) -> Floats:
    """The weighted mean difference at each shift of the template over the patch."""
    planes = np.empty((3, _PATCH_HEIGHT, _PATCH_WIDTH), np.float32)
    for row in range(_PATCH_HEIGHT):
        for column in range(_PATCH_WIDTH):
            for channel in range(3):
                planes[channel, row, column] = patch[row, column, channel]
    costs, weights = np.empty((_DOWN, _ACROSS), np.float32), 3 * template[3].sum()
    for shift in range(_DOWN):
        summed = splat(0.0)
        for row in range(HEIGHT):
            for column in range(WIDTH):
                differences = splat(0.0)
                for channel in range(3):
                    at = (channel * _PATCH_HEIGHT + row + shift) * _PATCH_WIDTH + column
                    difference = load(planes, at) - template[channel, row, column]
                    size = larger(difference, difference * -1.0)
                    differences = differences + smaller(size, OPTIONS.outlier)
                summed = summed + differences * template[3, row, column]
        store(costs, shift * _ACROSS, summed / weights)
    return costs


@kernel
def _trough(before: float, middle: float, after: float) -> float:
    """Where, from -0.5 to 0.5, the V through three evenly spaced costs is lowest."""
    slope = max(before, after) - middle
    return min(max((before - after) / (2 * slope), -0.5), 0.5) if slope > 0 else 0.0


@kernel
def _centrality(row: int, column: int) -> float:
    across, down = (2 * column + 1) / WIDTH - 1, (2 * row + 1) / HEIGHT - 1
    return (1 - across * across) * (1 - down**4)


@kernel
def _bin(patch: Pixels, row: int, column: int) -> int:
    blue, green, red = patch[row, column, 0], patch[row, column, 1], patch[row, column, 2]
    return int((blue >> 5) * 64 + (green >> 5) * 8 + (red >> 5))
