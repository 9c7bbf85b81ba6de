"""The life of a track: started, confirmed, seen, missed, lost and ended."""

from operator import attrgetter

import numpy as np

from tracker_core.arrays import Floats
from tracker_core.geometry import clip
from tracker_core.identity import habits, looks, motion
from tracker_core.identity import table as t
from tracker_core.identity.record import Moment, Record
from tracker_core.identity.step import Step
from tracker_core.scene.counting import leave_zones
from tracker_core.state import Notice, State
from tracker_core.values import Box, EventType, Track, TrackSummary, Velocity

MOST_TRACKS = 2000
"""Beyond this number, detected tracks are ended early: those unseen for longest first."""

UNSEEN_CONFIDENCE = 0.5
"""The most that is claimed for a box that is only a prediction."""

_STILL = Velocity(0.0, 0.0)


def start(state: State, box: Box, moment: Moment) -> Record:
    """A new track, not yet confirmed."""
    ledger = state.ledger
    ledger.last_key += 1
    record = Record(ledger.last_key, len(ledger.records), box, moment, moment, moment.frame, box)
    ledger.records.append(record)
    track = motion.start(box, habits.noise(state.habits, 1.0))
    state.table = np.concatenate((state.table, track[None]))
    return record


def confirm(state: State, record: Record) -> int:
    """Give a track its id, unless it has one. From now on it is reported."""
    if record.id is None:
        state.ledger.last_track_id += 1
        record.id = state.ledger.last_track_id
        state.table[record.row, t.CONFIRMED] = 1
        _announce(state, record, "track_started")
    return record.id


def see(step: Step, record: Record, box: Box, confidence: float, visibility: float) -> None:
    """The track was found at `box`."""
    moment = step.moment
    if record.status == "lost":
        record.regained = record.last.time
        step.state.lost.pop(record.key, None)
        _announce(step.state, record, "track_recovered")
    record.status, record.last = "tracking", moment
    record.box, record.confidence, record.visibility = box, confidence, visibility
    if confidence * visibility * (box.width * box.height) ** 0.25 > record.best_clarity:
        shown = clip(box, *step.size)
        clarity = confidence * visibility * (shown.width * shown.height) ** 0.25
        if clarity > record.best_clarity:
            record.best_clarity, record.best_frame, record.best_box = clarity, moment.frame, shown


def miss_unseen(step: Step) -> None:
    """Mark the tracks that nothing has found in this frame as occluded or lost."""
    state, moment = step.state, step.moment
    for record in state.ledger.records:
        if record.last is moment or record.status == "lost":
            continue
        record.box = t.box_of(state.table[record.row])
        if moment.time - record.last.time < t.LOST_AFTER:
            record.status, record.confidence = "occluded", min(record.confidence, UNSEEN_CONFIDENCE)
            continue
        record.status, record.confidence, record.visibility = "lost", 0.0, 0.0
        _announce(state, record, "track_lost")
        if not record.drawn:
            drop_model(state, record)


def expire(step: Step, forget_after: float) -> None:
    """End the tracks that have not been seen for so many seconds, and any that are too many."""
    state, now = step.state, step.moment.time
    records = state.ledger.records
    for record in [record for record in records if now - record.last.time >= forget_after]:
        end(state, record)
    if len(records) > MOST_TRACKS:
        spare = sorted((r for r in records if not r.drawn), key=lambda r: (r.last.time, -r.key))
        for record in spare[: len(records) - MOST_TRACKS]:
            end(state, record)


def end(state: State, record: Record) -> None:
    """Forget the track."""
    leave_zones(state, record)
    _announce(state, record, "track_ended")
    drop_model(state, record)
    state.looks.pop(record.key, None)
    state.lost.pop(record.key, None)
    records, row = state.ledger.records, record.row
    del records[row]
    for later in records[row:]:
        later.row -= 1
    state.table = np.concatenate((state.table[:row], state.table[row + 1 :]))
    if record.id is not None:
        state.ended.append(summarise(record, ended=True))


def look_is_due(step: Step, record: Record, every: float) -> bool:
    """Whether the track's look is unknown, or was last learnt `every` seconds ago or more."""
    return record.key not in step.state.looks or step.moment.time - record.looked >= every


def learn_look(step: Step, record: Record, feature: Floats) -> None:
    """Add a sighting to what AdaSRA knows of the track."""
    record.looked = step.moment.time
    if record.key in step.state.looks:
        looks.learn(step.state.looks[record.key], feature)
    else:
        step.state.looks[record.key] = looks.start(feature)


def drop_model(state: State, record: Record) -> None:
    """Forget what the engine knows of the track."""
    state.models.pop(record.key, None)
    record.engine = None


def report(state: State) -> tuple[Track, ...]:
    """The confirmed tracks, in the order of their ids."""
    width, height = state.ledger.size or (0, 0)
    pace, tracks = state.ledger.clock.pace, []
    velocity = state.table.item
    for record in state.ledger.records:
        if record.id is None:
            continue
        track = state.lost.get(record.key)
        if track is None:
            row, lost = record.row, record.status == "lost"
            track = Track(
                record.id,
                record.label,
                record.status,
                record.confidence,
                record.visibility,
                clip(record.box, width, height),
                _STILL
                if lost
                else Velocity(
                    pace * velocity(row, t.VELOCITY_X), pace * velocity(row, t.VELOCITY_Y)
                ),
                record.ref,
                record.detection_index,
            )
            if lost:
                state.lost[record.key] = track
        tracks.append(track)
    tracks.sort(key=attrgetter("id"))
    return tuple(tracks)


def summarise(record: Record, ended: bool = False) -> TrackSummary:
    """The row of a confirmed track."""
    assert record.id is not None
    return TrackSummary(
        record.id,
        record.label,
        record.ref,
        "ended" if ended else record.status,
        record.first.frame,
        record.first.timestamp,
        record.last.frame,
        record.last.timestamp,
        record.best_frame,
        record.best_box,
    )


def _announce(state: State, record: Record, event: EventType) -> None:
    if record.id is not None:
        state.ledger.notices.append(Notice(event, record.id, record.label))
