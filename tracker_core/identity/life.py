"""The life of a track: started, confirmed, seen, missed, lost and ended."""

from tracker_core.boxes import clip
from tracker_core.identity.motion import Motion
from tracker_core.identity.record import Moment, Record
from tracker_core.scene.counting import leave_zones
from tracker_core.state import Notice, State
from tracker_core.values import Box, EventType, Track, TrackSummary, Velocity

LOST_AFTER = 0.8
"""Seconds unseen after which an occluded track is lost."""


def start(state: State, box: Box, label: str | None, moment: Moment, drawn: bool) -> Record:
    """A new track, not yet confirmed."""
    ledger = state.ledger
    ledger.last_key += 1
    record = Record(
        key=ledger.last_key,
        drawn=drawn,
        label=label,
        motion=Motion.at(box, 0.01),
        box=box,
        sighted=box,
        first=moment,
        last=moment,
        best_frame=moment.frame,
        best_box=box,
    )
    ledger.records.append(record)
    return record


def confirm(state: State, record: Record) -> int:
    """Give a track its id, unless it has one. From now on it is reported."""
    if record.id is None:
        state.ledger.last_track_id += 1
        record.id = state.ledger.last_track_id
        _announce(state, record, "track_started")
    return record.id


def see(
    state: State, record: Record, box: Box, confidence: float, visibility: float, moment: Moment
) -> None:
    """The track was found at `box`."""
    if record.status == "lost":
        _announce(state, record, "track_recovered")
    record.status, record.last = "tracking", moment
    record.box = record.sighted = box
    record.confidence, record.visibility = confidence, visibility
    assert state.ledger.size
    shown = clip(box, *state.ledger.size)
    clarity = confidence * visibility * (shown.width * shown.height) ** 0.25
    if clarity > record.best_clarity:
        record.best_clarity, record.best_frame, record.best_box = clarity, moment.frame, shown


def miss(state: State, record: Record, moment: Moment) -> None:
    """The track was not found in this frame."""
    if record.status == "lost":
        return
    assert state.ledger.size
    record.box = record.motion.box
    if moment.time - record.last.time < LOST_AFTER:
        record.status = "occluded"
        return
    record.status, record.confidence, record.visibility = "lost", 0.0, 0.0
    _announce(state, record, "track_lost")
    if not record.drawn:
        drop_model(state, record)


def end(state: State, record: Record) -> None:
    """Forget the track."""
    leave_zones(state, record)
    _announce(state, record, "track_ended")
    drop_model(state, record)
    state.looks.pop(record.key, None)
    state.ledger.records.remove(record)


def drop_model(state: State, record: Record) -> None:
    """Forget what the engine knows of the track."""
    state.models.pop(record.key, None)
    record.engine = None


def report(state: State) -> tuple[Track, ...]:
    """The confirmed tracks, in the order of their ids."""
    width, height = state.ledger.size or (0, 0)
    tracks = [
        Track(
            record.id,
            record.label,
            record.status,
            record.confidence,
            record.visibility,
            clip(record.box, width, height),
            _STILL
            if record.status == "lost"
            else Velocity(record.motion.velocity_x, record.motion.velocity_y),
            record.ref,
            record.detection_index,
        )
        for record in state.ledger.records
        if record.id is not None
    ]
    tracks.sort(key=lambda track: track.id)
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


_STILL = Velocity(0.0, 0.0)


def _announce(state: State, record: Record, event: EventType) -> None:
    if record.id is not None:
        state.ledger.notices.append(Notice(event, record.id, record.label))
