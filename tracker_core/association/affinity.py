"""How well each box suits each track, in log-odds: by place and shape, then by appearance."""

import numpy as np

from tracker_core.arrays import Doubles, Record, Records
from tracker_core.association.noise import score_logit
from tracker_core.association.options import AFFINITY
from tracker_core.numeric.jit import kernel
from tracker_core.tracks.estimate import is_long_unseen
from tracker_core.tracks.motion import reshaping

NEVER = -1e3
"""The affinity of a pair that cannot match."""

_TAILS = AFFINITY.degrees_of_freedom
_POWER = (_TAILS + 2) / 2


@kernel
def motion_affinity(
    tracks: Records, boxes: Records, noise: Record, area: float, most_added: float
) -> Doubles:
    """(tracks, boxes) affinities in a frame of this `area`.

    A pair that `most_added` for appearance could not lift above 0 is not worked out.
    """
    affinity = np.empty((len(tracks), len(boxes)))
    penalties = np.empty(len(boxes))
    for column in range(len(boxes)):
        weakness = AFFINITY.strong_logit - score_logit(noise, boxes[column]["score"])
        penalties[column] = AFFINITY.weakness_penalty * max(weakness, 0.0)
    clutter = min(noise["clutter_rate"], AFFINITY.most_clutter) + AFFINITY.least_clutter
    continuing = AFFINITY.continuing - AFFINITY.clutter_weight * np.log(clutter)
    for row in range(len(tracks)):
        track = tracks[row]
        width, height = track["width"], track["height"]
        prior, far, other_label = continuing, NEVER, AFFINITY.other_label
        if track["misses"] > 0 or (track["drawn"] > 0 and track["frames_unseen"] > 1):
            prior = AFFINITY.returning - AFFINITY.staleness * np.log(1 + track["seconds_unseen"])
        if is_long_unseen(track):
            places = area / (2 * np.pi * AFFINITY.neutral_variance * width * height)
            far, other_label = AFFINITY.anywhere - np.log(places), AFFINITY.other_label_if_lost
        variance = track["position_variance"] + track["drift_variance"]
        variance += AFFINITY.position_slack + noise["position"]
        height_variance = track["height_variance"] + AFFINITY.height_slack + noise["height"]
        aspect_variance = track["aspect_variance"] + AFFINITY.aspect_slack + noise["aspect"]
        sharpness, gate = np.log(AFFINITY.neutral_variance / variance), np.inf
        if prior + far < -most_added:
            gate = _TAILS * np.exp((prior + sharpness + most_added) / _POWER)
        for column in range(len(boxes)):
            box = boxes[column]
            apart = (box["x"] - track["x"]) ** 2 + (box["y"] - track["y"]) ** 2
            apart /= variance * np.sqrt(width * height * box["width"] * box["height"])
            affinity[row, column] = NEVER
            if apart <= gate:
                taller, wider = reshaping(width, height, box["width"], box["height"])
                odd = taller**2 / height_variance + wider**2 / aspect_variance
                place = max(sharpness - _POWER * np.log(1 + apart / _TAILS), far)
                shape = -_POWER * np.log(1 + odd / _TAILS)
                affinity[row, column] = prior + place + shape - penalties[column]
                if not labels_agree(track, box):
                    affinity[row, column] -= other_label
    return affinity


@kernel
def labels_agree(track: Record, box: Record) -> bool:
    """Whether a track and a detection have the same label, or one has none."""
    ours, theirs = track["label_code"], box["label_code"]
    return bool(ours == theirs or ours == 0 or theirs == 0)
