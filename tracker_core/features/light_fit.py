"""Fitting the change of light between two pictures of one scene."""

import numpy as np

from tracker_core.arrays import Doubles, Pixels
from tracker_core.numeric.jit import kernel

BURNT_OUT = 250
"""A level above which a pixel may be any amount brighter than it says."""


@kernel
def fit_gain(image: Pixels, model: Pixels, step: int) -> Doubles:
    """The gain, three offsets and the noise under which the model best explains the picture.

    Least squares on a grid of pixels, reweighted ever more sharply against those that do not fit.
    """
    light = np.zeros(5)
    light[0], light[4] = 1.0, 64.0
    for _ in range(8):
        sums = np.zeros((2, 3))
        total = square = product = miss = 0.0
        for y in range(0, image.shape[0], step):
            for x in range(0, image.shape[1], step):
                error = 0.0
                for c in range(3):
                    error += abs(image[y, x, c] - light[0] * model[y, x, c] - light[1 + c]) / 3
                weight = 1 / (1 + (error / (2 * light[4] + 1)) ** 2) ** 2
                if max(image[y, x, 1], model[y, x, 1]) > BURNT_OUT:
                    weight *= 0.01
                total += weight
                miss += weight * error
                for c in range(3):
                    sums[0, c] += weight * model[y, x, c]
                    sums[1, c] += weight * image[y, x, c]
                    square += weight * model[y, x, c] * model[y, x, c]
                    product += weight * model[y, x, c] * image[y, x, c]
        for c in range(3):
            square -= sums[0, c] ** 2 / total
            product -= sums[0, c] * sums[1, c] / total
        # A flat background cannot tell gain from offset; the pull toward 1 settles it.
        light[0] = max((product + 10 * total) / (square + 10 * total), 0.0)
        for c in range(3):
            light[1 + c] = (sums[1, c] - light[0] * sums[0, c]) / total
        light[4] = miss / total
    return light
