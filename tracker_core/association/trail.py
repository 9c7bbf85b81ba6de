"""The recent past of a session whose detections come late: tracks' places, and small pictures."""

from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

import numpy as np

from tracker_core.appearance.template import capture, search
from tracker_core.arrays import Arrays, Doubles, Pixels
from tracker_core.frame import Frame
from tracker_core.stored import check_names
from tracker_core.timestep import Timestep
from tracker_core.tracks.track_set import TrackSet
from tracker_core.values import Box, Size

_FRAME, _AGE, _KEY, _X, _Y = range(5)


class TrailOptions(NamedTuple):
    longest_delay: float = 5.0
    """The seconds by which detections may be late."""
    longest_extrapolation: float = 0.5
    """A box that is later than this starts a track only once the pictures can carry it."""
    first_wait: float = 2.2
    """The seconds for which a new session with nothing to track keeps pictures for a first run."""
    picture_pixels: int = 400 * 240
    picture_interval: float = 0.07
    """The least seconds between two kept pictures."""
    picture_span: float = 1.5
    """Pictures are kept for so many times the longest delay so far."""
    search_spread: float = 0.25
    """How unsure an object's place is from one picture to the next, in units of its size."""
    least_match: float = 0.15


OPTIONS = TrailOptions()


@dataclass(slots=True, eq=False)
class Trail:
    rows: Doubles
    """Frame, its age in seconds, a track's key, x and y. Every frame has a row with key 0."""
    pictures: dict[int, Pixels]
    """By frame, oldest first."""
    delay: float = 0.0
    """The longest delay so far, in seconds."""

    @classmethod
    def start(cls) -> Trail:
        return cls(np.empty((0, 5)), {})

    def record(self, step: Timestep, tracks: TrackSet) -> None:
        """Add the frame that has just been tracked."""
        frame, kept = step.moment.frame, self.rows[self.rows[:, _AGE] <= OPTIONS.longest_delay]
        kept[:, _AGE] += step.interval
        followed = (t for t in tracks if t.seen_now and (t.template is not None or t.model))
        new = [(frame, 0, track.key, *track.box.centre) for track in followed]
        self.rows = np.concatenate([kept, [(frame, 0, 0, 0, 0), *new]])
        ages, span = self._ages(), OPTIONS.picture_span * (self.delay or OPTIONS.first_wait)
        self.pictures = {n: one for n, one in self.pictures.items() if ages.get(n, np.inf) <= span}
        if step.frame and all(ages[n] >= OPTIONS.picture_interval for n in self.pictures):
            self.pictures[frame] = _shrunk(step.frame)

    def age_of(self, frame: int, latest: int, seconds_a_number: float) -> float:
        """The seconds from `frame` to the `latest` frame. Estimated before the first record."""
        ages = self._ages() or {latest: 0.0}
        if frame < (first := min(ages)):
            return ages[first] + (first - frame) * seconds_a_number
        return float(np.interp(frame, list(ages), list(ages.values())))

    def places(self, frame: int) -> dict[int, list[float]]:
        """The centres of the tracks that pixels showed in `frame`, by key."""
        rows = self.rows[self.rows[:, _FRAME] == frame, _KEY:].tolist()
        return {int(key): place for key, *place in rows}

    def shift(self, key: int, right: float, down: float) -> None:
        """Move a track's whole trail, so that one error is not corrected twice."""
        self.rows[self.rows[:, _KEY] == key, _X:] += right, down

    def replay(
        self, step: Timestep, box: Box, velocity: Doubles, frame: int
    ) -> tuple[float, float] | None:
        """Follow what was in `box` in an earlier `frame` through the pictures, to this frame.

        `velocity` is a first guess. Returns its centre now, or `None` if it got lost or no
        picture is of about that time.
        """
        ages = {number: age + step.interval for number, age in self._ages().items()}
        if not (step.frame and self.pictures and frame in ages):
            return None
        first = min(self.pictures, key=lambda number: abs(ages[number] - ages[frame]))
        if abs(ages[first] - ages[frame]) > OPTIONS.picture_interval:
            return None
        across, down = np.divide(self.pictures[first].shape[1::-1], step.size).tolist()
        size = box.width * across, box.height * down
        spread = OPTIONS.search_spread * sqrt(size[0] * size[1])
        place, velocity = np.multiply(box.centre, (across, down)), velocity * (across, down)
        place += velocity * (ages[frame] - ages[first])
        template = capture(Frame(self.pictures[first]).image, place[0], place[1], *size)
        age = ages[first]
        later = [(ages[n], picture) for n, picture in self.pictures.items() if n > first]
        for next_age, picture in [*later, (0.0, _shrunk(step.frame))]:
            seconds = max(age - next_age, 1e-6)
            x, y = (place + velocity * seconds).tolist()
            x, y, _, match = search(Frame(picture).image, template, x, y, *size, spread)
            if match < OPTIONS.least_match:
                return None
            place, velocity, age = np.array((x, y)), ((x, y) - place) / seconds, next_age
        return place[0] / across, place[1] / down

    def save(self) -> Arrays:
        pictures = {str(frame): picture for frame, picture in self.pictures.items()}
        return {"rows": self.rows, "delay": np.array(self.delay), **pictures}

    @classmethod
    def restore(cls, saved: Arrays) -> Trail:
        """The inverse of `save`. Raises `ValueError`."""
        frames = sorted(int(name) for name in saved if name.isdigit())
        check_names("The trail", set(saved), {"rows", "delay", *map(str, frames)})
        return cls(saved["rows"], {n: saved[str(n)] for n in frames}, float(saved["delay"]))

    def _ages(self) -> dict[int, float]:
        rows = self.rows[self.rows[:, _KEY] == 0, :_KEY].tolist()
        return {int(frame): age for frame, age in rows}


def _shrunk(frame: Frame) -> Pixels:
    zoom = min(sqrt(OPTIONS.picture_pixels / (frame.width * frame.height)), 1.0)
    size: Size = max(round(frame.width * zoom), 1), max(round(frame.height * zoom), 1)
    return frame.patch(Box(0, 0, frame.width, frame.height), *size)
