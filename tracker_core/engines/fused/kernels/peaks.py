"""From a map of responses to the peaks that are worth verifying."""

import numpy as np

from tracker_core.arrays import Floats
from tracker_core.numeric.jit import kernel
from tracker_core.numeric.peaks import vertex


@kernel
def add_foreground(scores: Floats, foreground: Floats, weight: float) -> Floats:
    """`scores`, plus `weight` times the `foreground` under the filter less that of the map."""
    rows, columns = scores.shape
    height, width = len(foreground) - rows + 1, foreground.shape[1] - columns + 1
    narrowed, result = np.zeros((len(foreground), columns), np.float32), np.empty_like(scores)
    mean = 0.0
    for row in range(len(foreground)):
        out = narrowed[row]
        for offset in range(width):
            share, source = _arch(offset, width), foreground[row, offset:]
            for column in range(columns):
                out[column] += share * source[column]
        for column in range(columns):
            mean += out[column]
    for row in range(rows):
        out, source, level = result[row], scores[row], np.float32(weight * mean / narrowed.size)
        for column in range(columns):
            out[column] = source[column] - level
        for offset in range(height):
            share, source = np.float32(weight) * _arch(offset, height), narrowed[row + offset]
            for column in range(columns):
                out[column] += share * source[column]
    return result


@kernel
def _arch(index: int, count: int) -> np.float32:
    """Weights on a parabola, which add up to about 1."""
    return np.float32(1.5 * (1 - ((2 * index + 1) / count - 1) ** 2) / count)


@kernel
def inner_maximum(scores: Floats, rim: int) -> float:
    """The highest score that is not within `rim` positions of the map's edge."""
    best = -np.inf
    for y in range(rim, scores.shape[0] - rim):
        for x in range(rim, scores.shape[1] - rim):
            best = max(best, float(scores[y, x]))
    return best


@kernel
def two_peaks(
    scores: Floats, sigma: float, floor: float, apart: float
) -> tuple[tuple[float, float, float], tuple[float, float, float]]:
    """The x, y and score of the best position, and of the best peak that is `apart` from it.

    Scores are multiplied by a motion prior: a Gaussian of `sigma` cells about the middle, which
    sinks to `floor`.
    """
    rows, columns = scores.shape
    prior = np.empty(max(rows, columns), np.float32)
    for index in range(len(prior)):
        prior[index] = np.exp(-0.5 * ((index - len(prior) // 2) / sigma) ** 2)
    found = np.zeros((2, 3))
    for rank in range(2):
        best, best_x, best_y = -np.inf, columns // 2, rows // 2
        for y in range(rows):
            for x in range(columns):
                score = scores[y, x]
                weighted = (max(score, 0) + 1e-4) * (floor + (1 - floor) * prior[x] * prior[y])
                if weighted <= best:
                    continue
                if rank and (
                    (x - found[0, 0]) ** 2 + (y - found[0, 1]) ** 2 < apart * apart
                    or score < max(scores[y, max(x - 1, 0)], scores[y, min(x + 1, columns - 1)])
                    or score < max(scores[max(y - 1, 0), x], scores[min(y + 1, rows - 1), x])
                ):
                    continue
                best, best_x, best_y = weighted, x, y
        found[rank, 0], found[rank, 1], found[rank, 2] = best_x, best_y, max(best, 0.0)
        middle = scores[best_y, best_x]
        if 0 < best_x < columns - 1:
            left, right = scores[best_y, best_x - 1], scores[best_y, best_x + 1]
            found[rank, 0] += vertex(left, middle, right, 0.5)
        if 0 < best_y < rows - 1:
            above, below = scores[best_y - 1, best_x], scores[best_y + 1, best_x]
            found[rank, 1] += vertex(above, middle, below, 0.5)
    return (found[0, 0], found[0, 1], found[0, 2]), (found[1, 0], found[1, 1], found[1, 2])
