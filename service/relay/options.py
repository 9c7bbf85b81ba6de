"""What can be set for one camera, on the command line or in a file."""

from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from service.client.connection import is_http_url
from tracker_core import EventType

_SCHEMES = "rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "rtp", "udp", "tcp"


class _Options(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True
    )


class ReceiverOptions(_Options):
    """Where events go. An address alone stands for a table with that `url`."""

    url: str = Field(repr=False)
    events: tuple[EventType, ...] | None = None
    """The types of events to deliver. Left out, all are."""

    @model_validator(mode="before")
    @classmethod
    def _from_address(cls, value: object) -> object:
        return {"url": value} if isinstance(value, str) else value


class WebhookOptions(ReceiverOptions):
    @field_validator("url")
    @classmethod
    def _is_http(cls, url: str) -> str:
        if not is_http_url(url):
            raise ValueError("Write the webhook as http[s]://HOST[:PORT]/PATH")
        return url


def _is_topic(topic: str) -> str:
    if {"+", "#"} & set(topic) or not topic.isprintable():
        raise ValueError("a topic holds no +, # or control character")
    return topic.strip("/")


class MqttOptions(ReceiverOptions):
    state_prefix: Annotated[str, AfterValidator(_is_topic)] = "keepsight"
    """The start of the topics of retained counts and availability. Empty, there are none."""
    discovery_prefix: Annotated[str, AfterValidator(_is_topic)] = "homeassistant"
    """Home Assistant's discovery prefix. Empty, nothing is announced."""

    @field_validator("url")
    @classmethod
    def _is_mqtt(cls, url: str) -> str:
        try:
            parts = urlsplit(url, allow_fragments=False)
            _is_topic(unquote(parts.path))
            valid = parts.scheme in ("mqtt", "mqtts") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise ValueError(
                "Write the broker as mqtt[s]://[USER:PASSWORD@]HOST[:PORT][/TOPIC], with no + or # "
                "in the topic, and percent-encode special characters in the password"
            )
        return url


class CameraOptions(_Options):
    """One camera, what to send of it, and where its events go."""

    source: str = Field(min_length=1, repr=False)
    """An address, a webcam's number, or a video file."""
    max_fps: float | None = Field(default=None, ge=0.01)
    """The most frames a second to send. Left out, `ThinningOptions` decides."""
    max_width: int | None = Field(default=None, ge=64)
    """Pictures whose longer side has more pixels are scaled down. Left out, as for `max_fps`."""
    every_frame: bool = False
    """Send unchanged pictures too, and set no limits but those given."""
    verify: bool = True
    """Check the camera's TLS certificate."""
    ca_file: Path | None = None
    """Certificates to trust in place of the system's."""
    webhook: WebhookOptions | None = None
    mqtt: MqttOptions | None = None
    settings: dict[str, Any] = {}
    """The settings of the camera's session."""

    @property
    def is_live(self) -> bool:
        return "://" in self.source or is_webcam(self.source)

    @field_validator("source", mode="before")
    @classmethod
    def _has_known_scheme(cls, source: object) -> object:
        if not isinstance(source, str):
            return str(source) if type(source) is int else source
        scheme, separator, rest = source.strip().partition("://")
        if separator and scheme.lower() not in _SCHEMES:
            raise ValueError(f"a camera's address starts with one of {':// '.join(_SCHEMES)}://")
        return f"{scheme.lower()}://{rest}" if separator else source

    @field_validator("webhook", "mqtt", mode="before")
    @classmethod
    def _false_is_none(cls, value: object) -> object:
        return None if value is False or value == "" else value

    @field_validator("ca_file")
    @classmethod
    def _exists(cls, path: Path | None) -> Path | None:
        if path and not path.is_file():
            raise ValueError(f"there is no file {path}")
        return path


def is_webcam(source: str) -> bool:
    return source.isdecimal() or source.startswith(("/dev/video", "/dev/v4l/"))
