"""Resampling an upright region of a picture, several times faster than a general warp."""

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from tracker_core.arrays import Pixels
from tracker_core.numeric.jit import kernel

_HALVES = np.uint64(0x0080_0080_0080_0080)


@kernel
def resample(
    image: Pixels, x: float, y: float, across: float, down: float, width: int, height: int
) -> Pixels:
    """The region of size `across` by `down` at (x, y), as (height, width, 3).

    The picture's edge is repeated beyond it. Rows are blended first, over the whole region; then
    the three colours of each pixel are blended at once, as 16-bit fields of one 64-bit word.
    """
    rows, row_weights = _taps(y, down, height, len(image))
    columns, weights = _taps(x, across, width, image.shape[1])
    first = np.int64(columns[0, 0])
    span = 3 * (columns[-1, 3] + 1 - first)
    for column in range(width):
        columns[column, 0] -= first
        columns[column, 2] -= first
    line = np.zeros(span // 4 + 3, np.uint64)
    words, blended = as_strided(line, (span // 3 + 1,), (6,)), line.view(np.uint16)
    lines, result = image.reshape(len(image), -1), np.empty((height, width, 3), np.uint8)
    for row in range(height):
        own, shares = rows[row], row_weights[row]
        a, b = lines[own[0], 3 * first :], lines[own[1], 3 * first :]
        c, d = lines[own[2], 3 * first :], lines[own[3], 3 * first :]
        for_a, for_b, for_c, for_d = shares[0], shares[1], shares[2], shares[3]
        for at in range(span):
            summed = a[at] * for_a + b[at] * for_b + c[at] * for_c + d[at] * for_d
            blended[at] = np.uint16(summed + np.uint16(128)) >> np.uint16(8)
        out = result[row]
        for column in range(width):
            word = _between(words, columns[column, 0], weights[column, 1])
            if across > width:
                word += _between(words, columns[column, 2], weights[column, 3]) + _HALVES
            else:
                word += word + _HALVES
            out[column, 0] = word >> np.uint64(8)
            out[column, 1] = word >> np.uint64(24)
            out[column, 2] = word >> np.uint64(40)
    return result


@kernel
def _between(words: NDArray[np.uint64], at: np.uint32, weight: np.uint16) -> np.uint64:
    """128 times the colour that lies `weight` 128ths of the way from pixel `at` to the next."""
    left, right = words[at], words[at + np.uint32(1)]
    return np.uint64((left << np.uint64(7)) + (right - left) * weight)


@kernel
def _taps(
    start: float, length: float, count: int, size: int
) -> tuple[NDArray[np.uint32], NDArray[np.uint16]]:
    """For each of `count` pixels, four sources in order, and their weights out of 256.

    They are two linear samples, the farther apart the more the picture shrinks. Wider weights
    would make the compiler blend rows in wider lanes, at a fraction of the speed.
    """
    step = length / count
    apart = np.sqrt(max(step * step - 1, 0.0)) / 4
    sources, weights = np.empty((count, 4), np.uint32), np.empty((count, 4), np.uint16)
    for index in range(count):
        for tap in range(0, 4, 2):
            place = start + (index + 0.5) * step - 0.5 + (tap - 1) * apart
            place = min(max(place, 0.0), size - 1.0)
            source = int(place)
            weight = int(128 * (place - source) + 0.5)
            sources[index, tap], sources[index, tap + 1] = source, min(source + 1, size - 1)
            weights[index, tap], weights[index, tap + 1] = 128 - weight, weight
    return sources, weights
