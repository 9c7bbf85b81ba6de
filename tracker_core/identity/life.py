"""The life of a track: started, confirmed, seen, missed, lost and ended."""

from tracker_core.arrays import Floats
from tracker_core.boxes import clip
from tracker_core.identity import looks
from tracker_core.identity.motion import Motion
from tracker_core.identity.record import Moment, Record
from tracker_core.identity.step import Step
from tracker_core.scene.counting import leave_zones
from tracker_core.state import Notice, State
from tracker_core.values import Box, EventType, Track, TrackSummary, Velocity

LOST_AFTER = 0.8
"""Seconds unseen after which an occluded track is lost."""
MOST_TRACKS = 2000
"""Detections start no track beyond this number, unless a lost one can be ended for it."""

UNSEEN_CONFIDENCE = 0.5
"""The most that is claimed for a box that is only a prediction."""

_STILL = Velocity(0.0, 0.0)


def start(state: State, box: Box, moment: Moment, drawn: bool) -> Record:
    """A new track, not yet confirmed."""
    ledger = state.ledger
    ledger.last_key += 1
    record = Record(
        key=ledger.last_key,
        drawn=drawn,
        motion=Motion.at(box, ledger.habits.noise()),
        box=box,
        sighted=box,
        origin=box,
        first=moment,
        last=moment,
        best_frame=moment.frame,
        best_box=box,
    )
    ledger.records.append(record)
    return record


def make_room(step: Step) -> bool:
    """Whether a detection may start a track. In a full session, the longest lost gives way."""
    records = step.state.ledger.records
    if len(records) < MOST_TRACKS:
        return True
    lost = [record for record in records if record.status == "lost" and not record.drawn]
    if lost:
        end(step.state, min(lost, key=lambda record: record.last.time))
    return bool(lost)


def confirm(state: State, record: Record) -> int:
    """Give a track its id, unless it has one. From now on it is reported."""
    if record.id is None:
        state.ledger.last_track_id += 1
        record.id = state.ledger.last_track_id
        _announce(state, record, "track_started")
    return record.id


def see(step: Step, record: Record, box: Box, confidence: float, visibility: float) -> None:
    """The track was found at `box`."""
    state, moment = step.state, step.moment
    if record.status == "lost":
        _announce(state, record, "track_recovered")
    record.status, record.last, record.awaited = "tracking", moment, False
    record.box = record.sighted = box
    record.confidence, record.visibility = confidence, visibility
    shown = clip(box, *step.size)
    clarity = confidence * visibility * (shown.width * shown.height) ** 0.25
    if clarity > record.best_clarity:
        record.best_clarity, record.best_frame, record.best_box = clarity, moment.frame, shown


def miss(step: Step, record: Record) -> None:
    """The track was not found in this frame."""
    if record.status == "lost":
        return
    state, moment = step.state, step.moment
    record.box = record.motion.box
    if moment.time - record.last.time < LOST_AFTER:
        record.status, record.confidence = "occluded", min(record.confidence, UNSEEN_CONFIDENCE)
        return
    record.status, record.confidence, record.visibility = "lost", 0.0, 0.0
    _announce(state, record, "track_lost")
    if not record.drawn:
        drop_model(state, record)


def unseen(step: Step) -> list[Record]:
    """The tracks that have not been found in this frame, so far."""
    return [record for record in step.state.ledger.records if record.last is not step.moment]


def expire(step: Step, forget_after: float) -> None:
    """End the tracks that have not been seen for so many seconds."""
    for record in unseen(step):
        if step.moment.time - record.last.time >= forget_after:
            end(step.state, record)


def end(state: State, record: Record) -> None:
    """Forget the track."""
    leave_zones(state, record)
    _announce(state, record, "track_ended")
    drop_model(state, record)
    state.looks.pop(record.key, None)
    state.ledger.records.remove(record)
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
    pace = state.ledger.clock.pace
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
            else Velocity(record.motion.velocity_x * pace, record.motion.velocity_y * pace),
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


def _announce(state: State, record: Record, event: EventType) -> None:
    if record.id is not None:
        state.ledger.notices.append(Notice(event, record.id, record.label))
