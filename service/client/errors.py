"""Everything that the client raises on purpose."""

from collections.abc import Mapping
from typing import Any


class ClientError(Exception):
    """The base class of the client's exceptions."""


class UnreachableError(ClientError):
    """The server did not answer in time. The request may or may not have been applied."""


class ApiError(ClientError):
    """The server answered with an error. `code` is stable; `problem` is its whole document."""

    def __init__(self, status: int, problem: Mapping[str, Any]) -> None:
        super().__init__(status, problem)
        self.status = status
        self.problem = problem
        self.code: str = problem.get("code", "http_error")

    def __str__(self) -> str:
        return f"{self.problem.get('detail', 'The request failed.')} ({self.status} {self.code})"


class JobError(ClientError):
    """A video job failed or was cancelled. The results up to that point can still be read."""


class EventsMissedError(ClientError):
    """Some of the events asked for have left the session's history."""
