"""What the papers' two engines share: where to search, and how to read a response map."""

import math
from collections.abc import Callable
from typing import cast

from tracker_core.arrays import Floats
from tracker_core.engines.protocol import Prediction
from tracker_core.engines.search_options import SearchOptions
from tracker_core.frame import Frame
from tracker_core.geometry import grown
from tracker_core.numeric.peaks import highest_peaks, vertex
from tracker_core.values import Box

_SWEEP = (0, 0), (-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1), (1, -1), (-1, 1)
"""The places around a missed object's last one that are searched in turn."""


def is_sweep(prediction: Prediction) -> bool:
    """Whether this search is for a missed object, and may leave the predicted place."""
    return prediction.unseen > 0 and prediction.global_search


def search_box(prediction: Prediction, sweeps: int, options: SearchOptions) -> Box:
    """Where to centre the search, given how many `sweeps` have been made for the object before.

    Sweeps alternate between the predicted place and the surroundings of the last sighting.
    """
    box, last = prediction.box, prediction.last
    if is_sweep(prediction):
        place, at_prediction = divmod(sweeps, 2)
        if at_prediction:
            return box
        across, down = _SWEEP[place % len(_SWEEP)]
        step = options.sweep_step * options.reach * math.sqrt(box.width * box.height)
        return Box(last.x + across * step, last.y + down * step, box.width, box.height)
    x, y = (box.x - last.x) * options.momentum, (box.y - last.y) * options.momentum
    return Box(last.x + x, last.y + y, box.width, box.height)


def search_scale(
    frame: Frame, box: Box, score: Callable[[Box], float], options: SearchOptions
) -> Box:
    """`box`, moved some way toward the size and the aspect ratio that score best."""
    if not options.scale_rate and not options.aspect_rate:
        return box
    step, own = 1 + options.scale_step, score(box)

    def factor(rate: float, down: float) -> float:
        if not rate:
            return 1.0
        less, more = score(grown(box, 1 / step, 1 / down)), score(grown(box, step, down))
        return math.pow(step, rate * _best_offset(less, own, more))

    size, aspect = factor(options.scale_rate, step), factor(options.aspect_rate, 1 / step)
    new = grown(box, size * aspect, size / aspect)
    too_small = min(new.width, new.height) < min(options.smallest_side, box.width, box.height)
    too_wide = new.width > max(frame.width, box.width)
    too_high = new.height > max(frame.height, box.height)
    return box if too_small or too_wide or too_high else new


def is_inside(frame: Frame, box: Box, options: SearchOptions) -> bool:
    """Whether enough of `box` is in the frame for an object to be found there."""
    x, y = box.centre
    across = (min(x, frame.width - x) + box.width / 2) / min(box.width, frame.width)
    down = (min(y, frame.height - y) + box.height / 2) / min(box.height, frame.height)
    return min(across, down) > options.least_inside


def confidence(error: float, limit: float) -> float:
    """From 1 for a box with no appearance `error`, through 0.5 at the `limit` for finding it."""
    return 1 / (1 + (max(error, 0.0) / limit) ** 4)


def refine(responses: Floats, x: int, y: int) -> tuple[float, float]:
    """The peak at `responses[y, x]`, to a fraction of a step, measured from the map's centre."""
    rows, columns = responses.shape
    across = _best_offset(*responses[y, x - 1 : x + 2].tolist()) if 0 < x < columns - 1 else 0.0
    down = _best_offset(*responses[y - 1 : y + 2, x].tolist()) if 0 < y < rows - 1 else 0.0
    return x + across - (columns - 1) / 2, y + down - (rows - 1) / 2


def motion_prior(x: float, y: float, box: Box, options: SearchOptions) -> float:
    """What a candidate gains for lying `x` widths and `y` heights of `box` from the prediction."""
    aspect = box.width / box.height
    return options.pull * (1 / (1 + (x * x * aspect + y * y / aspect) / options.pull_radius**2))


def shortlist(responses: Floats, side: int, box: Box, options: SearchOptions) -> list[list[int]]:
    """x and y of the highest peaks of a response map, with the motion prior added.

    The map is centred on `box`, which spans `side` of its steps each way.
    """
    aspect, fall = box.width / box.height, (side * options.pull_radius) ** -2
    peaks = highest_peaks(responses, options.shortlist, fall * aspect, fall / aspect, options.pull)
    return cast(list[list[int]], peaks.tolist())


def _best_offset(before: float, middle: float, after: float) -> float:
    """Where, from -1 to 1, three evenly spaced scores are highest, even if they have no peak."""
    if 2 * middle - before - after <= 1e-9 and max(before, after) > middle:
        return math.copysign(1, after - before)
    return vertex(before, middle, after, 1.0)
