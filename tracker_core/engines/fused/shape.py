"""The object's exact place, size and aspect, from its templates and the blob of its colours."""

from dataclasses import dataclass
from math import exp, hypot, log

import numpy as np

from tracker_core.arrays import Arrays, Floats
from tracker_core.engines.fused.alignment import blob, equations, likeness
from tracker_core.engines.fused.grids import TEMPLATE_UNIT, blend, unpack
from tracker_core.engines.fused.options import ShapeOptions
from tracker_core.engines.fused.views import View, Viewer
from tracker_core.features.cells import CHANNELS
from tracker_core.frame import Frame
from tracker_core.values import Box

SIDE = 16
"""Cells along each side of a template."""

_SMALLEST_SIDE = 4.0
_LARGEST_CHANGE = 0.25


@dataclass(frozen=True, slots=True)
class Fit:
    """A better box, and how well the one that it was found from matches the object."""

    box: Box
    first_likeness: float
    lasting_likeness: float
    contrast: float
    """How much more the box's colours belong to the object than those around it."""
    strain: float
    """How far another estimate of the box, here the blob's, is from it."""
    drift: float
    """How far its size and aspect are from the first, in natural logarithms."""


class Shape:
    """Works on the arrays `template`, `lasting_template`, `first_template` and `first_shape`."""

    def __init__(self, options: ShapeOptions, viewer: Viewer) -> None:
        self.options, self._viewer = options, viewer
        places = (np.arange(SIDE) + 0.5) / SIDE - 0.5
        bell = np.exp(-0.5 * (2 * options.template_context * places / options.template_focus) ** 2)
        self._weights: Floats = np.outer(bell, bell).astype(np.float32)
        self._tuning = options.colour_share, options.tolerance, options.damping

    def start(self, frame: Frame, model: Arrays, box: Box) -> None:
        view = self._view(frame, model, box)
        template = np.zeros((SIDE, SIDE, CHANNELS), np.int8)
        blend(template, view.features, TEMPLATE_UNIT, 1.0)
        for name in "template", "lasting_template", "first_template":
            model[name] = template.copy()
        model["first_shape"] = np.array([*self._blob(view)[:4], *_log_shape(frame, box)])

    def fit(self, frame: Frame, model: Arrays, box: Box) -> Fit:
        """Move and resize `box` a part of the way to where the templates and colours put it."""
        options, view = self.options, self._view(frame, model, box)
        first, lasting, template = self._templates(model)
        first_likeness = likeness(view.features, first, self._weights)
        lasting_likeness = likeness(view.features, lasting, self._weights)
        # The first look has not drifted, so it counts for as long as it is still the object's.
        trust = options.first_share * max(first_likeness, 0) ** 2
        target = template + np.float32(trust) * (first - template)
        system = equations(view.features, target, self._weights, self._tuning)
        right, down, wider, taller = np.linalg.solve(system[:, :4], system[:, 4]).tolist()
        match = max(likeness(view.features, target, self._weights), 0.0) ** options.likeness_power
        grow = match * options.scale_gain * (wider + taller) / 2
        stretch = match * options.aspect_gain * (wider - taller) / 2

        x, y, width, height, contrast = self._blob(view)
        first_x, first_y, first_width, first_height, first_size, first_aspect = model[
            "first_shape"
        ].tolist()
        clarity = max(contrast, 0.0) ** options.blob_power
        wider, taller = log(width / first_width), log(height / first_height)
        grow += options.blob_scale_gain * clarity * (wider + taller) / 2
        stretch += options.blob_aspect_gain * clarity * (wider - taller) / 2
        strain = hypot(wider, taller, 2 * (x - first_x), 2 * (y - first_y))
        size, aspect = _log_shape(frame, box)
        grow += options.growth * (1 - match)
        grow += options.scale_pull * (first_size - size)
        stretch += options.aspect_pull * (first_aspect - aspect)
        right = options.place_gain * right + options.blob_place_gain * clarity * (x - first_x)
        down = options.place_gain * down + options.blob_place_gain * clarity * (y - first_y)

        (x, y), (across, along) = box.centre, self._extent(box)
        better = Box.around(
            x + _bounded(right) * across,
            y + _bounded(down) * along,
            resized(box.width, grow + stretch, frame.width),
            resized(box.height, grow - stretch, frame.height),
        )
        drift = hypot(first_size - size, 2 * (first_aspect - aspect))
        return Fit(better, first_likeness, lasting_likeness, contrast, strain, drift)

    def guess(self, frame: Frame, model: Arrays, box: Box, turn: int) -> Box | None:
        """`box` at a size and aspect that it may have drifted from."""
        first_size, first_aspect = model["first_shape"][-2:].tolist()
        size, aspect = _log_shape(frame, box)
        size = (first_size, size + 0.3, (size + first_size) / 2, size - 0.25, size)[turn % 5]
        width, height = exp(size + first_aspect), exp(size - first_aspect)
        other = Box.around(*box.centre, width * frame.width, height * frame.height)
        return other if other.overlap(box) < 0.85 else None

    def realign(self, frame: Frame, model: Arrays, box: Box) -> tuple[Box, float]:
        """`box` aligned with the first template alone, and how like that it was before."""
        features, first = self._view(frame, model, box).features, self._templates(model)[0]
        system = equations(features, first, self._weights, self._tuning)
        right, down, wider, taller = np.linalg.solve(system[:, :4], system[:, 4]).tolist()
        (x, y), (across, along) = box.centre, self._extent(box)
        better = Box.around(
            x + _bounded(right) * across,
            y + _bounded(down) * along,
            resized(box.width, wider, frame.width),
            resized(box.height, taller, frame.height),
        )
        return better, likeness(features, first, self._weights)

    def reset(self, frame: Frame, model: Arrays, box: Box) -> None:
        features = self._view(frame, model, box).features
        model["lasting_template"] = model["first_template"].copy()
        blend(model["lasting_template"], features, TEMPLATE_UNIT, 0.5)
        self.recall(model)

    def learn(self, frame: Frame, model: Arrays, box: Box, rate: float) -> None:
        """Move the template toward what `box` shows, by the share `rate` of its usual step."""
        features = self._view(frame, model, box).features
        blend(model["template"], features, TEMPLATE_UNIT, rate * self.options.template_rate)
        model.pop("_template_stack", None)

    def remember(self, model: Arrays) -> None:
        """Move the lasting template toward the template."""
        template = unpack(model["template"], TEMPLATE_UNIT)
        rate = self.options.lasting_template_rate
        blend(model["lasting_template"], template, TEMPLATE_UNIT, rate)
        model.pop("_template_stack", None)

    def recall(self, model: Arrays) -> None:
        """Drop what the template has learnt lately."""
        model["template"] = model["lasting_template"].copy()
        model.pop("_template_stack", None)

    def _templates(self, model: Arrays) -> Floats:
        """The first, the lasting, and a mixture of the lasting with the latest."""
        if "_template_stack" not in model:
            names = "first_template", "lasting_template", "template"
            stack = unpack(np.concatenate([model[name] for name in names]), TEMPLATE_UNIT)
            stack = stack.reshape(len(names), SIDE, SIDE, CHANNELS)
            stack[2] += np.float32(self.options.lasting_share) * (stack[1] - stack[2])
            model["_template_stack"] = stack
        return model["_template_stack"]

    def _extent(self, box: Box) -> tuple[float, float]:
        context = self.options.template_context
        return box.width * context, box.height * context

    def _view(self, frame: Frame, model: Arrays, box: Box) -> View:
        width, height = self._extent(box)
        step = width / SIDE, height / SIDE
        return self._viewer.view(frame, model, box.centre, step, (SIDE, SIDE))

    def _blob(self, view: View) -> tuple[float, float, float, float, float]:
        return blob(view.belongs, self.options.blob_least, 0.5 / self.options.template_context)


def _log_shape(frame: Frame, box: Box) -> tuple[float, float]:
    wider, taller = log(box.width / frame.width), log(box.height / frame.height)
    return (wider + taller) / 2, (wider - taller) / 2


def _bounded(change: float) -> float:
    return min(max(change, -_LARGEST_CHANGE), _LARGEST_CHANGE)


def resized(side: float, change: float, frame_side: int) -> float:
    """A side that the change takes past a limit stops there; one that was past it may stay."""
    least, most = min(side, _SMALLEST_SIDE), max(side, frame_side)
    return min(max(side * exp(_bounded(change)), least), most)
