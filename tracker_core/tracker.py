"""`Tracker`: one frame through predict, detect, associate, follow, learn, count and report."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

from tracker_core import inputs
from tracker_core.appearance.registry import create_appearance
from tracker_core.arrays import Floats, Pixels
from tracker_core.association.duplicates import DuplicateSuppression
from tracker_core.association.late import associate_late
from tracker_core.association.noise import box_noise, prior
from tracker_core.association.options import MEASUREMENT
from tracker_core.association.trail import OPTIONS as TRAIL
from tracker_core.association.trail import Trail
from tracker_core.association.update import Detected, DetectorHistory, Review, associate
from tracker_core.clock import Clock, Moment
from tracker_core.counting import ground
from tracker_core.counting.counters import Occupancy, as_counts
from tracker_core.counting.events import forget_edited, watch
from tracker_core.counting.heat import frame_seconds
from tracker_core.counting.totals import occupancy_of
from tracker_core.counting.warnings import label_warnings
from tracker_core.detectors.exclusion import Exclusion
from tracker_core.detectors.protocol import CLIENT, Detections, DetectorRun
from tracker_core.detectors.registry import create_detector
from tracker_core.engines import propagation, runner
from tracker_core.engines.protocol import Sighting
from tracker_core.errors import InvalidInputError, UnknownTrackError
from tracker_core.frame import Frame
from tracker_core.geometry import clip, scale
from tracker_core.networks import MOTION
from tracker_core.people.contests import settle_contests
from tracker_core.people.drawn import review_drawn
from tracker_core.people.memory import Identified, Memory
from tracker_core.settings import DEFAULT_FPS, Settings, parse_settings
from tracker_core.state import SessionState
from tracker_core.storage import parts as stored_parts
from tracker_core.storage import session as stored_session
from tracker_core.timestep import Timestep
from tracker_core.tracks import edits
from tracker_core.tracks.estimate import NO_SOURCE, OWN_SOURCE
from tracker_core.tracks.events import PendingEvent
from tracker_core.tracks.report import report, summarise
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import (
    Box,
    Caution,
    Detection,
    Event,
    FrameResult,
    Object,
    PersonEvent,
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
    _runner: runner.EngineRunner
    _exclusion: Exclusion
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
        detections: Iterable[Detection] | None = None,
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
            detections: What a detector found in this frame; None if no detector ran.
            timestamp: Seconds. Left out, it is `frame / fps`.
            frame: Must grow. Left out, it is `last_frame + 1`.
            size: (width, height) of the picture that the given boxes refer to, if not `image`.
            source: Names where timestamps come from. When it changes, their jump is not a pause.
            detections_frame: The earlier frame that `detections` were made on, if they are late.
        """
        pixels = None if image is None else inputs.read_image(image)
        drawn_on, size = self._sizes(pixels, size)
        drawn = [self._with_track(inputs.read_object(one, drawn_on, size)) for one in objects]
        found = None if detections is None else inputs.read_detections(detections, drawn_on, size)
        frame = inputs.read_frame_number(frame, self.last_frame)
        lateness = None if found is None else self._lateness(detections_frame, frame)
        step = self._advance(pixels, size, frame, timestamp, source)

        state, tracks = self._state, self._state.tracks
        tracks.predict(step, self._camera_shift(step))
        for given, track in drawn:
            self._place(step, given, track)
        tracks.expire(step.moment.time, self._settings.forget_after)
        propagated = propagation.propagate(step, pixels, tracks) if pixels else []
        detected = self._associate_given(step, found, lateness)
        if pixels:
            detected += self._associate_own(step, self._detect(step, found))
            sightings = self._runner.search(step, pixels, tracks)
            sightings = self._review_drawn_people(step, pixels, sightings)
            accepted = self._suppress_duplicates(pixels, sightings)
            followed = runner.follow(step, tracks, {one: sightings[one] for one in accepted})
            self._learn_detections(pixels, detected)
            self._learn_sightings(pixels, followed, accepted)
            self._runner.take_over(pixels, filter(self._is_abandoned, propagated))
        tracks.age()
        if state.trail:
            state.trail.record(step, tracks)
        events = watch(step, tracks, self._settings)
        return self._report(step, events, self._recognise(step))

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
        self._model_afresh(picture, track, given.box)
        self._ended = self._forget_ended()
        return state.tracks.confirm(track)

    def relabel(self, track_id: int, label: str | None) -> None:
        """Change a track's label."""
        edits.relabel(self._track(track_id), inputs.read_text(label, "label"))

    def end_track(self, track_id: int) -> None:
        """End a track now. Its events come in the next result."""
        self._state.tracks.end([self._track(track_id)])
        self._ended = self._forget_ended()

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
        identified = self._state.memory.settle(self._state.tracks)
        self._ended = self._forget_ended()
        return tuple(self._person_events(identified))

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
        if not settings.remember:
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
        state, plane = self._state, self._settings.ground_plane
        size = state.size or (0, 0)
        reports = report(state.tracks, size, state.clock.pace)
        return ground.place_tracks(reports, state.tracks, plane, size) if plane else reports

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
        detector, tracks = self._state.detector, self._state.tracks
        return (
            *(detector.warnings if detector else ()),
            *label_warnings(self._settings, tracks),
            *(self._state.memory.warnings(tracks) if self._settings.remember else ()),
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
        self._runner = ready or runner.EngineRunner(settings.engine, settings.engine_options)
        self._runner.drop_unusable(state.tracks)
        self._exclusion = Exclusion(settings.detector_options)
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

    def _lateness(self, given: int | None, frame: int) -> tuple[int, float] | None:
        """The earlier frame that detections were made on, and its seconds before the latest one."""
        state, latest = self._state, self.last_frame
        if given is None or (earlier := inputs.read_detections_frame(given, frame)) == frame:
            return None
        latest = frame - 1 if latest is None else latest
        seconds_a_number = state.clock.usual_interval / (frame - latest)
        age = (state.trail or Trail.start()).age_of(earlier, latest, seconds_a_number)
        if age > TRAIL.longest_delay:
            raise InvalidInputError(
                f"The detections of frame {earlier} are over {TRAIL.longest_delay:g} s late. "
                "Send this frame without them."
            )
        return earlier, age

    def _advance(
        self,
        pixels: Frame | None,
        size: Size,
        frame: int,
        timestamp: float | None,
        source: str | None,
    ) -> Timestep:
        """Check the frame's time, which is the last thing that can be refused, and go to it."""
        state, clock = self._state, self._state.clock
        source = inputs.read_text(source, "source")
        if timestamp is None:
            fps = self._settings.fps or DEFAULT_FPS
            timestamp, source = frame / fps, f"{source} at {fps} frames a second"
        timestamp = inputs.read_timestamp(timestamp)
        interval = clock.advance(timestamp, source)
        state.moment = Moment(frame, timestamp, clock.now)
        if state.size != size:
            before, state.size = state.size or size, size
            state.tracks.rescale(size[0] / before[0], size[1] / before[1])
            state.camera.thumbnail = state.trail = None
        state.client_history.next_frame()
        state.own_history.next_frame()
        return Timestep(pixels, size, state.moment, interval, clock.usual_interval, clock.pace)

    def _camera_shift(self, step: Timestep) -> tuple[float, float]:
        detector = self._state.detector
        return self._state.camera.shift(None if detector and detector.fixed_camera else step.frame)

    def _place(self, step: Timestep, given: Object, track: Tracklet | None) -> None:
        noise = box_noise(self._state.client_history.noise_model, 1.0)
        track = edits.place(self._state.tracks, step, given, track, noise)
        if step.frame:
            self._model_afresh(step.frame, track, given.box)

    def _associate_given(
        self, step: Timestep, found: Detections | None, lateness: tuple[int, float] | None
    ) -> list[Detected]:
        """Apply the caller's detections."""
        if found is None:
            return []
        state = self._state
        context = state.client_history, state.tracks, state.appearance
        if lateness is None:
            run = DetectorRun(CLIENT, step.moment, None, found)
            return associate(step, run, *context, review=self._contests(step))
        frame, delay = lateness[0], lateness[1] + step.interval
        then = Moment(frame, step.moment.timestamp - delay, step.moment.time - delay)
        state.trail = state.trail or Trail.start()
        return associate_late(step, DetectorRun(CLIENT, then, None, found), *context, state.trail)

    def _detect(self, step: Timestep, known: Detections | None) -> DetectorRun | None:
        detector = self._state.detector
        return detector.detect(step, self._state.tracks, known) if detector else None

    def _associate_own(self, step: Timestep, run: DetectorRun | None) -> list[Detected]:
        """Apply a run of the session's own detector."""
        if run is None:
            return []
        state, excludes = self._state, partial(self._exclusion.excludes, size=step.size)
        context = state.own_history, state.tracks, state.appearance
        return associate(step, run, *context, excludes, review=self._contests(step))

    def _contests(self, step: Timestep) -> Review | None:
        """Under `remember`, the embedder settles contested detections."""
        review = partial(settle_contests, step, self._state.tracks, self._state.memory)
        return review if self._settings.remember else None

    def _review_drawn_people(
        self, step: Timestep, frame: Frame, sightings: dict[Tracklet, Sighting]
    ) -> dict[Tracklet, Sighting]:
        """Under `remember`, move drawn people whom the engine has mistaken. Returns the others'."""
        state = self._state
        if not self._settings.remember:
            return sightings
        sightings, moved = review_drawn(step, frame, state.tracks, sightings, state.memory)
        for track in runner.follow(step, state.tracks, moved):
            self._runner.start(frame, track, track.box)
        return sightings

    def _suppress_duplicates(
        self, frame: Frame, sightings: dict[Tracklet, Sighting]
    ) -> dict[Tracklet, bool]:
        state = self._state
        context = frame, state.tracks, sightings, state.appearance, state.client_history.noise_model
        return DuplicateSuppression(*context).accepted()

    def _learn_detections(self, frame: Frame, detected: list[Detected]) -> None:
        """Give detected tracks fresh templates, and their galleries the views that are clear."""
        for track, box, feature in detected:
            if not track.drawn:
                track.model = None
                if feature is not None or track.template is None:
                    propagation.remember(frame, track)
            if feature is not None:
                self._learn_gallery(frame, track, box, MEASUREMENT.learn_every, feature)

    def _learn_sightings(
        self, frame: Frame, followed: dict[Tracklet, Sighting], clear: dict[Tracklet, bool]
    ) -> None:
        """Update the models of the tracks that the engine has followed."""
        for track, sighting in followed.items():
            self._runner.learn(frame, track, sighting)
            if clear[track]:
                self._learn_gallery(frame, track, track.box, runner.OPTIONS.learn_every)

    def _is_abandoned(self, track: Tracklet) -> bool:
        """Whether a detected track's detector has stopped running. The session's own never does."""
        idle = self._state.client_history.idle_frames
        paused = idle is None or idle > runner.OPTIONS.pause_frames
        return paused and track.estimate["source"] != OWN_SOURCE

    def _learn_gallery(
        self, frame: Frame, track: Tracklet, box: Box, every: float, feature: Floats | None = None
    ) -> None:
        """Add a view to the track's gallery, unless that has learnt in the last `every` seconds."""
        appearance, now = self._state.appearance, self._state.clock.now
        if not appearance.knows(track.key) or now - track.gallery_time >= every:
            feature = appearance.describe(frame, box) if feature is None else feature
            appearance.learn(track.key, frame, box, feature)
            track.gallery_time = now

    def _model_afresh(self, frame: Frame, track: Tracklet, box: Box) -> None:
        """Forget what the track looked like: if it is being corrected, that was another object."""
        self._runner.start(frame, track, box)
        self._state.appearance.forget(track.key)
        self._learn_gallery(frame, track, box, 0.0)

    def _forget_ended(self) -> list[TrackSummary]:
        """Drop the galleries of the tracks that have ended, and summarise the confirmed ones."""
        ended, memory = self._state.tracks.pop_ended(), self._state.memory
        rows = [memory.with_person(summarise(one, ended=True)) for one in ended if one.id]
        for track in ended:
            self._state.appearance.forget(track.key)
            memory.close(track)
        return rows

    def _recognise(self, step: Timestep) -> list[Identified]:
        remember = self._settings.remember
        return self._state.memory.observe(step, self._state.tracks, remember) if remember else []

    def _person_events(self, identified: list[Identified]) -> Iterator[Event]:
        state = self._state
        for track, person in identified:
            assert state.moment
            assert state.size
            state.last_event_id += 1
            when, box = (state.moment.frame, state.moment.timestamp), clip(track.box, *state.size)
            about = *when, track.id, track.label
            yield PersonEvent(
                state.last_event_id, "person_identified", *about, box=box, person=person
            )

    def _report(
        self, step: Timestep, counted: list[PendingEvent], identified: list[Identified]
    ) -> FrameResult:
        state, moment, events = self._state, step.moment, []
        for pending in state.tracks.events + counted:
            state.last_event_id += 1
            events.append(pending.numbered(state.last_event_id, moment, step.size))
            state.totals.add(events[-1])
        state.tracks.events.clear()
        if counted and (plane := self._settings.ground_plane):
            events = ground.place_events(events, state.tracks, plane, step.size)
        events += self._person_events(identified)
        self._ended = self._forget_ended()
        return FrameResult(moment.frame, moment.timestamp, *step.size, self.tracks, tuple(events))


def _own_history(settings: Settings) -> DetectorHistory:
    """The history of a session's own detector before its first run. A network's scores are true."""
    return DetectorHistory(prior(calibrated=settings.detector != MOTION))
