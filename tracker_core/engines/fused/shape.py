"""The object's exact place, size and aspect, from its templates and the blob of its colours."""

from dataclasses import dataclass
from math import hypot, log

import numpy as np

from tracker_core.arrays import Arrays, Floats
from tracker_core.engines.fused.alignment import align, blob, likeness
from tracker_core.engines.fused.changes import Change, changed, log_shape, need
from tracker_core.engines.fused.grids import TEMPLATE_UNIT, blend, unpack
from tracker_core.engines.fused.options import ShapeOptions
from tracker_core.engines.fused.views import View, Viewer
from tracker_core.features.cells import CHANNELS
from tracker_core.frame import Frame
from tracker_core.values import Box

SIDE = 16
"""Cells along each side of a template."""

_TEMPLATES = "first_template", "lasting_template", "template"


@dataclass(frozen=True, slots=True)
class Fit:
    """A better box, and how well the one that it was found from matches the object."""

    box: Box
    first_likeness: float
    lasting_likeness: float
    contrast: float
    """How much more the box's colours belong to the object than those around it."""
    kinship: float
    """How like the object's its histogram is."""
    strain: float
    """How far another estimate of the box, here the blob's, is from it."""
    drift: float
    """How far its size and aspect are from the first, in natural logarithms."""


class Shape:
    """Works on the arrays `template`, `lasting_template`, `first_template`, `first_shape` and
    `first_blob`."""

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
        for name in _TEMPLATES:
            model[name] = template.copy()
        model["first_shape"] = np.array(log_shape(frame, box))
        model["first_blob"] = np.array(self._blob(view)[:4])

    def fit(self, frame: Frame, model: Arrays, box: Box) -> Fit:
        """Move and resize `box` a part of the way to where the templates and colours put it."""
        options, view = self.options, self._view(frame, model, box)
        first, lasting, template = self._templates(model)
        first_likeness = likeness(view.features, first, self._weights)
        # The first look has not drifted, so it counts for as long as it is still the object's.
        trust = np.float32(options.first_share * max(first_likeness, 0) ** 2)
        target = template + trust * (first - template)
        match = max(likeness(view.features, target, self._weights), 0.0)
        aligned = self._align(view, target).times(
            options.place_gain, match * options.scale_gain, match * options.aspect_gain
        )

        x, y, width, height, contrast = self._blob(view)
        first_x, first_y, first_width, first_height = model["first_blob"].tolist()
        context, clarity = options.template_context, max(contrast, 0.0) ** options.blob_power
        clarity *= need(match, options.blob_need)
        offset = context * (x - first_x), context * (y - first_y)
        pulled = Change.of(*offset, log(width / first_width), log(height / first_height))
        coloured = pulled.times(
            clarity * options.blob_place_gain,
            clarity * options.blob_scale_gain,
            clarity * options.blob_aspect_gain,
        )

        size, aspect = log_shape(frame, box)
        first_size, first_aspect = model["first_shape"].tolist()
        back = Change(0.0, 0.0, first_size - size, first_aspect - aspect)
        # Alignment shrinks a box onto whatever part of a changing object has changed least.
        swell = Change(0.0, 0.0, options.swelling * (1 - match), 0.0)
        homing = back.times(0.0, options.scale_pull, options.aspect_pull)
        return Fit(
            changed(frame, box, aligned, coloured, homing, swell),
            first_likeness,
            likeness(view.features, lasting, self._weights),
            contrast,
            self._viewer.kinship(model, view, box),
            hypot(*pulled),
            hypot(*back),
        )

    def realign(self, frame: Frame, model: Arrays, box: Box) -> tuple[Box, float]:
        """`box` aligned with the first template alone, and how like that it was before."""
        view, first = self._view(frame, model, box), self._templates(model)[0]
        better = changed(frame, box, self._align(view, first))
        return better, likeness(view.features, first, self._weights)

    def learn(self, frame: Frame, model: Arrays, box: Box, rate: float) -> None:
        """Move the template toward what `box` shows, by the share `rate` of its usual step."""
        features = self._view(frame, model, box).features
        _blend(model, "template", features, rate * self.options.template_rate)

    def remember(self, model: Arrays) -> None:
        """Move the lasting template toward the template."""
        template = unpack(model["template"], TEMPLATE_UNIT)
        _blend(model, "lasting_template", template, self.options.lasting_template_rate)

    def recall(self, model: Arrays) -> None:
        """Drop what the template has learnt lately."""
        _blend(model, "template", unpack(model["lasting_template"], TEMPLATE_UNIT), 1.0)

    def restart(self, frame: Frame, model: Arrays, box: Box) -> None:
        """Drop all that was learnt since the first frame, but for what `box` shows."""
        features = (self._view(frame, model, box).features + self._templates(model)[0]) / 2
        for name in "template", "lasting_template":
            _blend(model, name, features, 1.0)

    def _templates(self, model: Arrays) -> Floats:
        """The first, the lasting, and a mixture of the lasting with the latest."""
        if "_template_stack" not in model:
            stack = unpack(np.concatenate([model[name] for name in _TEMPLATES]), TEMPLATE_UNIT)
            stack = stack.reshape(len(_TEMPLATES), SIDE, SIDE, CHANNELS)
            stack[2] += np.float32(self.options.lasting_share) * (stack[1] - stack[2])
            model["_template_stack"] = stack
        return model["_template_stack"]

    def _view(self, frame: Frame, model: Arrays, box: Box) -> View:
        share = self.options.template_context / SIDE
        step = box.width * share, box.height * share
        return self._viewer.view(frame, model, box.centre, step, (SIDE, SIDE))

    def _align(self, view: View, template: Floats) -> Change:
        right, down, wider, taller = align(view.features, template, self._weights, self._tuning)
        context = self.options.template_context
        return Change.of(context * right, context * down, wider, taller)

    def _blob(self, view: View) -> tuple[float, float, float, float, float]:
        return blob(view.belongs, self.options.blob_least, 0.5 / self.options.template_context)


def _blend(model: Arrays, name: str, features: Floats, rate: float) -> None:
    blend(model[name], features, TEMPLATE_UNIT, rate)
    model.pop("_template_stack", None)
