"""Moving every track on to the new frame, before anything is looked for."""

from tracker_core.boxes import scale
from tracker_core.identity.life import LOST_AFTER
from tracker_core.identity.step import Step
from tracker_core.scene.camera import camera_shift
from tracker_core.values import Box


def predict(step: Step, fixed_camera: bool) -> None:
    """Apply any change of resolution, the camera's motion, and each track's own."""
    ledger, camera = step.state.ledger, step.state.camera
    if ledger.size != step.size:
        _resize(step)
    right = down = 0.0
    if step.frame is None or fixed_camera:
        camera.clear()
    else:
        right, down = camera_shift(step.frame, camera)
    seconds = step.interval * ledger.clock.pace
    paused = step.interval > max(LOST_AFTER, 2 * ledger.clock.usual_interval)
    for record in ledger.records:
        if right or down:
            record.motion.x += right
            record.motion.y += down
            last = record.sighted
            record.sighted = Box(last.x + right, last.y + down, last.width, last.height)
        record.motion.predict(seconds, coasting=paused or record.status != "tracking")
        record.detection_index = None


def _resize(step: Step) -> None:
    ledger = step.state.ledger
    before, ledger.size = ledger.size or step.size, step.size
    factors = step.size[0] / before[0], step.size[1] / before[1]
    step.state.camera.clear()
    for record in ledger.records:
        record.motion.rescale(*factors)
        record.box, record.sighted = scale(record.box, *factors), scale(record.sighted, *factors)
        record.origin, record.detected = scale(record.origin, *factors), None
