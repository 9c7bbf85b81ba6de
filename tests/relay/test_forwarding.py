from http.server import BaseHTTPRequestHandler

import pytest

from service.relay import forwarding
from service.relay.errors import CameraError
from service.relay.forwarding import Forwarder, Mqtt, Webhook


def webhook(statuses, received):
    """Answers with `statuses`, and after them with 204."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status = statuses.pop(0) if statuses else 204
            if status == 204:
                received.append(body)
            self.send_response(status)
            self.end_headers()

    return Handler


def forward(address, events, said, seconds=60):
    forwarder = Forwarder(Webhook(f"http://{address}/secret-path"), said.append)
    for event in events:
        forwarder.put(event)
    return forwarder.finish(seconds)


def test_events_wait_in_order_for_a_failing_webhook(http_server):
    received, said = [], []
    address = http_server(webhook([204, 503], received))
    assert forward(address, [b"1", b"2", b"3"], said) == 0
    assert received == [b"1", b"2", b"3"]
    assert "503" in said[0]
    assert "secret" not in said[0]


def test_a_refused_event_is_counted_and_holds_up_no_other(http_server):
    received = []
    assert forward(http_server(webhook([422], received)), [b"1", b"2"], []) == 1
    assert received == [b"2"]


def test_the_backlog_is_bounded_and_losses_are_told(http_server, monkeypatch):
    monkeypatch.setattr(forwarding, "MOST_WAITING", 2)
    received, said = [], []
    assert forward(http_server(webhook([503], received)), [b"1", b"2", b"3"], said) == 1
    assert received == [b"1", b"2"]
    assert any("not delivered" in line for line in said)


@pytest.mark.parametrize(
    ("receiver", "url"),
    [
        (Webhook, "127.0.0.1/secret"),
        (Webhook, "http://user:secret#@127.0.0.1/"),
        (Mqtt, "127.0.0.1"),
        (Mqtt, "mqtt://127.0.0.1/events/#"),
        (Mqtt, "mqtt://user:secret/1@127.0.0.1"),
    ],
)
def test_a_bad_address_gets_the_form_to_use(receiver, url):
    with pytest.raises(CameraError, match="Write the") as caught:
        receiver(url)
    assert "secret" not in str(caught.value)
