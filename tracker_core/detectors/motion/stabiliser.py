"""Aligning each frame with the background, and telling a camera that shakes from one that moves."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import exp
from typing import Literal, cast

import cv2
import numpy as np

from tracker_core.arrays import Doubles, Floats, Pixels
from tracker_core.detectors.motion.options import CAMERA
from tracker_core.numeric.jit import kernel

STILL = np.eye(2, 3)
"""The warp of a camera that has not moved."""

_GRID, _BLOCK, _WINDOW = 8, 8, 13


def find_warp(colours: Pixels, image: Pixels, unexplained: Pixels) -> Doubles | None:
    """The (2, 3) similarity from the background's pixels to the image's; None if there is none.

    `unexplained` is the foreground without any warp, less known objects. Unless that is all over
    the picture, the camera has not moved by enough to matter.
    """
    rows, columns = np.divmod(np.flatnonzero(unexplained[::2, ::2]), (image.shape[1] + 1) // 2)
    cells = 2 * rows * _GRID // image.shape[0] * _GRID + 2 * columns * _GRID // image.shape[1]
    if np.count_nonzero(np.bincount(cells)) < CAMERA.least_spread * _GRID**2:
        return STILL
    known, seen = _detail(colours), _detail(image)
    points = _corners(known, CAMERA.cells, CAMERA.least_texture)[: CAMERA.points]
    if len(points) < CAMERA.least_points:
        return STILL
    warp, inliers = _follow_corners(known, seen, points, (0, 0))
    if inliers < CAMERA.sure_inliers:  # Lucas-Kanade reaches only a few pixels.
        shift, _ = cv2.phaseCorrelate(known - np.float32(128), seen - np.float32(128))
        other = _follow_corners(known, seen, points, shift)
        warp, inliers = other if other[1] > inliers else (warp, inliers)
    if inliers >= CAMERA.least_inliers:
        return STILL if largest_shift(warp, image) < CAMERA.least_shift else warp
    little = cv2.countNonZero(unexplained) < CAMERA.least_change * unexplained.size
    return STILL if little else None


def _follow_corners(
    known: Pixels, seen: Pixels, points: Floats, guess: Sequence[float]
) -> tuple[Doubles, float]:
    """The warp that most corners agree on, by Lucas-Kanade and RANSAC, and the share that do."""
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        known,
        seen,
        points,
        points + np.array(guess, np.float32),
        winSize=(_WINDOW, _WINDOW),
        maxLevel=1,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    count, points, moved = len(points), points[found.ravel() > 0], moved[found.ravel() > 0]
    unmoved = np.count_nonzero(np.hypot(*(moved - points).T) < CAMERA.least_shift)
    if unmoved > count / 2:
        return STILL, 1.0
    if len(points) < CAMERA.least_inliers * count:
        return STILL, 0.0
    warp, inliers = cv2.estimateAffinePartial2D(
        points, moved, ransacReprojThreshold=CAMERA.inlier_error, maxIters=100
    )
    return (STILL, 0.0) if warp is None else (cast(Doubles, warp), int(inliers.sum()) / count)


def is_blank(image: Pixels, colours: Pixels) -> bool:
    """Whether `image` shows nothing of a background that has `colours`, as with the lights out."""
    return _spread(image) < CAMERA.blank < _spread(colours) / 2


def _spread(picture: Pixels) -> float:
    return float(picture[::_BLOCK, ::_BLOCK, 1].std())


def largest_shift(warp: Doubles, image: Pixels) -> float:
    """How far `warp` moves the corner of `image` that it moves most."""
    height, width = image.shape[:2]
    corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    return float(np.hypot(*(warp - STILL) @ corners).max())


def _detail(picture: Pixels) -> Pixels:
    """The grey picture over its local mean, which no change of light alters much."""
    grey = cv2.add(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), 8)
    return cast(Pixels, cv2.divide(grey, cv2.blur(grey, (9, 9)), scale=128))


def _corners(detail: Pixels, count: int, least: float) -> Floats:
    """The x and y of the strongest corner in each of about `count` cells, the strongest first."""
    points, strengths = _cell_corners(detail, count, least)
    order = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths > least)]
    return points[order] + np.float32(_BLOCK / 2)


@kernel
def _cell_corners(detail: Pixels, count: int, least: float) -> tuple[Floats, Doubles]:
    """The top left of each cell's strongest corner, and its strength, or else `least`.

    A corner's strength is Shi and Tomasi's: the lesser eigenvalue of the structure tensor.
    """
    height, width = detail.shape
    side = max(round((width * height / count) ** 0.5 / _BLOCK), 1) * _BLOCK
    across = width // side + 1
    best = np.full(across * (height // side + 1), least)
    points = np.zeros((len(best), 2), np.float32)
    for top in range(_BLOCK // 2, height - _BLOCK - 1, _BLOCK):
        for left in range(_BLOCK // 2, width - _BLOCK - 1, _BLOCK):
            xx = xy = yy = 0.0
            for y in range(top, top + _BLOCK, 2):
                for x in range(left, left + _BLOCK, 2):
                    right = float(detail[y, x + 1]) - detail[y, x - 1]
                    down = float(detail[y + 1, x]) - detail[y - 1, x]
                    xx, xy, yy = xx + right * right, xy + right * down, yy + down * down
            strength = ((xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)) / (_BLOCK / 2) ** 2
            cell = top // side * across + left // side
            if strength > best[cell]:
                best[cell], points[cell, 0], points[cell, 1] = strength, left, top
    return points, best


Verdict = Literal["aligned", "unsure", "turned", "lost"]
"""`unsure` skips a frame. After `turned` the background can be moved, and after `lost` not."""


@dataclass(slots=True, eq=False)
class Steadiness:
    """Whether the camera stands still, going by the warps of the latest frames."""

    mean_warp: Doubles = field(default_factory=STILL.copy)
    """The running mean of the warp, in which shake cancels out."""
    moving: bool = False
    has_turned: bool = False
    age: float = 0.0
    """Seconds since the camera last turned, or else since the first frame."""
    unaligned: float = 0.0
    """Seconds for which no warp has been found."""

    def update(self, warp: Doubles | None, image: Pixels, interval: float) -> Verdict:
        """Take in the warp that `find_warp` gave for `image`."""
        self.age += interval
        if warp is None:
            self.unaligned += interval
            if self.unaligned < CAMERA.patience and not self.moving:
                return "unsure"
        else:
            self.unaligned = 0.0
            self.mean_warp += (1 - exp(-interval / CAMERA.smoothing)) * (warp - self.mean_warp)
            limit = CAMERA.still_shift if self.moving else CAMERA.jump
            drift = largest_shift(self.mean_warp, image)
            if drift < CAMERA.drift and largest_shift(warp, image) < limit:
                self.moving &= self.age < CAMERA.settle
                return "aligned"
        self.moving, self.has_turned = self.has_turned and self.age < CAMERA.repeat_within, True
        self.mean_warp, self.unaligned, self.age = STILL.copy(), 0.0, 0.0
        return "lost" if warp is None or self.moving else "turned"

    def pack(self) -> Doubles:
        return np.append(self.mean_warp, (self.moving, self.has_turned, self.age, self.unaligned))

    @classmethod
    def unpack(cls, values: Doubles) -> Steadiness:
        """The inverse of `pack`."""
        moving, has_turned, age, unaligned = values[6:].tolist()
        return cls(values[:6].reshape(2, 3).copy(), bool(moving), bool(has_turned), age, unaligned)


def warped(picture: Pixels, warp: Doubles, behind: Pixels, inverse: bool = False) -> Pixels:
    """`picture` put through `warp`, in front of a copy of `behind`."""
    flags = cv2.INTER_LINEAR | inverse * cv2.WARP_INVERSE_MAP
    size = behind.shape[1], behind.shape[0]
    return cast(
        Pixels, cv2.warpAffine(picture, warp, size, behind.copy(), flags, cv2.BORDER_TRANSPARENT)
    )
