"""Updating an object's model from a sighting that the tracker has accepted."""

from dataclasses import dataclass
from math import hypot

from tracker_core.arrays import Doubles
from tracker_core.engines.fused.angle import update_angle
from tracker_core.engines.fused.candidates import Candidate, Evaluator
from tracker_core.engines.fused.filter import CALM, Peak
from tracker_core.engines.fused.model import FusedModel
from tracker_core.engines.fused.redetect import Redetector
from tracker_core.engines.fused.search_state import SearchState
from tracker_core.engines.protocol import Sighting
from tracker_core.features.lighting import RelitFrame
from tracker_core.frame import Frame
from tracker_core.values import Box

CYCLE = 4
"""Frames in a learning cycle. The slower models learn in different phases of it, so that each
frame changes little of the stored state."""


@dataclass(slots=True, kw_only=True)
class Observation:
    """What a verified sighting is learnt from, so that nothing is computed twice."""

    candidate: Candidate
    second: Peak | None
    """The peak that came second, unless the candidate is a re-detection."""
    lit: RelitFrame
    """The frame in the model's light."""
    frame: Frame
    """The frame in the model's light, and along the object's own axes."""
    box: Box
    """The sighting's box, with the object's size along its own axes."""
    last_sure: Box
    relit: bool
    """Whether the light on the object has changed so much that its model must start afresh."""


@dataclass(frozen=True, slots=True, kw_only=True)
class FusedSighting(Sighting):
    """A sighting with what `record_search` and `learn` need."""

    state: SearchState
    """The search state for `learn` to carry on from."""
    searched: Doubles | None = None
    """The packed search state to keep even if the tracker refuses this sighting, if it changed."""
    observation: Observation | None = None
    """None if the filter alone has followed the object."""


class Learner[Model: FusedModel]:
    """Updates the recent models from any sighting, and the long-term ones from sure sightings."""

    def __init__(self, evaluator: Evaluator[Model], redetector: Redetector[Model]) -> None:
        self.options, self._evaluator, self._redetector = evaluator.options, evaluator, redetector

    def learn(self, model: Model, sighting: FusedSighting, observed: Observation) -> None:
        options, evaluator, state = self.options, self._evaluator, sighting.state
        frame, box, candidate = observed.frame, observed.box, observed.candidate
        sure = candidate.quality >= options.sure_above and not state.tentative
        # What the frame's edge cuts off is filled in, and must not become the object's usual look.
        whole = not state.is_leaving(options, frame, box)
        model.lighting.learn(observed.lit)
        was_good = state.last_quality >= options.rotation_below
        # What finds the object again must keep up with it through the frames that teach nothing.
        behind = state.unchecked > 0
        state.note_sighting(options, candidate.quality, candidate.refinement, sighting)
        if whole:
            cues = candidate.verification.cues
            evaluator.verifier.update_means(model.verifier, cues, state.age, sure)
        if (behind or state.age % CYCLE == 2) and whole and (sure or state.age < CYCLE):
            evaluator.reidentifier.learn(frame, model.signature, box)
        if sure:
            state.note_sure(options, frame, box)
        else:
            state.note_unsure(observed.last_sure, box)
        if sighting.jumped:
            evaluator.filter.revert(model.filters)
            evaluator.refiner.revert(model.templates)
        else:
            self._learn_recent(model, state, observed)
            if sure and whole:
                self._learn_long_term(model, state, observed, behind)
        state.note_size(box, sighting.box)
        if not state.angle and candidate.quality >= options.rotation_below:
            state.turn_evidence = 0.0
        elif was_good or state.is_turning(options) or state.age % options.rotation_every == 0:
            update_angle(observed.lit, model, evaluator, state, box)
        state.note_steadiness(options, sure and whole and not sighting.jumped)
        model.search_state = state.pack()

    def _learn_recent(self, model: Model, state: SearchState, observed: Observation) -> None:
        """Update the recent filter and template: less from an occluded, poor or calm sighting."""
        options, evaluator = self.options, self._evaluator
        seen, box = observed.candidate.peak.map, observed.box
        (x, y), middle = seen.position_of(box), len(seen.responses) // 2
        state.note_residual(options, hypot(x - middle, y - middle))
        rate = (
            max(observed.candidate.verification.visibility, options.least_visibility)
            ** options.occlusion_power
        )
        rate *= 1.0 if observed.candidate.quality >= options.search_below else options.unsure_rate
        if len(seen.responses) != CALM or state.age % 2:
            evaluator.filter.learn(model.filters, seen, box, rate)
        if state.age % CYCLE == 0:
            evaluator.refiner.learn(observed.frame, model.colours, model.templates, box, rate)

    def _learn_long_term(
        self, model: Model, state: SearchState, observed: Observation, behind: bool
    ) -> None:
        """Update, from a sure sighting, the long-term models that are due in this phase.

        Those that re-detection uses are due more often if they are `behind`.
        """
        evaluator, verifier, frame = self._evaluator, self._evaluator.verifier, observed.frame
        seen, verified = observed.candidate.peak.map, observed.candidate.verification
        box, second = observed.box, observed.second
        cycle, phase = divmod(int(state.age), CYCLE)
        if phase == 1:
            verifier.learn_parts(model.verifier, verified)
            if cycle % 2:
                evaluator.cells.learn(model.colours, seen.grid, box)
        elif phase == 2:
            verifier.learn_code(model.verifier, verified)
        elif phase == 3 and cycle % 2:
            evaluator.refiner.update_long_term(model.templates)
        elif phase == 3 and cycle % 4:
            model.filters.whitener = evaluator.filter.whitener(seen)
            if second and second.box.overlap(box) < self.options.distractor_overlap:
                verifier.learn_distractor(frame, model.verifier, second.box, cycle // 2)
        if phase == 1 and (behind or cycle % 2 == 0):
            evaluator.filter.update_long_term(model.filters)
        if phase == 3 and cycle % (2 if behind else 4) == 0:
            model.scene = frame.thumbnail
            # Mined distractors have even numbers, and second peaks odd ones.
            self._redetector.mine_distractor(frame, model, state, box, cycle // 4 * 2)
