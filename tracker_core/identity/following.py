"""Following tracks with an engine, where no box was given for them."""

import orjson

from tracker_core.engines.protocol import Engine, Prediction, Sighting
from tracker_core.engines.registry import create_engine
from tracker_core.frame import Frame
from tracker_core.identity import life
from tracker_core.identity.record import Record
from tracker_core.identity.step import Step
from tracker_core.settings import Settings
from tracker_core.state import State
from tracker_core.values import Box

ROAMERS = 2
"""How many missed tracks may be looked for across the whole frame at once. They take turns."""
NOISE = 0.02**2
"""The variance of an engine's position, in units of the object's size."""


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
        state.models[record.key] = self._engine(self._name).start(frame, box)
        record.engine = self._name

    def follow(self, step: Step, records: list[Record]) -> None:
        """Look for each of these tracks, and learn from those that are found."""
        frame, state = step.frame, step.state
        if frame is None or not records:
            return
        in_view = [(r, r.motion.box) for r in state.ledger.records if r.status == "tracking"]
        missed = [r for r in records if r.drawn and r.status != "tracking"]
        roamers = sorted(missed, key=lambda record: record.searched)[:ROAMERS]
        for record in records:
            if record.engine is None:
                if record.status == "tracking" and record.drawn:
                    self.start(state, frame, record, record.motion.box)
                else:
                    continue
            assert record.engine
            if record in roamers:
                record.searched = step.moment.frame
            elif record.status == "lost":
                continue
            tracking = record.status == "tracking"
            prediction = Prediction(
                record.motion.box,
                record.sighted,
                0.0 if tracking else max(step.moment.time - step.interval - record.last.time, 1e-3),
                max(step.interval, 1e-3),
                [box for other, box in in_view if other is not record],
                record.drawn and (tracking or record in roamers),
            )
            model = state.models[record.key]
            sighting = self._engine(record.engine).locate(frame, model, prediction)
            if sighting.found:
                self._accept(step, frame, record, sighting)
            elif record.status != "lost":
                record.confidence = float(sighting.confidence)
                record.visibility = float(sighting.visibility)

    def _accept(self, step: Step, frame: Frame, record: Record, sighting: Sighting) -> None:
        found = sighting.box
        box = Box(float(found.x), float(found.y), float(found.width), float(found.height))
        if record.status == "tracking":
            record.motion.correct(box, NOISE)
        record.motion.place(box)
        confidence, visibility = float(sighting.confidence), float(sighting.visibility)
        life.see(step.state, record, box, confidence, visibility, step.moment)
        if record.engine == self._name:
            self._engine(self._name).learn(frame, step.state.models[record.key], sighting)
        else:
            self.start(step.state, frame, record, box)

    def _engine(self, name: str) -> Engine:
        if name not in self._engines:
            self._engines[name] = create_engine(*orjson.loads(name))
        return self._engines[name]
