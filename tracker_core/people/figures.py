"""What is known of an upright drawn track, which may show a person."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import orjson

from tracker_core.arrays import Pixels
from tracker_core.engines.protocol import Sighting
from tracker_core.frame import Frame
from tracker_core.networks.embedding import Embedder
from tracker_core.people.options import DRAWN
from tracker_core.people.profiles import Profile
from tracker_core.people.proposals import shows_person
from tracker_core.people.signatures import is_person
from tracker_core.people.visits import EMBEDDING
from tracker_core.timestep import Timestep
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Box


@dataclass(slots=True)
class Figure:
    corrections: int
    """Those of the track when this was made. A box that is drawn again may show someone else."""
    aspect: float
    """The width over the height of the box that was drawn."""
    is_person: bool | None = None
    """None until it matters."""
    doubted_at: float | None = None
    is_refused: bool = False
    """Whether the engine is on someone else, so that its sightings count only once checked."""
    checked_at: float = 0.0
    next_crop: float = 0.0
    crop_shapes: list[tuple[float, float]] = field(default_factory=list)
    """For each of `crops`, its weight as a view, and its box's width over height."""
    crops: list[bytes] = field(default_factory=list)
    """Views that have not been embedded."""
    profile: Profile = field(default_factory=lambda: Profile(EMBEDDING, 0.0))

    def to_parts(self) -> dict[str, bytes]:
        drawn = self.corrections, self.aspect
        checks = self.doubted_at, self.is_refused, self.checked_at, self.next_crop
        header = orjson.dumps([*drawn, self.is_person, *checks, self.crop_shapes])
        crops = {str(index): crop for index, crop in enumerate(self.crops)}
        return crops | {"figure": header + b"\n" + self.profile.to_bytes()}

    @classmethod
    def from_parts(cls, parts: Mapping[str, bytes]) -> Figure:
        header, _, profile = parts["figure"].partition(b"\n")
        figure = cls(*orjson.loads(header))
        figure.crops = [parts[str(index)] for index in range(len(figure.crop_shapes))]
        figure.profile = Profile.from_bytes(profile)
        return figure

    def put_by(self, frame: Frame, box: Box, weight: float) -> None:
        """Keep a crop, in place of the oldest of the poorest if there are too many."""
        self.crops.append(frame.patch(box, *DRAWN.crop_size).tobytes())
        self.crop_shapes.append((weight, box.width / box.height))
        if len(self.crops) > DRAWN.most_crops:
            poorest = int(np.argmin([weight for weight, _ in self.crop_shapes]))
            del self.crops[poorest], self.crop_shapes[poorest]

    def is_returning(self, step: Timestep, is_found_again: bool) -> bool:
        """Whether the engine has found it again, and that must be checked before it counts."""
        is_just_trusted = self.doubted_at is None and self._waited(step) < DRAWN.period
        if not is_found_again or is_just_trusted or self.is_refused:
            return False
        self.doubt(step.moment.time)
        return True

    def is_due(
        self, step: Timestep, sighting: Sighting | None, is_crowded: bool, among_people: bool
    ) -> bool:
        """Note any new doubt, and say whether it is time for a check.

        Without doubt there are checks only `among_people`, where the networks are in use anyway.
        """
        now = step.moment.time
        if self.doubted_at is None:
            if sighting and sighting.confidence >= DRAWN.least_confidence and not is_crowded:
                return among_people and self._waited(step) >= DRAWN.calm_period
            self.doubted_at = self.checked_at = now
        doubt = (now - self.doubted_at) * step.pace
        least = DRAWN.crowded_period if is_crowded else DRAWN.period
        period = max(least, min(DRAWN.backoff * doubt, DRAWN.longest_period))
        return self._waited(step) >= period and bool(sighting or doubt < DRAWN.search_seconds)

    def is_stale(self, track: Tracklet, step: Timestep) -> bool:
        """Whether a young signature is due another view, as the person may have turned."""
        return 0 < self.profile.views < DRAWN.calm_views and self.profile.overdue(track, step) >= 0

    def doubt(self, now: float) -> None:
        self.doubted_at = now if self.doubted_at is None else self.doubted_at

    def trust(self) -> None:
        self.doubted_at, self.is_refused = None, False

    def wants_crops(self) -> bool:
        weight = self.profile.weight + sum(weight for weight, _ in self.crop_shapes)
        return self.is_person is not False and weight < DRAWN.most_crops

    def classify(self, label: str | None) -> bool:
        """Whether it is a person. The detector is asked once, unless the label says so."""
        if self.is_person is None and self.crops:
            clearest = sorted(self._views(), key=lambda view: -view[1])[:2]
            seen = (shows_person(crop, aspect) for crop, _, aspect in clearest)
            self.is_person = is_person(label) or any(seen)
            if not self.is_person:
                self.crops, self.crop_shapes, self.doubted_at = [], [], None
        return bool(self.is_person)

    def embed_crops(self, embedder: Embedder, now: float) -> None:
        for crop, weight, _ in self._views():
            self.profile.add(embedder.embed(crop), weight, now)
        self.crops, self.crop_shapes = [], []

    def _waited(self, step: Timestep) -> float:
        return (step.moment.time - self.checked_at) * step.pace

    def _views(self) -> list[tuple[Pixels, float, float]]:
        shape = *DRAWN.crop_size[::-1], 3
        return [
            (np.frombuffer(crop, np.uint8).reshape(shape), weight, aspect)
            for crop, (weight, aspect) in zip(self.crops, self.crop_shapes, strict=True)
        ]
