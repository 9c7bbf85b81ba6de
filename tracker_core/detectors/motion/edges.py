"""Boxes as (4,) or (n, 4) arrays of their edges: left, top, right and bottom."""

from collections.abc import Iterable

import numpy as np

from tracker_core.arrays import Doubles, Pixels


def stack(boxes: Iterable[Doubles]) -> Doubles:
    """Any number of single boxes as one array."""
    return np.array(list(boxes), np.float64).reshape(-1, 4)


def areas(edges: Doubles) -> Doubles:
    return (edges[:, 2] - edges[:, 0]) * (edges[:, 3] - edges[:, 1])


def intersections(first: Doubles, second: Doubles) -> Doubles:
    """The area common to each pair of boxes."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    sides = np.maximum(np.minimum(first[:, None, 2:], second[:, 2:]) - low, 0)
    common: Doubles = sides[..., 0] * sides[..., 1]
    return common


def overlaps(first: Doubles, second: Doubles) -> Doubles:
    """The intersection over union of each pair of boxes."""
    common = intersections(first, second)
    return common / (areas(first)[:, None] + areas(second) - common)


def window(edges: Doubles, picture: Pixels, margin: int = 0) -> tuple[slice, slice]:
    """The rows and the columns of `picture` that one box covers, with a `margin` around it."""
    (left, top, right, bottom), (height, width) = edges.tolist(), picture.shape[:2]
    return _span(top - margin, bottom + margin, height), _span(left - margin, right + margin, width)


def moved(edges: Doubles, warp: Doubles) -> Doubles:
    """Boxes whose two corners are put through a (2, 3) warp that turns them little."""
    return (edges.reshape(-1, 2) @ warp[:, :2].T + warp[:, 2]).reshape(edges.shape)


def _span(start: float, stop: float, length: int) -> slice:
    return slice(min(max(round(start), 0), length), min(max(round(stop), 0), length))
