"""What each event counts for, and counts in the shape that users get. Cheap to import."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from tracker_core.values import Event

MEASURES: dict[str, dict[str, float]] = {
    "lines": {"in": 0, "out": 0},
    "zones": {"entered": 0, "left": 0, "loitering": 0, "dwell": 0.0},
}
"""What is counted at lines and in zones, each with its zero."""

Occupancy = dict[str, dict[str | None, int]]
"""For each zone, how many tracks of each label are in it now."""


class Counter(NamedTuple):
    """One thing that is counted."""

    group: str
    """`lines` or `zones`."""
    name: str
    label: str | None
    measure: str
    """One of the group's `MEASURES`."""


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
    occupancy: Mapping[str, Mapping[str | None, int]] | None = None,
) -> dict[str, Any]:
    """Amounts summed under `lines` and `zones`, by name, and within each under `labels`.

    The named `lines` and `zones` are there even if they have counted nothing.
    """
    zeros = dict(MEASURES)
    if occupancy is not None:
        zeros["zones"] = zeros["zones"] | {"occupancy": 0}
        present = [
            (Counter("zones", zone, label, "occupancy"), count)
            for zone, labels in occupancy.items()
            for label, count in labels.items()
        ]
        amounts = [*amounts, *present]
    counts: dict[str, dict[str, Any]] = {
        group: {name: {**zeros[group], "labels": {}} for name in names}
        for group, names in (("lines", lines), ("zones", zones))
    }
    for (group, name, label, measure), amount in amounts:
        gain = type(zeros[group][measure])(amount)
        whole = counts[group].setdefault(name, {**zeros[group], "labels": {}})
        whole[measure] += gain
        if label is not None:
            whole["labels"].setdefault(label, dict(zeros[group]))[measure] += gain
    return counts
