"""An object's colours: a palette of its scene, and each colour's foreground probability."""

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Floats, Pixels
from tracker_core.numeric.jit import kernel
from tracker_core.numeric.simd import LANES

COLOURS = LANES - 1
"""The palette leaves one of a vector's lanes for the foreground probability."""
LUMA_BINS, CHROMA_BINS = 16, 11
BINS = LUMA_BINS * CHROMA_BINS**2

_FULL = 65535
_RARE = 3e-4 * _FULL
_LEAST_SPREAD = 4.0
_PALETTE_SAMPLES = 400


@kernel
def luma_chroma(patch: Pixels) -> Floats:
    """(3, height / 2, width / 2): luma, and blue and red less luma, of each 2×2 pixels.

    The patch's outermost pixels are left out, as they are from its gradients.
    """
    height, width = patch.shape[0] // 2 - 1, patch.shape[1] // 2 - 1
    result = np.empty((3, height, width), np.float32)
    rows = patch.reshape(len(patch), -1)
    sums = np.empty(6 * width, np.float32)
    for row in range(height):
        upper, lower = rows[2 * row + 1, 3:], rows[2 * row + 2, 3:]
        for index in range(6 * width):
            sums[index] = np.float32(upper[index]) + np.float32(lower[index])
        lumas, blues, reds = result[0, row], result[1, row], result[2, row]
        for column in range(width):
            at = 6 * column
            blue, red = sums[at] + sums[at + 3], sums[at + 2] + sums[at + 5]
            luma = (blue + red) * np.float32(0.25) + (sums[at + 1] + sums[at + 4]) * np.float32(0.5)
            lumas[column] = luma * np.float32(0.25)
            blues[column] = (blue - luma) * np.float32(0.25)
            reds[column] = (red - luma) * np.float32(0.25)
    return result


@kernel
def bin_numbers(colours: Floats, chroma_step: float) -> NDArray[np.int32]:
    """The histogram bin of each pixel that `luma_chroma` gave."""
    bins = np.empty(colours.shape[1:], np.int32)
    flat, planes = bins.ravel(), colours.reshape(3, -1)
    lumas, blues, reds = planes[0], planes[1], planes[2]
    factor, middle = np.float32(1 / chroma_step), np.float32(CHROMA_BINS / 2)
    least, most = np.float32(0), np.float32(CHROMA_BINS - 1)
    for index in range(flat.size):
        luma = np.int32(lumas[index] * np.float32(LUMA_BINS / 256))
        blue = np.int32(min(max(blues[index] * factor + middle, least), most))
        red = np.int32(min(max(reds[index] * factor + middle, least), most))
        flat[index] = (luma * CHROMA_BINS + blue) * CHROMA_BINS + red
    return bins


