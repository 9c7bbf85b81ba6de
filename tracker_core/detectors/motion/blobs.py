"""From a mask of the foreground to one box an object. Boxes are edges, as in `edges`."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Doubles, Integers, Pixels
from tracker_core.detectors.motion.options import BLOBS, BlobOptions
from tracker_core.numeric.jit import kernel

_Labels = NDArray[np.int32]


def find(mask: Pixels) -> Doubles:
    """The boxes of the connected blobs of `mask`, with people who touch cut apart."""
    count, labels = cv2.connectedComponents(mask)
    bounds, areas = _bounds(cast(_Labels, labels), count)
    return _find(cast(_Labels, labels), bounds, areas, np.argsort(-areas, kind="stable"), BLOBS)


@kernel
def _find(
    labels: _Labels,
    bounds: Integers,
    areas: Integers,
    largest_first: Integers,
    options: BlobOptions,
) -> Doubles:
    pieces, size = np.empty((options.most, 4)), 0
    for label in largest_first:
        if areas[label] < options.smallest or size == options.most:
            break
        left, top, right, bottom = bounds[label]
        counts, highs, lows = _columns(labels[top:bottom, left:right], label)
        first = size
        for start, stop in _cuts(counts, highs, options):
            if counts[start:stop].sum() >= options.smallest and size < options.most:
                pieces[size, 0], pieces[size, 2] = left + start, left + stop
                pieces[size, 1] = bottom - highs[start:stop].max()
                pieces[size, 3] = bottom - lows[start:stop].min()
                size += 1
        if size == first:
            for side in range(4):  # Assigning a whole row takes Numba a second to compile.
                pieces[size, side] = bounds[label, side]
            size += 1
    return _join_stacked(pieces[:size], options)


@kernel
def _bounds(labels: _Labels, count: int) -> tuple[Integers, Integers]:
    """The edges and the area of each label. That of the background, 0, has no area."""
    bounds, areas = np.zeros((count, 4), np.int64), np.zeros(count, np.int64)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            if label == 0:
                continue
            if areas[label] == 0:
                bounds[label, 0], bounds[label, 1] = x, y
            bounds[label, 0], bounds[label, 2] = (
                min(bounds[label, 0], x),
                max(bounds[label, 2], x + 1),
            )
            bounds[label, 3] = y + 1
            areas[label] += 1
    return bounds, areas


@kernel
def _columns(labels: _Labels, label: int) -> tuple[Integers, Integers, Integers]:
    """For each column, how many pixels have `label`, and the heights of their top and bottom."""
    height, width = labels.shape
    counts, highs, lows = np.zeros((3, width), np.int64)
    for y in range(height):
        for x in range(width):
            if labels[y, x] == label:
                counts[x] += 1
                highs[x], lows[x] = max(highs[x], height - y), height - y - 1
    return counts, highs, lows


@kernel
def _cuts(counts: Integers, highs: Integers, options: BlobOptions) -> list[tuple[int, int]]:
    """The spans of a blob's columns that hold one object each.

    Thin columns, such as those of a shadow on the ground, belong to none.
    """
    spans, start, thin = [], 0, options.thin * counts.max()
    limb = round(options.limb * counts.max())
    for stop in range(len(counts) + 1):
        if stop == len(counts) or counts[stop] < thin:
            if counts[start:stop].sum() >= options.smallest:
                cuts = _between_people(counts[start:stop], highs[start:stop], options)
                cuts[0] -= min(limb, start)
                cuts[-1] += min(limb, len(counts) - stop)
                for index in range(len(cuts) - 1):
                    spans.append((start + cuts[index], start + cuts[index + 1]))
            start = stop + 1
    return spans


@kernel
def _between_people(counts: Integers, highs: Integers, options: BlobOptions) -> list[int]:
    """The columns that bound people side by side: where few pixels touch, or between heads."""
    width, height = len(counts), counts.max()
    whole = [0, width]
    if height < options.least_height or width < options.narrow * height:
        return whole
    cuts, lowest_head = [0], highs.max() - options.head_drop * height
    peak = valley = at_valley = head = neck = neck_start = neck_stop = 0
    for column in range(width):
        count, high = counts[column], highs[column]
        bodies, heads = min(peak, count), min(head, high)
        by_waist = valley < options.waist * bodies and bodies > options.tall * height
        by_waist &= heads - neck > options.notch * height
        by_head = heads - neck > options.head * height and heads > lowest_head
        cut = at_valley if by_waist else (neck_start + neck_stop) // 2
        if (by_waist or by_head) and min(cut - cuts[-1], width - cut) >= height / options.sliver:
            cuts.append(cut)
            peak = head = 0
        if count > peak:
            peak = valley = count
        elif count < valley:
            valley, at_valley = count, column
        if high > head:
            head = neck = high
        elif high <= neck:
            neck_start = column if high < neck else neck_start
            neck, neck_stop = high, column + 1
    cuts.append(width)
    return cuts if width <= options.widest * height * (len(cuts) - 1) else whole


@kernel
def _join_stacked(edges: Doubles, options: BlobOptions) -> Doubles:
    """Join the boxes that lie one above another and make an upright one, as head, body and legs."""
    alive = np.ones(len(edges), np.bool_)
    for _ in range(2):
        for first in range(len(edges)):
            for second in range(first + 1, len(edges)):
                one, other = edges[first], edges[second]
                if alive[first] and alive[second] and _are_stacked(one, other, options):
                    one[0], one[1] = min(one[0], other[0]), min(one[1], other[1])
                    one[2], one[3] = max(one[2], other[2]), max(one[3], other[3])
                    alive[second] = False
    return edges[alive]


@kernel
def _are_stacked(one: Doubles, other: Doubles, options: BlobOptions) -> bool:
    widths, heights = (one[2] - one[0], other[2] - other[0]), (one[3] - one[1], other[3] - other[1])
    width = max(one[2], other[2]) - min(one[0], other[0])
    height = max(one[3], other[3]) - min(one[1], other[1])
    return bool(
        sum(widths) - width > options.stack_overlap * min(widths)
        and height - sum(heights) < options.stack_gap * height
        and options.upright * width < height < options.slim * width
        and min(heights[0] / widths[0], heights[1] / widths[1]) <= options.whole
    )
