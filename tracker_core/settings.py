"""A session's tracking settings. Importing them loads neither Numba nor OpenCV."""

from collections.abc import Mapping
from itertools import pairwise
from math import dist
from typing import Annotated, Any, Literal, Self

import orjson
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from tracker_core.detectors.options import DetectorOptions
from tracker_core.engines.registry import EngineName, options_type
from tracker_core.errors import InvalidInputError
from tracker_core.geometry import signed_area
from tracker_core.networks.catalogue import MOTION, NAME_PATTERN
from tracker_core.numeric.homography import Homography, fit_homography
from tracker_core.options import Name, Options, Point, as_pair
from tracker_core.time_zones import zone_named

DEFAULT_FPS = 25.0
_YEAR = 365 * 86400
_FLAT = 1e-9
_GROUND_ERROR = 0.1
"""How far a point of `ground` may lie from the fitted plane, as a share of the points' spread."""


def _known_zone(name: str) -> str:
    return zone_named(name).key


TimeZone = Annotated[Name, AfterValidator(_known_zone)]
_Metres = Annotated[float, Field(ge=-1e8, le=1e8)]


class Region(Options):
    """What zones and lines have in common."""

    name: Name
    """Totals are kept under this name, across edits."""
    labels: Annotated[tuple[Name, ...], Field(max_length=1000)] | None = None
    """Only tracks with one of these labels count. Left out, all do."""


class Zone(Region):
    """A polygon. A track is in it while the bottom centre of its box is."""

    points: tuple[Point, ...] = Field(min_length=3, max_length=256)
    """Corners, as `[x, y]` in fractions of the frame."""
    loiter_after: float | None = Field(default=None, gt=0, le=_YEAR)
    """Seconds in the zone after which a `loitering` event is sent, once a visit."""

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        first, *others = self.points

        if all(abs(signed_area(first, *edge)) < _FLAT for edge in pairwise(others)):
            raise ValueError("the points lie on one line, so the zone has no area")
        return self


class Line(Region):
    """A segment whose crossings are counted in each direction."""

    start: Point
    """`[x, y]` in fractions of the frame."""
    end: Point
    inside: Point
    """Any point off the line. Crossing toward its side is `in`."""

    @model_validator(mode="after")
    def _has_sides(self) -> Self:
        if self.start == self.end:
            raise ValueError("start and end are the same point")
        if abs(signed_area(self.start, self.end, self.inside)) < _FLAT:
            raise ValueError("inside lies on the line: move it to the side that counts as in")
        return self


class GroundPoint(Options):
    """A spot on the ground whose place is known."""

    point: Point
    """Where it is in the picture, as `[x, y]` in fractions of the frame."""
    metres: Annotated[tuple[_Metres, _Metres], BeforeValidator(as_pair)]
    """Where it is on a plan of the site, as `[x, y]`."""


def _plane(ground: tuple[GroundPoint, ...]) -> Homography:
    metres = tuple(spot.metres for spot in ground)
    plane = fit_homography(tuple(spot.point for spot in ground), metres)
    if plane is None:
        raise ValueError("give four points of which no three lie on one line, in picture or plan")
    return plane


def _on_one_plane(ground: tuple[GroundPoint, ...]) -> tuple[GroundPoint, ...]:
    plane = _plane(ground)
    extent = max(dist(one.metres, other.metres) for one in ground for other in ground)
    for spot in ground:
        fitted = plane.apply(*spot.point)
        if fitted is None or dist(fitted, spot.metres) > _GROUND_ERROR * extent:
            raise ValueError(
                "no flat ground looks like this: check that each point has its own metres"
            )
    return ground


Ground = Annotated[
    tuple[GroundPoint, ...], Field(min_length=4, max_length=100), AfterValidator(_on_one_plane)
]


class Settings(Options):
    """How a session tracks."""

    engine: EngineName = "fused"
    """The method that follows a track from frame to frame."""
    engine_options: dict[str, Any] = Field(default_factory=dict)
    """Changes to the engine's defaults."""
    fps: float | None = Field(default=None, ge=0.001, le=10_000)
    """Frames a second, which time the frames that have a number and no timestamp."""
    forget_after: float = Field(default=30.0, gt=0, le=_YEAR)
    """Seconds unseen after which a track ends. More keeps ids through longer absences."""
    detector: Annotated[str, Field(pattern=NAME_PATTERN)] | None = None
    """What starts tracks by itself: `people-vehicles`; `motion`, for whatever moves in front of a
    fixed camera; or the name of a network that the operator has added."""
    detector_options: DetectorOptions = DetectorOptions()
    identity: Literal["combined", "adasra", "src"] = "combined"
    """How appearance decides which track a box belongs to. `adasra` and `src` are the classifiers
    of Han et al., which are slower and less accurate than `combined`."""
    zones: tuple[Zone, ...] = Field(default=(), max_length=100)
    lines: tuple[Line, ...] = Field(default=(), max_length=100)
    ground: Ground | None = None
    """Four or more known spots on flat ground. They give tracks a `position` and a `speed`."""
    time_zone: TimeZone | None = None
    """The IANA time zone whose hours and days reports follow. Left out, it is UTC."""
    remember: float = Field(default=0.0, ge=0, le=_YEAR)
    """Seconds for which tracks' pictures and appearance signatures are kept, by which people who
    come back are recognised. These are personal data. 0 keeps none."""
    site: Name | None = None
    """Sessions of one key that have the same site share their people."""

    @property
    def ground_plane(self) -> Homography | None:
        """With `ground`, the map from fractions of the frame to metres."""
        return _plane(self.ground) if self.ground else None

    @field_validator("engine_options", mode="before")
    @classmethod
    def _as_stored(cls, options: object) -> object:
        """NumPy's numbers become Python's, so that the options are the same after a restore."""
        try:
            return orjson.loads(orjson.dumps(options, dict, orjson.OPT_SERIALIZE_NUMPY))
        except TypeError as error:
            raise ValueError(f"give plain numbers, text and lists: {error}") from None

    @model_validator(mode="after")
    def _labels_need_a_network(self) -> Self:
        if self.detector_options.labels and self.detector in (None, MOTION):
            raise ValueError("detector_options.labels needs a detector that knows classes")
        return self

    @field_validator("zones", "lines")
    @classmethod
    def _names_differ(cls, regions: tuple[Region, ...]) -> tuple[Region, ...]:
        names = [region.name for region in regions]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"the name {name!r} is used twice")
        return regions

    @model_validator(mode="after")
    def _options_suit_engine(self) -> Self:
        if self.engine_options:
            try:
                options_type(self.engine).model_validate(self.engine_options)
            except ValidationError as error:
                raise ValueError(f"engine_options of {self.engine}: {_causes(error)}") from None
        return self


def parse_settings(values: Mapping[str, object]) -> Settings:
    """Validate settings, and say what is wrong with them in one line."""
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise InvalidInputError(f"Invalid settings: {_causes(error)}") from None


def _causes(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, cause['loc']))}: {cause['msg']}".removeprefix(": ")
        for cause in error.errors()
    )
