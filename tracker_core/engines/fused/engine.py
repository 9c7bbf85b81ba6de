"""The `fused` engine: a correlation filter proposes, and cues with the papers' models verify."""

from dataclasses import dataclass, replace
from math import hypot
from typing import Generic

from tracker_core.arrays import Doubles
from tracker_core.engines.fused.candidates import Candidate, Evaluator, Model
from tracker_core.engines.fused.confidence import confidence, match, predictors
from tracker_core.engines.fused.drift import correct_drift
from tracker_core.engines.fused.filter import CALM, NEAR, Peak
from tracker_core.engines.fused.model import FusedModel
from tracker_core.engines.fused.options import FusedOptions
from tracker_core.engines.fused.redetect import Redetector
from tracker_core.engines.fused.search_state import SearchState
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.features.lighting import RelitFrame
from tracker_core.frame import Frame
from tracker_core.values import Box

_CYCLE = 4
"""Frames in a learning cycle. The slower models learn in different phases of it, so that each
frame changes little of the stored state."""


@dataclass(frozen=True, slots=True, kw_only=True)
class FusedSighting(Sighting):
    """A sighting with what `record_search` and `learn` need, so that nothing is computed twice."""

    candidate: Candidate
    second: Peak | None
    """The peak that came second, unless the candidate is a re-detection."""
    frame: RelitFrame
    searched: Doubles | None
    """The packed search state after this frame's re-detection, if one ran."""
    state: SearchState
    """The search state for `learn` to carry on from."""
    last_sure: Box
    drift_corrected: bool


