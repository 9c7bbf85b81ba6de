"""The vote map (Dai et al., section 2.2): every patch votes for every position of the object."""

import numpy as np

from tracker_core.appearance.patches import NOISE
from tracker_core.arrays import Floats, Pixels
from tracker_core.numeric.jit import kernel
from tracker_core.numeric.simd import LANES, larger, load, smaller, splat, store


@kernel
def vote_map(
    region: Pixels,
    templates: Floats,
    grid: int,
    voters: int,
    variances: Floats,
    contrast_weight: float,
) -> Floats:
    """The mean of the best `voters` patches' votes, for each place of the object in `region`.

    `templates` is (parts, size, size), of zero mean and unit length. Here a patch is coded by one
    template, for which eq. 3 needs no solver: the vote is their squared product. It falls, as in
    `PartCoder.evaluate`, where the patch's variance departs from its entry in `variances`.
    """
    parts, size, _ = templates.shape
    height, width = region.shape
    rows, columns = height - grid * size + 1, width - grid * size + 1
    stride = width + LANES  # The last vector of a row runs past its end.
    pixels = np.zeros((height, stride), np.float32)
    for y in range(height):
        for x in range(width):
            pixels[y, x] = region[y, x] - 128.0
    energies = _energies(pixels, size)
    votes = np.empty((rows, columns), np.float32)
    best = np.empty((voters, LANES), np.float32)
    for y in range(rows):
        for x in range(0, columns, LANES):
            for rank in range(voters):
                store(best, rank * LANES, splat(0))
            for part in range(parts):
                corner = (y + part // grid * size) * stride + x + part % grid * size
                template, even, odd = templates[part], splat(0), splat(0)
                for row in range(0, size, 2):
                    at = corner + row * stride
                    for column in range(size):
                        even = even + load(pixels, at + column) * template[row, column]
                        odd = odd + load(pixels, at + stride + column) * template[row + 1, column]
                match = larger(splat(0), even + odd)
                energy = load(energies, corner)
                change = energy - variances[part] * size * size
                weight = contrast_weight / (4 * variances[part] * size * size)
                vote = match * match / (energy + change * change * weight)
                for rank in range(voters):
                    held = load(best, rank * LANES)
                    store(best, rank * LANES, larger(held, vote))
                    vote = smaller(held, vote)
            for rank in range(1, voters):
                store(best, 0, load(best, 0) + load(best, rank * LANES))
            for lane in range(min(LANES, columns - x)):
                votes[y, x + lane] = best[0, lane] / voters
    return votes


@kernel
def _energies(pixels: Floats, size: int) -> Floats:
    """The squared length, less its mean, of the patch whose corner is at each pixel."""
    height, stride = pixels.shape
    energies = np.zeros((height, stride), np.float32)
    sums = np.zeros((2, stride + LANES + size), np.float32)
    second = sums.shape[1]
    for y in range(height):
        for x in range(stride):
            entering, leaving = pixels[y, x], pixels[y - size, x] if y >= size else np.float32(0)
            sums[0, x] += entering - leaving
            sums[1, x] += entering * entering - leaving * leaving
        if y < size - 1:
            continue
        for step in range(0, stride, LANES):
            x = min(step, stride - LANES)
            total, squares = splat(0), splat(0)
            for column in range(size):
                total = total + load(sums, x + column)
                squares = squares + load(sums, second + x + column)
            energy = larger(squares - total * total / size**2, 0) + NOISE * size**2
            store(energies, (y - size + 1) * stride + x, energy)
    return energies
