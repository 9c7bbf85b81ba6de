"""HOGC, the histogram of oriented gradients and colours (Han et al., section 3.1).

A window is resampled so that the object is 32×32 pixels and summed into an integral histogram, so
that each box in it takes a few look-ups, whatever the size of the object or of the frame.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Floats, Integers, Pixels
from tracker_core.features.hogc_options import HogcOptions
from tracker_core.frame import Frame
from tracker_core.numeric.jit import kernel
from tracker_core.values import Box

CELL = 2
"""Pixels of the resampled window to a cell of the integral histogram."""
SIDE = 16
"""Cells along each side of the object."""
LEVELS = 16
COLOUR_BINS = 3 * LEVELS
ORIENTATIONS = 8
LENGTH = COLOUR_BINS + 9 * ORIENTATIONS

DEFAULTS = HogcOptions()

_ONE_CELL = 64  # What a cell adds to the histogram of each colour channel.
_WHOLE = np.array([[0, 0, SIDE, SIDE]])


class Window:
    """The surroundings of `box`, `margin` cells wide on each side (`SIDE` is one object)."""

    def __init__(
        self, frame: Frame, box: Box, margin: int, options: HogcOptions = DEFAULTS
    ) -> None:
        self._box = box
        self._margin = margin
        self._options = options
        # One more pixel all round gives the outermost pixels a gradient.
        pixels = (SIDE + 2 * margin) * CELL + 2
        grown = pixels / (SIDE * CELL)
        region = Box.around(*box.centre, box.width * grown, box.height * grown)
        patch = frame.patch(region, pixels, pixels)
        self._integral = _integrate(patch, options.by_magnitude, options.soft_bins)

    def features(self, cells: Integers) -> Floats:
        """(n, LENGTH) unit vectors of (n, 4) boxes: x, y, width, height in cells.

        x and y are measured from the window's own box, and the boxes must lie in the window.
        """
        options = self._options
        return _describe(
            self._integral, cells, self._margin, options.colour_weight, options.square_root
        )

    def box(self, x: float, y: float, width: float = SIDE, height: float = SIDE) -> Box:
        """A box given in cells, in pixels of the frame."""
        own = self._box
        across, down = own.width / SIDE, own.height / SIDE
        return Box(own.x + x * across, own.y + y * down, width * across, height * down)


def hogc(frame: Frame, box: Box, options: HogcOptions = DEFAULTS) -> Floats:
    """The (LENGTH,) unit vector of one box."""
    feature: Floats = Window(frame, box, 0, options).features(_WHOLE)[0]
    return feature


@cache
def grid(margin: int, step: int, side: int = SIDE) -> Integers:
    """Every square of `side` cells within `margin`, `step` cells apart around the centred one."""
    centred = (SIDE - side) // 2
    reach = (margin + min(centred, 0)) // step
    places = centred + step * np.arange(-reach, reach + 1)
    return np.array([(x, y, side, side) for y in places for x in places], np.int64)


@kernel
def _integrate(patch: Pixels, by_magnitude: bool, soft: bool) -> NDArray[np.int32]:
    """(cells + 1, cells + 1, bins) sums over all cells above and to the left."""
    size = patch.shape[0]
    cells = (size - 2) // CELL
    bins = COLOUR_BINS + ORIENTATIONS
    grey = np.empty((size, size), np.int32)
    for y in range(size):
        for x in range(size):
            grey[y, x] = (29 * patch[y, x, 0] + 150 * patch[y, x, 1] + 77 * patch[y, x, 2]) >> 6
    integral = np.zeros((cells + 1, cells + 1, bins), np.int32)
    for row in range(cells):
        row_sums = integral[row + 1]
        for column in range(cells):
            top, left = 1 + row * CELL, 1 + column * CELL
            for channel in range(3):
                total = 0
                for y in range(CELL):
                    for x in range(CELL):
                        total += patch[top + y, left + x, channel]
                # `total` is in 64ths of a level; soft bins measure from the first bin's middle.
                place = min(max(total - 32, 0), (LEVELS - 1) * 64) if soft else total & ~63
                level, upper = place >> 6, place & 63
                row_sums[column + 1, channel * LEVELS + level] += _ONE_CELL - upper
                row_sums[column + 1, channel * LEVELS + min(level + 1, LEVELS - 1)] += upper
            for y in range(top, top + CELL):
                for x in range(left, left + CELL):
                    first, share, second, rest = _orient(
                        grey[y, x + 1] - grey[y, x - 1],
                        grey[y + 1, x] - grey[y - 1, x],
                        by_magnitude,
                        soft,
                    )
                    row_sums[column + 1, COLOUR_BINS + first] += share
                    row_sums[column + 1, COLOUR_BINS + second] += rest
        for column in range(1, cells + 1):
            for index in range(COLOUR_BINS + ORIENTATIONS):
                row_sums[column, index] += row_sums[column - 1, index]
        flat, above = row_sums.reshape(-1), integral[row].reshape(-1)
        for index in range(len(flat)):
            flat[index] += above[index]
    return integral


@kernel
def _orient(across: int, down: int, by_magnitude: bool, soft: bool) -> tuple[int, int, int, int]:
    """Han et al., eq. 1, without the arctangent: two bins, and what the gradient adds to each.

    Bin 0 points right and bin 2 down. A gradient is the sum of a step along the nearest axis and
    one along the nearest diagonal, whose lengths are the two shares.
    """
    left, up = int(across < 0), int(down < 0)
    vertical = int(abs(down) > abs(across))
    axis = vertical * (2 + 4 * up) + (1 - vertical) * 4 * left
    diagonal = 1 + 2 * (left ^ up) + 4 * up
    longer, shorter = max(abs(across), abs(down)), min(abs(across), abs(down))
    straight, slanted = longer - shorter, (shorter * 181) >> 7
    if not by_magnitude and longer > 0:
        straight = 64 * straight // (straight + slanted)
        slanted = 64 - straight
    if soft:
        return axis, straight, diagonal, slanted
    return (axis if straight >= slanted else diagonal), straight + slanted, 0, 0


@kernel
def _describe(
    integral: NDArray[np.int32], boxes: Integers, margin: int, colour_weight: float, root: bool
) -> Floats:
    features = np.empty((len(boxes), LENGTH), np.float32)
    sums = integral.reshape(-1)
    bins = COLOUR_BINS + ORIENTATIONS
    stride = integral.shape[1] * bins
    for index in range(len(boxes)):
        feature = features[index]
        width, height = boxes[index, 2], boxes[index, 3]
        corner = (boxes[index, 1] + margin) * stride + (boxes[index, 0] + margin) * bins
        _add_up(sums, corner, width * bins, height * stride, feature, 0, COLOUR_BINS, 0)
        # Nine blocks of half the side, a quarter of it apart.
        for row in range(3):
            top, bottom = (row * height + 2) >> 2, ((row + 2) * height + 2) >> 2
            for column in range(3):
                left, right = (column * width + 2) >> 2, ((column + 2) * width + 2) >> 2
                # One count in every bin gives a flat picture a feature too.
                _add_up(
                    sums,
                    corner + top * stride + left * bins + COLOUR_BINS,
                    (right - left) * bins,
                    (bottom - top) * stride,
                    feature,
                    COLOUR_BINS + (3 * row + column) * ORIENTATIONS,
                    ORIENTATIONS,
                    1,
                )
        if root:
            for entry in range(LENGTH):
                feature[entry] = np.sqrt(feature[entry])
        _scale(feature[:COLOUR_BINS], colour_weight)
        _scale(feature[COLOUR_BINS:], 1 - colour_weight)
    return features


@kernel
def _add_up(
    sums: NDArray[np.int32],
    corner: int,
    across: int,
    down: int,
    out: Floats,
    start: int,
    count: int,
    floor: int,
) -> None:
    # Unsigned indices spare Numba its test for negative ones, which would stop vectorisation.
    for index in range(count):
        at = corner + index
        out[np.uint64(start + index)] = np.int32(
            sums[np.uint64(at + down + across)]
            - sums[np.uint64(at + down)]
            - sums[np.uint64(at + across)]
            + sums[np.uint64(at)]
            + floor
        )


@kernel
def _scale(vector: Floats, squared_length: float) -> None:
    total = np.float32(0)
    for index in range(len(vector)):
        total += vector[index] * vector[index]
    factor = np.float32(np.sqrt(squared_length / total))
    for index in range(len(vector)):
        vector[index] *= factor
