"""The motion detector: patches that differ from the background, made into one box an object."""

import numpy as np

from tracker_core.arrays import Doubles, Pixels
from tracker_core.boxes import scale
from tracker_core.frame import Frame
from tracker_core.identity.detections import travel
from tracker_core.identity.step import Step
from tracker_core.scene.background import Background
from tracker_core.values import Box, Detection

SCORE = 0.8
MOST_PATCHES = 500
SETTLES_AFTER = 3.0
"""Seconds after which a patch that has not moved becomes background."""
ARRIVED = 1.0
"""An object that has come this far, in units of its size, is kept however long it stops."""
PART = 0.6
"""A patch is part of a track if this share of it lies in the track's box."""
MEMBER = 0.5
"""A track is in a patch if this share of its box lies in it."""
GROUP = 1.25
"""A patch must be this much larger than its largest member to be a group."""


def detect(step: Step, frame: Frame, known: list[Box]) -> list[Detection]:
    """What moves, or has moved and stopped, outside the boxes that are `known` already."""
    background, records = Background(frame, step.state.background), step.state.ledger.records
    across, down = background.width / frame.width, background.height / frame.height
    present = [record for record in records if record.id and record.status != "lost"]
    expected = [scale(record.motion.box, across, down) for record in present]
    keep = [
        Box(box.x - 2, box.y - 2, box.width + 4, box.height + 4)
        for record, box in zip(present, expected, strict=True)
        if record.drawn or travel(record) >= ARRIVED
    ]
    patches, mask = background.patches(keep)
    for record in records:
        if record.id is None and step.moment.time - record.first.time > SETTLES_AFTER:
            background.absorb(scale(record.motion.box, across, down))

    largest = np.argsort(-patches[:, 2] * patches[:, 3], kind="stable")[:MOST_PATCHES]
    edges = patches[largest].astype(np.float64)
    edges[:, 2:] += edges[:, :2]
    if expected and len(edges):
        tracks = _edges(expected)
        edges = _split_groups(_join_parts(edges, tracks), tracks, mask)
    if known:
        covered = _shared(edges, _edges([scale(box, across, down) for box in known])).sum(axis=1)
        edges = edges[covered < MEMBER * _areas(edges)]
    return [
        Detection(scale(Box(left, top, right - left, bottom - top), 1 / across, 1 / down), SCORE)
        for left, top, right, bottom in edges.tolist()
    ]


def _edges(boxes: list[Box]) -> Doubles:
    return np.array([(box.x, box.y, box.x + box.width, box.y + box.height) for box in boxes])


def _areas(edges: Doubles) -> Doubles:
    areas: Doubles = (edges[:, 2:] - edges[:, :2]).prod(axis=1)
    return areas


def _shared(first: Doubles, second: Doubles) -> Doubles:
    """The area common to each pair of boxes, given as (n, 4) left, top, right and bottom."""
    low = np.maximum(first[:, None, :2], second[:, :2])
    areas: Doubles = np.maximum(np.minimum(first[:, None, 2:], second[:, 2:]) - low, 0).prod(axis=2)
    return areas


def _join_parts(patches: Doubles, tracks: Doubles) -> Doubles:
    """An object behind a post, or partly like the ground, falls into pieces. Join them."""
    inside = _shared(patches, tracks) / _areas(patches)[:, None]
    owners = np.where(inside.max(axis=1) >= PART, inside.argmax(axis=1), -1)
    boxes = list(patches[owners < 0])
    for owner in set(owners[owners >= 0].tolist()):
        parts = patches[owners == owner]
        boxes.append(np.concatenate([parts[:, :2].min(axis=0), parts[:, 2:].max(axis=0)]))
    return np.array(boxes)


def _split_groups(patches: Doubles, tracks: Doubles, mask: Pixels) -> Doubles:
    """Objects that meet make one patch. Give each its own box in it, of the size that it had."""
    areas = _areas(tracks)
    inside = _shared(tracks, patches) / areas[:, None]
    homes = np.where(inside.max(axis=1) >= MEMBER, inside.argmax(axis=1), -1)
    boxes = []
    for index, (patch, area) in enumerate(zip(patches, _areas(patches), strict=True)):
        members = tracks[homes == index]
        if len(members) < 2 or area < GROUP * areas[homes == index].max():
            boxes.append(patch)
            continue
        # Each edge of the patch belongs to the member that was expected to be outermost there.
        shifts = np.zeros((len(members), 2))
        for axis in range(2):
            first, last = members[:, axis].argmin(), members[:, axis + 2].argmax()
            shifts[first, axis] += patch[axis] - members[first, axis]
            shifts[last, axis] += patch[axis + 2] - members[last, axis + 2]
            shifts[first, axis] /= 1 + (first == last)
        moved = np.clip(members + np.tile(shifts, 2), np.tile(patch[:2], 2), np.tile(patch[2:], 2))
        boxes += list(moved[_areas(moved) >= 1])
    return np.array(boxes).reshape(-1, 4)
