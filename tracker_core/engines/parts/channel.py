"""The one channel in which an object's patches are compared: grey, tinted to suit the object."""

import numpy as np

from tracker_core.arrays import Floats
from tracker_core.engines.search import grown
from tracker_core.frame import Frame
from tracker_core.values import Box

_GREY = np.array([0.114, 0.587, 0.299])
_HUES = np.array([[1, 0, 0], [0, 0, 1]]) - _GREY
_HUE_NOISE = 25.0  # A variance, in levels squared, that compression alone gives to hues.
_SMALL_AREA = 1000.0  # Codecs smear hues, so that in a smaller box they are mostly noise.


def choose_channel(frame: Frame, box: Box, tint: float) -> Floats:
    """(1, 4) weights of blue, green and red, and an offset.

    In grey, an outline changes sign whenever the background goes from lighter to darker. So grey
    is mixed with Fisher's discriminant between the hues of the box's core and of its surroundings,
    in proportion to how well that separates them.
    """
    picture = frame.patch(grown(box, 3, 3), 48, 48).astype(np.float64)
    around = np.ones((48, 48), np.bool_)
    around[16:32, 16:32] = False
    core, rest = picture[19:29, 19:29].reshape(-1, 3), picture[around]
    difference, spread = core.mean(0) - rest.mean(0), (np.cov(core.T) + np.cov(rest.T)) / 2
    noise = _HUE_NOISE * (1 + _SMALL_AREA / (box.width * box.height))
    hue_spread = _HUES @ spread @ _HUES.T + noise * np.eye(2)
    hue = np.linalg.solve(hue_spread, _HUES @ difference) @ _HUES
    gain = np.copysign(tint * np.sqrt(_GREY @ spread @ _GREY), _GREY @ difference)
    weights = _GREY + gain * hue
    values = picture.reshape(-1, 3) @ weights
    shrink = 255 / max(np.ptp(values), 255)
    middle = (values.min() + values.max()) / 2
    return np.array([[*shrink * weights, 128 - shrink * middle]], np.float32)
