"""The totals of lines and zones."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from tracker_core.settings import Region, Settings
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Event

Counts = dict[str, int | float]

_NO_CROSSINGS: Counts = {"in": 0, "out": 0}
_NO_VISITS: Counts = {"entered": 0, "left": 0, "loitering": 0, "dwell": 0.0}


@dataclass(slots=True)
class RegionTotals:
    """The totals of one line or zone."""

    all: Counts
    labels: dict[str, Counts] = field(default_factory=dict)


@dataclass(slots=True)
class Totals:
    """A session's totals, by the name of their line or zone."""

    lines: dict[str, RegionTotals] = field(default_factory=dict)
    zones: dict[str, RegionTotals] = field(default_factory=dict)

    def add(self, event: Event) -> None:
        """Add an event to the totals of its line or zone, if it has one."""
        gains: Counts
        if event.line is not None and event.direction is not None:
            regions, name, zeros = self.lines, event.line, _NO_CROSSINGS
            gains = {event.direction: 1}
        elif event.zone is not None:
            regions, name, zeros = self.zones, event.zone, _NO_VISITS
            gains = {event.type.removeprefix("zone_"): 1}
            if event.type == "zone_left":
                gains["dwell"] = event.dwell or 0.0
        else:
            return
        totals = regions.setdefault(name, RegionTotals(dict(zeros)))
        for key, gain in gains.items():
            totals.all[key] += gain
            if event.label is not None:
                totals.labels.setdefault(event.label, dict(zeros))[key] += gain

    def report(self, settings: Settings, tracks: Iterable[Tracklet]) -> dict[str, Any]:
        """The totals of each line and zone that exists or has counted anything, as plain values."""
        zones = _plain(settings.zones, self.zones, _NO_VISITS)
        for zone in zones.values():
            for row in (zone, *zone["labels"].values()):
                row["occupancy"] = 0
        for track in tracks:
            for name in track.visits:
                zones[name]["occupancy"] += 1
                if track.label is not None:
                    empty = {**_NO_VISITS, "occupancy": 0}
                    zones[name]["labels"].setdefault(track.label, empty)["occupancy"] += 1
        return {"lines": _plain(settings.lines, self.lines, _NO_CROSSINGS), "zones": zones}


def _plain(regions: Iterable[Region], counted: dict[str, RegionTotals], zeros: Counts) -> Any:
    every = {region.name: RegionTotals(zeros) for region in regions} | counted
    return {
        name: {**totals.all, "labels": {key: dict(row) for key, row in totals.labels.items()}}
        for name, totals in every.items()
    }
