"""The events of zones and lines. A track is tested at the bottom centre of its box."""

from collections.abc import Iterable, Iterator
from math import hypot, sqrt

import cv2
import numpy as np

from tracker_core.counting.options import OPTIONS
from tracker_core.geometry import Point, clip, signed_area
from tracker_core.settings import Line, Region, Settings, Zone
from tracker_core.timestep import Timestep
from tracker_core.tracks.events import PendingEvent
from tracker_core.tracks.tracklet import Passage, Tracklet, Visit
from tracker_core.values import Size

_CORNER_SLACK = 0.01  # Pixels, for the rounding of a corner that lies on the frame's edge.


def watch(step: Timestep, tracks: Iterable[Tracklet], settings: Settings) -> list[PendingEvent]:
    """What the tracks have done at zones and lines in this frame."""
    events: list[PendingEvent] = []
    if not settings.zones and not settings.lines:
        return events
    (width, height), now = step.size, step.moment.time
    corners = [(np.array(zone.points) * (width, height)).astype("f4") for zone in settings.zones]
    for track in tracks:
        if track.id is None:
            continue
        if track.status != "tracking":
            if track.visits and now - track.last_seen.time >= OPTIONS.visit_ends_after:
                events += [track.leave_zone(name) for name in list(track.visits)]
            continue
        box = clip(track.box, width, height)
        x, y = box.x + box.width / 2, box.y + box.height
        margin = max(OPTIONS.margin * sqrt(box.width * box.height), OPTIONS.least_margin_pixels)
        for line in settings.lines:
            if _concerns(line, track):
                events += _watch_line(track, line, (x / width, y / height), margin, step.size)
        for zone, polygon in zip(settings.zones, corners, strict=True):
            depth = cv2.pointPolygonTest(polygon, (x, y), measureDist=True)
            reach = margin if zone.name in track.visits else _CORNER_SLACK
            events += _watch_zone(track, zone, depth >= -reach and _concerns(zone, track), now)
    return events


def forget_edited(tracks: Iterable[Tracklet], old: Settings, new: Settings) -> list[PendingEvent]:
    """Moving a line crosses nobody, and removing a zone ends the visits to it."""
    kept_lines = {line.name for line in new.lines if line in old.lines}
    kept_zones = {zone.name for zone in new.zones}
    events = []
    for track in tracks:
        track.passages = {k: v for k, v in track.passages.items() if k in kept_lines}
        events += [track.leave_zone(name) for name in list(track.visits) if name not in kept_zones]
    return events


def _concerns(region: Region, track: Tracklet) -> bool:
    return not region.labels or track.label in region.labels


def _watch_zone(track: Tracklet, zone: Zone, inside: bool, now: float) -> Iterator[PendingEvent]:
    visit = track.visits.get(zone.name)
    if visit is None:
        if inside:
            track.visits[zone.name] = Visit(now)
            yield track.event("zone_entered", zone=zone.name)
    elif not inside:
        yield track.leave_zone(zone.name)
    elif zone.loiter_after and not visit.loitering and now - visit.since >= zone.loiter_after:
        visit.loitering = True
        yield track.event("loitering", zone=zone.name, dwell=now - visit.since)


def _watch_line(
    track: Tracklet, line: Line, here: Point, margin: float, size: Size
) -> Iterator[PendingEvent]:
    (width, height), start, end = size, line.start, line.end
    passage = track.passages.get(line.name)
    if passage is None:
        passage = track.passages[line.name] = Passage(0, *here)
    before = passage.x, passage.y
    offset = signed_area(start, end, here)
    if (offset > 0) != (signed_area(start, end, before) > 0):
        passage.through = signed_area(before, here, start) * signed_area(before, here, end) <= 0
    passage.x, passage.y = here
    length = hypot((end[0] - start[0]) * width, (end[1] - start[1]) * height)
    if abs(offset) * width * height < margin * length:
        return
    side = 1 if (offset > 0) == (signed_area(start, end, line.inside) > 0) else -1
    if side == -passage.side and passage.through:
        yield track.event("line_crossed", line=line.name, direction="in" if side > 0 else "out")
    passage.side = side
