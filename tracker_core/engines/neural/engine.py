"""The `neural` engine: `fused`, with NanoTrack's proposals for the peaks, the box and a cue."""

from dataclasses import dataclass, fields, replace
from functools import partial
from math import hypot
from typing import Any

import numpy as np

from tracker_core.arrays import Doubles, Floats
from tracker_core.engines.fused.box_change import BoxChange, changed
from tracker_core.engines.fused.candidates import Candidate, Evaluator
from tracker_core.engines.fused.engine import FilterEngine
from tracker_core.engines.fused.filter import Peak, ResponseMap
from tracker_core.engines.fused.learn import FusedSighting
from tracker_core.engines.fused.verify import Measurement, mean_cues
from tracker_core.engines.neural import network
from tracker_core.engines.neural.model import NeuralModel
from tracker_core.engines.neural.options import NeuralOptions
from tracker_core.engines.neural.proposals import add_proposals, consensus
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.frame import Frame
from tracker_core.geometry import share_inside
from tracker_core.networks.weights import require_weights
from tracker_core.values import Box


@dataclass(frozen=True, slots=True, kw_only=True)
class NeuralSighting(FusedSighting):
    last_run: Doubles
    """What `NeuralModel.last_run` becomes when this search is recorded."""


class NeuralEngine(FilterEngine[NeuralModel]):
    def __init__(self, options: NeuralOptions) -> None:
        self._neural = NeuralEvaluator(options)
        super().__init__(self._neural)

    def start(self, frame: Frame, box: Box) -> NeuralModel:
        return self._neural.start_with_network(frame, box)

    def locate(self, frame: Frame, model: NeuralModel, prediction: Prediction) -> NeuralSighting:
        scratch = replace(model, last_run=model.last_run.copy())
        sighting = super().locate(frame, scratch, prediction)
        return NeuralSighting(**_by_name(sighting), last_run=scratch.last_run)

    def record_search(self, frame: Frame, model: NeuralModel, sighting: Sighting) -> None:
        assert isinstance(sighting, NeuralSighting)
        super().record_search(frame, model, sighting)
        model.last_run = sighting.last_run


@dataclass(frozen=True, slots=True)
class ProposedPeak(Peak):
    """A peak around which the network has already run."""

    proposals: Doubles


@dataclass(frozen=True, slots=True)
class ClearPeak(Peak):
    """A peak so clear that the network is skipped."""


