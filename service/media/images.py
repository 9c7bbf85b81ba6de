"""Still images, recognised by content and turned as they are displayed."""

import io
import struct
from contextlib import suppress
from typing import NamedTuple, cast

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image, UnidentifiedImageError

from service.media.errors import MediaError, check_pixels
from service.media.orientation import Orientation
from service.media.pictures import Pixels, as_ratio

_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF")
_START_OF_SCAN = b"\xff\xda"
_SHORT_HEADER_BYTES = 1024
_JFIF_DENSITIES = 14

# Pillow reads headers only, and callers set the limit on pixels.
Image.MAX_IMAGE_PIXELS = None
# OpenCV would print its own account of each bad image, beside our error.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


class _Header(NamedTuple):
    width: int
    height: int
    orientation: Orientation
    jpeg: bool
    cmyk: bool


def decode_image(data: bytes, max_pixels: int) -> Pixels:
    """The picture as displayed, in 8-bit BGR. Its size is checked before any of it is decoded."""
    header = _read_header(data)
    check_pixels(header.width, header.height, max_pixels)
    image = _decode_jpeg(data, "CMYK" if header.cmyk else "BGR") if header.jpeg else None
    if image is None or header.cmyk:
        return _decode_any(data)
    return header.orientation.apply(image)


def encode_jpeg(image: Pixels, quality: int = 90, pixel_aspect: float = 1.0) -> bytes:
    """`pixel_aspect`, a pixel's width over its height, is stated in the JFIF header."""
    data = bytes(simplejpeg.encode_jpeg(image, quality, "BGR", "420"))
    if pixel_aspect == 1:
        return data
    ratio = as_ratio(pixel_aspect)
    densities = struct.pack(">HH", ratio.denominator, ratio.numerator)
    return data[:_JFIF_DENSITIES] + densities + data[_JFIF_DENSITIES + len(densities) :]


def shrunk(image: Pixels, longest_side: int) -> Pixels:
    """A copy of `image`, made smaller if either side is longer than that."""
    height, width = image.shape[:2]
    factor = min(longest_side / max(width, height), 1)
    size = max(round(width * factor), 1), max(round(height * factor), 1)
    return cast(Pixels, cv2.resize(image, size, interpolation=cv2.INTER_AREA))


def _read_header(data: bytes) -> _Header:
    if not data:
        raise MediaError("invalid_image", "The image is empty. Send the bytes of an image file.")
    if header := _plain_jpeg_header(data):
        return header
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            # Asking a PNG for EXIF that its header lacks would decode all of it.
            exif = image.getexif() if "exif" in image.info else Image.Exif()
            orientation = Orientation.from_exif(exif.get(ExifTags.Base.Orientation))
            jpeg = image.format in ("JPEG", "MPO")
            return _Header(*orientation.size(*image.size), orientation, jpeg, image.mode == "CMYK")
    except UnidentifiedImageError:
        raise MediaError(
            "invalid_image", "This is not a JPEG, PNG, WebP, BMP or TIFF image. Send one of those."
        ) from None
    except OSError, ValueError, SyntaxError, struct.error:
        raise _damaged() from None


def _plain_jpeg_header(data: bytes) -> _Header | None:
    """A camera's JPEG, whose header is short and has no EXIF, is read without Pillow's cost."""
    head = data[:_SHORT_HEADER_BYTES]
    if _START_OF_SCAN in head and b"Exif" not in head:
        with suppress(ValueError, KeyError):
            height, width, colours, _ = simplejpeg.decode_jpeg_header(data)
            return _Header(width, height, Orientation(), True, colours in ("CMYK", "YCCK"))
    return None


def _decode_jpeg(data: bytes, colours: str) -> Pixels | None:
    """Decodes with libjpeg-turbo, which notices missing data, or gives None if that cannot cope.

    Colour samples are repeated, not interpolated, as in video frames. That saves an eighth of the
    time, of which two thirds is then Huffman decoding, so no other shortcut gains much.
    """
    # A strict pass fails on harmless oddities too, such as stray bytes before the end marker.
    for strict in (True, False):
        try:
            image = simplejpeg.decode_jpeg(data, colours, fastupsample=True, strict=strict)
            return cast(Pixels, image)
        except ValueError as error:
            if "premature end" in str(error).lower():
                raise _damaged() from None
    return None


def _decode_any(data: bytes) -> Pixels:
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        image = None
    if image is None or image.dtype not in (np.uint8, np.uint16):
        raise MediaError(
            "invalid_image",
            "The image is cut short, damaged, or in a rare variant of its format. "
            "Send the whole file, or convert it to JPEG or PNG.",
        )
    if image.dtype == np.uint16:
        # Cameras store 10, 12 or 14 bits in such files, which would be black if read as 16.
        bits = max(int(image.max()).bit_length(), 8)
        return (cast(Pixels, image) >> (bits + bits % 2 - 8)).astype(np.uint8)
    return cast(Pixels, image)


def _damaged() -> MediaError:
    return MediaError("invalid_image", "The image is cut short or damaged. Send the whole file.")
