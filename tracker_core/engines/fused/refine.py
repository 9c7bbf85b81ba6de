"""Refining a box's position, scale and aspect: by template alignment, and by the colour blob."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import hypot, log

import numpy as np

from tracker_core.arrays import Floats
from tracker_core.engines.fused.box_change import BoxChange, changed, log_shape
from tracker_core.engines.fused.cell_grid import CellExtractor, CellGrid, histogram_similarity
from tracker_core.engines.fused.kernels.alignment import blob, compare, similarity
from tracker_core.engines.fused.kernels.fixed_point import TEMPLATE_UNIT, blend, unpack
from tracker_core.engines.fused.model import ColourModel, Template, Templates
from tracker_core.engines.fused.options import RefineOptions
from tracker_core.features.cells import CHANNELS, IS_EDGE
from tracker_core.frame import Frame
from tracker_core.values import Box

SIDE = 16
"""Cells along each side of a template."""


@dataclass(slots=True)
class Refinement:
    """A refined box, and how well the box that it was refined from matches the object."""

    box: Box
    first_similarity: float
    """The cosine with the first frame's template."""
    long_term_similarity: float
    """The cosine with the long-term template."""
    contrast: float
    """The mean foreground probability inside the box, less that around it."""
    histogram_similarity: float
    """The Bhattacharyya coefficient between the box's colours and the object's."""
    disagreement: float
    """The length of the `BoxChange` to a second estimate of the box, such as the colour blob."""
    shape_change: float
    """The length of the `BoxChange` back to the first box's scale and aspect."""


class Refiner:
    """Refines boxes with any object's `Templates`, and updates those."""

    def __init__(self, options: RefineOptions, cells: CellExtractor) -> None:
        self.options, self._cells = options, cells
        at = (np.arange(SIDE) + 0.5) / SIDE - 0.5
        bell = np.exp(-0.5 * (2 * options.template_context * at / options.template_focus) ** 2)
        self._weights: Floats = np.outer(bell, bell).astype(np.float32)
        self._tuning = options.colour_share, options.tolerance, options.damping

    def start(self, frame: Frame, colours: ColourModel, box: Box) -> Templates:
        """The templates of the object in `box`."""
        grid = self._grid(frame, colours, box)
        first = np.zeros((SIDE, SIDE, CHANNELS), np.int8)
        blend(first, grid.features, TEMPLATE_UNIT, 1.0)
        shape, moments = np.array(log_shape(frame, box)), np.array(self._blob(grid)[:4])
        return Templates(first.copy(), first.copy(), first, shape, moments)

    def refine(
        self, frame: Frame, colours: ColourModel, templates: Templates, box: Box
    ) -> Refinement:
        """Move and resize `box` a part of the way to where the templates and colours put it."""
        options, grid = self.options, self._grid(frame, colours, box)
        # The first template has not drifted, so it counts for as long as it still matches.
        (first_similarity, long_term_similarity, match), aligned = self._compare(grid, templates)
        match = max(match, 0.0)
        by_template = aligned.times(
            options.position_gain, match * options.scale_gain, match * options.aspect_gain
        )

        to_blob, contrast = self._to_blob(grid, templates)
        gain = max(contrast, 0.0) ** options.blob_power
        by_colour = to_blob.times(
            gain * options.blob_position_gain,
            gain * options.blob_scale_gain,
            gain * options.blob_aspect_gain,
        )

        scale, aspect = log_shape(frame, box)
        first_scale, first_aspect = templates.first_shape.tolist()
        to_first = BoxChange(0.0, 0.0, first_scale - scale, first_aspect - aspect)
        by_prior = to_first.times(0.0, 0.0, options.aspect_pull)
        # Alignment shrinks a box onto whatever part of a changing object has changed least.
        bias = BoxChange(0.0, 0.0, options.growth_bias * (1 - match), 0.0)
        return Refinement(
            changed(frame, box, options.largest_change, by_template, by_colour, by_prior, bias),
            first_similarity,
            long_term_similarity,
            contrast,
            histogram_similarity(colours, grid, box),
            hypot(*to_blob),
            hypot(*to_first),
        )

    def long_term_similarities(
        self, frames: Iterable[Frame], colours: ColourModel, templates: Templates, box: Box
    ) -> list[float]:
        """The cosine of `box`, in each frame, with the first and long-term templates' mean."""
        first, long_term, _ = self._unpacked(templates)
        target, weights = first + long_term, self._weights
        return [
            similarity(self._grid(one, colours, box).features, target, weights) for one in frames
        ]

    def edge_similarity(
        self, frame: Frame, colours: ColourModel, templates: Templates, box: Box
    ) -> float:
        """The cosine of `box` with the template by edges alone, which outlast a change of light."""
        features, mixed = self._grid(frame, colours, box).features, self._unpacked(templates)[2]
        return similarity(features * IS_EDGE, mixed * IS_EDGE, self._weights)

    def learn(
        self, frame: Frame, colours: ColourModel, templates: Templates, box: Box, rate: float
    ) -> None:
        """Move the recent template toward what `box` shows, by `rate` times `template_rate`."""
        features = self._grid(frame, colours, box).features
        _blend(templates, templates.recent, features, rate * self.options.template_rate)

    def update_long_term(self, templates: Templates) -> None:
        """Move the long-term template toward the recent one."""
        recent = unpack(templates.recent, TEMPLATE_UNIT)
        _blend(templates, templates.long_term, recent, self.options.long_term_template_rate)

    def revert(self, templates: Templates) -> None:
        """Replace the recent template by the long-term one."""
        _blend(templates, templates.recent, unpack(templates.long_term, TEMPLATE_UNIT), 1.0)

    def _unpacked(self, templates: Templates) -> Floats:
        if templates.unpacked is None:
            stored = np.concatenate([templates.first, templates.long_term, templates.recent])
            stack = unpack(stored, TEMPLATE_UNIT).reshape(-1, SIDE, SIDE, CHANNELS)
            stack[2] += np.float32(self.options.long_term_share) * (stack[1] - stack[2])
            templates.unpacked = stack
        return templates.unpacked

    def _grid(self, frame: Frame, colours: ColourModel, box: Box) -> CellGrid:
        share = self.options.template_context / SIDE
        step = box.width * share, box.height * share
        return self._cells.extract(frame, colours, box.centre, step, (SIDE, SIDE))

    def _compare(
        self, grid: CellGrid, templates: Templates
    ) -> tuple[tuple[float, float, float], BoxChange]:
        stack, context = self._unpacked(templates), self.options.template_context
        cosines, (right, down, wider, taller) = compare(
            grid.features, stack, self._weights, self.options.first_share, self._tuning
        )
        return cosines, BoxChange.of(context * right, context * down, wider, taller)

    def _to_blob(self, grid: CellGrid, templates: Templates) -> tuple[BoxChange, float]:
        """The change that frames the colour blob as the first box did, and the blob's contrast."""
        x, y, width, height, contrast = self._blob(grid)
        first_x, first_y, first_width, first_height = templates.first_blob.tolist()
        context = self.options.template_context
        move = context * (x - first_x), context * (y - first_y)
        return BoxChange.of(*move, log(width / first_width), log(height / first_height)), contrast

    def _blob(self, grid: CellGrid) -> tuple[float, float, float, float, float]:
        return blob(grid.foreground, self.options.blob_least, 0.5 / self.options.template_context)


def _blend(templates: Templates, template: Template, features: Floats, rate: float) -> None:
    blend(template, features, TEMPLATE_UNIT, rate)
    templates.unpacked = None
