"""What the papers' two engines share: where to search, and how to read a map of scores."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from tracker_core.arrays import Arrays, Floats, Integers
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.engines.search_options import SearchOptions
from tracker_core.frame import Frame
from tracker_core.numeric.jit import kernel
from tracker_core.values import Box

_SMALLEST_SIDE = 4.0
_LEAST_INSIDE = 0.1
_AROUND = (0, 0), (-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (1, -1), (-1, 1)


def search_box(model: Arrays, prediction: Prediction, options: SearchOptions) -> Box:
    """Where to centre the search. After a miss, every other search is around the last sighting."""
    box, last = prediction.box, prediction.last
    if prediction.unseen > 0 and prediction.roam:
        model["searches"] += 1
        turn, beside = divmod(int(model["searches"][0]), 2)
        if not beside:
            return box
        across, down = _AROUND[turn % len(_AROUND)]
        step = 1.5 * options.reach * math.sqrt(box.width * box.height)
        return Box(last.x + across * step, last.y + down * step, box.width, box.height)
    x, y = (box.x - last.x) * options.momentum, (box.y - last.y) * options.momentum
    return Box(last.x + x, last.y + y, box.width, box.height)


def search_scale(
    frame: Frame, box: Box, score: Callable[[Box], float], options: SearchOptions
) -> Box:
    """`box`, moved some way toward the size and the shape that score best."""
    if not options.scale_rate and not options.aspect_rate:
        return box
    step, own = 1 + options.scale_step, score(box)

    def factor(rate: float, down: float) -> float:
        if not rate:
            return 1.0
        less, more = score(grown(box, 1 / step, 1 / down)), score(grown(box, step, down))
        return math.pow(step, rate * _summit(less, own, more))

    size, shape = factor(options.scale_rate, step), factor(options.aspect_rate, 1 / step)
    new = grown(box, size * shape, size / shape)
    too_small = min(new.width, new.height) < min(_SMALLEST_SIDE, box.width, box.height)
    too_large = new.width > max(frame.width, box.width) or new.height > max(
        frame.height, box.height
    )
    return box if too_small or too_large else new


def grown(box: Box, across: float, down: float) -> Box:
    """`box` scaled about its centre."""
    return Box.around(*box.centre, box.width * across, box.height * down)


def sighting(frame: Frame, box: Box, oddness: float, limit: float, visibility: float) -> Sighting:
    """Found if `box` is in the frame, and differs from the object's look by less than `limit`."""
    x, y = box.centre
    inside = min(
        (min(x, frame.width - x) + box.width / 2) / min(box.width, frame.width),
        (min(y, frame.height - y) + box.height / 2) / min(box.height, frame.height),
    )
    if inside <= _LEAST_INSIDE:
        return Sighting(box, False, 0.0, 0.0, 0.0)
    confidence = 1 / (1 + (max(oddness, 0.0) / limit) ** 4)
    return Sighting(box, oddness < limit, confidence, confidence, visibility)


def refine(scores: Floats, x: int, y: int) -> tuple[float, float]:
    """The peak at `scores[y, x]`, to a fraction of a step, measured from the map's centre."""
    rows, columns = scores.shape
    across = _summit(*scores[y, x - 1 : x + 2].tolist()) if 0 < x < columns - 1 else 0.0
    down = _summit(*scores[y - 1 : y + 2, x].tolist()) if 0 < y < rows - 1 else 0.0
    return x + across - (columns - 1) / 2, y + down - (rows - 1) / 2


def nearness(x: float, y: float, box: Box, options: SearchOptions) -> float:
    """From 1 for no move to 0 for a long one. `x` and `y` are in the box's widths and heights."""
    aspect = box.width / box.height
    return 1 / (1 + (x * x * aspect + y * y / aspect) / options.pull_radius**2)


def peaks(scores: Floats, side: int, box: Box, options: SearchOptions) -> list[list[int]]:
    """x and y of the highest local maxima, when `pull` is added for nearness to the centre.

    The object is `side` steps of the map each way.
    """
    aspect, fall = box.width / box.height, (side * options.pull_radius) ** -2
    found = _peaks(scores, options.shortlist, fall * aspect, fall / aspect, options.pull)
    return cast(list[list[int]], found.tolist())


@kernel
def _peaks(scores: Floats, count: int, across: float, down: float, pull: float) -> Integers:
    rows, columns = scores.shape
    places = np.empty((count + 1, 2), np.int64)
    heights = np.empty(count + 1)
    size = 0
    for y in range(rows):
        for x in range(columns):
            away = across * (x - (columns - 1) / 2) ** 2 + down * (y - (rows - 1) / 2) ** 2
            height = scores[y, x] + pull / (1 + away)
            if size == count and height <= heights[size - 1]:
                continue
            highest = True
            for row in range(max(y - 1, 0), min(y + 2, rows)):
                for column in range(max(x - 1, 0), min(x + 2, columns)):
                    highest &= scores[row, column] <= scores[y, x]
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


def _summit(before: float, at: float, after: float) -> float:
    """Where, from -1 to 1, the parabola through three evenly spaced scores is highest."""
    bend = 2 * at - before - after
    if bend <= 1e-9:
        return 0.0 if max(before, after) <= at else math.copysign(1, after - before)
    return min(max((after - before) / (2 * bend), -1.0), 1.0)
