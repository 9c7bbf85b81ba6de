"""One assignment of a frame's detections to its tracks."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from tracker_core.arrays import Doubles, Integers
from tracker_core.identity import table as t
from tracker_core.identity.affinity import NEVER, may_be_one
from tracker_core.identity.table import is_lost, shared_area
from tracker_core.numeric.jit import kernel

ROW = 0
"""A match's track, or -1."""
LEAD = 1
"""Its score over the best of the confirmed tracks that got no detection."""
CROWDING = 2
"""The largest share of the box that another confirmed track covers."""
HIDDEN = 3
"""The same among tracks in front of it: those that reach lower in the picture."""
REPEAT = 4
"""How far it repeats, from 0 to 1, an object of its kind that is already accounted for."""

YOUTH = 2.0
"""What a new track's scores lose, so that an old one keeps its object; 1 less each second."""
UNCONFIRMED = 2.5
FIRST_STEP = 0.1
"""The share of its score that a track keeps even so, until the detector misses it.

A fast object's first step scores little, and would otherwise never be taken.
"""


def assign(tracks: Doubles, boxes: Doubles, scores: Doubles) -> Doubles:
    """A match for each box, with the columns above. Changes `scores`."""
    rows, columns = linear_sum_assignment(_costs(tracks, scores))
    return _survey(tracks, boxes, scores, rows, columns)


@kernel
def _costs(tracks: Doubles, scores: Doubles) -> Doubles:
    costs = np.empty(scores.shape)
    for row in range(len(tracks)):
        track, handicap = tracks[row], 0.0
        if track[t.DRAWN] == 0:
            handicap = max(YOUTH - (track[t.AGE] - track[t.UNSEEN]), 0.0)
            handicap += UNCONFIRMED * (1 - track[t.CONFIRMED])
        for column in range(scores.shape[1]):
            score = scores[row, column]
            kept = FIRST_STEP * score if score > 0 and track[t.MISSES] == 0 else NEVER
            scores[row, column] = max(score - handicap, kept)
            costs[row, column] = min(-scores[row, column], 0.0)
    return costs


@kernel
def _survey(
    tracks: Doubles, boxes: Doubles, scores: Doubles, rows: Integers, columns: Integers
) -> Doubles:
    matches = np.zeros((len(boxes), REPEAT + 1))
    served = np.zeros(len(tracks))
    for column in range(len(boxes)):
        matches[column, ROW], matches[column, LEAD] = -1, -NEVER
    for pair in range(len(rows)):
        if scores[rows[pair], columns[pair]] > 0:
            matches[columns[pair], ROW], served[rows[pair]] = rows[pair], 1
    for row in range(len(tracks)):
        track = tracks[row]
        if track[t.CONFIRMED] == 0:
            continue
        accounted_for = served[row] > 0 or (track[t.DRAWN] > 0 and track[t.FRAMES_UNSEEN] <= 1)
        for column in range(len(boxes)):
            match, box = matches[column], boxes[column]
            if match[ROW] == row:
                continue
            if served[row] == 0 and match[ROW] >= 0:
                lead = scores[int(match[ROW]), column] - scores[row, column]
                match[LEAD] = min(match[LEAD], lead)
            shared = shared_area(track, box)
            if shared == 0 or is_lost(track):
                continue
            share = shared / (box[t.WIDTH] * box[t.HEIGHT])
            match[CROWDING] = max(match[CROWDING], share)
            if track[t.Y] + track[t.HEIGHT] / 2 > box[t.Y] + box[t.HEIGHT] / 2:
                match[HIDDEN] = max(match[HIDDEN], share)
            if accounted_for and may_be_one(track, box):
                # A small object in front of a far larger one is no part of it.
                part = 4 * shared / (track[t.WIDTH] * track[t.HEIGHT])
                match[REPEAT] = max(match[REPEAT], min(share, part))
    return matches
