"""The frames of a video file in display order, past any damage."""

import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import IO, Any

import av
from av.container import InputContainer

from service.media.containers import is_cut
from service.media.errors import MediaError, check_pixels, too_many_pixels
from service.media.opening import decoder_options
from service.media.orientation import Orientation
from service.media.pictures import USUAL_FPS

_SAMPLE_PACKETS = 500
_SAMPLE_BYTES = 8 * 2**20
_END_OF_JPEG = b"\xff\xd9"

# Where decoding from a key frame gives the very same pixels as decoding from the start.
_SEEKABLE_FORMATS = ("mov", "matroska", "avi", "flv", "mpegts")
_SEEKABLE_CODECS = ("h264", "hevc", "vp8", "vp9", "av1", "mjpeg", "mpeg2video", "mpeg4")
_SEEK_MARGIN_SECONDS = 1

# These demuxers pass over damage in silence. It shows as more bytes between two packets than the
# container's own headers take.
_MOST_BYTES_BETWEEN = {"matroska": 96, "flv": 96, "avi": 96, "mpegts": 1200}
_MOST_BYTES_AFTER, _MOST_SHARE_AFTER = 1024, 0.05
_LAST_FRAMES = 2
"""A stated length may be this far off, since a file need not say how long its last frame lasts."""
_STATING_LENGTH = ("matroska", "mov", "flv")
_DURATION_TAG = re.compile(r"([0-9]{1,4}):([0-9]{2}):([0-9]{2}\.[0-9]+)")
_ZEROS = bytes(16)
"""What a lost block of a disk reads as. Some decoders take it without complaint."""


@dataclass(slots=True)
class Damage:
    """What went wrong between two frames."""

    undecodable: int = 0
    suspected: bool = False
    """Whether anything suggests that frames may have been lost."""


@dataclass(slots=True)
class Decoded:
    frame: av.VideoFrame
    seconds: float | None
    """The file's own time for it, from the first frame."""
    key_byte: int | None
    """Its place in the file, if it is an intact key frame from which decoding can start."""
    damage: Damage
    """What went wrong since the frame before."""


