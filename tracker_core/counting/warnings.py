"""Lines and zones that can count nothing, because of their labels."""

from collections.abc import Iterable

from tracker_core.settings import Settings
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Caution

_MOTION = "motion"


def label_warnings(settings: Settings, tracks: Iterable[Tracklet]) -> tuple[Caution, ...]:
    """A warning if only motion starts tracks, and a line or a zone waits for other labels."""
    if settings.detector != _MOTION:
        return ()
    picky = [one for one in (*settings.lines, *settings.zones) if one.labels]
    given = {_MOTION, *(track.label for track in tracks)} if picky else set()
    names = [one.name for one in picky if given.isdisjoint(one.labels or ())]
    if not names:
        return ()
    detail = (
        f"The motion detector labels every track {_MOTION!r}, so {', '.join(map(repr, names))} "
        "counts none of them. Remove its labels, or use a detector that tells objects apart."
    )
    return (Caution("labels_under_motion", detail),)
