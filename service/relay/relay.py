"""One camera's relay: opens its session, sends its pictures, and passes on its events."""

import math
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any

from service.client import ApiError, Client, ClientError, Object, Session
from service.client.inputs import Image
from service.relay.detector import DefaultDetector
from service.relay.errors import CameraError
from service.relay.live import LiveCamera
from service.relay.memory import Memory
from service.relay.merging import changes
from service.relay.options import CameraOptions
from service.relay.outlets import Outlets
from service.relay.recorded import Recording
from service.relay.thinning import ChangeGate, ThinningOptions
from service.session_settings import with_defaults

_PASSING = {"invalid_image", "job_pending"}


class _StoppedError(Exception):
    """Leaves a request that is waiting for the server to come back."""


@dataclass(frozen=True)
class Surroundings:
    """What the relays of one process share."""

    url: str | None
    key: str | None
    memory_folder: Path
    show: Callable[[bytes], None]
    """Prints an event."""
    stop: threading.Event


class Relay:
    """Sends each frame until it is answered, so that an outage of the server loses no event.

    A camera of a site's file never gives up on its source, and merges its settings with the
    session's. Otherwise the settings given replace the session's.
    """

    def __init__(
        self,
        surroundings: Surroundings,
        session_id: str | None,
        camera: CameraOptions,
        say: Callable[[str], None],
        boxes: Sequence[Object] = (),
        of_site: bool = False,
    ) -> None:
        if "id" in camera.settings:
            raise CameraError("Name the session with --session, not in its settings.")
        self._around = surroundings
        self._session_id = session_id
        self._camera = camera
        self._say = say
        self._boxes = boxes
        self._of_site = of_site
        self._default_detector = DefaultDetector(say)
        self._recording = None if camera.is_live else Recording(camera.source)

    def run(self) -> bool:
        """Relay until the source ends or `stop` is set. False if events were left undelivered."""
        around = self._around
        client = Client(around.url, around.key, retry_for=math.inf, on_retry=self._before_retry)
        with client, suppress(_StoppedError):
            session, memory = self._open_session(client)
            fields = session.read()
            if not (self._boxes or fields["tracks"] or fields["detector"]):
                self._say("This session has no tracks and no detector: give it a --detector.")
            self._say(f"Sending to session {session.id}.")
            last_event = fields["last_event_id"]
            outlets = Outlets(
                self._connect, session.id, self._camera, last_event, memory, around.show, self._say
            )
            with outlets, suppress(_StoppedError):
                has_detector = bool(fields["detector"]) and not self._boxes
                gate = ChangeGate(ThinningOptions.for_camera(self._camera, has_detector))
                with closing(self._images(gate)) as images:
                    self._send(session, images, gate, outlets)
            return outlets.complete
        return True

    def _images(self, gate: ChangeGate) -> Generator[tuple[Image, float]]:
        if self._recording:
            yield from self._recording.pictures(self._around.stop)
            return
        camera = LiveCamera(self._camera, self._say, persistent=self._of_site)
        with closing(camera.pictures(self._around.stop, gate.options.max_fps)) as pictures:
            for picture in filter(gate.passes, pictures):
                yield picture.jpeg(gate.options.max_width), picture.timestamp

    def _send(
        self,
        session: Session,
        images: Iterator[tuple[Image, float]],
        gate: ChangeGate,
        outlets: Outlets,
    ) -> None:
        """A live camera carries on past a refused frame if the next one may well be taken."""
        boxes, is_first = self._boxes, True
        for image, timestamp in images:
            try:
                result = session.track(image, boxes, timestamp=timestamp)
            except ApiError as error:
                if self._recording or not (error.code in _PASSING or error.status >= 500):
                    raise
                self._say(f"A frame was refused: {error}")
                continue
            if is_first:
                outlets.status.wake()
            boxes, is_first = (), False
            gate.learn(result.tracks)
            self._default_detector.watch(result)
            if result.events:
                outlets.last_event = result.events[-1].id
        self._default_detector.finish()

    def _open_session(self, client: Client) -> tuple[Session, Memory]:
        """The named session with the settings applied, or else a new one."""
        wanted, session = self._camera.settings, self._find_session(client)
        is_new = session is None
        if session is None:
            defaults = self._detector_if_missing(client)
            session = client.create_session(self._session_id, **(defaults | wanted))
        fields = session.read()
        folder = self._around.memory_folder if self._session_id else None
        memory = Memory(folder, session.id, fields["created_at"], self._say)
        patch = wanted
        if self._of_site:
            applied = memory.get("settings")
            defaults = self._detector_if_missing(client) if "detector" in (applied or ()) else {}
            patch = changes(wanted, applied, fields, with_defaults(defaults))
        if patch and not is_new:
            session.configure(**patch)
        if self._of_site:
            memory.set("settings", wanted)
        return session, memory

    def _detector_if_missing(self, client: Client) -> dict[str, Any]:
        if self._boxes or "detector" in self._camera.settings:
            return {}
        return {"detector": self._default_detector.choose(client)}

    def _find_session(self, client: Client) -> Session | None:
        try:
            return None if self._session_id is None else client.session(self._session_id)
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None

    def _connect(self) -> Client:
        """A client for a thread that has its own way of trying again."""
        return Client(self._around.url, self._around.key, retry_for=0)

    def _before_retry(self, failure: ClientError) -> None:
        if self._around.stop.is_set():
            raise _StoppedError
        self._say(f"{failure} Still trying.")
