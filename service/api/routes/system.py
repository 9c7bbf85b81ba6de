"""Health, metrics and browsers' tokens."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest

from service.api import openapi, responses
from service.api.context import Owner, Shared
from service.api.responses import json_response
from service.problems import REDIS_ERRORS, Problem
from service.queue.queues import FRAMES, QUEUES
from service.store.health import count_cameras

router = APIRouter(tags=["Service"])

# In the order of `Load`. The label `lane` names the queue.
# They describe the whole service, so each API process reports the same.
_GAUGES = (
    Gauge("keepsight_queue_depth", "Requests waiting or being worked on.", ["lane"]),
    Gauge("keepsight_queue_sessions", "Sessions that have such requests.", ["lane"]),
    Gauge("keepsight_workers", "Workers that are alive.", ["lane"]),
    Gauge("keepsight_busy_workers", "Workers that hold a request.", ["lane"]),
)
_CAMERAS = Gauge("keepsight_cameras", "Sessions whose live frames come or have stopped.", ["state"])


@router.post("/v1/tokens", status_code=201, response_model=responses.Token)
async def create_token(request: Request, context: Shared, owner: Owner) -> Response:
    """Trades a key for a short-lived `token` parameter, which browsers can put in a URL.

    It opens videos, results, events and the WebSocket, and nothing else.
    """
    token = context.access.issue_token(request.headers.get("authorization", "").encode("latin-1"))
    seconds = context.settings.token_seconds
    return json_response({"token": token, "expires_in": seconds, "name": owner}, 201)


@router.get("/healthz", response_model=responses.Health)
async def check_health() -> Response:
    """Answers for as long as the process runs."""
    return json_response({"status": "alive"})


@router.get("/readyz", response_model=responses.Readiness)
def check_readiness(context: Shared) -> Response:
    """Answers 200 if a frame could be tracked now."""
    context.store.ping()
    context.sender.check_listening()
    workers = context.broker.count_workers(FRAMES)
    if context.draining:
        raise Problem(503, "not_ready", "This process is stopping. Use another.")
    if not workers:
        raise Problem(503, "no_worker", "No worker is running. Start one with `keepsight worker`.")
    return json_response({"status": "ready", "workers": workers})


@router.get("/metrics", response_class=Response, responses=openapi.gives("text/plain"))
def read_metrics(context: Shared) -> Response:
    """Gives Prometheus metrics, none of which names a key or a session."""
    try:
        for queue in QUEUES:
            for gauge, value in zip(_GAUGES, context.broker.measure(queue), strict=True):
                gauge.labels(queue.name).set(value)
    except REDIS_ERRORS:
        for gauge in _GAUGES:
            gauge.clear()
    try:
        for state, count in count_cameras(context.store.database).items():
            _CAMERAS.labels(state).set(count)
    except REDIS_ERRORS:
        _CAMERAS.clear()
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
