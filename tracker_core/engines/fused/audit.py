"""Undoing drift in size, which nothing that keeps learning can notice, with the first frame."""

from tracker_core.arrays import Arrays
from tracker_core.engines.fused.changes import log_shape, shaped
from tracker_core.engines.fused.filters import CLOSE
from tracker_core.engines.fused.inspector import Inspector
from tracker_core.engines.fused.options import ShapeOptions
from tracker_core.engines.fused.shape import Fit
from tracker_core.frame import Frame
from tracker_core.values import Box

_BEYOND_HOPE = 0.85
"""A likeness to the first frame that no drifted object reaches."""
_DIFFERENT = 0.8
"""The overlap with the followed box below which another is worth a change."""
_GROWTH = 0.28
_SLACKS = 0.15, 0.07, 0.0
"""How far short of the needed likeness a guess may be before each step of alignment."""


def audit(
    frame: Frame, model: Arrays, inspector: Inspector, options: ShapeOptions, fit: Fit, turn: int
) -> Box | None:
    """A box near `fit` that is much more like the first frame's, if this turn's guess is one."""
    needed = max(options.audit_above, fit.first_likeness + options.audit_margin)
    (size, _), (first_size, aspect) = log_shape(frame, fit.box), model["first_shape"].tolist()
    sizes = first_size, size + _GROWTH, (size + first_size) / 2, size - _GROWTH, size
    box = shaped(frame, fit.box, sizes[turn % len(sizes)], aspect)
    if needed > _BEYOND_HOPE or box.overlap(fit.box) > _DIFFERENT:
        return None
    window = inspector.filters.scan(frame, model, box, CLOSE, "first_filter")
    box = inspector.filters.leads(window, window.scores)[0].box
    for slack in _SLACKS:
        box, likeness = inspector.shape.realign(frame, model, box)
        if likeness < needed - slack:
            return None
    return box if box.overlap(fit.box) < _DIFFERENT else None
