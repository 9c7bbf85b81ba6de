"""Everything that a session remembers."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from tracker_core.arrays import Arrays, Doubles
from tracker_core.clock import Clock
from tracker_core.identity.habits import guess
from tracker_core.identity.record import Moment, Record
from tracker_core.identity.table import TRACK_COLUMNS
from tracker_core.values import Event, EventType, Track, TrackSummary

Totals = dict[str, int | float]


@dataclass(slots=True)
class Notice:
    """An event that waits for the next result to give it a frame and an id."""

    type: EventType
    track_id: int
    label: str | None
    line: str | None = None
    direction: Literal["in", "out"] | None = None
    zone: str | None = None
    dwell: float | None = None

    def event(self, event_id: int, frame: int, timestamp: float) -> Event:
        where = self.line, self.direction, self.zone, self.dwell
        return Event(event_id, self.type, frame, timestamp, self.track_id, self.label, *where)


@dataclass(slots=True)
class Tally:
    """The totals of one line or zone."""

    all: Totals
    labels: dict[str, Totals] = field(default_factory=dict)


@dataclass(slots=True)
class Tallies:
    """Totals by the name of their line or zone."""

    lines: dict[str, Tally] = field(default_factory=dict)
    zones: dict[str, Tally] = field(default_factory=dict)


@dataclass(slots=True)
class Ledger:
    """The plain values that change with every frame."""

    clock: Clock
    moment: Moment | None = None
    """The latest frame."""
    size: tuple[int, int] | None = None
    records: list[Record] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    last_run: int | None = None
    """The frame on which a detector last ran."""
    last_key: int = 0
    last_track_id: int = 0
    last_event_id: int = 0


@dataclass(slots=True)
class State:
    """Plain values, and groups of arrays."""

    ledger: Ledger
    tallies: Tallies = field(default_factory=Tallies)
    table: Doubles = field(default_factory=lambda: np.empty((0, TRACK_COLUMNS)))
    """The numbers of each record."""
    habits: Doubles = field(default_factory=guess)
    models: dict[int, Arrays] = field(default_factory=dict)
    """What an engine knows of each track, by the track's key."""
    looks: dict[int, Arrays] = field(default_factory=dict)
    """What AdaSRA knows of each track, by the track's key."""
    camera: Arrays = field(default_factory=dict)
    background: Arrays = field(default_factory=dict)
    ended: list[TrackSummary] = field(default_factory=list)
    """The tracks that the latest call ended. Not saved."""
    lost: dict[int, Track] = field(default_factory=dict)
    """Lost tracks as last reported, by key, since they seldom change. Not saved."""
