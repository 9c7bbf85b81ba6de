"""A picture as a grid of cells, each with sixteen channels of edges and sixteen of colours.

A cell gathers the pixels within one step of its centre, the nearer the more. So a grid of n cells
takes n + 1 steps of pixels, and one pixel more all round for the gradients.
"""

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Floats, Pixels
from tracker_core.compiled import kernel
from tracker_core.features.colours import COLOURS
from tracker_core.lanes import LANES, Lanes, larger, load, smaller, splat, store, total

CHANNELS = 2 * LANES

_SIGNED, _UNSIGNED = 10, 6
_ANGLES = np.r_[np.arange(_SIGNED) * 2 * np.pi / _SIGNED, np.arange(_UNSIGNED) * np.pi / _UNSIGNED]
_CUTOFFS = np.cos(1.2 * np.repeat([2 * np.pi / _SIGNED, np.pi / _UNSIGNED], [_SIGNED, _UNSIGNED]))
_MIRRORS = np.repeat([1, -1], [_SIGNED, _UNSIGNED])
# Scaled so that an edge in a lane's own direction gives that lane its whole strength.
_DIRECTIONS = np.array(
    [*(np.array([np.cos(_ANGLES), np.sin(_ANGLES), _CUTOFFS]) / (1 - _CUTOFFS)), _MIRRORS],
    np.float32,
)
_IN_PALETTE = (np.arange(LANES) < COLOURS).astype(np.float32)


