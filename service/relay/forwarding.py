"""Delivers a session's events in order, at least once, without ever holding up its frames.

The session's own history is the backlog: a forwarder keeps only the id of the last event done.
"""

import threading
from collections.abc import Callable, Collection
from typing import Any, Protocol

import orjson

from service.backoff import Backoff
from service.client import Client, ClientError, EventsMissedError
from service.relay.errors import DeliveryError, RefusedError


class Receiver(Protocol):
    name: str

    def deliver(self, event: bytes) -> None: ...


class Forwarder:
    """Follows the events after the id `after` in a thread, and delivers those of `types`.

    `on_done` gets the id of each event that needs no further attempt, and whether it was wanted.
    """

    def __init__(
        self,
        receiver: Receiver,
        types: Collection[str] | None,
        after: int,
        on_done: Callable[[int, bool], None],
        say: Callable[[str], None],
    ) -> None:
        self._receiver = receiver
        self._types = types
        self._done = after
        self._on_done = on_done
        self._say = say
        self._lost = 0
        self._moved = threading.Condition()
        self._closed = threading.Event()

    def start(self, connect: Callable[[], Client], session_id: str) -> None:
        threading.Thread(target=self._run, args=(connect, session_id), daemon=True).start()

    def finish(self, last_id: int, seconds: float) -> bool:
        """Stop once the events up to `last_id` have gone out. False if some did not in time."""
        with self._moved:
            caught_up = self._moved.wait_for(lambda: self._done >= last_id, seconds)
            self._closed.set()
            return caught_up and not self._lost

    def _run(self, connect: Callable[[], Client], session_id: str) -> None:
        backoff, from_oldest = Backoff(), False
        with connect() as client:
            while not self._closed.is_set():
                try:
                    after = None if from_oldest else self._done
                    for event in client.session(session_id).raw_events(after, follow=True):
                        if "picture" in event:
                            event["picture"] = client.link(event["picture"])
                        if not self._forward({"session": session_id, **event}):
                            return
                        from_oldest = False
                        backoff.reset()
                except EventsMissedError:
                    self._lose("some events left the session's history before their turn")
                    from_oldest = True
                except ClientError:  # The relay's frames meet the same failure, and report it.
                    self._closed.wait(backoff.next())

    def _forward(self, event: dict[str, Any]) -> bool:
        """False if the forwarder was closed first."""
        wanted = self._types is None or event["type"] in self._types
        if self._closed.is_set() or (wanted and not self._deliver(orjson.dumps(event))):
            return False
        with self._moved:
            self._done = event["id"]
            self._on_done(self._done, wanted)
            self._moved.notify_all()
        return True

    def _deliver(self, event: bytes) -> bool:
        backoff = Backoff()
        while not self._closed.is_set():
            try:
                self._receiver.deliver(event)
                return True
            except RefusedError as error:
                self._lose(str(error))
                return True
            except DeliveryError as error:
                wait = backoff.next()
                self._say(f"Cannot deliver to {self._receiver.name}: {error}. Again in {wait:g} s.")
                self._closed.wait(wait)
        return False

    def _lose(self, cause: str) -> None:
        self._lost += 1
        self._say(f"An event was not delivered to {self._receiver.name}: {cause}.")
