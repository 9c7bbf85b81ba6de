"""An API process with few files to spare, and with its time limits cut short."""

import json
import os
import socket
import sys
import time
from contextlib import ExitStack

import pytest
from websockets.client import ClientProtocol
from websockets.frames import Opcode
from websockets.uri import parse_uri

from tests.api.support import Api, ok, refused
from tests.docs import ROOT
from tests.servers import Processes, is_ready, usable_port, wait_for

API = """
import functools, resource, sys, uvicorn
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 300))
uvicorn.Config = functools.partial(uvicorn.Config, ws_ping_interval=0.05, ws_ping_timeout=0.05)
from service.cli import main
main()
"""


@pytest.fixture(scope="module")
def cramped(server, tmp_path_factory):
    env = {
        "PYTHONPATH": str(ROOT),
        "KEEPSIGHT_REDIS_URL": server.redis_url,
        "KEEPSIGHT_QUEUE_URL": server.queue_url,
        "KEEPSIGHT_DATA_DIR": os.fspath(server.data_dir),
        "KEEPSIGHT_MAX_QUEUE": "10",
        "KEEPSIGHT_REQUEST_SECONDS": "3",
    }
    with Processes(tmp_path_factory.mktemp("cramped")) as running:
        running.port = usable_port()
        running.url = f"http://127.0.0.1:{running.port}"
        api = running.start(
            "api", sys.executable, "-c", API, "api", "--port", running.port, env=env
        )
        running.wait_for(api, lambda: is_ready(running.url))
        yield running


def test_streams_stop_at_what_the_limit_of_files_allows_and_frames_still_pass(cramped):
    assert "takes 56 streams and not 1000" in cramped.log("api")
    with Api(cramped.url) as api, ExitStack() as streams:
        session = api.session()
        for _ in range(56):
            assert streams.enter_context(api.stream("GET", f"{session.path}/events")).is_success
        refused(session.get("/events"), 503, "too_many_streams")
        ok(session.json_frame(detections=[]))


def test_a_connection_that_never_finishes_its_head_is_closed(cramped):
    address = "127.0.0.1", cramped.port
    with (
        socket.create_connection(address, 30) as mute,
        socket.create_connection(address, 30) as slow,
    ):
        slow.sendall(b"POST /v1/sessions HTTP/1.1\r\nHo")
        assert (mute.recv(100), slow.recv(100)) == (b"", b"")


def test_a_websocket_whose_pong_is_held_up_stays_open(cramped):
    with Api(cramped.url) as api:
        client = ClientProtocol(parse_uri(api.session().stream_url))
    with socket.create_connection(("127.0.0.1", cramped.port), 30) as link:

        def receive(opcode):
            while True:
                client.receive_data(link.recv(65536) or pytest.fail("the server closed the socket"))
                for frame in client.events_received():
                    if getattr(frame, "opcode", None) is opcode:
                        return frame

        client.send_request(client.connect())
        link.sendall(b"".join(client.data_to_send()))
        receive(Opcode.PING)
        time.sleep(0.3)
        client.data_to_send()  # The pong, which is never sent.
        client.send_text(b'{"width": 9, "height": 9, "detections": []}')
        link.sendall(b"".join(client.data_to_send()))
        assert json.loads(receive(Opcode.TEXT).data)["frame"] == 0


def test_a_camera_whose_session_is_gone_does_not_fill_the_log(cramped):
    with Api(cramped.url) as api:
        for _ in range(40):
            frame = {"width": 9, "height": 9, "detections": []}
            refused(api.post("/v1/sessions/gone/frames", json=frame), 404, "session_not_found")
        refused(api.get("/v1/sessions/another"), 404, "session_not_found")
    wait_for(lambda: "/another" in cramped.log("api"))
    assert cramped.log("api").count("/gone/frames") == 10
