"""The reports of `keepsight track`: counts by period, and the heat map."""

from collections.abc import Iterable
from pathlib import Path

import orjson

from service.cli.people import PeopleReport
from service.cli.terminal import CommandError
from service.formats.counts import counts_csv
from service.media.heat import heat_png
from service.media.pictures import Picture, Pixels
from tracker_core import Event, FrameResult, HeatMap, Periods, Tracker


class CountsReport:
    """The totals or, with `periods`, the counts of each period, as CSV or JSON by the suffix."""

    def __init__(self, path: Path, tracker: Tracker, periods: Periods | None) -> None:
        self.path, self._tracker, self._periods = path, tracker, periods

    def add(self, picture: Picture, result: FrameResult) -> None:
        self.add_events(result.events)

    def add_events(self, events: Iterable[Event]) -> None:
        if self._periods is not None:
            self._periods.add(events)

    def content(self) -> bytes:
        counts = self._tracker.counts
        if self._tracker.settings.remember:
            counts["people"] = self._tracker.memory.count_people()
        if self._periods is not None:
            counts["periods"] = self._periods.report(counts["lines"], counts["zones"])
        return (
            orjson.dumps(counts)
            if _is_json(self.path)
            else counts_csv(counts.get("periods", [counts]))
        )


class HeatReport:
    """The heat map as JSON by the suffix, or else as a PNG over the clip's first picture."""

    def __init__(self, path: Path, tracker: Tracker) -> None:
        self.path, self._tracker = path, tracker
        self._heat = HeatMap()
        self._first: Pixels | None = None

    def add(self, picture: Picture, result: FrameResult) -> None:
        self._heat.add(result, self._tracker.frame_seconds)
        if self._first is None:
            self._first = picture.image

    def content(self) -> bytes:
        if _is_json(self.path) or self._first is None:
            return orjson.dumps(self._heat.as_plain())
        height, width = self._first.shape[:2]
        return heat_png(self._heat.seconds, (width, height), self._first)


Report = CountsReport | HeatReport | PeopleReport


def chosen_reports(
    tracker: Tracker, counts: Path | None, interval: str | None, heatmap: Path | None
) -> list[Report]:
    reports: list[Report] = [HeatReport(heatmap, tracker)] if heatmap else []
    if counts:
        length = int(interval) if interval and interval.isdecimal() else interval
        periods = None if length is None else Periods(length, tracker.settings.time_zone)
        reports.append(CountsReport(counts, tracker, periods))
    elif interval:
        raise CommandError("--interval divides the file that --counts names. Add --counts FILE.")
    return reports


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"
