"""An object's correlation filters: one that keeps up with it, one that lasts, and the first."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from tracker_core.arrays import Arrays, Floats
from tracker_core.engines.fused.correlation import correlate, covariance, descend, respond
from tracker_core.engines.fused.grids import FILTER_UNIT, blend, unpack
from tracker_core.engines.fused.options import FilterOptions
from tracker_core.engines.fused.peaks import add_colour, best_places
from tracker_core.engines.fused.views import COARSE, FINE, View, Viewer
from tracker_core.features.cells import CHANNELS
from tracker_core.frame import Frame
from tracker_core.values import Box

CLOSE, CALM, NEAR, WIDE = 8, 12, 24, 48
"""Places along a side of a window: to confirm a lead, to follow a calm object or any, to search."""

_FEWEST_CELLS = 4
_FIRST_INERTIA = 20.0
_RESTART_STEPS = 3


@dataclass(frozen=True, slots=True)
class Window:
    """A filter's responses around `box`, which lies at the middle place."""

    view: View
    box: Box
    step: tuple[float, float]
    scores: Floats

    def box_at(self, x: float, y: float) -> Box:
        box, middle = self.box, len(self.scores) // 2
        right, down = (x - middle) * self.step[0], (y - middle) * self.step[1]
        return Box(box.x + right, box.y + down, box.width, box.height)

    def place_of(self, box: Box) -> tuple[float, float]:
        (x, y), (own_x, own_y), middle = box.centre, self.box.centre, len(self.scores) // 2
        return middle + (x - own_x) / self.step[0], middle + (y - own_y) / self.step[1]

    def holds(self, box: Box) -> bool:
        """Whether `box` is inside the rim, where the best place may only be a slope's end."""
        return all(0.5 <= place <= len(self.scores) - 1.5 for place in self.place_of(box))


@dataclass(frozen=True, slots=True)
class Lead:
    """A place in a window that may hold the object."""

    window: Window
    x: float
    y: float
    merit: float

    @property
    def box(self) -> Box:
        return self.window.box_at(self.x, self.y)


class Filters:
    """Works on the arrays `filter`, `lasting_filter`, `first_filter` and `whitener`."""

    def __init__(self, options: FilterOptions, viewer: Viewer) -> None:
        self.options, self._viewer = options, viewer

    def start(self, frame: Frame, model: Arrays, box: Box) -> Window:
        """Train on `box`, and return the window that was trained on."""
        width, height = self._support(box)
        most = self.options.cells // _FEWEST_CELLS
        columns = min(max(round(sqrt(self.options.cells * width / height)), _FEWEST_CELLS), most)
        rows = max(round(self.options.cells / columns), _FEWEST_CELLS)
        model["filter"] = np.zeros((rows, columns, CHANNELS), np.int16)
        window = self.scan(frame, model, box, NEAR)
        self.whiten(model, window)
        self._train(model, window, self.options.first_steps, _FIRST_INERTIA)
        model["first_filter"] = model["filter"].copy()
        return window

    def restart(self, frame: Frame, model: Arrays, box: Box) -> None:
        """Drop all that was learnt since the first frame, but for what `box` shows."""
        model["filter"] = model["first_filter"].copy()
        window = self.scan(frame, model, box, NEAR)
        self._train(model, window, _RESTART_STEPS, self.options.inertia / 2)

    def step(self, model: Arrays, box: Box) -> tuple[float, float]:
        """The pixels between two places, across and down, for an object of this size."""
        (width, height), (rows, columns, _) = self._support(box), model["filter"].shape
        return width / columns, height / rows

    def scan(
        self, frame: Frame, model: Arrays, box: Box, places: int, name: str = "filter"
    ) -> Window:
        """The responses of the filter `name` on a square of `places` around `box`."""
        step, (rows, columns, _), (x, y) = self.step(model, box), model[name].shape, box.centre
        view = self._viewer.view(
            frame,
            model,
            (x - step[0] / 2, y - step[1] / 2),
            step,
            (rows + places - 1, columns + places - 1),
            COARSE if places == WIDE else FINE,
        )
        return Window(view, box, step, correlate(view.features, unpack(model[name], FILTER_UNIT)))

    def merits(self, window: Window) -> Floats:
        """The responses, with the say of the colours."""
        return add_colour(window.scores, window.view.belongs, self.options.colour_say)

    def leads(self, window: Window, merits: Floats, spread: float = np.inf) -> list[Lead]:
        """The best place and its best rival. `spread`, in places, is how far a move is likely."""
        found = best_places(merits, spread, self.options.far_merit, self.options.rival_distance)
        return [Lead(window, *row) for row in found.tolist()]

    def closer(self, frame: Frame, model: Arrays, box: Box, name: str = "filter") -> Lead:
        """The best place in a small window around `box`."""
        window = self.scan(frame, model, box, CLOSE, name)
        return self.leads(window, self.merits(window))[0]

    def responses(self, model: Arrays, lead: Lead) -> list[float]:
        """Of the filter and of the lasting filter, at the place nearest to `lead`."""
        features, last = lead.window.view.features, len(lead.window.scores) - 1
        x, y = min(max(round(lead.x), 0), last), min(max(round(lead.y), 0), last)
        names = "filter", "lasting_filter"
        return [respond(features, unpack(model[name], FILTER_UNIT), x, y) for name in names]

    def learn(self, model: Arrays, window: Window, box: Box, rate: float) -> None:
        """Take the share `rate` of a step toward finding `box`, and nothing else, in `window`."""
        weights = unpack(model["filter"], FILTER_UNIT)
        self._descend(model, weights, window, window.scores, box, self.options.inertia)
        blend(model["filter"], weights, FILTER_UNIT / (1 - self.options.decay), rate)

    def whiten(self, model: Arrays, window: Window) -> None:
        """Measure afresh how the channels go together in this scene."""
        model["whitener"] = np.linalg.inv(covariance(window.view.features, self.options.ridge))

    def remember(self, model: Arrays) -> None:
        """Move the lasting filter toward the filter."""
        weights = unpack(model["filter"], FILTER_UNIT)
        blend(model["lasting_filter"], weights, FILTER_UNIT, self.options.lasting_rate)

    def recall(self, model: Arrays) -> None:
        """Drop what the filter has learnt lately."""
        model["filter"] = model["lasting_filter"].copy()

    def _support(self, box: Box) -> tuple[float, float]:
        context, least = self.options.context, self.options.least_support
        return max(box.width * context, least), max(box.height * context, least)

    def _train(self, model: Arrays, window: Window, steps: int, inertia: float) -> None:
        """Fit both filters to the box in the middle of `window`."""
        weights = unpack(model["filter"], FILTER_UNIT)
        for step in range(steps):
            scores = correlate(window.view.features, weights) if step else window.scores
            self._descend(model, weights, window, scores, window.box, inertia)
        blend(model["filter"], weights, FILTER_UNIT, 1.0)
        model["lasting_filter"] = model["filter"].copy()

    def _descend(
        self,
        model: Arrays,
        weights: Floats,
        window: Window,
        scores: Floats,
        box: Box,
        inertia: float,
    ) -> None:
        options = self.options
        target = *window.place_of(box), options.bell, options.floor
        shape = options.focus, options.sharpening, inertia
        descend(weights, window.view.features, scores, model["whitener"], target, shape)
