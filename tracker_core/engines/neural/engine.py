"""The `neural` engine: `fused`, with NanoTrack's proposals for the place, the size and the jury."""

from dataclasses import dataclass, replace
from math import hypot

import numpy as np

from tracker_core.arrays import Arrays, Doubles
from tracker_core.engines.fused.engine import FusedEngine
from tracker_core.engines.fused.filters import CLOSE, Lead, Window
from tracker_core.engines.fused.jury import Cue
from tracker_core.engines.fused.shape import Fit, resized
from tracker_core.engines.neural import network
from tracker_core.engines.neural.options import NeuralOptions
from tracker_core.engines.neural.weights import require_weights
from tracker_core.frame import Frame
from tracker_core.values import Box

_HOPEFUL_SCORE = 0.8


@dataclass(frozen=True, slots=True)
class ProposedLead(Lead):
    """A lead that the network has already looked around."""

    proposals: Doubles


class NeuralEngine(FusedEngine):
    options: NeuralOptions

    def __init__(self, options: NeuralOptions) -> None:
        super().__init__(options, [Cue(options.network_vote, 0.05, 0.95)])
        self._network = network.load(require_weights())

    def _model(self, frame: Frame, box: Box) -> Arrays:
        embedding = self._network.embed(frame, box)
        bias, _ = self._errors(box, self._network.propose(frame, embedding, box))
        return super()._model(frame, box) | {"embedding": embedding, "network_bias": bias}

    def _leads(self, frame: Frame, model: Arrays, window: Window, spread: float) -> list[Lead]:
        options, filters = self.options, self._filters
        proposals = self._network.propose(frame, model["embedding"], window.box)
        count = len(window.scores)
        centre, step = np.array([window.box.centre]).T, np.array([window.step]).T
        places = (proposals[:2] - centre) / step + count // 2
        across, down = np.exp(
            -0.5 * ((np.arange(count) - places[..., None]) / options.network_blur) ** 2
        )
        votes = ((down * proposals[4, :, None])[:, :, None] * across[:, None, :]).max(0)
        merits = filters.merits(window) + (options.network_say * votes).astype(np.float32)
        leads = filters.leads(window, merits, spread)
        # The network sees farther than the filter.
        best = int(proposals[4].argmax())
        if np.abs(places[:, best] - (count - 1) / 2).max() > count / 2 - 1:
            x, y, _, _, score = proposals[:, best].tolist()
            far = filters.scan(
                frame, model, Box.around(x, y, window.box.width, window.box.height), CLOSE
            )
            lead = filters.leads(far, filters.merits(far))[0]
            merit = options.far_merit * (lead.merit + options.network_say * score)
            leads = sorted([*leads, replace(lead, merit=merit)], key=lambda one: -one.merit)[:2]
        return [ProposedLead(one.window, one.x, one.y, one.merit, proposals) for one in leads]

    def _measure(
        self, frame: Frame, model: Arrays, lead: Lead, needed: float = 0.0
    ) -> tuple[Fit, list[float]]:
        fit, cues = super()._measure(frame, model, lead)
        if isinstance(lead, ProposedLead):
            proposals = lead.proposals
        elif needed and self._hopeless(frame, model, fit, cues, needed):
            return fit, [*cues, 0.0]
        else:
            proposals = self._network.propose(frame, model["embedding"], fit.box)
        fit, score = self._blend(frame, model, fit, proposals)
        return fit, [*cues, score]

    def _hopeless(
        self, frame: Frame, model: Arrays, fit: Fit, cues: list[float], needed: float
    ) -> bool:
        return self._jury.judge(frame, model, fit.box, [*cues, _HOPEFUL_SCORE]).quality < needed

    def _errors(self, box: Box, proposals: Doubles) -> tuple[Doubles, float]:
        """How the proposals that agree with `box` differ from it, and the best of their scores.

        The differences are right and down in its sides, and wider and taller in logarithms.
        """
        (x, y), reach = box.centre, self.options.network_reach
        right, down = (proposals[0] - x) / box.width, (proposals[1] - y) / box.height
        scores = proposals[4] / (1 + ((right**2 + down**2) / reach**2) ** 2)
        score = float(scores.max())
        weights = (scores / max(score, 1e-12)) ** 4 + 1e-12
        sizes = np.log(np.maximum(proposals[2:4], 1e-3) / [[box.width], [box.height]])
        return np.vstack([right, down, sizes]) @ weights / weights.sum(), score

    def _blend(self, frame: Frame, model: Arrays, fit: Fit, proposals: Doubles) -> tuple[Fit, float]:
        """`fit` moved toward the proposals that agree with it, and the best of their scores."""
        options, box, (x, y) = self.options, fit.box, fit.box.centre
        errors, score = self._errors(box, proposals)
        errors -= options.network_bias * model["network_bias"].clip(-0.5, 0.5)
        right, down, wider, taller = (errors * score**options.network_power).tolist()
        grow = options.network_scale_gain * (wider + taller) / 2
        stretch = options.network_aspect_gain * (wider - taller) / 2
        blended = Box.around(
            x + options.network_place_gain * right * box.width,
            y + options.network_place_gain * down * box.height,
            resized(box.width, grow + stretch, frame.width),
            resized(box.height, grow - stretch, frame.height),
        )
        return replace(fit, box=blended, strain=min(hypot(*errors.tolist()), 1.0)), score
