"""Following an object within a window around where it should be."""

from dataclasses import replace
from math import hypot

from tracker_core.engines.fused.candidates import Candidate, Evaluator
from tracker_core.engines.fused.filter import CALM, NEAR, Peak
from tracker_core.engines.fused.learn import CYCLE
from tracker_core.engines.fused.model import FusedModel
from tracker_core.engines.fused.search_state import SearchState
from tracker_core.engines.protocol import Prediction
from tracker_core.frame import Frame


class Follower[Model: FusedModel]:
    """Scans the predicted window with the recent filter, and picks among its peaks."""

    def __init__(self, evaluator: Evaluator[Model]) -> None:
        self.options, self._evaluator = evaluator.options, evaluator

    def peaks(
        self, frame: Frame, model: Model, prediction: Prediction, state: SearchState
    ) -> list[Peak]:
        """The two best peaks near where the object should be."""
        options, evaluator, colours = self.options, self._evaluator, model.colours
        weights = model.filters.recent
        expected = state.expected(frame, prediction, options.momentum)
        # The last phase of a cycle learns the surroundings, so it needs the whole window.
        whole = (state.age + 1) % CYCLE == 0 and not state.may_skip_checks(options, prediction)
        calm = not (prediction.unseen or whole) and state.is_calm(options)
        seen = evaluator.filter.scan(frame, colours, weights, expected, CALM if calm else NEAR)
        if calm and not evaluator.is_clear(model, seen):
            seen = evaluator.filter.scan(frame, colours, weights, expected, NEAR)
        return evaluator.peaks(frame, model, seen, state.motion_sigma(options))

    def choose(
        self,
        frame: Frame,
        model: Model,
        prediction: Prediction,
        state: SearchState,
        peaks: list[Peak],
    ) -> tuple[Candidate, Peak | None]:
        """The best candidate of the `peaks`, and the peak that came second."""
        options, evaluator, colours = self.options, self._evaluator, model.colours
        weights, (first, second) = model.filters.recent, peaks
        if not first.map.holds_position(first.x, first.y):
            closer = evaluator.filter.peak_near(frame, colours, weights, first.box)
            first = replace(first, map=closer.map, x=closer.x, y=closer.y)
        best = evaluator.evaluate(frame, model, first)
        if self._is_false_leap(frame, model, prediction, state, best):
            expected = state.expected(frame, prediction, options.momentum)
            near = evaluator.filter.peak_near(frame, colours, weights, expected)
            return evaluator.evaluate(frame, model, near), first
        if second.score >= options.second_peak_above * first.score:
            other = evaluator.evaluate(frame, model, second)
            better = other.quality > best.quality + options.second_peak_margin
            if better and not self._is_false_leap(frame, model, prediction, state, other):
                return other, first
        return best, second

    def _is_false_leap(
        self,
        frame: Frame,
        model: Model,
        prediction: Prediction,
        state: SearchState,
        candidate: Candidate,
    ) -> bool:
        """Whether a candidate is too far for motion to vouch for it, and its identity does not."""
        options, (across, down) = self.options, candidate.peak.map.step
        (x, y), centres = candidate.box.centre, (prediction.last.centre, prediction.box.centre)
        cells = min(hypot((x - own_x) / across, (y - own_y) / down) for own_x, own_y in centres)
        limit = options.leap_cells + options.leap_residual_gain * state.motion_residual
        if cells < limit or state.age < options.leap_age or prediction.unseen > options.leap_unseen:
            return False
        needed = max(options.leap_identity, state.stranger)
        return self._evaluator.identity(frame, model, candidate) < needed
