"""Delivers events in order, at least once, without ever holding up the frames."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Protocol
from urllib.parse import unquote, urlsplit

import httpx
from paho.mqtt.client import Client as MqttClient
from paho.mqtt.enums import CallbackAPIVersion

from service.backoff import Backoff
from service.client.connection import is_http_url
from service.relay.addresses import shown
from service.relay.errors import CameraError

MOST_WAITING = 100_000
_DEFAULT_TOPIC = "keepsight/events"
_TIMEOUT_SECONDS = 10.0
_NEVER_ACCEPTABLE = {400, 413, 422}


class DeliveryError(Exception):
    """The event did not arrive, and may if it is sent again."""


class RefusedError(Exception):
    """The receiver will never take this event."""


class Receiver(Protocol):
    name: str

    def deliver(self, event: bytes) -> None: ...


class Webhook:
    """POSTs each event as JSON."""

    def __init__(self, url: str) -> None:
        if not is_http_url(url):
            raise CameraError("Write the webhook as http[s]://HOST[:PORT]/PATH.")
        self._url = url
        self.name = shown(url)
        self._http = httpx.Client(
            timeout=_TIMEOUT_SECONDS, headers={"Content-Type": "application/json"}
        )

    def deliver(self, event: bytes) -> None:
        try:
            response = self._http.post(self._url, content=event)
        except httpx.RequestError as error:
            raise DeliveryError(error) from None
        if not response.is_success:
            failure = RefusedError if response.status_code in _NEVER_ACCEPTABLE else DeliveryError
            raise failure(f"it answered {response.status_code}")


class Mqtt:
    """Publishes each event at QoS 1. The URL's path is the topic."""

    def __init__(self, url: str) -> None:
        usage = (
            "Write the broker as mqtt[s]://[USER:PASSWORD@]HOST[:PORT][/TOPIC], with no + or # in "
            "the topic, and percent-encode special characters in the password."
        )
        try:
            parts = urlsplit(url, allow_fragments=False)
            port = parts.port or {"mqtt": 1883, "mqtts": 8883}.get(parts.scheme)
        except ValueError:
            raise CameraError(usage) from None
        self._topic = unquote(parts.path.removeprefix("/")) or _DEFAULT_TOPIC
        wildcards = {"+", "#"} & set(self._topic)
        if parts.scheme not in ("mqtt", "mqtts") or not parts.hostname or not port or wildcards:
            raise CameraError(usage)
        self.name = shown(url)
        self._trouble = "not connected"
        self._client = MqttClient(CallbackAPIVersion.VERSION2)
        if parts.username:
            self._client.username_pw_set(unquote(parts.username), unquote(parts.password or ""))
        if parts.scheme == "mqtts":
            self._client.tls_set()
        self._client.on_connect = self._note_answer
        self._client.reconnect_delay_set(1, 8)
        self._client.connect_async(parts.hostname, port, keepalive=30)
        self._client.loop_start()

    def deliver(self, event: bytes) -> None:
        if not self._client.is_connected():
            raise DeliveryError(self._trouble)
        try:
            message = self._client.publish(self._topic, event, qos=1)
            message.wait_for_publish(_TIMEOUT_SECONDS)
            if not message.is_published():
                raise DeliveryError("no acknowledgement")
        except (RuntimeError, ValueError) as error:
            raise DeliveryError(error) from None

    def _note_answer(self, _client: object, _data: object, _flags: object, *answer: object) -> None:
        self._trouble = "not connected" if answer[0] == 0 else str(answer[0])


class Forwarder:
    """Holds events while their receiver is away. Past `MOST_WAITING`, new ones are dropped."""

    def __init__(self, receiver: Receiver, say: Callable[[str], None]) -> None:
        self._receiver = receiver
        self._say = say
        self._waiting: deque[bytes] = deque()
        self._changed = threading.Condition()
        self._lost = 0
        threading.Thread(target=self._run, daemon=True).start()

    def put(self, event: bytes) -> None:
        with self._changed:
            if len(self._waiting) >= MOST_WAITING:
                self._lose(f"{MOST_WAITING} are already waiting")
                return
            self._waiting.append(event)
            self._changed.notify_all()

    def finish(self, seconds: float) -> int:
        """Wait for what is left to go out, and return how many events were never delivered."""
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting, seconds)
            return self._lost + len(self._waiting)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                event = self._waiting[0]
            self._deliver(event)
            with self._changed:
                self._waiting.popleft()
                self._changed.notify_all()

    def _deliver(self, event: bytes) -> None:
        backoff = Backoff()
        while True:
            try:
                return self._receiver.deliver(event)
            except RefusedError as error:
                return self._lose(str(error))
            except DeliveryError as error:
                wait = backoff.next()
                self._say(f"Cannot deliver to {self._receiver.name}: {error}. Again in {wait:g} s.")
                time.sleep(wait)

    def _lose(self, cause: str) -> None:
        with self._changed:
            self._lost += 1
        self._say(f"An event was not delivered to {self._receiver.name}: {cause}.")
