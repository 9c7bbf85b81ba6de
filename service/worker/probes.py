"""Pictures that someone waits for, made apart from the live frames."""

from contextlib import closing
from typing import BinaryIO

import orjson

from service import logs
from service.formats.exports import decode_result
from service.media.drawing import Painter
from service.media.images import decode_image, encode_jpeg
from service.media.videos import probe_video, read_frames
from service.queue.queues import Reply
from service.queue.receiver import Delivery
from service.queue.tasks import Task
from service.settings import MIB, ServiceSettings
from service.store import Store
from service.worker.loop import Handler, Turn, check_deaths, refusal
from tracker_core import Box, signature_of

_MOST_FETCHED = 32 * MIB
"""A probe that needs more of a remote file gives 503, and leaves the check to the job."""


class ProbeHandler(Handler):
    """A `probe` describes a video, a `preview` gives its first picture, a `snapshot` a frame.

    A `signature` is that of a picture to search with.
    """

    def __init__(self, settings: ServiceSettings, store: Store) -> None:
        self._settings = settings
        self._store = store

    def __call__(self, delivery: Delivery) -> Reply | Turn:
        if delivery.request is None:
            return Turn.FINISHED
        try:
            task = Task.from_bytes(delivery.request)
            logs.request_id.set(task.request_id)
            check_deaths(delivery)
            if task.kind == "snapshot":
                return Reply(200, self._snapshot(task))
            if task.kind == "signature":
                return Reply(200, self._signature(task))
            most_fetched = _MOST_FETCHED if task.kind == "probe" else None
            with self._store.files.open(task.content["file"], most_fetched) as file:
                return Reply(200, self._look_at(file, task))
        except Exception as error:
            return refusal(error)

    def _snapshot(self, task: Task) -> bytes:
        image = decode_image(task.image, self._settings.max_pixels)
        if result := task.content["result"]:
            image = Painter().paint(image, decode_result(result.encode()))
        return encode_jpeg(image)

    def _signature(self, task: Task) -> bytes:
        image, box = decode_image(task.image, self._settings.max_pixels), task.content["box"]
        return signature_of(image, box and Box(**box), task.content["label"] or "person").tobytes()

    def _look_at(self, file: BinaryIO, task: Task) -> bytes:
        info = probe_video(file, self._settings.max_pixels)
        if task.kind == "probe":
            return orjson.dumps(info)
        with closing(read_frames(file, self._settings.max_pixels)) as pictures:
            return encode_jpeg(next(pictures).image, pixel_aspect=info.pixel_aspect)
