"""Zones and lines, tested at the bottom centre of each box, and their totals."""

from collections.abc import Iterable
from math import hypot, sqrt
from typing import Any

import cv2
import numpy as np

from tracker_core.geometry import clip
from tracker_core.identity.record import Passage, Record, Visit
from tracker_core.settings import Line, Region, Settings, Zone, turn
from tracker_core.state import Notice, State, Tally, Totals
from tracker_core.values import Event, EventType

MARGIN = 0.15
"""How far past a line, or out of a zone, a track must be to count, in units of its size.

A box that jitters by less causes no events.
"""
LEAST_MARGIN_PIXELS = 2.0
VISIT_ENDS_AFTER = 3.0
"""Seconds unseen after which a track has left its zones. Until then it may only be hidden."""

_NO_CROSSINGS: Totals = {"in": 0, "out": 0}
_NO_VISITS: Totals = {"entered": 0, "left": 0, "loitering": 0, "dwell": 0.0}


def watch(state: State, settings: Settings) -> None:
    """Give notice of what the tracks have done at zones and lines in the latest frame."""
    assert state.ledger.size
    width, height = state.ledger.size
    corners = [(np.array(zone.points) * (width, height)).astype("f4") for zone in settings.zones]
    for record in state.ledger.records:
        if record.id is None:
            continue
        if record.status != "tracking":
            if record.visits and state.ledger.clock.now - record.last.time >= VISIT_ENDS_AFTER:
                leave_zones(state, record)
            continue
        box = clip(record.box, width, height)
        x, y = box.x + box.width / 2, box.y + box.height
        margin = max(MARGIN * sqrt(box.width * box.height), LEAST_MARGIN_PIXELS)
        for line in settings.lines:
            if _concerns(line, record):
                _watch_line(state, record, line, x / width, y / height, margin)
        for zone, polygon in zip(settings.zones, corners, strict=True):
            depth = cv2.pointPolygonTest(polygon, (x, y), measureDist=True)
            # The slack covers the rounding of a corner that lies on the frame's edge.
            reach = margin if zone.name in record.visits else 0.01
            _watch_zone(state, record, zone, inside=depth >= -reach and _concerns(zone, record))


def leave_zones(state: State, record: Record, names: Iterable[str] | None = None) -> None:
    """End the track's visits to these zones, or to all. Dwell runs to when it was last seen."""
    for name in list(record.visits if names is None else names):
        _notify(state, record, "zone_left", zone=name, since=record.visits.pop(name).since)


def forget_edited(state: State, old: Settings, new: Settings) -> None:
    """Moving a line crosses nobody, and removing a zone ends the visits to it."""
    kept_lines = {line.name for line in new.lines if line in old.lines}
    kept_zones = {zone.name for zone in new.zones}
    for record in state.ledger.records:
        record.passages = {k: v for k, v in record.passages.items() if k in kept_lines}
        leave_zones(state, record, [name for name in record.visits if name not in kept_zones])


def count(state: State, event: Event) -> None:
    """Add an event to the totals of its line or zone, if it has one."""
    gains: Totals
    if event.line is not None and event.direction is not None:
        tallies, name, zeros = state.tallies.lines, event.line, _NO_CROSSINGS
        gains = {event.direction: 1}
    elif event.zone is not None:
        tallies, name, zeros = state.tallies.zones, event.zone, _NO_VISITS
        gains = {event.type.removeprefix("zone_"): 1}
        if event.type == "zone_left":
            gains["dwell"] = event.dwell or 0.0
    else:
        return
    tally = tallies.setdefault(name, Tally(dict(zeros)))
    for key, gain in gains.items():
        tally.all[key] += gain
        if event.label is not None:
            tally.labels.setdefault(event.label, dict(zeros))[key] += gain


def totals(state: State, settings: Settings) -> dict[str, Any]:
    """Totals of each line and zone that exists or has counted anything, as plain values."""

    def table(regions: Iterable[Region], tallies: dict[str, Tally], zeros: Totals) -> Any:
        every = {region.name: Tally(zeros) for region in regions} | tallies
        return {
            name: {**tally.all, "labels": {key: dict(row) for key, row in tally.labels.items()}}
            for name, tally in every.items()
        }

    zones = table(settings.zones, state.tallies.zones, _NO_VISITS)
    for zone in zones.values():
        for row in (zone, *zone["labels"].values()):
            row["occupancy"] = 0
    for record in state.ledger.records:
        for name in record.visits:
            zones[name]["occupancy"] += 1
            if record.label is not None:
                empty = {**_NO_VISITS, "occupancy": 0}
                zones[name]["labels"].setdefault(record.label, empty)["occupancy"] += 1
    return {"lines": table(settings.lines, state.tallies.lines, _NO_CROSSINGS), "zones": zones}


def _concerns(region: Region, record: Record) -> bool:
    return not region.labels or record.label in region.labels


def _watch_zone(state: State, record: Record, zone: Zone, inside: bool) -> None:
    visit, now = record.visits.get(zone.name), state.ledger.clock.now
    if visit is None:
        if inside:
            record.visits[zone.name] = Visit(now)
            _notify(state, record, "zone_entered", zone=zone.name)
    elif not inside:
        leave_zones(state, record, [zone.name])
    elif zone.loiter_after and not visit.loitering and now - visit.since >= zone.loiter_after:
        visit.loitering = True
        _notify(state, record, "loitering", zone=zone.name, since=visit.since)


def _watch_line(
    state: State, record: Record, line: Line, x: float, y: float, margin: float
) -> None:
    assert state.ledger.size
    width, height = state.ledger.size
    start, end = line.start, line.end
    passage = record.passages.get(line.name)
    if passage is None:
        passage = record.passages[line.name] = Passage(0, x, y)
    before, here = (passage.x, passage.y), (x, y)
    offset = turn(start, end, here)
    if (offset > 0) != (turn(start, end, before) > 0):
        passage.through = turn(before, here, start) * turn(before, here, end) <= 0
    passage.x, passage.y = here
    length = hypot((end[0] - start[0]) * width, (end[1] - start[1]) * height)
    if abs(offset) * width * height < margin * length:
        return
    side = 1 if (offset > 0) == (turn(start, end, line.inside) > 0) else -1
    if side == -passage.side and passage.through:
        _notify(
            state, record, "line_crossed", line=line.name, direction="in" if side > 0 else "out"
        )
    passage.side = side


def _notify(
    state: State, record: Record, event: EventType, since: float | None = None, **where: Any
) -> None:
    assert record.id is not None
    dwell = None if since is None else record.last.time - since
    state.ledger.notices.append(Notice(event, record.id, record.label, dwell=dwell, **where))
