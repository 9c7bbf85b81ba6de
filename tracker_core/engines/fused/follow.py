"""Following an object within a window around where it should be."""

from dataclasses import replace
from math import hypot

from tracker_core.engines.fused.candidates import Candidate, Evaluator
from tracker_core.engines.fused.filter import CALM, NEAR, SLOW, Peak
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
        side, share = self._window(prediction, state)
        seen = evaluator.filter.scan(frame, colours, weights, expected, side)
        if side != NEAR and not evaluator.is_clear(model, seen, share):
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
        # The motion prior can put the background first, when the object has moved far.
        poor = best.quality < options.search_below
        if poor and second.score >= options.second_peak_above * first.score:
            other = evaluator.evaluate(frame, model, second)
            better = other.quality > best.quality + options.second_peak_margin
            if better and not self._is_false_leap(frame, model, prediction, state, other):
                return other, first
        return best, second

    def _window(self, prediction: Prediction, state: SearchState) -> tuple[int, float]:
        """The side of the first map to try, and the share of its mean response to ask for there."""
        options = self.options
        unknown = prediction.unseen or state.age < options.leap_age
        if unknown or state.motion_residual >= options.slow_residual:
            return NEAR, 0.0
        # The last phase of a cycle learns the surroundings, so it needs more of them.
        learning = (state.age + 1) % CYCLE == 0 and not state.may_skip_checks(options, prediction)
        if state.is_calm(options) and not learning:
            return CALM, options.clear_response
        return SLOW, options.slow_response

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
        (x, y), (next_x, next_y) = candidate.box.centre, prediction.box.centre
        last_x, last_y = prediction.last.centre
        cells = min(
            hypot((x - last_x) / across, (y - last_y) / down),
            hypot((x - next_x) / across, (y - next_y) / down),
        )
        limit = options.leap_cells + options.leap_residual_gain * state.motion_residual
        if cells < limit or state.age < options.leap_age or prediction.unseen > options.leap_unseen:
            return False
        needed = max(options.leap_identity, state.stranger)
        return self._evaluator.identity(frame, model, candidate) < needed