class FilterEngine(Generic[Model]):
    """The following, re-detection and learning that `fused` and `neural` share."""

    def __init__(self, evaluator: Evaluator[Model]) -> None:
        self.options, self._evaluator = evaluator.options, evaluator
        self._redetector = Redetector(evaluator)

    def locate(self, frame: Frame, model: Model, prediction: Prediction) -> FusedSighting:
        """Follow; if in doubt, try another lighting, then re-detect; at times, correct drift."""
        options, state = self.options, SearchState.unpack(model.search_state)
        lit, *other_lights = model.lighting.guesses(frame)
        best, second = self._follow(lit, model, prediction, state)
        for relit in other_lights if best.quality < options.sure_above else ():
            other, other_second = self._follow(relit, model, prediction, state)
            if other.quality > max(best.quality + options.jump_margin, options.lost_below):
                lit, best, second = relit, other, other_second

        found = best.quality >= state.quality_to_keep(options, prediction.unseen)
        if found and not prediction.unseen and best.quality < options.sure_above:
            found = not model.lighting.is_scene_cut(frame)  # After a cut, a fair match is chance.

        jumped, searched = False, None
        state.tentative = max(state.tentative - prediction.interval, 0.0)
        doubtful = best.quality < options.search_below or state.tentative
        if doubtful and (prediction.roam or not prediction.unseen):
            if far := self._redetect(lit, model, prediction, state, best, found):
                best, second, found, jumped = far, None, True, True
            searched = state.pack()
        if found and (prediction.unseen > options.grace or (jumped and state.tentative)):
            state.note_redetection(options, best.quality)

        cycle, phase = divmod(int(state.age), _CYCLE)
        corrected = None
        if found and not jumped and phase == _CYCLE - 1:
            corrected = correct_drift(lit, model, self._evaluator, best.refinement, cycle)
        chance = confidence(options.confidence_weights, predictors(options, best, second, state))
        likeness = match(options, best.quality)
        return FusedSighting(
            corrected or best.box,
            found,
            likeness,
            chance if found else chance * likeness,
            best.verification.visibility,
            jumped,
            candidate=best,
            second=second,
            frame=lit,
            searched=searched,
            state=state,
            last_sure=state.last_sure(prediction.last),
            drift_corrected=corrected is not None,
        )

    def record_search(self, frame: Frame, model: Model, sighting: Sighting) -> None:
        assert isinstance(sighting, FusedSighting)
        if sighting.searched is not None:
            model.search_state = sighting.searched

    def learn(self, frame: Frame, model: Model, sighting: Sighting) -> None:
        assert isinstance(sighting, FusedSighting)
        evaluator, state, candidate = self._evaluator, sighting.state, sighting.candidate
        sure = candidate.quality >= self.options.sure_above and not state.tentative
        model.lighting.learn(sighting.frame)
        state.note_sighting(self.options, candidate.quality, candidate.refinement)
        cues = candidate.verification.cues
        evaluator.verifier.update_means(model.verifier, cues, state.age, sure)
        if sure:
            state.note_sure(frame, sighting.box)
        else:
            state.note_unsure(sighting.last_sure, sighting.box)
        if sighting.drift_corrected:
            evaluator.filter.restart(sighting.frame, model.colours, model.filters, sighting.box)
            evaluator.refiner.restart(sighting.frame, model.colours, model.templates, sighting.box)
        elif sighting.jumped:
            evaluator.filter.revert(model.filters)
            evaluator.refiner.revert(model.templates)
        else:
            self._learn_recent(model, sighting)
            if sure:
                self._learn_long_term(model, sighting)
        model.search_state = state.pack()

    def _follow(
        self, frame: Frame, model: Model, prediction: Prediction, state: SearchState
    ) -> tuple[Candidate, Peak | None]:
        """The best candidate near where the object should be, and the peak that came second."""
        options, evaluator, colours = self.options, self._evaluator, model.colours
        weights, expected = (
            model.filters.recent,
            state.expected(frame, prediction, options.momentum),
        )
        # The last phase of a cycle learns the surroundings, so it needs the whole window.
        calm = not prediction.unseen and (state.age + 1) % _CYCLE and state.is_calm(options)
        seen = evaluator.filter.scan(frame, colours, weights, expected, CALM if calm else NEAR)
        if calm and not evaluator.is_clear(model, seen):
            seen = evaluator.filter.scan(frame, colours, weights, expected, NEAR)
        first, second = evaluator.peaks(frame, model, seen, state.motion_sigma(options))
        if not first.map.holds(first.box):
            closer = evaluator.filter.peak_near(frame, colours, weights, first.box)
            first = replace(first, map=closer.map, x=closer.x, y=closer.y)
        best = evaluator.evaluate(frame, model, first)
        if second.score >= options.second_peak_above * first.score:
            other = evaluator.evaluate(frame, model, second)
            if other.quality > best.quality + options.second_peak_margin:
                return other, first
        return best, second

    def _redetect(
        self,
        frame: Frame,
        model: Model,
        prediction: Prediction,
        state: SearchState,
        followed: Candidate,
        found: bool,
    ) -> Candidate | None:
        """A better candidate than the followed one, if any. Notes the search in `state`."""
        options = self.options
        needed = self._evaluator.quality_to_beat(followed) if found else 0.0
        if state.tentative:  # Whatever is followed gains quality by being learnt.
            needed -= max(followed.quality - state.redetected_quality, 0.0)
        needed = max(needed, state.quality_to_regain(options, prediction.unseen))
        far = self._redetector.find(frame, model, prediction, state, followed.box, needed)
        state.note_search(options, followed=found and not far)
        if not (found or far):
            state.note_miss(options, followed.quality)
        return far

    def _learn_recent(self, model: Model, sighting: FusedSighting) -> None:
        """Update the recent filter and template: less from an occluded, poor or calm sighting."""
        options, evaluator, state, box = self.options, self._evaluator, sighting.state, sighting.box
        seen = sighting.candidate.peak.map
        (x, y), middle = seen.position_of(box), len(seen.responses) // 2
        state.note_residual(options, hypot(x - middle, y - middle))
        rate = max(sighting.visibility, options.least_visibility) ** options.occlusion_power
        rate *= 1.0 if sighting.candidate.quality >= options.search_below else options.unsure_rate
        if len(seen.responses) != CALM or state.age % 2:
            evaluator.filter.learn(model.filters, seen, box, rate)
        if state.age % _CYCLE == 0:
            evaluator.refiner.learn(sighting.frame, model.colours, model.templates, box, rate)

    def _learn_long_term(self, model: Model, sighting: FusedSighting) -> None:
        """Update, from a sure sighting, the long-term models that are due in this phase."""
        evaluator, verifier, frame = self._evaluator, self._evaluator.verifier, sighting.frame
        seen, verified = sighting.candidate.peak.map, sighting.candidate.verification
        cycle, phase = divmod(int(sighting.state.age), _CYCLE)
        if phase == 1:
            verifier.learn_parts(model.verifier, verified)
            if cycle % 2:
                evaluator.cells.learn(model.colours, seen.grid, sighting.box)
            else:
                evaluator.filter.update_long_term(model.filters)
        elif phase == 2:
            verifier.learn_code(model.verifier, verified)
        elif phase == 3 and cycle % 2:
            evaluator.refiner.update_long_term(model.templates)
        elif phase == 3 and cycle % 4:
            model.filters.whitener = evaluator.filter.whitener(seen)
            if sighting.second:
                verifier.learn_distractor(frame, model.verifier, sighting.second.box, cycle // 2)
        elif phase == 3:
            self._redetector.mine_distractor(frame, model, sighting.state, sighting.box, cycle // 2)


class FusedEngine(FilterEngine[FusedModel]):
    def __init__(self, options: FusedOptions) -> None:
        super().__init__(Evaluator(options))

    def start(self, frame: Frame, box: Box) -> FusedModel:
        return self._evaluator.start(frame, box)
