"""The session's own time, which never goes back whatever the timestamps do."""

from dataclasses import dataclass, field
from statistics import median_low

_REMEMBERED_INTERVALS = 9
_FASTEST_FPS = 60
_SHORTEST_INTERVAL = 1e-5
_LONGEST_INTERVAL = 366 * 86400.0  # After a far longer one, `now` could not count small steps.
_PAUSE, _LONGEST_STEP = 3.0, 0.5


@dataclass(frozen=True, slots=True)
class Moment:
    """A frame's number, its timestamp, and the time on the session's clock."""

    frame: int
    timestamp: float
    time: float


@dataclass(slots=True)
class Clock:
    """A session's clock. All values are in seconds."""

    usual_interval: float
    """The median of the latest intervals, so that a pause does not change it."""
    now: float = 0.0
    timestamp: float | None = None
    source: str | None = None
    intervals: list[float] = field(default_factory=list)

    @property
    def pace(self) -> float:
        """The seconds of motion in a second of this clock; 1 unless frames come very fast.

        A recording that is posted as fast as it can be, and stamped on arrival, moves as much
        between two frames as it did when it was filmed.
        """
        return max(1 / (_FASTEST_FPS * self.usual_interval), 1.0)

    def advance(self, timestamp: float, source: str | None) -> float:
        """Move on to a frame, and return the seconds of footage since the previous one.

        Nobody looked during a pause, and no prediction spans it, so it counts as one usual step.
        """
        if self.timestamp is None:
            interval = 0.0
        elif timestamp < self.timestamp or source != self.source:
            interval = self.usual_interval
        else:
            interval = min(timestamp - self.timestamp, _LONGEST_INTERVAL)
            if interval >= _SHORTEST_INTERVAL:
                self.intervals = [*self.intervals[1 - _REMEMBERED_INTERVALS :], interval]
                self.usual_interval = median_low(self.intervals)
        self.now += interval
        self.timestamp, self.source = timestamp, source
        return interval if interval <= _PAUSE else min(self.usual_interval, _LONGEST_STEP)
