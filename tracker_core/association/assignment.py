"""One optimal assignment of a run's detections to the tracks."""

import numpy as np

from tracker_core.arrays import Doubles, Integers, Records
from tracker_core.association.affinity import NEVER, labels_agree
from tracker_core.association.options import ASSIGNMENT
from tracker_core.numeric.assignment import best_columns
from tracker_core.numeric.jit import kernel
from tracker_core.tracks.estimate import is_long_unseen, shared_area

MATCH = np.dtype(
    [
        # The index of the detection's track, or -1.
        ("track", "i8"),
        # Its affinity over the best of the confirmed tracks that got no detection.
        ("margin", "f8"),
        # The largest share of the box that another confirmed track covers.
        ("crowding", "f8"),
        # The same among tracks in front of it: those that reach lower in the picture.
        ("occlusion", "f8"),
        # How far it repeats, from 0 to 1, an object of its label that is already accounted for.
        ("duplication", "f8"),
    ]
)


def assign(tracks: Records, boxes: Records, affinity: Doubles) -> Records:
    """A `MATCH` for each box. Takes young tracks' penalties off `affinity`."""
    matches = np.zeros(len(boxes), MATCH)
    _assign(tracks, boxes, affinity, matches)
    return matches


@kernel
def _assign(tracks: Records, boxes: Records, affinity: Doubles, matches: Records) -> None:
    _penalise_youth(tracks, affinity)
    _describe(tracks, boxes, affinity, best_columns(affinity), matches)


@kernel
def _penalise_youth(tracks: Records, affinity: Doubles) -> None:
    for row in range(len(tracks)):
        track, penalty = tracks[row], 0.0
        if track["drawn"] == 0:
            penalty = max(ASSIGNMENT.youth_penalty - (track["age"] - track["seconds_unseen"]), 0.0)
            penalty += ASSIGNMENT.tentative_penalty * (1 - track["confirmed"])
        for column in range(affinity.shape[1]):
            score = affinity[row, column]
            kept = ASSIGNMENT.kept_share * score if score > 0 and track["misses"] == 0 else NEVER
            affinity[row, column] = max(score - penalty, kept)


@kernel
def _describe(
    tracks: Records, boxes: Records, affinity: Doubles, columns: Integers, matches: Records
) -> None:
    for match in matches:
        match["track"], match["margin"] = -1, -NEVER
    for row in range(len(tracks)):
        if columns[row] >= 0:
            matches[columns[row]]["track"] = row
    for row in range(len(tracks)):
        track, matched = tracks[row], columns[row] >= 0
        if track["confirmed"] == 0:
            continue
        accounted_for = matched or (track["drawn"] > 0 and track["frames_unseen"] <= 1)
        for column in range(len(boxes)):
            match, box = matches[column], boxes[column]
            if match["track"] == row:
                continue
            if not matched and match["track"] >= 0:
                margin = affinity[match["track"], column] - affinity[row, column]
                match["margin"] = min(match["margin"], margin)
            shared = shared_area(track, box)
            if shared == 0 or is_long_unseen(track):
                continue
            share = shared / (box["width"] * box["height"])
            match["crowding"] = max(match["crowding"], share)
            if track["y"] + track["height"] / 2 > box["y"] + box["height"] / 2:
                match["occlusion"] = max(match["occlusion"], share)
            if accounted_for and labels_agree(track, box):
                # A small object in front of a far larger one is no part of it.
                part = shared / ASSIGNMENT.part_share / (track["width"] * track["height"])
                match["duplication"] = max(match["duplication"], min(share, part))
