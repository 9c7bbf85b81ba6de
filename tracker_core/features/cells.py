"""A picture as a grid of cells, each with sixteen channels of edges and sixteen of colours.

A cell gathers the pixels within one step of its centre, the nearer the more. So a grid of n cells
takes n + 1 steps of pixels, and one pixel more all round for the gradients.
"""

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Floats, Pixels
from tracker_core.features.colours import COLOURS, bin_numbers, luma_chroma
from tracker_core.numeric.jit import kernel
from tracker_core.numeric.simd import LANES, Vector, load, smaller, splat, store, total

CHANNELS = 2 * LANES
IS_EDGE = (np.arange(CHANNELS) < LANES).astype(np.float32)
"""1 for each channel of edges, and 0 for each of colours."""

_SIGNED, _UNSIGNED = 10, 6
_QUARTER = 32
"""Directions that are told apart in a quarter turn."""


def _orientations() -> Floats:
    """What an edge of length 1 gives each lane, for each direction that `_gradients` names."""
    across = np.linspace(1, -1, 2 * _QUARTER + 1)
    upper = np.arctan2(1 - abs(across), across)
    steps = np.repeat([2 * np.pi / _SIGNED, np.pi / _UNSIGNED], [_SIGNED, _UNSIGNED])
    facing = np.cos(np.r_[upper, -upper][:, None] - np.r_[:_SIGNED, :_UNSIGNED] * steps)
    facing[:, _SIGNED:] = abs(facing[:, _SIGNED:])
    cutoffs = np.cos(1.2 * steps)
    return np.asarray(np.maximum(facing - cutoffs, 0) / (1 - cutoffs), np.float32)


_ORIENTATIONS = _orientations()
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
    palette: Floats,
    chances: Floats,
    tuning: tuple[float, float, float, float, float],
) -> tuple[Floats, Floats, NDArray[np.int32]]:
    """The (rows, columns, CHANNELS) features less their mean, each cell's foreground value, and the
    patch's `bin_numbers`.

    `step` is 2 or 4 pixels. `chances` is each bin's foreground probability. `tuning` holds
    `faint_edge`, `edge_cap`, `palette_weight`, `foreground_weight` and `chroma_step`.
    """
    faint, cap, palette_weight, foreground_weight, chroma_step = tuning
    colours = luma_chroma(patch)
    bins = bin_numbers(colours, chroma_step)
    rows, columns = (patch.shape[0] - 2) // step - 1, (patch.shape[1] - 2) // step - 1
    sums = blank(rows + 2, columns + 2)
    _add_edges(sums, patch, step)
    if step == 2:  # A constant step lets the compiler unroll the loops over a square.
        _add_colours(sums, 1, colours, bins, palette, chances)
    else:
        _add_colours(sums, 2, colours, bins, palette, chances)
    energy = np.empty((rows, columns), np.float32)
    for row in range(rows):
        for column in range(columns):
            edges = load(sums, ((row + 1) * (columns + 2) + column + 1) * CHANNELS)
            energy[row, column] = total(edges * edges)

    weights = load(_IN_PALETTE, 0) * (palette_weight - foreground_weight) + foreground_weight
    features, foreground = blank(rows, columns), np.empty((rows, columns), np.float32)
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
            foreground[row, column] = sums[row + 1, column + 1, CHANNELS - 1]
            edge_mean, colour_mean = edge_mean + edges, colour_mean + shades
    edge_mean, colour_mean = edge_mean / (rows * columns), colour_mean / (rows * columns)
    for at in range(0, features.size, CHANNELS):
        store(features, at, load(features, at) - edge_mean)
        store(features, at + LANES, load(features, at + LANES) - colour_mean)
    return features, foreground, bins


