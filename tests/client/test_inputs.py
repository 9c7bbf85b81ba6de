import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from service.client import Box, Client, ClientError, Detection, detections_from_xyxy
from service.client.inputs import image_bytes
from service.media.images import decode_image
from tests.docs import ROOT

SHAPES = st.tuples(st.integers(1, 9), st.integers(1, 9), st.sampled_from([1, 3, 4]))


def test_importing_the_client_loads_neither_numba_nor_opencv():
    code = "import sys, service.client; print({'numba', 'cv2', 'av'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b"set()"


@given(arrays(np.uint8, SHAPES))
def test_lossless_arrays_arrive_unchanged_whatever_their_strides(array):
    mirrored = array[:, ::-1]
    expected = np.broadcast_to(mirrored[..., :3], (*array.shape[:2], 3))
    assert np.array_equal(decode_image(image_bytes(mirrored, lossless=True), 100), expected)


@pytest.mark.parametrize("pixel", [(250, 10, 10), (250, 10, 10, 255), (90,)])
def test_jpeg_keeps_the_colours(pixel):
    sent = np.full((16, 16, len(pixel)), pixel, np.uint8).squeeze()
    assert np.abs(decode_image(image_bytes(sent, False), 256) - np.array(pixel[:3])).max() < 4


@pytest.mark.parametrize("array", [np.zeros((8, 8, 3)), np.zeros((3, 8, 8), np.uint8)])
def test_floats_and_channels_first_are_refused(array):
    with pytest.raises(ValueError, match="uint8, with the shape"):
        image_bytes(array, False)


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("127.0.0.1:8000", None),
        ("http://127.0.0.1:port", None),
        ("http://127.0.0.1:80000", None),
        ("http://", None),
        (None, "secret\nsecret"),
        (None, "\u201csecret\u201d"),
    ],
)
def test_a_mistyped_address_or_key_gets_the_form_to_use(url, key):
    with pytest.raises(ClientError, match=r"HOST|ASCII") as caught:
        Client(url, key)
    assert "secret" not in str(caught.value)


def test_corners_become_detections():
    found = detections_from_xyxy(np.float32([[1, 2, 11, 22]]), np.float32([0.5]), np.array([7]))
    assert found == [Detection(Box(1, 2, 10, 20), 0.5, "7")]
    assert detections_from_xyxy(np.empty((0, 4))) == []
    with pytest.raises(ValueError, match="shape"):
        detections_from_xyxy([[1, 2, 3, 4, 0.9, 0]])
