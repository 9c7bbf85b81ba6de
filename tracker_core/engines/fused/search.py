"""Looking for the object beyond its window, at a cost that no size of frame can raise."""

from collections.abc import Iterable
from math import log2, sqrt

from tracker_core.arrays import Arrays
from tracker_core.engines.fused.bearings import Bearings, distance, tile
from tracker_core.engines.fused.filters import WIDE, Lead
from tracker_core.engines.fused.findings import Finding
from tracker_core.engines.fused.inspector import Inspector
from tracker_core.engines.fused.options import FusedOptions
from tracker_core.engines.protocol import Prediction
from tracker_core.frame import Frame
from tracker_core.values import Box

_SAME_OBJECT, _OTHER_OBJECT = 0.5, 0.1
"""Overlaps above which two boxes are of one object, and below which they are of two."""
_ON, _BESIDE = 0.25, 0.6
"""Distances from a box, in its sides."""
_DISTANT = 0.7
"""In sizes of the object, from the nearest of its haunts."""
_IMPOSTOR_FADING = 0.02


class Searcher:
    def __init__(self, options: FusedOptions, inspector: Inspector) -> None:
        self.options, self._inspector = options, inspector

    def find(
        self,
        frame: Frame,
        model: Arrays,
        prediction: Prediction,
        bearings: Bearings,
        followed: Box,
        needed: float,
    ) -> Finding | None:
        """Something better than `needed`, around one of the object's haunts or in one tile."""
        options, turn = self.options, int(bearings.searches)
        haunts = bearings.haunts(frame, prediction)
        places = haunts[:1]
        if prediction.unseen or bearings.probation:
            across, down = self._inspector.filters.step(model, haunts[0])
            sweep = tile(frame, haunts[0], (WIDE * across, WIDE * down), turn)
            places = [haunts[turn % len(haunts)], sweep]
        reach = bearings.spread(options) / sqrt(options.cells) * (1 + options.roaming * turn)
        best = None
        for place in places:
            if not (lead := self._lead(frame, model, place, [*prediction.others, followed], _ON)):
                continue
            finding = self._inspector.examine(frame, model, lead, needed)
            box, quality = finding.fit.box, finding.quality
            away = distance(box, haunts)
            if away > _DISTANT and quality < options.impostor_share * bearings.impostor:
                continue
            worth = quality - options.toll * log2(1 + away / reach)
            if worth > needed and all(box.overlap(one) < _SAME_OBJECT for one in prediction.others):
                best, needed = finding, worth
        return best

    def scout(self, frame: Frame, model: Arrays, bearings: Bearings, box: Box, turn: int) -> None:
        """While the object is surely at `box`, learn what a search could mistake for it."""
        bearings.impostor = max(bearings.impostor - _IMPOSTOR_FADING, 0.0)
        if lead := self._lead(frame, model, box, [box], _BESIDE):
            other = self._inspector.examine(frame, model, lead, self.options.regain_above)
            if other.fit.box.overlap(box) < _OTHER_OBJECT:
                bearings.impostor = max(bearings.impostor, other.quality)
                self._inspector.jury.learn_look_alike(frame, model, other.fit.box, turn)

    def _lead(
        self, frame: Frame, model: Arrays, place: Box, taken: Iterable[Box], apart: float
    ) -> Lead | None:
        """The lasting filter's best place in a wide window, `apart` from the `taken` boxes."""
        filters = self._inspector.filters
        window = filters.scan(frame, model, place, WIDE, "lasting_filter")
        merits = filters.merits(window)
        for box in taken:
            x, y = window.place_of(box)
            across, down = apart * box.width / window.step[0], apart * box.height / window.step[1]
            merits[_span(y, down), _span(x, across)] = 0
        lead = filters.leads(window, merits)[0]
        if lead.merit < self.options.lead_above * self._inspector.jury.usual_lasting(model):
            return None
        return filters.closer(frame, model, lead.box, "lasting_filter")


def _span(middle: float, reach: float) -> slice:
    return slice(max(round(middle - reach), 0), max(round(middle + reach + 1), 0))