@kernel
def blank(rows: int, columns: int) -> Floats:
    """A zeroed grid whose cells start on cache lines, which halves the cost of reading them."""
    size = rows * columns * CHANNELS
    memory = np.zeros(size + LANES, np.float32)
    skip = (LANES - np.int64(memory.ctypes.data) // 4 % LANES) % LANES
    return memory[skip : skip + size].reshape(rows, columns, CHANNELS)


@kernel
def describe(
    patch: Pixels,
    step: int,
    colours: Floats,
    bins: NDArray[np.int32],
    palette: Floats,
    chances: Floats,
    tuning: tuple[float, float, float, float],
) -> tuple[Floats, Floats]:
    """The (rows, columns, CHANNELS) features less their mean, and each cell's chance of belonging.

    `step` is 2 or 4 pixels. `colours` and `bins` are the patch's; `tuning` holds `faint_edge`,
    `edge_cap`, `palette_weight` and `belonging_weight`.
    """
    rows, columns = (patch.shape[0] - 2) // step - 1, (patch.shape[1] - 2) // step - 1
    sums = blank(rows + 2, columns + 2)
    _add_edges(sums, patch, step)
    _add_colours(sums, step // 2, colours, bins, palette, chances)
    energy = np.empty((rows, columns), np.float32)
    for row in range(rows):
        for column in range(columns):
            edges = load(sums, ((row + 1) * (columns + 2) + column + 1) * CHANNELS)
            energy[row, column] = total(edges * edges)

    faint, cap, palette_weight, belonging_weight = tuning
    weights = load(_IN_PALETTE, 0) * (palette_weight - belonging_weight) + belonging_weight
    features, belongs = blank(rows, columns), np.empty((rows, columns), np.float32)
    edge_mean = colour_mean = splat(0)
    for row in range(rows):
        above, level, below = energy[max(row - 1, 0)], energy[row], energy[min(row + 1, rows - 1)]
        left = middle = above[0] + level[0] + below[0]
        for column in range(columns):
            ahead = min(column + 1, columns - 1)
            right = above[ahead] + level[ahead] + below[ahead]
            around = (left + middle + right) * np.float32(1 / 9) + np.float32(faint * faint)
            left, middle = middle, right
            source = ((row + 1) * (columns + 2) + column + 1) * CHANNELS
            edges = smaller(load(sums, source) * (np.float32(1) / np.sqrt(around)), cap)
            shades = load(sums, source + LANES) * weights
            store(features, (row * columns + column) * CHANNELS, edges)
            store(features, (row * columns + column) * CHANNELS + LANES, shades)
            belongs[row, column] = sums[row + 1, column + 1, CHANNELS - 1]
            edge_mean, colour_mean = edge_mean + edges, colour_mean + shades
    edge_mean, colour_mean = edge_mean / (rows * columns), colour_mean / (rows * columns)
    for at in range(0, features.size, CHANNELS):
        store(features, at, load(features, at) - edge_mean)
        store(features, at + LANES, load(features, at + LANES) - colour_mean)
    return features, belongs


@kernel
def _add_edges(sums: Floats, patch: Pixels, step: int) -> None:
    """Each pixel's gradient, from the colour in which it is strongest, by direction."""
    width = patch.shape[1] - 2
    lines = patch.reshape(len(patch), -1)
    wide = np.empty((3, 3 * width), np.float32)
    best = np.empty((3, width), np.float32)
    rights, downs, squares = wide[0], wide[1], wide[2]
    across, along, strengths = best[0], best[1], best[2]
    cosines, sines = load(_DIRECTIONS, 0), load(_DIRECTIONS, LANES)
    cutoffs, mirrors = load(_DIRECTIONS, 2 * LANES), load(_DIRECTIONS, 3 * LANES)
    for row in range(len(patch) - 2):
        above, below = lines[row, 3:], lines[row + 2, 3:]
        before, after = lines[row + 1], lines[row + 1, 6:]
        for index in range(3 * width):
            right = np.float32(after[index]) - np.float32(before[index])
            down = np.float32(below[index]) - np.float32(above[index])
            rights[index], downs[index], squares[index] = right, down, right * right + down * down
        for column in range(width):
            at = 3 * column
            right, down, square = rights[at], downs[at], squares[at]
            for other in range(at + 1, at + 3):
                other_right, other_down, stronger = rights[other], downs[other], squares[other]
                right = other_right if stronger > square else right
                down = other_down if stronger > square else down
                square = stronger if stronger > square else square
            across[column], along[column], strengths[column] = right, down, np.sqrt(square)
        for block in range(width // step):
            running = ramp = splat(0)
            for pixel in range(step):
                own = np.uint64(block * step + pixel)
                facing = cosines * across[own] + sines * along[own]
                facing = larger(facing, facing * mirrors) - cutoffs * strengths[own]
                running = running + larger(facing, 0)
                ramp = ramp + running
            _share(sums, row, block, 0, step, running, ramp)


@kernel
def _add_colours(
    sums: Floats,
    step: int,
    colours: Floats,
    bins: NDArray[np.int32],
    palette: Floats,
    chances: Floats,
) -> None:
    lumas, blues, reds = load(palette, 0), load(palette, LANES), load(palette, 2 * LANES)
    luma_scale, hue_scale = palette[3, 0] * palette[3, 0], palette[3, 1] * palette[3, 1]
    in_palette = load(_IN_PALETTE, 0)
    last_lane = splat(1) - in_palette
    for row in range(colours.shape[1]):
        for block in range(colours.shape[2] // step):
            running = ramp = splat(0)
            for pixel in range(step):
                at = np.uint64(block * step + pixel)
                luma = lumas - colours[0, row, at]
                blue, red = blues - colours[1, row, at], reds - colours[2, row, at]
                gap = luma * luma * luma_scale + (blue * blue + red * red) * hue_scale + 1
                near = in_palette / (gap * gap)
                running = running + near * (np.float32(1) / total(near))
                running = running + last_lane * chances[np.uint32(bins[row, at])]
                ramp = ramp + running
            _share(sums, row, block, LANES, step, running, ramp)


@kernel
def _share(
    sums: Floats, row: int, block: int, lane: int, step: int, whole: Lanes, ramp: Lanes
) -> None:
    """Divide a run of `step` pixels among the four cells around it.

    `ramp` is the sum of the run's running sums, in which the first pixel counts most.
    """
    inverse = np.float32(1) / np.float32(step)
    cell_row = np.int64((np.float32(row) + np.float32(0.5)) * inverse)
    lower = (np.float32(row - cell_row * step) + np.float32(0.5)) * inverse
    upper_share, lower_share = (
        (np.float32(1) - lower) * inverse * inverse,
        lower * inverse * inverse,
    )
    left = (ramp - whole * 0.5) * inverse
    right = whole - left
    at = (cell_row * sums.shape[1] + block) * CHANNELS + lane
    under = at + sums.shape[1] * CHANNELS
    store(sums, at, load(sums, at) + left * upper_share)
    store(sums, at + CHANNELS, load(sums, at + CHANNELS) + right * upper_share)
    store(sums, under, load(sums, under) + left * lower_share)
    store(sums, under + CHANNELS, load(sums, under + CHANNELS) + right * lower_share)
