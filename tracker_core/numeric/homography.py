"""The projective map between two planes, by the normalised direct linear transform (Hartley)."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.geometry import Point

_DEGENERATE = 1e-4
"""The ratio of singular values below which points do not fix a map."""


class Homography(NamedTuple):
    """The rows of a 3×3 matrix, signed so that the points it was fitted to have positive depth."""

    x: tuple[float, float, float]
    y: tuple[float, float, float]
    depth: tuple[float, float, float]

    def apply(self, x: float, y: float) -> Point | None:
        """Where a point goes; None if it lies on or beyond the horizon."""
        (a, b, c), (d, e, f), (g, h, i) = self
        depth = g * x + h * y + i
        return ((a * x + b * y + c) / depth, (d * x + e * y + f) / depth) if depth > 0 else None


@lru_cache(maxsize=256)
def fit_homography(sources: tuple[Point, ...], targets: tuple[Point, ...]) -> Homography | None:
    """The best map from four or more points to their targets; None if too many lie on a line."""
    (source, from_source), (target, from_target) = _normalised(sources), _normalised(targets)
    zeros = np.zeros_like(source)
    equations = np.block(
        [[source, zeros, -target[:, :1] * source], [zeros, source, -target[:, 1:2] * source]]
    )
    _, weights, solutions = np.linalg.svd(equations)
    matrix = solutions[-1].reshape(3, 3)
    scales = np.linalg.svd(matrix, compute_uv=False)
    if min(weights[7] / weights[0], scales[2] / scales[0]) < _DEGENERATE:
        return None
    matrix = np.linalg.inv(from_target) @ matrix @ from_source
    matrix *= np.sign(matrix[2] @ (*sources[0], 1))
    return Homography(*map(tuple, matrix.tolist()))


def _normalised(points: Sequence[Point]) -> tuple[Doubles, Doubles]:
    """Homogeneous points with zero mean and unit spread, and the matrix that takes them there."""
    plain = np.array(points, np.float64)
    x, y = plain.mean(axis=0)
    scale = 1 / max(float(plain.std(axis=0).max()), 1e-12)
    matrix = np.array([[scale, 0, -scale * x], [0, scale, -scale * y], [0, 0, 1]])
    return np.column_stack([plain, np.ones(len(plain))]) @ matrix.T, matrix
