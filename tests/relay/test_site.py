"""A site from one file, with real cameras, a real broker and `serve --cameras`."""

import json
import os
import re
import signal

import pytest

from service.client import Client
from service.relay.config import read_site
from service.relay.home_assistant import retained_messages
from service.relay.options import MqttOptions
from tests.api.support import Api, Session
from tests.api.test_health import fall_silent
from tests.docs import examples
from tests.relay.peers import PASSWORD, retained, start_broker, start_camera, webhook
from tests.servers import Server, usable_port, wait_for

SECRET = "a-long-enough-secret"
FILE = """
detector = "motion"
webhook = {{ url = "http://{hook}", events = ["line_crossed", "camera_offline"] }}
mqtt = "mqtt://127.0.0.1:{broker}"

[cameras.door]
source = "{source}"
lines = [{{ name = "middle", start = [0.5, 0], end = [0.5, 1], inside = [1, 0.5] }}]
zones = [{{ name = "old", points = [[0, 0], [1, 0], [1, 1]] }}]

[cameras.dead]
source = "rtsp://127.0.0.1:{dead}/none"

[cameras.mistyped]
source = "rstp://127.0.0.1/none"
"""


def test_a_site_counts_alerts_and_catches_up_after_a_kill(processes, http_server, tmp_path):
    camera, broker, statuses, received = start_camera(processes), start_broker(processes), [], []
    places = {"hook": http_server(webhook(statuses, received)), "dead": usable_port()}
    source = camera.url.replace(PASSWORD, "${DOOR_PASSWORD}")
    (tmp_path / "cameras.toml").write_text(FILE.format(source=source, broker=broker.port, **places))
    env = {"DOOR_PASSWORD": PASSWORD, "KEEPSIGHT_API_KEYS": f"shop:{SECRET}"}
    options = "--cameras", tmp_path / "cameras.toml"
    with (
        Server(tmp_path / "server", env=env, options=options) as server,
        Client(server.url, SECRET) as client,
    ):
        topics = retained(processes, broker)
        wait_for(lambda: received)
        wait_for(lambda: topics.get("keepsight/door/lines/middle/in", "0") != "0")
        assert topics["keepsight/door/availability"] == "online"
        assert topics["keepsight/dead/availability"] == "offline"
        assert "homeassistant/sensor/keepsight_door/zones_old_occupancy/config" in topics
        door = client.session("door")
        moved = door.read()["lines"][0] | {"start": [0.45, 0.0]}
        door.configure(lines=[moved], zones=[])

        statuses += [503] * 1000
        missed_after = door.read()["last_event_id"]
        wait_for(lambda: any(e.type == "line_crossed" for e in door.events(missed_after)))
        camera.publisher.kill()
        os.kill(server.pid("relay"), signal.SIGKILL)
        wait_for(lambda: topics["keepsight/door/availability"] == "offline")
        statuses.clear()
        with Api(server.url, SECRET) as api:
            fall_silent(server, Session(api, "door"), owner="shop")
        wait_for(lambda: received[-1]["type"] == "camera_offline")
        wanted = [e.id for e in door.events() if e.type in ("line_crossed", "camera_offline")]
        assert list(dict.fromkeys(event["id"] for event in received)) == wanted

        camera.publisher.start()
        wait_for(lambda: topics["keepsight/door/availability"] == "online")
        assert (door.read()["lines"], door.read()["zones"]) == ([moved], [])
        assert not [topic for topic in topics if "old" in topic]
        assert door.snapshot().startswith(b"\xff\xd8")
        late = retained(processes, broker)
        assert json.loads(wait_for(lambda: late.get("keepsight/door/counts")))["lines"]["middle"]

        server.process.signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
        wait_for(lambda: topics["keepsight/door/availability"] == "offline")
    assert "camera 'mistyped'" in server.log()
    assert not re.search(f"{PASSWORD}|{SECRET}|Traceback", server.log())


def test_the_relay_waits_for_a_server_that_is_not_there_yet(stack, clip):
    port = usable_port()
    path = stack.folder / "cameras.toml"
    path.write_text(f'url = "http://127.0.0.1:{port}"\n[cameras.door]\nsource = "{clip}"')
    relay = stack.keepsight("relay", "camera", "--config", path, env=stack.env)
    stack.wait_for(relay, lambda: "door: No answer" in stack.log("relay"))
    stack.keepsight("api", "api", "--port", port, env=stack.env)
    stack.wait_for(relay, lambda: "Sending to session door" in stack.log("relay"))


def test_the_guides_file_is_whole(tmp_path, monkeypatch):
    [text] = examples("docs/site.md", "toml")
    for name in re.findall(r"\$\{(\w+)\}", text):
        monkeypatch.setenv(name, "secret")
    (tmp_path / "cameras.toml").write_text(text, encoding="utf-8")
    site = read_site(tmp_path / "cameras.toml")
    assert (len(site.cameras), site.faults) == (3, [])


@pytest.mark.parametrize("name", ["door", "a/b+#", "a_b", "Tür {{ 1 }}"])
def test_any_name_gives_topics_that_home_assistant_takes(name):
    shapes = [{"name": name}, {"name": "a-b-"}]
    counts = {"lines": {name: {"in": 3, "out": 0}}, "zones": {name: {"occupancy": None}}}
    session = {"id": name, "lines": shapes, "zones": shapes, "counts": counts, "online": False}
    messages = retained_messages(MqttOptions(url="mqtt://a"), session)
    configs = {topic: json.loads(text) for topic, text in messages.items() if "/config" in topic}
    assert len({config["unique_id"] for config in configs.values()}) == len(configs) == 11
    for topic, config in configs.items():
        assert re.fullmatch(r"homeassistant/\w+/[\w-]+/[\w-]+/config", topic, re.ASCII)
        assert not {"+", "#"} & set(config["state_topic"])
    values = {config["name"]: messages[config["state_topic"]] for config in configs.values()}
    assert (values[f"{name} in"], values[f"{name} occupancy"]) == ("3", "None")
    assert values["Camera"] == "offline"
