"""Resampling an upright region of a picture, several times faster than a general warp."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from tracker_core.arrays import Integers, Pixels
from tracker_core.compiled import kernel

_HALVES = np.uint64(0x0080_0080_0080_0080)


@kernel
def resample(
    image: Pixels, x: float, y: float, across: float, down: float, width: int, height: int
) -> Pixels:
    """The region of size `across` by `down` at (x, y), as (height, width, 3).

    The picture's edge is repeated beyond it. Rows are blended first, over the whole region; then
    the three colours of each pixel are blended at once, as 16-bit fields of one 64-bit word.
    """
    rows, columns = _taps(y, down, height, len(image)), _taps(x, across, width, image.shape[1])
    first = columns[0, 0]
    span = 3 * (columns[-1, 3] + 1 - first)
    columns[:, :4] -= first
    line = np.zeros(span // 4 + 2, np.uint64)
    words, blended = as_strided(line, (span // 3,), (6,)), line.view(np.uint16)
    lines, taps = image.reshape(len(image), -1), columns.view(np.uint64)
    result = np.empty((height, width, 3), np.uint8)
    for row in range(height):
        own = rows[row]
        a, b = lines[own[0], 3 * first :], lines[own[1], 3 * first :]
        c, d = lines[own[2], 3 * first :], lines[own[3], 3 * first :]
        for_a, for_b, for_c, for_d = own[4], own[5], own[6], own[7]
        for at in range(span):
            summed = a[at] * for_a + b[at] * for_b + c[at] * for_c + d[at] * for_d + 128
            blended[at] = np.uint16(summed) >> 8
        out = result[row]
        for column in range(width):
            word = _HALVES
            for tap in range(4):
                word += words[taps[column, tap]] * taps[column, 4 + tap]
            out[column, 0] = word >> np.uint64(8)
            out[column, 1] = word >> np.uint64(24)
            out[column, 2] = word >> np.uint64(40)
    return result


@kernel
def _taps(start: float, length: float, count: int, size: int) -> Integers:
    """For each of `count` pixels, four sources in order, then their weights out of 256.

    They are two linear samples, the farther apart the more the picture shrinks.
    """
    step = length / count
    apart = np.sqrt(max(step * step - 1, 0.0)) / 4
    taps = np.empty((count, 8), np.int64)
    for index in range(count):
        for side in range(2):
            place = start + (index + 0.5) * step - 0.5 + (2 * side - 1) * apart
            place = min(max(place, 0.0), size - 1.0)
            source = int(place)
            weight = int(128 * (place - source) + 0.5)
            taps[index, 2 * side], taps[index, 2 * side + 1] = source, min(source + 1, size - 1)
            taps[index, 4 + 2 * side], taps[index, 5 + 2 * side] = 128 - weight, weight
    return taps
