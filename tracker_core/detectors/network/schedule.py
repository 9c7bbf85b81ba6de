"""When and where the network looks. It follows the session's clock and state, never the load."""

from dataclasses import dataclass

import numpy as np

from tracker_core.arrays import Doubles
from tracker_core.detectors.exclusion import Exclusion
from tracker_core.detectors.network import looks
from tracker_core.detectors.network.change import Change, ChangeMap
from tracker_core.detectors.network.looks import Look
from tracker_core.detectors.network.options import CHANGE, NetworkOptions
from tracker_core.frame import Frame
from tracker_core.geometry import grown
from tracker_core.stored import nested, stored_as
from tracker_core.timestep import Timestep
from tracker_core.tracks.estimate import OWN_SOURCE
from tracker_core.tracks.track_set import TrackSet
from tracker_core.values import Box, Size

TIMES = np.dtype(
    [
        # On the session's clock: the latest scan and comparison, and the latest sign of activity.
        ("scan", "f8"),
        ("comparison", "f8"),
        ("activity", "f8"),
        # The seconds between scans while change is widespread.
        ("backoff", "f8"),
    ]
)
_SLACK = 1e-3  # Seconds, so that rounding of timestamps does not put a look off by a frame.
_NO_CHANGE = Change(0.0, False, [])


@dataclass(slots=True, eq=False)
class ScheduleState:
    times: Doubles = stored_as("times")
    """The values of `TIMES`."""
    change: ChangeMap = nested(ChangeMap)


class Schedule:
    """Plans the looks of each frame.

    A network with a `fixed_input` costs as much for a region as for the frame, so it only scans.
    """

    def __init__(
        self, options: NetworkOptions, exclusion: Exclusion, fixed_input: Size | None
    ) -> None:
        self.state: ScheduleState | None = None
        self._options, self._exclusion, self._fixed_input = options, exclusion, fixed_input

    def plan(self, step: Timestep, frame: Frame, tracks: TrackSet) -> list[Look]:
        options, now = self._options, step.moment.time
        scan = looks.scan(step.size, options, self._fixed_input)
        if self.state is None or not self.state.change.fits(step.size):
            times = np.array([-np.inf, now, -np.inf, options.moving_scan_interval])
            self.state = ScheduleState(times, ChangeMap.start(frame))
        change = self._compare(step, frame, tracks)
        due = self._due_tracks(step, tracks)
        widespread = change.unexplained >= options.widespread
        areas = [] if widespread else self._take_areas(change, step.size)
        wanted = bool(self._fixed_input and (due or areas))
        scans = [scan] if self._take_scan(step, widespread, wanted, tracks) else []
        if self._fixed_input:
            return scans
        probes = [looks.probe(area, step.size, scan.zoom, options) for area in areas]
        return scans + probes + self._close_ups(due)

    def _compare(self, step: Timestep, frame: Frame, tracks: TrackSet) -> Change:
        assert self.state
        times, now = self.state.times.view(TIMES)[0], step.moment.time
        elapsed = (now - times["comparison"]) * step.pace
        if elapsed < CHANGE.interval - _SLACK:
            return _NO_CHANGE
        change = self.state.change.compare(frame, tracks.estimates, float(elapsed))
        times["comparison"] = now
        if change.novel or _any_moves(tracks):
            times["activity"] = now
        return change

    def _take_areas(self, change: Change, size: Size) -> list[Box]:
        """The areas of change to look at in this frame."""
        assert self.state
        ignores = self._exclusion.ignores
        areas = [
            a for a in change.areas if not ignores(a.centre[0] / size[0], a.centre[1] / size[1])
        ]
        for area in areas[: self._options.most_probes]:
            self.state.change.looked_at(area, size)
        return areas[: self._options.most_probes]

    def _take_scan(self, step: Timestep, widespread: bool, wanted: bool, tracks: TrackSet) -> bool:
        """Whether to scan this frame."""
        assert self.state
        options, times, now = self._options, self.state.times.view(TIMES)[0], step.moment.time
        if widespread:
            interval = times["backoff"]
        elif times["activity"] > times["scan"]:
            interval = options.scan_interval
        else:
            interval = options.quiet_scan_interval
        if not wanted and (now - times["scan"]) * step.pace < interval - _SLACK:
            return False
        if widespread and not _any_moves(tracks):
            times["backoff"] = min(1.5 * times["backoff"], options.most_scan_backoff)
        else:
            times["backoff"] = options.moving_scan_interval
        times["scan"] = now
        return True

    def _due_tracks(self, step: Timestep, tracks: TrackSet) -> list[Box]:
        """Where the tracks are expected whose interval has passed, the most overdue first."""
        options, (width, height), due = self._options, step.size, []
        names = ["source", "confirmed", "seconds_unchecked", "seconds_unseen", "frames_unseen"]
        rows = tracks.estimates[
            [*names, "seconds_still", "misses", "age", "drift_variance"]
        ].tolist()
        for track, row in zip(tracks, rows, strict=True):
            source, confirmed, unchecked, unseen, frames_unseen, still, misses, age, drift = row
            if source != OWN_SOURCE or unseen > options.give_up_after:
                continue
            if frames_unseen:
                interval = max(options.doubt_interval, options.missed_backoff * unseen)
            elif not confirmed:
                interval = max(options.doubt_interval, options.tentative_backoff * age)
            else:
                interval = max(
                    options.doubt_interval if misses else options.close_up_interval, still
                )
            interval = min(interval, options.longest_interval)
            overdue = (unchecked * step.pace + _SLACK) / interval
            if confirmed and not frames_unseen and not misses:
                overdue = max(overdue, drift / options.most_drift)
            if overdue >= 1:
                box = track.estimated_box
                if -box.width < box.x < width and -box.height < box.y < height:
                    due.append((overdue, box))
        due.sort(key=lambda pair: -pair[0])
        return [box for _, box in due]

    def _close_ups(self, boxes: list[Box]) -> list[Look]:
        """A look for each box, unless it lies well inside an earlier one of about its scale."""
        options = self._options
        planned: list[Look] = []
        for box in boxes:
            look, (x, y) = looks.close_up(box, options), box.centre
            near = (
                other
                for other in planned
                if 0 < x - other.region.x < other.region.width
                and 0 < y - other.region.y < other.region.height
            )
            if not any(self._serves(other, look, box) for other in near):
                planned.append(look)
                if len(planned) == options.most_close_ups:
                    break
        return planned

    def _serves(self, look: Look, own: Look, box: Box) -> bool:
        options, inner = self._options, grown(look.region, *self._options.shared_region)
        return (
            look.input_size == own.input_size
            and 1 / options.shared_scale <= look.zoom / own.zoom <= options.shared_scale
            and inner.x <= box.x <= inner.x + inner.width - box.width
            and inner.y <= box.y <= inner.y + inner.height - box.height
        )


def _any_moves(tracks: TrackSet) -> bool:
    """Whether a confirmed track is in view and not standing still."""
    return any(t.id and t.seen_now and not t.estimate["seconds_still"] for t in tracks)