@kernel
def choose_palette(colours: Floats, luma_weight: float, blur: float) -> Floats:
    """(4, LANES): the k-means of `luma_chroma` pixels in the first three rows, then two scales.

    The scales, for luma and for chroma, make 1 the distance at which a colour counts little.
    """
    planes = colours.reshape(3, -1)
    stride = max(planes.shape[1] // _PALETTE_SAMPLES, 1)
    count = planes.shape[1] // stride
    palette = np.zeros((4, LANES), np.float32)
    gaps, owners = np.full(count, np.inf), np.zeros(count, np.int64)
    far, spread = count // 2, 0.0
    for step in range(4 * COLOURS):
        slot = step % COLOURS
        # The first round seeds each colour at the sample farthest from those before it.
        luma = blue = red = members = 0.0
        for index in range(count):
            if index == far if step < COLOURS else owners[index] == slot:
                at = index * stride
                luma, blue, red = luma + planes[0, at], blue + planes[1, at], red + planes[2, at]
                members += 1
        if members:
            luma, blue, red = luma / members, blue / members, red / members
            palette[0, slot], palette[1, slot], palette[2, slot] = luma, blue, red
        spread = 0.0
        for index in range(count):
            at = index * stride
            gap = (luma_weight * (planes[0, at] - palette[0, slot])) ** 2
            gap += (planes[1, at] - palette[1, slot]) ** 2 + (planes[2, at] - palette[2, slot]) ** 2
            if gap < gaps[index] or owners[index] == slot:
                gaps[index], owners[index] = gap, slot
            far = index if gaps[index] > gaps[far] else far
            spread += gaps[index]
    reach = 4 * blur * np.sqrt(spread / count + _LEAST_SPREAD**2)
    palette[3, 0], palette[3, 1] = luma_weight / reach, 1 / reach
    return palette


@kernel
def count_colours(
    histograms: NDArray[np.uint16],
    bins: NDArray[np.int32],
    box: tuple[float, float, float, float],
    surround: float,
    rate: float,
) -> None:
    """Move the (2, BINS) histograms of object and background toward those of this picture.

    `box` is the object's centre and half its size, in elements of `bins`. Its middle counts most.
    """
    x, y, half_width, half_height = box
    counts = np.zeros((2, BINS), np.float32)
    inside = outside = 1e-6
    for row in range(bins.shape[0]):
        down = abs(row - y) / half_height
        for column in range(bins.shape[1] if down < surround else 0):
            across = abs(column - x) / half_width
            if max(across, down) < 1:
                weight = (1 - across * across) * (1 - down * down)
                counts[0, bins[row, column]] += weight
                inside += weight
            elif across < surround:
                counts[1, bins[row, column]] += 1
                outside += 1
    for side, total in enumerate((inside, outside)):
        kept, added = np.float32(1 - rate), np.float32(rate * _FULL / total)
        for index in range(BINS):
            histograms[side, index] = kept * histograms[side, index] + added * counts[side, index]


@kernel
def foreground_probability(histograms: NDArray[np.uint16], unseen: float) -> Floats:
    """For each bin, the chance that a pixel in it is the object's. Empty bins get `unseen`."""
    chances = np.empty(BINS, np.float32)
    for index in range(BINS):
        own, other = np.float32(histograms[0, index]), np.float32(histograms[1, index])
        chances[index] = (own + np.float32(_RARE * unseen)) / (own + other + np.float32(_RARE))
    return chances


@kernel
def bhattacharyya(histograms: NDArray[np.uint16], others: NDArray[np.uint16]) -> float:
    """The Bhattacharyya coefficient of two objects' histograms."""
    shared = np.float32(0)
    for index in range(BINS):
        shared += np.sqrt(np.float32(histograms[0, index]) * np.float32(others[0, index]))
    return float(shared / _FULL)


@kernel
def box_similarity(
    histograms: NDArray[np.uint16], bins: NDArray[np.int32], box: tuple[float, float, float, float]
) -> float:
    """The Bhattacharyya coefficient between an object's colours and those that `count_colours`
    would count inside `box`."""
    x, y, half_width, half_height = box
    counts, inside = np.zeros(BINS, np.float32), 1e-6
    left, right = max(int(x - half_width), 0), min(int(x + half_width) + 1, bins.shape[1])
    for row in range(max(int(y - half_height), 0), min(int(y + half_height) + 1, len(bins))):
        down = max(1 - ((row - y) / half_height) ** 2, 0.0)
        for column in range(left, right):
            weight = max(1 - ((column - x) / half_width) ** 2, 0.0) * down
            counts[bins[row, column]] += weight
            inside += weight
    shared = np.float32(0)
    for index in range(BINS):
        shared += np.sqrt(counts[index] * np.float32(histograms[0, index]))
    return float(shared / np.sqrt(inside * _FULL))


def colourful_share(histograms: NDArray[np.uint16]) -> float:
    """The share of the pixels in these histograms that are not grey."""
    counts = histograms.reshape(-1, CHROMA_BINS, CHROMA_BINS)
    return 1 - float(
        counts[:, CHROMA_BINS // 2, CHROMA_BINS // 2].sum() / max(float(counts.sum()), 1)
    )
