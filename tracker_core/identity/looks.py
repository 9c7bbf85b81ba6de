"""What each track looks like: its sample set and the Kalman filter over its code."""

from collections.abc import Sequence

import numpy as np

from tracker_core.arrays import Arrays, Doubles, Floats
from tracker_core.engines.adasr.model import SampleModel
from tracker_core.engines.adasr.options import SampleOptions
from tracker_core.engines.adasr.samples import atoms, put_sample
from tracker_core.features.hogc import SIDE, Window
from tracker_core.frame import Frame
from tracker_core.identity.adasra import MOST_NONZERO, TOLERANCE, CommonSet
from tracker_core.numeric import kalman
from tracker_core.values import Box

_OPTIONS = SampleOptions(
    colour_weight=0.65,
    by_magnitude=True,
    soft_bins=True,
    square_root=True,
    samples=16,
    tolerance=TOLERANCE,
    most_nonzero=MOST_NONZERO,
    signed=False,
    replace_every=2,
    code_noise=0.04,
    code_rate_noise=0.0,
)
_MODEL = SampleModel(_OPTIONS)
_CORE_WIDTH, _CORE_HEIGHT = 0.6, 0.9
_HALVES = np.array([[0, 0, SIDE, SIDE // 2], [0, SIDE // 2, SIDE, SIDE // 2]])
_TO_UNIT_LENGTH = np.float32(len(_HALVES) ** -0.5)


def describe(frame: Frame, box: Box) -> Floats:
    """HOGC of the upper and the lower half of a box's core, as one unit vector.

    The rim is mostly background, and one histogram cannot tell a red coat from red trousers.
    """
    core = Box.around(*box.centre, _CORE_WIDTH * box.width, _CORE_HEIGHT * box.height)
    return Window(frame, core, 0, _OPTIONS).features(_HALVES).ravel() * _TO_UNIT_LENGTH


def start(feature: Floats) -> Arrays:
    """The look of a track that has been seen once: every sample is that sighting."""
    count = _OPTIONS.samples
    look: Arrays = {
        "samples": np.zeros((count, len(feature)), np.uint8),
        "on_object": np.ones(count, np.bool_),
        "code_age": np.zeros(1, np.int64),
    }
    put_sample(look, 0, feature, on_object=True)
    look["samples"][1:] = look["samples"][0]
    look["code"], look["code_covariance"] = kalman.start(np.eye(1, count)[0], 1.0, 0.0)
    return look


def learn(look: Arrays, feature: Floats) -> None:
    """Han et al., algorithm 2, step 2.5. The first sightings fill the sample set in turn."""
    slot = int(look["code_age"][0]) + 1
    if slot < _OPTIONS.samples:
        _MODEL.replace(look, slot, feature, on_object=True)
    _MODEL.learn(look, _MODEL.judge(look, feature))
    look.pop("_expected", None)


def expected(look: Arrays) -> Floats:
    """The unit feature that the track's prior code stands for."""
    if "_expected" not in look:
        look["_expected"] = _MODEL.expected(look)
    return look["_expected"]


def rivalry(rivals: Sequence[Arrays], feature: Floats) -> Doubles:
    """AdaSRA's distance from `feature` to each rival, over the rivals' common sample set.

    Rivals differ from box to box, so each reference code is carried into their set by coding the
    feature that it stands for.
    """
    common = CommonSet([atoms(look) for look in rivals])
    references = np.array([common.encode(expected(look)) for look in rivals])
    return common.distances(common.encode(feature), references, pooled=True)
