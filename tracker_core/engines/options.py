"""The base of every engine's options. Importing options loads neither Numba nor OpenCV."""

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """Frozen and strict about names. Clients set these, so each number needs bounds."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )
