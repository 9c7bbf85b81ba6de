"""Undoing steps in the lighting, which move every bin of a colour histogram at once."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import cast

import cv2
import numpy as np

from tracker_core.arrays import Doubles, Pixels
from tracker_core.features.light_fit import fit_gain
from tracker_core.frame import Frame
from tracker_core.stored import stored_as
from tracker_core.values import Box

_STEP = 1.08  # A smaller change of the frame's brightness leaves the histograms alike.
_MOST_GAIN = 4.0
_SAME_SCENE = 0.7  # Levels that correlate less have had more than a change of light.
_OTHER_SCENE = 0.4


class RelitFrame(Frame):
    """A frame whose patches are multiplied by `gain`, and raised by `offset`."""

    def __init__(self, frame: Frame, gain: float, offset: float) -> None:
        self.image, self.width, self.height = frame.image, frame.width, frame.height
        self.original, self.gain, self.offset = frame, gain, offset

    @cached_property
    def thumbnail(self) -> Pixels:
        """The original frame's thumbnail, which is not relit."""
        return self.original.thumbnail

    def patch(self, region: Box, width: int, height: int) -> Pixels:
        patch = self.original.patch(region, width, height)
        if self.gain == 1 and self.offset == 0:
            return patch
        return cast(Pixels, cv2.addWeighted(patch, self.gain, patch, 0, self.offset))


@dataclass(slots=True)
class Lighting:
    """The light in which an object was last seen."""

    correction: Doubles = stored_as("light")
    """The gain and the offset that bring frames to the light of the object's model."""
    levels: Pixels = stored_as("levels")
    """The grey levels of the frame in which the object was last seen."""

    @classmethod
    def start(cls, frame: Frame) -> Lighting:
        return cls(np.array([1.0, 0.0]), frame.levels)

    def known(self, frame: Frame) -> RelitFrame:
        """The frame under the correction with which the object was last seen."""
        return RelitFrame(frame, *self.correction.tolist())

    def guesses(self, frame: Frame) -> list[RelitFrame]:
        """The `known` frame, and that `after_step` if there was one."""
        return list(filter(None, (self.known(frame), self.after_step(frame))))

    def after_step(self, frame: Frame) -> RelitFrame | None:
        """If the frame's brightness has jumped, the `known` frame with that undone too."""
        before, now = self.levels, frame.levels
        last_mean, mean = cv2.mean(before)[0], cv2.mean(now)[0]
        if 1 / _STEP < (last_mean + 1) / (mean + 1) < _STEP:
            return None
        if _correlation(before, now) < _SAME_SCENE:
            return None
        contrast, offset, *_ = fit_gain(np.dstack([before] * 3), np.dstack([now] * 3), 1).tolist()
        known_gain, known_offset = self.correction.tolist()
        gain = known_gain * contrast
        if not 1 / _MOST_GAIN <= gain <= _MOST_GAIN:
            return None
        return RelitFrame(frame, gain, known_gain * offset + known_offset)

    def is_scene_cut(self, frame: Frame) -> bool:
        """Whether the frame shows another scene than the one in which the object was last seen."""
        return _correlation(self.levels, frame.levels) < _OTHER_SCENE

    def learn(self, frame: RelitFrame) -> None:
        """Note that the object was seen in `frame`."""
        self.correction[:], self.levels = (frame.gain, frame.offset), frame.original.levels


def _correlation(before: Pixels, now: Pixels) -> float:
    """The correlation of two sets of levels."""
    levels = np.array([before.ravel(), now.ravel()], np.float64)
    levels -= levels.sum(1, keepdims=True) / before.size
    (last_variance, shared), (_, variance) = (levels @ levels.T / (before.size - 1) + 1).tolist()
    return float(shared / sqrt(last_variance * variance))
