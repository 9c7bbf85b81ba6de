"""The `detector_options` of a session. Importing them loads neither Numba nor OpenCV."""

from typing import Annotated, Literal

from pydantic import Field

from tracker_core.options import Name, Options, Point

Polygon = Annotated[tuple[Point, ...], Field(min_length=3, max_length=256)]


class DetectorOptions(Options):
    labels: Annotated[tuple[Name, ...], Field(min_length=1, max_length=1000)] | None = None
    """The classes that a network reports. Left out, all that it knows."""
    effort: Literal["balanced", "best"] = "balanced"
    """`best` has a network look more often and more closely, for about three times the CPU."""
    ignore: tuple[Polygon, ...] = Field(default=(), max_length=100)
    """Polygons, in fractions of the frame. No track starts while the centre or the bottom centre
    of its box is in one."""
    least_size: float = Field(default=0.0, ge=0, le=1)
    """The height, as a fraction of the frame's, below which a box starts no track."""
