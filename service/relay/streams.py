"""RTSP, RTMP, webcams and other video, received through FFmpeg."""

import errno
import ssl
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import av
import certifi
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from service.relay.errors import SetupError, StreamError
from service.relay.options import CameraOptions, is_webcam
from service.relay.pictures import JpegPicture, Picture, VideoPicture

SILENCE_SECONDS = 10.0
SILENT = "it went silent"
DISTRUST_HINT = "If its certificate is self-signed, give it as --ca-file, or use --no-verify"

_NOT_READY_SECONDS = 0.005
_MOST_DRIFT_SECONDS = 1.0
_NETWORK = "rtsp,rtsps,rtmp,rtmps,rtp,udp,tcp,tls,http,https,httpproxy,crypto"
_MISTAKES = (
    av.error.HTTPUnauthorizedError,
    av.error.HTTPForbiddenError,
    av.error.ProtocolNotFoundError,
    FileNotFoundError,
    PermissionError,
)


class Packet(NamedTuple):
    """One picture as it was sent."""

    data: Any
    """FFmpeg's packet, or the bytes of a JPEG."""
    decoder: av.VideoCodecContext | None
    """None for a JPEG."""
    timestamp: float

    @property
    def is_keyframe(self) -> bool:
        return self.decoder is None or bool(self.data.is_keyframe)


def trusted_certificates(camera: CameraOptions) -> str:
    """A file of them. The TLS library in PyAV's wheels knows only where Red Hat keeps its own."""
    return str(camera.ca_file or ssl.get_default_verify_paths().cafile or certifi.where())


def receive_video(camera: CameraOptions) -> Iterator[Packet]:
    """Packets until the stream ends. Raises `StreamError` if it breaks."""
    try:
        with _open(camera) as container:
            yield from _packets(container)
    except av.FFmpegError as error:  # Its own text holds the whole address.
        if isinstance(error, _MISTAKES):
            hint = "Check the address, the user and the password"
            raise SetupError(f"{error.strerror}. {hint}") from None
        cause = SILENT if isinstance(error, av.ExitError) else str(error.strerror)
        if (
            camera.verify
            and camera.source.startswith(("rtsps:", "rtmps:"))
            and error.errno == errno.EIO
        ):
            cause += f". {DISTRUST_HINT}"
        raise StreamError(cause) from None


def newest_picture(packets: list[Packet], converter: VideoReformatter) -> Picture | None:
    """Decode packets that follow those decoded before, or start at a keyframe."""
    newest: Picture | None = None
    for data, decoder, timestamp in packets:
        if decoder is None:
            newest = JpegPicture(data, timestamp)
            continue
        with suppress(av.FFmpegError):  # The picture heals at the next keyframe.
            for frame in decoder.decode(data):
                # A stream with B-frames gives out an earlier picture than the one just put in.
                timed = data.pts is not None and frame.pts is not None
                delay = float((data.pts - frame.pts) * data.time_base) if timed else 0.0
                newest = VideoPicture(frame, timestamp - delay, converter)
    return newest


def _open(camera: CameraOptions) -> InputContainer:
    source = camera.source
    if is_webcam(source):
        if sys.platform == "darwin":
            return av.open(source, format="avfoundation", options={"framerate": "30"})
        return av.open(f"/dev/video{source}" if source.isdecimal() else source, format="v4l2")
    options = {
        "rtsp_flags": "prefer_tcp",  # UDP loses packets, which smears the picture.
        "allowed_media_types": "video",
        "protocol_whitelist": _NETWORK,
        "tls_verify": str(int(camera.verify)),
        "ca_file": trusted_certificates(camera),
        "analyzeduration": "500000",
        "fpsprobesize": "0",
    }
    return av.open(source, container_options=options, timeout=SILENCE_SECONDS)


def _packets(container: InputContainer) -> Iterator[Packet]:
    stream = next(iter(container.streams.video), None)
    if stream is None or stream.cctx is None:
        raise SetupError("it sends no video that can be decoded")
    decoder, clock = stream.cctx, _Clock()
    decoder.thread_count = 1  # Threads would cost more in all, and each holds back a frame.
    for packet in demux_patiently(lambda: container.demux(stream)):
        if not packet.size:
            continue
        if decoder.name == "mjpeg":  # It has no times of its own: FFmpeg makes them up.
            yield Packet(bytes(packet), None, time.time())
        else:
            taken = None if packet.pts is None else float(packet.pts * packet.time_base)
            yield Packet(packet, decoder, clock.unix_time(taken))


def demux_patiently(demux: Callable[[], Iterator[Any]]) -> Iterator[Any]:
    """Packets until a silence. AVFoundation ends a reading with EAGAIN if it has none ready."""
    heard_at = time.monotonic()
    while time.monotonic() < heard_at + SILENCE_SECONDS:
        try:
            for packet in demux():
                # At its time limit FFmpeg first gives up what its parser held, then waits again.
                if time.monotonic() >= heard_at + SILENCE_SECONDS:
                    raise StreamError(SILENT)
                heard_at = time.monotonic()
                yield packet
            return
        except BlockingIOError:
            time.sleep(_NOT_READY_SECONDS)
    raise StreamError(SILENT)


class _Clock:
    """Keeps the camera's own even intervals, while they stay close to this machine's time."""

    def __init__(self) -> None:
        self._offset = 0.0

    def unix_time(self, stream_time: float | None) -> float:
        now = time.time()
        if stream_time is None:
            return now
        if abs(stream_time + self._offset - now) > _MOST_DRIFT_SECONDS:
            self._offset = now - stream_time
        return stream_time + self._offset
