"""The steps of `Tracker.update`. Each hands the session's state to the package for its job."""

from collections.abc import Iterator
from functools import partial

from tracker_core import inputs
from tracker_core.arrays import Floats
from tracker_core.association.duplicates import DuplicateSuppression
from tracker_core.association.late import associate_late
from tracker_core.association.noise import box_noise
from tracker_core.association.options import MEASUREMENT
from tracker_core.association.trail import OPTIONS as TRAIL
from tracker_core.association.trail import Trail
from tracker_core.association.update import Detected, Review, associate
from tracker_core.clock import Moment
from tracker_core.counting import ground
from tracker_core.detectors.exclusion import Exclusion
from tracker_core.detectors.protocol import CLIENT, Detections, DetectorRun
from tracker_core.engines import propagation, runner
from tracker_core.engines.protocol import Sighting
from tracker_core.errors import InvalidInputError
from tracker_core.frame import Frame
from tracker_core.geometry import clip
from tracker_core.people.contests import settle_contests
from tracker_core.people.memory import Identified
from tracker_core.people.signatures import PERSON
from tracker_core.settings import DEFAULT_FPS, Settings
from tracker_core.state import SessionState
from tracker_core.timestep import Timestep
from tracker_core.tracks import edits
from tracker_core.tracks.estimate import OWN_SOURCE
from tracker_core.tracks.events import PendingEvent
from tracker_core.tracks.report import report, summarise
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import (
    Box,
    Event,
    FrameResult,
    Object,
    PersonEvent,
    Size,
    Track,
    TrackSummary,
)


