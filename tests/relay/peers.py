"""A real RTSP server and a real MQTT broker, on loopback."""

import getpass
import json
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.servers import is_listening, program, usable_port, wait_for

PASSWORD = "hunter2"


def start_camera(processes, reader=None, **changes):
    """mediamtx with a stream that needs a password to read; the process has its `url`.

    `changes` go into its settings, and `reader` is a scheme and a port to read from instead.
    """
    port = usable_port()
    settings = {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
        "authInternalUsers": [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "admin", "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ],
        "paths": {"all_others": {}},
        **changes,
    }
    path = processes.folder / "mediamtx.yml"
    path.write_text(json.dumps(settings))
    camera = processes.start("mediamtx", program("mediamtx"), path)
    camera.url = f"rtsp://admin:{PASSWORD}@127.0.0.1:{port}/door"
    if reader:
        camera.url = f"{reader[0]}://admin:{PASSWORD}@127.0.0.1:{reader[1]}/door"
    processes.wait_for(camera, lambda: is_listening(port))
    publisher = Path(__file__).with_name("publisher.py")
    address = f"rtsp://127.0.0.1:{port}/door"
    camera.publisher = processes.start("publisher", sys.executable, publisher, address)
    return camera


def start_broker(processes, rules=None):
    """Mosquitto, which keeps its subscriptions across a clean restart; the process has a `port`.

    `rules` are its access control list, which it reads again from `acl` at SIGHUP.
    """
    port = usable_port()
    path = processes.folder / "mosquitto.conf"
    path.write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\nuser {getpass.getuser()}\n"
        f"persistence true\npersistence_location {processes.folder}/\n"
        f"acl_file {processes.folder}/acl\n"
    )
    (processes.folder / "acl").write_text(rules or "topic readwrite #\n")
    broker = processes.start("mosquitto", program("mosquitto"), "-c", path)
    broker.port = port
    processes.wait_for(broker, lambda: is_listening(port))
    return broker


def subscribe(processes, broker, topic):
    """A list that fills with the topic's messages, as JSON."""
    return listen(processes, broker, topic, lambda message: json.loads(message.payload), "listener")


def retained(processes, broker):
    """A dict that follows the latest payload of each topic."""
    topics = {}

    def note(message):
        topics[message.topic] = message.payload.decode()
        if not message.payload:
            del topics[message.topic]

    listen(processes, broker, "#", note, "")
    return topics


def listen(processes, broker, topic, read, name):
    messages, subscribed = [], []
    client = Client(CallbackAPIVersion.VERSION2, name, clean_session=not name)
    client.on_message = lambda _client, _data, message: messages.append(read(message))
    client.on_subscribe = lambda *_: subscribed.append(True)
    client.reconnect_delay_set(1, 1)
    client.connect("127.0.0.1", broker.port)
    client.subscribe(topic, qos=1)
    client.loop_start()
    processes.callback(client.disconnect)
    wait_for(lambda: subscribed)
    return messages


def webhook(statuses, received):
    """Answers with `statuses`, and after them with 204."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status = statuses.pop(0) if statuses else 204
            if status == 204:
                received.append(json.loads(body))
            self.send_response(status)
            self.end_headers()

    return Handler
