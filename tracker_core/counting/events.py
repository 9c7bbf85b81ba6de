"""The events of zones and lines. A track is tested at the bottom centre of its box."""

from collections.abc import Iterable, Iterator
from math import hypot

import cv2
import numpy as np

from tracker_core.counting import ground, paths
from tracker_core.counting.options import OPTIONS
from tracker_core.geometry import signed_area
from tracker_core.settings import Line, Region, Settings, Zone
from tracker_core.timestep import Timestep
from tracker_core.tracks.counted import Footprint, Passage, Visit
from tracker_core.tracks.events import PendingEvent
from tracker_core.tracks.track_set import TrackSet
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Size

_CORNER_SLACK = 0.01  # Pixels, for the rounding of a corner that lies on the frame's edge.


def watch(step: Timestep, tracks: TrackSet, settings: Settings) -> list[PendingEvent]:
    """What the tracks have done at zones and lines in this frame."""
    events: list[PendingEvent] = []
    if not (settings.zones or settings.lines or settings.ground):
        return events
    now, plane = step.moment.time, settings.ground_plane
    corners = [(np.array(zone.points) * step.size).astype("f4") for zone in settings.zones]
    for track in tracks:
        footprints = paths.advance(track, step)
        if plane:
            ground.fit_speed(track, footprints, plane, step.size)
        if footprints and settings.lines:
            events += _watch_lines(track, footprints, settings.lines, step.size)
        if track.id is None:
            continue
        if track.status != "tracking":
            if track.visits and track.estimate["seconds_unseen"] >= OPTIONS.visit_ends_after:
                events += [track.leave_zone(name) for name in list(track.visits)]
        elif footprints:
            here = footprints[-1]
            for zone, polygon in zip(settings.zones, corners, strict=True):
                depth = cv2.pointPolygonTest(polygon, here.point, measureDist=True)
                reach = paths.margin(here) if zone.name in track.visits else _CORNER_SLACK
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
        if not (new.zones or new.lines or new.ground):
            track.path = None
        elif track.path and new.lines != old.lines:
            track.path.entrance = None
        if new.ground != old.ground:
            track.ground_fit = None
    return events


def _concerns(region: Region, track: Tracklet) -> bool:
    return not region.labels or track.label in region.labels


def _watch_zone(track: Tracklet, zone: Zone, inside: bool, now: float) -> Iterator[PendingEvent]:
    visit = track.visits.get(zone.name)
    if visit is None:
        if inside:
            track.visits[zone.name] = Visit(now, track.label)
            yield track.event("zone_entered", zone=zone.name)
    elif not inside:
        yield track.leave_zone(zone.name)
    elif zone.loiter_after and not visit.loitering and now - visit.since >= zone.loiter_after:
        visit.loitering = True
        yield track.visit_event("loitering", zone.name, dwell=now - visit.since)


def _watch_lines(
    track: Tracklet, footprints: list[Footprint], lines: Iterable[Line], size: Size
) -> Iterator[PendingEvent]:
    path = track.path
    assert path is not None
    if track.id is None:
        # A tentative track causes no events. Once confirmed, it is followed from its first box.
        path.entrance = path.entrance or footprints[0]
        return
    if path.entrance:
        beyond = footprints[-1:] if path.gone else []
        if (way_in := paths.way_in(path, size)) is None:
            return
        footprints = way_in + beyond
    for footprint in footprints:
        margin = paths.margin(footprint)
        for line in lines:
            side = _cross(track, line, footprint, margin, size)
            if side and _concerns(line, track):
                direction = "in" if side > 0 else "out"
                yield track.event("line_crossed", line=line.name, direction=direction)


def _cross(track: Tracklet, line: Line, footprint: Footprint, margin: float, size: Size) -> int:
    """Move a track's passage on. Gives the side that it has now crossed to, or 0."""
    (width, height), start, end = size, line.start, line.end
    here = footprint.x / width, footprint.y / height
    passage = track.passages.get(line.name)
    if passage is None:
        passage = track.passages[line.name] = Passage(0, *here)
    before = passage.x, passage.y
    offset = signed_area(start, end, here)
    if (offset > 0) != (signed_area(start, end, before) > 0):
        passage.through = signed_area(before, here, start) * signed_area(before, here, end) <= 0
    passage.x, passage.y = here
    length = hypot((end[0] - start[0]) * width, (end[1] - start[1]) * height)
    clearance = abs(offset)
    if footprint.y >= height - OPTIONS.least_margin_pixels:
        # The box is cut off at the bottom, so the feet are further down than they seem.
        lower = signed_area(start, end, (here[0], here[1] + margin / height))
        clearance = max(clearance, lower if offset > 0 else -lower)
    if clearance * width * height < margin * length:
        return 0
    side = 1 if (offset > 0) == (signed_area(start, end, line.inside) > 0) else -1
    crossed, passage.side = side == -passage.side and passage.through, side
    return side if crossed else 0
