"""A live camera's picture, converted only as far as it is needed."""

from typing import Protocol

import av
import cv2
import numpy as np
import simplejpeg
from av.video.plane import VideoPlane
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

_JPEG_QUALITY = 85
_LUMA_FIRST = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "nv12", "gray"}


class Picture(Protocol):
    timestamp: float
    """The Unix time at which the picture was taken."""

    def grey(self, least_side: int) -> Pixels | None:
        """The luma, perhaps reduced toward `least_side` pixels. None if the picture is damaged."""

    def jpeg(self, longest_side: int | None) -> bytes: ...


class VideoPicture:
    """A decoded frame of a video stream."""

    def __init__(self, frame: av.VideoFrame, timestamp: float, converter: VideoReformatter) -> None:
        self.timestamp = timestamp
        self._frame = frame
        self._converter = converter

    def grey(self, least_side: int) -> Pixels:
        frame = self._frame
        if frame.format.name not in _LUMA_FIRST:
            frame = frame.reformat(format="gray", threads=1)
        return _as_array(frame.planes[0])

    def jpeg(self, longest_side: int | None) -> bytes:
        """Going from YUV to YUV saves a third of the time that BGR would take."""
        width, height = _fitted(self._frame.width, self._frame.height, longest_side)
        frame = self._converter.reformat(
            self._frame, width, height, "yuvj420p", interpolation="AREA", threads=1
        )
        planes = map(_as_array, frame.planes)
        return bytes(simplejpeg.encode_jpeg_yuv_planes(*planes, _JPEG_QUALITY))


class JpegPicture:
    """A picture of an MJPEG stream. A damaged one is passed on, for the server to refuse."""

    def __init__(self, data: bytes, timestamp: float) -> None:
        self.timestamp = timestamp
        self._data = data

    def grey(self, least_side: int) -> Pixels | None:
        return self._decoded("GRAY", least_side, least_side // 2)

    def jpeg(self, longest_side: int | None) -> bytes:
        try:
            height, width, *_ = simplejpeg.decode_jpeg_header(self._data, strict=False)
        except ValueError:
            return self._data
        size = _fitted(width, height, longest_side)
        if size == (width, height) or (image := self._decoded("BGR", *size)) is None:
            return self._data
        smaller = cv2.resize(image, size)  # The decoder has done all but the last step.
        return bytes(simplejpeg.encode_jpeg(smaller, _JPEG_QUALITY, "BGR", "420"))

    def _decoded(self, colours: str, least_width: int, least_height: int) -> Pixels | None:
        try:
            image: Pixels = simplejpeg.decode_jpeg(
                self._data, colours, min_width=least_width, min_height=least_height, strict=False
            )
        except ValueError:
            return None
        return image


def _fitted(width: int, height: int, longest_side: int | None) -> tuple[int, int]:
    if longest_side is None or max(width, height) <= longest_side:
        return width, height
    scale = longest_side / max(width, height)
    return max(round(width * scale), 2), max(round(height * scale), 2)


def _as_array(plane: VideoPlane) -> Pixels:
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
    return rows[: plane.height, : plane.width]
