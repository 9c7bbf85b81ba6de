"""What the API asks of a worker."""

import time
from dataclasses import dataclass
from typing import Any, Literal, Self

import orjson
from xxhash import xxh3_128

from service import logs
from service.problems import Problem

Kind = Literal[
    "frame",
    "configure",
    "add_track",
    "relabel",
    "end_track",
    "check_silence",
    "forget_person",
    "forget_expired",
    "signature",
    "probe",
    "preview",
    "snapshot",
]


@dataclass(frozen=True, slots=True)
class Task:
    kind: Kind
    content: dict[str, Any]
    """The request's validated fields."""
    image: bytes
    frame: int | None
    idempotency_key: str | None
    digest: str
    """The hash of `content` and `image`, which decides whether two requests are the same."""
    arrived: float
    """The Unix time at which the API received the request."""
    request_id: str | None
    """The HTTP request's id, for the logs."""

    @classmethod
    def new(
        cls,
        kind: Kind,
        content: dict[str, Any],
        image: bytes = b"",
        frame: int | None = None,
        idempotency_key: str | None = None,
    ) -> Self:
        try:
            digest = xxh3_128(orjson.dumps(content))
        except orjson.JSONEncodeError as error:  # Options of any type may hold a huge integer.
            raise Problem(422, "invalid_request", f"A value cannot be stored: {error}.") from None
        digest.update(image)
        stamps = digest.hexdigest(), time.time(), logs.request_id.get()
        return cls(kind, content, image, frame, idempotency_key, *stamps)

    def to_bytes(self) -> bytes:
        stamps = self.digest, self.arrived, self.request_id
        header = self.kind, self.content, self.frame, self.idempotency_key, *stamps
        return b"\n".join((orjson.dumps(header), self.image))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        header, _, image = data.partition(b"\n")
        kind, content, *rest = orjson.loads(header)
        return cls(kind, content, image, *rest)
