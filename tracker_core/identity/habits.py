"""What a session learns about its detector, so that no constant has to suit them all.

The habits are one array of running means. Each starts from a guess that counts as a few
observations.
"""

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.identity.motion import Noise
from tracker_core.identity.table import SCORE
from tracker_core.numeric.jit import kernel

POSITION, HEIGHT, ASPECT = range(3)
"""The variances by which one object's boxes jitter from frame to frame."""
DISORDER = 3
"""The share of detections that do not continue a track from the detector's previous run."""
BEST_SCORE = 4
"""The highest score so far. Scores count as shares of it, since some detectors never near 1."""
_BOXES, _RUNS = 5, 6

PERSISTENCE = 2.0
"""A detector's whole error over its jitter: part of the error lasts from frame to frame."""

_USUAL_JITTER = 0.035**2, 0.05**2, 0.1**2
_LEAST_JITTER = 1e-5
_OUTLIER = 9.0
_REMEMBERED_BOXES = 200
_REMEMBERED_RUNS = 110


def guess() -> Doubles:
    """The habits of a detector that has not run yet."""
    return np.array([*_USUAL_JITTER, 0.05, 0.6, 3, 10])


@kernel
def noise(habits: Doubles, doubt: float) -> Noise:
    """The variances of a detection that is `doubt` times less sure than most."""
    factor = PERSISTENCE * doubt
    return factor * habits[POSITION], factor * habits[HEIGHT], factor * habits[ASPECT]


@kernel
def strength(habits: Doubles, score: float) -> float:
    """A detection's score as log-odds."""
    share = min(max(score / habits[BEST_SCORE], 0.02), 0.98)
    return float(np.log(share / (1 - share)))


@kernel
def learn_scores(habits: Doubles, boxes: Doubles) -> None:
    """Take in the scores of one run."""
    for column in range(len(boxes)):
        habits[BEST_SCORE] = max(habits[BEST_SCORE], boxes[column, SCORE])


@kernel
def learn_jitter(habits: Doubles, taller: float, wider: float, aspect: float, stride: int) -> None:
    """Take in the change in height and aspect between two detections of one object.

    An object may move as it likes, but it changes size slowly. So the jitter of positions is
    inferred from that of sizes: both come from the same four edges. Over a `stride` of several
    frames the change may be real, so it cannot show that the jitter is worse than usual.
    """
    habits[_BOXES] = min(habits[_BOXES] + 1, _REMEMBERED_BOXES)
    position = (taller**2 / aspect + (taller + wider) ** 2 * aspect) / 20
    values = position, taller**2 / 2, wider**2 / 2
    for which in range(len(values)):
        value = min(values[which], _OUTLIER * habits[which]) + _LEAST_JITTER
        most = np.inf if stride == 1 else max(habits[which], _USUAL_JITTER[which])
        habits[which] = min(habits[which] + (value - habits[which]) / habits[_BOXES], most)


@kernel
def learn_order(habits: Doubles, continued: float) -> None:
    """Take in the share of one run's detections that continued a track."""
    habits[_RUNS] = min(habits[_RUNS] + 1, _REMEMBERED_RUNS)
    habits[DISORDER] += (1 - continued - habits[DISORDER]) / habits[_RUNS]
