"""Following tracks with an engine, where no box was given for them."""

import orjson

from tracker_core.engines.protocol import Engine, Prediction, Sighting
from tracker_core.engines.registry import create_engine
from tracker_core.frame import Frame
from tracker_core.identity import life, looks
from tracker_core.identity.disputes import settle
from tracker_core.identity.motion import Noise
from tracker_core.identity.record import Record
from tracker_core.identity.step import Step
from tracker_core.settings import Settings
from tracker_core.state import State
from tracker_core.values import Box

ROAMERS = 2
"""How many missed tracks may be looked for across the whole frame at once. They take turns."""
NOISE = Noise(0.03**2, 0.1**2, 0.2**2)
"""The variances of an engine's box."""
REMODEL_EVERY = 12
"""While detections come on every frame, a track's model is made only once in so many frames."""
TRUSTED = 3.0
"""The evidence that a detected track needs to be looked for where its detector saw nothing."""
LEARN_EVERY = 0.5
"""Seconds between the engine's sightings that a track's look learns."""

_LEAST_SECONDS = 1e-3


class Follower:
    """Runs the session's engine.

    After a change of settings, a track is followed by the engine that made its model until it is
    next seen, so that no track is lost to the change.
    """

    def __init__(self, settings: Settings) -> None:
        self._name = orjson.dumps([settings.engine, settings.engine_options]).decode()
        self._engines = {self._name: create_engine(settings.engine, settings.engine_options)}

    def start(self, state: State, frame: Frame, record: Record, box: Box) -> None:
        """Model the track afresh from `box`."""
        state.models[record.key] = self._engines[self._name].start(frame, box)
        record.engine, record.model_age = self._name, 0

    def remodel(self, step: Step, detected: list[Record]) -> None:
        """Keep the models of detected tracks fresh enough to take over from the detector."""
        for record in detected:
            record.model_age += step.stride
            stale = step.stride > 1 or record.model_age >= REMODEL_EVERY
            if step.frame and (stale or (record.engine is None and record.id)):
                self.start(step.state, step.frame, record, record.box)

    def follow(self, step: Step, records: list[Record]) -> None:
        """Look for each of these tracks, and learn from those that are found."""
        if step.frame and records:
            sightings = self._search(step, step.frame, records)
            clear = settle(step, step.frame, sightings)
            for record, sighting in sightings.items():
                self._accept(step, step.frame, record, sighting, record in clear)

    def _search(self, step: Step, frame: Frame, records: list[Record]) -> dict[Record, Sighting]:
        everyone = step.state.ledger.records
        in_view = [record for record in everyone if record.status == "tracking"]
        places = [record.motion.box for record in in_view]
        ranks = {record: rank for rank, record in enumerate(in_view)}
        missed = [r for r in records if r.drawn and r.engine and r.status != "tracking"]
        for record in sorted(missed, key=lambda record: record.roamed)[:ROAMERS]:
            record.roamed = step.moment.frame
        sightings = {}
        for record in records:
            rank, roams = ranks.get(record), record.roamed == step.moment.frame
            if record.engine is None and record.drawn and record.status != "lost":
                self.start(step.state, frame, record, record.motion.box)
            if record.engine is None or (record.status == "lost" and not roams):
                continue
            if record.misses and not record.drawn and record.evidence < TRUSTED:
                continue
            interval = max(step.interval, _LEAST_SECONDS)
            if rank is None:
                unseen = max(step.moment.time - interval - record.last.time, _LEAST_SECONDS)
                prediction = Prediction(
                    record.motion.box, record.sighted, unseen, interval, places, roams
                )
            else:
                others = places[:rank] + places[rank + 1 :]
                prediction = Prediction(
                    places[rank], record.sighted, 0.0, interval, others, record.drawn
                )
            model = step.state.models[record.key]
            sighting = self._engine(record.engine).locate(frame, model, prediction)
            if sighting.found:
                sightings[record] = sighting
            elif record.status != "lost":
                record.confidence = float(sighting.confidence)
                record.visibility = float(sighting.visibility)
        return sightings

    def _accept(
        self, step: Step, frame: Frame, record: Record, sighting: Sighting, clear: bool
    ) -> None:
        found, motion = sighting.box, record.motion
        box = Box(float(found.x), float(found.y), float(found.width), float(found.height))
        if record.status == "lost":
            motion.restart(box, NOISE)
        else:
            motion.correct(motion.errors(box), NOISE)
        if record.drawn:
            motion.place(box)
        else:
            box = motion.box
        life.see(step, record, box, float(sighting.confidence), float(sighting.visibility))
        if record.engine != self._name:
            self.start(step.state, frame, record, box)
        else:
            self._engines[self._name].learn(frame, step.state.models[record.key], sighting)
        if clear and life.look_is_due(step, record, LEARN_EVERY):
            life.learn_look(step, record, looks.describe(frame, box))

    def _engine(self, name: str) -> Engine:
        if name not in self._engines:
            self._engines[name] = create_engine(*orjson.loads(name))
        return self._engines[name]
