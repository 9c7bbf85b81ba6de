"""`Tracker`: one frame through predict, identify, follow, learn and report."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from tracker_core import inputs, storage
from tracker_core.arrays import Pixels
from tracker_core.boxes import scale
from tracker_core.clock import Clock
from tracker_core.errors import InvalidInputError, UnknownTrackError
from tracker_core.frame import Frame
from tracker_core.identity import life
from tracker_core.identity.assignment import assign
from tracker_core.identity.following import Follower
from tracker_core.identity.record import Moment, Record
from tracker_core.identity.step import Step
from tracker_core.scene import counting
from tracker_core.scene.camera import camera_shift
from tracker_core.settings import DEFAULT_FPS, Settings, parse_settings
from tracker_core.state import Ledger, State
from tracker_core.values import Box, Detection, FrameResult, Object, Track, TrackSummary

OPERATOR_DELAY = 0.5
"""The seconds by which the picture given to `add_track` is taken to be old."""


class Tracker:
    """The tracks of one camera or video. Takes the fields of `Settings`.

    A call that raises a `TrackerError` has changed nothing. A tracker is not thread-safe.
    """

    _settings: Settings
    _state: State
    _follower: Follower
    _ended: list[TrackSummary]

    def __init__(self, **settings: Any) -> None:
        parsed = parse_settings(settings)
        self._load(parsed, State(Ledger(Clock(1 / (parsed.fps or DEFAULT_FPS)))))

    def update(
        self,
        image: Pixels | None = None,
        objects: Iterable[Box | Object] = (),
        detections: Iterable[Detection] | None = None,
        timestamp: float | None = None,
        frame: int | None = None,
        size: tuple[int, int] | None = None,
        source: str | None = None,
    ) -> FrameResult:
        """Track one frame.

        Args:
            image: (height, width, 3) BGR bytes, or None to work from boxes alone.
            objects: Boxes to follow from here on. One with a track's `id` corrects that track.
            detections: What a detector found in this frame; None if no detector ran.
            timestamp: Seconds. Left out, it is `frame / fps`.
            frame: Must grow. Left out, it is `last_frame + 1`.
            size: (width, height) of the picture that the given boxes refer to, if not `image`.
            source: Names where timestamps come from. When it changes, their jump is not a pause.
        """
        pixels = None if image is None else inputs.read_image(image)
        drawn_on, size = self._sizes(pixels, size)
        wanted = [self._with_record(inputs.read_object(one, drawn_on, size)) for one in objects]
        found = None if detections is None else inputs.read_detections(detections, drawn_on, size)
        step = self._advance(pixels, size, frame, timestamp, source)

        self._predict(step)
        for given, record in wanted:
            self._place(step, given, record)
        self._expire(step)
        if found is not None:
            for record in assign(step, found):
                if pixels is not None:
                    self._follower.start(self._state, pixels, record, record.box)
        self._follower.follow(step, self._unseen(step))
        for record in self._unseen(step):
            life.miss(self._state, record, step.moment)
        if self._settings.zones or self._settings.lines:
            counting.watch(self._state, self._settings)
        return self._report(step)

    def add_track(self, image: Pixels, target: Box | Object) -> int:
        """Start a track from a picture that may be a little old, and return its id.

        The track is `occluded` until one of the next frames shows it.
        """
        pixels, ledger = inputs.read_image(image), self._state.ledger
        drawn_on = pixels.width, pixels.height
        given, record = self._with_record(inputs.read_object(target, drawn_on, drawn_on))
        self._ended = []
        ledger.size = ledger.size or drawn_on
        box = scale(given.box, ledger.size[0] / drawn_on[0], ledger.size[1] / drawn_on[1])
        latest = ledger.moment or Moment(0, 0.0, 0.0)
        moment = Moment(latest.frame, latest.timestamp, latest.time - OPERATOR_DELAY)
        record = record or life.start(self._state, box, given.label, moment, drawn=True)
        record.motion.place(box)
        record.box = record.sighted = box
        record.status, record.last, record.ref = "occluded", moment, given.ref
        self._follower.start(self._state, pixels, record, given.box)
        return life.confirm(self._state, record)

    def relabel(self, track_id: int, label: str | None) -> None:
        """Change a track's label."""
        self._record(track_id).label = inputs.read_text(label, "label")

    def end_track(self, track_id: int) -> None:
        """End a track now. Its events come in the next result."""
        record = self._record(track_id)
        self._ended = []
        self._end(record)

    def configure(self, settings: Settings) -> None:
        """Carry on under other settings. Tracks and totals stay."""
        follower = Follower(settings)
        counting.forget_edited(self._state, self._settings, settings)
        if settings.detector is None:
            self._state.background.clear()
        self._settings, self._follower = settings, follower

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def last_frame(self) -> int | None:
        """The number of the latest frame; None before the first."""
        moment = self._state.ledger.moment
        return None if moment is None else moment.frame

    @property
    def tracks(self) -> tuple[Track, ...]:
        """The current tracks, in the order of their ids."""
        return life.report(self._state)

    @property
    def counts(self) -> dict[str, Any]:
        """Totals under `lines` and `zones`, by name, and within each under `labels`."""
        return counting.totals(self._state, self._settings)

    def summaries(self) -> list[TrackSummary]:
        """A row for each current track."""
        rows = [life.summarise(r) for r in self._state.ledger.records if r.id is not None]
        return sorted(rows, key=lambda row: row.id)

    def pop_ended(self) -> list[TrackSummary]:
        """A row for each track that the latest `update` or `end_track` ended. Not saved."""
        ended, self._ended = self._ended, []
        return ended

    def to_parts(self) -> dict[str, bytes]:
        """The state in named parts, so that a store need write only those that changed."""
        return storage.to_parts(self._settings, self._state)

    def to_bytes(self) -> bytes:
        """The state, from which `from_bytes` continues exactly as this tracker would."""
        return storage.join(self.to_parts())

    @classmethod
    def from_parts(cls, parts: Mapping[str, bytes]) -> Self:
        """The inverse of `to_parts`. Raises `StateError`."""
        tracker = cls.__new__(cls)
        tracker._load(*storage.from_parts(parts))
        return tracker

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The inverse of `to_bytes`. Raises `StateError`."""
        return cls.from_parts(storage.split(data))

    def _load(self, settings: Settings, state: State) -> None:
        self._settings, self._state = settings, state
        self._follower = Follower(settings)
        self._ended = []

    def _sizes(
        self, pixels: Frame | None, given: inputs.Size | None
    ) -> tuple[inputs.Size, inputs.Size]:
        """The size that the caller's boxes refer to, and that of the frame."""
        given = None if given is None else inputs.read_size(given)
        size = (pixels.width, pixels.height) if pixels else given or self._state.ledger.size
        if size is None:
            raise InvalidInputError("Without an image, give the frame's width and height.")
        return given or size, size

    def _record(self, track_id: int) -> Record:
        for record in self._state.ledger.records:
            if record.id is not None and record.id == track_id:
                return record
        raise UnknownTrackError(f"No current track has the id {track_id}: it may have ended.")

    def _with_record(self, given: Object) -> tuple[Object, Record | None]:
        return given, None if given.id is None else self._record(given.id)

    def _advance(
        self,
        pixels: Frame | None,
        size: inputs.Size,
        frame: int | None,
        timestamp: float | None,
        source: str | None,
    ) -> Step:
        """Check the frame's number and time, which are the last things that can be refused."""
        ledger = self._state.ledger
        frame = inputs.read_frame_number(frame, self.last_frame)
        source = inputs.read_text(source, "source")
        if timestamp is None:
            fps = self._settings.fps or DEFAULT_FPS
            timestamp, source = frame / fps, f"{source} at {fps} frames a second"
        timestamp = inputs.read_timestamp(timestamp)
        interval = ledger.clock.advance(timestamp, source)
        ledger.moment = Moment(frame, timestamp, ledger.clock.now)
        self._ended = []
        return Step(self._state, pixels, size, ledger.moment, interval)

    def _predict(self, step: Step) -> None:
        ledger = self._state.ledger
        before, ledger.size = ledger.size or step.size, step.size
        across = down = 0.0
        if step.frame is None or before != step.size:
            self._state.camera.clear()
        if step.frame is not None:
            across, down = camera_shift(step.frame, self._state.camera)
        for record in ledger.records:
            if before != step.size:
                factors = step.size[0] / before[0], step.size[1] / before[1]
                record.motion.rescale(*factors)
                record.box = scale(record.box, *factors)
                record.sighted = scale(record.sighted, *factors)
            if across or down:
                record.motion.x += across
                record.motion.y += down
                last = record.sighted
                record.sighted = Box(last.x + across, last.y + down, last.width, last.height)
            coasting = record.status != "tracking" or step.interval > life.LOST_AFTER
            record.motion.predict(step.interval, coasting)
            record.detection_index = None

    def _place(self, step: Step, given: Object, record: Record | None) -> None:
        record = record or life.start(self._state, given.box, given.label, step.moment, drawn=True)
        record.label, record.ref = given.label or record.label, given.ref or record.ref
        record.motion.place(given.box)
        life.confirm(self._state, record)
        life.see(self._state, record, given.box, 1.0, 1.0, step.moment)
        if step.frame is not None:
            self._follower.start(self._state, step.frame, record, given.box)

    def _expire(self, step: Step) -> None:
        horizon = step.moment.time - self._settings.forget_after
        for record in [r for r in self._state.ledger.records if r.last.time <= horizon]:
            self._end(record)

    def _unseen(self, step: Step) -> list[Record]:
        return [record for record in self._state.ledger.records if record.last is not step.moment]

    def _end(self, record: Record) -> None:
        life.end(self._state, record)
        if record.id is not None:
            self._ended.append(life.summarise(record, ended=True))

    def _report(self, step: Step) -> FrameResult:
        ledger, frame, timestamp = self._state.ledger, step.moment.frame, step.moment.timestamp
        events = []
        for notice in ledger.notices:
            ledger.last_event_id += 1
            events.append(notice.event(ledger.last_event_id, frame, timestamp))
            counting.count(self._state, events[-1])
        ledger.notices.clear()
        return FrameResult(frame, timestamp, *step.size, self.tracks, tuple(events))
