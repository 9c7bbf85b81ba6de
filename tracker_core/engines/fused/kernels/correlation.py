"""The kernels of a correlation filter that is applied and trained in the spatial domain.

A filter is a cell grid like the features. At position (x, y), its first cell is on their (x, y).
"""

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Floats
from tracker_core.engines.fused.kernels.fixed_point import FILTER_UNIT, unpack
from tracker_core.features.cells import CHANNELS, blank
from tracker_core.numeric.jit import kernel
from tracker_core.numeric.simd import (
    LANES,
    add_products,
    load,
    no_sums,
    splat,
    store,
    sum_up,
    total,
)

_BLOCK = 6
"""Positions that are scored at once, and so the fewest in a row. More overflow AVX2's registers."""
_LEAST_VARIANCE = 1e-4
_FEATURE_UNIT = 2.0**-10
"""What 1 stands for in features while they are correlated, so that responses up to 16 fit."""


@kernel
def correlate(features: Floats, weights: NDArray[np.int16]) -> Floats:
    """The response of a filter in fixed point at every position at which it fits."""
    height, width = weights.shape[0], weights.shape[1]
    responses = np.empty((len(features) - height + 1, features.shape[1] - width + 1), np.float32)
    values = features.ravel()
    memory = np.empty(values.size + CHANNELS, np.int16)
    cells = memory[(CHANNELS - np.int64(memory.ctypes.data) // 2 % CHANNELS) % CHANNELS :]
    for index in range(values.size):
        cells[index] = np.int32(np.rint(values[index] * np.float32(1 / _FEATURE_UNIT)))
    unit = np.float32(_FEATURE_UNIT * FILTER_UNIT)
    for y in range(responses.shape[0]):
        for block in range(0, responses.shape[1], _BLOCK):
            x = min(block, responses.shape[1] - _BLOCK)
            s0 = s1 = s2 = s3 = s4 = s5 = no_sums()
            for row in range(height):
                start = ((y + row) * features.shape[1] + x) * CHANNELS
                for column in range(width):
                    at, own = start + column * CHANNELS, (row * width + column) * CHANNELS
                    s0 = add_products(s0, cells, at, weights, own)
                    s1 = add_products(s1, cells, at + CHANNELS, weights, own)
                    s2 = add_products(s2, cells, at + 2 * CHANNELS, weights, own)
                    s3 = add_products(s3, cells, at + 3 * CHANNELS, weights, own)
                    s4 = add_products(s4, cells, at + 4 * CHANNELS, weights, own)
                    s5 = add_products(s5, cells, at + 5 * CHANNELS, weights, own)
            out = responses[y, x:]
            out[0], out[1], out[2] = sum_up(s0) * unit, sum_up(s1) * unit, sum_up(s2) * unit
            out[3], out[4], out[5] = sum_up(s3) * unit, sum_up(s4) * unit, sum_up(s5) * unit
    return responses


@kernel
def respond(features: Floats, weights: Floats, x: int, y: int) -> float:
    """The response at one position."""
    edges = colours = splat(0)
    length = weights.shape[1] * CHANNELS
    for row in range(len(weights)):
        at, own = ((y + row) * features.shape[1] + x) * CHANNELS, row * length
        for offset in range(0, length, CHANNELS):
            edges = edges + load(features, at + offset) * load(weights, own + offset)
            colours = colours + load(features, at + offset + LANES) * load(
                weights, own + offset + LANES
            )
    return total(edges + colours)


@kernel
def respond_stored(features: Floats, stored: NDArray[np.int16], x: int, y: int) -> float:
    """The response at one position of a filter in fixed point."""
    return respond(features, unpack(stored, FILTER_UNIT), x, y)


@kernel
def covariance(features: Floats, ridge: float) -> Floats:
    """The covariance of the channels, with `ridge` times their mean variance on its diagonal."""
    result = np.empty((CHANNELS, CHANNELS), np.float32)
    flat, count = features.ravel(), features.size // (2 * CHANNELS) + 1
    variance = 0.0
    for channel in range(CHANNELS):
        edges = colours = splat(0)
        for at in range(0, features.size, 2 * CHANNELS):
            edges = edges + load(flat, at) * flat[at + channel]
            colours = colours + load(flat, at + LANES) * flat[at + channel]
        store(result, channel * CHANNELS, edges / count)
        store(result, channel * CHANNELS + LANES, colours / count)
        variance += result[channel, channel] / CHANNELS
    for channel in range(CHANNELS):
        result[channel, channel] += ridge * variance + _LEAST_VARIANCE
    return result


@kernel
def descend(
    weights: Floats,
    features: Floats,
    responses: Floats,
    whitener: Floats,
    label: tuple[float, float, float, float],
    tuning: tuple[float, float, float],
) -> None:
    """One step, in place, toward responses that are a Gaussian on the target and low elsewhere.

    `responses` are the present ones. `label` is the Gaussian's x, y and sigma, and the response
    that the background may keep. `tuning` is `focus`, `sharpening` and `step_damping`.
    The step's direction is the gradient, whitened; its length is the best along that line.
    """
    target_x, target_y, width, floor = label
    gradient = blank(weights.shape[0], weights.shape[1])
    length = weights.shape[1] * CHANNELS
    positions, count = np.empty((responses.size, 2), np.int64), 0
    for y in range(responses.shape[0]):
        for x in range(responses.shape[1]):
            away = ((x - target_x) ** 2 + (y - target_y) ** 2) / (2 * width * width)
            wanted = np.exp(-away) if away < 5 else 0.0
            if wanted <= floor and responses[y, x] <= floor:
                continue
            error = np.float32(max(wanted, floor) - responses[y, x])
            positions[count, 0], positions[count, 1] = x, y
            count += 1
            for row in range(len(weights)):
                at, own = ((y + row) * features.shape[1] + x) * CHANNELS, row * length
                for offset in range(0, length, LANES):
                    added = load(features, at + offset) * error
                    store(gradient, own + offset, load(gradient, own + offset) + added)

    direction = _whiten(gradient, whitener, tuning[0], tuning[1])
    slope = respond(gradient, direction, 0, 0)
    curvature = tuning[2] * slope + 1e-12
    for index in range(count):
        curvature += respond(features, direction, positions[index, 0], positions[index, 1]) ** 2
    for at in range(0, weights.size, LANES):
        store(weights, at, load(weights, at) + load(direction, at) * (slope / curvature))


@kernel
def _whiten(gradient: Floats, whitener: Floats, focus: float, sharpening: float) -> Floats:
    """Undo the correlation of channels and of neighbouring cells, and favour the middle cells."""
    rows, columns = gradient.shape[0], gradient.shape[1]
    padded, result = blank(rows + 2, columns + 2), blank(rows, columns)
    masks = np.empty((rows, columns), np.float32)
    for row in range(rows):
        for column in range(columns):
            away = ((2 * row + 1) / rows - 1) ** 2 + ((2 * column + 1) / columns - 1) ** 2
            masks[row, column] = np.exp(-away / (4 * focus * focus))
            edges = colours = splat(0)
            for channel in range(CHANNELS):
                value = gradient[row, column, channel]
                edges = edges + load(whitener, channel * CHANNELS) * value
                colours = colours + load(whitener, channel * CHANNELS + LANES) * value
            at = ((row + 1) * (columns + 2) + column + 1) * CHANNELS
            store(padded, at, edges * masks[row, column])
            store(padded, at + LANES, colours * masks[row, column])
    # The inverse covariance of a first-order autoregression, along each axis.
    taps = -sharpening, 1 + sharpening * sharpening, -sharpening
    for row in range(rows):
        for half in range(2 * columns):
            summed = splat(0)
            for down in range(3):
                for across in range(3):
                    at = ((row + down) * (columns + 2) + across) * CHANNELS + half * LANES
                    summed = summed + load(padded, at) * (taps[down] * taps[across])
            store(result, row * columns * CHANNELS + half * LANES, summed * masks[row, half >> 1])
    return result
