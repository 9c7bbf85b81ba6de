"""The client's entry point: a server, its sessions and its jobs."""

import os
import uuid
from collections.abc import Iterator
from typing import Self

from service.client.connection import Connection, OnRetry, path_of
from service.client.inputs import Image, form_body, given, image_bytes, json_body
from service.client.job import Job
from service.client.people import Match, Person
from service.client.session import Session
from tracker_core import Box
from tracker_core.networks import Model

DEFAULT_URL = "http://127.0.0.1:8000"


class Client:
    """A Keepsight server. Threads may share one.

    `url` and `key` default to KEEPSIGHT_URL and KEEPSIGHT_API_KEY. `timeout` is the longest
    silence of the server in seconds. While it restarts or is overloaded, a request is repeated for
    `retry_for` seconds, and never applied twice. `on_retry` is called with each such failure.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 60.0,
        retry_for: float = 60.0,
        on_retry: OnRetry | None = None,
    ) -> None:
        url = url or os.environ.get("KEEPSIGHT_URL") or DEFAULT_URL
        key = key or os.environ.get("KEEPSIGHT_API_KEY")
        self._connection = Connection(url, key, timeout, retry_for, on_retry)

    def create_session(self, id: str | None = None, **settings: object) -> Session:
        """A new session, or the one with this `id` if it has the same settings.

        `settings` are the fields of `service.session_settings.SessionSettings`.
        """
        # A name of our own makes the request safe to repeat.
        body = {"id": uuid.uuid4().hex if id is None else id, **given(**settings)}
        created = self._connection.call("POST", "/v1/sessions", **json_body(body))
        return Session(self._connection, created)

    def session(self, id: str) -> Session:
        return Session(self._connection, self._connection.call("GET", path_of("sessions", id)))

    def sessions(self) -> Iterator[Session]:
        return (Session(self._connection, row) for row in self._connection.items("/v1/sessions"))

    def job(self, id: str) -> Job:
        return Job(self._connection, self._connection.call("GET", path_of("jobs", id)))

    def people(self, site: str | None = None) -> Iterator[Person]:
        """The people who are remembered at a site, or in any of your sessions."""
        rows = self._connection.items("/v1/people", given(site=site))
        return (Person(self._connection, row) for row in rows)

    def person(self, id: int) -> Person:
        return Person(self._connection, self._connection.call("GET", f"/v1/people/{id:d}"))

    def search(
        self,
        image: Image | None = None,
        box: Box | None = None,
        *,
        session_id: str | None = None,
        track_id: int | None = None,
        label: str | None = None,
        site: str | None = None,
        first: float | str | None = None,
        last: float | str | None = None,
        limit: int | None = None,
    ) -> list[Match]:
        """The remembered visits most like a track, or like a picture, best first.

        `box` is where the picture shows the person, and `label` says if it shows something else.
        `first` and `last` are timestamps, or ISO dates or times.
        """
        fields = given(box=box, session_id=session_id, track_id=track_id, label=label, site=site)
        fields |= given(limit=limit, **{"from": first, "to": last})
        body = json_body(fields) if image is None else form_body(image_bytes(image, False), fields)
        return list(map(Match.of, self._connection.call("POST", "/v1/search", **body)["items"]))

    def models(self) -> list[Model]:
        """The server's detectors and other networks, with those that it has not installed."""
        rows = self._connection.call("GET", "/v1/models")["items"]
        return [
            Model(row["name"], row["kind"], row["installed"], tuple(row["labels"]), row["default"])
            for row in rows
        ]

    def link(self, path: str) -> str:
        """The URL of a path on the server, such as an event's `picture`, without credentials."""
        return str(self._connection.http.base_url.copy_with(userinfo=b"")).rstrip("/") + path

    def close(self) -> None:
        self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
