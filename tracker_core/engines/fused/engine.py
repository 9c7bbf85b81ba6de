"""The `fused` engine: a correlation filter proposes, and a jury with the papers' models decides."""

from dataclasses import dataclass, replace
from math import hypot, log2

import numpy as np

from tracker_core.arrays import Arrays, Floats
from tracker_core.engines.fused.bearings import Bearings, distance, tile
from tracker_core.engines.fused.filters import CLOSE, NEAR, WIDE, Filters, Lead, Window
from tracker_core.engines.fused.findings import Finding, confidence, signs
from tracker_core.engines.fused.jury import Cue, Jury
from tracker_core.engines.fused.options import FusedOptions
from tracker_core.engines.fused.shape import Fit, Shape
from tracker_core.engines.fused.views import Viewer
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.frame import Frame
from tracker_core.values import Box

_CYCLE = 4
"""The slower memories take turns to learn, so that each frame changes little of the state."""
_SAME_PLACE = 0.5
"""The overlap above which a searched place is one that is already accounted for."""


@dataclass(frozen=True, slots=True, kw_only=True)
class FusedSighting(Sighting):
    """Carries what `learn` needs, so that nothing is computed twice."""

    finding: Finding
    rival: Lead | None
    anchor: Box
    reset: bool = False


class FusedEngine:
    def __init__(self, options: FusedOptions, more_cues: list[Cue] | None = None) -> None:
        self.options = options
        self._viewer = Viewer(options)
        self._filters = Filters(options, self._viewer)
        self._shape = Shape(options, self._viewer)
        self._jury = Jury(options, more_cues or [])

    def start(self, frame: Frame, box: Box) -> Arrays:
        model = self._model(frame, box)
        window = self._filters.start(frame, model, box)
        self._shape.start(frame, model, box)
        _, cues = self._measure(frame, model, Lead(window, NEAR // 2, NEAR // 2, 1.0))
        self._jury.start(frame, model, box, cues)
        bearings = Bearings()
        bearings.settle(frame, box)
        bearings.save(model)
        return model

    def locate(self, frame: Frame, model: Arrays, prediction: Prediction) -> Sighting:
        options, bearings = self.options, Bearings.of(model)
        best, rival = self._follow(frame, model, prediction, bearings)
        doubt = min(prediction.unseen / options.grace, 1.0)
        needed = max(options.lost_below, bearings.quality - options.shock)
        needed += doubt * (options.regain_above - needed)
        found, jumped = best.quality >= needed, False
        if best.quality < options.search_below and (prediction.roam or not prediction.unseen):
            needed = max(options.regain_above, best.quality + options.jump_margin if found else 0)
            if better := self._search(frame, model, prediction, bearings, best, needed):
                best, rival, found, jumped = better, None, True, True
            bearings.note_search(found and not jumped)
            bearings.save(model)
        if found and not jumped and bearings.age % 4 == 3 and (box := self._audit(frame, model, best, int(bearings.age) // 4)):
            sighting = self._sighting(best, rival, bearings, prediction.last, True)
            return replace(sighting, box=box, reset=True)
        return self._sighting(best, rival, bearings, prediction.last, found, jumped)

    def score(self, frame: Frame, model: Arrays, box: Box) -> Sighting:
        window = self._filters.scan(frame, model, box, CLOSE)
        finding = self._examine(frame, model, Lead(window, CLOSE // 2, CLOSE // 2, 1.0))
        found = finding.quality >= self.options.lost_below
        return self._sighting(finding, None, Bearings.of(model), box, found)

    def learn(self, frame: Frame, model: Arrays, sighting: Sighting) -> None:
        assert isinstance(sighting, FusedSighting)
        options, bearings, box = self.options, Bearings.of(model), sighting.box
        judgement, window = sighting.finding.judgement, sighting.finding.lead.window
        sure = judgement.quality >= options.sure_above
        bearings.note(judgement.quality, sighting.finding.fit)
        self._jury.habituate(model, judgement, bearings.age, 1.0 if sure else options.unsure_habit)
        if sure:
            bearings.settle(frame, box)
        else:
            bearings.stray(sighting.anchor, box)
        if sighting.reset:
            self._filters.reset(frame, model, box)
            self._shape.reset(frame, model, box)
        elif sighting.jumped:
            self._filters.recall(model)
            self._shape.recall(model)
        else:
            x, y = window.place_of(box)
            middle = len(window.scores) // 2
            bearings.note_move(hypot(x - middle, y - middle))
            rate = max(judgement.visibility, 0.1) ** options.cover_guard
            rate *= 1.0 if judgement.quality >= options.search_below else options.unsure_rate
            self._filters.learn(model, window, box, rate)
            self._take_turns(frame, model, sighting, int(bearings.age), rate, sure)
            if sure and bearings.age % 16 == 3 and options.impostor_share:
                lead = self._scan(frame, model, box, [box], 0.6)
                other = lead and self._examine(frame, model, lead, options.regain_above)
                quality = other.quality if other and other.fit.box.overlap(box) < 0.1 else 0.0
                bearings.impostor = max(quality, bearings.impostor - 0.02)
                if other and quality:
                    self._jury.learn_look_alike(frame, model, other.fit.box, int(bearings.age) // 16)
        bearings.save(model)

    def _model(self, frame: Frame, box: Box) -> Arrays:
        """The arrays without which nothing can be measured."""
        return self._viewer.start(frame, box)

    def _follow(
        self, frame: Frame, model: Arrays, prediction: Prediction, bearings: Bearings
    ) -> tuple[Finding, Lead | None]:
        """The best finding near where the object should be, and the lead that came second."""
        options, last, ahead = self.options, prediction.last, prediction.box
        momentum = 1.0 if prediction.unseen else options.momentum
        (x, y), (next_x, next_y) = last.centre, ahead.centre
        x, y = x + momentum * (next_x - x), y + momentum * (next_y - y)
        x, y = min(max(x, 0.0), frame.width), min(max(y, 0.0), frame.height)
        size = bearings.anchor(last) if prediction.unseen else last
        window = self._filters.scan(frame, model, Box.around(x, y, size.width, size.height), NEAR)
        spread = options.spread + options.stir_spread * bearings.stir
        first, second = self._leads(frame, model, window, spread)
        best = self._examine(frame, model, first)
        if second.merit >= options.rival_above * first.merit:
            other = self._examine(frame, model, second)
            if other.quality > best.quality + options.rival_margin:
                return other, first
        return best, second

    def _leads(self, frame: Frame, model: Arrays, window: Window, spread: float) -> list[Lead]:
        return self._filters.leads(window, self._filters.merits(window), spread)

    def _search(
        self,
        frame: Frame,
        model: Arrays,
        prediction: Prediction,
        bearings: Bearings,
        followed: Finding,
        needed: float,
    ) -> Finding | None:
        """Look at one of the object's haunts and, if it is missing, at one tile of the frame."""
        filters, turn = self._filters, int(bearings.searches)
        haunts = bearings.haunts(frame, prediction)
        places = [haunts[turn % len(haunts) if prediction.unseen else 0]]
        if prediction.unseen:
            across, down = filters.step(model, haunts[0])
            places.append(tile(frame, haunts[0], (WIDE * across, WIDE * down), turn))
        best = None
        for place in places:
            if not (lead := self._scan(frame, model, place, [*prediction.others, followed.fit.box], 0.25)):
                continue
            finding = self._examine(frame, model, lead, needed)
            box, o = finding.fit.box, self.options
            reach = (o.spread + o.stir_spread * bearings.stir) / 9 * (1 + o.roaming * turn)
            away = distance(box, haunts)
            worth = finding.quality - o.toll * log2(1 + away / reach)
            if away > 0.7 and finding.quality < o.impostor_share * bearings.impostor:
                continue
            if worth > needed and all(box.overlap(one) < _SAME_PLACE for one in prediction.others):
                best, needed = finding, worth
        return best

    def _scan(self, frame: Frame, model: Arrays, place: Box, taken: list[Box], share: float) -> Lead | None:
        filters = self._filters
        window = filters.scan(frame, model, place, WIDE, "lasting_filter")
        merits = filters.merits(window)
        for box in taken:
            _rule_out(merits, window, box, share)
        lead = filters.leads(window, merits)[0]
        if lead.merit < self.options.lead_above * self._jury.usual_lasting(model):
            return None
        window = filters.scan(frame, model, lead.box, CLOSE, "lasting_filter")
        return filters.leads(window, filters.merits(window))[0]

    def _audit(self, frame: Frame, model: Arrays, best: Finding, turn: int) -> Box | None:
        o, filters = self.options, self._filters
        needed = max(o.audit_above, best.fit.first_likeness + o.audit_margin)
        if needed > 0.85 or not (box := self._shape.guess(frame, model, best.fit.box, turn)):
            return None
        window = filters.scan(frame, model, box, CLOSE, "first_filter")
        box = filters.leads(window, window.scores)[0].box
        for slack in 0.15, 0.07, 0.0:
            box, likeness = self._shape.realign(frame, model, box)
            if likeness < needed - slack:
                return None
        return box if box.overlap(best.fit.box) < 0.8 else None

    def _measure(
        self, frame: Frame, model: Arrays, lead: Lead, needed: float = 0.0
    ) -> tuple[Fit, list[float]]:
        fit = self._shape.fit(frame, model, lead.box)
        return fit, [*self._filters.responses(model, lead), fit.lasting_likeness, fit.contrast]

    def _examine(self, frame: Frame, model: Arrays, lead: Lead, needed: float = 0.0) -> Finding:
        fit, cues = self._measure(frame, model, lead, needed)
        return Finding(lead, fit, self._jury.judge(frame, model, fit.box, cues))

    def _sighting(
        self,
        finding: Finding,
        rival: Lead | None,
        bearings: Bearings,
        last: Box,
        found: bool,
        jumped: bool = False,
    ) -> Sighting:
        return FusedSighting(
            finding.fit.box,
            found,
            confidence(self.options.confidence_weights, signs(finding, rival, bearings)),
            finding.judgement.visibility,
            jumped,
            finding=finding,
            rival=rival,
            anchor=bearings.anchor(last),
        )

    def _take_turns(
        self,
        frame: Frame,
        model: Arrays,
        sighting: FusedSighting,
        age: int,
        rate: float,
        sure: bool,
    ) -> None:
        cycle, turn = divmod(age, _CYCLE)
        judgement, window = sighting.finding.judgement, sighting.finding.lead.window
        if turn == 0:
            self._shape.learn(frame, model, sighting.box, rate)
        elif not sure:
            return
        elif turn == 1:
            self._viewer.learn(model, window.view, sighting.box)
            self._jury.learn_parts(model, judgement)
        elif turn == 2:
            self._filters.remember(model)
            self._jury.learn_code(model, judgement)
        elif cycle % 2:
            self._shape.remember(model)
        else:
            self._filters.whiten(model, window)
            if sighting.rival:
                self._jury.learn_look_alike(frame, model, sighting.rival.box, cycle // 2 + 6)


def _rule_out(merits: Floats, window: Window, box: Box, share: float) -> None:
    """Give no merit to the places within a quarter of its sides of `box`."""
    x, y = window.place_of(box)
    across, down = share * box.width / window.step[0], share * box.height / window.step[1]
    left, right, top, bottom = (
        max(round(edge), 0) for edge in (x - across, x + across + 1, y - down, y + down + 1)
    )
    merits[top:bottom, left:right] = np.float32(0)
