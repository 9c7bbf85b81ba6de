"""How far the whole picture moved since the previous frame."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracker_core.arrays import Floats, Pixels
from tracker_core.frame import Frame
from tracker_core.numeric.jit import kernel


class CameraMotionOptions(NamedTuple):
    """In pixels and grey levels of the frame's thumbnail."""

    smallest_side: int = 16
    """A narrower thumbnail is taken to stand still."""
    coarse_reach: int = 5
    """How far the search goes at a quarter of the thumbnail's size."""
    outlier: float = 16.0
    """A pixel's difference counts as at most this, so that moving objects weigh little."""
    noise: float = 3.0
    least_shift: float = 0.05
    least_mismatch: float = 0.5
    """The mean difference below which two frames are the same."""
    jump_gain: float = 0.85
    """A jump is believed only if its mismatch is below this share of that of standing still."""


OPTIONS = CameraMotionOptions()


@dataclass(slots=True)
class CameraMotion:
    """Estimates the background's shift between consecutive frames."""

    thumbnail: Pixels | None = None
    """That of the previous frame."""

    def shift(self, frame: Frame | None) -> tuple[float, float]:
        """The pixels by which the background moved right and down; exactly 0 for a fixed camera."""
        previous, self.thumbnail = self.thumbnail, frame.thumbnail if frame else None
        if frame is None or previous is None:
            return 0.0, 0.0
        current = frame.thumbnail
        if previous.shape != current.shape or min(current.shape) < OPTIONS.smallest_side:
            return 0.0, 0.0
        right, down = _align(previous, current)
        if max(abs(right), abs(down)) < OPTIONS.least_shift:
            return 0.0, 0.0
        return right * frame.width / current.shape[1], down * frame.height / current.shape[0]


@kernel
def _align(previous: Pixels, current: Pixels) -> tuple[float, float]:
    """Search whole pixels from coarse to fine, then fit the remaining fraction."""
    before, after = _centred(previous), _centred(current)
    unmoved = _mismatch(before, after, 0, 0, np.inf)
    if unmoved < OPTIONS.least_mismatch:
        return 0.0, 0.0
    half_before, half_after = _halved(before), _halved(after)
    reach = min(OPTIONS.coarse_reach, min(before.shape[0], before.shape[1]) // 12)
    x = y = 0
    quarter = _halved(half_before), _halved(half_after)
    for level in quarter, (half_before, half_after), (before, after):
        x, y = _best_shift(level[0], level[1], 2 * x, 2 * y, reach)
        reach = 1
    if (x or y) and _mismatch(before, after, x, y, np.inf) >= OPTIONS.jump_gain * unmoved:
        x = y = 0
    right, down = _fraction(before, after, x, y)
    return x + right, y + down


@kernel
def _centred(image: Pixels) -> Floats:
    """Less its mean, so that a step in the lighting is not taken for motion."""
    flat = image.ravel()
    total = 0
    for index in range(flat.size):
        total += flat[index]
    mean = np.float32(total / flat.size)
    centred = np.empty(image.shape, np.float32)
    for row in range(image.shape[0]):
        for column in range(image.shape[1]):
            centred[row, column] = np.float32(image[row, column]) - mean
    return centred


@kernel
def _halved(image: Floats) -> Floats:
    half = np.empty((image.shape[0] // 2, image.shape[1] // 2), np.float32)
    for row in range(half.shape[0]):
        upper, lower = image[2 * row], image[2 * row + 1]
        for column in range(half.shape[1]):
            left, right = 2 * column, 2 * column + 1
            half[row, column] = (upper[left] + upper[right] + lower[left] + lower[right]) / 4
    return half


@kernel
def _best_shift(before: Floats, after: Floats, x: int, y: int, reach: int) -> tuple[int, int]:
    best, best_x, best_y = _mismatch(before, after, x, y, np.inf), x, y
    for down in range(y - reach, y + reach + 1):
        for right in range(x - reach, x + reach + 1):
            mismatch = _mismatch(before, after, right, down, best)
            if mismatch < best:
                best, best_x, best_y = mismatch, right, down
    return best_x, best_y


@kernel
def _mismatch(before: Floats, after: Floats, x: int, y: int, enough: float) -> float:
    """The mean difference where the pictures overlap, capped to discount moving objects.

    Counting stops once it is above `enough`.
    """
    height, width = before.shape[0] - abs(y), before.shape[1] - abs(x)
    total, cap = np.float32(0), np.float32(OPTIONS.outlier)
    for row in range(height):
        old, new = before[row + max(-y, 0), max(-x, 0) :], after[row + max(y, 0), max(x, 0) :]
        for column in range(width):
            difference = abs(new[column] - old[column])
            total += difference if difference < cap else cap
        if total > enough * height * width:
            break
    return float(total / max(height * width, 1))


@kernel
def _fraction(before: Floats, after: Floats, x: int, y: int) -> tuple[float, float]:
    """One Lucas-Kanade step from the shift (x, y), reweighted to ignore what moves otherwise."""
    height, width = before.shape[0] - abs(y), before.shape[1] - abs(x)
    right = down = np.float32(0)
    for _ in range(3):
        xx = xy = yy = xt = yt = np.float32(0)
        for row in range(1, height - 1):
            top, left = row + max(-y, 0), max(-x, 0)
            above, old, below = before[top - 1, left:], before[top, left:], before[top + 1, left:]
            new = after[row + max(y, 0), max(x, 0) :]
            for column in range(width - 2):
                across = (old[column + 2] - old[column]) * np.float32(0.5)
                along = (below[column + 1] - above[column + 1]) * np.float32(0.5)
                change = old[column + 1] - new[column + 1]
                error = change - across * right - along * down
                weight = np.float32(1) / (np.float32(OPTIONS.noise**2) + error * error)
                xx += weight * across * across
                xy += weight * across * along
                yy += weight * along * along
                xt += weight * across * change
                yt += weight * along * change
        xx, yy = xx + np.float32(10), yy + np.float32(10)  # A blank picture has not moved.
        determinant = xx * yy - xy * xy
        right, down = (yy * xt - xy * yt) / determinant, (xx * yt - xy * xt) / determinant
    return min(max(float(right), -1.0), 1.0), min(max(float(down), -1.0), 1.0)
