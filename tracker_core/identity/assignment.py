"""Which detection belongs to which track."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from tracker_core.identity import life
from tracker_core.identity.record import Record
from tracker_core.identity.step import Step
from tracker_core.values import Detection

LEAST_OVERLAP = 0.2
STARTING_SCORE = 0.5
NOISE = 0.1**2


def assign(step: Step, detections: dict[int, Detection]) -> list[Record]:
    """Correct tracks by their detections and start new ones. Returns the tracks that took one."""
    state, records, indices = step.state, list(step.state.ledger.records), list(detections)
    overlaps = np.array(
        [[r.motion.box.overlap(d.box) for d in detections.values()] for r in records]
    ).reshape(len(records), len(indices))
    rows, columns = linear_sum_assignment(overlaps, maximize=True)
    owners = {
        indices[column]: records[row]
        for row, column in zip(rows, columns, strict=True)
        if overlaps[row, column] > LEAST_OVERLAP
    }
    taken = []
    for index, detection in detections.items():
        record = owners.get(index)
        if record is None:
            if detection.score < STARTING_SCORE:
                continue
            record = life.start(state, detection.box, detection.label, step.moment, drawn=False)
            life.confirm(state, record)
        record.motion.correct(detection.box, NOISE)
        life.see(state, record, record.motion.box, detection.score, 1.0, step.moment)
        record.detection_index = index
        taken.append(record)
    return taken
