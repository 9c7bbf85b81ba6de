"""Duplicate suppression: whose object it is when an engine takes two tracks to one place."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tracker_core.appearance.protocol import Appearance
from tracker_core.arrays import Doubles, Record, Records
from tracker_core.association.affinity import motion_affinity
from tracker_core.association.options import DUPLICATES
from tracker_core.detectors.protocol import unlabelled
from tracker_core.frame import Frame
from tracker_core.numeric.jit import kernel
from tracker_core.tracks.estimate import shared_area
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box


class Claim(Protocol):
    """What matters here of an engine's sighting."""

    @property
    def box(self) -> Box: ...
    @property
    def match(self) -> float: ...
    @property
    def jumped(self) -> bool: ...


@dataclass(frozen=True, slots=True)
class DuplicateSuppression:
    """Decides between the claims that tracks make in one frame."""

    frame: Frame
    tracks: TrackSet
    claims: Mapping[Tracklet, Claim]
    appearance: Appearance
    noise_model: Record

    def accepted(self) -> dict[Tracklet, bool]:
        """The tracks whose claims stand, each with whether its box is clear of all others."""
        if len(self.tracks) < 2 or not self.claims:
            return dict.fromkeys(self.claims, True)
        boxes = {track: claim.box for track, claim in self.claims.items()}
        boxes |= {track: track.box for track in self.tracks if track.id and track.seen_now}
        claimants, accepted, beaten = list(boxes), {}, set()
        nearest = _nearest(unlabelled(list(boxes.values())), len(self.claims)).tolist()
        for (track, claim), (index, overlap) in zip(self.claims.items(), nearest, strict=True):
            rival = claimants[int(index)]
            if claim.jumped or track.status == "lost":
                missed = [one for one in self.tracks if one.id and one not in boxes]
                loses = overlap > DUPLICATES.taken_overlap or self._is_anothers(track, missed)
            else:
                contested = overlap > DUPLICATES.duplicate_overlap and rival not in beaten
                loses = contested and self._yields(track, rival)
            if loses:
                beaten.add(track)
            else:
                accepted[track] = overlap < DUPLICATES.clear_overlap
        return accepted

    def _is_anothers(self, track: Tracklet, missed: list[Tracklet]) -> bool:
        """Whether what a search has turned up is unlike the track, or suits a missed one better."""
        box = self.claims[track].box
        # Where it was last seen, a change of appearance is more likely the light's doing.
        moved = box.overlap(track.last_seen_box) < DUPLICATES.unmoved_overlap
        if moved and self.appearance.knows(track.key):
            feature = self.appearance.describe(self.frame, box)
            if self.appearance.distance(track.key, feature) > DUPLICATES.stranger_distance:
                return True
        ours, *theirs = self._affinities([track, *missed], box)
        return bool(max(theirs, default=-np.inf) > max(ours + DUPLICATES.decisive_margin, 0))

    def _yields(self, track: Tracklet, rival: Tracklet) -> bool:
        """Whether `track` must leave the object that both have followed to `rival`."""
        claims = self.claims
        if track.may_overlap and rival.may_overlap:
            return False
        if rival not in claims:
            return not track.drawn or not rival.drawn or track.lost_at is not None
        if claims[rival].jumped or rival.status == "lost":
            return False
        # A client who draws a new box says that its object is none of those that were lost before.
        for one, other in (track, rival), (rival, track):
            if other.drawn and one.lost_at is not None and one.lost_at < other.first_seen.time:
                return one is track
        ours, theirs = self._affinities([track, rival], claims[track].box)
        surer = claims[rival].match - claims[track].match
        return bool(theirs - ours + DUPLICATES.match_weight * surer > 0)

    def _affinities(self, tracks: list[Tracklet], box: Box) -> Doubles:
        """How well `box` suits each track, by motion and appearance."""
        frame, appearance = self.frame, self.appearance
        estimates, area = self.tracks.estimates_of(tracks), float(frame.width * frame.height)
        affinity = motion_affinity(
            estimates, unlabelled([box]), self.noise_model, area, appearance.most_affinity
        )
        features = appearance.describe(frame, box)[None]
        return appearance.rescore([track.key for track in tracks], features, affinity)[:, 0]


@kernel
def _nearest(boxes: Records, count: int) -> Doubles:
    """(count, 2): for each of the first boxes, the other that overlaps it most, and by how much."""
    nearest = np.zeros((count, 2))
    for row in range(count):
        one = boxes[row]
        for column in range(len(boxes)):
            other = boxes[column]
            shared = shared_area(one, other)
            areas = one["width"] * one["height"] + other["width"] * other["height"]
            if column != row and shared / (areas - shared) > nearest[row, 1]:
                nearest[row, 0], nearest[row, 1] = column, shared / (areas - shared)
    return nearest
