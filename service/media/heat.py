"""A heat map as a picture. It needs no OpenCV, so the API can draw it."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from service.media.pictures import Pixels

_LONGEST_SIDE = 1920
# Red, green, blue and opacity, from no time at all to the most.
_RAMP = (
    (40, 60, 200, 0),
    (30, 140, 240, 140),
    (60, 210, 130, 170),
    (250, 220, 50, 190),
    (230, 40, 30, 215),
)


def heat_png(
    seconds: NDArray[np.float64], size: tuple[int, int], background: Pixels | None = None
) -> bytes:
    """The grid at a picture's `size`, or at most 1920 pixels long: transparent, or over a picture.

    Colour follows the root of the time, so that paths still show beside a place where people wait.
    """
    shrink = min(_LONGEST_SIDE / max(size), 1)
    size = max(round(size[0] * shrink), 1), max(round(size[1] * shrink), 1)
    levels = np.sqrt(seconds / (seconds.max() or 1)) * 255
    image = Image.fromarray(levels.round().astype(np.uint8)).resize(size, Image.Resampling.BILINEAR)
    steps = np.linspace(0, 255, len(_RAMP))
    palette = np.column_stack(
        [np.interp(range(256), steps, one) for one in zip(*_RAMP, strict=True)]
    )
    image.putpalette(palette.astype(np.uint8).tobytes(), "RGBA")
    image = image.convert("RGBA")
    if background is not None:
        under = Image.fromarray(background[..., ::-1]).resize(size).convert("RGBA")
        image = Image.alpha_composite(under, image).convert("RGB")
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=3)
    return file.getvalue()
