"""Discriminative correlation filters, trained by steepest descent as in DiMP (Bhat et al.)."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from tracker_core.arrays import Floats
from tracker_core.engines.fused.cell_grid import COARSE, FINE, CellExtractor, CellGrid
from tracker_core.engines.fused.kernels.correlation import (
    correlate,
    covariance,
    descend,
    respond_stored,
)
from tracker_core.engines.fused.kernels.fixed_point import FILTER_UNIT, blend, unpack
from tracker_core.engines.fused.kernels.peaks import add_foreground, two_peaks
from tracker_core.engines.fused.model import ColourModel, FilterBank, FilterWeights
from tracker_core.engines.fused.options import FilterOptions
from tracker_core.features.cells import CHANNELS
from tracker_core.features.rotation import angle_of, turned
from tracker_core.frame import Frame
from tracker_core.values import Box

CLOSE, CALM, SLOW, NEAR, WIDE = 8, 12, 18, 24, 48
"""The sides of response maps, in cells: to confirm a peak, to follow a calm object, a slow one and
any, and to re-detect one."""

_FEWEST_CELLS = 4


@dataclass(slots=True)
class ResponseMap:
    """A filter's responses around `box`, which lies at the middle of the map."""

    grid: CellGrid
    box: Box
    step: tuple[float, float]
    """The pixels between two responses, across and down."""
    responses: Floats
    angle: float
    """The rotation of the map's axes in the picture."""

    def box_at(self, x: float, y: float) -> Box:
        """The box that the position (x, y) of the map stands for."""
        box, middle = self.box, len(self.responses) // 2
        right, down = turned((x - middle) * self.step[0], (y - middle) * self.step[1], self.angle)
        return Box(box.x + right, box.y + down, box.width, box.height)

    def position_of(self, box: Box) -> tuple[float, float]:
        """The inverse of `box_at`."""
        (x, y), (own_x, own_y), middle = box.centre, self.box.centre, len(self.responses) // 2
        right, down = turned(x - own_x, y - own_y, -self.angle)
        return middle + right / self.step[0], middle + down / self.step[1]

    def holds(self, box: Box) -> bool:
        """Whether `box` is inside the map's rim, where a maximum may only be the end of a slope."""
        return self.holds_position(*self.position_of(box))

    def holds_position(self, x: float, y: float) -> bool:
        """`holds`, for a position of the map."""
        last = len(self.responses) - 1.5
        return 0.5 <= x <= last and 0.5 <= y <= last


@dataclass(frozen=True, slots=True)
class Peak:
    """A local maximum of a response map, where the object may be."""

    map: ResponseMap
    x: float
    y: float
    score: float
    """The response, with the foreground probability added and the motion prior applied."""

    @property
    def box(self) -> Box:
        return self.map.box_at(self.x, self.y)


