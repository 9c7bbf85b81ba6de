"""What a detector's run does to the tracks: it corrects, starts, confirms and doubts them."""

from collections.abc import Sequence
from math import exp, hypot, log, sqrt
from typing import NamedTuple

import numpy as np

from tracker_core.identity import life, looks
from tracker_core.identity.assignment import Match, assign
from tracker_core.identity.record import Record
from tracker_core.identity.step import Step
from tracker_core.values import Detection

MOTION_LABEL = "motion"

# A track's evidence, like a detection's strength, is in log-odds.
CONFIRMED = 2.0
"""The evidence at which a track is reported. One detection that scores 0.89 is enough."""
AGREEMENT = 0.5
"""What a detection adds beyond its own strength, for being where the track was expected."""
REPETITION = 6.0
"""What it loses for lying wholly within another track."""
PATIENCE = 0.1
"""The share of its gain that a repeating detection keeps even so."""
MISS = 1.5
MOST_EVIDENCE = 8.0
HOPELESS = -4.0
MOST_MISSES = 2
"""The runs in a row that may miss a track that is not confirmed."""
STRONG, WEAKNESS_HANDICAP = 2.0, 0.5
"""A detection's scores in the assignment fall by this much for each unit of strength below that."""
WEAK_DOUBT, CROWDED_DOUBT, CONTESTED_DOUBT = 2.0, 2.0, 4.0
"""How much noisier a box is if weaker than its track's usual, covered, or as good for another."""
CONTESTED_WITHIN = 5.0
CLEAR_BELOW = 0.5
"""The crowding below which a box shows its own object, and is learnt."""
LEARN_EVERY = 0.099
"""Seconds between the detections that a track's look learns."""
LEAST_TRAVEL = 0.25
"""How far, in units of its size, a patch of change must move to be an object."""


class Candidate(NamedTuple):
    """A client's detection with its index, or the motion detector's with none."""

    number: int | None
    detection: Detection


def take(step: Step, candidates: Sequence[Candidate]) -> list[Record]:
    """Apply one run of a detector. Returns the tracks that it showed clear of others."""
    ledger, habits, frame = step.state.ledger, step.state.ledger.habits, step.frame
    earlier = list(ledger.records)
    step.stride = 1 if habits.last_run is None else step.moment.frame - habits.last_run
    habits.last_run = step.moment.frame

    clear, served = [], set()
    if candidates:
        detections = [candidate.detection for candidate in candidates]
        strengths = [_strength(detection.score) for detection in detections]
        handicaps = np.array([WEAKNESS_HANDICAP * max(STRONG - one, 0.0) for one in strengths])
        features = frame and np.array([looks.describe(frame, one.box) for one in detections])
        matches = assign(step, detections, features, handicaps)
        if earlier:
            continued = sum(not match.record.misses for match in matches if match.record)
            habits.learn_order(continued, len(matches))
        # New tracks come last: making room for one must not end a track that is about to return.
        for column, match in sorted(enumerate(matches), key=lambda pair: pair[1].record is None):
            record = _apply(step, candidates[column], strengths[column], match)
            if record is None:
                continue
            served.add(record.key)
            if match.crowding < CLEAR_BELOW or match.record is None:
                clear.append(record)
                if features is not None and life.look_is_due(step, record, LEARN_EVERY):
                    life.learn_look(step, record, features[column])

    for record in earlier:
        if record.key not in served:
            record.misses += 1
            record.evidence = max(record.evidence - MISS, HOPELESS)
            if record.id is None and (record.misses > MOST_MISSES or record.evidence <= HOPELESS):
                life.end(step.state, record)
    return clear


def _strength(score: float) -> float:
    score = min(max(score, 0.02), 0.98)
    return log(score / (1 - score))


def _apply(step: Step, candidate: Candidate, strength: float, match: Match) -> Record | None:
    index, detection = candidate
    record = match.record or _start(step, detection, strength, match)
    if record is None:
        return None
    if match.record and record.last is not step.moment:
        _correct(step, record, detection, strength, match)
    record.misses, record.detection_index = 0, index
    record.kind = record.kind or detection.label
    if record.label is None or (record.label == MOTION_LABEL and detection.label):
        record.label = MOTION_LABEL if index is None and not record.drawn else detection.label
    if record.evidence >= CONFIRMED and (index is not None or travel(record) >= LEAST_TRAVEL):
        life.confirm(step.state, record)
    if not (record.drawn and record.last is step.moment):
        real = 1.0 if record.drawn else 1 / (1 + exp(-record.evidence))
        ours = 1 / (1 + exp(min(match.contender - match.score, 10.0)))
        life.see(step, record, record.motion.box, real * ours, 1 - match.hidden)
    return record


def travel(record: Record) -> float:
    """How far a track is from where it started, in units of its size."""
    motion, (x, y) = record.motion, record.origin.centre
    return hypot(motion.x - x, motion.y - y) / sqrt(motion.width * motion.height)


def _start(step: Step, detection: Detection, strength: float, match: Match) -> Record | None:
    # Where the detector seldom runs, waiting for its next word costs many frames.
    evidence = strength + min(log(step.stride), CONFIRMED) - REPETITION * match.repeat
    if evidence < HOPELESS or not life.make_room(step):
        return None
    record = life.start(step.state, detection.box, step.moment, drawn=False)
    record.evidence, record.usual_strength = evidence, strength
    return record


def _correct(
    step: Step, record: Record, detection: Detection, strength: float, match: Match
) -> None:
    habits, motion = step.state.ledger.habits, record.motion
    errors = motion.errors(detection.box)
    if record.detected and not record.misses and step.stride == 1:
        before, box = record.detected, detection.box
        taller = log(box.height / before.height)
        wider = log(box.width / before.width) - taller
        habits.learn_jitter(taller, wider, motion.width / motion.height)
    doubt = 1 + WEAK_DOUBT * max(record.usual_strength - strength, 0.0)
    doubt += CROWDED_DOUBT * match.crowding
    doubt += CONTESTED_DOUBT * (match.contender > match.score - CONTESTED_WITHIN)
    motion.correct(errors, habits.noise_of(motion, errors, doubt))
    record.detected = detection.box
    record.usual_strength += 0.2 * (strength - record.usual_strength)

    gain = strength + AGREEMENT
    if record.id is None:
        # Even within another track, a strong detection that keeps coming is an object at last.
        gain = max(gain - REPETITION * match.repeat, min(gain, gain * PATIENCE))
    record.evidence = min(record.evidence + (max(gain, 0.0) if record.id else gain), MOST_EVIDENCE)
