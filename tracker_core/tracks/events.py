"""Events that have happened, and wait for the next result to give them a frame and an id."""

from dataclasses import dataclass
from typing import Literal

from tracker_core.clock import Moment
from tracker_core.geometry import clip
from tracker_core.values import Box, Event, EventType, Size


@dataclass(slots=True)
class PendingEvent:
    type: EventType
    track_id: int
    label: str | None
    box: Box | None
    line: str | None = None
    direction: Literal["in", "out"] | None = None
    zone: str | None = None
    dwell: float | None = None

    def numbered(self, event_id: int, moment: Moment, size: Size) -> Event:
        """The event as the result of `moment` reports it."""
        frame, timestamp = moment.frame, moment.timestamp
        where = self.line, self.direction, self.zone, self.dwell, self.box and clip(self.box, *size)
        return Event(event_id, self.type, frame, timestamp, self.track_id, self.label, *where)
