"""Which views of a track are worth a signature."""

from collections.abc import Sequence

from tracker_core.people.options import VIEWS
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box, Size, shared_length


def view_weight(track: Tracklet, in_view: Sequence[Tracklet], size: Size, upright: bool) -> float:
    """1 for a clear view, `poor_weight` for a crowded or cut one, and 0 for a useless one.

    `upright` asks for a box that the embedder can use.
    """
    box = track.box
    if upright and (box.height < VIEWS.least_height or box.width > VIEWS.most_aspect * box.height):
        return 0.0
    crowding = occlusion = 0.0
    for other in in_view:
        if other is not track and (share := covered(box, other.box)):
            in_front = other.box.y + other.box.height > box.y + box.height
            occlusion += share * in_front
            crowding += share * (in_front or other.label == track.label)
    outside = 1 - covered(box, Box(1, 0, size[0] - 2, size[1]))
    if max(occlusion, outside) > VIEWS.most_occlusion:
        return 0.0
    is_cut = box.x < 1 or box.x + box.width > size[0] - 1
    is_cut |= upright and box.width > VIEWS.clear_aspect * box.height
    is_poor = is_cut or crowding > VIEWS.most_crowding or track.estimate["misses"] > 0
    return VIEWS.poor_weight if is_poor else 1.0


def covered(box: Box, by: Box) -> float:
    """The share of `box` that lies in another."""
    across = shared_length(box.x, box.x + box.width, by.x, by.x + by.width)
    down = across and shared_length(box.y, box.y + box.height, by.y, by.y + by.height)
    return across * down / (box.width * box.height)
