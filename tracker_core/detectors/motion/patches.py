"""From a mask of what has changed to one box an object.

Boxes here are (n, 4) edges: left, top, right and bottom.
"""

from itertools import pairwise

import cv2
import numpy as np

from tracker_core.arrays import Doubles, Pixels
from tracker_core.values import Box

SMALLEST = 30
"""The pixels in the smallest patch that counts."""
MOST_PATCHES = 500
WAIST = 0.6
"""A patch is cut at a column that holds less than this share of the fullest on each side."""
UPRIGHT, SLIVER = 1.4, 5.0
"""Height over width: the least for a piece of that cut, and the most for a whole object."""
TALL = 0.5
"""A whole object's least share of the height of the patch or track that it is found in."""
GAP = 0.2
"""The widest gap between the parts of an object, in units of its size."""
PART = 0.6
"""A patch is part of a track if this share of it lies in the track's box."""
MEMBER = 0.5
"""A track is in a patch if this share of its box lies in it."""
GROUP = 1.25
"""A patch must be this much larger than its largest member to be a group."""


SLIGHT, FILLED = 0.1, 0.4
"""The least shares of a group that each member, and that all together, must fill."""


def objects(mask: Pixels, expected: list[Box], taken: list[Box]) -> list[Box]:
    """The objects in `mask`, given where tracks are `expected`, less those in `taken` boxes."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    pieces = []
    for label in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:MOST_PATCHES]:
        x, y, width, height, area = stats[label].tolist()
        if area >= SMALLEST:
            shape = labels[y : y + height, x : x + width] == label
            pieces += [(x + a, y + b, x + c, y + d) for a, b, c, d in _cut(shape.view(np.uint8))]
    if not pieces:
        return []
    edges = np.array(pieces, np.float64)
    if expected:
        tracks = _edges(expected)
        edges = _split_groups(_join_parts(edges, tracks), tracks)
    if taken:
        edges = edges[_shared(edges, _edges(taken)).sum(axis=1) < MEMBER * _areas(edges)]
    return [Box(left, top, right - left, low - top) for left, top, right, low in edges.tolist()]


def _cut(shape: Pixels) -> list[tuple[int, int, int, int]]:
    """Upright objects side by side touch in few pixels of a column. Cut them apart there."""
    height, width = shape.shape
    cuts, peak, valley, at = [0], 0, 0, 0
    for column, count in enumerate(shape.sum(axis=0).tolist()):
        if valley < WAIST * min(peak, count) and min(peak, count) > TALL**2 * height:
            cuts.append(at)
            peak = 0
        if count > peak:
            peak = valley = count
        elif count < valley:
            valley, at = count, column
    pieces = []
    for left, right in pairwise([*cuts, width]):
        _, top, _, high = cv2.boundingRect(shape[:, left:right])
        if not _is_whole(right - left, high, height):
            return [(0, 0, width, height)]
        pieces.append((left, top, right, top + high))
    return pieces


def _is_whole(width: float, height: float, within: float) -> bool:
    return UPRIGHT * width <= height <= SLIVER * width and height >= TALL * within


def _edges(boxes: list[Box]) -> Doubles:
    return np.array([(box.x, box.y, box.x + box.width, box.y + box.height) for box in boxes])


def _areas(edges: Doubles) -> Doubles:
    areas: Doubles = (edges[:, 2:] - edges[:, :2]).prod(axis=1)
    return areas


def _shared(first: Doubles, second: Doubles) -> Doubles:
    """The area common to each pair of boxes, given as (n, 4) left, top, right and bottom."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    areas: Doubles = np.maximum(np.minimum(first[:, None, 2:], second[:, 2:]) - low, 0).prod(axis=2)
    return areas


def _join_parts(patches: Doubles, tracks: Doubles) -> Doubles:
    """An object behind a post, or partly like the ground, falls into pieces. Join them."""
    inside = _shared(patches, tracks) / _areas(patches)[:, None]
    reach = 2 * GAP * np.sqrt(_areas(tracks))[:, None] * (-1, 0, 1, 0)
    beside = _shared(patches, tracks + reach) / _areas(patches)[:, None]
    inside = np.where(inside.max(axis=1, keepdims=True) >= PART, inside, beside)
    owners = np.where(inside.max(axis=1) >= PART, inside.argmax(axis=1), -1)
    boxes = list(patches[owners < 0])
    for owner in set(owners[owners >= 0].tolist()):
        parts, (width, height) = patches[owners == owner], tracks[owner, 2:] - tracks[owner, :2]
        if len(parts) > 1:
            main = parts[_areas(parts).argmax()]
            gaps = np.maximum(parts[:, 0] - main[2], main[0] - parts[:, 2])
            apart = gaps > GAP * (width * height) ** 0.5
            if _is_whole(main[2] - main[0], main[3] - main[1], height):
                whole = [_is_whole(w, h, height) for w, h in parts[:, 2:] - parts[:, :2]]
                apart |= (gaps >= 0) & whole
            boxes += list(parts[apart])
            parts = parts[~apart]
        boxes.append(np.concatenate([parts[:, :2].min(axis=0), parts[:, 2:].max(axis=0)]))
    return np.array(boxes)


def _split_groups(patches: Doubles, tracks: Doubles) -> Doubles:
    """Objects that meet make one patch. Give each its own box in it, of the size that it had."""
    areas = _areas(tracks)
    inside = _shared(tracks, patches) / areas[:, None]
    homes = np.where(inside.max(axis=1) >= MEMBER, inside.argmax(axis=1), -1)
    boxes = []
    for index, (patch, area) in enumerate(zip(patches, _areas(patches), strict=True)):
        members = tracks[(homes == index) & (areas >= SLIGHT * area)]
        sizes = _areas(members)
        if len(members) < 2 or not GROUP * sizes.max() <= area <= sizes.sum() / FILLED:
            boxes.append(patch)
            continue
        # Each edge of the patch belongs to the member that was expected to be outermost there.
        shifts = np.zeros((len(members), 2))
        for axis in range(2):
            first, last = members[:, axis].argmin(), members[:, axis + 2].argmax()
            shifts[first, axis] += patch[axis] - members[first, axis]
            shifts[last, axis] += patch[axis + 2] - members[last, axis + 2]
            shifts[first, axis] /= 1 + (first == last)
        moved = np.clip(members + np.tile(shifts, 2), np.tile(patch[:2], 2), np.tile(patch[2:], 2))
        boxes += list(moved[_areas(moved) >= 1])
    return np.array(boxes).reshape(-1, 4)
