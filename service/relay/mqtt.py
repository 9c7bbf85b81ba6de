"""A connection to an MQTT broker."""

import threading
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from service.relay.addresses import shown
from service.relay.errors import DeliveryError, RefusedError

OFFLINE, ONLINE = "offline", "online"

_DEFAULT_TOPIC = "keepsight/events"
_TIMEOUT_SECONDS = 10.0
_FIRST_ANSWER_SECONDS = 2.0
_NEVER_ACCEPTABLE = "Payload format invalid"


class Mqtt:
    """Publishes at QoS 1, and events under the URL's path.

    It speaks MQTT 5, whose acknowledgements say whether a message was denied, unless the broker
    knows only 3.1.1. When the connection ends, `will_topic` retains `offline`.
    """

    def __init__(self, url: str, will_topic: str | None = None) -> None:
        self.name = shown(url)
        self.connections = 0
        """How often it has connected. A broker that restarts may forget what it retained."""
        self._url = urlsplit(url, allow_fragments=False)
        self._topic = unquote(self._url.path.removeprefix("/")) or _DEFAULT_TOPIC
        self._will_topic = will_topic
        self._trouble = "not connected"
        self._answered = threading.Event()
        self._denials: dict[int, ReasonCode] = {}
        self._client = self._connect(MQTTProtocolVersion.MQTTv5)

    def deliver(self, event: bytes) -> None:
        self.publish(self._topic, event)

    def publish(self, topic: str, payload: bytes | str, retain: bool = False) -> None:
        self._answered.wait(_FIRST_ANSWER_SECONDS)
        if not self._client.is_connected():
            raise DeliveryError(self._trouble)
        try:
            message = self._client.publish(topic, payload, qos=1, retain=retain)
            message.wait_for_publish(_TIMEOUT_SECONDS)
            if not message.is_published():
                raise DeliveryError("no acknowledgement")
        except (RuntimeError, ValueError) as error:
            raise DeliveryError(error) from None
        if (denial := self._denials.pop(message.mid, None)) is not None:
            failure = RefusedError if denial == _NEVER_ACCEPTABLE else DeliveryError
            raise failure(f"it answered {str(denial)!r} for the topic {topic}")

    def close(self) -> None:
        if self._will_topic and self._client.is_connected():  # A clean end sends no will.
            with suppress(DeliveryError, RefusedError):
                self.publish(self._will_topic, OFFLINE, retain=True)
        self._client.disconnect()
        self._client.loop_stop()

    def _connect(self, version: MQTTProtocolVersion) -> Client:
        url, secure = self._url, self._url.scheme == "mqtts"
        client = Client(CallbackAPIVersion.VERSION2, protocol=version)
        if url.username:
            client.username_pw_set(unquote(url.username), unquote(url.password or ""))
        if secure:
            client.tls_set()
        if self._will_topic:
            client.will_set(self._will_topic, OFFLINE, qos=1, retain=True)
        client.on_connect, client.on_publish = self._note_answer, self._note_acknowledgement
        client.reconnect_delay_set(1, 8)
        client.connect_async(url.hostname or "", url.port or (8883 if secure else 1883), 30)
        client.loop_start()
        return client

    def _note_answer(
        self, client: Client, _data: Any, _flags: Any, reason: ReasonCode, _: Any
    ) -> None:
        if (
            reason == "Unsupported protocol version"
            and client.protocol == MQTTProtocolVersion.MQTTv5
        ):
            client.loop_stop()
            self._client = self._connect(MQTTProtocolVersion.MQTTv311)
            return
        self._trouble = str(reason) if reason.is_failure else "not connected"
        self.connections += not reason.is_failure
        self._answered.set()

    def _note_acknowledgement(
        self, _client: Client, _data: Any, mid: int, reason: ReasonCode, _: Any
    ) -> None:
        if reason.is_failure:
            self._denials[mid] = reason
        else:
            self._denials.pop(mid, None)
