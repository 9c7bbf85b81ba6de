"""The TOML file that lists a site's cameras."""

import difflib
import os
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import ValidationError

from service.formats.text import open_text
from service.media.errors import MediaError
from service.problems import invalid_request
from service.relay.errors import CameraError
from service.relay.options import CameraOptions, is_webcam
from service.session_settings import SessionSettings, check_session_id

_RELAY_NAMES = CameraOptions.model_fields.keys() - {"settings"}
_NAMES = _RELAY_NAMES | SessionSettings.model_fields.keys()
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_LOGIN = re.compile(r"\w+://([^/]*)@")
_EXAMPLE = 'such as [cameras.door] with source = "rtsp://..."'


@dataclass
class Site:
    """A server, and the cameras to relay to it by the ids of their sessions."""

    url: str | None = None
    key: str | None = field(default=None, repr=False)
    cameras: dict[str, CameraOptions] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    """What is wrong with each camera that was left out."""


def read_site(path: Path, defaults: Mapping[str, Any] | None = None) -> Site:
    """Raises `CameraError` unless at least one camera can be relayed."""
    try:
        shared = _parse(open_text(path.read_bytes()).read())
        cameras = shared.pop("cameras", None)
        if not cameras or not isinstance(cameras, dict):
            raise CameraError(f"Give each camera a table of its own, {_EXAMPLE}.")
        site = Site(_server_value(shared, "url"), _server_value(shared, "key"))
        _check_names(shared)
    except (MediaError, CameraError) as error:
        raise CameraError(f"{path}: {error}") from None
    for name, own in cameras.items():
        try:
            if not isinstance(own, dict):
                raise CameraError(f"A camera is a table, {_EXAMPLE}.")
            check_session_id(name)
            _check_names(own)
            site.cameras[name] = _camera({**(defaults or {}), **shared, **own}, path.parent)
        except (CameraError, ValueError) as error:
            site.faults.append(f"{path}: camera {name!r}: {error}")
    if not site.cameras:
        raise CameraError(" ".join(site.faults))
    return site


def parse_camera(values: Mapping[str, Any]) -> CameraOptions:
    try:
        return CameraOptions.model_validate(values)
    except ValidationError as error:
        raise CameraError(invalid_request(error.errors()).detail) from None


def _parse(text: str) -> dict[str, Any]:
    """Pasted text has curly quotes and no-break spaces, which cannot be seen: name them."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause = f"This is not TOML: {error}."
        if place := re.search(r"line (\d+), column (\d+)", cause):
            found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
            if found and not found.isalnum():
                cause += f" It has a {unicodedata.name(found, 'control character').lower()} there."
        raise CameraError(cause) from None


def _camera(values: dict[str, Any], folder: Path) -> CameraOptions:
    """Files are named from the `folder` of the TOML file."""
    own = {name: values.pop(name) for name in _RELAY_NAMES & values.keys()}
    for name in {"source", "webhook", "mqtt"} & own.keys():
        if isinstance(value := own[name], dict) and "url" in value:
            own[name] = value | {"url": _expanded(value["url"])}
        else:
            own[name] = _expanded(value)
    for name in {"source", "ca_file"} & own.keys():
        if isinstance(value := own[name], str) and "://" not in value and not is_webcam(value):
            own[name] = value and str(folder / Path(value).expanduser())
    try:
        settings = SessionSettings.model_validate(values).model_dump(mode="json")
    except ValidationError as error:
        raise CameraError(invalid_request(error.errors()).detail) from None
    return parse_camera(own | {"settings": {name: settings[name] for name in values}})


def _server_value(values: dict[str, Any], name: str) -> str | None:
    value = _expanded(values.pop(name, None))
    if value is not None and not isinstance(value, str):
        raise CameraError(f"Write `{name}` as text in quotes.")
    return value


def _check_names(values: Mapping[str, Any]) -> None:
    for name in sorted(values.keys() - _NAMES):
        if name in ("url", "key"):
            raise CameraError(f"The server's `{name}` goes at the top. A camera has a `source`.")
        close = difflib.get_close_matches(name.lower(), _NAMES, 1)
        hint = f"Did you mean `{close[0]}`?" if close else f"Use {', '.join(sorted(_NAMES))}."
        raise CameraError(f"There is no setting `{name}`. {hint}")


def _expanded(text: object) -> object:
    """`text` with each `${NAME}` from the environment, percent-encoded in a user or a password."""
    if not isinstance(text, str):
        return text
    login = _LOGIN.match(text)

    def value_of(variable: re.Match[str]) -> str:
        if not (value := os.environ.get(variable[1])):
            raise CameraError(f"The environment variable {variable[1]} is not set.")
        return quote(value, safe="") if login and variable.end() <= login.end(1) else value

    return _VARIABLE.sub(value_of, text)
