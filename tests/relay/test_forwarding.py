"""Events on their way from a real session to real receivers."""

import signal
import socketserver
import threading
from contextlib import closing

import pytest

from service.client import Client
from service.relay.forwarding import Forwarder
from service.relay.mqtt import Mqtt
from service.relay.webhook import Webhook
from tests.api.support import LINE, ZONE, Api
from tests.relay.peers import start_broker, subscribe, webhook
from tests.servers import wait_for


@pytest.fixture
def forward(server):
    """Forwards the three events of one walk, and says whether all went out."""
    with Api(server.url) as api:
        session = api.session(lines=[LINE], zones=[ZONE])
        session.walk()

    def forward(receiver, said, types=None, after=0, meanwhile=lambda: None):
        with closing(receiver):
            forwarder = Forwarder(receiver, types, after, lambda *_: None, said.append)
            forwarder.start(lambda: Client(server.url), session.id)
            meanwhile()
            return forwarder.finish(3, 60)

    return forward


def ids(events):
    return [event["id"] for event in events]


def test_events_wait_in_order_for_a_failing_webhook(forward, http_server):
    received, said = [], []
    assert forward(Webhook(f"http://{http_server(webhook([204, 503], received))}/secret"), said)
    assert ids(received) == [1, 2, 3]
    assert "503" in said[0]
    assert "secret" not in said[0]


def test_a_refused_event_is_told_and_holds_up_no_other(forward, http_server):
    received, said = [], []
    assert not forward(Webhook(f"http://{http_server(webhook([422], received))}"), said)
    assert ids(received) == [2, 3]
    assert "not delivered" in said[0]


def test_only_the_chosen_types_are_delivered(forward, http_server):
    received = []
    assert forward(Webhook(f"http://{http_server(webhook([], received))}"), [], ["line_crossed"])
    assert [event["type"] for event in received] == ["line_crossed"]


def test_an_event_that_the_broker_denies_is_told_and_kept_until_it_is_allowed(forward, processes):
    broker, said = start_broker(processes, "topic read #\n"), []
    published = subscribe(processes, broker, "site")

    def allow():
        wait_for(lambda: any("Not authorized" in line for line in said))
        (processes.folder / "acl").write_text("topic readwrite #\n")
        broker.signal(signal.SIGHUP)

    assert forward(Mqtt(f"mqtt://127.0.0.1:{broker.port}/site"), said, meanwhile=allow)
    wait_for(lambda: ids(published) == [1, 2, 3])


def test_a_broker_without_mqtt_5_is_spoken_to_in_3_1_1():
    class OldBroker(socketserver.BaseRequestHandler):
        def handle(self):
            connect = self.request.recv(999)
            is_old = connect[connect.index(b"MQTT") + 4] == 4
            self.request.sendall(b"\x20\x02\x00" + (b"\x00" if is_old else b"\x01"))
            if is_old:
                packet_id = self.request.recv(999).removesuffix(b"event")[-2:]
                self.request.sendall(b"\x40\x02" + packet_id)
            self.request.recv(999)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), OldBroker) as old:
        threading.Thread(target=old.serve_forever, args=[0.01], daemon=True).start()
        with closing(Mqtt(f"mqtt://127.0.0.1:{old.server_address[1]}")) as broker:
            broker.deliver(b"event")
            assert broker.connections == 1
        old.shutdown()
