"""A live camera's newest picture, however slowly the pictures are taken."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from service.backoff import Backoff
from service.client.inputs import Image
from service.relay.addresses import shown
from service.relay.errors import CameraError

_TIMEOUT_SECONDS = 10.0
_STOP_CHECK_SECONDS = 0.2
_MOST_PACKETS = 1000
_MOST_DRIFT_SECONDS = 1.0
_NETWORK = "rtsp,rtsps,rtp,udp,tcp,tls,http,https,httpproxy,crypto"
_MISTAKES = (
    av.error.HTTPUnauthorizedError,
    av.error.HTTPForbiddenError,
    av.error.ProtocolNotFoundError,
    FileNotFoundError,
    PermissionError,
)


class _Arrival(NamedTuple):
    packet: Any
    decoder: av.VideoCodecContext
    timestamp: float


class LiveCamera:
    """One thread only receives packets, so the network never backs up behind a slow server.

    Each keyframe discards the packets that wait before it, and `pictures` decodes the rest.
    """

    def __init__(
        self, source: str, verify: bool, max_fps: float | None, say: Callable[[str], None]
    ) -> None:
        self._source = source
        self._verify = verify
        self._interval = 1 / max_fps if max_fps else 0.0
        self._say = say
        self._waiting: deque[_Arrival] = deque(maxlen=_MOST_PACKETS)
        self._changed = threading.Condition()
        self._failure: Exception | None = None
        self._connected_before = False
        self._closed = threading.Event()

    def pictures(self, stop: threading.Event) -> Iterator[tuple[Image, float]]:
        """The newest picture each time, with the Unix time at which it was taken."""
        threading.Thread(target=self._keep_receiving, daemon=True).start()
        converter = VideoReformatter()
        try:
            while not stop.is_set():
                if picture := _newest(self._take(), converter):
                    due = time.monotonic() + self._interval
                    yield picture
                    stop.wait(due - time.monotonic())
        finally:
            self._closed.set()

    def _take(self) -> list[_Arrival]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._failure, _STOP_CHECK_SECONDS)
            if self._failure:
                raise self._failure
            arrivals = list(self._waiting)
            self._waiting.clear()
            return arrivals

    def _keep_receiving(self) -> None:
        backoff = Backoff()
        try:
            while not self._closed.is_set():
                started = time.monotonic()
                cause = self._receive_once()
                if self._closed.is_set():
                    return
                if time.monotonic() - started > 2 * _TIMEOUT_SECONDS:
                    backoff.reset()
                wait = backoff.next()
                self._say(f"No picture from {shown(self._source)}: {cause}. Again in {wait:g} s.")
                self._closed.wait(wait)
        except Exception as error:
            with self._changed:
                self._failure = error
                self._changed.notify()

    def _receive_once(self) -> str:
        """Receive until the stream breaks, and return why it did."""
        try:
            with self._open() as container:
                self._receive(container)
        except av.FFmpegError as error:
            # The error's own text holds the whole address.
            if isinstance(error, _MISTAKES) and not self._connected_before:
                raise CameraError(
                    f"Cannot open {shown(self._source)}: {error.strerror}. "
                    "Check the address, the user and the password."
                ) from None
            return "it went silent" if isinstance(error, av.ExitError) else str(error.strerror)
        return "the stream ended"

    def _open(self) -> InputContainer:
        if is_webcam(self._source):
            if sys.platform == "darwin":
                return av.open(self._source, format="avfoundation", options={"framerate": "30"})
            device = f"/dev/video{self._source}" if self._source.isdecimal() else self._source
            return av.open(device, format="v4l2")
        options = {
            "rtsp_transport": "tcp",  # UDP loses packets, which smears the picture.
            "allowed_media_types": "video",
            "protocol_whitelist": _NETWORK,
            "tls_verify": str(int(self._verify)),
            "analyzeduration": "500000",
            "fpsprobesize": "0",
        }
        return av.open(self._source, container_options=options, timeout=_TIMEOUT_SECONDS)

    def _receive(self, container: InputContainer) -> None:
        stream = next(iter(container.streams.video), None)
        if stream is None or stream.codec_context is None:
            raise CameraError(f"{shown(self._source)} sends no video that can be decoded.")
        self._connected_before = True
        self._say(f"Receiving from {shown(self._source)}.")
        decoder = stream.codec_context
        clock = _Clock()
        for packet in container.demux(stream):
            if self._closed.is_set():
                return
            if not packet.size:
                continue
            # MJPEG has no times of its own: FFmpeg makes them up at 25 frames a second.
            taken = None if decoder.name == "mjpeg" else packet.pts
            timestamp = clock.unix_time(None if taken is None else float(taken * packet.time_base))
            with self._changed:
                if packet.is_keyframe:
                    self._waiting.clear()
                self._waiting.append(_Arrival(packet, decoder, timestamp))
                self._changed.notify()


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


def _newest(arrivals: list[_Arrival], converter: VideoReformatter) -> tuple[Image, float] | None:
    if arrivals and arrivals[-1].decoder.name == "mjpeg":
        return bytes(arrivals[-1].packet), arrivals[-1].timestamp
    newest = None
    for packet, decoder, timestamp in arrivals:
        with suppress(av.FFmpegError):  # The picture heals at the next keyframe.
            for frame in decoder.decode(packet):
                # A stream with B-frames gives out an earlier picture than the one just put in.
                timed = packet.pts is not None and frame.pts is not None
                delay = float((packet.pts - frame.pts) * packet.time_base) if timed else 0.0
                newest = frame, timestamp - delay
    if newest is None:
        return None
    frame, timestamp = newest
    return converter.reformat(frame, format="bgr24", threads=1).to_ndarray(), timestamp


def is_webcam(source: str) -> bool:
    return source.isdecimal() or source.startswith(("/dev/video", "/dev/v4l/"))
