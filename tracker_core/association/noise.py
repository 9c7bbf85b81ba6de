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
        # How many runs have scored near it.
        ("best_runs", "f8"),
        # How many boxes and runs the running means stand for.
        ("boxes", "f8"),
        ("runs", "f8"),
    ]
)


def prior(calibrated: bool = False) -> Record:
    """The noise model of a detector that has not run yet, whose scores may be `calibrated`."""
    counts = NOISE.prior_boxes, NOISE.prior_runs
    best = (1.0, NOISE.credible_runs) if calibrated else (NOISE.best_score, 0)
    values = (*NOISE.jitter, NOISE.clutter_rate, *best, *counts)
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
    """Take in the scores of one run. A score of exactly 1 is the default, and says nothing."""
    best = 0.0
    for box in boxes:
        if box["score"] < 1:
            best = max(best, box["score"])
    if best == 0:
        return
    if model["best_score"] < NOISE.near_best * best:
        model["best_runs"] = 0
    elif model["best_runs"] < NOISE.credible_runs:
        model["best_score"] += NOISE.outlier_decay * (best - model["best_score"])
    model["best_score"] = max(model["best_score"], best, NOISE.best_score)
    if best >= NOISE.near_best * model["best_score"]:
        model["best_runs"] = min(model["best_runs"] + 1, NOISE.credible_runs)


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
