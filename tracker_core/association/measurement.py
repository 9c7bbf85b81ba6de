"""The measurement update: what matched detections do to their tracks' estimates."""

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Doubles, Record, Records
from tracker_core.association.noise import box_noise, learn_clutter, learn_jitter, score_logit
from tracker_core.association.options import EXISTENCE, MEASUREMENT
from tracker_core.numeric.jit import kernel
from tracker_core.tracks.estimate import CLIENT_SOURCE, travel
from tracker_core.tracks.motion import correct, reshaping


@kernel
def measure(
    tracks: Records,
    covered: NDArray[np.bool_],
    boxes: Records,
    matches: Records,
    noise: Record,
    source: int,
    stride: int,
) -> Doubles:
    """Apply a run that came `stride` frames after the previous one, and learn its noise.

    `covered` says which tracks the run has missed, unless they have a match.

    Returns a row for each box, about its track or the one that it would start: x, y, width and
    height, existence, confidence, age, and whether the box gave the track its place in this frame.
    """
    outcomes = np.empty((len(boxes), 8))
    continued, missed = 0, covered.copy()
    for column in range(len(boxes)):
        box, match, outcome = boxes[column], matches[column], outcomes[column]
        logit = score_logit(noise, box["score"])
        penalty = EXISTENCE.duplicate_penalty * match["duplication"]
        penalty += EXISTENCE.crowded_penalty * match["crowding"]
        if match["track"] < 0:
            # Where a client's detector seldom runs, waiting for its next run costs many frames.
            haste = min(np.log(stride), EXISTENCE.confirm_at) if source == CLIENT_SOURCE else 0.0
            existence = logit + haste - penalty
            x, y, width, height = box["x"], box["y"], box["width"], box["height"]
            real, age, placed = 1 / (1 + np.exp(-existence)), 0.0, True
        else:
            track = tracks[match["track"]]
            continued += track["misses"] == 0
            # A blob is only the part that moves, so a drawn track is left to its engine.
            is_left = track["drawn"] > 0 and _is_blob(box, source)
            age, placed = track["age"], not (is_left or _is_settled(track))
            if placed:
                _correct(track, box, match, noise, logit, stride)
            gain = logit + EXISTENCE.match_gain
            least = 0.0 if track["confirmed"] > 0 else min(gain, EXISTENCE.duplicate_share * gain)
            gain = max(gain - penalty * (1 - track["confirmed"]), least)
            existence = track["existence"] = min(track["existence"] + gain, EXISTENCE.most)
            x, y, width, height = track["x"], track["y"], track["width"], track["height"]
            real = 1.0 if track["drawn"] > 0 else 1 / (1 + np.exp(-existence))
            missed[match["track"]], track["misses"], track["seconds_unchecked"] = False, 0, 0
            track["anchored"] = logit >= EXISTENCE.anchor_logit and _may_anchor(track, box, source)
            if track["drawn"] == 0:
                track["source"] = max(track["source"], source)
        outcome[0], outcome[1] = x - width / 2, y - height / 2
        outcome[2], outcome[3], outcome[4] = width, height, existence
        outcome[5] = real / (1 + np.exp(min(-match["margin"], 10.0)))
        outcome[6], outcome[7] = age, placed
    for index in range(len(tracks)):
        if missed[index]:
            track = tracks[index]
            track["misses"], track["seconds_unchecked"] = track["misses"] + 1, 0
            track["existence"] = max(track["existence"] - EXISTENCE.miss_loss, EXISTENCE.least)
    if len(tracks) > 0 and len(boxes) > 0:
        learn_clutter(noise, continued / len(boxes))
    return outcomes


@kernel
def _is_settled(track: Record) -> bool:
    """Whether an operator or another run has given the track its box in this frame."""
    given = track["drawn"] > 0 or track["seconds_unchecked"] == 0
    return bool(track["frames_unseen"] == 0 and given)


@kernel
def _may_anchor(track: Record, box: Record, source: int) -> bool:
    """A blob of motion vouches for nothing, and a client's box only if its object came there."""
    if source == CLIENT_SOURCE:
        return travel(track) >= EXISTENCE.anchor_travel
    return not _is_blob(box, source)


@kernel
def _is_blob(box: Record, source: int) -> bool:
    """Whether a box is the motion detector's. A network's has a label."""
    return bool(source != CLIENT_SOURCE and box["label_code"] <= 0)


@kernel
def _correct(
    track: Record, box: Record, match: Record, noise: Record, logit: float, stride: int
) -> None:
    """Correct the track's Kalman filter, by less if the box is doubtful."""
    width, height = box["width"], box["height"]
    track["position_variance"] += track["drift_variance"]
    track["drift_variance"] = 0
    if track["misses"] == 0 and track["detected_height"] > 0:
        taller, wider = reshaping(track["detected_width"], track["detected_height"], width, height)
        learn_jitter(noise, taller, wider, track["width"] / track["height"], stride)
    contested = match["margin"] < MEASUREMENT.contested_margin
    scale = 1 + MEASUREMENT.weak_noise * max(track["mean_logit"] - logit, 0.0)
    scale += MEASUREMENT.crowded_noise * match["crowding"] + MEASUREMENT.contested_noise * contested
    # The box of a part, or of two objects, has an odd shape.
    usual, least = box_noise(noise, scale), MEASUREMENT.least_shape_variance
    taller, wider = reshaping(track["width"], track["height"], width, height)
    odd = taller**2 / (track["height_variance"] + usual[1] + least)
    odd += wider**2 / (track["aspect_variance"] + usual[2] + least)
    variances = box_noise(noise, scale * (1 + odd / MEASUREMENT.odd_shape))
    correct(track, box["x"], box["y"], width, height, variances)
    track["detected_width"], track["detected_height"] = width, height
    track["mean_logit"] += MEASUREMENT.logit_rate * (logit - track["mean_logit"])
