"""Positions and speeds on the ground, taken as a plane."""

from collections.abc import Iterable
from math import exp, hypot

from tracker_core.counting.options import OPTIONS
from tracker_core.numeric.homography import Homography
from tracker_core.tracks.counted import Footprint, GroundFit
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import (
    Box,
    Event,
    GroundEvent,
    GroundTrack,
    Position,
    Size,
    Track,
)

_CUT_OFF_PIXELS = 1.0
"""How near the border a box is taken to be cut off by it."""


def fit_speed(
    track: Tracklet, footprints: Iterable[Footprint], plane: Homography, size: Size
) -> None:
    """Take new footprints into a track's speed. While its box is cut off, the speed stays."""
    width, height = size
    for footprint in footprints:
        to_side = min(footprint.x, width - footprint.x) - footprint.width / 2
        if min(to_side, height - footprint.y) < _CUT_OFF_PIXELS:
            continue
        if place := plane.apply(footprint.x / width, footprint.y / height):
            if track.ground_fit is None:
                track.ground_fit = GroundFit(footprint.time, 1.0, footprint.time, *place)
            else:
                _add(track.ground_fit, footprint.time, *place)


def place_tracks(
    reports: Iterable[Track], tracks: Iterable[Tracklet], plane: Homography, size: Size
) -> tuple[Track, ...]:
    """The reports with their positions and speeds. Those of a lost track are None."""
    speeds = _speeds(tracks)
    return tuple(
        GroundTrack.of(one, None, None)
        if one.status == "lost"
        else GroundTrack.of(one, _position(one.box, plane, size), speeds.get(one.id))
        for one in reports
    )


def place_events(
    events: list[Event], tracks: Iterable[Tracklet], plane: Homography, size: Size
) -> list[Event]:
    """The events, of which each crossing has its track's position and speed."""
    speeds = _speeds(tracks)
    return [
        GroundEvent.of(one, _position(one.box, plane, size), speeds.get(one.track_id))
        if one.type == "line_crossed" and one.box
        else one
        for one in events
    ]


def _speeds(tracks: Iterable[Tracklet]) -> dict[int | None, float | None]:
    return {track.id: track.ground_fit.speed for track in tracks if track.ground_fit}


def _position(box: Box, plane: Homography, size: Size) -> Position | None:
    foot = (box.x + box.width / 2) / size[0], (box.y + box.height) / size[1]
    place = plane.apply(*foot)
    return Position(*place) if place else None


def _add(fit: GroundFit, time: float, x: float, y: float) -> None:
    """West's update of weighted means and sums of products, with older sightings faded."""
    # However long the interval, the last sighting keeps some weight: slow cameras need it.
    fading = max(exp((fit.latest - time) / OPTIONS.speed_seconds), 0.1)
    fit.latest, fit.weight = time, fit.weight * fading + 1
    elapsed = time - fit.time
    fit.time += elapsed / fit.weight
    fit.x += (x - fit.x) / fit.weight
    fit.y += (y - fit.y) / fit.weight
    fit.time_spread = fit.time_spread * fading + elapsed * (time - fit.time)
    fit.x_trend = fit.x_trend * fading + elapsed * (x - fit.x)
    fit.y_trend = fit.y_trend * fading + elapsed * (y - fit.y)
    if fit.time_spread >= fit.weight * OPTIONS.least_speed_spread**2:
        fit.speed = hypot(fit.x_trend, fit.y_trend) / fit.time_spread
