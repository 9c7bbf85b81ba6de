"""Moving every track on to the new frame, before anything is looked for."""

from tracker_core.features.camera_motion import camera_shift
from tracker_core.geometry import scale
from tracker_core.identity import motion
from tracker_core.identity.step import Step
from tracker_core.identity.table import ACROSS, DOWN, LOST_AFTER, UNSEEN


def predict(step: Step, fixed_camera: bool) -> None:
    """Apply any change of resolution, the camera's motion, and each track's own."""
    state, clock = step.state, step.state.ledger.clock
    if state.ledger.size != step.size:
        _resize(step)
    right = down = 0.0
    if step.frame is None or fixed_camera:
        state.camera.clear()
    else:
        right, down = camera_shift(step.frame, state.camera)
    patience = max(LOST_AFTER, 2 * clock.usual_interval)
    motion.predict(state.table, step.interval, clock.pace, patience, right, down)
    for record in state.ledger.records:
        record.detection_index = None
        if record.awaited:
            # It may have been added at the very end of a pause, which must not age it.
            record.last.time += step.interval
            state.table[record.row, UNSEEN] -= step.interval
            record.awaited = False


def _resize(step: Step) -> None:
    state, ledger = step.state, step.state.ledger
    before, ledger.size = ledger.size or step.size, step.size
    across, down = step.size[0] / before[0], step.size[1] / before[1]
    state.camera.clear()
    state.lost.clear()
    state.table[:, ACROSS] *= across
    state.table[:, DOWN] *= down
    for record in ledger.records:
        record.box = scale(record.box, across, down)
