"""Current tracks' signatures: appearance that grows view by view, and goes with the track."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import orjson

from tracker_core.arrays import Floats
from tracker_core.frame import Frame
from tracker_core.people.options import MATCH, VIEWS
from tracker_core.people.signatures import EmbedderWatch, describe, is_person, kind_of
from tracker_core.people.views import Crowd
from tracker_core.people.visits import EMBEDDING, LENGTH
from tracker_core.timestep import Timestep
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet


@dataclass(slots=True)
class Profile:
    """One track's signature so far."""

    kind: int
    viewed_at: float
    """The session's time at its latest view."""
    views: int = 0
    weight: float = 0.0
    total: Floats = field(default_factory=lambda: np.zeros(LENGTH, np.float32))
    """The weighted sum of its views."""

    def add(self, view: Floats, weight: float, now: float) -> None:
        self.total[: len(view)] += np.float32(weight) * view
        self.views, self.weight, self.viewed_at = self.views + 1, self.weight + weight, now

    def likeness(self, view: Floats) -> float:
        """The cosine of the signature, which must have a view, and a unit vector."""
        return float(self.total @ view / np.linalg.norm(self.total))

    def overdue(self, track: Tracklet, step: Timestep) -> float:
        """The seconds of motion for which the track's next view has been due."""
        age = (self.viewed_at - track.first_seen.time) * step.pace
        early = min(VIEWS.gap_growth * age, VIEWS.usual_gap)
        gap = max(VIEWS.least_gap, early, VIEWS.late_gap_growth * age)
        return (step.moment.time - self.viewed_at) * step.pace - gap + 1e-9

    def wants(self, weight: float, overdue: float) -> bool:
        """Whether to take a due view of this weight. A first one, however poor, serves search."""
        if weight == 1 or not self.views:
            return weight > 0
        is_lacking = self.weight < (1 if weight >= VIEWS.poor_weight else VIEWS.most_hidden_weight)
        return weight > 0 and is_lacking and overdue >= VIEWS.patience

    def to_bytes(self) -> bytes:
        header = orjson.dumps([self.kind, self.viewed_at, self.views, self.weight])
        return header + b"\n" + (self.total.tobytes() if self.views else b"")

    @classmethod
    def from_bytes(cls, data: bytes) -> Profile:
        header, _, total = data.partition(b"\n")
        profile = cls(*orjson.loads(header))
        if profile.views:
            profile.total[:] = np.frombuffer(total, np.float32)
        return profile


class Profiles:
    """The profiles of a session's tracks by id, and its budget of embeddings."""

    def __init__(
        self, stored: Mapping[int, Profile] | None = None, spent_until: float | None = None
    ) -> None:
        self.by_id = dict(stored or {})
        self.spent_until = spent_until
        """The session's time up to which the budget is spent; None if it never was."""
        self.weights = EmbedderWatch()

    def of(self, track: Tracklet) -> Profile | None:
        return self.by_id.get(track.id or 0)

    def embedded(self, track: Tracklet) -> Profile | None:
        """The track's profile, if the embedder has seen enough of it to decide anything."""
        profile = self.of(track)
        is_known = profile and profile.kind == EMBEDDING and profile.weight >= VIEWS.poor_weight
        return profile if is_known else None

    def drop(self, track_ids: Iterable[int]) -> None:
        for track_id in track_ids:
            self.by_id.pop(track_id, None)

    def start(self, track: Tracklet, now: float, with_hogc: bool) -> bool:
        """Give a track in view the profile that its label calls for. Returns whether it is new.

        A signature of the embedder's outlasts the weights, which may only be missing here.
        """
        assert track.id
        profile, person = self.of(track), is_person(track.label)
        if person and profile and profile.kind == EMBEDDING:
            return False
        embeds = person and self.weights.installed(now)
        if not (embeds or with_hogc):
            return self.by_id.pop(track.id, None) is not None
        if (kind := kind_of(track.label, embeds)) == (profile and profile.kind):
            return False
        self.by_id[track.id] = Profile(kind, now - VIEWS.least_gap)
        return True

    def can_spend(self, step: Timestep, overdraft: float) -> bool:
        """Whether there is an embedder, with its budget spent at most so many seconds ahead."""
        now, spent = step.moment.time, self.spent_until
        is_left = spent is None or spent <= now + overdraft / step.pace
        return is_left and self.weights.embedder(now) is not None

    def spend(self, step: Timestep) -> None:
        """Take one embedding from the budget."""
        earliest = step.moment.time - VIEWS.burst_seconds / step.pace
        wait = min(VIEWS.frames_an_embedding * step.usual_interval, VIEWS.longest_wait)
        spent = earliest if self.spent_until is None else max(self.spent_until, earliest)
        self.spent_until = spent + wait

    def take_views(
        self, step: Timestep, frame: Frame, shown: Sequence[Tracklet], tracks: TrackSet
    ) -> list[Tracklet]:
        """Add a view to the `shown` tracks that are due one, the least known first."""
        now, viewed, crowd = step.moment.time, [], Crowd(tracks, step.size)
        waits = [(one, t, one.overdue(t, step)) for t in shown if (one := self.of(t))]
        for profile, track, overdue in sorted(waits, key=lambda wait: wait[0].weight):
            embeds, overdraft = profile.kind == EMBEDDING, VIEWS.overdrafts[_need(profile)]
            if overdue < 0 or (embeds and not self.can_spend(step, overdraft)):
                continue
            weight = crowd.view_weight(track, upright=embeds)
            if profile.wants(weight, overdue):
                if embeds:
                    self.spend(step)
                embedder = self.weights.embedder(now) if embeds else None
                profile.add(describe(frame, track.box, embedder), weight, now)
                viewed.append(track)
        return viewed


def _need(profile: Profile) -> int:
    """The index of a profile's overdraft: it has no view, too few clear ones, or enough."""
    return bool(profile.views) + (profile.weight >= MATCH.first_views)
