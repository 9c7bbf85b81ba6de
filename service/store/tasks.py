"""What the API asks of a worker."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

import orjson

Kind = Literal["frame", "configure", "add_track", "relabel", "end_track", "probe", "preview"]


@dataclass(slots=True)
class Task:
    kind: Kind
    content: dict[str, Any] = field(default_factory=dict)
    """Validated fields. With `image`, they decide whether two requests are the same."""
    image: bytes = b""
    frame: int | None = None
    idempotency_key: str | None = None
    arrived: float = 0.0
    """The Unix time at which the API received it."""
    request_id: str | None = None
    """For the logs."""

    def to_bytes(self) -> bytes:
        header = self.kind, self.content, self.frame, self.idempotency_key, self.arrived
        return b"\n".join((orjson.dumps((*header, self.request_id)), self.image))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        header, _, image = data.partition(b"\n")
        kind, content, *rest = orjson.loads(header)
        return cls(kind, content, image, *rest)
