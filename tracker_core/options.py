"""The base of every class of options. Importing options loads neither Numba nor OpenCV."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


class Options(BaseModel):
    """Frozen and strict about names. Clients set these, so each number needs bounds."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


def within(default: float, least: float, most: float) -> Any:
    """A number with its bounds."""
    return Field(default=default, ge=least, le=most)


def share(default: float) -> Any:
    """A number from 0 to 1."""
    return within(default, 0, 1)


def as_pair(point: object) -> object:
    """A point given as `{"x", "y"}`, as a pair. Anything else is left as it is."""
    if isinstance(point, Mapping) and set(point) == {"x", "y"}:
        return point["x"], point["y"]
    return point


def _in_frame(point: tuple[float, float]) -> tuple[float, float]:
    if not all(0 <= value <= 1 for value in point):
        raise ValueError(
            "a point is two fractions of the frame, from 0 to 1: "
            "divide pixels by the frame's width and height"
        )
    return point


Point = Annotated[tuple[float, float], BeforeValidator(as_pair), AfterValidator(_in_frame)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
