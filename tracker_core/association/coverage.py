"""Which tracks a detector's run could have found, and which of its boxes repeat each other."""

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Doubles, Records
from tracker_core.association.options import EXISTENCE
from tracker_core.detectors.protocol import DetectorRun
from tracker_core.numeric.jit import kernel
from tracker_core.tracks.estimate import NO_SOURCE, overlap, shared_span

_EVERYWHERE = np.array([[-1e300, -1e300, 1e300, 1e300, 0.0]])


def covered(tracks: Records, run: DetectorRun, source: int) -> NDArray[np.bool_]:
    """For each track, whether it is that `source`'s, and lies where the run has looked."""
    if run.regions is None:
        return _covered(tracks, _EVERYWHERE, source)
    edges = [(r.x, r.y, r.x + r.width, r.y + r.height, least) for r, least in run.regions]
    return _covered(tracks, np.array(edges, np.float64), source)


@kernel
def _covered(tracks: Records, regions: Doubles, source: int) -> NDArray[np.bool_]:
    """Each of the `regions` is left, top, right, bottom, and the least size found in it."""
    result = np.zeros(len(tracks), np.bool_)
    for index in range(len(tracks)):
        track = tracks[index]
        if track["source"] != source and track["source"] != NO_SOURCE:
            continue
        x, y, width, height = track["x"], track["y"], track["width"], track["height"]
        for region in regions:
            inside = shared_span(x - width / 2, x + width / 2, region[0], region[2])
            inside *= shared_span(y - height / 2, y + height / 2, region[1], region[3])
            if inside >= EXISTENCE.visible_share * width * height:
                result[index] |= max(width, height) >= region[4]
    return result


@kernel
def distinct(boxes: Records) -> NDArray[np.bool_]:
    """For each box, whether no better one with another label lies in nearly the same place."""
    kept = np.ones(len(boxes), np.bool_)
    for first in range(len(boxes)):
        for second in range(first):
            one, other = boxes[first], boxes[second]
            differ = one["label_code"] != other["label_code"]
            if differ and overlap(one, other) > EXISTENCE.same_box:
                kept[second if one["score"] > other["score"] else first] = False
    return kept
