"""A live camera's newest picture, however slowly the pictures are taken."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator

from av.video.reformatter import VideoReformatter

from service.backoff import Backoff
from service.relay.addresses import shown
from service.relay.errors import CameraError, SetupError, StreamError
from service.relay.mjpeg import receive_http
from service.relay.options import CameraOptions
from service.relay.pictures import Picture
from service.relay.streams import SILENCE_SECONDS, Packet, newest_picture, receive_video

_STOP_CHECK_SECONDS = 0.2
_MOST_PACKETS = 1000
_SETUP_PAUSE_SECONDS = 60.0  # Cameras lock an account after a few quick wrong passwords.


class LiveCamera:
    """One thread only receives packets, so the network never backs up behind a slow server.

    Each keyframe discards the packets that wait before it, and `pictures` decodes the rest.
    Unless it is `persistent`, it gives up on a camera that is set up wrongly from the start.
    """

    def __init__(
        self, camera: CameraOptions, say: Callable[[str], None], persistent: bool = False
    ) -> None:
        self._camera = camera
        self._name = shown(camera.source)
        self._say = say
        self._persistent = persistent
        self._waiting: deque[Packet] = deque(maxlen=_MOST_PACKETS)
        self._changed = threading.Condition()
        self._failure: Exception | None = None
        self._closed = threading.Event()

    def pictures(self, stop: threading.Event, max_fps: float | None = None) -> Generator[Picture]:
        """The newest picture each time."""
        threading.Thread(target=self._keep_receiving, daemon=True).start()
        converter, interval = VideoReformatter(), 1 / max_fps if max_fps else 0.0
        try:
            while not stop.is_set():
                packets, due = self._take(), time.monotonic() + interval
                if picture := newest_picture(packets, converter):
                    yield picture
                    stop.wait(due - time.monotonic())
        finally:
            self._closed.set()

    def _take(self) -> list[Packet]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._failure, _STOP_CHECK_SECONDS)
            if self._failure:
                raise self._failure
            packets = list(self._waiting)
            self._waiting.clear()
            return packets

    def _keep_receiving(self) -> None:
        backoff = Backoff()
        try:
            while not self._closed.is_set():
                started = time.monotonic()
                cause = self._receive_once()
                if self._closed.is_set():
                    return
                if time.monotonic() - started > 2 * SILENCE_SECONDS:
                    backoff.reset()
                wait = _SETUP_PAUSE_SECONDS if isinstance(cause, SetupError) else backoff.next()
                self._say(f"No picture from {self._name}: {cause}. Again in {wait:g} s.")
                self._closed.wait(wait)
        except Exception as error:
            with self._changed:
                self._failure = error
                self._changed.notify()

    def _receive_once(self) -> StreamError:
        """Receive until the stream breaks, and return why it did."""
        receive = receive_http if self._camera.source.startswith("http") else receive_video
        try:
            for count, packet in enumerate(receive(self._camera)):
                if self._closed.is_set():
                    break
                if not count:
                    self._persistent = True
                    self._say(f"Receiving from {self._name}.")
                self._put(packet)
        except StreamError as error:
            if isinstance(error, SetupError) and not self._persistent:
                raise CameraError(f"Cannot open {self._name}: {error}.") from None
            return error
        return StreamError("the stream ended")

    def _put(self, packet: Packet) -> None:
        with self._changed:
            if packet.is_keyframe:
                self._waiting.clear()
            self._waiting.append(packet)
            self._changed.notify()
