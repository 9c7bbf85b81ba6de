"""Whose object it is when an engine leads two tracks to one place (Han et al., algorithm 2)."""

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.compiled import kernel
from tracker_core.engines.protocol import Sighting
from tracker_core.frame import Frame
from tracker_core.identity import looks
from tracker_core.identity.affinity import by_motion
from tracker_core.identity.recognition import add_looks
from tracker_core.identity.record import Record
from tracker_core.identity.step import Step
from tracker_core.identity.table import HEIGHT, WIDTH, as_rows, shared_area

DISPUTED = 0.5
"""The overlap above which two boxes may be on one object."""
CLEAR = 0.1
"""The overlap below which a box shows nothing of another's object."""
DECISIVE = 1.0
"""The lead in score by which a track keeps a disputed object to itself."""


def settle(step: Step, frame: Frame, sightings: dict[Record, Sighting]) -> set[Record]:
    """Remove the sightings that are another track's object. Returns those clear of all others."""
    followed = list(sightings)
    given = [r for r in step.state.ledger.records if r.last is step.moment and r.id]
    if len(followed) + len(given) < 2 or not followed:
        return set(followed)
    records = followed + given
    boxes = [sighting.box for sighting in sightings.values()] + [r.box for r in given]
    rows = as_rows(boxes)
    clear = set()
    for index, (nearest, overlap) in enumerate(_nearest(rows, len(followed)).tolist()):
        record, rival = records[index], records[int(nearest)]
        if overlap < CLEAR:
            clear.add(record)
        elif overlap > DISPUTED and (rival in sightings or nearest >= len(followed)):
            if nearest >= len(followed) and not record.drawn:
                del sightings[record]
                continue
            state, pair = step.state, [record.row, rival.row]
            scores = by_motion(state.table[pair], rows[index : index + 1], state.habits, step.area)
            known = state.looks.get(record.key), state.looks.get(rival.key)
            add_looks(known, looks.describe(frame, boxes[index])[None], scores)
            if scores[1, 0] - scores[0, 0] > DECISIVE:
                del sightings[record]
    return clear


@kernel
def _nearest(boxes: Doubles, count: int) -> Doubles:
    """(count, 2): for each of the first boxes, the other that overlaps it most, and by how much."""
    nearest = np.zeros((count, 2))
    for row in range(count):
        one = boxes[row]
        for column in range(len(boxes)):
            other = boxes[column]
            shared = shared_area(one, other)
            overlap = shared / (one[WIDTH] * one[HEIGHT] + other[WIDTH] * other[HEIGHT] - shared)
            if column != row and overlap > nearest[row, 1]:
                nearest[row, 0], nearest[row, 1] = column, overlap
    return nearest
