"""From a map of responses to the few places that are worth a closer look."""

import numpy as np

from tracker_core.arrays import Doubles, Floats
from tracker_core.numeric.jit import kernel


@kernel
def add_colour(scores: Floats, belongs: Floats, weight: float) -> Floats:
    """`scores`, plus how much more the colours under the filter belong than those of the view."""
    rows, columns = scores.shape
    height, width = len(belongs) - rows + 1, belongs.shape[1] - columns + 1
    narrowed, result = np.zeros((len(belongs), columns), np.float32), np.empty_like(scores)
    mean = 0.0
    for row in range(len(belongs)):
        line = narrowed[row]
        for offset in range(width):
            share, source = _arch(offset, width), belongs[row, offset:]
            for column in range(columns):
                line[column] += share * source[column]
        for column in range(columns):
            mean += line[column]
    for row in range(rows):
        line, source, level = result[row], scores[row], np.float32(weight * mean / narrowed.size)
        for column in range(columns):
            line[column] = source[column] - level
        for offset in range(height):
            share, source = np.float32(weight) * _arch(offset, height), narrowed[row + offset]
            for column in range(columns):
                line[column] += share * source[column]
    return result


@kernel
def _arch(index: int, count: int) -> np.float32:
    """Weights on a parabola, which add up to about 1."""
    return np.float32(1.5 * (1 - ((2 * index + 1) / count - 1) ** 2) / count)


@kernel
def best_places(scores: Floats, spread: float, floor: float, apart: float) -> Doubles:
    """Rows of x, y and merit for the best place, and for the best summit that is `apart` from it.

    A place's merit is its score, times a bell of width `spread` about the middle that sinks to
    `floor`.
    """
    rows, columns = scores.shape
    bell = np.empty(max(rows, columns), np.float32)
    for index in range(len(bell)):
        bell[index] = np.exp(-0.5 * ((index - len(bell) // 2) / spread) ** 2)
    found = np.zeros((2, 3))
    for rank in range(2):
        best, best_x, best_y = -np.inf, columns // 2, rows // 2
        for y in range(rows):
            for x in range(columns):
                score = scores[y, x]
                merit = (max(score, 0) + 1e-4) * (floor + (1 - floor) * bell[x] * bell[y])
                if merit <= best:
                    continue
                if rank and (
                    (x - found[0, 0]) ** 2 + (y - found[0, 1]) ** 2 < apart * apart
                    or score < max(scores[y, max(x - 1, 0)], scores[y, min(x + 1, columns - 1)])
                    or score < max(scores[max(y - 1, 0), x], scores[min(y + 1, rows - 1), x])
                ):
                    continue
                best, best_x, best_y = merit, x, y
        found[rank, 0], found[rank, 1], found[rank, 2] = best_x, best_y, max(best, 0.0)
        middle = scores[best_y, best_x]
        if 0 < best_x < columns - 1:
            found[rank, 0] += _summit(
                scores[best_y, best_x - 1], middle, scores[best_y, best_x + 1]
            )
        if 0 < best_y < rows - 1:
            found[rank, 1] += _summit(
                scores[best_y - 1, best_x], middle, scores[best_y + 1, best_x]
            )
    return found


@kernel
def _summit(before: float, middle: float, after: float) -> float:
    """Where the parabola through three neighbours is highest, within half a step."""
    bend = 2 * middle - before - after
    return min(max((after - before) / (2 * bend), -0.5), 0.5) if bend > 1e-9 else 0.0
