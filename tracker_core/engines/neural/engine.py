"""The `neural` engine: `fused`, with NanoTrack's proposals for the place, the size and the jury."""

from dataclasses import dataclass, replace
from math import hypot

from tracker_core.arrays import Arrays, Doubles
from tracker_core.engines.fused.changes import Change, changed
from tracker_core.engines.fused.engine import FusedEngine
from tracker_core.engines.fused.filters import CLOSE, Lead, Window
from tracker_core.engines.fused.inspector import Inspector
from tracker_core.engines.fused.jury import Cue
from tracker_core.engines.fused.shape import Fit
from tracker_core.engines.neural import network
from tracker_core.engines.neural.options import NeuralOptions
from tracker_core.engines.neural.proposals import consensus, votes
from tracker_core.engines.neural.weights import require_weights
from tracker_core.frame import Frame
from tracker_core.values import Box

_HOPEFUL_SCORE = 0.8
_LARGEST_BIAS = 0.5


class NeuralEngine(FusedEngine):
    def __init__(self, options: NeuralOptions) -> None:
        super().__init__(options, NeuralInspector(options))


@dataclass(frozen=True, slots=True)
class ProposedLead(Lead):
    """A lead that the network has already looked around."""

    proposals: Doubles


class NeuralInspector(Inspector):
    """Works on the arrays `embedding` and `network_bias` too."""

    def __init__(self, options: NeuralOptions) -> None:
        super().__init__(options, Cue(options.network_vote, 0.05, 0.95))
        self.options = options
        self._network = network.load(require_weights(), options.network_cells)

    def start(self, frame: Frame, model: Arrays, box: Box) -> None:
        model["embedding"] = self._network.embed(frame, box)
        # Where the network disagrees with the first box, the user's idea of the object is right.
        errors, _ = self._consensus(box, self._network.propose(frame, model["embedding"], box))
        model["network_bias"] = errors.clip(-_LARGEST_BIAS, _LARGEST_BIAS)
        super().start(frame, model, box)

    def leads(self, frame: Frame, model: Arrays, window: Window, spread: float) -> list[Lead]:
        options, filters, box = self.options, self.filters, window.box
        proposals = self._network.propose(frame, model["embedding"], box)
        merits = filters.merits(window)
        grid = *window.box_at(0, 0).centre, *window.step
        votes(merits, proposals, grid, options.network_blur, options.network_say)
        leads = filters.leads(window, merits, spread)
        # The network sees farther than the filter.
        x, y, _, _, score = proposals[:, proposals[4].argmax()].tolist()
        best = Box.around(x, y, box.width, box.height)
        if not all(1 <= place <= len(merits) - 2 for place in window.place_of(best)):
            far = filters.scan(frame, model, best, CLOSE)
            lead = filters.leads(far, filters.merits(far))[0]
            merit = options.far_merit * (lead.merit + options.network_say * score)
            leads = sorted([*leads, replace(lead, merit=merit)], key=lambda one: -one.merit)[:2]
        return [ProposedLead(one.window, one.x, one.y, one.merit, proposals) for one in leads]

    def measure(
        self, frame: Frame, model: Arrays, lead: Lead, needed: float
    ) -> tuple[Fit, list[float]]:
        options = self.options
        fit, cues = super().measure(frame, model, lead, needed)
        hoped = [*cues, _HOPEFUL_SCORE]
        if isinstance(lead, ProposedLead):
            proposals = lead.proposals
        elif needed and self.jury.judge(frame, model, fit.box, hoped).quality < needed:
            return fit, [*cues, 0.0]
        else:
            proposals = self._network.propose(frame, model["embedding"], fit.box)
        errors, score = self._consensus(fit.box, proposals)
        change = Change.of(*(errors - options.network_bias * model["network_bias"]).tolist())
        trust = score**options.network_power
        taken = change.times(
            trust * options.network_place_gain,
            trust * options.network_scale_gain,
            trust * options.network_aspect_gain,
        )
        box = changed(frame, fit.box, taken)
        return replace(fit, box=box, strain=min(hypot(*change), 1.0)), [*cues, score]

    def _consensus(self, box: Box, proposals: Doubles) -> tuple[Doubles, float]:
        place = *box.centre, float(box.width), float(box.height)
        return consensus(proposals, place, self.options.network_reach)
