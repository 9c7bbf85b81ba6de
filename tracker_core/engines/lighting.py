"""Undoing steps in the lighting, which move every bin of a colour histogram at once.

Works on the array `light`: the gain and the offset that bring frames to the light of the model,
then the mean and the spread of the frame in which the object was last seen.
"""

from typing import cast

import cv2
import numpy as np

from tracker_core.arrays import Arrays, Pixels
from tracker_core.frame import Frame
from tracker_core.values import Box

_STEP = 1.08  # A smaller change of the frame's brightness leaves the histograms alike.
_MOST_GAIN = 4.0


class RelitFrame(Frame):
    """A frame whose patches are multiplied by `gain`, and raised by `offset`."""

    def __init__(self, frame: Frame, gain: float, offset: float) -> None:
        super().__init__(frame.image)
        self.original, self.gain, self.offset = frame, gain, offset

    def patch(self, region: Box, width: int, height: int) -> Pixels:
        patch = super().patch(region, width, height)
        if self.gain == 1 and self.offset == 0:
            return patch
        return cast(Pixels, cv2.addWeighted(patch, self.gain, patch, 0, self.offset))


def start(frame: Frame) -> Arrays:
    return {"light": np.array([1.0, 0.0, *frame.exposure])}


def known(frame: Frame, model: Arrays) -> RelitFrame:
    """The frame under the correction with which the object was last seen."""
    return RelitFrame(frame, *model["light"][:2].tolist())


def guesses(frame: Frame, model: Arrays) -> list[RelitFrame]:
    """The `known` frame and, if its brightness has jumped, one with that undone too."""
    gain, offset, last_mean, last_spread = model["light"].tolist()
    mean, spread = frame.exposure
    new_gain = gain * last_spread / spread
    if 1 / _STEP < last_mean / mean < _STEP or not 1 / _MOST_GAIN < new_gain < _MOST_GAIN:
        return [known(frame, model)]
    new_offset = gain * last_mean + offset - new_gain * mean
    return [known(frame, model), RelitFrame(frame, new_gain, new_offset)]


def learn(frame: RelitFrame, model: Arrays) -> None:
    """The object was seen in `frame`."""
    model["light"][:] = frame.gain, frame.offset, *frame.original.exposure
