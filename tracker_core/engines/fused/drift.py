"""Correcting drift in scale against the first frame. A model that keeps learning cannot see it."""

from tracker_core.engines.fused.box_change import log_shape, shaped
from tracker_core.engines.fused.candidates import Evaluator
from tracker_core.engines.fused.filter import CLOSE
from tracker_core.engines.fused.model import FusedModel
from tracker_core.engines.fused.refine import Refinement
from tracker_core.frame import Frame
from tracker_core.values import Box


def correct_drift[Model: FusedModel](
    frame: Frame, model: Model, evaluator: Evaluator[Model], followed: Refinement, attempt: int
) -> Box | None:
    """A box near `followed` that is much more like the first frame's. Each attempt has a scale."""
    options, colours = evaluator.options, model.colours
    needed = max(options.drift_similarity, followed.first_similarity + options.drift_margin)
    (scale, _), step = log_shape(frame, followed.box), options.drift_scale_step
    first_scale, first_aspect = model.templates.first_shape.tolist()
    scales = first_scale, scale + step, (scale + first_scale) / 2, scale - step, scale
    box = shaped(frame, followed.box, scales[attempt % len(scales)], first_aspect)
    if needed > options.drift_ceiling or box.overlap(followed.box) > options.drift_overlap:
        return None
    seen = evaluator.filter.scan(frame, colours, model.filters.first, box, CLOSE)
    box = evaluator.filter.peaks(seen, seen.responses)[0].box
    for slack in options.DRIFT_SLACKS:
        box, similarity = evaluator.refiner.align_with_first(frame, colours, model.templates, box)
        if similarity < needed - slack:
            return None
    return box if box.overlap(followed.box) < options.drift_overlap else None
