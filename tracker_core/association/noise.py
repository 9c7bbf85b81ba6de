"""The detector noise model: running means that a session learns, so no constant must suit all."""

import numpy as np

from tracker_core.arrays import Record, Records
from tracker_core.association.options import NOISE
from tracker_core.numeric.jit import kernel
from tracker_core.tracks.motion import Noise

NOISE_MODEL = np.dtype(
    [
        # The variances by which one object's boxes jitter from frame to frame.
        ("position", "f8"),
        ("height", "f8"),
        ("aspect", "f8"),
        # The share of detections that do not continue a track from the previous run.
        ("clutter_rate", "f8"),
        # The highest score so far. Scores count as shares of it: some detectors never near 1.
        ("best_score", "f8"),
        # How many boxes and runs the running means stand for.
        ("boxes", "f8"),
        ("runs", "f8"),
    ]
)


def prior() -> Record:
    """The noise model of a detector that has not run yet."""
    counts = NOISE.prior_boxes, NOISE.prior_runs
    values = (*NOISE.jitter, NOISE.clutter_rate, NOISE.best_score, *counts)
    model: Record = np.array([values], NOISE_MODEL)[0]
    return model


@kernel
def box_noise(model: Record, scale: float) -> Noise:
    """The variances of a detection that is `scale` times noisier than most."""
    factor = NOISE.persistence * scale
    return factor * model["position"], factor * model["height"], factor * model["aspect"]


@kernel
def score_logit(model: Record, score: float) -> float:
    """A detection's score, as a share of its detector's best, in log-odds."""
    share = min(max(score / model["best_score"], 0.02), 0.98)
    return float(np.log(share / (1 - share)))


@kernel
def learn_scores(model: Record, boxes: Records) -> None:
    """Take in the scores of one run."""
    for box in boxes:
        model["best_score"] = max(model["best_score"], box["score"])


@kernel
def learn_jitter(model: Record, taller: float, wider: float, aspect: float, stride: int) -> None:
    """Take in the change in height and aspect between two detections of one object.

    An object may move as it likes, but it changes size slowly. So the jitter of positions is
    inferred from that of sizes: both come from the same four edges.
    """
    count = model["boxes"] = min(model["boxes"] + 1, NOISE.remembered_boxes)
    position = (taller**2 / aspect + (taller + wider) ** 2 * aspect) / 20
    model["position"] = _updated(model["position"], position, count, NOISE.jitter[0], stride)
    model["height"] = _updated(model["height"], taller**2 / 2, count, NOISE.jitter[1], stride)
    model["aspect"] = _updated(model["aspect"], wider**2 / 2, count, NOISE.jitter[2], stride)


@kernel
def _updated(mean: float, value: float, count: float, usual: float, stride: int) -> float:
    """A running mean of jitter after one more `value`.

    Over a `stride` of several frames a change may be real, so it cannot show that the jitter is
    worse than `usual`.
    """
    value = min(value, NOISE.outlier * mean) + NOISE.least_jitter
    most = np.inf if stride == 1 else max(mean, usual)
    return min(mean + (value - mean) / count, most)


@kernel
def learn_clutter(model: Record, continued: float) -> None:
    """Take in the share of one run's detections that continued a track."""
    model["runs"] = min(model["runs"] + 1, NOISE.remembered_runs)
    model["clutter_rate"] += (1 - continued - model["clutter_rate"]) / model["runs"]
