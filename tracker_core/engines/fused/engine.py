"""The `fused` engine: a correlation filter proposes, and cues with the papers' models verify."""

from abc import ABC, abstractmethod
from dataclasses import fields

from tracker_core.engines.fused.candidates import Candidate, Evaluator
from tracker_core.engines.fused.confidence import confidence, match, predictors
from tracker_core.engines.fused.filter import Peak
from tracker_core.engines.fused.follow import Follower
from tracker_core.engines.fused.learn import FusedSighting, Learner, Observation
from tracker_core.engines.fused.model import FusedModel
from tracker_core.engines.fused.options import FusedOptions
from tracker_core.engines.fused.redetect import Redetector
from tracker_core.engines.fused.search_state import SearchState
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.features.lighting import RelitFrame
from tracker_core.features.rotation import rotated, upright
from tracker_core.frame import Frame
from tracker_core.values import Box


class FilterEngine[Model: FusedModel](ABC):
    """The following, re-detection and learning that `fused` and `neural` share."""

    def __init__(self, evaluator: Evaluator[Model]) -> None:
        self.options, self._evaluator = evaluator.options, evaluator
        self._follower, self._redetector = Follower(evaluator), Redetector(evaluator)
        self._learner = Learner(evaluator, self._redetector)

    @abstractmethod
    def start(self, frame: Frame, box: Box) -> Model:
        """The model of the object in `box`."""

    def locate(self, frame: Frame, model: Model, prediction: Prediction) -> FusedSighting:
        """Follow a steady object by the filter alone, and verify any other."""
        options, state = self.options, SearchState.unpack(model.search_state)
        prediction, lit = state.along_own_axes(prediction), model.lighting.known(frame)
        peaks = self._follower.peaks(rotated(lit, state.angle), model, prediction, state)
        if state.may_skip_checks(options, prediction) and self._evaluator.is_conclusive(
            model, *peaks
        ):
            box = peaks[0].box
            if not state.is_leaving(options, frame, box):
                state.unchecked += prediction.interval
                return FusedSighting(
                    upright(box, state.angle),
                    True,
                    match(options, state.last_quality),
                    state.last_confidence,
                    state.last_visibility,
                    state=state,
                )
        return self._verify(lit, model, prediction, state, peaks)

    def _verify(
        self,
        lit: RelitFrame,
        model: Model,
        prediction: Prediction,
        state: SearchState,
        peaks: list[Peak],
    ) -> FusedSighting:
        """Verify; if in doubt, allow for the lighting, then re-detect."""
        options, frame = self.options, lit.original
        lit, best, second = self._choose(lit, model, prediction, state, peaks)
        seen = rotated(lit, state.angle)
        leaving = not prediction.unseen and state.is_leaving(
            options, frame, prediction.last, prediction.box, best.box
        )
        found = self._is_found(lit, model, prediction, state, best, leaving)
        found = found and self._is_credible(best, second, state)
        doubtful = not found or (not leaving and best.quality < options.search_below)
        relit = (
            doubtful
            and not (leaving or state.exited)
            and self._evaluator.is_relit(seen, model, best, prediction.box)
        )
        found, jumped, searched = found or relit, False, None
        if leaving and not found:
            state.exited = 1

        state.tentative = max(state.tentative - prediction.interval, 0.0)
        if (
            (doubtful or state.tentative)
            and not relit
            and (prediction.global_search or not prediction.unseen)
        ):
            if far := self._redetect(seen, model, prediction, state, best, found):
                best, second, found, jumped = far, None, True, True
            searched = state.pack()
        if found and (prediction.unseen > options.grace or (jumped and state.tentative)):
            identity = self._evaluator.identity(seen, model, best)
            state.note_redetection(options, best.quality, identity)

        chance = self._confidence(best, second, state)
        box, likeness = best.box, match(options, best.quality)
        return FusedSighting(
            upright(box, state.angle),
            found,
            likeness,
            chance if found else chance * likeness,
            best.verification.visibility,
            jumped,
            state=state,
            searched=searched,
            observation=Observation(
                candidate=best,
                second=second,
                lit=lit,
                frame=seen,
                box=box,
                last_sure=state.last_sure(prediction.last),
                relit=relit,
            ),
        )

    def record_search(self, frame: Frame, model: Model, sighting: Sighting) -> None:
        assert isinstance(sighting, FusedSighting)
        if sighting.searched is not None:
            model.search_state = sighting.searched

    def learn(self, frame: Frame, model: Model, sighting: Sighting) -> None:
        assert isinstance(sighting, FusedSighting)
        observed = sighting.observation
        if observed is None:
            model.search_state = sighting.state.pack()
        elif not observed.relit:
            self._learner.learn(model, sighting, observed)
        else:
            fresh = self.start(frame, sighting.box)
            for one in fields(model):
                setattr(model, one.name, getattr(fresh, one.name))

    def _choose(
        self,
        lit: RelitFrame,
        model: Model,
        prediction: Prediction,
        state: SearchState,
        peaks: list[Peak],
    ) -> tuple[RelitFrame, Candidate, Peak | None]:
        """Choose among the `peaks`. If they are poor, follow with a step in the light undone."""
        options, follower, context = self.options, self._follower, (model, prediction, state)
        best, second = follower.choose(rotated(lit, state.angle), *context, peaks)
        if best.quality < options.sure_above and (light := model.lighting.after_step(lit.original)):
            seen = rotated(light, state.angle)
            other, other_second = follower.choose(seen, *context, follower.peaks(seen, *context))
            if other.quality > max(best.quality + options.jump_margin, options.lost_below):
                return light, other, other_second
        return lit, best, second

    def _is_found(
        self,
        lit: RelitFrame,
        model: Model,
        prediction: Prediction,
        state: SearchState,
        followed: Candidate,
        leaving: bool,
    ) -> bool:
        """Whether the followed candidate is the object."""
        options, frame = self.options, rotated(lit, state.angle)
        if followed.quality < state.quality_to_keep(options, prediction.unseen):
            return False
        if prediction.unseen:
            return self._redetector.recognises(frame, model, prediction, state, followed)
        if leaving and (
            state.is_gone(options, frame, followed.box)
            or self._evaluator.identity(frame, model, followed) < options.leaving_identity
        ):
            return False
        # After a cut, a fair match is chance.
        sure = followed.quality >= options.sure_above
        return sure or not model.lighting.is_scene_cut(lit.original)

    def _confidence(self, candidate: Candidate, second: Peak | None, state: SearchState) -> float:
        options = self.options
        return confidence(options.confidence_weights, predictors(options, candidate, second, state))

    def _is_credible(
        self, candidate: Candidate, second: Peak | None, state: SearchState, needed: float = 0.0
    ) -> bool:
        """Whether a candidate is like the first box, or has the confidence that is `needed`.

        A track that has been given up needs more.
        """
        options = self.options
        needed = options.resume_above if state.is_given_up(options) else needed
        return (
            not needed
            or candidate.refinement.first_similarity >= options.give_up_similarity
            or self._confidence(candidate, second, state) >= needed
        )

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
        needed = state.quality_to_regain(options, prediction.unseen)
        # Whatever is followed gains quality by being learnt, so a tentative re-detection is
        # challenged on the identity score that it had when it was found.
        if found and not state.tentative:
            needed = max(needed, self._evaluator.quality_to_beat(followed))
        far = self._redetector.find(frame, model, prediction, state, followed.box, needed)
        if far and found and state.tentative:
            identity = self._evaluator.identity(frame, model, far)
            if identity < state.redetected_identity + options.identity_margin:
                far = None
        if far and not self._is_credible(far, None, state, options.give_up_below):
            far = None
        state.note_search(options, followed=found and not far)
        if not (found or far):
            state.note_miss(options, followed.quality)
        return far


class FusedEngine(FilterEngine[FusedModel]):
    def __init__(self, options: FusedOptions) -> None:
        super().__init__(Evaluator(options))

    def start(self, frame: Frame, box: Box) -> FusedModel:
        return self._evaluator.start(frame, box)
