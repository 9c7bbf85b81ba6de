"""Tracks as callers see them."""

from collections.abc import Iterable
from operator import attrgetter

from tracker_core.geometry import clip
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Size, Track, TrackSummary, Velocity

_STILL = Velocity(0.0, 0.0)


def report(tracks: Iterable[Tracklet], size: Size, pace: float) -> tuple[Track, ...]:
    """The confirmed tracks, in the order of their ids."""
    reports = [one.last_report or _report(one, size, pace) for one in tracks if one.id is not None]
    reports.sort(key=attrgetter("id"))
    return tuple(reports)


def summarise(track: Tracklet, ended: bool = False) -> TrackSummary:
    """The whole life of a confirmed track."""
    assert track.id is not None
    return TrackSummary(
        track.id,
        track.label,
        track.ref,
        "ended" if ended else track.status,
        track.first_seen.frame,
        track.first_seen.timestamp,
        track.last_seen.frame,
        track.last_seen.timestamp,
        track.best_frame,
        track.best_box,
    )


def _report(track: Tracklet, size: Size, pace: float) -> Track:
    assert track.id is not None
    lost, estimate = track.status == "lost", track.estimate
    reported = Track(
        track.id,
        track.label,
        track.status,
        track.confidence,
        track.visibility,
        clip(track.box, *size),
        _STILL
        if lost
        else Velocity(pace * float(estimate["velocity_x"]), pace * float(estimate["velocity_y"])),
        track.ref,
        track.detection_index,
    )
    if lost:
        track.last_report = reported
    return reported
