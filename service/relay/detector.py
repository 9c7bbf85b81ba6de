"""The detector of a session that the relay creates when it is given none."""

from collections.abc import Callable

from service.client import Client, FrameResult
from tracker_core.networks import MOTION

_PATIENT_SECONDS = 60.0


class DefaultDetector:
    """Takes the server's choice, and tells the user when the other detector may serve better."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._waiting = False
        self._first_timestamp: float | None = None

    def choose(self, client: Client) -> str:
        name = next(model.name for model in client.models() if model.default)
        if name == MOTION:
            self._say(
                "Using the motion detector, as people-vehicles is not installed. "
                "Run `keepsight models install` on the server to get it."
            )
        self._waiting = name != MOTION
        return name

    def watch(self, result: FrameResult) -> None:
        if self._first_timestamp is None:
            self._first_timestamp = result.timestamp
        if result.tracks:
            self._waiting = False
        elif result.timestamp - self._first_timestamp > _PATIENT_SECONDS:
            self.finish()

    def finish(self) -> None:
        """Say, once, if the network has had frames and started no track."""
        if self._waiting and self._first_timestamp is not None:
            self._waiting = False
            self._say(
                "Found nobody so far. For other things in front of a fixed camera, "
                "try --detector motion."
            )
