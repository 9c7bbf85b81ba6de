"""One-pass scores of a single object, as the OTB benchmark defines them.

Boxes are (frames, 4) arrays of x, y, width and height. A row of NaN in the truth means that the
object is absent: that frame is not scored.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.errors import InvalidInputError
from tracker_core.values import Box

OVERLAP_THRESHOLDS = np.linspace(0, 1, 21)
ERROR_THRESHOLDS = np.arange(51)
"""The centre errors of the precision curve, in pixels."""


@dataclass(frozen=True, slots=True)
class Scores:
    """The scores of one clip, or their means over clips."""

    success_curve: Doubles
    """The share of frames whose overlap is above each of `OVERLAP_THRESHOLDS`."""
    precision_curve: Doubles
    """The share of frames whose centre error is within each of `ERROR_THRESHOLDS`."""
    centre_error: float
    der: float
    """The mean of `relative_errors`."""

    @property
    def auc(self) -> float:
        return float(self.success_curve.mean())

    @property
    def precision(self) -> float:
        """The share of frames whose centre error is within 20 pixels."""
        return float(self.precision_curve[20])


def overlaps(boxes: Doubles, truth: Doubles) -> Doubles:
    """Each frame's intersection over union; NaN where the object is absent."""
    pairs = zip(boxes.tolist(), truth.tolist(), strict=True)
    shares = np.array([min(Box(*box).overlap(Box(*true)), 1) for box, true in pairs], np.float64)
    return np.where(np.isnan(truth).any(axis=1), np.nan, shares)


def centre_errors(boxes: Doubles, truth: Doubles) -> Doubles:
    """Each frame's distance between centres, in pixels."""
    offsets = boxes[:, :2] - truth[:, :2] + (boxes[:, 2:] - truth[:, 2:]) / 2
    return np.asarray(np.linalg.norm(offsets, axis=1))


def relative_errors(boxes: Doubles, truth: Doubles) -> Doubles:
    """Han et al.'s displacement error rate: centre error over the root of the true box's area."""
    return np.asarray(centre_errors(boxes, truth) / np.sqrt(truth[:, 2:].prod(axis=1)))


def score(boxes: Doubles, truth: Doubles) -> Scores:
    """The scores of one clip."""
    present = ~np.isnan(truth).any(axis=1)
    if boxes.shape != truth.shape or not present.any():
        raise InvalidInputError("Scoring needs a box for each frame, and at least one true box.")
    boxes, truth = boxes[present], truth[present]
    errors = centre_errors(boxes, truth)
    return Scores(
        (overlaps(boxes, truth)[:, None] > OVERLAP_THRESHOLDS).mean(axis=0),
        (errors[:, None] <= ERROR_THRESHOLDS).mean(axis=0),
        float(errors.mean()),
        float(relative_errors(boxes, truth).mean()),
    )


def average(clips: Sequence[Scores]) -> Scores:
    """The mean over clips, each of which counts once whatever its length."""
    return Scores(
        np.mean([clip.success_curve for clip in clips], axis=0),
        np.mean([clip.precision_curve for clip in clips], axis=0),
        float(np.mean([clip.centre_error for clip in clips])),
        float(np.mean([clip.der for clip in clips])),
    )
