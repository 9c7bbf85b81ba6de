"""The `parts` engine: Dai et al.'s tracker, with a search over scale."""

import math

import numpy as np

from tracker_core.arrays import Arrays, Floats, Pixels
from tracker_core.engines import search
from tracker_core.engines.parts.model import PartModel
from tracker_core.engines.parts.options import PartsOptions
from tracker_core.engines.parts.patches import grey_region
from tracker_core.engines.parts.votes import vote_map
from tracker_core.engines.protocol import Prediction, Sighting
from tracker_core.frame import Frame
from tracker_core.values import Box

_MARGINS = 4, 47  # The least and most steps of the wide vote map, each way from its centre.
_LEAP = 0.3  # In object sizes: halfway between a step and a leap.


class PartsEngine:
    def __init__(self, options: PartsOptions) -> None:
        self.options = options
        self._parts = PartModel(options)

    def start(self, frame: Frame, box: Box) -> Arrays:
        return self._parts.start(frame, box) | {"searches": np.zeros(1, np.int64)}

    def locate(self, frame: Frame, model: Arrays, prediction: Prediction) -> Sighting:
        options, looks = self.options, self._looks(model)
        box = self._search(frame, model, looks, search.search_box(model, prediction, options))
        votes = self._close_votes(frame, model, looks, box, 2)
        y, x = divmod(int(votes.argmax()), len(votes))
        box = self._moved(box, *search.refine(votes, x, y), self._parts.side)
        box = search.search_scale(
            frame,
            box,
            lambda other: float(self._close_votes(frame, model, looks, other, 1).max()),
            options,
        )
        return self._sighting(frame, model, box, self._limit(box, prediction))

    def record_search(self, frame: Frame, model: Arrays, sighting: Sighting) -> None:
        pass

    def learn(self, frame: Frame, model: Arrays, sighting: Sighting) -> None:
        self._parts.learn(model, self._parts.judge(frame, model, sighting.box))

    def _looks(self, model: Arrays) -> Floats:
        """What each patch votes with: its templates' weighted mean, with more of the first."""
        options, templates = self.options, self._parts.templates(model)
        weights = model["template_weights"] * (1 - options.anchor)
        weights[:, 0] += options.anchor
        looks = np.asarray(weights[:, None] @ templates, np.float32)
        return _unit(looks.reshape(-1, options.patch_size, options.patch_size))

    def _search(self, frame: Frame, model: Arrays, looks: Floats, box: Box) -> Box:
        """Of the peaks of a wide vote map at half resolution, the one that eq. 3 rates best."""
        options, parts = self.options, self._parts
        region, side = parts.region(box), parts.side // 2
        reach = options.reach * math.sqrt(box.width * box.height) * side
        least, most = _MARGINS
        margins = (min(max(round(reach / n), least), most) for n in (region.width, region.height))
        rows = looks[:, ::2] + looks[:, 1::2]
        halved = _unit(rows[..., ::2] + rows[..., 1::2])
        pixels = grey_region(frame, model.get("channel"), region, side, *margins)
        votes = self._votes(model, pixels, halved, options.voters)

        def merit(move: tuple[float, float]) -> float:
            near = search.nearness(move[0] / side, move[1] / side, box, options)
            verdict = parts.judge(frame, model, self._moved(box, *move, side))
            return verdict.score + options.pull * near

        places = search.peaks(votes, side, box, options)
        best = max((search.refine(votes, x, y) for x, y in places), key=merit)
        return self._moved(box, *best, side)

    def _close_votes(
        self, frame: Frame, model: Arrays, looks: Floats, box: Box, margin: int
    ) -> Floats:
        parts = self._parts
        pixels = grey_region(
            frame, model.get("channel"), parts.region(box), parts.side, margin, margin
        )
        return self._votes(model, pixels, looks, self.options.close_voters)

    def _votes(self, model: Arrays, pixels: Pixels, looks: Floats, voters: int) -> Floats:
        options, usual = self.options, model["usual_contrasts"]
        voters = min(voters, len(looks))
        return vote_map(pixels, looks, options.grid, voters, usual, options.contrast_weight)

    def _moved(self, box: Box, x: float, y: float, side: int) -> Box:
        """`box` moved by pixels of a picture in which its region is `side` pixels each way."""
        step = self.options.context / side
        return Box(
            box.x + x * step * box.width, box.y + y * step * box.height, box.width, box.height
        )

    def _limit(self, box: Box, prediction: Prediction) -> float:
        """The share of its usual score that the object may lack at `box`."""
        options, expected = self.options, prediction.box
        close = options.regain_below if prediction.unseen > 0 else options.lost_above
        leap = min(math.dist(box.centre, one.centre) for one in (expected, prediction.last))
        near = 1 / (1 + leap**2 / (_LEAP**2 * box.width * box.height))
        return near * close + (1 - near) * options.leap_below

    def _sighting(self, frame: Frame, model: Arrays, box: Box, limit: float) -> Sighting:
        verdict = self._parts.judge(frame, model, box)
        oddness = 1 - verdict.score / max(self._parts.usual_score(model), 1e-6)
        return search.sighting(frame, box, oddness, limit, verdict.visibility)


def _unit(looks: Floats) -> Floats:
    looks /= np.sqrt(np.einsum("pyx,pyx->p", looks, looks))[:, None, None] + 1e-6
    return looks
