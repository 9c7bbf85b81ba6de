"""Running a session's engine on the tracks that were given no box in a frame."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import orjson

from tracker_core.arrays import Record
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.engines.registry import create_engine
from tracker_core.errors import MissingWeightsError
from tracker_core.frame import Frame
from tracker_core.numeric.jit import kernel
from tracker_core.timestep import Timestep
from tracker_core.tracks import motion
from tracker_core.tracks.estimate import mark_seen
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
    pause_frames: int = 8
    pause_seconds: float = 0.5
    """Once a detector has been idle for longer than both, the engine takes over its tracks."""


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

    def take_over(self, frame: Frame, tracks: Iterable[Tracklet]) -> None:
        """Follow tracks whose detector has paused as drawn ones. Tentative ones are left to end."""
        for track in tracks:
            if track.estimate["seconds_unchecked"] > OPTIONS.pause_seconds:
                track.template = None
                if track.id:
                    self.start(frame, track, track.box)

    def drop_unusable(self, tracks: TrackSet) -> None:
        """Drop the models of an earlier engine that has no weights here, to be made afresh."""
        for track in tracks:
            try:
                if track.model:
                    self._engine(track.model.engine)
            except MissingWeightsError:
                track.model = None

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
                unseen = max(float(track.estimate["seconds_unseen"]) - interval, _LEAST_SECONDS)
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
            if sighting.found and (track.drawn or not sighting.jumped):
                sightings[track] = sighting
            elif track.status != "lost":
                track.confidence = float(sighting.confidence)
                track.visibility = float(sighting.visibility)
        return sightings

    def learn(self, frame: Frame, track: Tracklet, sighting: Sighting) -> None:
        """Update the model of a track that took this sighting."""
        assert track.model
        if track.model.engine == self._name:
            self._engines[self._name].learn(frame, track.model.value, sighting)
        else:
            self.start(frame, track, track.box)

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
            elif track.model and not track.estimate["misses"]:
                wanted.append(track)
        if not missed:
            return wanted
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


def follow(
    step: Timestep, tracks: TrackSet, sightings: dict[Tracklet, Sighting]
) -> dict[Tracklet, Sighting]:
    """Put each track where its engine says, and return the sightings."""
    for track, sighting in sightings.items():
        found = sighting.box
        box = Box(float(found.x), float(found.y), float(found.width), float(found.height))
        if sighting.jumped or track.status == "lost":
            motion.restart(track.estimate, box, MOTION.drawn_noise)
        else:
            _move(track.estimate, *box.centre, box.width, box.height)
        tracks.see(track, step, box, float(sighting.confidence), float(sighting.visibility))
    return sightings


@kernel
def _move(track: Record, x: float, y: float, width: float, height: float) -> None:
    """Let the track's velocity learn from a box, given by its centre, and put the track there."""
    motion.correct(track, x, y, width, height, MOTION.drawn_noise)
    track["x"], track["y"], track["width"], track["height"] = x, y, width, height
    mark_seen(track)
