"""Errors as clients see them: RFC 9457 problem documents."""

import errno
import logging
from collections.abc import Iterable, Mapping
from http import HTTPStatus
from itertools import islice
from typing import Any

import orjson
from pydantic import ValidationError
from redis.exceptions import (
    AuthenticationError,
    NoPermissionError,
    OutOfMemoryError,
    RedisClusterException,
    RedisError,
)

from service.media.errors import MediaError
from service.store_errors import (
    BusyError,
    GoneError,
    NewerFormatError,
    NotFoundError,
    QuotaError,
    RedisSetupError,
    StoreError,
)
from tracker_core import MissingWeightsError, StateError, TrackerError, UnknownTrackError

log = logging.getLogger(__name__)

RETRY_STATUSES = frozenset({429, 503, 507})
REDIS_ERRORS = (RedisError, RedisClusterException)
SETUP_ERRORS = (RedisSetupError, NoPermissionError, AuthenticationError)
REDIS_PERMISSIONS = "~keepsight:* &keepsight:* +@all -@dangerous +info +restore"
_MOST_CAUSES = 5
_STORE_STATUSES: dict[type[StoreError], int] = {
    NotFoundError: 404,
    QuotaError: 409,
    GoneError: 410,
    BusyError: 429,
    NewerFormatError: 503,
}


class Problem(Exception):
    """A request failed. `code` is stable; `detail` names the cause and the cure."""

    def __init__(self, status: int, code: str, detail: str, **extra: object) -> None:
        super().__init__(detail)
        self.status = status
        self.code = code
        self.detail = detail
        self.extra = extra

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Problem:
        return cls(**{name: fields[name] for name in fields if name not in ("type", "title")})

    def to_json(self) -> bytes:
        return orjson.dumps(
            {
                "type": "about:blank",
                "title": HTTPStatus(self.status).phrase,
                "status": self.status,
                "code": self.code,
                # A message may quote a request's text, which need not be valid Unicode.
                "detail": self.detail.encode(errors="replace").decode(),
                **self.extra,
            }
        )


def invalid_request(causes: Iterable[Mapping[str, Any]]) -> Problem:
    """The problem for pydantic's list of validation errors."""
    lines = (
        f"{'.'.join(map(str, cause['loc']))}: {cause['msg']}".removeprefix(": ")
        for cause in islice(causes, _MOST_CAUSES)
    )
    return Problem(422, "invalid_request", "; ".join(lines).replace("Value error, ", "") + ".")


def idempotency_conflict() -> Problem:
    detail = "This Idempotency-Key was used for other content. Give each request its own."
    return Problem(409, "idempotency_conflict", detail)


def too_many_objects(limit: int) -> Problem:
    detail = f"A session follows at most {limit:,} objects. End some tracks, or add a session."
    return Problem(422, "too_many_objects", detail)


def too_many_detections(limit: int) -> Problem:
    detail = f"A frame takes at most {limit:,} detections. Keep those with the best scores."
    return Problem(422, "too_many_detections", detail)


def as_problem(error: Exception) -> Problem:
    """What to tell the client about `error`. Logs what the client cannot cure."""
    match error:
        case Problem():
            return error
        case StoreError():
            status = _STORE_STATUSES.get(type(error), 500)
            return Problem(status, error.code, error.detail, **error.extra)
        case ValidationError():
            return invalid_request(error.errors(include_url=False, include_input=False))
        case MediaError():
            return Problem(413 if error.code == "too_many_pixels" else 422, error.code, str(error))
        case UnknownTrackError():
            return Problem(404, error.code, str(error))
        case MissingWeightsError():
            return Problem(422, error.code, str(error))
        case StateError():
            return Problem(500, error.code, str(error))
        case TrackerError():
            return Problem(422, error.code, str(error))
        case OutOfMemoryError():
            detail = "Redis's memory or disk is full. Delete sessions, or give it more."
            return Problem(507, "store_full", detail)
        case _ if isinstance(error, SETUP_ERRORS):
            log.warning("%s", detail := _setup_advice(error))
            return Problem(503, "redis_misconfigured", detail)
        case RedisError() | RedisClusterException():
            log.warning("Redis failed: %s", error)
            return Problem(503, "store_unavailable", "Redis is not available. Send this again.")
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            return Problem(507, "disk_full", "The disk is full. Delete jobs, or give it space.")
        case FileNotFoundError():
            detail = "A stored file is missing. All processes must share one KEEPSIGHT_MEDIA_URL."
            return Problem(500, "media_missing", detail)
        case _ if isinstance(error, OSError) or "botocore" in type(error).__module__:
            log.warning("The media store failed: %r", error)
            return Problem(503, "media_unavailable", "The media store failed. Send this again.")
    log.error("Unexpected error", exc_info=error)
    return Problem(500, "internal_error", "The server failed; its log has the cause.")


def _setup_advice(error: RedisError) -> str:
    cause = str(error).rpartition("caused error: ")[2].rstrip(".")  # Less a pipeline's command.
    if isinstance(error, AuthenticationError):
        return f"Redis refused the login ({cause}). Check the user and the password in its URL."
    if isinstance(error, NoPermissionError):
        return f"Redis's user lacks a permission ({cause}). Grant it: {REDIS_PERMISSIONS}"
    return str(error)
