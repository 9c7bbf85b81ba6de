"""Which blobs belong to which layers. Boxes are edges, as in `edges`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker_core.arrays import Doubles
from tracker_core.detectors.motion.edges import areas, intersections, overlaps, stack
from tracker_core.detectors.motion.options import BLOBS, MATCHING
from tracker_core.numeric.assignment import best_pairs


class Match(NamedTuple):
    """What the blobs say of one layer."""

    edges: Doubles
    shared: bool
    """Whether its blob holds other layers too, so that only some of these edges are measured."""


def match(
    blobs: Doubles, layers: Doubles, confirmed: NDArray[np.bool_]
) -> tuple[dict[int, Match], list[Doubles]]:
    """The match of each layer that has one, by its index, and the blobs that no layer takes."""
    if not len(blobs) or not len(layers):
        return {}, list(blobs)
    if confirmed.any():
        blobs = _join_parts(blobs, layers[confirmed])
    members: list[list[int]] = [[] for _ in blobs]
    for layer, blob in _homes(blobs, layers, confirmed).items():
        members[blob].append(layer)
    matches: dict[int, Match] = {}
    for edges, group in zip(blobs, members, strict=True):
        if len(group) > 1:
            group[:] = [layer for layer in group if confirmed[layer]]
        boxes = _share_out(edges, layers[group]) if len(group) > 1 else [edges] * len(group)
        matches |= {one: Match(box, len(group) > 1) for one, box in zip(group, boxes, strict=True)}
    return matches, [edges for edges, group in zip(blobs, members, strict=True) if not group]


def fragments(boxes: Doubles, layers: Doubles) -> NDArray[np.bool_]:
    """(boxes, layers): whether each box is small enough to be a loose part of each vehicle."""
    widths, heights = (layers[:, 2:] - layers[:, :2]).T
    small = areas(boxes)[:, None] < MATCHING.fragment * widths * heights
    return np.asarray(small & (heights < MATCHING.squat * widths))


def _homes(blobs: Doubles, layers: Doubles, confirmed: NDArray[np.bool_]) -> dict[int, int]:
    """The blob of each layer: one to one, then any that a confirmed layer left over lies in."""
    inside = intersections(layers, blobs) / areas(layers)[:, None]
    guests = np.flatnonzero(confirmed & (inside.max(axis=1) >= MATCHING.member))
    homes = dict(zip(guests.tolist(), inside.argmax(axis=1)[guests].tolist(), strict=True))
    overlap = overlaps(layers, blobs)
    pairs = best_pairs(overlap * (1 + confirmed[:, None])).items()
    return homes | dict(pair for pair in pairs if overlap[pair] > MATCHING.least_overlap)


def _share_out(blob: Doubles, members: Doubles) -> list[Doubles]:
    """Objects that meet make one blob. Each of its edges belongs to the outermost member there."""
    boxes = np.clip(members, blob[[0, 1, 0, 1]], blob[[2, 3, 2, 3]])
    for axis in range(2):
        boxes[members[:, axis].argmin(), axis] = blob[axis]
        boxes[members[:, axis + 2].argmax(), axis + 2] = blob[axis + 2]
    return list(boxes)


def _join_parts(blobs: Doubles, layers: Doubles) -> Doubles:
    """An object behind a post, or partly like the ground, falls into several blobs. Join them."""
    sizes, overlap = np.sqrt(areas(layers)), overlaps(blobs, layers)
    widened = layers + 2 * MATCHING.gap * sizes[:, None] * (-1, 0, 1, 0)
    around = layers + MATCHING.gap * sizes[:, None] * (-1, -1, 1, 1)
    is_fragment = fragments(blobs, layers)
    owners = np.full(len(blobs), -1)
    for claims, needed in (
        (intersections(blobs, around) / areas(blobs)[:, None] * is_fragment, MATCHING.part),
        (intersections(blobs, widened) / areas(blobs)[:, None], MATCHING.part),
        (intersections(blobs, layers) / areas(blobs)[:, None], MATCHING.part),
        (overlap, MATCHING.own_overlap),
    ):
        owners = np.where(claims.max(axis=1) >= needed, claims.argmax(axis=1), owners)
    counts = np.bincount(owners + 1)
    boxes = list(blobs[(owners < 0) | (counts[owners + 1] == 1)])
    for owner in np.flatnonzero(counts[1:] > 1):
        parts, height = blobs[owners == owner], layers[owner, 3] - layers[owner, 1]
        main = parts[areas(parts).argmax()]
        gaps = np.maximum(parts[:, 0] - main[2], main[0] - parts[:, 2])
        apart = gaps > MATCHING.gap * sizes[owner]
        if _is_person(main, height):
            apart |= (gaps >= 0) & [_is_person(part, height) for part in parts]
        joined = parts[~apart]
        boxes += *parts[apart], np.hstack([joined[:, :2].min(axis=0), joined[:, 2:].max(axis=0)])
    return stack(boxes)


def _is_person(blob: Doubles, layer_height: float) -> bool:
    """Whether a blob within a layer is upright and tall enough to be a person by itself."""
    width, height = (blob[2:] - blob[:2]).tolist()
    upright = BLOBS.upright * width <= height <= BLOBS.sliver * width
    return bool(upright and height >= BLOBS.tall * layer_height)
