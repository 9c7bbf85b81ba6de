"""The `fused` engine: a correlation filter proposes, and a jury with the papers' models decides."""

from dataclasses import dataclass, replace
from math import hypot

from tracker_core.arrays import Arrays
from tracker_core.engines.fused.audit import audit
from tracker_core.engines.fused.bearings import Bearings
from tracker_core.engines.fused.filters import CALM, NEAR, Lead
from tracker_core.engines.fused.findings import Finding, confidence, signs
from tracker_core.engines.fused.inspector import Inspector
from tracker_core.engines.fused.options import FusedOptions
from tracker_core.engines.fused.search import Searcher
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.features import lighting
from tracker_core.frame import Frame
from tracker_core.values import Box

_CYCLE = 4
"""The slower memories take turns to learn, so that each frame changes little of the state."""
_LEAST_VISIBILITY = 0.1


@dataclass(frozen=True, slots=True, kw_only=True)
class FusedSighting(Sighting):
    """Carries what `learn` needs, so that nothing is computed twice."""

    finding: Finding
    rival: Lead | None
    frame: lighting.RelitFrame
    bearings: Bearings
    anchor: Box
    audited: bool


class FusedEngine:
    def __init__(self, options: FusedOptions, inspector: Inspector | None = None) -> None:
        self.options = options
        self._inspector = inspector or Inspector(options)
        self._searcher = Searcher(options, self._inspector)

    def start(self, frame: Frame, box: Box) -> Arrays:
        model, bearings = lighting.start(frame), Bearings()
        self._inspector.start(frame, model, box)
        bearings.settle(frame, box)
        bearings.save(model)
        return model

    def locate(self, frame: Frame, model: Arrays, prediction: Prediction) -> Sighting:
        """Follow; if in doubt, try another lighting, then search; now and then, audit the size."""
        options, bearings = self.options, Bearings.of(model)
        lit, *other_lights = lighting.guesses(frame, model)
        best, rival = self._follow(lit, model, prediction, bearings)
        for relit in other_lights if best.quality < options.sure_above else ():
            other, other_rival = self._follow(relit, model, prediction, bearings)
            if other.quality > max(best.quality + options.jump_margin, options.lost_below):
                lit, best, rival = relit, other, other_rival

        found, jumped = best.quality >= bearings.to_keep(options, prediction.unseen), False
        if found and not prediction.unseen and best.quality < options.sure_above:
            found = not lighting.is_elsewhere(frame, model)  # After a cut, a fair match is chance.
        if far := self._search(lit, model, prediction, bearings, best, found):
            best, rival, found, jumped = far, None, True, True
        if found and (prediction.unseen > options.grace or (jumped and bearings.probation)):
            bearings.put_on_trial(options, best.quality)

        cycle, turn = divmod(int(bearings.age), _CYCLE)
        audited = None
        if found and not jumped and turn == _CYCLE - 1:
            audited = audit(lit, model, self._inspector, options, best.fit, cycle)
        chance = confidence(options.confidence_weights, signs(best, rival, bearings))
        return FusedSighting(
            audited or best.fit.box,
            found,
            best.match,
            chance if found else chance * best.match,
            best.judgement.visibility,
            jumped,
            finding=best,
            rival=rival,
            frame=lit,
            bearings=bearings,
            anchor=bearings.anchor(prediction.last),
            audited=audited is not None,
        )

    def record_search(self, frame: Frame, model: Arrays, sighting: Sighting) -> None:
        pass

    def learn(self, frame: Frame, model: Arrays, sighting: Sighting) -> None:
        assert isinstance(sighting, FusedSighting)
        inspector, bearings, finding = self._inspector, sighting.bearings, sighting.finding
        sure = finding.quality >= self.options.sure_above and not bearings.probation
        lighting.learn(sighting.frame, model)
        bearings.note(finding.quality, finding.fit)
        inspector.jury.habituate(model, finding.judgement, bearings.age, sure)
        if sure:
            bearings.settle(frame, sighting.box)
        else:
            bearings.stray(sighting.anchor, sighting.box)
        if sighting.audited:
            inspector.filters.restart(sighting.frame, model, sighting.box)
            inspector.shape.restart(sighting.frame, model, sighting.box)
        elif sighting.jumped:
            inspector.filters.recall(model)
            inspector.shape.recall(model)
        else:
            self._keep_up(model, sighting)
            if sure:
                self._remember(model, sighting)
        bearings.save(model)

    def _follow(
        self, frame: Frame, model: Arrays, prediction: Prediction, bearings: Bearings
    ) -> tuple[Finding, Lead | None]:
        """The best finding near where the object should be, and the lead that came second."""
        options, inspector = self.options, self._inspector
        expected = bearings.expected(frame, prediction, options.momentum)
        # The last turn of a cycle learns the surroundings, so it needs the whole window.
        calm = not prediction.unseen and (bearings.age + 1) % _CYCLE and bearings.is_calm(options)
        window = inspector.filters.scan(frame, model, expected, CALM if calm else NEAR)
        if calm and not inspector.is_plain(model, window):
            window = inspector.filters.scan(frame, model, expected, NEAR)
        first, second = inspector.leads(frame, model, window, bearings.spread(options))
        if not first.window.holds(first.box):
            closer = inspector.filters.closer(frame, model, first.box)
            first = replace(first, window=closer.window, x=closer.x, y=closer.y)
        best = inspector.examine(frame, model, first)
        if second.merit >= options.rival_above * first.merit:
            other = inspector.examine(frame, model, second)
            if other.quality > best.quality + options.rival_margin:
                return other, first
        return best, second

    def _search(
        self,
        frame: Frame,
        model: Arrays,
        prediction: Prediction,
        bearings: Bearings,
        followed: Finding,
        found: bool,
    ) -> Finding | None:
        """A better place than the followed one, if that is poor or on trial."""
        bearings.probation = max(bearings.probation - prediction.interval, 0.0)
        doubtful = followed.quality < self.options.search_below or bearings.probation
        if not doubtful or (prediction.unseen and not prediction.roam):
            return None
        needed = self._inspector.to_beat(followed) if found else 0.0
        if bearings.probation:  # Whatever is followed gains quality by being learnt.
            needed -= max(followed.quality - bearings.regained, 0.0)
        needed = max(needed, bearings.to_regain(self.options, prediction.unseen))
        far = self._searcher.find(frame, model, prediction, bearings, followed.fit.box, needed)
        bearings.note_search(found and not far)
        if not (found or far):
            bearings.note_miss(followed.quality)
        bearings.save(model)
        return far

    def _keep_up(self, model: Arrays, sighting: FusedSighting) -> None:
        """The quick memories learn less from a covered, a poor or an uneventful sighting."""
        options, bearings, window = self.options, sighting.bearings, sighting.finding.lead.window
        (x, y), middle = window.place_of(sighting.box), len(window.scores) // 2
        bearings.note_move(hypot(x - middle, y - middle))
        rate = max(sighting.visibility, _LEAST_VISIBILITY) ** options.cover_guard
        rate *= 1.0 if sighting.finding.quality >= options.search_below else options.unsure_rate
        if len(window.scores) != CALM or bearings.age % 2:
            self._inspector.filters.learn(model, window, sighting.box, rate)
        if bearings.age % _CYCLE == 0:
            self._inspector.shape.learn(sighting.frame, model, sighting.box, rate)

    def _remember(self, model: Arrays, sighting: FusedSighting) -> None:
        """The lasting memories learn from sure sightings alone."""
        inspector, frame, finding = self._inspector, sighting.frame, sighting.finding
        cycle, turn = divmod(int(sighting.bearings.age), _CYCLE)
        if turn == 1:
            inspector.jury.learn_parts(model, finding.judgement)
            if cycle % 2:
                inspector.viewer.learn(model, finding.lead.window.view, sighting.box)
            else:
                inspector.filters.remember(model)
        elif turn == 2:
            inspector.jury.learn_code(model, finding.judgement)
        elif turn == 3 and cycle % 2:
            inspector.shape.remember(model)
        elif turn == 3 and cycle % 4:
            inspector.filters.whiten(model, finding.lead.window)
            if sighting.rival:
                inspector.jury.learn_look_alike(frame, model, sighting.rival.box, cycle // 2)
        elif turn == 3:
            self._searcher.scout(frame, model, sighting.bearings, sighting.box, cycle // 2)
