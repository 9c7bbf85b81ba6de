"""How well each box suits each track, by place and shape.

A score is in log-odds: above 0, the box is more likely that track's than something new.
"""

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.identity import table as t
from tracker_core.identity.habits import ASPECT, DISORDER, HEIGHT, POSITION, strength
from tracker_core.identity.motion import reshaping
from tracker_core.identity.table import is_lost
from tracker_core.numeric.jit import kernel

CONTINUING = 5.0
"""The score of a box just where a track in view was expected, if the detector has no order."""
ORDER_WEIGHT = 1.5
"""What that gains each time that the detector's disorder falls by a factor of e."""
MOST_DISORDER = 0.2
"""More counts as this much, or a scene whose tracks failed once could never continue any."""
RETURNING = 6.5
"""The same score for a track that the detector has missed."""
STALENESS = 0.5
"""What that loses each time that the absence grows by a factor of e."""
ANYWHERE = -3.0
"""The log-odds that a lost track returns at any place in the frame, and not where expected."""
POSITION_SLACK, HEIGHT_SLACK, ASPECT_SLACK = 0.06**2, 0.08**2, 0.15**2
"""Variances that are allowed for even under a perfect detector."""
STRONG, WEAKNESS_HANDICAP = 2.0, 0.5
"""A detection's scores fall by this much for each unit of strength below that."""
MOST_FOR_LOOKS = 5.0
"""The most that appearance can add. A pair that it could not lift above 0 is not worked out."""

NEVER = -1e3
_TAILS = 5.0  # Degrees of freedom of Student's t: objects swerve, and detectors slip.
_POWER = (_TAILS + 2) / 2
_SHARP = 0.1**2  # The variance of a position that neither adds to a score nor takes from it.


@kernel
def by_motion(tracks: Doubles, boxes: Doubles, habits: Doubles, area: float) -> Doubles:
    """(tracks, boxes) scores in a frame of this `area`."""
    scores = np.empty((len(tracks), len(boxes)))
    handicaps = np.empty(len(boxes))
    for column in range(len(boxes)):
        weakness = STRONG - strength(habits, boxes[column, t.SCORE])
        handicaps[column] = WEAKNESS_HANDICAP * max(weakness, 0.0)
    continuing = CONTINUING - ORDER_WEIGHT * np.log(min(habits[DISORDER], MOST_DISORDER) + 0.005)
    for row in range(len(tracks)):
        track = tracks[row]
        width, height = track[t.WIDTH], track[t.HEIGHT]
        prior, far = continuing, NEVER
        if track[t.MISSES] > 0 or (track[t.DRAWN] > 0 and track[t.FRAMES_UNSEEN] > 1):
            prior = RETURNING - STALENESS * np.log(1 + track[t.UNSEEN])
        if is_lost(track):
            far = ANYWHERE - np.log(area / (2 * np.pi * _SHARP * width * height))
        variance = track[t.POSITION_VARIANCE] + POSITION_SLACK + habits[POSITION]
        height_variance = track[t.HEIGHT_VARIANCE] + HEIGHT_SLACK + habits[HEIGHT]
        aspect_variance = track[t.ASPECT_VARIANCE] + ASPECT_SLACK + habits[ASPECT]
        sharpness, hopeless = np.log(_SHARP / variance), np.inf
        if prior + far < -MOST_FOR_LOOKS:
            hopeless = _TAILS * np.exp((prior + sharpness + MOST_FOR_LOOKS) / _POWER)
        for column in range(len(boxes)):
            box = boxes[column]
            apart = (box[t.X] - track[t.X]) ** 2 + (box[t.Y] - track[t.Y]) ** 2
            apart /= variance * np.sqrt(width * height * box[t.WIDTH] * box[t.HEIGHT])
            scores[row, column] = NEVER
            if apart <= hopeless and may_be_one(track, box):
                taller, wider = reshaping(width, height, box[t.WIDTH], box[t.HEIGHT])
                odd = taller**2 / height_variance + wider**2 / aspect_variance
                place = max(sharpness - _POWER * np.log(1 + apart / _TAILS), far)
                shape = -_POWER * np.log(1 + odd / _TAILS)
                scores[row, column] = prior + place + shape - handicaps[column]
    return scores


@kernel
def may_be_one(track: Doubles, box: Doubles) -> bool:
    """Whether their labels agree, or one has none."""
    return bool(track[t.KIND] == box[t.KIND] or track[t.KIND] == 0 or box[t.KIND] == 0)
