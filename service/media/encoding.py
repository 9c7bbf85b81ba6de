"""H.264 in MP4, as every browser plays it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import cv2
import numpy as np
from av.container import OutputContainer

from service.media.pictures import Picture, Pixels, as_ratio

_TICKS = 90_000
_USUAL_STEP = _TICKS // 25
# Someone is waiting for the file. Slower presets take twice the time for half the size.
_OPTIONS = {"preset": "ultrafast", "crf": "23", "g": "50"}
_BT601, _BT709 = 6, 1


class VideoWriter:
    """Encodes pictures, each scaled to the size of the first and shown at its own timestamp."""

    def __init__(self, container: OutputContainer, pixel_aspect: float) -> None:
        self._container = container
        self._pixel_aspect = pixel_aspect
        self._stream: av.VideoStream | None = None
        self._previous: tuple[int, int] | None = None
        self._step = _USUAL_STEP

    def write(self, image: Pixels, timestamp: float) -> None:
        height, width = image.shape[:2]
        if height % 2 or width % 2:
            # 4:2:0 needs even sides. Padding keeps the coordinates, where scaling would not.
            image = np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        stream = self._stream or self._start(image)
        fitted = image.shape[:2] == (stream.cctx.height, stream.cctx.width)
        scaled = image if fitted else cv2.resize(image, (stream.cctx.width, stream.cctx.height))
        # OpenCV converts in a quarter of FFmpeg's time, always by the matrix of BT.601.
        planes = cast(Pixels, cv2.cvtColor(scaled, cv2.COLOR_BGR2YUV_I420))
        frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        frame.pts, frame.time_base = self._advance(timestamp), Fraction(1, _TICKS)
        self._encode(stream, frame)

    def finish(self) -> None:
        if self._stream is not None:
            self._encode(self._stream, None)

    def _start(self, image: Pixels) -> av.VideoStream:
        stream = self._container.add_stream("libx264", options=_OPTIONS)
        stream.cctx.height, stream.cctx.width = image.shape[:2]
        stream.cctx.pix_fmt = "yuv420p"
        context = stream.cctx
        stream.time_base = context.time_base = Fraction(1, _TICKS)
        context.sample_aspect_ratio = as_ratio(self._pixel_aspect)
        context.colorspace = _BT601
        context.color_primaries = context.color_trc = _BT709
        context.thread_count = 1
        self._stream = stream
        return stream

    def _advance(self, timestamp: float) -> int:
        """The next display time, which grows even where the timestamps go back."""
        ticks, shown = round(timestamp * _TICKS), 0
        if self._previous is not None:
            if ticks > self._previous[0]:
                self._step = ticks - self._previous[0]
            shown = self._previous[1] + self._step
        self._previous = ticks, shown
        return shown

    def _encode(self, stream: av.VideoStream, frame: av.VideoFrame | None) -> None:
        for packet in stream.encode(frame):
            packet.duration = self._step
            self._container.mux(packet)


@contextmanager
def video_writer(path: Path, pixel_aspect: float = 1.0) -> Iterator[VideoWriter]:
    """A writer of an MP4 with its index at the front, so that it plays while it downloads."""
    options = {"movflags": "+faststart"}
    with av.open(f"file:{path}", "w", format="mp4", container_options=options) as container:
        writer = VideoWriter(container, pixel_aspect)
        try:
            yield writer
        finally:
            writer.finish()


def write_video(path: Path, pictures: Iterable[Picture], pixel_aspect: float = 1.0) -> None:
    with video_writer(path, pixel_aspect) as writer:
        for picture in pictures:
            writer.write(picture.image, picture.timestamp)
