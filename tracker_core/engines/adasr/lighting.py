"""Undoing steps in the lighting, which move every bin of a colour histogram at once."""

from typing import cast

import cv2
import numpy as np

from tracker_core.arrays import Arrays, Pixels
from tracker_core.frame import Frame
from tracker_core.values import Box

_STEP = 1.08  # A smaller change of the frame's brightness leaves the histograms alike.
_MOST_GAIN = 4.0


class RelitFrame(Frame):
    """A frame whose patches are brightened by `gain`."""

    def __init__(self, frame: Frame, gain: float) -> None:
        super().__init__(frame.image)
        self.gain = gain

    def patch(self, region: Box, width: int, height: int) -> Pixels:
        patch = super().patch(region, width, height)
        return (
            patch if self.gain == 1 else cast(Pixels, cv2.convertScaleAbs(patch, alpha=self.gain))
        )


def start(frame: Frame) -> Arrays:
    """`gain` brings frames to the light of the samples. `brightness` is the last sighting's."""
    return {"gain": np.ones(1), "brightness": np.array([brightness(frame)])}


def brightness(frame: Frame) -> float:
    return cv2.mean(frame.thumbnail)[0] + 1


def relit(frame: Frame, model: Arrays) -> RelitFrame:
    return RelitFrame(frame, float(model["gain"][0]))


def guesses(frame: Frame, model: Arrays) -> list[RelitFrame]:
    """The frame under the known gain and, if its brightness has jumped, with that undone too."""
    known, change = relit(frame, model), float(model["brightness"][0]) / brightness(frame)
    gain = known.gain * change
    if 1 / _STEP < change < _STEP or not 1 / _MOST_GAIN < gain < _MOST_GAIN:
        return [known]
    return [known, RelitFrame(frame, gain)]
