"""Still images, recognised by content and turned as they are displayed."""

from __future__ import annotations

import io
import struct
from typing import TYPE_CHECKING, NamedTuple, cast

from PIL import ExifTags, Image, UnidentifiedImageError

from service.media.errors import MediaError, check_pixels

if TYPE_CHECKING:
    from service.media.pictures import Pixels

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")
_SIDEWAYS = (5, 6, 7, 8)
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""OpenCV's flip code for each EXIF orientation, once a sideways picture is transposed."""

# Pillow reads headers only, and callers set the limit on pixels.
Image.MAX_IMAGE_PIXELS = None


class _Header(NamedTuple):
    width: int
    height: int
    orientation: int
    jpeg: bool
    cmyk: bool


def image_size(data: bytes) -> tuple[int, int]:
    """(width, height) as displayed, from the header alone."""
    header = _read_header(data)
    return header.width, header.height


def decode_image(data: bytes, max_pixels: int) -> Pixels:
    """The picture as displayed, in 8-bit BGR. Its size is checked before any of it is decoded."""
    header = _read_header(data)
    check_pixels(header.width, header.height, max_pixels)
    image = _decode_jpeg(data, "CMYK" if header.cmyk else "BGR") if header.jpeg else None
    if image is None or header.cmyk:
        return _decode_any(data)
    return image if header.orientation == 1 else _oriented(image, header.orientation)


def encode_jpeg(image: Pixels, quality: int = 90) -> bytes:
    import simplejpeg

    return bytes(simplejpeg.encode_jpeg(image, quality, "BGR", "420"))


def _read_header(data: bytes) -> _Header:
    if not data:
        raise MediaError("invalid_image", "The image is empty. Send the bytes of an image file.")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            # Asking a PNG for EXIF that its header lacks would decode all of it.
            exif = image.getexif() if "exif" in image.info else Image.Exif()
            orientation = exif.get(ExifTags.Base.Orientation, 1)
            width, height = image.size[::-1] if orientation in _SIDEWAYS else image.size
            jpeg = image.format in ("JPEG", "MPO")
            return _Header(width, height, orientation, jpeg, image.mode == "CMYK")
    except UnidentifiedImageError:
        raise MediaError(
            "invalid_image", "This is not a JPEG, PNG, WebP, BMP or TIFF image. Send one of those."
        ) from None
    except (OSError, ValueError, SyntaxError, struct.error):
        raise _damaged() from None


def _decode_jpeg(data: bytes, colours: str) -> Pixels | None:
    """The common case: faster than OpenCV, with the same pixels, and it notices missing data.

    Returns None for a file with harmless oddities, such as stray bytes between segments.
    """
    import simplejpeg

    try:
        return cast("Pixels", simplejpeg.decode_jpeg(data, colours, strict=True))
    except ValueError as error:
        if "premature end" in str(error).lower():
            raise _damaged() from None
        return None


def _oriented(image: Pixels, orientation: int) -> Pixels:
    import cv2

    turned = cv2.transpose(image) if orientation in _SIDEWAYS else image
    return cast(
        "Pixels", cv2.flip(turned, _FLIPS[orientation]) if orientation in _FLIPS else turned
    )


def _decode_any(data: bytes) -> Pixels:
    import cv2
    import numpy as np

    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        raise _damaged() from None
    if image is None:
        raise _damaged()
    return cast("Pixels", image)


def _damaged() -> MediaError:
    return MediaError("invalid_image", "The image is cut short or damaged. Send the whole file.")
