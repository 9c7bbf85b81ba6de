"""Video files, recognised by content, as pictures turned as they are displayed."""

from array import array
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from typing import IO, cast

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from service.media.containers import is_cut
from service.media.errors import MediaError, check_pixels, too_many_pixels
from service.media.orientation import Orientation
from service.media.pictures import MAX_PIXELS, USUAL_FPS, Picture, Pixels

# No playlist is among these, and no protocol is allowed: FFmpeg reads this file and nothing else.
_OPTIONS = {
    "format_whitelist": (
        "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dhav,ivf,gif,yuv4mpegpipe,"
        "h264,hevc,mjpeg,jpeg_pipe,m4v,mpegvideo"
    ),
    "protocol_whitelist": "none",
}
_SAMPLE_PACKETS = 500
_SAMPLE_BYTES = 8 * 2**20

# Where timestamps name frames uniquely, and decoding from a key frame gives the very same pixels.
_SEEKABLE_FORMATS = ("mov", "matroska")
_SEEKABLE_CODECS = ("h264", "hevc", "vp8", "vp9", "av1", "mjpeg")
_SEEK_MARGIN = 1.0


@dataclass(frozen=True, slots=True)
class VideoInfo:
    """`width` and `height` are those of the first picture. `frames` is an estimate."""

    width: int
    height: int
    fps: float
    frames: int


def probe_video(file: IO[bytes], max_pixels: int) -> VideoInfo:
    """Checks that a first picture can be decoded, and describes the video."""
    with _open(file, max_pixels) as video:
        first = next(video.decode())
        width, height = video.orientation.size(first.width, first.height)
    with _open(file, max_pixels) as video:
        return VideoInfo(width, height, video.fps, video.estimate_frames())


def read_frames(
    file: IO[bytes], max_pixels: int, start: int = 0, after: float | None = None
) -> Generator[Picture]:
    """The pictures from number `start` on, decoded on one thread.

    They are the same wherever the reading starts. `after`, the timestamp of picture `start - 1`,
    saves decoding all the earlier ones where the file has an index. A cut or damaged file raises
    MediaError after its last good picture.
    """
    if start and after is not None:
        with _open(file, max_pixels) as video:
            if (frames := video.seek_past(after)) is not None:
                yield from video.pictures(frames, start, start, after)
                return
    with _open(file, max_pixels) as video:
        yield from video.pictures(video.decode(), 0, start, None)


