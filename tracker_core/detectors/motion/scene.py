"""All that the motion detector knows of a camera's view, and what one frame does to it."""

from dataclasses import dataclass, field
from math import floor
from typing import NamedTuple

import cv2
import numpy as np

from tracker_core.arrays import Arrays, Doubles, Pixels
from tracker_core.detectors.motion import layer, layers, validation
from tracker_core.detectors.motion.background import Background
from tracker_core.detectors.motion.edges import moved, overlaps, stack, window
from tracker_core.detectors.motion.foreground import Foreground, mode_differs, segment
from tracker_core.detectors.motion.layer import Layer
from tracker_core.detectors.motion.light import Light, fit_light
from tracker_core.detectors.motion.options import CAMERA, FOREGROUND, LAYERS
from tracker_core.detectors.motion.stabiliser import STILL, Steadiness, find_warp, is_blank, warped
from tracker_core.detectors.motion.template import Template
from tracker_core.detectors.motion.votes import FOREVER, TICKS, Votes
from tracker_core.stored import from_arrays, nested, stored_as, to_arrays

_MARGIN = 2
"""Pixels around a layer's box that may show its object too."""


class Tracked(NamedTuple):
    """The session's tracks that are in view."""

    edges: Doubles
    arrived: list[bool]
    """Whether each was drawn or has come far."""


@dataclass(slots=True)
class _Recent:
    """The stored form of what changes from frame to frame."""

    votes: Pixels = stored_as("votes")
    layers: Doubles = stored_as("layers")
    templates: Template = stored_as("layer_templates")
    steadiness: Doubles = stored_as("steadiness")
    spare_ticks: Doubles = stored_as("spare_ticks")


@dataclass(slots=True)
class _Stored:
    background: Background = nested(Background)
    recent: _Recent | None = nested(_Recent, optional=True)
    """Version 1 of the stored format has only the background."""


@dataclass(slots=True, eq=False)
class Scene:
    background: Background
    votes: Votes
    steadiness: Steadiness = field(default_factory=Steadiness)
    layers: list[Layer] = field(default_factory=list)
    spare_ticks: float = 0.0
    """The fraction of a tick that the votes have not yet counted."""

    def update(self, image: Pixels, interval: float, tracked: Tracked) -> Doubles:
        """The edges of the objects in `image`, which has the background's size."""
        view = self._view(image, interval)
        if view is None:
            return stack([])
        light, seen, warp = view
        self.layers = layers.advance(self.layers, seen, interval)
        # A camera that seems to shake in its first moments may turn out to be moving.
        if warp is STILL or self.steadiness.age > CAMERA.settle:
            self._confirm(seen, tracked)
        self._learn(seen, light, interval)
        return moved(
            stack(one.edges for one in self.layers if one.confirmed and not one.unseen), warp
        )

    def save(self) -> Arrays:
        recent = _Recent(
            self.votes.pack(),
            *layer.pack(self.layers),
            self.steadiness.pack(),
            np.array([self.spare_ticks]),
        )
        return to_arrays(_Stored(self.background, recent))

    @classmethod
    def restore(cls, arrays: Arrays) -> Scene:
        """The inverse of `save`. Raises `ValueError`."""
        stored = from_arrays(_Stored, arrays)
        background, recent = stored.background, stored.recent
        if recent is None:
            return cls(background, Votes.start(background.size, trusted=True))
        return cls(
            background,
            Votes.unpack(background.size, recent.votes),
            Steadiness.unpack(recent.steadiness),
            layer.unpack(recent.layers, recent.templates),
            recent.spare_ticks.item(),
        )

    def _view(self, image: Pixels, interval: float) -> tuple[Light, Foreground, Doubles] | None:
        """The frame against the background, and the warp between them; None if it is no use."""
        colours = self.background.colours
        if is_blank(image, colours):
            return None
        light, seen = self._segment(image, colours)
        warp = find_warp(colours, image, seen.mask & self._free())
        verdict = self.steadiness.update(warp, image, interval)
        if verdict == "lost":
            self.layers = []
            self._restart(image, image)
        if warp is None or verdict == "lost" or self.steadiness.moving:
            return None
        if verdict == "turned":
            self._turn(colours, image, warp)
            return *self._segment(image, self.background.colours), STILL
        if warp is not STILL:
            image = warped(image, warp, light.expected, inverse=True)
            light, seen = self._segment(image, colours)
        changed = cv2.countNonZero(seen.mask & self._free()) / seen.mask.size
        if changed > FOREGROUND.scene_change or mode_differs(image, colours):
            self._restart(image, light.expected)
            light, seen = self._segment(image, self.background.colours)
        return light, seen, warp

    def _segment(self, image: Pixels, colours: Pixels) -> tuple[Light, Foreground]:
        light = fit_light(image, colours, self._free())
        return light, segment(image, self.background.model, light, self.votes.steady)

    def _turn(self, colours: Pixels, image: Pixels, warp: Doubles) -> None:
        """Carry the background and the layers into the view of a camera that has turned."""
        for one in self.layers:
            across, down = (moved(one.edges, warp) - one.edges).reshape(2, 2).mean(axis=0).tolist()
            one.shift(round(across), round(down))
        self._restart(image, fit_light(image, warped(colours, warp, image), self._free()).expected)

    def _restart(self, image: Pixels, behind: Pixels) -> None:
        """Take `image` for the background, but `behind` where confirmed layers hide that."""
        self.layers = [one for one in self.layers if one.confirmed]
        self.background.replace(np.where(self._free()[..., None], image, behind))
        self.votes = Votes.start(self.background.size)

    def _free(self) -> Pixels:
        """The mask of what no confirmed layer covers."""
        free = np.ones(self.background.model.shape[:2], np.uint8)
        for one in self.layers:
            if one.confirmed:
                free[window(one.edges, free, _MARGIN)] = 0
        return free

    def _confirm(self, seen: Foreground, tracked: Tracked) -> None:
        """Confirm the layers that prove to be objects, and withdraw those that prove not to be."""
        clutter = sum(not one.frames for one in self.layers)
        for one in self.layers:
            if not one.confirmed:
                one.confirmed = validation.is_object(one, seen, clutter)
            elif validation.is_refuted(one, seen):
                one.confirmed = one.arrived = False
        if len(tracked.edges) and not all(one.arrived for one in self.layers):
            self._adopt(seen, tracked)

    def _adopt(self, seen: Foreground, tracked: Tracked) -> None:
        """A layer under a track carries it on, as after a restore or when a group breaks up."""
        all_overlaps = overlaps(tracked.edges, stack(one.edges for one in self.layers))
        for overlap, arrived in zip(all_overlaps, tracked.arrived, strict=True):
            one = self.layers[int(overlap.argmax())]
            if overlap.max() < LAYERS.adopt_overlap:
                continue
            if one.confirmed or not (
                validation.shows_background(one, seen) or validation.is_refuted(one, seen)
            ):
                one.confirmed, one.arrived = True, one.arrived or arrived

    def _learn(self, seen: Foreground, light: Light, interval: float) -> None:
        """Let the background follow slow change, and take in what has stayed and is no object."""
        free = self._free()
        hold = np.zeros_like(free)
        for one in self.layers:
            under = hold[window(one.edges, hold, 1)]
            np.maximum(under, round(min(one.hold * TICKS, FOREVER)), out=under)
        ticks = floor(due := self.spare_ticks + interval * TICKS)
        self.spare_ticks = due - ticks
        if ticks:
            self.votes.count(self.background.model, seen, light, hold, ticks)
        self.background.learn(seen.image, light, (free > seen.mask).view(np.uint8), interval)
