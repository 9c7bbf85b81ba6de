"""Running a session's engine on the tracks that were given no box in a frame."""

from typing import Any, NamedTuple

import orjson

from tracker_core.arrays import Record
from tracker_core.association.noise import box_noise
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.engines.registry import create_engine
from tracker_core.frame import Frame
from tracker_core.timestep import Timestep
from tracker_core.tracks import motion
from tracker_core.tracks.options import MOTION
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import EngineModel, Tracklet
from tracker_core.values import Box

_LEAST_SECONDS = 1e-3


class RunnerOptions(NamedTuple):
    global_searches: int = 2
    """How many missed tracks may be searched for across the whole frame at once."""
    learn_every: float = 0.5
    """Seconds between the engine's sightings that a track's gallery learns."""
    remodel_every: int = 12
    """While detections come on every frame, a track's model is made once in so many frames."""
    trusted_existence: float = 3.0
    """The existence that a detected track needs to be followed where its detector saw nothing."""
    least_match: float = 0.3
    """The `match` that a sighting of a detected track needs."""
    least_match_if_missed: float = 0.9
    longest_propagation: int = 8
    """Frames without a detector after which its tracks are followed and learnt as drawn ones."""
    propagation_noise: float = 1.5
    """How much noisier a detected track's sighting is than a detection."""
    propagation_shape: tuple[float, float] = 0.5, 1.0
    """The variances of that sighting's height and aspect, of which a fresh model says little."""
    drift_variance: float = 0.0005
    """What the engine's error gains in a frame, for the next detection to correct."""
    unsure_noise: float = 10.0
    """How much larger the noise and the drift are if the sighting is no match."""
    crowded_noise: float = 2.0
    """How much larger they are if it overlaps another track."""


OPTIONS = RunnerOptions()


class EngineRunner:
    """Runs the session's engine.

    After a change of settings, a track is followed by the engine that made its model until it is
    next seen, so that no track is lost to the change.
    """

    def __init__(self, engine: str, options: dict[str, Any]) -> None:
        self._name = orjson.dumps([engine, options]).decode()
        self._engines: dict[str, Any] = {}
        self._engine(self._name)

    def start(self, frame: Frame, track: Tracklet, box: Box) -> None:
        """Model the track afresh from `box`."""
        track.model = EngineModel(self._name, self._engines[self._name].start(frame, box))
        track.model_age = 0

    def remodel(self, frame: Frame, track: Tracklet, stride: int) -> None:
        """Keep the model of a detected track fresh enough to take over from the detector."""
        track.model_age += stride
        stale = stride > 1 or track.model_age >= OPTIONS.remodel_every
        if stale or (track.model is None and track.id):
            self.start(frame, track, track.box)

    def search(self, step: Timestep, frame: Frame, tracks: TrackSet) -> dict[Tracklet, Sighting]:
        """Look for each track that has no box in this frame, and return those that were found."""
        wanted = self._wanted(step, frame, tracks)
        if not wanted:
            return {}
        interval = max(step.interval, _LEAST_SECONDS)
        in_view = [track for track in tracks if track.status == "tracking"]
        places = [track.estimated_box for track in in_view]
        ranks = {track: rank for rank, track in enumerate(in_view)}
        sightings = {}
        for track in wanted:
            last, rank = track.last_seen_box, ranks.get(track)
            if rank is None:
                anywhere = track.global_search_frame == step.moment.frame
                unseen = max(step.moment.time - interval - track.last_seen.time, _LEAST_SECONDS)
                prediction = Prediction(
                    track.estimated_box, last, unseen, interval, places, anywhere
                )
            else:
                others = places[:rank] + places[rank + 1 :]
                prediction = Prediction(places[rank], last, 0.0, interval, others, track.drawn)
            assert track.model
            engine = self._engine(track.model.engine)
            sighting = engine.locate(frame, track.model.value, prediction)
            engine.record_search(frame, track.model.value, sighting)
            if sighting.found and (track.drawn or _propagates(track, sighting)):
                sightings[track] = sighting
            elif track.status != "lost":
                track.confidence = float(sighting.confidence)
                track.visibility = float(sighting.visibility)
        return sightings

    def learn(self, frame: Frame, track: Tracklet, sighting: Sighting, followed: bool) -> bool:
        """Update the model of a track that took this sighting. Returns whether it did learn."""
        assert track.model
        if track.model.engine != self._name:
            self.start(frame, track, track.box)
            return False
        if followed:
            self._engines[self._name].learn(frame, track.model.value, sighting)
        return followed

    def _wanted(self, step: Timestep, frame: Frame, tracks: TrackSet) -> list[Tracklet]:
        now = step.moment
        wanted: list[Tracklet] = []
        missed: list[Tracklet] = []
        for track in tracks:
            if track.seen_now:
                continue
            if track.drawn:
                if track.model is None and track.status != "lost":
                    self.start(frame, track, track.estimated_box)
                if track.model:
                    (wanted if track.status == "tracking" else missed).append(track)
            elif track.model:
                trusted = track.estimate["existence"] >= OPTIONS.trusted_existence
                if trusted or not track.estimate["misses"]:
                    wanted.append(track)
        # The longer a track has been gone, the rarer its global searches.
        missed.sort(
            key=lambda t: (t.global_search_frame - now.frame) / (1 + now.time - t.last_seen.time)
        )
        for track in missed[: OPTIONS.global_searches]:
            track.global_search_frame = now.frame
        return wanted + [
            t for t in missed if t.status != "lost" or t.global_search_frame == now.frame
        ]

    def _engine(self, name: str) -> Any:
        if name not in self._engines:
            self._engines[name] = create_engine(*orjson.loads(name))
        return self._engines[name]


def follow(track: Tracklet, sighting: Sighting) -> Box:
    """Put the track where the engine says. Its filter only learns the velocity."""
    found = sighting.box
    box = Box(float(found.x), float(found.y), float(found.width), float(found.height))
    if sighting.jumped or track.status == "lost":
        motion.restart(track.estimate, box, MOTION.drawn_noise)
    else:
        motion.correct(track.estimate, *box.centre, box.width, box.height, MOTION.drawn_noise)
        motion.place(track.estimate, box)
    return box


def propagate(track: Tracklet, sighting: Sighting, clear: bool, noise_model: Record) -> Box:
    """Nudge a detected track toward the engine's box, until its next detection."""
    box, position = sighting.box, box_noise(noise_model, OPTIONS.propagation_noise)[0]
    scale = 1 + OPTIONS.unsure_noise * (1 - float(sighting.match))
    scale += OPTIONS.crowded_noise * (not clear)
    x, y, wide, high = map(float, (*box.centre, box.width, box.height))
    motion.correct(track.estimate, x, y, wide, high, (scale * position, *OPTIONS.propagation_shape))
    track.estimate["drift_variance"] += scale * OPTIONS.drift_variance
    return track.estimated_box


def _propagates(track: Tracklet, sighting: Sighting) -> bool:
    """Whether a detected track takes the sighting. If not, it waits for its detector."""
    needed = OPTIONS.least_match_if_missed if track.estimate["misses"] else OPTIONS.least_match
    return not sighting.jumped and sighting.match >= needed