class _Video:
    def __init__(self, file: IO[bytes], container: InputContainer, max_pixels: int) -> None:
        cover = av.stream.Disposition.attached_pic
        streams = [s for s in container.streams.video if not s.disposition & cover]
        if not streams:
            raise MediaError("invalid_video", "The file holds no video. Send a video file.")
        self.stream = streams[0]
        if self.stream.codec_context is None:
            raise MediaError("invalid_video", "The video's codec is unknown. Convert it to H.264.")
        check_pixels(self.stream.width, self.stream.height, max_pixels)
        self.stream.codec_context.thread_count = 1
        self.stream.codec_context.options = _bounded(max_pixels)
        self.container = container
        self.max_pixels = max_pixels
        self.format = container.format.name.split(",")[0]
        self.fps = float(self.stream.guessed_rate or USUAL_FPS)
        self.cut = is_cut(file, self.format)
        self.origin: int | None = None
        self.orientation = Orientation()
        self.reached = 0

    def estimate_frames(self) -> int:
        """From the header, unless the first packets show it to be wrong."""
        count = size = 0
        with suppress(av.FFmpegError):
            for packet in self.container.demux(self.stream):
                count, size = count + bool(packet.size), size + packet.size
                if count == _SAMPLE_PACKETS or size >= _SAMPLE_BYTES:
                    seconds = (self.container.duration or 0) / av.time_base
                    stated = self.stream.frames or round(seconds * self.fps)
                    by_size = count * (self.container.size or size) // max(size, 1)
                    return stated if stated >= count else by_size
        return count

    def decode(self) -> Iterator[av.VideoFrame]:
        """Every frame in display order: at least one, or MediaError."""
        started = damaged = False
        try:
            for frame in self._decode_packets():
                check_pixels(frame.width, frame.height, self.max_pixels)
                if not started and self.origin is None:
                    self.origin, self.orientation = frame.pts, _orientation(frame)
                started, damaged = True, frame.is_corrupt
                if not (damaged and self.cut):
                    yield frame
        except av.FFmpegError as error:
            if isinstance(error, av.ArgumentError) and not self.stream.width:
                raise too_many_pixels("far", self.max_pixels) from None
            damaged = True
        if self.cut or damaged or not started:
            cause = "cut short" if self.cut else "cut short or damaged"
            place = f"after {self.reached} frames" if self.reached else "before its first frame"
            raise MediaError("damaged_video", f"The video is {cause} {place}. Send the whole file.")

    def _decode_packets(self) -> Iterator[av.VideoFrame]:
        started = False
        for packet in self.container.demux(self.stream):
            if packet.is_corrupt and self.cut:
                continue
            try:
                frames = self.stream.decode(packet)
            except av.InvalidDataError:
                # A recording of a live stream may begin between two key frames.
                if started:
                    raise
                continue
            started = started or bool(frames)
            yield from frames

    def seek_past(self, timestamp: float) -> Iterator[av.VideoFrame] | None:
        """The frames after the one with this timestamp, or None if the index cannot tell."""
        codec = self.stream.codec_context.codec.canonical_name
        if self.format not in _SEEKABLE_FORMATS or codec not in _SEEKABLE_CODECS:
            return None
        try:
            frames = self.decode()
            first = next(frames)
            if self.origin is None or not self.stream.time_base:
                return None
            if timestamp > _SEEK_MARGIN:
                ticks = int((timestamp - _SEEK_MARGIN) / self.stream.time_base)
                self.container.seek(self.origin + ticks, stream=self.stream)
                frames = self.decode()
                first = next(frames)
            for frame in chain([first], frames):
                seconds = self._seconds(frame)
                if seconds is None or seconds >= timestamp:
                    return frames if seconds == timestamp and first.key_frame else None
        except (av.FFmpegError, MediaError):
            pass
        return None

    def pictures(
        self, frames: Iterator[av.VideoFrame], first: int, start: int, previous: float | None
    ) -> Iterator[Picture]:
        """Numbers `frames` from `first`, and converts those from `start` on."""
        converter = VideoReformatter()
        self.reached = first
        for index, frame in enumerate(frames, first):
            seconds = self._seconds(frame)
            if seconds is None:
                seconds = 0.0 if previous is None else previous + 1 / self.fps
            previous, self.reached = seconds, index + 1
            if index >= start:
                yield Picture(index, seconds, self.orientation.apply(_as_bgr(frame, converter)))

    def _seconds(self, frame: av.VideoFrame) -> float | None:
        # AVI stores no display times, so those of reordered frames are guesses.
        guessed = self.format == "avi" and self.stream.codec_context.has_b_frames
        if guessed or frame.pts is None or self.origin is None or not self.stream.time_base:
            return None
        return float((frame.pts - self.origin) * self.stream.time_base)


class _Nameless:
    """A file without its name, from which FFmpeg would guess the format."""

    def __init__(self, file: IO[bytes]) -> None:
        self.read, self.tell, self._file = file.read, file.tell, file

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError):
            # A damaged index points outside the file, which FFmpeg handles when it is told.
            return -1


@contextmanager
def _open(file: IO[bytes], max_pixels: int) -> Iterator[_Video]:
    file.seek(0)
    try:
        container = av.open(
            _Nameless(file),
            "r",
            options=_bounded(max_pixels),
            container_options=_OPTIONS,
            metadata_errors="replace",
        )
    except av.FFmpegError:
        raise _unreadable(file) from None
    with container:
        yield _Video(file, container, max_pixels)


def _unreadable(file: IO[bytes]) -> MediaError:
    file.seek(0)
    head = file.read(8)
    if not head:
        return MediaError("invalid_video", "The video is empty. Send the bytes of a video file.")
    if head[4:] == b"ftyp":
        return MediaError(
            "damaged_video", "The video is cut short: its index is missing. Send the whole file."
        )
    return MediaError(
        "invalid_video", "This is not a video. Send an MP4, MOV, MKV, WebM, AVI, TS or MPG file."
    )


def _as_bgr(frame: av.VideoFrame, converter: VideoReformatter) -> Pixels:
    try:
        image = converter.reformat(frame, format="bgr24", threads=1).to_ndarray()
    except av.FFmpegError:
        raise MediaError(
            "invalid_video", "The video's colour format is not supported. Convert it to H.264."
        ) from None
    return cast(Pixels, np.ascontiguousarray(image))


def _orientation(frame: av.VideoFrame) -> Orientation:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    return Orientation.from_matrix(array("i", bytes(matrix))) if matrix else Orientation()


def _bounded(max_pixels: int) -> dict[str, str]:
    """Keeps a decoder from allocating a giant picture before we have seen its size.

    Decoders pad their pictures, so the exact limit is left to `check_pixels`.
    """
    return {"max_pixels": str(min(2 * max(max_pixels, MAX_PIXELS), 2**31 - 1))}
