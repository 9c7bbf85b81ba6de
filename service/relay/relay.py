"""The loop that sends each picture to a session and passes on its events."""

import dataclasses
import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import Any

import orjson

from service.client import ApiError, Client, ClientError, Object, Session
from service.client.inputs import Image
from service.relay.detector import DefaultDetector
from service.relay.errors import CameraError

_REPEAT_AFTER_SECONDS = 10.0
_PASSING = {"invalid_image", "job_pending"}


class _StoppedError(Exception):
    """Leaves a request that is waiting for the server to come back."""


class Relay:
    """Sends each frame until it is answered, so that an outage of the server loses no event."""

    def __init__(
        self,
        url: str | None,
        key: str | None,
        outlets: Sequence[Callable[[bytes], object]],
        stop: threading.Event,
        say: Callable[[str], None],
    ) -> None:
        self._client = Client(url, key, retry_for=math.inf, on_retry=self._before_retry)
        self._outlets = outlets
        self._stop = stop
        self._say = say
        self._default_detector = DefaultDetector(say)
        self._quiet_until = 0.0

    def run(
        self,
        pictures: Iterable[tuple[Image, float]],
        live: bool,
        session_id: str | None,
        settings: dict[str, Any],
        boxes: Sequence[Object],
    ) -> None:
        """A `live` camera carries on past a refused frame if the next one may well be taken."""
        with self._client, suppress(_StoppedError):
            session = self._open_session(session_id, settings, bool(boxes))
            self._say(f"Sending to session {session.id}.")
            for image, timestamp in pictures:
                try:
                    result = session.track(image, boxes, timestamp=timestamp)
                except ApiError as error:
                    passing = error.code in _PASSING or error.status >= 500
                    if not (live and passing):
                        raise
                    self._complain(f"A frame was refused: {error}")
                    continue
                boxes = ()
                self._default_detector.watch(result)
                for event in result.events:
                    message = orjson.dumps({"session": session.id, **dataclasses.asdict(event)})
                    for outlet in self._outlets:
                        outlet(message)
            self._default_detector.finish()

    def _open_session(self, id: str | None, settings: dict[str, Any], has_boxes: bool) -> Session:
        """The named session with `settings` applied; else a new one, by default with a detector."""
        if "id" in settings:
            raise CameraError("Name the session with --session, not in its settings.")
        if id is not None:
            try:
                session = self._client.session(id)
            except ApiError as error:
                if error.status != HTTPStatus.NOT_FOUND:
                    raise
            else:
                if settings:
                    session.configure(**settings)
                current = session.read()
                if not (has_boxes or current["tracks"] or current["detector"]):
                    self._say("This session has no tracks and no detector: give it a --detector.")
                return session
        if not has_boxes and "detector" not in settings:
            settings = settings | {"detector": self._default_detector.choose(self._client)}
        return self._client.create_session(id, **settings)

    def _before_retry(self, failure: ClientError) -> None:
        if self._stop.is_set():
            raise _StoppedError
        self._complain(f"{failure} Still trying.")

    def _complain(self, message: str) -> None:
        if time.monotonic() >= self._quiet_until:
            self._say(message)
            self._quiet_until = time.monotonic() + _REPEAT_AFTER_SECONDS
