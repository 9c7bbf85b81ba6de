"""The path of a track's foot point, the bottom centre of its box, as lines and zones see it.

It differs from the boxes in two ways. An outlier among them is left out. And since a box is cut off
at the picture's border, the path is continued beyond it, where an object came in or went out.
"""

from math import dist, exp, hypot

from tracker_core.counting.options import OPTIONS
from tracker_core.geometry import Point, clip
from tracker_core.timestep import Timestep
from tracker_core.tracks.counted import Footprint, Path
from tracker_core.tracks.tracklet import Tracklet
from tracker_core.values import Size


def advance(track: Tracklet, step: Timestep) -> list[Footprint]:
    """The footprints by which a track's path has grown in this frame."""
    path = track.path
    if track.status != "tracking":
        return _while_unseen(track, path, step) if path else []
    seen = _footprint(track, step)
    is_new = track.first_seen.frame == step.moment.frame
    if path and path.gone and dist(path.last.point, seen.point) > OPTIONS.return_reach * seen.size:
        path, is_new = None, True
        track.passages.clear()
    if path is None:
        arriving = is_new and bool(_borders(seen, step.size))
        track.path = Path(seen, track.corrections, entrance=seen if arriving else None)
        return [seen]
    drawn_now = track.corrections != path.corrections
    path.corrections, path.gone = track.corrections, False
    if drawn_now or _is_expected(path, seen):
        return _extend(path, [seen])
    if (jumped := path.jump) is None:
        path.jump, path.jump_sightings = seen, 0
        return []
    path.jump_sightings += 1
    lasted = (seen.time - jumped.time) * step.pace >= OPTIONS.jump_seconds
    if lasted or path.jump_sightings >= OPTIONS.jump_sightings or _goes_on(path.last, jumped, seen):
        return _extend(path, [jumped, seen])
    return []


def way_in(path: Path, size: Size) -> list[Footprint] | None:
    """How a path that began at the border got to its latest footprint; None while that is open.

    It starts outside the picture if the track has moved inward. Afterwards `entrance` is None.
    """
    first, last = path.entrance, path.last
    assert first is not None
    across, down = last.x - first.x, last.y - first.y
    # A box that is cut off at the bottom moves only with its top.
    rise = across, down if abs(down) > abs(last.top - first.top) else last.top - first.top
    travel = hypot(*rise)
    if travel < OPTIONS.entry_travel * last.size:
        if last.time - first.time < OPTIONS.entry_seconds:
            return None
        path.entrance = None
        return [first, last]
    path.entrance = None
    outward = [way for way in _borders(first, size) if -_along(rise, way) >= travel / 2]
    if first.time == 0:  # Of what the first frame shows, only a box that is cut off is coming in.
        outward = [way for way in outward if way in _borders(last, size)]
    if not outward:
        return [first, last]
    return [_beyond(first, min(outward, key=lambda way: _along(rise, way)), size), first, last]


def _footprint(track: Tracklet, step: Timestep) -> Footprint:
    box = clip(track.box, *step.size)
    x, y = box.x + box.width / 2, box.y + box.height
    return Footprint(x, y, box.width, box.height, step.moment.time)


def _is_expected(path: Path, seen: Footprint) -> bool:
    """Whether a sighting lies where the track would be if it had stopped or gone straight on."""
    last, reach = path.last, OPTIONS.jump * seen.size
    across, down, elapsed = seen.x - last.x, seen.y - last.y, seen.time - last.time
    return (
        hypot(across, down) <= reach
        or hypot(across - path.velocity_x * elapsed, down - path.velocity_y * elapsed) <= reach
    )


def _goes_on(before: Footprint, jumped: Footprint, seen: Footprint) -> bool:
    """Whether a jump was the start of fast motion."""
    first, second = (
        (jumped.x - before.x, jumped.y - before.y),
        (seen.x - jumped.x, seen.y - jumped.y),
    )
    return _along(first, second) >= _along(first, first) / 2


def _extend(path: Path, footprints: list[Footprint]) -> list[Footprint]:
    before, last = [path.last, *footprints][-2:]
    if (elapsed := last.time - before.time) > 0:
        path.velocity_x = (last.x - before.x) / elapsed
        path.velocity_y = (last.y - before.y) / elapsed
        down = path.velocity_y - (last.height - before.height) / 2 / elapsed
        rate = 1 - exp(-elapsed / OPTIONS.drift_seconds)
        path.drift_x += rate * (path.velocity_x - path.drift_x)
        path.drift_y += rate * (down - path.drift_y)
    path.last, path.jump = last, None
    return footprints


def _while_unseen(track: Tracklet, path: Path, step: Timestep) -> list[Footprint]:
    """A last sighting that nothing has contradicted, and the way out of the picture."""
    if path.gone:
        return []
    lost = track.status == "lost"
    footprints = _extend(path, [path.jump]) if lost and path.jump else []
    last = path.last
    if not (borders := _borders(last, step.size)):
        return footprints
    velocity = path.drift_x, path.drift_y
    way = max(borders, key=lambda way: _along(velocity, way))
    speed = _along(velocity, way)
    half = abs(_along((last.width, last.height), way)) / 2
    if speed * (step.moment.time - last.time) > half or (
        lost and speed * step.pace > OPTIONS.exit_speed * last.size
    ):
        path.gone = True
        footprints.append(_beyond(last, way, step.size))
    return footprints


def _borders(footprint: Footprint, size: Size) -> list[Point]:
    """The outward direction of each border that a box touches."""
    reach = max(OPTIONS.border * footprint.size, OPTIONS.least_margin_pixels)
    gaps = (
        (footprint.x - footprint.width / 2, (-1.0, 0.0)),
        (size[0] - footprint.x - footprint.width / 2, (1.0, 0.0)),
        (footprint.top, (0.0, -1.0)),
        (size[1] - footprint.y, (0.0, 1.0)),
    )
    return [way for gap, way in gaps if gap <= reach]


def _beyond(footprint: Footprint, way: Point, size: Size) -> Footprint:
    """A footprint moved out of the picture, far enough to be clear of a line on its border."""
    clear = 2 * margin(footprint)
    x = {-1.0: -clear, 0.0: footprint.x, 1.0: size[0] + clear}[way[0]]
    y = {-1.0: -clear, 0.0: footprint.y, 1.0: size[1] + clear}[way[1]]
    return Footprint(x, y, footprint.width, footprint.height, footprint.time)


def margin(footprint: Footprint) -> float:
    """The pixels by which a footprint must be past a line, or out of a zone, to count."""
    return max(OPTIONS.margin * footprint.size, OPTIONS.least_margin_pixels)


def _along(vector: Point, direction: Point) -> float:
    return vector[0] * direction[0] + vector[1] * direction[1]
