"""Boxes that a client drew. They are taken at their word."""

from tracker_core.frame import Frame
from tracker_core.geometry import scale
from tracker_core.identity import life, looks, motion
from tracker_core.identity import table as t
from tracker_core.identity.following import NOISE, Follower
from tracker_core.identity.record import Moment, Record
from tracker_core.identity.step import Step
from tracker_core.state import State
from tracker_core.values import Box, Object

SAME_OBJECT = 0.5
"""The overlap above which a drawn box takes over a detected track, and does not repeat it."""
TWIN = 0.4
"""The overlap above which two drawn boxes are meant to be on one object, as a face and a head."""
OPERATOR_DELAY = 0.5
"""The seconds by which an operator's picture is taken to be old."""


def place(step: Step, follower: Follower, given: Object, record: Record | None) -> None:
    """Start a track on an object in this frame, or correct `record`."""
    state = step.state
    record = record or _detected_at(state, given.box, 0.0)
    record = _claim(state, record, given, given.box, step.moment)
    life.see(step, record, given.box, 1.0, 1.0)
    record.regained = None
    if step.frame:
        _model(state, follower, step.frame, record, given.box)


def add(
    state: State, follower: Follower, picture: Frame, given: Object, record: Record | None
) -> int:
    """Start or correct a track from an old picture, and return its id."""
    ledger = state.ledger
    width, height = ledger.size = ledger.size or (picture.width, picture.height)
    box = scale(given.box, width / picture.width, height / picture.height)
    latest = ledger.moment or Moment(0, 0.0, 0.0)
    if record is None and (detected := _detected_at(state, box, OPERATOR_DELAY)):
        # Its detections say where it is now, which is better than where it was.
        record = _claim(state, detected, given, detected.box, latest)
    else:
        record = _claim(state, record, given, box, latest)
        record.box = box
        record.last = Moment(latest.frame, latest.timestamp, latest.time - OPERATOR_DELAY)
        motion.predict(state.table[record.row, None], OPERATOR_DELAY, 1.0, t.LOST_AFTER, 0.0, 0.0)
        record.confidence, record.awaited = life.UNSEEN_CONFIDENCE, True
        if record.status == "tracking":
            record.status = "occluded"
    _model(state, follower, picture, record, given.box)
    return life.confirm(state, record)


def _detected_at(state: State, box: Box, age: float) -> Record | None:
    """The detected track that was at `box`, now or up to `age` seconds ago."""
    best, most = None, SAME_OBJECT
    for record in state.ledger.records:
        if record.drawn or record.status == "lost":
            continue
        x, y, width, height, _, right, down = state.table[record.row, : t.VELOCITY_Y + 1].tolist()
        for ago in {0.0, age / 2, age}:
            overlap = box.overlap(Box.around(x - ago * right, y - ago * down, width, height))
            if overlap > most:
                best, most = record, overlap
    return best


def _claim(state: State, record: Record | None, given: Object, box: Box, moment: Moment) -> Record:
    if record is None:
        twins = [one for one in state.ledger.records if _is_twin(one, box)]
        record = life.start(state, box, moment)
        for one in twins:
            one.twinned = record.twinned = True
    track = state.table[record.row]
    record.drawn = track[t.DRAWN] = True
    state.lost.pop(record.key, None)
    if given.label is not None:
        record.label = given.label
    if given.ref is not None:
        record.ref = given.ref
    if box.overlap(t.box_of(track)) < SAME_OBJECT:
        motion.restart(track, box, NOISE)
    motion.place(track, box)
    life.confirm(state, record)
    return record


def _is_twin(record: Record, box: Box) -> bool:
    followed = record.drawn and record.status != "lost" and record.regained is None
    return followed and box.overlap(record.box) > TWIN


def _model(state: State, follower: Follower, frame: Frame, record: Record, box: Box) -> None:
    """Forget what the track looked like: if it is being corrected, that was another object."""
    follower.start(state, frame, record, box)
    state.looks[record.key] = looks.start(looks.describe(frame, box))
    record.looked = state.ledger.clock.now
