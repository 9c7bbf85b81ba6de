"""`keepsight camera`, as a process, between real servers."""

import json
import signal

import pytest

from service.client import Client
from tests.docs import run_examples
from tests.relay.peers import PASSWORD, start_broker, start_camera, subscribe, webhook
from tests.servers import wait_for


@pytest.fixture
def client(server):
    with Client(server.url) as client:
        yield client


def printed_events(log):
    return [json.loads(line) for line in log.splitlines() if line.startswith("{")]


def test_the_relay_outlasts_restarts_of_its_camera_and_its_broker(server, client, processes):
    camera, broker = start_camera(processes), start_broker(processes)
    published = subscribe(processes, broker, "site/door")
    session = client.create_session()
    relay = processes.keepsight(
        *("relay", "camera", camera.url, "--url", server.url, "--session", session.id),
        *("--box", "10,10,20,20", "--mqtt", f"mqtt://127.0.0.1:{broker.port}/site/door"),
    )

    def frames_flow():
        before = session.read()["last_frame"] or 0
        processes.wait_for(relay, lambda: (session.read()["last_frame"] or 0) > before + 5, 60)

    processes.wait_for(relay, lambda: published, 60)
    camera.kill()
    processes.wait_for(relay, lambda: "No picture" in processes.log("relay").split("Receiving")[-1])
    camera.start()
    frames_flow()

    broker.signal(signal.SIGTERM)
    assert broker.wait(30) == 0
    session.end_track(1)
    processes.wait_for(relay, lambda: "Cannot deliver" in processes.log("relay").split("ended")[-1])
    broker.start()
    wait_for(lambda: any(event["type"] == "track_ended" for event in published))

    relay.signal(signal.SIGINT)
    assert relay.wait(30) == 0
    log = processes.log("relay")
    assert PASSWORD not in log
    ids = [event["id"] for event in printed_events(log)]
    assert ids == [event.id for event in session.events()]
    assert list({event["id"]: event for event in published}.values()) == printed_events(log)


def test_the_relay_waits_for_a_restarted_server_and_loses_no_frame(stack, clip, http_server):
    stack.worker()
    api, received = stack.api(), []
    stack.wait_until_ready(api)
    with Client(api.url) as client:
        session = client.create_session()
        relay = stack.keepsight(
            *("relay", "camera", clip, "--url", api.url, "--session", session.id),
            *(
                "--box",
                "60,200,40,100",
                "--webhook",
                f"http://{http_server(webhook([], received))}",
            ),
        )
        stack.wait_for(relay, lambda: received)
        api.kill()
        api.start()
        assert relay.wait(120) == 0, stack.log("relay")
        assert [result.frame for result in session.results()] == list(range(25))
    assert received == printed_events(stack.log("relay"))


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (f"admin:{PASSWORD}@camera/stream", [], "There is no file"),
        (None, ["--box", "5000,5000,10,10"], "invalid_box"),
        (None, ["--engine", "magic"], "engine"),
        (None, ["--webhook", f"http://user:{PASSWORD}#@127.0.0.1/"], "Write the webhook"),
        (None, ["--mqtt", f"mqtt://user:{PASSWORD}/1@127.0.0.1"], "Write the broker"),
        (f"ftp://user:{PASSWORD}@127.0.0.1/a", [], "rtsp://"),
    ],
)
def test_a_mistake_ends_it_with_one_line(server, processes, clip, source, options, cause):
    relay = processes.keepsight("relay", "camera", source or clip, "--url", server.url, *options)
    assert relay.wait(60) == 1
    log = processes.log("relay")
    assert cause in log.splitlines()[-1]
    assert "Traceback" not in log
    assert PASSWORD not in log


def test_the_examples_of_the_page_run(server, tmp_path):
    events = printed_events(run_examples("docs/camera.md", "sh", tmp_path, server.url))
    assert {event["session"] for event in events} == {"plaza"}
    assert "line_crossed" in {event["type"] for event in events}
