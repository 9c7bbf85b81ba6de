"""`Tracker`: one frame through predict, detect, associate, follow, learn, count and report."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, Self

from tracker_core import inputs
from tracker_core.appearance.registry import create_appearance
from tracker_core.arrays import Pixels
from tracker_core.association.noise import box_noise, prior
from tracker_core.association.update import DetectorHistory
from tracker_core.clock import Clock, Moment
from tracker_core.counting.counters import Occupancy, as_counts
from tracker_core.counting.events import forget_edited, watch
from tracker_core.counting.heat import frame_seconds
from tracker_core.counting.totals import occupancy_of
from tracker_core.counting.warnings import label_warnings
from tracker_core.detectors.registry import create_detector
from tracker_core.engines import propagation, runner
from tracker_core.errors import InvalidInputError, UnknownTrackError
from tracker_core.frame import Frame
from tracker_core.geometry import scale
from tracker_core.interop import AnyDetections
from tracker_core.networks import MOTION
from tracker_core.people.memory import Memory
from tracker_core.settings import DEFAULT_FPS, Settings, parse_settings
from tracker_core.state import SessionState
from tracker_core.steps import Steps
from tracker_core.storage import parts as stored_parts
from tracker_core.storage import session as stored_session
from tracker_core.tracks import edits
from tracker_core.tracks.estimate import NO_SOURCE, OWN_SOURCE
from tracker_core.tracks.numbering import Numbering
from tracker_core.tracks.report import summarise
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import (
    Box,
    Caution,
    Event,
    FrameResult,
    Object,
    Size,
    Track,
    TrackSummary,
)


class Tracker:
    """The tracks of one camera or video. Takes the fields of `Settings`.

    A call that raises a `TrackerError` has changed nothing. A tracker is not thread-safe.
    """

    _settings: Settings
    _stored_settings: bytes
    _state: SessionState
    _steps: Steps
    _ended: list[TrackSummary]

    def __init__(self, **settings: Any) -> None:
        parsed = parse_settings(settings)
        clock = Clock(1 / (parsed.fps or DEFAULT_FPS))
        detector = create_detector(parsed.detector, parsed.detector_options)
        state = SessionState(clock, create_appearance(parsed.identity), detector)
        state.own_history = _own_history(parsed)
        self._load(parsed, state)

    def update(
        self,
        image: Pixels | None = None,
        objects: Iterable[Box | Object] = (),
        detections: AnyDetections | None = None,
        timestamp: float | None = None,
        frame: int | None = None,
        size: tuple[int, int] | None = None,
        source: str | None = None,
        detections_frame: int | None = None,
    ) -> FrameResult:
        """Track one frame.

        Args:
            image: (height, width, 3) BGR bytes, or None to work from boxes alone.
            objects: Boxes to follow from here on. One with a track's `id` corrects that track.
            detections: What a detector found in this frame; None if no detector ran. Also an
                (n, 5) or (n, 6) array of corners, score and class, or supervision's `Detections`.
            timestamp: Seconds. Left out, it is `frame / fps`.
            frame: Must grow. Left out, it is `last_frame + 1`.
            size: (width, height) of the picture that the given boxes refer to, if not `image`.
            source: Names where timestamps come from. When it changes, their jump is not a pause.
            detections_frame: The earlier frame that `detections` were made on, if they are late.
        """
        tracks, steps = self._state.tracks, self._steps
        pixels = None if image is None else inputs.read_image(image)
        drawn_on, size = self._sizes(pixels, size)
        drawn = [self._with_track(inputs.read_object(one, drawn_on, size)) for one in objects]
        found = None if detections is None else inputs.read_detections(detections, drawn_on, size)
        frame = inputs.read_frame_number(frame, self.last_frame)
        lateness = None if found is None else steps.lateness(detections_frame, frame)
        step = steps.advance(pixels, size, frame, timestamp, source)

        tracks.predict(step, steps.camera_shift(step))
        for given, track in drawn:
            steps.place(step, given, track)
        tracks.expire(step.moment.time, self._settings.forget_after)
        propagated = propagation.propagate(step, pixels, tracks) if pixels else []
        detected = steps.associate_given(step, found, lateness)
        if pixels:
            detected += steps.associate_own(step, steps.detect(step, found))
            sightings = steps.runner.search(step, pixels, tracks)
            sightings = steps.review_drawn_people(step, pixels, sightings)
            accepted = steps.suppress_duplicates(pixels, sightings)
            followed = runner.follow(step, tracks, {one: sightings[one] for one in accepted})
            steps.learn_detections(pixels, detected)
            steps.learn_sightings(pixels, followed, accepted)
            steps.runner.take_over(pixels, filter(steps.is_abandoned, propagated))
        tracks.age()
        steps.record_trail(step)
        events = watch(step, tracks, self._settings)
        result = steps.report(step, events, steps.recognise(step))
        self._ended = steps.forget_ended()
        return result

    def add_track(self, image: Pixels, target: Box | Object) -> int:
        """Start a track from a picture that may be a little old, and return its id.

        The track is `occluded` until one of the next frames shows it.
        """
        picture, state = inputs.read_image(image), self._state
        size = picture.width, picture.height
        given, track = self._with_track(inputs.read_object(target, size, size))
        width, height = state.size = state.size or size
        scaled = replace(given, box=scale(given.box, width / size[0], height / size[1]))
        noise = box_noise(state.client_history.noise_model, 1.0)
        track = edits.add(state.tracks, state.moment or Moment(0, 0.0, 0.0), scaled, track, noise)
        self._steps.model_afresh(picture, track, given.box)
        self._ended = self._steps.forget_ended()
        return state.tracks.confirm(track)

    def relabel(self, track_id: int, label: str | None) -> None:
        """Change a track's label."""
        edits.relabel(self._track(track_id), inputs.read_text(label, "label"))

    def end_track(self, track_id: int) -> None:
        """End a track now. Its events come in the next result."""
        self._state.tracks.end([self._track(track_id)])
        self._ended = self._steps.forget_ended()

    def number_with(self, numbering: Numbering) -> None:
        """Let `numbering` give new tracks their ids from now on. Not saved."""
        self._state.tracks.numbering = numbering

    def announce(
        self, kind: Literal["camera_offline", "camera_online"], seconds_later: float = 0.0
    ) -> Event:
        """Number an event of the camera itself, `seconds_later` than the latest frame."""
        state = self._state
        moment = state.moment or Moment(0, 0.0, 0.0)
        state.last_event_id += 1
        timestamp = moment.timestamp + seconds_later
        return Event(state.last_event_id, kind, moment.frame, timestamp, None, None)

    def settle_people(self) -> tuple[Event, ...]:
        """At the end of a video, decide who the current tracks are from the views that they have.

        Returns the `person_identified` events, which no result will hold.
        """
        identified = self._state.memory.settle(self._state.tracks, self._settings.remember)
        self._ended = self._steps.forget_ended()
        return tuple(self._steps.person_events(identified))

    def configure(self, settings: Settings, renamed_zones: Mapping[str, str] | None = None) -> None:
        """Carry on under other settings. Tracks and totals stay.

        Visits go on in the zones whose new names `renamed_zones` gives by their old ones.
        """
        state, before = self._state, self._settings
        engine_runner = runner.EngineRunner(settings.engine, settings.engine_options)
        detector = create_detector(settings.detector, settings.detector_options)
        if renamed_zones:
            for track in state.tracks:
                track.visits = {renamed_zones.get(k, k): v for k, v in track.visits.items()}
        state.tracks.events += forget_edited(state.tracks, before, settings)
        if settings.detector != before.detector:
            state.own_history, sources = _own_history(settings), state.tracks.estimates["source"]
            if detector is None:
                sources[sources == OWN_SOURCE] = NO_SOURCE
        elif detector and state.detector:
            detector.restore(state.detector.save())
        state.detector = detector
        if settings.identity != before.identity:
            galleries, state.appearance = (
                state.appearance.save(),
                create_appearance(settings.identity),
            )
            state.appearance.restore(galleries)
        if bool(settings.remember) != bool(before.remember):
            state.memory.erase()
        self._load(settings, state, engine_runner)

    @property
    def settings(self) -> Settings:
        return self._settings

    @property
    def memory(self) -> Memory:
        """What is kept under `remember`: visits, and the latest frame's new pictures of tracks."""
        return self._state.memory

    @property
    def last_frame(self) -> int | None:
        """The number of the latest frame; None before the first."""
        moment = self._state.moment
        return None if moment is None else moment.frame

    @property
    def tracks(self) -> tuple[Track, ...]:
        """The current tracks, in the order of their ids."""
        return self._steps.reported_tracks()

    @property
    def counts(self) -> dict[str, Any]:
        """Totals under `lines` and `zones`, by name, and within each under `labels`."""
        lines = (line.name for line in self._settings.lines)
        zones = (zone.name for zone in self._settings.zones)
        return as_counts(self._state.totals.amounts(), lines, zones, self.occupancy)

    @property
    def frame_seconds(self) -> float:
        """The time that the latest frame stands for in a `HeatMap`."""
        return frame_seconds(self._state.clock)

    @property
    def occupancy(self) -> Occupancy:
        """Rows of a zone, a label or None for all, and how many such tracks are in it now."""
        return occupancy_of(self._state.tracks)

    @property
    def warnings(self) -> tuple[Caution, ...]:
        """What may make the present results wrong or incomplete."""
        detector, tracks, now = self._state.detector, self._state.tracks, self._state.clock.now
        return (
            *(detector.warnings if detector else ()),
            *label_warnings(self._settings, tracks),
            *(self._state.memory.warnings(tracks, now) if self._settings.remember else ()),
        )

    def summaries(self) -> list[TrackSummary]:
        """A row for each current track."""
        rows = [summarise(track) for track in self._state.tracks if track.id is not None]
        return sorted(map(self._state.memory.with_person, rows), key=lambda row: row.id)

    def pop_ended(self) -> list[TrackSummary]:
        """A row for each track that the latest call ended. Not saved."""
        ended, self._ended = self._ended, []
        return ended

    def to_parts(self) -> dict[str, bytes]:
        """The state in named parts, so that a store need write only those that changed."""
        return stored_session.to_parts(self._stored_settings, self._settings.detector, self._state)

    def to_bytes(self) -> bytes:
        """The state, from which `from_bytes` continues exactly as this tracker would."""
        return stored_parts.join(self.to_parts())

    @classmethod
    def from_parts(cls, parts: Mapping[str, bytes], stale_appearance: bool = False) -> Self:
        """The inverse of `to_parts`. Raises `StateError`.

        With `stale_appearance`, the parts for which `is_appearance` holds may all be those of one
        earlier call, or all be missing. Tracks then carry on under their ids, but not bit for bit.
        """
        tracker = cls.__new__(cls)
        tracker._load(*stored_session.from_parts(parts, stale_appearance))
        return tracker

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """The inverse of `to_bytes`. Raises `StateError`."""
        return cls.from_parts(stored_parts.split(data))

    def _load(
        self, settings: Settings, state: SessionState, ready: runner.EngineRunner | None = None
    ) -> None:
        ready = ready or runner.EngineRunner(settings.engine, settings.engine_options)
        ready.drop_unusable(state.tracks)
        self._steps = Steps(settings, state, ready)
        self._settings, self._state, self._ended = settings, state, []
        self._stored_settings = settings.model_dump_json().encode()

    def _sizes(self, pixels: Frame | None, given: Size | None) -> tuple[Size, Size]:
        """The size that the caller's boxes refer to, and that of the frame."""
        given = None if given is None else inputs.read_size(given)
        size = (pixels.width, pixels.height) if pixels else given or self._state.size
        if size is None:
            raise InvalidInputError("Without an image, give the frame's width and height.")
        return given or size, size

    def _track(self, track_id: int) -> Tracklet:
        for track in self._state.tracks:
            if track.id is not None and track.id == track_id:
                return track
        raise UnknownTrackError(f"No current track has the id {track_id}: it may have ended.")

    def _with_track(self, given: Object) -> tuple[Object, Tracklet | None]:
        return given, None if given.id is None else self._track(given.id)


def _own_history(settings: Settings) -> DetectorHistory:
    """The history of a session's own detector before its first run. A network's scores are true."""
    return DetectorHistory(prior(calibrated=settings.detector != MOTION))
