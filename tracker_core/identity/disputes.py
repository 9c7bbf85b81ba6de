"""Whose object it is when an engine leads two tracks to one place (Han et al., algorithm 2)."""

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.engines.protocol import Sighting
from tracker_core.frame import Frame
from tracker_core.identity import looks
from tracker_core.identity.affinity import by_motion
from tracker_core.identity.recognition import add_looks
from tracker_core.identity.record import Record
from tracker_core.identity.step import Step
from tracker_core.identity.table import HEIGHT, SEEN_X, SEEN_Y, WIDTH, as_rows, shared_area
from tracker_core.numeric.jit import kernel
from tracker_core.values import Box

DISPUTED = 0.35
"""The overlap above which two boxes are on one object."""
TAKEN = 0.3
"""The overlap with a track in view above which a lost track is not recognised."""
STRANGER = 0.075
"""One less the cosine with its look, above which a track among others is not found anew."""
UNMOVED = 0.6
"""The overlap with its last sighting above which a track that turns up has stayed there."""
CLEAR = 0.1
"""The overlap below which a box shows nothing of another's object."""
MATCH_WEIGHT = 4.0
"""What the engine's `match` adds to a claim."""
DECISIVE = 1.0
"""The lead by which a missed track's claim keeps a lost one from an object."""


def settle(step: Step, frame: Frame, sightings: dict[Record, Sighting]) -> set[Record]:
    """Remove the sightings that are another track's object. Returns those clear of all others."""
    records = step.state.ledger.records
    if len(records) < 2 or not sightings:
        return set(sightings)
    boxes = {record: sighting.box for record, sighting in sightings.items()}
    boxes |= {record: record.box for record in records if record.last is step.moment and record.id}
    claimants, clear, beaten = list(boxes), set(), set()
    nearest = _nearest(as_rows(list(boxes.values())), len(sightings)).tolist()
    for (record, sighting), (index, overlap) in zip(sightings.items(), nearest, strict=True):
        rival = claimants[int(index)]
        if sighting.jumped or record.status == "lost":
            missed = [one for one in records if one.id and one not in boxes]
            if overlap > TAKEN or _is_anothers(step, frame, record, missed, sighting.box):
                beaten.add(record)
        elif (
            overlap > DISPUTED
            and rival not in beaten
            and _yields(step, frame, record, rival, sightings)
        ):
            beaten.add(record)
        if overlap < CLEAR:
            clear.add(record)
    for record in beaten:
        del sightings[record]
    return clear


def _is_anothers(step: Step, frame: Frame, record: Record, missed: list[Record], box: Box) -> bool:
    """Whether what a search has turned up is unlike the track, or suits a missed track better."""
    # Where it was last seen, a change of look is more likely the light's doing.
    track = step.state.table[record.row]
    last = Box.around(track[SEEN_X], track[SEEN_Y], track[WIDTH], track[HEIGHT])
    if record.key in step.state.looks and box.overlap(last) < UNMOVED:
        likeness = looks.expected(step.state.looks[record.key]) @ looks.describe(frame, box)
        if 1 - likeness > STRANGER:
            return True
    claims = _claims(step, frame, [record, *missed], box)
    return bool(claims[1:].max(initial=-np.inf) > max(claims[0] + DECISIVE, 0))


def _yields(
    step: Step, frame: Frame, record: Record, rival: Record, sightings: dict[Record, Sighting]
) -> bool:
    """Whether `record` must leave the object that both have followed to `rival`."""
    if record.twinned and rival.twinned:
        return False
    if rival not in sightings:
        return not record.drawn or not rival.drawn or record.regained is not None
    if sightings[rival].jumped or rival.status == "lost":
        return False
    # A client who draws a new box says that its object is none of those that were lost before.
    for one, other in (record, rival), (rival, record):
        if other.drawn and one.regained is not None and one.regained < other.first.time:
            return one is record
    ours, theirs = _claims(step, frame, [record, rival], sightings[record].box)
    surer = sightings[rival].match - sightings[record].match
    return bool(theirs - ours + MATCH_WEIGHT * surer > 0)


def _claims(step: Step, frame: Frame, records: list[Record], box: Box) -> Doubles:
    """How well `box` suits each track, by motion and AdaSRA."""
    state = step.state
    tracks = state.table[[record.row for record in records]]
    scores = by_motion(tracks, as_rows([box]), state.habits, step.area)
    known = [state.looks.get(record.key) for record in records]
    add_looks(known, looks.describe(frame, box)[None], scores)
    return scores[:, 0]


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