class Decoder:
    """The first video stream of an open container, decoded on one thread."""

    def __init__(self, file: IO[bytes], container: InputContainer, max_pixels: int) -> None:
        cover = av.stream.Disposition.attached_pic
        streams = [s for s in container.streams.video if not s.disposition & cover]
        if not streams:
            raise MediaError("invalid_video", "The file holds no video. Send a video file.")
        self._stream = streams[0]
        if (context := self._stream.cctx) is None:
            raise MediaError("invalid_video", "The video's codec is unknown. Convert it to H.264.")
        check_pixels(self._stream.cctx.width, self._stream.cctx.height, max_pixels)
        context.thread_count = 1
        context.options = {**decoder_options(max_pixels)}
        self._container = container
        self._max_pixels = max_pixels
        self._format = container.format.name.split(",")[0]
        self._seekable = (
            self._format in _SEEKABLE_FORMATS and context.codec.canonical_name in _SEEKABLE_CODECS
        )
        self._origin: int | None = None
        self._started = False
        self._read_bytes = 0
        self._ends: dict[int, float] = {}
        """The time up to which each stream has been read."""
        self.bare_jpegs = self._format == "mjpeg"
        """Whether the file is JPEGs one after another, which have no times."""
        self.fps = float(self._stream.guessed_rate or USUAL_FPS)
        self.cut = is_cut(file, self._format)
        self.orientation = Orientation()
        self.damage = Damage()
        """What has gone wrong since the last frame."""

    @property
    def pixel_aspect(self) -> float:
        """A pixel's width over its height, in the picture as displayed."""
        ratio = self._stream.sample_aspect_ratio or Fraction(1)
        return float(1 / ratio if self.orientation.sideways else ratio)

    def estimate_frames(self) -> int:
        """The number of frames by the header, unless the first packets show that to be wrong."""
        count = size = 0
        with suppress(av.FFmpegError):
            for packet in self._container.demux(self._stream):
                count, size = count + bool(packet.size), size + packet.size
                if count == _SAMPLE_PACKETS or size >= _SAMPLE_BYTES:
                    seconds = (self._container.duration or 0) / av.time_base
                    stated = self._stream.frames or round(seconds * self.fps)
                    by_size = count * (self._container.size or size) // max(size, 1)
                    return stated if stated >= count else by_size
        return count

    def frames(self, from_byte: int = 0) -> Iterator[Decoded]:
        """Every frame that can be decoded, from the packet at `from_byte` on."""
        key_bytes: dict[int | None, int | None] = {}
        for packet in self._packets(from_byte):
            if packet is not None and packet.is_keyframe and self._seekable:
                key_bytes[packet.pts] = packet.pos
            for frame in self._decode(packet):
                check_pixels(frame.width, frame.height, self._max_pixels)
                if not self._started:
                    self._started, self._origin = True, frame.pts
                    self.orientation = _orientation(frame)
                key_byte = key_bytes.pop(frame.pts, None)
                intact_key = frame.key_frame and not frame.is_corrupt and frame.pts is not None
                damage, self.damage = self.damage, Damage()
                damage.suspected |= frame.is_corrupt
                yield Decoded(frame, self._seconds(frame), key_byte if intact_key else None, damage)

    def frames_from_key(self, byte: int, pts: int) -> Iterator[Decoded]:
        """The frames from a key frame on, or none if it cannot be found."""
        try:
            if next(self.frames(), None) is None or not self._stream.time_base:
                return
            if self._format == "mpegts":  # It has no index, and its times may repeat.
                self._container.seek(byte, unsupported_byte_offset=True)
            else:
                margin = int(_SEEK_MARGIN_SECONDS / self._stream.time_base)
                self._container.seek(max(pts - margin, self._origin or 0), stream=self._stream)
        except av.FFmpegError:
            return
        frames = self.frames(byte)
        if (first := next(frames, None)) and first.key_byte == byte:
            yield first
            yield from frames

    def frames_short_of_header(self, given: int, skipped: int, damaged: bool) -> int:
        """After the last frame: how many the header states beyond those given or skipped.

        Whole files often state a wrong length, so this is 0 unless something else is amiss too.
        """
        if self._stream.frames >= given:
            return max(self._stream.frames - given - skipped, 0) if damaged or self.cut else 0
        if self._format not in _STATING_LENGTH:
            return 0
        stated = (self._container.duration or 0) / av.time_base
        unread = (self._container.size or 0) - self._read_bytes
        if tag := _DURATION_TAG.fullmatch(self._stream.metadata.get("DURATION", "")):
            own = sum(float(part) * 60**power for power, part in enumerate(tag.groups()[::-1]))
            frames = round((min(own, stated) - self._ends.get(self._stream.index, 0)) * self.fps)
            return max(frames, 0) if frames > _LAST_FRAMES or damaged or self.cut else 0
        if not (self.cut or unread > _MOST_BYTES_AFTER):
            return 0
        if self._format == "mov" and not self.cut and unread > _MOST_SHARE_AFTER * self._read_bytes:
            # In fragments, of which none is found after one whose header is damaged.
            return round((given + skipped) * unread / self._read_bytes)
        # The container's length is that of its longest stream, which may be sound.
        return max(round((stated - max(self._ends.values(), default=0)) * self.fps), 0)

    def _packets(self, from_byte: int) -> Iterator[av.Packet[Any] | None]:
        """The stream's packets, and then None, which flushes the decoder."""
        try:
            for packet in self._container.demux():
                if not packet.size or (packet.pos or from_byte) < from_byte:
                    continue
                self._note_place(packet)
                if packet.stream_index != self._stream.index:
                    continue
                self.damage.suspected |= packet.is_corrupt or _ZEROS.startswith(
                    memoryview(packet)[:16]
                )
                if (packet.is_corrupt and self.cut) or self._is_half_a_jpeg(packet):
                    self.damage.undecodable += 1
                else:
                    yield packet
        except av.FFmpegError:
            self.cut = True
        yield None

    def _note_place(self, packet: av.Packet[Any]) -> None:
        if packet.pts is not None and packet.time_base:
            end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
            self._ends[packet.stream_index] = max(self._ends.get(packet.stream_index, 0), end)
        if packet.pos is not None:
            most = _MOST_BYTES_BETWEEN.get(self._format)
            if most and self._read_bytes and packet.pos > self._read_bytes + most:
                self.damage.suspected = True
            padding = packet.size // 8 if self._format == "mpegts" else 0
            self._read_bytes = max(self._read_bytes, packet.pos + packet.size + padding)

    def _is_half_a_jpeg(self, packet: av.Packet[Any]) -> bool:
        return self.bare_jpegs and _END_OF_JPEG not in bytes(packet)

    def _decode(self, packet: av.Packet[Any] | None) -> list[av.VideoFrame]:
        try:
            return self._stream.decode(packet)
        except av.FFmpegError as error:
            if isinstance(error, av.ArgumentError) and not (
                self._started or self._stream.cctx.width
            ):
                raise too_many_pixels("far", self._max_pixels) from None
            # A recording of a live stream may begin between two key frames, which is no damage.
            self.damage.undecodable += self._started
            self.damage.suspected = True
            return []

    def _seconds(self, frame: av.VideoFrame) -> float | None:
        # AVI stores no display times, so those of reordered frames are guesses.
        guessed = self._format == "avi" and self._stream.cctx.has_b_frames
        base = self._stream.time_base
        if guessed or self.bare_jpegs or frame.pts is None or self._origin is None or not base:
            return None
        return float((frame.pts - self._origin) * base)


def _orientation(frame: av.VideoFrame) -> Orientation:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    return Orientation.from_matrix(array("i", bytes(matrix))) if matrix else Orientation()
