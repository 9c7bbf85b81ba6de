"""Which views of a track are worth a signature."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.people.options import VIEWS
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box, Size, shared_length


class Crowd:
    """The tracks in view in one frame, which may hide each other."""

    def __init__(self, tracks: TrackSet, size: Size) -> None:
        self._tracks, self._size = tracks, size

    @cached_property
    def _in_view(self) -> tuple[list[Tracklet], Doubles]:
        tracks = [track for track in self._tracks if track.id and track.status != "lost"]
        return tracks, corners([track.box for track in tracks])

    def view_weight(self, track: Tracklet, upright: bool) -> float:
        """1 for a clear view, `poor_weight` if crowded or cut, and `hidden_weight` if far worse.

        `upright` asks for a person's shape, and gives 0 for a box too small for the embedder.
        """
        box, (width, height) = track.box, self._size
        if upright and not is_upright(box, VIEWS.most_aspect):
            return VIEWS.hidden_weight * (box.height >= VIEWS.least_height)
        crowding = occlusion = 0.0
        tracks, boxes = self._in_view
        shares = covered_shares(corners([box]), boxes)[0]
        for index in np.flatnonzero(shares).tolist():
            if (other := tracks[index]) is not track:
                in_front = other.box.y + other.box.height > box.y + box.height
                occlusion += shares[index] * in_front
                crowding += shares[index] * (in_front or other.label == track.label)
        outside = 1 - covered(box, Box(1, 0, width - 2, height))
        if max(occlusion, outside) > VIEWS.most_occlusion:
            return VIEWS.hidden_weight
        is_cut = box.x < 1 or box.x + box.width > width - 1
        is_cut |= upright and not is_upright(box, VIEWS.clear_aspect)
        is_poor = is_cut or crowding > VIEWS.most_crowding or track.estimate["misses"] > 0
        return VIEWS.poor_weight if is_poor else 1.0


def is_upright(box: Box, most_aspect: float) -> bool:
    """Whether a box is tall enough for the embedder, and at most so wide for its height."""
    return box.height >= VIEWS.least_height and box.width <= most_aspect * box.height


def covered(box: Box, by: Box) -> float:
    """The share of `box` that lies in another."""
    across = shared_length(box.x, box.x + box.width, by.x, by.x + by.width)
    down = across and shared_length(box.y, box.y + box.height, by.y, by.y + by.height)
    return across * down / (box.width * box.height)


def corners(boxes: Sequence[Box]) -> Doubles:
    """(n, 4) rows of left, top, right and bottom."""
    return np.array([(b.x, b.y, b.x + b.width, b.y + b.height) for b in boxes]).reshape(-1, 4)


def covered_shares(boxes: Doubles, by: Doubles) -> Doubles:
    """`covered` for each pair of rows of `corners`: (boxes, by)."""
    ours = boxes[:, None]
    sides = np.minimum(ours[..., 2:], by[:, 2:]) - np.maximum(ours[..., :2], by[:, :2])
    parts = np.maximum(sides, 0) / (ours[..., 2:] - ours[..., :2])
    shares: Doubles = parts[..., 0] * parts[..., 1]
    return shares
