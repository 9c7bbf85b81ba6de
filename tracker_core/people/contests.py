"""The embedder's say on the detections that motion and HOGC leave open."""

import numpy as np

from tracker_core.arrays import Doubles, Records
from tracker_core.people.options import CONTESTS
from tracker_core.people.profiles import Profiles
from tracker_core.people.signatures import describe
from tracker_core.timestep import Timestep
from tracker_core.tracks.estimate import box_of
from tracker_core.tracks.track_set import TrackSet


def settle_contests(
    step: Timestep, tracks: TrackSet, profiles: Profiles, boxes: Records, affinity: Doubles
) -> Doubles:
    """The (tracks, boxes) `affinity`, less what signatures say against a pair.

    A box is embedded if two people contend for it or one would return by it, the closest call
    first, while the session's budget lasts.
    """
    if not (step.frame and len(boxes) and profiles.can_spend(step, CONTESTS.overdraft_seconds)):
        return affinity
    known = {row: one for row, track in enumerate(tracks) if (one := profiles.embedded(track))}
    if not (rows := list(known)):
        return affinity
    ours = affinity[rows]
    best = ours.max(axis=0)
    contends = (ours > 0) & (ours > best - CONTESTS.margin)
    returns = tracks.estimates["seconds_unseen"][rows] * step.pace >= CONTESTS.return_seconds
    is_return = returns[ours.argmax(axis=0)] & (best > 0)
    leads = best - np.sort(ours, axis=0)[-2] if len(rows) > 1 else best
    columns = np.flatnonzero((contends.sum(axis=0) > 1) | is_return)
    settled = affinity.copy()
    for column in sorted(columns.tolist(), key=lambda one: (not is_return[one], leads[one])):
        if not profiles.can_spend(step, CONTESTS.overdraft_seconds):
            break
        profiles.spend(step)
        rivals = np.flatnonzero(ours[:, column] > 0)
        view = describe(
            step.frame, box_of(boxes[column]), profiles.weights.embedder(step.moment.time)
        )
        cosines = np.array([known[rows[one]].likeness(view) for one in rivals])
        # In a crowd a box is like nobody, so a track in view loses only to a rival.
        needed = np.maximum(cosines.max(), CONTESTS.return_cosine * returns[rivals])
        losses = np.minimum(CONTESTS.weight * (needed - cosines), CONTESTS.most_loss)
        settled[np.take(rows, rivals), column] -= losses
    return settled
