"""Following tracks with an engine, where no box was given for them."""

import orjson

from tracker_core.arrays import Doubles
from tracker_core.engines.protocol import Engine, Prediction, Sighting
from tracker_core.engines.registry import create_engine
from tracker_core.frame import Frame
from tracker_core.identity import habits, life, looks, motion
from tracker_core.identity import table as t
from tracker_core.identity.disputes import settle
from tracker_core.identity.record import Record
from tracker_core.identity.step import Step
from tracker_core.settings import Settings
from tracker_core.state import State
from tracker_core.values import Box

ROAMERS = 2
"""How many missed tracks may be looked for across the whole frame at once. They take turns."""
NOISE = 0.03**2, 0.1**2, 0.2**2
"""The variances of an engine's box."""
REMODEL_EVERY = 12
"""While detections come on every frame, a track's model is made only once in so many frames."""
TRUSTED = 3.0
"""The evidence that a detected track needs to be looked for where its detector saw nothing."""
SURE, SURE_IF_MISSED = 0.3, 0.9
"""The `match` that a sighting of a detected track needs, and that if its detector missed it."""
LONGEST_BRIDGE = 8
"""Frames without a detector after which its tracks are followed and learnt as drawn ones are."""
BRIDGE_DOUBT = 1.5
"""How much noisier that sighting is than a detection: what troubles one troubles the other."""
BRIDGE_SHAPE = 0.5, 1.0
"""The variances of its height and aspect, of which a model made from one box says little."""
SLIP = 0.0005
"""The variance of what the engine's error gains in a frame, for the next detection to correct."""
UNSURE_DOUBT, CROWDED_DOUBT = 10.0, 2.0
"""How much larger both are if the sighting is no match, and if it overlaps another."""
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

    def remodel(self, step: Step, frame: Frame, detected: list[Record]) -> None:
        """Keep the models of detected tracks fresh enough to take over from the detector."""
        for record in detected:
            record.model_age += step.stride
            stale = step.stride > 1 or record.model_age >= REMODEL_EVERY
            if stale or (record.engine is None and record.id):
                self.start(step.state, frame, record, record.box)

    def follow(self, step: Step, frame: Frame) -> None:
        """Look for each track that has no box in this frame, and learn from those found."""
        if wanted := self._wanted(step, frame):
            sightings = self._search(step, frame, wanted)
            clear = settle(step, frame, sightings)
            for record, sighting in sightings.items():
                self._accept(step, frame, record, sighting, record in clear)

    def _wanted(self, step: Step, frame: Frame) -> list[Record]:
        state, moment = step.state, step.moment
        wanted: list[Record] = []
        missed: list[Record] = []
        for record in state.ledger.records:
            if record.last is moment:
                continue
            if record.drawn:
                if record.engine is None and record.status != "lost":
                    self.start(state, frame, record, t.box_of(state.table[record.row]))
                if record.engine:
                    (wanted if record.status == "tracking" else missed).append(record)
            elif record.engine:
                track = state.table[record.row]
                if not track[t.MISSES] or track[t.EVIDENCE] >= TRUSTED:
                    wanted.append(record)
        # The longer a track has been gone, the rarer its turns.
        missed.sort(key=lambda r: (r.roamed - moment.frame) / (1 + moment.time - r.last.time))
        for record in missed[:ROAMERS]:
            record.roamed = moment.frame
        return wanted + [r for r in missed if r.status != "lost" or r.roamed == moment.frame]

    def _search(self, step: Step, frame: Frame, records: list[Record]) -> dict[Record, Sighting]:
        state, interval = step.state, max(step.interval, _LEAST_SECONDS)
        rows = state.table[:, : t.SEEN_Y + 1].tolist()
        in_view = [record for record in state.ledger.records if record.status == "tracking"]
        places = [Box.around(*rows[record.row][: t.KIND]) for record in in_view]
        ranks = {record: rank for rank, record in enumerate(in_view)}
        sightings = {}
        for record in records:
            row, rank = rows[record.row], ranks.get(record)
            last = Box.around(row[t.SEEN_X], row[t.SEEN_Y], row[t.WIDTH], row[t.HEIGHT])
            if rank is None:
                box, roams = Box.around(*row[: t.KIND]), record.roamed == step.moment.frame
                unseen = max(step.moment.time - interval - record.last.time, _LEAST_SECONDS)
                prediction = Prediction(box, last, unseen, interval, places, roams)
            else:
                others = places[:rank] + places[rank + 1 :]
                prediction = Prediction(places[rank], last, 0.0, interval, others, record.drawn)
            assert record.engine
            engine, model = self._engine(record.engine), state.models[record.key]
            sighting = engine.locate(frame, model, prediction)
            engine.record_search(frame, model, sighting)
            if sighting.found and (record.drawn or _bridges(state.table[record.row], sighting)):
                sightings[record] = sighting
            elif record.status != "lost":
                record.confidence = float(sighting.confidence)
                record.visibility = float(sighting.visibility)
        return sightings

    def _accept(
        self, step: Step, frame: Frame, record: Record, sighting: Sighting, clear: bool
    ) -> None:
        track = step.state.table[record.row]
        leads = (
            record.drawn or step.moment.frame - (step.state.ledger.last_run or 0) > LONGEST_BRIDGE
        )
        if leads:
            box = _lead(track, sighting, anew=sighting.jumped or record.status == "lost")
        else:
            box = _bridge(track, sighting, clear, step.state.habits)
        life.see(step, record, box, float(sighting.confidence), float(sighting.visibility))
        if record.engine != self._name:
            self.start(step.state, frame, record, box)
        elif leads:
            self._engines[self._name].learn(frame, step.state.models[record.key], sighting)
            if clear and life.look_is_due(step, record, LEARN_EVERY):
                life.learn_look(step, record, looks.describe(frame, box))

    def _engine(self, name: str) -> Engine:
        if name not in self._engines:
            self._engines[name] = create_engine(*orjson.loads(name))
        return self._engines[name]


def _lead(track: Doubles, sighting: Sighting, anew: bool) -> Box:
    """The track goes where the engine says. Its filter only learns the velocity."""
    found = sighting.box
    box = Box(float(found.x), float(found.y), float(found.width), float(found.height))
    if anew:
        motion.restart(track, box, NOISE)
    else:
        motion.correct(track, *box.centre, box.width, box.height, NOISE)
        motion.place(track, box)
    return box


def _bridges(track: Doubles, sighting: Sighting) -> bool:
    """Whether a detected track takes the sighting. If not, it waits for its detector."""
    needed = SURE_IF_MISSED if track[t.MISSES] else SURE
    return not sighting.jumped and sighting.match >= needed


def _bridge(track: Doubles, sighting: Sighting, clear: bool, known: Doubles) -> Box:
    """A detected track is only nudged by the engine, until its next detection."""
    box, position = sighting.box, habits.noise(known, BRIDGE_DOUBT)[0]
    doubt = 1 + UNSURE_DOUBT * (1 - float(sighting.match)) + CROWDED_DOUBT * (not clear)
    x, y, wide, high = map(float, (*box.centre, box.width, box.height))
    motion.correct(track, x, y, wide, high, (doubt * position, *BRIDGE_SHAPE))
    track[t.SLIP] += doubt * SLIP
    return t.box_of(track)
