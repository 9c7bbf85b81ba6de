"""The session's own time, which never goes back whatever the timestamps do."""

from dataclasses import dataclass, field
from statistics import median_low

_REMEMBERED_INTERVALS = 9


@dataclass(slots=True)
class Clock:
    """All values are in seconds."""

    usual_interval: float
    """The median of the latest intervals, so that a pause does not change it."""
    now: float = 0.0
    timestamp: float | None = None
    source: str | None = None
    intervals: list[float] = field(default_factory=list)

    def advance(self, timestamp: float, source: str | None) -> float:
        """Move on to a frame, and return the time that has passed since the previous one."""
        if self.timestamp is None:
            interval = 0.0
        elif timestamp < self.timestamp or source != self.source:
            interval = self.usual_interval
        else:
            interval = timestamp - self.timestamp
            if interval > 0:
                self.intervals = [*self.intervals[1 - _REMEMBERED_INTERVALS :], interval]
                self.usual_interval = median_low(self.intervals)
        self.now += interval
        self.timestamp, self.source = timestamp, source
        return interval
