"""What each event counts for, and counts in the shape that users get. Cheap to import."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from tracker_core.values import Event

MEASURES: dict[str, dict[str, float]] = {
    "lines": {"in": 0, "out": 0},
    "zones": {"entered": 0, "left": 0, "loitering": 0, "dwell": 0.0},
}
"""What is counted at lines and in zones, each with its zero."""

Occupancy = list[tuple[str, str | None, int]]
"""Rows of a zone's name, a label and how many such tracks are in it now. No label means all."""


class Counter(NamedTuple):
    """One thing that is counted."""

    group: str
    """`lines` or `zones`."""
    name: str
    label: str | None
    measure: str
    """One of the group's `MEASURES`."""

    def and_overall(self) -> tuple[Counter, ...]:
        """This counter, and the one without a label, which in totals stands for all tracks."""
        return (self,) if self.label is None else (self, self._replace(label=None))


def gains_of(event: Event) -> list[tuple[Counter, float]]:
    """What an event adds to the counters of its label."""
    if event.line is not None and event.direction is not None:
        return [(Counter("lines", event.line, event.label, event.direction), 1)]
    if event.zone is None:
        return []
    counter = Counter("zones", event.zone, event.label, event.type.removeprefix("zone_"))
    if event.type == "zone_left":
        return [(counter, 1), (counter._replace(measure="dwell"), event.dwell or 0.0)]
    return [(counter, 1)]


def as_counts(
    amounts: Iterable[tuple[Counter, float]],
    lines: Iterable[str] = (),
    zones: Iterable[str] = (),
    occupancy: Occupancy | None = None,
) -> dict[str, Any]:
    """Amounts summed under `lines` and `zones`, by name, and within each under `labels`.

    A counter without a label is that of all tracks. The named `lines` and `zones` are there even if
    they have counted nothing.
    """
    zeros = dict(MEASURES)
    if occupancy is not None:
        zeros["zones"] = zeros["zones"] | {"occupancy": 0}
        present = [(Counter("zones", zone, label, "occupancy"), n) for zone, label, n in occupancy]
        amounts = [*amounts, *present]
    counts: dict[str, dict[str, Any]] = {
        group: {name: {**zeros[group], "labels": {}} for name in names}
        for group, names in (("lines", lines), ("zones", zones))
    }
    for (group, name, label, measure), amount in amounts:
        row = counts[group].setdefault(name, {**zeros[group], "labels": {}})
        if label is not None:
            row = row["labels"].setdefault(label, dict(zeros[group]))
        row[measure] += type(zeros[group][measure])(amount)
    return counts
