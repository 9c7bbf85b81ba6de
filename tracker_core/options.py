"""The base of every class of options. Importing options loads neither Numba nor OpenCV."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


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
