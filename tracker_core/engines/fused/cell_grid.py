"""Describing a part of a frame as a grid of cells, with one object's colour model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Floats
from tracker_core.engines.fused.model import ColourModel
from tracker_core.features import colours
from tracker_core.features.cell_options import CellOptions
from tracker_core.features.cells import describe
from tracker_core.frame import Frame
from tracker_core.geometry import grown
from tracker_core.values import Box

FINE, COARSE = 4, 2
"""Pixels of the resampled patch along each side of a cell."""

_PALETTE_SIDE, _HISTOGRAM_SIDE = 42, 98
"""Pixels along each side of the patches that give the palette and the first histograms."""


@dataclass(slots=True)
class CellGrid:
    """The cell features of a part of a frame."""

    features: Floats
    """(rows, columns, channels)."""
    foreground: Floats
    """(rows, columns): each cell's foreground probability."""
    bins: NDArray[np.int32]
    """The histogram bin of each 2×2 pixels of the resampled patch."""
    region: Box
    """The part of the frame that `bins` cover: a cell more than the cells' centres, all round."""


class CellExtractor:
    """Starts and updates colour models, and extracts cell grids with them."""

    def __init__(self, options: CellOptions) -> None:
        self.options = o = options
        self._tuning = (
            o.faint_edge,
            o.edge_cap,
            o.palette_weight,
            o.foreground_weight,
            o.chroma_step,
        )

    def start(self, frame: Frame, box: Box) -> ColourModel:
        """The colour model of the object in `box`."""
        options = self.options
        near = grown(box, options.palette_context, options.palette_context)
        pixels = colours.luma_chroma(frame.patch(near, _PALETTE_SIDE, _PALETTE_SIDE))
        palette = colours.choose_palette(pixels, options.luma_weight, options.palette_blur)

        region = grown(box, options.surround, options.surround)
        rim = _HISTOGRAM_SIDE / (_HISTOGRAM_SIDE - 2)
        wide = frame.patch(grown(region, rim, rim), _HISTOGRAM_SIDE, _HISTOGRAM_SIDE)
        bins = colours.bin_numbers(colours.luma_chroma(wide), options.chroma_step)
        histograms = np.zeros((2, colours.BINS), np.uint16)
        colours.count_colours(histograms, bins, _in_bins(bins, region, box), options.surround, 1.0)
        return ColourModel(palette, histograms)

    def extract(
        self,
        frame: Frame,
        model: ColourModel,
        centre: tuple[float, float],
        step: tuple[float, float],
        shape: tuple[int, int],
        detail: int = FINE,
    ) -> CellGrid:
        """A grid of `shape` (rows, columns), whose cells lie `step` pixels across and down."""
        if model.foreground is None:
            model.foreground = colours.foreground_probability(
                model.histograms, self.options.unseen_colour
            )
        width, height = (shape[1] + 1) * detail, (shape[0] + 1) * detail
        across, down = step[0] / detail, step[1] / detail
        (x, y), wide, high = centre, width * across, height * down
        region = Box(x - wide / 2, y - high / 2, wide, high)
        rimmed = Box(region.x - across, region.y - down, wide + 2 * across, high + 2 * down)
        patch = frame.patch(rimmed, width + 2, height + 2)
        return CellGrid(
            *describe(patch, detail, model.palette, model.foreground, self._tuning), region
        )

    def learn(self, model: ColourModel, grid: CellGrid, box: Box) -> None:
        """Count the colours inside `box` as the object's, and those around it as background."""
        inside, options = _in_bins(grid.bins, grid.region, box), self.options
        colours.count_colours(
            model.histograms, grid.bins, inside, options.surround, options.colour_rate
        )
        model.foreground = None

    def histograms(self, grid: CellGrid, box: Box) -> NDArray[np.uint16]:
        """The (2, bins) colour histograms of what is inside `box`, and of what is around it."""
        seen, inside = np.zeros((2, colours.BINS), np.uint16), _in_bins(grid.bins, grid.region, box)
        colours.count_colours(seen, grid.bins, inside, self.options.surround, 1.0)
        return seen


def histogram_similarity(model: ColourModel, grid: CellGrid, box: Box) -> float:
    """The Bhattacharyya coefficient between the colours inside `box` and the object's."""
    return colours.box_similarity(
        model.histograms, grid.bins, _in_bins(grid.bins, grid.region, box)
    )


def _in_bins(bins: NDArray[np.int32], region: Box, box: Box) -> tuple[float, float, float, float]:
    """The centre of `box` and half its size, in elements of `bins`, which cover `region`."""
    across, down = bins.shape[1] / region.width, bins.shape[0] / region.height
    x, y = box.centre
    return (
        (x - region.x) * across - 0.5,
        (y - region.y) * down - 0.5,
        max(box.width * across / 2, 1.0),
        max(box.height * down / 2, 1.0),
    )
