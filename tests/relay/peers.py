"""A real RTSP server and a real MQTT broker, on loopback."""

import getpass
import json
import sys
from pathlib import Path

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.servers import is_listening, program, usable_port, wait_for

PASSWORD = "hunter2"


def start_camera(processes):
    """mediamtx with a stream that needs a password to read; the process has its `url`."""
    port = usable_port()
    settings = {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
        "authInternalUsers": [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "admin", "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ],
        "paths": {"door": {}},
    }
    path = processes.folder / "mediamtx.yml"
    path.write_text(json.dumps(settings))
    camera = processes.start("mediamtx", program("mediamtx"), path)
    camera.url = f"rtsp://admin:{PASSWORD}@127.0.0.1:{port}/door"
    processes.wait_for(camera, lambda: is_listening(port))
    publisher = Path(__file__).with_name("publisher.py")
    processes.start("publisher", sys.executable, publisher, f"rtsp://127.0.0.1:{port}/door")
    return camera


def start_broker(processes):
    """Mosquitto, which keeps its subscriptions across a clean restart; the process has a `port`."""
    port = usable_port()
    path = processes.folder / "mosquitto.conf"
    path.write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\nuser {getpass.getuser()}\n"
        f"persistence true\npersistence_location {processes.folder}/\n"
    )
    broker = processes.start("mosquitto", program("mosquitto"), "-c", path)
    broker.port = port
    processes.wait_for(broker, lambda: is_listening(port))
    return broker


def subscribe(processes, broker, topic):
    """A list that fills with the topic's messages."""
    messages, subscribed = [], []
    client = Client(CallbackAPIVersion.VERSION2, "listener", clean_session=False)
    client.on_message = lambda _client, _data, message: messages.append(json.loads(message.payload))
    client.on_subscribe = lambda *_: subscribed.append(True)
    client.reconnect_delay_set(1, 1)
    client.connect("127.0.0.1", broker.port)
    client.subscribe(topic, qos=1)
    client.loop_start()
    processes.callback(client.loop_stop)
    processes.callback(client.disconnect)
    wait_for(lambda: subscribed)
    return messages
