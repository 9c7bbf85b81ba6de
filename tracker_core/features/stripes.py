"""Colour histograms of horizontal stripes, the classic feature of person re-identification."""

import numpy as np

from tracker_core.arrays import Floats
from tracker_core.features.colours import luma_chroma
from tracker_core.frame import Frame
from tracker_core.numeric.jit import kernel
from tracker_core.values import Box

STRIPES, LUMA_BINS, CHROMA_BINS = 4, 8, 9
LENGTH = STRIPES * LUMA_BINS * CHROMA_BINS**2

_WIDTH, _HEIGHT = 34, 66
_BLACK = 12.0
"""Luma is binned by the logarithm of itself plus this, which tells dark clothes apart."""


def stripe_histograms(frame: Frame, region: Box, chroma_step: float) -> Floats:
    """The roots of the histograms of `region`, as one unit vector.

    The product of two such vectors is the stripes' mean Bhattacharyya coefficient.
    """
    return _histograms(luma_chroma(frame.patch(region, _WIDTH, _HEIGHT)), chroma_step)


@kernel
def _histograms(planes: Floats, chroma_step: float) -> Floats:
    """Each pixel is shared among its eight nearest bins. The middle columns count most."""
    _, rows, columns = planes.shape
    counts, total = np.zeros(LENGTH, np.float32), 0.0
    luma_scale = (LUMA_BINS - 1) / np.log(1 + 256 / _BLACK)
    middle, last = (CHROMA_BINS - 1) / 2, CHROMA_BINS - 1.001
    for row in range(rows):
        stripe = row * STRIPES // rows
        for column in range(columns):
            weight = (1 - (2 * (column + 1) / (columns + 1) - 1) ** 2) ** 2
            luma = np.log(1 + planes[0, row, column] / _BLACK) * luma_scale
            blue = min(max(planes[1, row, column] / chroma_step + middle, 0.0), last)
            red = min(max(planes[2, row, column] / chroma_step + middle, 0.0), last)
            total += weight
            for y in range(int(luma), int(luma) + 2):
                for u in range(int(blue), int(blue) + 2):
                    for v in range(int(red), int(red) + 2):
                        share = (1 - abs(luma - y)) * (1 - abs(blue - u)) * (1 - abs(red - v))
                        at = ((stripe * LUMA_BINS + y) * CHROMA_BINS + u) * CHROMA_BINS + v
                        counts[at] += weight * share
    for at in range(LENGTH):
        counts[at] = np.sqrt(counts[at] / total)
    return counts
