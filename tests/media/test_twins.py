"""However a picture is stored, its boxes are those of its plain colour twin."""

import io
from dataclasses import astuple
from functools import cache

import numpy as np
import pytest
from PIL import ExifTags, Image

from service.media import scene
from service.media.images import decode_image
from service.media.pictures import MAX_PIXELS
from tracker_core import Box, Tracker

TOP, LEFT = 180, 30


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def sideways(image):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return saved(image.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif)


FORMS = {
    "plain": lambda image: saved(image, "BMP"),
    "grey": lambda image: saved(image.convert("L"), "JPEG"),
    "16-bit": lambda image: saved(Image.fromarray(np.uint16(image.convert("L")) * 257), "TIFF"),
    "RGBA": lambda image: saved(image.convert("RGBA"), "PNG"),
    "palette": lambda image: saved(image.quantize(), "PNG"),
    "CMYK": lambda image: saved(image.convert("CMYK"), "JPEG"),
    "progressive": lambda image: saved(image, "JPEG", progressive=True),
    "WebP": lambda image: saved(image, "WEBP"),
    "EXIF": sideways,
}


@cache
def last_box(form):
    tracker = Tracker()
    for frame in range(10):
        image = Image.fromarray(scene.image(frame)[TOP : TOP + 140, LEFT : LEFT + 160, ::-1])
        objects = [] if frame else [Box(60 - LEFT, 200 - TOP, 40, 100)]
        result = tracker.update(decode_image(FORMS[form](image), MAX_PIXELS), objects)
    return result.tracks[0].box


def test_the_plain_twin_is_followed():
    x, y = scene.boxes(9)[0].centre
    assert last_box("plain").centre == pytest.approx((x - LEFT, y - TOP), abs=5)


@pytest.mark.parametrize("form", list(FORMS)[1:])
def test_each_form_gives_its_twins_box(form):
    assert astuple(last_box(form)) == pytest.approx(astuple(last_box("plain")), abs=2)
