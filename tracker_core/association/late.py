"""Late detections: boxes that belong to an earlier frame than the one that they come with.

No earlier picture is kept. Each box is matched to where the tracks were in its frame, and carried
along that track's path to the present, where it is associated like any other.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tracker_core.appearance.protocol import Appearance
from tracker_core.arrays import Doubles
from tracker_core.association.affinity import motion_affinity
from tracker_core.association.assignment import assign
from tracker_core.association.update import Detected, DetectorHistory, associate
from tracker_core.detectors.protocol import DetectorRun
from tracker_core.stored import stored_as
from tracker_core.timestep import Timestep
from tracker_core.tracks.track_set import TrackSet

LONGEST_DELAY = 5.0
"""The seconds by which detections may be late."""

_FRAME, _AGE, _KEY, _X, _Y = range(5)


class Paths(NamedTuple):
    """How each track has moved since an earlier frame."""

    shifts: Doubles
    """(tracks, 2) pixels."""
    extrapolated: Doubles
    """1 where the shift is only the velocity times the delay, and 0 where pixels showed it."""


@dataclass(slots=True, eq=False)
class Trail:
    """Where pixels showed each track in the latest frames. Kept once detections have come late."""

    rows: Doubles = stored_as("rows")
    """Frame, its age in seconds, a track's key, x and y. Every frame has a row with key 0."""

    @classmethod
    def start(cls) -> "Trail":
        return cls(np.empty((0, 5)))

    def record(self, step: Timestep, tracks: TrackSet) -> None:
        """Add the frame that has just been tracked."""
        frame, kept = step.moment.frame, self.rows[self.rows[:, _AGE] <= LONGEST_DELAY]
        kept[:, _AGE] += step.interval
        followed = (t for t in tracks if t.seen_now and (t.template is not None or t.model))
        new = [(frame, 0, track.key, *track.box.centre) for track in followed]
        self.rows = np.concatenate([kept, [(frame, 0, 0, 0, 0), *new]])

    def age_of(self, frame: int, latest: int, seconds_a_number: float) -> float:
        """The seconds from `frame` to the `latest` frame. Estimated before the first record."""
        frames, ages = self.rows[self.rows[:, _KEY] == 0, :_KEY].T
        if len(frames) == 0 or frame < frames[0]:
            first, age = (frames[0], ages[0]) if len(frames) else (latest, 0.0)
            return float(age + (first - frame) * seconds_a_number)
        return float(np.interp(frame, frames, ages))

    def paths(self, tracks: TrackSet, frame: int, delay: float) -> Paths:
        """The tracks' paths since `frame`, which was `delay` seconds of motion ago."""
        then = {int(key): place for key, *place in self.rows[self.rows[:, _FRAME] == frame, _KEY:]}
        shifts, extrapolated = _velocities(tracks) * delay, np.ones(len(tracks))
        for index, track in enumerate(tracks):
            if track.key in then and track.status == "tracking":
                shifts[index] = np.subtract(track.estimated_box.centre, then[track.key])
                extrapolated[index] = 0
        return Paths(shifts, extrapolated)

    def shift(self, key: int, right: float, down: float) -> None:
        """Move a track's whole trail, so that one error is not corrected twice."""
        self.rows[self.rows[:, _KEY] == key, _X:] += right, down


def associate_late(
    step: Timestep,
    run: DetectorRun,
    history: DetectorHistory,
    tracks: TrackSet,
    appearance: Appearance,
    trail: Trail,
) -> list[Detected]:
    """Apply a run that looked at an earlier frame. Returns the tracks whose place is now known."""
    delay = (step.moment.time - run.moment.time) * step.pace
    paths, boxes = trail.paths(tracks, run.moment.frame, delay), run.found.boxes.copy()
    past = tracks.estimates.copy()
    past["x"] -= paths.shifts[:, 0]
    past["y"] -= paths.shifts[:, 1]
    affinity = motion_affinity(past, boxes, history.noise_model, step.area, 0.0)
    rows = assign(past, boxes, affinity)["track"]
    matched = rows >= 0
    boxes["x"][matched] += paths.shifts[rows[matched], 0]
    boxes["y"][matched] += paths.shifts[rows[matched], 1]
    unplaced = ~matched
    unplaced[matched] = past["detected_height"][rows[matched]] == 0

    before = {
        track: (track.estimated_box.centre, velocity, lead)
        for track, velocity, lead in zip(
            tracks, _velocities(tracks), paths.extrapolated * delay, strict=True
        )
    }
    carried = run._replace(found=run.found._replace(boxes=boxes))
    found = associate(step, carried, history, tracks, appearance, unplaced=unplaced)
    # A track's first box says where it was, but not yet where it has gone.
    found = [one for one in found if one.track in before]
    for track, _, _ in found:
        ((x, y), velocity, lead), estimate = before[track], track.estimate
        estimate["x"] += lead * (estimate["velocity_x"] - velocity[0])
        estimate["y"] += lead * (estimate["velocity_y"] - velocity[1])
        track.box = track.estimated_box
        trail.shift(track.key, estimate["x"] - x, estimate["y"] - y)
    return found


def _velocities(tracks: TrackSet) -> Doubles:
    return np.stack([tracks.estimates["velocity_x"], tracks.estimates["velocity_y"]], axis=1)
