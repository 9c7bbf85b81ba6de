"""All that leaves a relay: printed events, the webhook, and the broker."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial

from service.client import Client
from service.relay.forwarding import Forwarder, Receiver
from service.relay.home_assistant import availability_topic
from service.relay.memory import Memory
from service.relay.mqtt import Mqtt
from service.relay.options import CameraOptions, ReceiverOptions
from service.relay.status import RetainedTopics, StatusWatcher
from service.relay.webhook import Webhook

_FLUSH_SECONDS = 10.0
_SKIPPED_EVENTS_A_SAVE = 200


@dataclass
class _Printer:
    deliver: Callable[[bytes], None]
    name: str = "standard output"


class Outlets(ExitStack):
    """The webhook and the broker go on from where they were. New ones start after `last_event`."""

    def __init__(
        self,
        connect: Callable[[], Client],
        session_id: str,
        camera: CameraOptions,
        last_event: int,
        memory: Memory,
        show: Callable[[bytes], None],
        say: Callable[[str], None],
    ) -> None:
        super().__init__()
        self.last_event = last_event
        """The id up to which events should have gone out before the relay ends."""
        self.complete = True
        """Whether they did."""
        self._memory = memory
        self._say = say
        self.callback(memory.save)
        session = self.enter_context(connect()).session(session_id)
        webhook, broker, topics = None, None, None
        if camera.webhook:
            webhook = self.enter_context(closing(Webhook(camera.webhook.url)))
        if options := camera.mqtt:
            will = availability_topic(options, session_id) if options.state_prefix else None
            broker = self.enter_context(closing(Mqtt(options.url, will)))
            topics = RetainedTopics(broker, options, memory) if will else None
        self.status = StatusWatcher(topics, say)
        self.status.start(session)
        self.callback(self.status.close, _FLUSH_SECONDS)

        forwarders = [
            Forwarder(_Printer(show), None, last_event, lambda *_: self.status.wake(), say),
            self._resumed("webhook", webhook, camera.webhook),
            self._resumed("mqtt", broker, camera.mqtt),
        ]
        memory.save()
        for forwarder in filter(None, forwarders):
            forwarder.start(connect, session_id)
            self.callback(self._finish, forwarder)

    def _resumed(
        self, kind: str, receiver: Receiver | None, options: ReceiverOptions | None
    ) -> Forwarder | None:
        if not (receiver and options):
            self._memory.set(kind, None)
            return None
        after = self._memory.get(kind)
        after = self.last_event if after is None else min(after, self.last_event)
        self._memory.set(kind, after)
        return Forwarder(receiver, options.events, after, partial(self._note, kind), self._say)

    def _note(self, kind: str, event_id: int, wanted: bool) -> None:
        if wanted or event_id % _SKIPPED_EVENTS_A_SAVE == 0:
            self._memory.set(kind, event_id)

    def _finish(self, forwarder: Forwarder) -> None:
        self.complete &= forwarder.finish(self.last_event, _FLUSH_SECONDS)