@kernel
def _gradients(patch: Pixels) -> tuple[NDArray[np.int32], Floats]:
    """Each pixel's gradient, in the colour where it is strongest: its direction and its length.

    A direction is an offset into `_ORIENTATIONS`. Rows are as long as the patch's, and start at its
    second pixel of its second row.
    """
    width, flat = patch.shape[1], patch.ravel()
    count = (len(patch) - 2) * width - 2
    directions, lengths = np.empty(count, np.int32), np.empty(count, np.float32)
    above, below = flat[3:], flat[6 * width + 3 :]
    before, after = flat[3 * width :], flat[3 * width + 6 :]
    for pixel in range(count):
        best_right = best_down = best = np.float32(0)
        for colour in range(3):
            at = 3 * pixel + colour
            right = np.float32(after[at]) - np.float32(before[at])
            down = np.float32(below[at]) - np.float32(above[at])
            square = right * right + down * down
            best_right = right if square > best else best_right
            best_down = down if square > best else best_down
            best = square if square > best else best
        # The way round a diamond stands in for the angle, and needs no arctangent.
        slope = best_right / (abs(best_right) + abs(best_down) + np.float32(1e-3))
        middle = np.float32(3 * _QUARTER + 1.5 if best_down < 0 else _QUARTER + 0.5)
        directions[pixel] = np.int32(np.int32(middle - np.float32(_QUARTER) * slope) * LANES)
        lengths[pixel] = np.sqrt(best)
    return directions, lengths


@kernel
def _add_edges(sums: Floats, patch: Pixels, step: int) -> None:
    directions, lengths = _gradients(patch)
    for row in range(len(sums) - 1):
        for column in range(sums.shape[1] - 1):
            whole = left = upper = corner = splat(0)
            for y in range(row * step, (row + 1) * step):
                running = ramp = splat(0)
                for pair in range(0, step, 2):
                    for pixel in range(2):
                        at = np.uint64(y * patch.shape[1] + column * step + pair + pixel)
                        running = running + load(_ORIENTATIONS, directions[at]) * lengths[at]
                        ramp = ramp + running
                whole, left = whole + running, left + ramp
                upper, corner = upper + whole, corner + left
            first = (row * sums.shape[1] + column) * CHANNELS
            _share(sums, first, step, whole, left, upper, corner)


@kernel
def _add_colours(
    sums: Floats,
    step: int,
    colours: Floats,
    bins: NDArray[np.int32],
    palette: Floats,
    chances: Floats,
) -> None:
    """Give each of four cells a quarter of the mean colour's place in the palette, and of the mean
    foreground probability, of the square of `step` by `step` `colours` between them."""
    lumas, blues, reds = load(palette, 0), load(palette, LANES), load(palette, 2 * LANES)
    luma_scale, chroma_scale = palette[3, 0] * palette[3, 0], palette[3, 1] * palette[3, 1]
    in_palette = load(_IN_PALETTE, 0)
    last_lane = splat(1) - in_palette
    planes, flat = colours.reshape(3, -1), bins.ravel()
    lumas_seen, blues_seen, reds_seen = planes[0], planes[1], planes[2]
    share, stride = np.float32(1 / (step * step)), sums.shape[1] * CHANNELS
    for row in range(len(sums) - 1):
        for column in range(sums.shape[1] - 1):
            y = u = v = chance = np.float32(0)
            for down in range(step):
                for across in range(step):
                    at = np.uint64((row * step + down) * bins.shape[1] + column * step + across)
                    y, u, v = y + lumas_seen[at], u + blues_seen[at], v + reds_seen[at]
                    chance += chances[np.uint32(flat[at])]
            luma, blue, red = lumas - y * share, blues - u * share, reds - v * share
            gap = luma * luma * luma_scale + (blue * blue + red * red) * chroma_scale + 1
            near = in_palette / (gap * gap)
            quarter = near * (np.float32(0.25) / total(near)) + last_lane * (chance * share / 4)
            first = (row * sums.shape[1] + column) * CHANNELS + LANES
            for cell in first, first + CHANNELS, first + stride, first + stride + CHANNELS:
                store(sums, cell, load(sums, cell) + quarter)


@kernel
def _share(
    sums: Floats, first: int, step: int, whole: Vector, left: Vector, upper: Vector, corner: Vector
) -> None:
    """Divide a square of `step` pixels a side among the cell at `first` and three beyond it.

    `left`, `upper` and `corner` are sums of running sums: across, down and both ways. So they
    count a pixel the more, the nearer it is to that cell.
    """
    inverse = np.float32(1) / np.float32(step)
    corner = (corner - (left + upper) * 0.5 + whole * 0.25) * (inverse * inverse)
    left, upper = (left - whole * 0.5) * inverse, (upper - whole * 0.5) * inverse
    under = first + sums.shape[1] * CHANNELS
    for at, part in (
        (first, corner),
        (first + CHANNELS, upper - corner),
        (under, left - corner),
        (under + CHANNELS, whole - left - upper + corner),
    ):
        store(sums, at, load(sums, at) + part * (inverse * inverse))
