"""What every request passes through: its id, access checks, shedding, errors, log and metrics."""

import logging
import random
import re
import time
from functools import cache

from prometheus_client import Counter, Histogram
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service import logs
from service.api.access import Access
from service.api.admission import Admission
from service.problems import RETRY_STATUSES, Problem, as_problem
from service.store.keys import session_key

log = logging.getLogger(__name__)

_REQUEST_ID = re.compile(rb"[\w.:-]{1,64}")
_FRAMES_PATH = re.compile(r"/v1/sessions/([^/]+)/frames")
_CLIENT_LEFT = 499
_SHED = ("session_busy", "overloaded")
_REQUESTS = Counter("keepsight_requests", "Requests answered.", ["operation", "status"])
_SECONDS = Histogram(
    "keepsight_request_seconds",
    "Time until a response starts.",
    ["operation"],
    buckets=(0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
)


def problem_response(problem: Problem) -> Response:
    headers = {}
    if problem.status in RETRY_STATUSES:
        headers["Retry-After"] = "1"
    elif problem.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    return Response(problem.to_json(), problem.status, headers, "application/problem+json")


def measure(operation: str, status: int, seconds: float) -> None:
    requests, durations = _series(operation, status)
    requests.inc()
    durations.observe(seconds)


@cache
def _series(operation: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(operation, status), _SECONDS.labels(operation)


class Gate:
    """Plain ASGI middleware. It puts the caller's name in the scope, as `owner`."""

    def __init__(self, app: ASGIApp, access: Access, admission: Admission) -> None:
        self._app = app
        self._access = access
        self._admission = admission

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        started, headers = time.perf_counter(), dict(scope["headers"])
        request_id = headers.get(b"x-request-id", b"")
        if not _REQUEST_ID.fullmatch(request_id):
            request_id = b"%016x" % random.getrandbits(64)
        logs.request_id.set(request_id.decode())
        answered, code = False, None

        async def send_and_record(message: Message) -> None:
            nonlocal answered
            if answered:
                return await send(message)
            answered = True
            ours = (b"x-request-id", request_id), (b"x-content-type-options", b"nosniff")
            message["headers"] = [*message.get("headers", ()), *ours]
            await send(message)
            _record(scope, message.get("status", 101), code, time.perf_counter() - started)
            return None

        try:
            self._access.check_site(headers)
            if scope["path"].startswith("/v1/"):
                scope["owner"] = self._access.identify(scope, headers)
                self._shed_frame(scope)
            await self._app(scope, receive, send_and_record)
        except ClientDisconnect:
            _record(scope, _CLIENT_LEFT, None, time.perf_counter() - started)
        except Exception as error:
            if answered:
                raise  # This breaks the connection, so a cut body cannot pass for a whole one.
            problem = as_problem(error)
            code = problem.code
            await problem_response(problem)(scope, receive, send_and_record)
        return None

    def _shed_frame(self, scope: Scope) -> None:
        """Refuse a frame that has no place before it is routed: in an overload, most have none."""
        if scope.get("method") == "POST" and (path := _FRAMES_PATH.fullmatch(scope["path"])):
            scope["operation"] = "track_frame"
            self._admission.check_room(session_key(scope["owner"], path[1]).name)


def _is_routine(scope: Scope, status: int, code: str | None) -> bool:
    """Frames, polls and probes would drown the log, and shed frames would add to the overload."""
    if status < 400:
        return scope.get("method") == "GET" or scope["path"].endswith("/frames")
    return code in _SHED or scope["path"] == "/readyz"


def _record(scope: Scope, status: int, code: str | None, seconds: float) -> None:
    operation = scope.get("operation") or getattr(scope.get("route"), "name", None)
    measure(operation or "other", status, seconds)
    level = logging.DEBUG if _is_routine(scope, status, code) else logging.INFO
    if log.isEnabledFor(level):
        # The query is left out, because it may hold a token.
        fields = {
            "method": scope.get("method", "WS"),
            "path": scope["path"],
            "owner": scope.get("owner") or None,
            "status": status,
            "code": code,
            "ms": round(seconds * 1000, 1),
        }
        log.log(level, "Request", extra={"fields": fields})
