"""People whom a server remembers, and the results of a search."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from service.client.connection import Connection
from service.client.inputs import json_body


@dataclass(frozen=True, slots=True)
class Visit:
    """One track of one session."""

    session_id: str
    track_id: int
    first_timestamp: float
    last_timestamp: float

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**{name: fields[name] for name in cls.__dataclass_fields__})


@dataclass(frozen=True, slots=True)
class Match(Visit):
    """A visit that a search found. `score` is the chance that it shows what was searched for."""

    person: int | None
    score: float


class Person:
    """A person as they were when read. `Client.people` and `Client.person` return them."""

    def __init__(self, connection: Connection, fields: Mapping[str, Any]) -> None:
        self._connection = connection
        self.id: int = fields["id"]
        self.name: str | None = fields["name"]
        self.visits = tuple(map(Visit.of, fields["visits"]))
        self._path = f"/v1/people/{self.id:d}"

    def rename(self, name: str | None) -> None:
        self._connection.send("PATCH", self._path, **json_body({"name": name}))
        self.name = name

    def forget(self) -> None:
        """Erase their name, signatures and pictures from all sessions."""
        self._connection.delete(self._path)

    def __repr__(self) -> str:
        return f"<Person {self.name or self.id}, {len(self.visits)} visits>"
