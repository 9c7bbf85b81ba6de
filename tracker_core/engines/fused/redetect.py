"""Re-detection beyond the followed window, at a cost that no size of frame can raise."""

from collections.abc import Iterable, Sequence
from math import ceil, hypot, log2, sqrt

import numpy as np

from tracker_core.engines.fused.candidates import Candidate, Evaluator
from tracker_core.engines.fused.filter import WIDE, Peak
from tracker_core.engines.fused.model import FusedModel
from tracker_core.engines.fused.search_state import SearchState
from tracker_core.engines.fused.verify import mean_cues
from tracker_core.engines.protocol import Prediction
from tracker_core.frame import Frame
from tracker_core.geometry import grown, scale
from tracker_core.values import Box

_FEWEST_PIXELS = 6
"""A box that covers fewer pixels of a thumbnail cannot be told from what lies around it."""


class Redetector[Model: FusedModel]:
    """Searches wide windows with the long-term filter, for the object and for its distractors."""

    def __init__(self, evaluator: Evaluator[Model]) -> None:
        self.options, self._evaluator = evaluator.options, evaluator

    def find(
        self,
        frame: Frame,
        model: Model,
        prediction: Prediction,
        state: SearchState,
        followed: Box,
        needed: float,
    ) -> Candidate | None:
        """A candidate better than `needed`, around a search prior or in one tile of the frame."""
        options, searches, others = self.options, int(state.searches), prediction.others
        priors = state.priors(frame, prediction)
        windows = priors[:1]
        if prediction.unseen or state.tentative:
            sweep = self._tile(frame, model, priors[0], options.SWEEP_SCALES, searches)
            rounds, prior = divmod(searches, len(priors))
            size = options.prior_scale_step ** (0, -1, 0, 1)[rounds % 4]
            windows = [grown(priors[prior], size, size), sweep]
        reach = state.motion_sigma(options) / sqrt(options.cells)
        reach *= 1 + options.reach_growth * searches
        best = None
        for window in windows:
            peak = self._peak(frame, model, window, [*others, followed], options.taken_radius)
            if not peak:
                continue
            candidate = self._evaluator.evaluate(frame, model, peak, needed)
            box, quality = candidate.box, candidate.quality
            away = _distance(box, priors)
            if (
                away > options.far_distance
                and quality < options.distractor_share * state.distractor
            ):
                continue
            worth = quality - options.distance_penalty * log2(1 + away / reach)
            if (
                worth > needed
                and all(box.overlap(one) < options.taken_overlap for one in others)
                and self.recognises(frame, model, prediction, state, candidate)
            ):
                best, needed = candidate, worth
        return best

    def recognises(
        self,
        frame: Frame,
        model: Model,
        prediction: Prediction,
        state: SearchState,
        candidate: Candidate,
    ) -> bool:
        """Whether a candidate's identity score is enough, given where and when it has turned up.

        One that is seen where an object that has just left cannot be is noted as a stranger.
        """
        options, evaluator = self.options, self._evaluator
        if state.is_gone(options, frame, candidate.box):
            return False
        away = _distance(candidate.box, state.priors(frame, prediction))
        if away > options.far_distance and self._was_there(frame, model, candidate.box):
            return False
        identity = evaluator.identity(frame, model, candidate)
        if not state.exited:
            return identity >= evaluator.reidentifier.needed(away, prediction.unseen)
        if away > options.return_distance + options.return_speed * prediction.unseen:
            state.stranger = max(state.stranger, identity)
            return False
        return identity >= max(options.return_identity, state.stranger + options.stranger_margin)

    def mine_distractor(
        self, frame: Frame, model: Model, state: SearchState, box: Box, count: int
    ) -> None:
        """While the object is surely at `box`, learn what a search could mistake for it."""
        options, evaluator = self.options, self._evaluator
        state.distractor = max(state.distractor - options.distractor_fading, 0.0)
        state.stranger -= options.distractor_fading
        if peak := self._peak(frame, model, box, [box], options.distractor_radius):
            other = evaluator.evaluate(frame, model, peak, options.regain_above)
            if other.box.overlap(box) < options.distractor_overlap:
                state.distractor = max(state.distractor, other.quality)
                state.stranger = max(state.stranger, evaluator.identity(frame, model, other))
                evaluator.verifier.learn_distractor(frame, model.verifier, other.box, count)

    def _was_there(self, frame: Frame, model: Model, box: Box) -> bool:
        """Whether `box` shows just what it did while the object was seen somewhere else."""
        before, now = model.scene, frame.thumbnail
        if before.shape != now.shape:
            return False
        small = scale(box, now.shape[1] / frame.width, now.shape[0] / frame.height)
        x, y = small.centre
        inside = _span(y - 0.5, small.height / 2 - 0.5), _span(x - 0.5, small.width / 2 - 0.5)
        change = np.abs(now[inside].astype(np.int16) - before[inside])
        return (
            change.size >= _FEWEST_PIXELS and float(change.mean()) < self.options.unchanged_levels
        )

    def _tile(
        self, frame: Frame, model: Model, size: Box, scales: Sequence[float], index: int
    ) -> Box:
        across, down = self._evaluator.filter.cell_size(model.filters.long_term, size)
        return tile(frame, size, (WIDE * across, WIDE * down), scales, index)

    def _peak(
        self, frame: Frame, model: Model, window: Box, taken: Iterable[Box], radius: float
    ) -> Peak | None:
        """The best peak around `window` that is `radius` of their sides from the `taken` boxes."""
        correlation, weights = self._evaluator.filter, model.filters.long_term
        seen = correlation.scan(frame, model.colours, weights, window, WIDE)
        scores = correlation.scores(seen)
        for box in taken:
            x, y = seen.position_of(box)
            across, down = radius * box.width / seen.step[0], radius * box.height / seen.step[1]
            scores[_span(y, down), _span(x, across)] = 0
        peak = correlation.peaks(seen, scores)[0]
        if peak.score < self.options.peak_above * mean_cues(model.verifier).long_term:
            return None
        return correlation.peak_near(frame, model.colours, weights, peak.box)


def tile(
    frame: Frame, size: Box, covered: tuple[float, float], scales: Sequence[float], index: int
) -> Box:
    """The box in the middle of tile number `index`, in an endless sweep of the frame.

    At a scale of 1 the box is as large as `size`, and a tile is `covered` pixels across and down.
    """
    grids = [
        (ceil(frame.width / (scale * covered[0])), ceil(frame.height / (scale * covered[1])))
        for scale in scales
    ]
    index %= sum(columns * rows for columns, rows in grids)
    level = 0
    while index >= grids[level][0] * grids[level][1]:
        index -= grids[level][0] * grids[level][1]
        level += 1
    (columns, rows), scale = grids[level], scales[level]
    row, column = divmod(index, columns)
    x, y = (column + 0.5) * frame.width / columns, (row + 0.5) * frame.height / rows
    return Box.around(x, y, size.width * scale, size.height * scale)


def _distance(box: Box, priors: list[Box]) -> float:
    """The distance from `box` to the nearest of `priors`, in sizes of the object."""
    (x, y), size = box.centre, sqrt(priors[0].width * priors[0].height)
    return min(hypot(x - prior.centre[0], y - prior.centre[1]) for prior in priors) / size


def _span(middle: float, reach: float) -> slice:
    return slice(max(round(middle - reach), 0), max(round(middle + reach + 1), 0))
