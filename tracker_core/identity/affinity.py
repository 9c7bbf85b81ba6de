"""How well each box suits each track, by motion, shape and AdaSRA.

A score is in log-odds: above 0, the box is more likely that track's than something new.
"""

from collections.abc import Sequence
from math import log, pi

import numpy as np

from tracker_core.arrays import Doubles, Floats
from tracker_core.compiled import kernel
from tracker_core.identity import looks
from tracker_core.identity.record import Record
from tracker_core.identity.step import Step
from tracker_core.values import Box

CONTINUING = 5.0
"""The score of a box just where a track in view was expected, if the detector has no order."""
ORDER_WEIGHT = 1.5
"""What that gains each time that the detector's disorder falls by a factor of e."""
RETURNING = 6.5
"""The same score for a track that the detector has missed."""
STALENESS = 0.5
"""What that loses each time that the absence grows by a factor of e."""
YOUTH = 2.0
"""What a new track loses, so that an old one keeps its object. It wears off by 1 a second."""
UNCONFIRMED = 2.5
ANYWHERE = -3.0
"""The log-odds that a lost track returns at any place in the frame, and not where expected."""
POSITION_SLACK, HEIGHT_SLACK, ASPECT_SLACK = 0.06**2, 0.08**2, 0.15**2
"""Variances that are allowed for even under a perfect detector."""

NEUTRAL_UNLIKENESS = 0.1
"""One less the cosine between features, at which appearance speaks neither for nor against."""
LIKENESS_WEIGHT = 4.0
MOST_FOR, MOST_AGAINST = 5.0, 6.0
"""Bounds on what appearance adds to a score and takes from it."""
RIVALRY_WEIGHT = 1.5
"""What a rival loses for each unit of AdaSRA distance beyond the nearest rival's."""
RIVALS, RIVAL_WITHIN = 4, 4.0
"""A box's rivals are its few best tracks near the best score, so AdaSRA's cost is linear."""

NEVER = -1e3
_TAILS = 5.0  # Degrees of freedom of Student's t: objects swerve, and detectors slip.
_SHARP = 0.1**2  # The variance of a position that neither adds to a score nor takes from it.


def as_rows(boxes: Sequence[Box]) -> Doubles:
    """(n, 4): centre, width and height."""
    rows = [(b.x + b.width / 2, b.y + b.height / 2, b.width, b.height) for b in boxes]
    return np.array(rows).reshape(-1, 4)


def expectations(step: Step, records: Sequence[Record]) -> Doubles:
    """(n, 9): each track's box as in `as_rows`, three variances, prior, and score far from home."""
    habits, area = step.state.ledger.habits, step.size[0] * step.size[1]
    continuing = CONTINUING - ORDER_WEIGHT * log(habits.disorder + 0.005)
    position, height = POSITION_SLACK + habits.jitter.position, HEIGHT_SLACK + habits.jitter.height
    aspect = ASPECT_SLACK + habits.jitter.aspect
    rows = []
    for record in records:
        motion, seen, prior, far = record.motion, record.last.time, continuing, NEVER
        if record.misses or record.status != "tracking":
            prior = RETURNING - STALENESS * log(1 + step.moment.time - seen)
            if record.status == "lost":
                far = ANYWHERE - log(area / (2 * pi * _SHARP * motion.width * motion.height))
        if not record.drawn:
            prior -= max(YOUTH - (seen - record.first.time), 0) + UNCONFIRMED * (record.id is None)
        rows.append(
            (
                *(motion.x, motion.y, motion.width, motion.height),
                motion.position_variance + position,
                motion.height_variance + height,
                motion.aspect_variance + aspect,
                *(prior, far),
            )
        )
    return np.array(rows).reshape(-1, 9)


@kernel
def by_motion(tracks: Doubles, boxes: Doubles) -> Doubles:
    """(tracks, boxes) scores, from `expectations` and `as_rows`."""
    scores = np.full((len(tracks), len(boxes)), NEVER)
    power = (_TAILS + 2) / 2
    for row in range(len(tracks)):
        x, y, width, height, variance, height_variance, aspect_variance, prior, far = tracks[row]
        sharpness = np.log(_SHARP / variance)
        hopeless = np.inf
        if prior + far < -MOST_FOR:
            hopeless = _TAILS * np.exp((prior + sharpness + MOST_FOR) / power)
        for column in range(len(boxes)):
            box = boxes[column]
            apart = (box[0] - x) ** 2 + (box[1] - y) ** 2
            apart /= variance * np.sqrt(width * height * box[2] * box[3])
            if apart > hopeless:
                continue
            taller = np.log(box[3] / height)
            odd = taller**2 / height_variance
            odd += (np.log(box[2] / width) - taller) ** 2 / aspect_variance
            near = sharpness - power * np.log(1 + apart / _TAILS)
            scores[row, column] = prior + max(near, far) - power * np.log(1 + odd / _TAILS)
    return scores


@kernel
def shared_area(one: Doubles, other: Doubles) -> float:
    """The area common to two boxes that start with centre, width and height."""
    across = min(one[2], other[2], (one[2] + other[2]) / 2 - abs(one[0] - other[0]))
    down = min(one[3], other[3], (one[3] + other[3]) / 2 - abs(one[1] - other[1]))
    return float(max(across, 0.0) * max(down, 0.0))


def add_looks(step: Step, records: Sequence[Record], features: Floats, scores: Doubles) -> None:
    """Add to `scores` what the (boxes, length) `features` say."""
    known = step.state.looks
    rows = [row for row, record in enumerate(records) if record.key in known]
    if not rows:
        return
    models = [known[records[row].key] for row in rows]
    unlike = 1 - np.array([looks.expected(model) for model in models]) @ features.T
    evidence = LIKENESS_WEIGHT * np.log(NEUTRAL_UNLIKENESS / np.maximum(unlike, 1e-3))
    ours = scores[rows] + np.clip(evidence, -MOST_AGAINST, MOST_FOR)

    close = ours > np.maximum(ours.max(axis=0) - RIVAL_WITHIN, 0)
    for column in np.flatnonzero(close.sum(axis=0) > 1):
        rivals = np.flatnonzero(close[:, column])
        rivals = rivals[np.argsort(-ours[rivals, column], kind="stable")[:RIVALS]]
        distances = looks.rivalry([models[rival] for rival in rivals], features[column])
        ours[rivals, column] -= RIVALRY_WEIGHT * (distances - distances.min())
    scores[rows] = ours
