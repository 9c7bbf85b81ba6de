"""From the boxes of several looks to one box an object, in the frame's pixels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Doubles, Record, Records
from tracker_core.numeric.jit import kernel
from tracker_core.tracks.estimate import overlap, shared_span
from tracker_core.values import Size

FOUND = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("width", "f8"),
        ("height", "f8"),
        ("label_code", "f8"),
        ("score", "f8"),
        # The network's index of its class.
        ("kind", "i8"),
        # How well its look suited it, from 0 to 1.
        ("suitability", "f8"),
        # Whether a close-up has shown it at about the best scale.
        ("closely_seen", "?"),
    ],
    align=True,
)


class MergingOptions(NamedTuple):
    best_size: float = 80.0
    """The size in the input at which the network's boxes are best."""
    size_tolerance: float = 0.6
    """The logarithm of the factor in size at which a look suits an object half as well."""
    wide_look: float = 0.5
    """How well a scan or a probe suits an object, against a close-up at the same scale."""
    closely_seen: float = 0.6
    """The suitability from which a box needs no close-up of its own."""
    same_in_mirror: float = 0.6
    """The overlap above which a box and one of the mirrored picture are averaged."""
    explained: float = 0.4
    """The overlap with a track in view above which a box is nothing new."""


OPTIONS = MergingOptions()


@kernel
def from_input(
    rows: Doubles,
    codes: Doubles,
    region: tuple[float, float, float, float],
    input_size: Size,
    frame_size: Size,
    limits: tuple[float, float],
    close: bool,
    found: Records,
) -> int:
    """Fill `found` from the network's `rows` for a region, and return how many it takes.

    `codes` has each class's label code, or 0 if it is not wanted. `limits` is the least score,
    and the distance from the input's edge within which a box is taken to be cut off.
    """
    least_score, border = limits
    across, down = region[2] / input_size[0], region[3] / input_size[1]
    inner_left, inner_top = region[0] + border * across, region[1] + border * down
    inner_right = region[0] + region[2] - border * across
    inner_bottom = region[1] + region[3] - border * down
    count = 0
    for row in rows:
        left, right = region[0] + row[0] * across, region[0] + row[2] * across
        top, bottom = region[1] + row[1] * down, region[1] + row[3] * down
        cut = (left < inner_left and region[0] > 0) or (top < inner_top and region[1] > 0)
        cut |= right > inner_right and region[0] + region[2] < frame_size[0]
        cut |= bottom > inner_bottom and region[1] + region[3] < frame_size[1]
        left, right = max(left, 0.0), min(right, frame_size[0])
        top, bottom = max(top, 0.0), min(bottom, frame_size[1])
        code = codes[int(row[5])]
        if cut or code == 0 or row[4] < least_score or min(right - left, bottom - top) < 1:
            continue
        one, count = found[count], count + 1
        one["x"], one["y"] = (left + right) / 2, (top + bottom) / 2
        one["width"], one["height"] = right - left, bottom - top
        one["label_code"], one["score"], one["kind"] = code, min(row[4], 1.0), row[5]
        size = max(one["width"] / across, one["height"] / down)
        off_scale = np.log(size / OPTIONS.best_size) / OPTIONS.size_tolerance
        one["suitability"] = (1.0 if close else OPTIONS.wide_look) / (1 + off_scale**2)
        one["closely_seen"] = one["suitability"] >= OPTIONS.closely_seen
    return count


def with_mirrored(rows: Doubles, mirrored: Doubles, width: int) -> Doubles:
    """The network's `rows`, each averaged with its like among those of the mirrored picture."""
    mirrored[:, [0, 2]] = width - mirrored[:, [2, 0]]
    _average_pairs(rows, mirrored)
    return rows


@kernel
def _average_pairs(rows: Doubles, others: Doubles) -> None:
    for row in rows:
        for other in others:
            shared = shared_span(row[0], row[2], other[0], other[2])
            shared *= shared_span(row[1], row[3], other[1], other[3])
            areas = (row[2] - row[0]) * (row[3] - row[1])
            areas += (other[2] - other[0]) * (other[3] - other[1])
            if row[5] == other[5] and shared > OPTIONS.same_in_mirror * (areas - shared):
                for edge in range(4):
                    row[edge] += (other[edge] - row[edge]) * other[4] / (other[4] + row[4])
                row[4] = max(row[4], other[4])
                break


def merge(looks: list[Records], same_object: float) -> Records:
    """Weighted box fusion: boxes of one class on one object become their mean, best first."""
    found = np.concatenate(looks, dtype=FOUND)
    ranked: Records = found[np.argsort(-found["score"] * found["suitability"], kind="stable")]
    return ranked[: _fuse(ranked, same_object)]


@kernel
def _fuse(ranked: Records, same_object: float) -> int:
    """Move the fused boxes to the front, and return how many they are."""
    weights, count = np.empty(len(ranked)), 0
    for index in range(len(ranked)):
        one = ranked[index]
        weight, home, most = (one["score"] * one["suitability"]) ** 2, -1, same_object
        for kept in range(count):
            if ranked[kept]["kind"] == one["kind"] and overlap(ranked[kept], one) > most:
                home, most = kept, overlap(ranked[kept], one)
        if home >= 0:
            weights[home] += weight
            _move_toward(ranked[home], one, weight / weights[home])
        else:
            ranked[count], weights[count] = one, weight
            count += 1
    return count


@kernel
def _move_toward(box: Record, other: Record, share: float) -> None:
    box["x"] += share * (other["x"] - box["x"])
    box["y"] += share * (other["y"] - box["y"])
    box["width"] += share * (other["width"] - box["width"])
    box["height"] += share * (other["height"] - box["height"])
    box["score"] += share * (other["score"] - box["score"])


@kernel
def unexplained(found: Records, tracks: Records) -> NDArray[np.bool_]:
    """For each box, whether no track of its class is in view there."""
    new = np.ones(len(found), np.bool_)
    for index in range(len(found)):
        box = found[index]
        for track in tracks:
            alike = track["label_code"] == box["label_code"] or track["drawn"] > 0
            if alike and track["frames_unseen"] <= 1 and overlap(track, box) > OPTIONS.explained:
                new[index] = False
    return new
