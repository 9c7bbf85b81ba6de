"""A session as retained MQTT messages, with Home Assistant's discovery of them.

Each number has a topic of its own, so that no template has to quote a name that a user chose.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

import orjson

from service.relay.mqtt import OFFLINE, ONLINE
from service.relay.options import MqttOptions

_MEASURES = {"lines": ("in", "out"), "zones": ("occupancy", "entered", "loitering")}
_UNKNOWN = "None"  # What Home Assistant takes for no value.


def availability_topic(options: MqttOptions, session_id: str) -> str:
    return f"{options.state_prefix}/{_level(session_id)}/availability"


def retained_messages(options: MqttOptions, session: Mapping[str, Any]) -> dict[str, str]:
    """Payloads by topic, for a session as the API gives it. Availability comes last."""
    availability = availability_topic(options, session["id"])
    base, node = availability.rpartition("/")[0], f"keepsight_{_identifier(session['id'])}"
    device = {"identifiers": [node], "name": session["id"], "manufacturer": "Keepsight"}
    messages = {f"{base}/counts": orjson.dumps(session["counts"]).decode()}

    def announce(component: str, entity: str, **fields: str) -> None:
        if options.discovery_prefix:
            config = {**fields, "unique_id": f"{node}_{entity}", "device": device}
            topic = f"{options.discovery_prefix}/{component}/{node}/{entity}/config"
            messages[topic] = orjson.dumps(config).decode()

    for group, name, measure, value in _numbers(session):
        topic = f"{base}/{group}/{_level(name)}/{measure}"
        messages[topic] = _UNKNOWN if value is None else str(value)
        announce(
            "sensor",
            f"{group}_{_identifier(name)}_{measure}",
            name=f"{name} {measure}",
            state_topic=topic,
            state_class="measurement" if measure == "occupancy" else "total_increasing",
            availability_topic=availability,
        )
    announce(
        "binary_sensor",
        "camera",
        name="Camera",
        device_class="connectivity",
        state_topic=availability,
        payload_on=ONLINE,
        payload_off=OFFLINE,
    )
    return messages | {availability: ONLINE if session["online"] else OFFLINE}


def _numbers(session: Mapping[str, Any]) -> Iterator[tuple[str, str, str, int | None]]:
    for group, measures in _MEASURES.items():
        for shape in session[group]:
            counts = session["counts"][group].get(shape["name"], {})
            yield from ((group, shape["name"], each, counts.get(each, 0)) for each in measures)


def _level(name: str) -> str:
    """A name as one level of a topic."""
    return "".join(quote(c, safe="") if c in "/+#%" or not c.isprintable() else c for c in name)


def _identifier(name: str) -> str:
    """A name in the characters that discovery topics allow. Different names stay different."""
    if re.fullmatch(r"[a-zA-Z0-9-]+", name):
        return name
    stem = re.sub(r"[^a-zA-Z0-9]+", "-", name)[:40]
    return f"{stem}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
