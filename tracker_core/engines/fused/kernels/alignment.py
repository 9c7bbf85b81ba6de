"""The kernels that compare a square grid of cells with a template of the object.

Positions run from -1/2 to 1/2 across the grid.
"""

import numpy as np

from tracker_core.arrays import Floats
from tracker_core.features.cells import CHANNELS, blank
from tracker_core.numeric.jit import kernel
from tracker_core.numeric.simd import LANES, load, splat, store, total


@kernel
def compare(
    features: Floats,
    templates: Floats,
    weights: Floats,
    first_share: float,
    tuning: tuple[float, float, float],
) -> tuple[tuple[float, float, float], tuple[float, float, float, float]]:
    """The cosines with the first template, the long-term one and the target, and `align` with that.

    `templates` are the first, the long-term and the mixed one. The target is the mixed one, moved
    toward the first by a share that rises to `first_share` as the first matches better.
    """
    first, long_term, mixed = templates[0], templates[1], templates[2]
    first_similarity = similarity(features, first, weights)
    trust = first_share * max(first_similarity, 0.0) ** 2
    target = blank(len(first), len(first))
    for at in range(0, target.size, LANES):
        store(target, at, load(mixed, at) + (load(first, at) - load(mixed, at)) * trust)
    cosines = (
        first_similarity,
        similarity(features, long_term, weights),
        similarity(features, target, weights),
    )
    return cosines, align(features, target, weights, tuning)


@kernel
def similarity(features: Floats, template: Floats, weights: Floats) -> float:
    """The cosine between `features` and `template`, with each cell counted by its weight."""
    shared = own = other = splat(0)
    flat = weights.ravel()
    for half in range(2 * flat.size):
        seen, known = load(features, half * LANES), load(template, half * LANES)
        weighted = seen * flat[half >> 1]
        shared, own = shared + weighted * known, own + weighted * seen
        other = other + known * known * flat[half >> 1]
    return float(total(shared) / np.sqrt(total(own) * total(other) + 1e-6))


@kernel
def align(
    features: Floats, template: Floats, weights: Floats, tuning: tuple[float, float, float]
) -> tuple[float, float, float, float]:
    """How far right and down the object lies, and how much wider and taller it is than `template`.

    This is one Lucas-Kanade step. `tuning` is the `colour_share`, `tolerance` and `damping` of the
    options. Cells that differ much, as under an occluder, count little.
    """
    side, stride = len(features), len(features) * CHANNELS
    sums = np.zeros((side, side, 6), np.float32)
    mean_error = 1e-9
    for row in range(1, side - 1):
        for column in range(1, side - 1):
            xx = xy = yy = xe = ye = ee = splat(0)
            for half in range(2):
                at = row * stride + column * CHANNELS + half * LANES
                share = np.float32(tuning[0] if half else 1)
                across = load(template, at + CHANNELS) - load(template, at - CHANNELS)
                across = across + load(features, at + CHANNELS) - load(features, at - CHANNELS)
                down = load(template, at + stride) - load(template, at - stride)
                down = down + load(features, at + stride) - load(features, at - stride)
                across, down = across * (share * side / 4), down * (share * side / 4)
                error = (load(template, at) - load(features, at)) * share
                xx, xy, yy = xx + across * across, xy + across * down, yy + down * down
                xe, ye, ee = xe + across * error, ye + down * error, ee + error * error
            cell = sums[row, column]
            cell[0], cell[1], cell[2] = total(xx), total(xy), total(yy)
            cell[3], cell[4], cell[5] = total(xe), total(ye), total(ee)
            mean_error += cell[5] / (side - 2) ** 2

    system = np.zeros((4, 5))
    for row in range(1, side - 1):
        for column in range(1, side - 1):
            cell = sums[row, column]
            weight = weights[row, column] / (tuning[1] + cell[5] / mean_error)
            levers = 1.0, 1.0, (column + 0.5) / side - 0.5, (row + 0.5) / side - 0.5
            for first in range(4):
                lever = weight * levers[first]
                system[first, 4] += lever * cell[3 + (first & 1)]
                for second in range(4):
                    system[first, second] += (
                        lever * levers[second] * cell[(first & 1) + (second & 1)]
                    )
    # A direction in which the object has no edges must not move.
    for pair in (0, 2):
        added = tuning[2] * (system[pair, pair] + system[pair + 1, pair + 1]) + 1e-6
        system[pair, pair] += added
        system[pair + 1, pair + 1] += added
    # The system is positive definite, so elimination needs no pivoting.
    for pivot in range(4):
        for other in range(4):
            factor = system[other, pivot] / system[pivot, pivot] if other != pivot else 0.0
            for column in range(5):
                system[other, column] -= factor * system[pivot, column]
    right, down = system[0, 4] / system[0, 0], system[1, 4] / system[1, 1]
    return right, down, system[2, 4] / system[2, 2], system[3, 4] / system[3, 3]


@kernel
def blob(
    foreground: Floats, least: float, inner: float
) -> tuple[float, float, float, float, float]:
    """The centre and the two widths of the cells whose `foreground` is above `least`.

    Last comes the mean foreground within `inner` of the middle, less that of the other cells.
    """
    side = len(foreground)
    mass = x_sum = y_sum = xx = yy = inside = outside = count = 0.0
    for row in range(side):
        y = (row + 0.5) / side - 0.5
        for column in range(side):
            x = (column + 0.5) / side - 0.5
            weight = max(foreground[row, column] - least, 0.0) + 1e-3
            mass, x_sum, y_sum = mass + weight, x_sum + weight * x, y_sum + weight * y
            xx, yy = xx + weight * x * x, yy + weight * y * y
            if max(abs(x), abs(y)) < inner:
                inside, count = inside + foreground[row, column], count + 1
            else:
                outside += foreground[row, column]
    x, y = x_sum / mass, y_sum / mass
    contrast = inside / max(count, 1) - outside / max(side * side - count, 1)
    return x, y, np.sqrt(xx / mass - x * x), np.sqrt(yy / mass - y * y), contrast