class NeuralEvaluator(Evaluator[NeuralModel]):
    """An evaluator that also runs the network. While following, it updates `model.last_run`."""

    options: NeuralOptions

    def __init__(self, options: NeuralOptions) -> None:
        super().__init__(options)
        self._network = network.load(require_weights())

    def start_with_network(self, frame: Frame, box: Box) -> NeuralModel:
        """The model of the object in `box`."""
        embedding, largest = self._network.embed(frame, box), self.options.largest_bias
        # Where the network disagrees with the first box, the user's idea of the object is right.
        errors, _ = self._consensus(box, self._network.propose(frame, embedding, box))
        bias = errors.clip(-largest, largest)
        fused = self.start(frame, box, partial(self._with_network, frame, embedding, bias))
        return NeuralModel(**_by_name(fused), embedding=embedding, bias=bias, last_run=np.zeros(2))

    def peaks(
        self, frame: Frame, model: NeuralModel, seen: ResponseMap, sigma: float
    ) -> list[Peak]:
        options, box, scores = self.options, seen.box, self.filter.scores(seen)
        if clear := self._clear_peaks(model, seen, scores, sigma):
            model.last_run[1] += 1
            return clear
        proposals = self._network.propose(frame, model.embedding, box)
        grid = *seen.box_at(0, 0).centre, *seen.step
        add_proposals(scores, proposals, grid, options.network_blur, options.network_response)
        peaks = self.filter.peaks(seen, scores, sigma)
        # The network sees farther than the filter.
        x, y, _, _, score = proposals[:, proposals[4].argmax()].tolist()
        best = Box.around(x, y, box.width, box.height)
        if not seen.holds(best):
            far = self.filter.peak_near(frame, model.colours, model.filters.recent, best)
            score = options.prior_floor * (far.score + options.network_response * score)
            peaks = sorted([*peaks, replace(far, score=score)], key=lambda one: -one.score)[:2]
        return [ProposedPeak(one.map, one.x, one.y, one.score, proposals) for one in peaks]

    def is_conclusive(self, model: NeuralModel, first: Peak, second: Peak) -> bool:
        return isinstance(first, ClearPeak) and super().is_conclusive(model, first, second)

    def measure(self, frame: Frame, model: NeuralModel, peak: Peak, needed: float) -> Measurement:
        options, measured = self.options, super().measure(frame, model, peak, needed)
        last_score, skipped = model.last_run.tolist()
        if isinstance(peak, ClearPeak):
            return replace(measured, extra_cue=last_score**options.network_cue_power)
        if isinstance(peak, ProposedPeak):
            measured, score = self._amend(frame, model.bias, measured, peak.proposals, 1 + skipped)
            model.last_run[:] = score, 0
            return measured
        if needed:
            box, hoped = measured.refinement.box, replace(measured, extra_cue=options.hoped_cue)
            if self.verifier.verify(frame, model.verifier, box, hoped).quality < needed:
                return measured
        return self._with_network(frame, model.embedding, model.bias, measured)

    def identity(self, frame: Frame, model: NeuralModel, candidate: Candidate) -> float:
        """The network's cue is left out, since it is as sure of any pedestrian as of this one."""
        verified = candidate.verification
        quality = self.verifier.quality(model.verifier, verified.cues[:-1])
        plain = replace(candidate, verification=replace(verified, quality=quality))
        return super().identity(frame, model, plain)

    def quality_to_beat(self, followed: Candidate) -> float:
        """The network likes much that a search centres it on, so its first opinion counts more."""
        options, cue = self.options, followed.verification.cues.extra
        sureness = float(cue ** (options.network_hold_power / options.network_cue_power))
        return super().quality_to_beat(followed) + options.network_hold * sureness

    def _with_network(
        self, frame: Frame, embedding: Floats, bias: Doubles, measured: Measurement
    ) -> Measurement:
        """`measured`, amended by a run of the network around its box."""
        proposals = self._network.propose(frame, embedding, measured.refinement.box)
        return self._amend(frame, bias, measured, proposals, 1.0)[0]

    def _amend(
        self, frame: Frame, bias: Doubles, measured: Measurement, proposals: Doubles, frames: float
    ) -> tuple[Measurement, float]:
        """`measured` with the box pulled toward the proposals and with their cue, and their score.

        `frames` have passed since the network last pulled the box.
        """
        options, refinement = self.options, measured.refinement
        errors, score = self._consensus(refinement.box, proposals)
        change = BoxChange.of(*(errors - options.network_bias * bias).tolist())
        gain = frames**options.catch_up_power * score**options.network_power
        gain *= 1 + options.network_adaptation * (1 - 2 * max(refinement.long_term_similarity, 0.0))
        # Once the template fails, the filter clings to the background that it has learnt.
        failure = 1 - refinement.long_term_similarity / options.takeover_below
        takeover = max(failure, 0.0) * score**options.takeover_power
        # At the frame's edge it fails because the object is leaving, and a neighbour may stay.
        if share_inside(refinement.box, frame.width, frame.height) < options.takeover_inside:
            takeover = 0.0
        taken = change.times(
            min(gain * options.network_position_gain + takeover * options.takeover_position, 1),
            min(gain * options.network_scale_gain + takeover * options.takeover_shape, 1),
            min(gain * options.network_aspect_gain + takeover * options.takeover_shape, 1),
        )
        box = changed(frame, refinement.box, options.largest_change, taken)
        refinement = replace(refinement, box=box, disagreement=min(hypot(*change), 1.0))
        cue = score**options.network_cue_power
        return replace(measured, refinement=refinement, extra_cue=cue), score

    def _clear_peaks(
        self, model: NeuralModel, seen: ResponseMap, scores: Floats, sigma: float
    ) -> list[Peak]:
        """The filter's own peaks if the network may be skipped in this frame, or else none."""
        options, (score, skipped) = self.options, model.last_run.tolist()
        small = seen.box.width * seen.box.height < options.skip_size**2
        if skipped >= options.network_skips or score < options.skip_score or small:
            return []
        if mean_cues(model.verifier).template < options.skip_template:
            return []
        first, second = self.filter.peaks(seen, scores, sigma)
        response = self.filter.response(model.filters.recent, first)
        if response / (mean_cues(model.verifier).filter + 1e-9) < options.skip_response:
            return []
        if second.score > options.skip_second_peak * first.score:
            return []
        return [ClearPeak(one.map, one.x, one.y, one.score) for one in (first, second)]

    def _consensus(self, box: Box, proposals: Doubles) -> tuple[Doubles, float]:
        options, around = self.options, (*box.centre, float(box.width), float(box.height))
        return consensus(proposals, around, options.network_reach, options.consensus_power)


def _by_name(value: Any) -> dict[str, Any]:
    return {one.name: getattr(value, one.name) for one in fields(value)}
