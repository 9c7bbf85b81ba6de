"""`Tracker`: one frame through predict, identify, follow, learn and report."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from tracker_core import inputs, storage
from tracker_core.arrays import Pixels
from tracker_core.clock import Clock
from tracker_core.errors import InvalidInputError, UnknownTrackError
from tracker_core.frame import Frame
from tracker_core.identity import life
from tracker_core.identity.detections import take
from tracker_core.identity.following import Follower
from tracker_core.identity.objects import add, place
from tracker_core.identity.prediction import predict
from tracker_core.identity.record import Moment, Record
from tracker_core.identity.step import Step
from tracker_core.scene import counting, movers
from tracker_core.settings import DEFAULT_FPS, Settings, parse_settings
from tracker_core.state import Ledger, State
from tracker_core.values import Box, Detection, FrameResult, Object, Track, TrackSummary


class Tracker:
    """The tracks of one camera or video. Takes the fields of `Settings`.

    A call that raises a `TrackerError` has changed nothing. A tracker is not thread-safe.
    """

    _settings: Settings
    _stored_settings: bytes
    _state: State
    _follower: Follower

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

        predict(step, fixed_camera=self._settings.detector == "motion")
        for given, record in wanted:
            place(step, self._follower, given, record)
        life.expire(step, self._settings.forget_after)
        if pixels and self._settings.detector == "motion":
            found = movers.detect(step, pixels, found)
        clear = [] if found is None else take(step, found)
        if pixels:
            self._follower.remodel(step, pixels, clear)
            self._follower.follow(step, pixels)
        life.miss_unseen(step)
        if self._settings.zones or self._settings.lines:
            counting.watch(self._state, self._settings)
        return self._report(step)

    def add_track(self, image: Pixels, target: Box | Object) -> int:
        """Start a track from a picture that may be a little old, and return its id.

        The track is `occluded` until one of the next frames shows it.
        """
        picture = inputs.read_image(image)
        size = picture.width, picture.height
        given, record = self._with_record(inputs.read_object(target, size, size))
        self._state.ended = []
        return add(self._state, self._follower, picture, given, record)

    def relabel(self, track_id: int, label: str | None) -> None:
        """Change a track's label."""
        record = self._record(track_id)
        record.label = inputs.read_text(label, "label")
        self._state.lost.pop(record.key, None)

    def end_track(self, track_id: int) -> None:
        """End a track now. Its events come in the next result."""
        record = self._record(track_id)
        self._state.ended = []
        life.end(self._state, record)

    def configure(self, settings: Settings) -> None:
        """Carry on under other settings. Tracks and totals stay."""
        follower = Follower(settings)
        counting.forget_edited(self._state, self._settings, settings)
        if settings.detector is None:
            self._state.background.clear()
        self._load(settings, self._state, follower)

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
        ended, self._state.ended = self._state.ended, []
        return ended

    def to_parts(self) -> dict[str, bytes]:
        """The state in named parts, so that a store need write only those that changed."""
        return storage.to_parts(self._stored_settings, self._state)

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

    def _load(self, settings: Settings, state: State, follower: Follower | None = None) -> None:
        self._settings, self._state = settings, state
        self._stored_settings = settings.model_dump_json().encode()
        self._follower = follower or Follower(settings)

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
        self._state.ended = []
        return Step(self._state, pixels, size, ledger.moment, interval)

    def _report(self, step: Step) -> FrameResult:
        ledger, frame, timestamp = self._state.ledger, step.moment.frame, step.moment.timestamp
        events = []
        for notice in ledger.notices:
            ledger.last_event_id += 1
            events.append(notice.event(ledger.last_event_id, frame, timestamp))
            counting.count(self._state, events[-1])
        ledger.notices.clear()
        return FrameResult(frame, timestamp, *step.size, self.tracks, tuple(events))
