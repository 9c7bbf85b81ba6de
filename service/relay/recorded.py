"""A video file, played as a camera would send it."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path

from service.client.inputs import Image
from service.media.pictures import MAX_PIXELS
from service.media.videos import read_frames
from service.relay.addresses import shown
from service.relay.errors import CameraError


class Recording:
    def __init__(self, source: str) -> None:
        self._path = Path(source)
        if not self._path.is_file():
            raise CameraError(
                f"There is no file at {shown(source)}. A source is a video file, a webcam's "
                "number, or an address that starts with rtsp:// or http://"
            )

    def pictures(self, stop: threading.Event) -> Iterator[tuple[Image, float]]:
        """Every frame, none before its time. A file cannot go stale, so none is dropped."""
        start = None
        with self._path.open("rb") as file:
            for _, timestamp, image in read_frames(file, MAX_PIXELS):
                start = start or time.time() - timestamp
                if stop.wait(start + timestamp - time.time()):
                    return
                yield image, start + timestamp
