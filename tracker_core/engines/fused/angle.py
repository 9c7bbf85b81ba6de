"""Estimating an object's rotation in the picture's plane, by trying its template turned."""

from math import copysign, remainder, tau

from tracker_core.engines.fused.candidates import Evaluator
from tracker_core.engines.fused.model import FusedModel
from tracker_core.engines.fused.search_state import SearchState
from tracker_core.features.rotation import rotated
from tracker_core.frame import Frame
from tracker_core.numeric.peaks import vertex
from tracker_core.values import Box


def update_angle[Model: FusedModel](
    frame: Frame, model: Model, evaluator: Evaluator[Model], state: SearchState, box: Box
) -> None:
    """Move the angle in `state` toward that of the object in `box` of the upright `frame`.

    A walker's limbs or an occluder make a turn look better now and then, so an upright object
    turns only after several frames have agreed.
    """
    options, angle, step = evaluator.options, state.angle, evaluator.options.rotation_step
    if not step:
        return
    turns = [rotated(frame, at) for at in (angle - step, angle, angle + step)]
    less, own, more = evaluator.refiner.long_term_similarities(
        turns, model.colours, model.templates, box
    )
    if max(less, own, more) < options.rotation_similarity:
        return
    gain = max(less, more, own) - own
    if angle:
        angle += copysign(step, more - less) if gain else step * vertex(less, own, more, 0.5)
    else:
        state.turn_evidence += options.rotation_rate * (
            copysign(gain, more - less) - state.turn_evidence
        )
        if abs(state.turn_evidence) > options.rotation_margin:
            angle, state.turn_evidence = copysign(step, state.turn_evidence), 0.0
    angle = remainder(angle, tau)
    state.angle = angle if abs(angle) > step / 2 else 0.0
