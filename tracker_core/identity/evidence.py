"""What matched detections do to the tracks' numbers: their motion, and the belief in them.

A track's evidence, like a detection's strength, is in log-odds.
"""

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.identity import table as t
from tracker_core.identity.assignment import CROWDING, HIDDEN, LEAD, REPEAT, ROW
from tracker_core.identity.habits import learn_jitter, learn_order, noise, strength
from tracker_core.identity.motion import correct, reshaping
from tracker_core.numeric.jit import kernel

ENOUGH = 2.0
"""The evidence at which a track is reported. One detection that scores 0.89 gives it."""
AGREEMENT = 0.5
"""What a detection adds beyond its own strength, for being where the track was expected."""
REPETITION = 6.0
"""What it loses for lying wholly within another track."""
PATIENCE = 0.1
"""The share of its gain that it keeps even so: one that keeps coming is an object at last."""
MISS = 1.5
MOST_EVIDENCE = 8.0
HOPELESS = -4.0
WEAK_DOUBT, CROWDED_DOUBT, CONTESTED_DOUBT = 2.0, 2.0, 4.0
"""How much noisier a box is if weaker than its track's usual, covered, or as good for another."""
CONTESTED_WITHIN = 5.0
ODD_SHAPE = 4.0
"""The squared error in shape, in deviations, that halves the trust in a detection."""

_LEAST_SHAPE_VARIANCE = 1e-3


@kernel
def weigh(
    tracks: Doubles, boxes: Doubles, matches: Doubles, habits: Doubles, stride: int
) -> Doubles:
    """Apply a run that came `stride` frames after the previous one.

    Returns a row for each box: its track's row or -1, the track's x, y, width and height, evidence,
    confidence and visibility, and the box's crowding and `INDEX`.
    """
    outcomes = np.empty((len(boxes), 10))
    continued = 0
    for track in tracks:
        track[t.MISSES] += 1
    for column in range(len(boxes)):
        box, match, outcome = boxes[column], matches[column], outcomes[column]
        power = strength(habits, box[t.SCORE])
        if match[ROW] < 0:
            # Where the detector seldom runs, waiting for its next word costs many frames.
            evidence = power + min(np.log(stride), ENOUGH) - REPETITION * match[REPEAT]
            shown, real = box, 1 / (1 + np.exp(-evidence))
        else:
            shown = track = tracks[int(match[ROW])]
            continued += track[t.MISSES] == 1
            if track[t.FRAMES_UNSEEN] > 0:
                _measure(track, box, match, habits, power, stride)
            gain = power + AGREEMENT
            least = 0.0 if track[t.CONFIRMED] > 0 else min(gain, PATIENCE * gain)
            gain = max(gain - REPETITION * match[REPEAT] * (1 - track[t.CONFIRMED]), least)
            evidence = track[t.EVIDENCE] = min(track[t.EVIDENCE] + gain, MOST_EVIDENCE)
            real = 1.0 if track[t.DRAWN] > 0 else 1 / (1 + np.exp(-evidence))
            track[t.MISSES], track[t.KIND] = 0, max(track[t.KIND], box[t.KIND])
        outcome[0] = match[ROW]
        outcome[1] = shown[t.X] - shown[t.WIDTH] / 2
        outcome[2] = shown[t.Y] - shown[t.HEIGHT] / 2
        outcome[3], outcome[4], outcome[5] = shown[t.WIDTH], shown[t.HEIGHT], evidence
        outcome[6] = real / (1 + np.exp(min(-match[LEAD], 10.0)))
        outcome[7], outcome[8], outcome[9] = 1 - match[HIDDEN], match[CROWDING], box[t.INDEX]
    for track in tracks:
        if track[t.MISSES] > 0:
            track[t.EVIDENCE] = max(track[t.EVIDENCE] - MISS, HOPELESS)
    if len(tracks) > 0 and len(boxes) > 0:
        learn_order(habits, continued / len(boxes))
    return outcomes


@kernel
def _measure(
    track: Doubles, box: Doubles, match: Doubles, habits: Doubles, power: float, stride: int
) -> None:
    """Correct the track's motion, by less if the box is doubtful."""
    width, height = box[t.WIDTH], box[t.HEIGHT]
    if track[t.MISSES] == 1 and track[t.DETECTED_HEIGHT] > 0:
        taller, wider = reshaping(track[t.DETECTED_WIDTH], track[t.DETECTED_HEIGHT], width, height)
        learn_jitter(habits, taller, wider, track[t.WIDTH] / track[t.HEIGHT], stride)
    doubt = 1 + WEAK_DOUBT * max(track[t.USUAL_STRENGTH] - power, 0.0)
    doubt += CROWDED_DOUBT * match[CROWDING] + CONTESTED_DOUBT * (match[LEAD] < CONTESTED_WITHIN)
    # The box of a part, or of two objects, has an odd shape.
    usual = noise(habits, doubt)
    taller, wider = reshaping(track[t.WIDTH], track[t.HEIGHT], width, height)
    odd = taller**2 / (track[t.HEIGHT_VARIANCE] + usual[1] + _LEAST_SHAPE_VARIANCE)
    odd += wider**2 / (track[t.ASPECT_VARIANCE] + usual[2] + _LEAST_SHAPE_VARIANCE)
    correct(track, box[t.X], box[t.Y], width, height, noise(habits, doubt * (1 + odd / ODD_SHAPE)))
    track[t.DETECTED_WIDTH], track[t.DETECTED_HEIGHT] = width, height
    track[t.USUAL_STRENGTH] += 0.2 * (power - track[t.USUAL_STRENGTH])
