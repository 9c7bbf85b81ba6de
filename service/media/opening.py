"""Opening a user's file with FFmpeg, which may read that file and nothing else."""

import re
from typing import IO

import av
from av.container import InputContainer

from service.media.errors import MediaError
from service.media.pictures import MAX_PIXELS

# No playlist is among these, and no protocol is allowed.
_OPTIONS = {
    "format_whitelist": (
        "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dhav,ivf,gif,yuv4mpegpipe,"
        "h264,hevc,mjpeg,m4v,mpegvideo"
    ),
    "protocol_whitelist": "none",
    # Transport streams that were joined may number their streams differently.
    "merge_pmt_versions": "1",
}
_HEAD_BYTES = 4096
_JPEG_STREAM = re.compile(rb"[\t\r\n -~]*\xff\xd8\xff")
"""JPEGs one after another, bare or between the headers and boundaries of an HTTP response."""
_STILL_IMAGE = re.compile(
    rb"\x89PNG|BM.{4}\0{4}|II\*\0|MM\0\*|RIFF.{4}WEBP|.{4}ftyp(heic|heix|mif1|avif)", re.DOTALL
)


class _Nameless:
    """A file without its name, from which FFmpeg would guess the format."""

    def __init__(self, file: IO[bytes]) -> None:
        self.read, self.tell, self._file = file.read, file.tell, file

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError, ValueError:
            # A damaged index points outside the file, which FFmpeg handles when it is told.
            return -1


def open_container(file: IO[bytes], max_pixels: int) -> InputContainer:
    """The file's container, recognised by content. Raises `MediaError` with the cause."""
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    if _STILL_IMAGE.match(head):
        raise still_image()
    file.seek(0)
    try:
        return av.open(
            _Nameless(file),
            "r",
            format="mjpeg" if _JPEG_STREAM.match(head) else None,
            options=decoder_options(max_pixels),
            container_options=_OPTIONS,
        )
    except av.FFmpegError:
        raise _unreadable(head) from None


def decoder_options(max_pixels: int) -> dict[str, str]:
    """Options that keep a decoder from allocating a giant picture before we have seen its size.

    Decoders pad their pictures, so the exact limit is left to `check_pixels`.
    """
    return {"max_pixels": str(min(2 * max(max_pixels, MAX_PIXELS), 2**31 - 1))}


def still_image() -> MediaError:
    return MediaError(
        "invalid_video",
        "This is a still image, not a video. Send a video, or send images one by one as frames; "
        "keepsight track also takes a folder of them.",
    )


def _unreadable(head: bytes) -> MediaError:
    if not head:
        return MediaError("invalid_video", "The video is empty. Send the bytes of a video file.")
    if head[4:8] == b"ftyp":
        return MediaError(
            "damaged_video", "The video is cut short: its index is missing. Send the whole file."
        )
    return MediaError(
        "invalid_video", "This is not a video. Send an MP4, MOV, MKV, WebM, AVI, TS or MPG file."
    )