class CorrelationFilter:
    """Trains and applies the filters of any object's `FilterBank`."""

    def __init__(self, options: FilterOptions, cells: CellExtractor) -> None:
        self.options, self._cells = options, cells

    def start(self, frame: Frame, colours: ColourModel, box: Box) -> tuple[FilterBank, Peak]:
        """The filters trained on `box`, and the peak that stands for `box`."""
        options, (width, height) = self.options, self._support(box)
        most = options.cells // _FEWEST_CELLS
        columns = min(max(round(sqrt(options.cells * width / height)), _FEWEST_CELLS), most)
        rows = max(round(options.cells / columns), _FEWEST_CELLS)
        weights = np.zeros((rows, columns, CHANNELS), np.int16)
        seen = self.scan(frame, colours, weights, box, NEAR)
        whitener = self.whitener(seen)
        self._train(weights, whitener, seen)
        bank = FilterBank(weights, weights.copy(), whitener)
        return bank, Peak(seen, *seen.position_of(box), 1.0)

    def cell_size(self, weights: FilterWeights, box: Box) -> tuple[float, float]:
        """The width and height of a filter's cell, in pixels, for an object as large as `box`."""
        (width, height), (rows, columns, _) = self._support(box), weights.shape
        return width / columns, height / rows

    def scan(
        self, frame: Frame, colours: ColourModel, weights: FilterWeights, box: Box, side: int
    ) -> ResponseMap:
        """The (side, side) responses of a filter around `box`."""
        step, (rows, columns, _), (x, y) = self.cell_size(weights, box), weights.shape, box.centre
        angle = angle_of(frame)
        right, down = turned(step[0] / 2, step[1] / 2, angle)
        grid = self._cells.extract(
            frame,
            colours,
            (x - right, y - down),
            step,
            (rows + side - 1, columns + side - 1),
            COARSE if side == WIDE else FINE,
        )
        responses = correlate(grid.features, weights)
        return ResponseMap(grid, box, step, responses, angle)

    def scores(self, seen: ResponseMap) -> Floats:
        """The responses, plus the foreground probability under the filter."""
        weight = self.options.foreground_response
        return add_foreground(seen.responses, seen.grid.foreground, weight)

    def peaks(self, seen: ResponseMap, scores: Floats, sigma: float = np.inf) -> list[Peak]:
        """The two best peaks of `scores`, under a motion prior that is `sigma` cells wide."""
        options = self.options
        first, second = two_peaks(scores, sigma, options.prior_floor, options.peak_distance)
        return [Peak(seen, *first), Peak(seen, *second)]

    def peak_near(
        self, frame: Frame, colours: ColourModel, weights: FilterWeights, box: Box
    ) -> Peak:
        """The best peak of a small response map around `box`."""
        seen = self.scan(frame, colours, weights, box, CLOSE)
        return self.peaks(seen, self.scores(seen))[0]

    def response(self, weights: FilterWeights, peak: Peak) -> float:
        """The response of a filter at the cell nearest to `peak`."""
        last = len(peak.map.responses) - 1
        x, y = min(max(round(peak.x), 0), last), min(max(round(peak.y), 0), last)
        return respond_stored(peak.map.grid.features, weights, x, y)

    def learn(self, bank: FilterBank, seen: ResponseMap, box: Box, rate: float) -> None:
        """Take the share `rate` of a step toward finding `box`, and nothing else, in `seen`."""
        options, weights = self.options, unpack(bank.recent, FILTER_UNIT)
        self._descend(weights, bank.whitener, seen, seen.responses, box, options.step_damping)
        blend(bank.recent, weights, FILTER_UNIT / (1 - options.decay), rate)

    def whitener(self, seen: ResponseMap) -> Floats:
        """The inverse covariance of the channels in the features of `seen`."""
        inverse = np.linalg.inv(covariance(seen.grid.features, self.options.ridge))
        return np.asarray(inverse, np.float32)

    def update_long_term(self, bank: FilterBank) -> None:
        """Move the long-term filter toward the recent one."""
        weights = unpack(bank.recent, FILTER_UNIT)
        blend(bank.long_term, weights, FILTER_UNIT, self.options.long_term_rate)

    def revert(self, bank: FilterBank) -> None:
        """Replace the recent filter by the long-term one."""
        bank.recent = bank.long_term.copy()

    def _support(self, box: Box) -> tuple[float, float]:
        context, least = self.options.context, self.options.least_support
        return max(box.width * context, least), max(box.height * context, least)

    def _train(self, stored: FilterWeights, whitener: Floats, seen: ResponseMap) -> None:
        """Fit the filter that gave `seen`, in place, to the box in the middle of that map."""
        weights = unpack(stored, FILTER_UNIT)
        steps, damping = self.options.first_steps, self.options.first_step_damping
        for step in range(steps):
            responses = correlate(seen.grid.features, stored) if step else seen.responses
            self._descend(weights, whitener, seen, responses, seen.box, damping)
            blend(stored, weights, FILTER_UNIT, 1.0)

    def _descend(
        self,
        weights: Floats,
        whitener: Floats,
        seen: ResponseMap,
        responses: Floats,
        box: Box,
        damping: float,
    ) -> None:
        options = self.options
        label = *seen.position_of(box), options.label_sigma, options.background_floor
        tuning = options.focus, options.sharpening, damping
        descend(weights, seen.grid.features, responses, whitener, label, tuning)
