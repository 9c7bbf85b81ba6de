"""The `parts` engine: Dai et al.'s tracker, with a search over scale."""

import math
from dataclasses import dataclass

import numpy as np

from tracker_core.appearance.parts import PartCoder, PartModel
from tracker_core.appearance.patches import grey_region
from tracker_core.arrays import Floats, Pixels
from tracker_core.engines import search
from tracker_core.engines.identity_check import IdentityCheck
from tracker_core.engines.parts.model import PartsModel
from tracker_core.engines.parts.options import PartsOptions
from tracker_core.engines.parts.votes import vote_map
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.frame import Frame
from tracker_core.values import Box


@dataclass(frozen=True, slots=True, kw_only=True)
class PartsSighting(Sighting):
    """A sighting, with what its search has to note in the model."""

    swept: bool
    relit: bool = False
    """Whether the light on the object has changed so much that its signature must start afresh."""


class PartsEngine:
    """Follows an object by the votes of its patches, each of which has templates of its own."""

    def __init__(self, options: PartsOptions) -> None:
        self.options = options
        self._coder = PartCoder(options)
        self._identity = IdentityCheck(options)

    def start(self, frame: Frame, box: Box) -> PartsModel:
        parts, identity = self._coder.start(frame, box), self._identity.start(frame, box)
        return PartsModel(parts, np.zeros(1, np.int64), identity)

    def locate(self, frame: Frame, model: PartsModel, prediction: Prediction) -> Sighting:
        """Search coarsely, refine the place and the size, then check that the object is there."""
        options, parts, swept = self.options, model.parts, search.is_sweep(prediction)
        templates = self._mean_templates(parts)
        around = search.search_box(prediction, int(model.sweeps[0]), options)
        box = self._coarse_search(frame, parts, templates, around)
        box = self._refine(frame, parts, templates, box)
        if not search.is_inside(frame, box, options):
            return PartsSighting(box, False, 0.0, 0.0, 0.0, swept=swept)
        match, limit = self._coder.evaluate(frame, parts, box), self._error_limit(box, prediction)
        error = 1 - match.score / max(self._coder.mean_score(parts), 1e-6)
        sure = search.confidence(error, limit)
        found, relit = error < limit, False
        if found and not self._identity.allows(frame, model.identity, prediction, box):
            found = relit = self._identity.is_relit(frame, model.identity, prediction)
            sure *= found
        return PartsSighting(box, found, sure, sure, match.visibility, swept=swept, relit=relit)

    def record_search(self, frame: Frame, model: PartsModel, sighting: Sighting) -> None:
        assert isinstance(sighting, PartsSighting)
        model.sweeps += sighting.swept

    def learn(self, frame: Frame, model: PartsModel, sighting: Sighting) -> None:
        assert isinstance(sighting, PartsSighting)
        known = None if sighting.relit else model.identity
        model.identity = self._identity.learn(frame, known, sighting.box)
        self._coder.learn(model.parts, self._coder.evaluate(frame, model.parts, sighting.box))

    def _mean_templates(self, parts: PartModel) -> Floats:
        """What each patch votes with: its templates' weighted mean, with more of the first."""
        options = self.options
        weights = parts.weights * (1 - options.anchor)
        weights[:, 0] += options.anchor
        means = np.asarray(weights[:, None] @ parts.templates, np.float32)
        return _unit(means.reshape(-1, options.patch_size, options.patch_size))

    def _coarse_search(self, frame: Frame, parts: PartModel, templates: Floats, box: Box) -> Box:
        """Of the peaks of a wide vote map at half resolution, the one that eq. 3 rates best."""
        options = self.options
        region, side = self._coder.region(box), self._coder.side // 2
        reach = options.reach * math.sqrt(box.width * box.height) * side
        margins = (
            min(max(round(reach / length), options.least_margin), options.most_margin)
            for length in (region.width, region.height)
        )
        rows = templates[:, ::2] + templates[:, 1::2]
        halved = _unit(rows[..., ::2] + rows[..., 1::2])
        pixels = grey_region(frame, parts.channel, region, side, *margins)
        votes = self._votes(parts, pixels, halved, options.voters)

        def score(move: tuple[float, float]) -> float:
            match = self._coder.evaluate(frame, parts, self._moved(box, *move, side))
            return match.score + search.motion_prior(move[0] / side, move[1] / side, box, options)

        peaks = search.shortlist(votes, side, box, options)
        best = max((search.refine(votes, x, y) for x, y in peaks), key=score)
        return self._moved(box, *best, side)

    def _refine(self, frame: Frame, parts: PartModel, templates: Floats, box: Box) -> Box:
        """The place and the size near `box` that get the best vote at full resolution."""
        options, coder = self.options, self._coder

        def votes_near(box: Box, margin: int) -> Floats:
            region = coder.region(box)
            pixels = grey_region(frame, parts.channel, region, coder.side, margin, margin)
            return self._votes(parts, pixels, templates, options.close_voters)

        votes = votes_near(box, 2)
        y, x = divmod(int(votes.argmax()), len(votes))
        box = self._moved(box, *search.refine(votes, x, y), coder.side)
        return search.search_scale(frame, box, lambda one: float(votes_near(one, 1).max()), options)

    def _votes(self, parts: PartModel, pixels: Pixels, templates: Floats, voters: int) -> Floats:
        options, voters = self.options, min(voters, len(templates))
        return vote_map(
            pixels, templates, options.grid, voters, parts.mean_variances, options.contrast_weight
        )

    def _moved(self, box: Box, x: float, y: float, side: int) -> Box:
        """`box` moved by pixels of a picture in which its region is `side` pixels each way."""
        step = self.options.context / side
        return Box(
            box.x + x * step * box.width, box.y + y * step * box.height, box.width, box.height
        )

    def _error_limit(self, box: Box, prediction: Prediction) -> float:
        """The appearance error below which the object is found at `box`: less, far away."""
        options = self.options
        close = options.regain_below if prediction.unseen > 0 else options.lost_above
        leap = min(math.dist(box.centre, one.centre) for one in (prediction.box, prediction.last))
        near = 1 / (1 + leap**2 / (options.leap_distance**2 * box.width * box.height))
        return near * close + (1 - near) * options.leap_below


def _unit(templates: Floats) -> Floats:
    templates /= np.sqrt(np.einsum("pyx,pyx->p", templates, templates))[:, None, None] + 1e-6
    return templates
