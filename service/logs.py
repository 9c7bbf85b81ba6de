"""Logs as one JSON object a line, each with the id of the request that caused it."""

import logging
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

from service.repeats import Repeats

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class _JsonFormatter(logging.Formatter):
    def __init__(self, role: str) -> None:
        super().__init__()
        self._role = role

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "role": self._role,
            "pid": record.process,
            "request_id": request_id.get(),
            "message": record.getMessage(),
            "exception": self.formatException(record.exc_info) if record.exc_info else None,
            **getattr(record, "fields", {}),
        }
        return orjson.dumps({k: v for k, v in entry.items() if v is not None}).decode()


class _RepeatFilter(logging.Filter):
    """Thins out warnings, errors and refused requests that repeat. `repeats` counts the rest."""

    def __init__(self) -> None:
        super().__init__()
        self._repeats = Repeats()

    def filter(self, record: logging.LogRecord) -> bool:
        fields = getattr(record, "fields", {})
        if record.levelno < logging.WARNING and not fields.get("code"):
            return True
        error = record.exc_info[1] if record.exc_info else None
        subject = [fields.get(name) for name in ("owner", "path", "code")]
        held_back = self._repeats.admit(f"{record.getMessage()} {error!r} {subject}")
        record.fields = fields | {"repeats": held_back or None}
        return held_back is not None


def configure_logs(role: str, level: str) -> None:
    """Log to standard error. Add fields with `extra={"fields": {...}}`."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter(role))
    if level != "debug":
        handler.addFilter(_RepeatFilter())
    # Libraries stay at warnings: below that, some print addresses with their tokens.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("service").setLevel(level.upper())
