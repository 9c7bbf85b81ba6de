"""Counts by period, on the clocks of a time zone."""

import collections
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from tracker_core.counting.counters import Counter, as_counts, gains_of
from tracker_core.errors import InvalidInputError
from tracker_core.time_zones import BEYOND_THE_CALENDAR, local_time, zone_named
from tracker_core.values import Event, PersonEvent

INTERVALS = {"minute": 60, "hour": 3600, "day": 86400}

_EPOCH = datetime(1970, 1, 1)


class Periods:
    """Adds up events by the minute, hour, day or number of seconds that their timestamps lie in.

    Timestamps are Unix times. Periods follow the clocks of `time_zone`, or UTC: on a change of
    daylight saving a day has 23 or 25 hours, and an hour that is repeated is two periods.
    """

    def __init__(self, interval: int | str, time_zone: str | None = None) -> None:
        seconds = INTERVALS.get(interval, 0) if isinstance(interval, str) else interval
        if seconds < 1:
            raise InvalidInputError("The interval must be minute, hour, day or whole seconds.")
        self.seconds = seconds
        self.zone = None if time_zone is None else zone_named(time_zone)
        self._amounts: dict[tuple[int, int], dict[Counter, float]] = collections.defaultdict(dict)
        self._people: dict[int | None, tuple[tuple[int, int], int | None]] = {}

    def __len__(self) -> int:
        """How many periods have counted something."""
        return len(self._amounts)

    def add(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, PersonEvent) and event.remembered:
                bounds, _ = self._people.get(event.track_id, (self.bounds(event.timestamp), None))
                self._people[event.track_id] = bounds, event.person
                self._amounts.setdefault(bounds, {})
            for counter, gain in gains_of(event):
                self.add_amount(self.bounds(event.timestamp), counter, gain)

    def add_amount(self, bounds: tuple[int, int], counter: Counter, amount: float) -> None:
        amounts = self._amounts[bounds]
        for each in counter.and_overall():
            amounts[each] = amounts.get(each, 0) + amount

    def bounds(self, timestamp: float) -> tuple[int, int]:
        """The start of the period that a timestamp lies in, and the start of the next."""
        second = int(timestamp // 1)
        if self.zone:
            with suppress(*BEYOND_THE_CALENDAR):
                return self._local_bounds(second, self.zone)
        start = second - second % self.seconds
        return start, start + self.seconds

    def report(self, lines: Iterable[str] = (), zones: Iterable[str] = ()) -> list[dict[str, Any]]:
        """The periods that counted something, in order. Each has the named lines and zones.

        If anyone was remembered, `people` is how many distinct people arrived in each.
        """
        people = collections.Counter(bounds for bounds, _ in set(self._people.values()))
        lines, zones, periods = list(lines), list(zones), []
        for (start, end), amounts in sorted(self._amounts.items()):
            period: dict[str, Any] = {"start": start, "end": end}
            if self.zone:
                period["local_start"] = local_time(start, self.zone)
                period["local_end"] = local_time(end, self.zone)
            if people:
                period["people"] = people[start, end]
            periods.append(period | as_counts(amounts.items(), lines, zones))
        return periods

    def _local_bounds(self, second: int, zone: ZoneInfo) -> tuple[int, int]:
        offset = datetime.fromtimestamp(second, zone).utcoffset() or timedelta()
        on_the_clock = second + int(offset.total_seconds())
        elapsed = on_the_clock % self.seconds
        if self.seconds <= INTERVALS["hour"]:
            return second - elapsed, second - elapsed + self.seconds
        start = (_EPOCH + timedelta(seconds=on_the_clock - elapsed)).replace(tzinfo=zone)
        return int(start.timestamp()), int((start + timedelta(seconds=self.seconds)).timestamp())