class Steps:
    """The steps of one session, under one set of its settings."""

    def __init__(
        self, settings: Settings, state: SessionState, engine_runner: runner.EngineRunner
    ) -> None:
        self._settings, self._state, self.runner = settings, state, engine_runner
        self._exclusion = Exclusion(settings.detector_options)

    def lateness(self, given: int | None, frame: int) -> tuple[int, float] | None:
        """The earlier frame that detections were made on, and its seconds before the latest one."""
        state = self._state
        if given is None or (earlier := inputs.read_detections_frame(given, frame)) == frame:
            return None
        latest = state.moment.frame if state.moment else frame - 1
        seconds_a_number = state.clock.usual_interval / (frame - latest)
        age = (state.trail or Trail.start()).age_of(earlier, latest, seconds_a_number)
        if age > TRAIL.longest_delay:
            raise InvalidInputError(
                f"The detections of frame {earlier} are over {TRAIL.longest_delay:g} s late. "
                "Send this frame without them."
            )
        return earlier, age

    def advance(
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

    def camera_shift(self, step: Timestep) -> tuple[float, float]:
        detector = self._state.detector
        return self._state.camera.shift(None if detector and detector.fixed_camera else step.frame)

    def place(self, step: Timestep, given: Object, track: Tracklet | None) -> None:
        noise = box_noise(self._state.client_history.noise_model, 1.0)
        track = edits.place(self._state.tracks, step, given, track, noise)
        if step.frame:
            self.model_afresh(step.frame, track, given.box)

    def associate_given(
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

    def detect(self, step: Timestep, known: Detections | None) -> DetectorRun | None:
        detector = self._state.detector
        return detector.detect(step, self._state.tracks, known) if detector else None

    def associate_own(self, step: Timestep, run: DetectorRun | None) -> list[Detected]:
        """Apply a run of the session's own detector."""
        if run is None:
            return []
        state, excludes = self._state, partial(self._exclusion.excludes, size=step.size)
        context = state.own_history, state.tracks, state.appearance
        return associate(step, run, *context, excludes, review=self._contests(step))

    def _contests(self, step: Timestep) -> Review | None:
        """The embedder settles contested detections, once a track has a signature."""
        tracks, profiles = self._state.tracks, self._state.memory.profiles
        return partial(settle_contests, step, tracks, profiles) if profiles.by_id else None

    def review_drawn_people(
        self, step: Timestep, frame: Frame, sightings: dict[Tracklet, Sighting]
    ) -> dict[Tracklet, Sighting]:
        """Move drawn people whom the engine has mistaken. Returns the others'."""
        state = self._state
        sightings, moved = state.memory.drawn.review(step, frame, state.tracks, sightings)
        for track in runner.follow(step, state.tracks, moved):
            self.runner.start(frame, track, track.box)
        return sightings

    def suppress_duplicates(
        self, frame: Frame, sightings: dict[Tracklet, Sighting]
    ) -> dict[Tracklet, bool]:
        state = self._state
        context = frame, state.tracks, sightings, state.appearance, state.client_history.noise_model
        return DuplicateSuppression(*context).accepted()

    def learn_detections(self, frame: Frame, detected: list[Detected]) -> None:
        """Give detected tracks fresh templates, and their galleries the views that are clear."""
        for track, box, feature in detected:
            if not track.drawn:
                track.model = None
                if feature is not None or track.template is None:
                    propagation.remember(frame, track)
            if feature is not None:
                self._learn_gallery(frame, track, box, MEASUREMENT.learn_every, feature)

    def learn_sightings(
        self, frame: Frame, followed: dict[Tracklet, Sighting], clear: dict[Tracklet, bool]
    ) -> None:
        """Update the models of the tracks that the engine has followed."""
        for track, sighting in followed.items():
            self.runner.learn(frame, track, sighting)
            if clear[track]:
                self._learn_gallery(frame, track, track.box, runner.OPTIONS.learn_every)

    def is_abandoned(self, track: Tracklet) -> bool:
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

    def record_trail(self, step: Timestep) -> None:
        """Keep the recent past if detections come late, or if the first may yet do so."""
        state = self._state
        if not (state.trail and state.trail.delay):
            idle = not (state.detector or state.tracks) and state.client_history.idle_frames is None
            waiting = idle and step.frame and step.moment.time <= TRAIL.first_wait
            state.trail = (state.trail or Trail.start()) if waiting else None
        if state.trail:
            state.trail.record(step, state.tracks)

    def model_afresh(self, frame: Frame, track: Tracklet, box: Box) -> None:
        """Forget what the track looked like: if it is being corrected, that was another object."""
        self.runner.start(frame, track, box)
        self._state.appearance.forget(track.key)
        self._learn_gallery(frame, track, box, 0.0)

    def forget_ended(self) -> list[TrackSummary]:
        """Drop the galleries of the tracks that have ended, and summarise the confirmed ones."""
        ended, memory = self._state.tracks.pop_ended(), self._state.memory
        rows = [memory.with_person(summarise(one, ended=True)) for one in ended if one.id]
        for track in ended:
            self._state.appearance.forget(track.key)
            memory.close(track, self._settings.remember)
        return rows

    def recognise(self, step: Timestep) -> list[Identified]:
        return self._state.memory.observe(step, self._state.tracks, self._settings.remember)

    def person_events(self, identified: list[Identified]) -> Iterator[Event]:
        state, remembered = self._state, bool(self._settings.remember)
        for track_id, person, track in identified:
            assert state.moment
            assert state.size
            state.last_event_id += 1
            box, label = (clip(track.box, *state.size), track.label) if track else (None, PERSON)
            about = state.moment.frame, state.moment.timestamp, track_id, label
            yield PersonEvent(
                state.last_event_id,
                "person_identified",
                *about,
                box=box,
                person=person,
                remembered=remembered,
            )

    def report(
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
        events += self.person_events(identified)
        return FrameResult(
            moment.frame, moment.timestamp, *step.size, self.reported_tracks(), tuple(events)
        )

    def reported_tracks(self) -> tuple[Track, ...]:
        """The confirmed tracks as callers see them, in the order of their ids."""
        state, plane = self._state, self._settings.ground_plane
        size = state.size or (0, 0)
        reports = report(state.tracks, size, state.clock.pace)
        return ground.place_tracks(reports, state.tracks, plane, size) if plane else reports
