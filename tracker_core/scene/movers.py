"""The motion detector: what differs from the background, as detections."""

import numpy as np

from tracker_core.frame import Frame
from tracker_core.geometry import scale
from tracker_core.identity.step import Step
from tracker_core.identity.table import Found, as_rows, box_of, travel
from tracker_core.scene import patches
from tracker_core.scene.background import Background
from tracker_core.values import Box

SCORE = 0.8
SETTLES_AFTER = 3.0
"""Seconds after which a patch that has not moved becomes background."""
ARRIVED = 1.0
"""An object that has come this far, in units of its size, is kept however long it stops."""


def detect(step: Step, frame: Frame, known: Found | None) -> Found:
    """The `known` detections, and what else moves, or has moved and stopped."""
    records, table = step.state.ledger.records, step.state.table
    background = Background(frame, step.state.background)
    across, down = background.width / frame.width, background.height / frame.height
    present = [record for record in records if record.id and record.status != "lost"]
    expected = [scale(box_of(table[record.row]), across, down) for record in present]
    keep = [
        Box(box.x - 2, box.y - 2, box.width + 4, box.height + 4)
        for record, box in zip(present, expected, strict=True)
        if record.drawn or travel(table[record.row]) >= ARRIVED
    ]
    mask = background.foreground(keep)
    for record in records:
        if record.id is None and step.moment.time - record.first.time > SETTLES_AFTER:
            background.absorb(scale(box_of(table[record.row]), across, down))

    known = known or Found(as_rows([]), [])
    taken = [scale(box_of(row), across, down) for row in known.rows]
    boxes = [scale(box, 1 / across, 1 / down) for box in patches.objects(mask, expected, taken)]
    return Found(np.concatenate([known.rows, as_rows(boxes, SCORE)]), known.labels)
