"""One frame in the life of all layers: they are followed, measured, merged and started.

Following blobs here, before the tracker sees them, lets objects keep their shapes when they meet,
and lets only what has proved to be an object start a track.
"""

from math import dist

import numpy as np

from tracker_core.detectors.motion import blobs
from tracker_core.detectors.motion.edges import areas, intersections, stack
from tracker_core.detectors.motion.foreground import Foreground
from tracker_core.detectors.motion.layer import Layer, has_arrived, sample
from tracker_core.detectors.motion.matching import fragments, match
from tracker_core.detectors.motion.options import LAYERS, MATCHING


def advance(layers: list[Layer], seen: Foreground, interval: float) -> list[Layer]:
    """The layers in a new frame. The lower one of two is taken to be in front."""
    layers = sorted(layers, key=lambda one: (not one.confirmed, -one.edges[3]))
    claimed = np.zeros_like(seen.mask)
    for layer in layers:
        layer.follow(seen, claimed, interval)
        if layer.confirmed and not layer.unseen:
            layer.claim(claimed)

    confirmed = np.array([one.confirmed for one in layers], np.bool_)
    followed = stack(one.edges for one in layers)
    (matches, new), objects = match(blobs.find(seen.mask), followed, confirmed), followed[confirmed]
    claimed[:], kept = 0, []
    for index, layer in enumerate(layers):
        found = matches.get(index)
        if found is None or (found.shared and not layer.hits):
            if layer.confirmed and layer.unseen <= (LAYERS.hidden if found else LAYERS.coast):
                layer.unseen += interval
                kept.append(layer)
            continue
        layer.unseen = 0.0
        layer.resize(found, interval)
        layer.refresh(seen, claimed, found.shared)
        if layer.confirmed:
            layer.claim(claimed)
            layer.arrived |= has_arrived(layer.distance, layer.size)
        kept.append(layer)

    started = [Layer(sample(seen, claimed, edges), edges.copy()) for edges in new]
    if started and len(objects):
        inside = intersections(stack(new), objects).max(axis=1) / areas(stack(new))
        for layer, share in zip(started, inside.tolist(), strict=True):
            layer.split_off = share >= MATCHING.split
    return _merge_duplicates(kept) + [layer for layer in started if len(layer.template)]


def _merge_duplicates(layers: list[Layer]) -> list[Layer]:
    """Of two layers on one object, the older stays, with the larger box."""
    if len(layers) < 2:
        return layers
    edges, gone = stack(one.edges for one in layers), set()
    area = areas(edges)
    widened = edges + MATCHING.gap * np.sqrt(area)[:, None] * (-1, -1, 1, 1)
    is_fragment = fragments(edges, edges)
    common = np.where(is_fragment, intersections(edges, widened), intersections(edges, edges))
    inside = common / area[:, None]
    for inner, outer in np.argwhere(inside > MATCHING.duplicate).tolist():
        one, other = layers[inner], layers[outer]
        if one is other or one in gone or other in gone:
            continue
        if dist(one.velocity, other.velocity) >= MATCHING.same_speed * max(one.size, other.size):
            continue
        if (one.confirmed, one.age) <= (other.confirmed, other.age):
            gone.add(one)
        else:
            gone.add(other)
            one.edges, one.template = other.edges, other.template
    return [one for one in layers if one not in gone]
