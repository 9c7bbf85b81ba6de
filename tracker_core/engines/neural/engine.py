"""The `neural` engine: `fused`, with NanoTrack's proposals for the place, the size and the jury."""

from dataclasses import dataclass, replace
from math import hypot

import numpy as np

from tracker_core.arrays import Arrays, Doubles, Floats
from tracker_core.engines.fused.changes import Change, changed, need
from tracker_core.engines.fused.engine import FusedEngine
from tracker_core.engines.fused.filters import Lead, Window
from tracker_core.engines.fused.findings import Finding
from tracker_core.engines.fused.inspector import Inspector
from tracker_core.engines.fused.jury import Cue
from tracker_core.engines.fused.shape import Fit
from tracker_core.engines.neural import network
from tracker_core.engines.neural.options import NeuralOptions
from tracker_core.engines.neural.proposals import consensus, votes
from tracker_core.frame import Frame
from tracker_core.networks.weights import require_weights
from tracker_core.values import Box

_HOPEFUL_SCORE = 0.8
_LARGEST_BIAS = 0.5
_SURE_POWER = 8
_CATCH_UP = 0.7
"""After a rest, the network pulls harder by this power of the frames since its last say."""


class NeuralEngine(FusedEngine):
    def __init__(self, options: NeuralOptions) -> None:
        super().__init__(options, NeuralInspector(options))


@dataclass(frozen=True, slots=True)
class ProposedLead(Lead):
    """A lead that the network has already looked around."""

    proposals: Doubles


@dataclass(frozen=True, slots=True)
class PlainLead(Lead):
    """A lead so clear that the network is not asked."""


class NeuralInspector(Inspector):
    """Works on the arrays `embedding` and `network_bias` too, and on `network_turn`: its latest
    score, and for how many frames it has rested since."""

    options: NeuralOptions

    def __init__(self, options: NeuralOptions) -> None:
        super().__init__(options, Cue(options.network_vote, 0.05, 0.95))
        self._network = network.load(require_weights())

    def start(self, frame: Frame, model: Arrays, box: Box) -> None:
        model["embedding"] = self._network.embed(frame, box)
        # Where the network disagrees with the first box, the user's idea of the object is right.
        errors, _ = self._consensus(box, self._network.propose(frame, model["embedding"], box))
        model["network_bias"] = errors.clip(-_LARGEST_BIAS, _LARGEST_BIAS)
        model["network_turn"] = np.zeros(2)
        super().start(frame, model, box)

    def leads(self, frame: Frame, model: Arrays, window: Window, spread: float) -> list[Lead]:
        options, filters, box = self.options, self.filters, window.box
        merits = filters.merits(window)
        if plain := self._plain_leads(model, window, merits, spread):
            model["network_turn"][1] += 1
            return plain
        proposals = self._network.propose(frame, model["embedding"], box)
        grid = *window.box_at(0, 0).centre, *window.step
        votes(merits, proposals, grid, options.network_blur, options.network_say)
        leads = filters.leads(window, merits, spread)
        # The network sees farther than the filter.
        x, y, _, _, score = proposals[:, proposals[4].argmax()].tolist()
        best = Box.around(x, y, box.width, box.height)
        if not window.holds(best):
            lead = filters.closer(frame, model, best)
            merit = options.far_merit * (lead.merit + options.network_say * score)
            leads = sorted([*leads, replace(lead, merit=merit)], key=lambda one: -one.merit)[:2]
        return [ProposedLead(one.window, one.x, one.y, one.merit, proposals) for one in leads]

    def measure(
        self, frame: Frame, model: Arrays, lead: Lead, needed: float
    ) -> tuple[Fit, list[float]]:
        options, power = self.options, self.options.vote_power
        fit, cues = super().measure(frame, model, lead, needed)
        hoped, turn, frames = [*cues, _HOPEFUL_SCORE], model["network_turn"], 1.0
        if isinstance(lead, PlainLead):
            return fit, [*cues, float(turn[0]) ** power]
        if isinstance(lead, ProposedLead):
            proposals, frames = lead.proposals, 1 + float(turn[1])
        elif needed and self.jury.judge(frame, model, fit.box, hoped).quality < needed:
            return fit, [*cues, 0.0]
        else:
            proposals = self._network.propose(frame, model["embedding"], fit.box)
        errors, score = self._consensus(fit.box, proposals)
        change = Change.of(*(errors - options.network_bias * model["network_bias"]).tolist())
        if isinstance(lead, ProposedLead):
            turn[:] = score, 0
        trust = frames**_CATCH_UP * score**options.network_power
        trust *= need(fit.lasting_likeness, options.network_need)
        taken = change.times(
            trust * options.network_place_gain,
            trust * options.network_scale_gain,
            trust * options.network_aspect_gain,
        )
        box = changed(frame, fit.box, taken)
        return replace(fit, box=box, strain=min(hypot(*change), 1.0)), [*cues, score**power]

    def to_beat(self, followed: Finding) -> float:
        """The network likes much that a search centres it on, so its first opinion counts more."""
        sureness = float(followed.judgement.values[-1] ** (_SURE_POWER / self.options.vote_power))
        return super().to_beat(followed) + self.options.network_hold * sureness

    def _plain_leads(
        self, model: Arrays, window: Window, merits: Floats, spread: float
    ) -> list[Lead]:
        """The filter's own leads, if the network may rest in this frame."""
        options, (score, rests) = self.options, model["network_turn"].tolist()
        small = window.box.width * window.box.height < options.rest_size**2
        if rests >= options.network_rests or score < options.rest_score or small:
            return []
        first, second = self.filters.leads(window, merits, spread)
        response = self.filters.responses(model, first)[0] / self.jury.usual_response(model)
        if response < options.rest_response or second.merit > options.rest_rival * first.merit:
            return []
        return [PlainLead(one.window, one.x, one.y, one.merit) for one in (first, second)]

    def _consensus(self, box: Box, proposals: Doubles) -> tuple[Doubles, float]:
        place = *box.centre, float(box.width), float(box.height)
        return consensus(proposals, place, self.options.network_reach)
