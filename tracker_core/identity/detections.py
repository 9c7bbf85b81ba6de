"""What a detector's run does to the tracks: it corrects, starts, confirms and doubts them."""

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.identity import habits, life, looks
from tracker_core.identity import table as t
from tracker_core.identity.affinity import by_motion
from tracker_core.identity.assignment import assign
from tracker_core.identity.evidence import ENOUGH, HOPELESS, weigh
from tracker_core.identity.recognition import add_looks
from tracker_core.identity.record import Record
from tracker_core.identity.step import Step
from tracker_core.values import Box

MOTION_LABEL = "motion"

MOST_MISSES = 2
"""The runs in a row that may miss a track that is not confirmed."""
CLEAR_BELOW = 0.7
"""The crowding below which a box shows its own object, and is learnt."""
LEARN_EVERY = 0.099
"""Seconds between the detections that a track's look learns."""
LEAST_AGE = 0.25
"""Seconds for which a patch of change must last to be an object."""
LEAST_TRAVEL, LEAST_WAY = 0.05, 0.01
"""How far, in its own size plus in the frame's, a patch of change must move to be an object."""


def take(step: Step, found: t.Found) -> list[Record]:
    """Apply one run of a detector. Returns the tracks that it showed clear of others."""
    state, frame, moment, boxes = step.state, step.frame, step.moment, found.rows
    earlier, last_run = list(state.ledger.records), state.ledger.last_run
    step.stride = 1 if last_run is None else moment.frame - last_run
    state.ledger.last_run = moment.frame

    if frame:
        state.table[:, t.POSITION_VARIANCE] += state.table[:, t.SLIP]
        state.table[:, t.SLIP] = 0
    habits.learn_scores(state.habits, boxes)
    scores = by_motion(state.table, boxes, state.habits, step.area)
    features = None
    if frame and len(boxes):
        features = np.array([looks.describe(frame, t.box_of(box)) for box in boxes])
        add_looks([state.looks.get(record.key) for record in earlier], features, scores)
    matches = assign(state.table, boxes, scores)
    outcomes = weigh(state.table, boxes, matches, state.habits, step.stride).tolist()

    clear = []
    for column, outcome in enumerate(outcomes):
        row, x, y, width, height, evidence, confidence, visibility, crowding, index = outcome
        box = Box(x, y, width, height)
        if row >= 0:
            record = earlier[int(row)]
        elif evidence >= HOPELESS:
            record = _start(step, box, boxes[column], evidence)
        else:
            continue
        if index >= 0:
            record.detection_index = index = int(index)
            if record.label in (None, MOTION_LABEL):
                record.label = found.labels[index] or record.label
        elif record.label is None and not record.drawn:
            record.label = MOTION_LABEL
        if record.id is None and evidence >= ENOUGH and (index >= 0 or _has_moved(step, record)):
            life.confirm(state, record)
        if not (record.drawn and record.last is moment):
            life.see(step, record, box, confidence, visibility)
        if frame and (crowding < CLEAR_BELOW or row < 0):
            clear.append(record)
            if features is not None and life.look_is_due(step, record, LEARN_EVERY):
                life.learn_look(step, record, features[column])

    for record in earlier:
        if record.id is None and record.last is not moment:
            track = state.table[record.row]
            if track[t.MISSES] > MOST_MISSES or track[t.EVIDENCE] <= HOPELESS:
                life.end(state, record)
    return clear


def _has_moved(step: Step, record: Record) -> bool:
    track = step.state.table[record.row]
    share = (track[t.WIDTH] * track[t.HEIGHT] / step.area) ** 0.5
    return bool(track[t.AGE] >= LEAST_AGE and t.travel(track) >= LEAST_TRAVEL + LEAST_WAY / share)


def _start(step: Step, box: Box, detection: Doubles, evidence: float) -> Record:
    state = step.state
    record = life.start(state, box, step.moment)
    track = state.table[record.row]
    track[t.KIND], track[t.EVIDENCE] = detection[t.KIND], evidence
    track[t.USUAL_STRENGTH] = habits.strength(state.habits, detection[t.SCORE])
    return record
