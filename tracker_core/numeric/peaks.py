"""Picking the peaks of a response map, and placing them to a fraction of a step."""

import numpy as np

from tracker_core.arrays import Floats, Integers
from tracker_core.numeric.jit import kernel


@kernel
def vertex(before: float, middle: float, after: float, limit: float) -> float:
    """Where the parabola through three evenly spaced responses peaks, within ±`limit` steps.

    It is 0 if the parabola has no maximum.
    """
    bend = 2 * middle - before - after
    return min(max((after - before) / (2 * bend), -limit), limit) if bend > 1e-9 else 0.0


@kernel
def highest_peaks(
    responses: Floats, count: int, across: float, down: float, bonus: float
) -> Integers:
    """(at most `count`, 2) x and y of the highest local maxima, the highest first.

    A peak at (dx, dy) from the centre is raised by `bonus / (1 + across * dx² + down * dy²)`.
    """
    rows, columns = responses.shape
    places = np.empty((count + 1, 2), np.int64)
    heights = np.empty(count + 1)
    size = 0
    for y in range(rows):
        for x in range(columns):
            away = across * (x - (columns - 1) / 2) ** 2 + down * (y - (rows - 1) / 2) ** 2
            height = responses[y, x] + bonus / (1 + away)
            if size == count and height <= heights[size - 1]:
                continue
            highest = True
            for row in range(max(y - 1, 0), min(y + 2, rows)):
                for column in range(max(x - 1, 0), min(x + 2, columns)):
                    highest &= responses[row, column] <= responses[y, x]
            if not highest:
                continue
            at = size
            while at > 0 and heights[at - 1] < height:
                heights[at] = heights[at - 1]
                places[at, 0], places[at, 1] = places[at - 1, 0], places[at - 1, 1]
                at -= 1
            heights[at], places[at, 0], places[at, 1] = height, x, y
            size = min(size + 1, count)
    return places[:size]
