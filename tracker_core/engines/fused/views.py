"""Looking at a part of a frame through one object's colours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Arrays, Floats
from tracker_core.engines.search import grown
from tracker_core.features import colours
from tracker_core.features.cell_options import CellOptions
from tracker_core.features.cells import describe
from tracker_core.frame import Frame
from tracker_core.values import Box

FINE, COARSE = 4, 2
"""Pixels of the resampled patch for each cell."""

_PALETTE_SIDE, _PALETTE_CONTEXT = 42, 1.5
_FIRST_SIDE = 98


@dataclass(frozen=True, slots=True)
class View:
    """A grid of cells over `region`, from the centre of the first to that of the last."""

    features: Floats
    belongs: Floats
    bins: NDArray[np.int32]
    region: Box
    """What `bins` cover: a step more than the cells' centres, on every side."""


class Viewer:
    """Works on the arrays `palette` and `histograms`."""

    def __init__(self, options: CellOptions) -> None:
        self.options = o = options
        self._tuning = o.faint_edge, o.edge_cap, o.palette_weight, o.belonging_weight

    def start(self, frame: Frame, model: Arrays, box: Box) -> None:
        options = self.options
        near = frame.patch(
            grown(box, _PALETTE_CONTEXT, _PALETTE_CONTEXT), _PALETTE_SIDE, _PALETTE_SIDE
        )
        model["palette"] = colours.choose_palette(
            colours.tones(near), options.luma_weight, options.palette_blur
        )
        model["histograms"] = np.zeros((2, colours.BINS), np.uint16)
        region = grown(box, options.surround, options.surround)
        rim = _FIRST_SIDE / (_FIRST_SIDE - 2)
        wide = frame.patch(grown(region, rim, rim), _FIRST_SIDE, _FIRST_SIDE)
        bins = colours.bin_numbers(colours.tones(wide), options.chroma_step)
        place = _place(bins, region, box)
        colours.count_colours(model["histograms"], bins, place, options.surround, 1.0)

    def view(
        self,
        frame: Frame,
        model: Arrays,
        centre: tuple[float, float],
        step: tuple[float, float],
        shape: tuple[int, int],
        detail: int = FINE,
    ) -> View:
        """`shape`, in rows and columns, of cells that lie `step` pixels across and down."""
        if "_belonging" not in model:
            model["_belonging"] = colours.belonging(
                model["histograms"], self.options.strange_colour
            )
        width, height = (shape[1] + 1) * detail, (shape[0] + 1) * detail
        across, down = step[0] / detail, step[1] / detail
        rimmed = Box.around(*centre, (width + 2) * across, (height + 2) * down)
        patch = frame.patch(rimmed, width + 2, height + 2)
        tones = colours.tones(patch)
        bins = colours.bin_numbers(tones, self.options.chroma_step)
        features, belongs = describe(
            patch, detail, tones, bins, model["palette"], model["_belonging"], self._tuning
        )
        return View(features, belongs, bins, Box.around(*centre, width * across, height * down))

    def learn(self, model: Arrays, view: View, box: Box) -> None:
        """Count the colours inside `box` as the object's, and those around it as background."""
        place, options = _place(view.bins, view.region, box), self.options
        colours.count_colours(
            model["histograms"], view.bins, place, options.surround, options.colour_rate
        )
        model.pop("_belonging", None)

    def kinship(self, model: Arrays, view: View, box: Box) -> float:
        """How like the object's the colours inside `box` are: from 0 to 1."""
        own = np.zeros_like(model["histograms"])
        colours.count_colours(own, view.bins, _place(view.bins, view.region, box), 1.0, 1.0)
        return colours.kinship(own, model["histograms"])


def _place(bins: NDArray[np.int32], region: Box, box: Box) -> tuple[float, float, float, float]:
    """The centre of `box` and half its size, in elements of `bins`, which cover `region`."""
    across, down = bins.shape[1] / region.width, bins.shape[0] / region.height
    x, y = box.centre
    return (
        (x - region.x) * across - 0.5,
        (y - region.y) * down - 0.5,
        max(box.width * across / 2, 1.0),
        max(box.height * down / 2, 1.0),
    )
