import io
import re
import struct
import zlib
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from service.media.errors import MediaError
from service.media.images import decode_image, encode_jpeg
from service.media.pictures import MAX_PIXELS
from tests.media.samples import difference, picture

FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "TIFF"]


def saved(format, mode="RGB", **options):
    file = io.BytesIO()
    image = Image.fromarray(picture()[..., ::-1])
    image.convert(mode, palette=Image.Palette.ADAPTIVE).save(file, format, **options)
    return file.getvalue()


def decoded(data):
    image = decode_image(data, MAX_PIXELS)
    assert image.dtype == np.uint8
    assert image.flags.c_contiguous
    return image


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        *((format, "RGB") for format in FORMATS),
        *((format, "RGBA") for format in FORMATS[1:]),
        *((format, "P") for format in ("PNG", "BMP", "TIFF")),
        *((format, "CMYK") for format in ("JPEG", "TIFF")),
    ],
)
def test_colour_images_match_their_plain_twin(format, mode):
    assert difference(decoded(saved(format, mode)), picture()) < 4


@pytest.mark.parametrize("format", FORMATS)
def test_grey_images_get_three_channels(format):
    grey = cv2.cvtColor(picture(), cv2.COLOR_BGR2GRAY)
    assert difference(decoded(saved(format, "L")), np.dstack([grey] * 3)) < 2


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("scale", [257, 64, 16, 4, 1])
def test_sixteen_bits_become_eight_however_many_are_used(suffix, scale):
    data = cv2.imencode(suffix, picture().astype(np.uint16) * scale)[1].tobytes()
    assert difference(decoded(data), picture()) < 1


def test_a_tiff_of_floats_is_refused():
    with pytest.raises(MediaError, match="rare variant"):
        decode_image(saved("TIFF", "F"), MAX_PIXELS)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_has_the_pixels_that_opencv_reads_but_for_colour_edges(progressive):
    for subsampling, tolerance in ("4:4:4", 0), ("4:2:0", 1):
        data = saved("JPEG", progressive=progressive, subsampling=subsampling)
        theirs = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
        assert difference(decoded(data), theirs) <= tolerance


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(format, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    twin = ImageOps.exif_transpose(Image.open(io.BytesIO(saved("PNG", exif=exif))))
    assert difference(decoded(saved(format, exif=exif)), np.asarray(twin)[..., ::-1]) < 4


def test_the_oddities_of_cameras_jpegs_are_harmless():
    data = saved("JPEG")
    tables = re.search(b"\xff\xc4", data).start()
    without_tables = data[:tables] + data[data.index(b"\xff\xda") :]
    stray_bytes = data[:-2] + bytes(20) + data[-2:]
    between_segments = data[:tables] + bytes(3) + data[tables:]
    for odd in (data + bytes(999), without_tables, stray_bytes):
        assert (decoded(odd) == decoded(data)).all()
    assert difference(decoded(between_segments), decoded(data)) < 1


@pytest.mark.parametrize("format", FORMATS)
def test_half_an_image_is_refused(format):
    data = saved(format, quality=100) if format in ("JPEG", "WEBP") else saved(format)
    with pytest.raises(MediaError, match="cut short"):
        decode_image(data[: len(data) // 2], MAX_PIXELS)


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("ending", [b"", b"\xff\xd9"])
def test_half_a_jpeg_is_refused_even_with_its_end_marker(orientation, ending):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = saved("JPEG", quality=100, exif=exif)
    with pytest.raises(MediaError, match="cut short"):
        decode_image(data[: len(data) // 2] + ending, MAX_PIXELS)


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (b"@frame.jpg", "not a JPEG")])
def test_what_is_no_image_is_refused(data, cause):
    with pytest.raises(MediaError, match=cause):
        decode_image(data, MAX_PIXELS)


def test_a_huge_size_is_refused_from_the_header():
    data = bytearray(saved("PNG"))
    data[16:24] = struct.pack(">II", 60_000, 60_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(MediaError, match="60000×60000") as caught:
        decode_image(bytes(data), MAX_PIXELS)
    assert caught.value.code == "too_many_pixels"


def test_an_encoded_jpeg_reads_back():
    assert difference(decoded(encode_jpeg(picture())), picture()) < 3


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@given(edits=st.dictionaries(st.integers(0, 200), st.integers(0, 255), min_size=1, max_size=4))
def test_a_damaged_header_gives_an_image_or_a_media_error(format, edits):
    data = bytearray(saved(format))
    for place, value in edits.items():
        data[place % len(data)] = value
    with suppress(MediaError):
        assert decode_image(bytes(data), 10**6).shape[2] == 3
