"""Checks and geometry of boxes and points."""

from math import isfinite

from tracker_core.errors import InvalidBoxError
from tracker_core.values import Box

Point = tuple[float, float]

_MOST_FRAMES_ACROSS = 10


def check_box(box: Box, width: int, height: int) -> None:
    """Raise `InvalidBoxError` unless `box` can be tracked in a frame of this size."""
    if not all(map(isfinite, (box.x, box.y, box.width, box.height))):
        cause = "is not finite"
    elif box.width <= 0 or box.height <= 0:
        cause = "is empty: give x, y, width, height, with a width and a height above 0"
    elif max(box.width, box.height, abs(box.x), abs(box.y)) <= 1:
        cause = "looks like fractions of the frame: multiply by its width and height to get pixels"
    elif box.x >= width or box.y >= height or box.x + box.width <= 0 or box.y + box.height <= 0:
        cause = f"lies outside the {width}×{height} frame"
    elif box.width < 1 or box.height < 1:
        cause = "is less than a pixel wide or high"
    elif max(box.width / width, box.height / height) > _MOST_FRAMES_ACROSS:
        cause = f"is far larger than the {width}×{height} frame"
    else:
        return
    raise InvalidBoxError(f"The box {box.x:g},{box.y:g},{box.width:g},{box.height:g} {cause}.")


def clip(box: Box, width: int, height: int) -> Box:
    """The part of `box` in the frame; if that is less than a pixel, the strip at the near edge."""
    x, y, right, bottom = box.x, box.y, box.x + box.width, box.y + box.height
    if x >= 0 and y >= 0 and right <= width and bottom <= height:
        return box
    x, y = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0)
    return Box(x, y, max(min(right, width) - x, 1.0), max(min(bottom, height) - y, 1.0))


def scale(box: Box, across: float, down: float) -> Box:
    """`box` in a picture that is `across` times as wide and `down` times as high."""
    return Box(box.x * across, box.y * down, box.width * across, box.height * down)


def grown(box: Box, across: float, down: float) -> Box:
    """`box` scaled about its centre, by `across` in width and `down` in height."""
    return Box.around(*box.centre, box.width * across, box.height * down)


def signed_area(start: Point, end: Point, point: Point) -> float:
    """Twice the area of a triangle, signed by the side of start-to-end on which `point` lies."""
    return (end[0] - start[0]) * (point[1] - start[1]) - (end[1] - start[1]) * (point[0] - start[0])


def share_inside(box: Box, width: int, height: int) -> float:
    """The share of the area of `box` that lies in a frame of this size."""
    if 0 <= box.x <= width - box.width and 0 <= box.y <= height - box.height:
        return 1.0
    across = min(box.x + box.width, width) - max(box.x, 0.0)
    down = min(box.y + box.height, height) - max(box.y, 0.0)
    return max(across, 0.0) * max(down, 0.0) / (box.width * box.height)
