"""Reads a session now and then, to tell its warnings and to keep MQTT's retained topics true."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

from service.client import ClientError, Session
from service.relay.errors import DeliveryError, RefusedError
from service.relay.home_assistant import availability_topic, retained_messages
from service.relay.memory import Memory
from service.relay.mqtt import OFFLINE, Mqtt
from service.relay.options import MqttOptions

_PERIOD_SECONDS = 10.0
_LEAST_PAUSE_SECONDS = 1.0


class RetainedTopics:
    """Publishes what has changed, and clears the topics of lines and zones that are gone."""

    def __init__(self, broker: Mqtt, options: MqttOptions, memory: Memory) -> None:
        self._broker = broker
        self._options = options
        self._memory = memory
        self._published: dict[str, str] = {}
        self._connections = 0

    def show(self, session: Mapping[str, Any]) -> None:
        messages = retained_messages(self._options, session)
        for topic in set(self._memory.get("retained", ())) - messages.keys():
            self._publish(topic, "")
        self._memory.set("retained", sorted(messages))
        for topic, payload in messages.items():
            self._publish(topic, payload)

    def show_unknown(self, session_id: str) -> None:
        self._publish(availability_topic(self._options, session_id), OFFLINE)

    def _publish(self, topic: str, payload: str) -> None:
        if self._connections != self._broker.connections:
            self._connections, self._published = self._broker.connections, {}
        if self._published.get(topic) != payload:
            self._broker.publish(topic, payload, retain=True)
            self._published[topic] = payload


class StatusWatcher:
    """Looks at the session every ten seconds, and within a second of `wake`."""

    def __init__(self, topics: RetainedTopics | None, say: Callable[[str], None]) -> None:
        self._topics = topics
        self._say = say
        self._warned: set[str] = set()
        self._woken = threading.Event()
        self._closed = threading.Event()

    def start(self, session: Session) -> None:
        self._thread = threading.Thread(target=self._run, args=(session,), daemon=True)
        self._thread.start()

    def wake(self) -> None:
        if self._topics:
            self._woken.set()

    def close(self, seconds: float) -> None:
        self._closed.set()
        self._woken.set()
        self._thread.join(seconds)

    def _run(self, session: Session) -> None:
        while not self._closed.is_set():
            self._woken.clear()
            try:
                self._look(session)
            except (DeliveryError, RefusedError) as error:
                self._say(f"Cannot publish the counts: {error}.")
            self._closed.wait(_LEAST_PAUSE_SECONDS)
            self._woken.wait(_PERIOD_SECONDS - _LEAST_PAUSE_SECONDS)

    def _look(self, session: Session) -> None:
        try:
            fields = session.read()
        except ClientError:
            if self._topics:
                self._topics.show_unknown(session.id)
            return
        warnings = {warning["code"]: warning["detail"] for warning in fields.get("warnings", ())}
        for code in warnings.keys() - self._warned:
            self._say(f"Warning: {warnings[code]}")
        self._warned = set(warnings)
        if self._topics:
            self._topics.show(fields)
