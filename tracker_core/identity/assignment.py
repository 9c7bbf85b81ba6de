"""One assignment of a frame's detections to its tracks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from tracker_core.arrays import Doubles, Floats, Integers
from tracker_core.compiled import kernel
from tracker_core.identity import affinity
from tracker_core.identity.affinity import NEVER, shared_area
from tracker_core.identity.record import Record
from tracker_core.identity.step import Step
from tracker_core.values import Detection

_UNCONFIRMED, _LOST, _NEAR, _DRAWN = range(4)


class Match(NamedTuple):
    """A detection's track, if any, and how the other confirmed tracks stand to it."""

    record: Record | None
    score: float
    contender: float
    """The best score of a track that got no detection."""
    crowding: float
    """The largest share of it that another track covers."""
    hidden: float
    """The same among tracks in front of it: those that reach lower in the picture."""
    repeat: float
    """How far it repeats, from 0 to 1, an object of its kind that is already accounted for."""


def assign(
    step: Step, detections: Sequence[Detection], features: Floats | None, handicaps: Doubles
) -> list[Match]:
    """A match for each detection. Its handicap is taken from all of its scores."""
    records = step.state.ledger.records
    tracks = affinity.expectations(step, records)
    boxes = affinity.as_rows([detection.box for detection in detections])
    scores = affinity.by_motion(tracks, boxes) - handicaps
    kinds: dict[str | None, int] = {None: 0}
    ours = np.array([kinds.setdefault(record.kind, len(kinds)) for record in records], np.int64)
    theirs = np.array([kinds.setdefault(one.label, len(kinds)) for one in detections], np.int64)
    if len(kinds) > 2:
        scores[(ours[:, None] != theirs) & (ours[:, None] * theirs > 0)] = NEVER
    if features is not None:
        affinity.add_looks(step, records, features, scores)

    rows, columns = linear_sum_assignment(np.maximum(scores, 0), maximize=True)
    standing = np.array([_standing(record) for record in records], np.int64)
    facts = _survey(tracks, boxes, scores, rows, columns, standing, ours, theirs)
    return [Match(records[int(row)] if row >= 0 else None, *rest) for row, *rest in facts.tolist()]


def _standing(record: Record) -> int:
    if record.id is None:
        return _UNCONFIRMED
    if record.status == "lost":
        return _LOST
    return _DRAWN if record.drawn and record.status == "tracking" else _NEAR


@kernel
def _survey(
    tracks: Doubles,
    boxes: Doubles,
    scores: Doubles,
    rows: Integers,
    columns: Integers,
    standing: Integers,
    track_kinds: Integers,
    box_kinds: Integers,
) -> Doubles:
    """(boxes, 6): the fields of each `Match`, with its track as a row, or -1."""
    facts = np.zeros((len(boxes), 6))
    served = np.zeros(len(tracks), np.int64)
    for column in range(len(boxes)):
        facts[column, 0], facts[column, 2] = -1, NEVER
    for pair in range(len(rows)):
        row, column = rows[pair], columns[pair]
        if scores[row, column] > 0:
            facts[column, 0], facts[column, 1], served[row] = row, scores[row, column], 1
    for row in range(len(tracks)):
        track = tracks[row]
        for column in range(len(boxes)):
            fact, box = facts[column], boxes[column]
            if standing[row] == _UNCONFIRMED or fact[0] == row:
                continue
            if not served[row]:
                fact[2] = max(fact[2], scores[row, column])
            shared = shared_area(track, box)
            if standing[row] == _LOST or shared == 0:
                continue
            share = shared / (box[2] * box[3])
            fact[3] = max(fact[3], share)
            if track[1] + track[3] / 2 > box[1] + box[3] / 2:
                fact[4] = max(fact[4], share)
            ours, theirs = track_kinds[row], box_kinds[column]
            if (served[row] or standing[row] == _DRAWN) and (ours == theirs or ours * theirs == 0):
                # A small object in front of a far larger one is no part of it.
                fact[5] = max(fact[5], min(share, 4 * shared / (track[2] * track[3])))
    return facts
