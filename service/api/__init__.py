"""The HTTP API. It checks requests and queues them; it never decodes or tracks."""

import asyncio
import gc
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache, partial
from threading import Thread
from types import FrameType

import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import Response

from service.api.access import check_exposure
from service.api.connections import claim_files, impatient_protocol
from service.api.context import Context
from service.api.gate import Gate, problem_response
from service.api.openapi import describe
from service.api.orphans import report_orphans
from service.api.pages import serve_page
from service.api.routes import ROUTERS
from service.logs import configure_logs
from service.problems import REDIS_ERRORS, Problem, invalid_request
from service.settings import ServiceSettings
from service.supervisor import beat

__all__ = ["check_exposure", "run"]

_DRAIN_SECONDS = 10
_KEEP_ALIVE_SECONDS = 75  # Longer than load balancers keep an idle connection.
_DESCRIPTION = """\
Frames or video in, boxes with stable identities out. Create a session, then post frames or upload
a video to it.

`WS /v1/sessions/{session_id}/stream` takes frames over a WebSocket: an image, a line of JSON and
then an image, or a JSON frame. Each gets one reply, a frame result or a problem document.
"""


def run(settings: ServiceSettings, host: str, port: int) -> None:
    """Serve until SIGTERM or SIGINT, then finish the requests in hand."""
    try:
        check_exposure(settings, host)
    except ValueError as error:
        raise SystemExit(str(error)) from None
    configure_logs("api", settings.log_level)
    capacity = claim_files(settings)
    context = Context(settings.model_copy(update={"max_streams": capacity.streams}))
    config = uvicorn.Config(
        _create_app(context),
        host,
        port,
        http=impatient_protocol(settings.request_seconds),
        limit_concurrency=capacity.connections,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws_max_size=settings.max_frame_bytes,
        # A pong waits behind its sender's frames. Pings alone let TCP find a peer that is gone.
        ws_ping_timeout=None,
        ws_per_message_deflate=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    Thread(target=report_orphans, args=[context], daemon=True).start()
    gc.freeze()
    sys.setswitchinterval(0.001)  # How long an export, in its thread, can hold up a frame.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))  # uvicorn raises it again when it is done.
    _Server(config, context).run()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, context: Context) -> None:
        super().__init__(config)
        self._context = context

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._context.draining = True
        super().handle_exit(sig, frame)


def _create_app(context: Context) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        chores = context.sender.listen(), _keep_beating(context.settings), _register(context)
        tasks = [asyncio.create_task(chore) for chore in chores]
        with suppress(TimeoutError):
            await asyncio.wait_for(context.sender.listening.wait(), 1)
        yield
        for task in tasks:
            task.cancel()

    app = FastAPI(
        title="Keepsight",
        version="1",
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _routing_error, RequestValidationError: _invalid},
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.context = context
    app.openapi = cache(partial(describe, app))  # type: ignore[method-assign]
    for router in ROUTERS:
        app.include_router(router)
    app.router.default = serve_page
    app.add_middleware(Gate, access=context.access, admission=context.admission)
    if origins := context.settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["*"],
        )
    return app


async def _keep_beating(settings: ServiceSettings) -> None:
    while settings.heartbeat_file:
        beat(settings.heartbeat_file)
        await asyncio.sleep(1)


async def _register(context: Context) -> None:
    """Tell the workers which media folder this process reads, as soon as Redis answers."""
    while True:
        with suppress(OSError, *REDIS_ERRORS):
            return await asyncio.to_thread(context.store.files.register_reader)
        await asyncio.sleep(1)


async def _routing_error(connection: HTTPConnection, error: HTTPException) -> Response:
    code = {404: "not_found", 405: "method_not_allowed"}.get(error.status_code, "invalid_request")
    detail = f"{error.detail}: {connection.scope['path']}. The routes are listed at /docs."
    response = problem_response(Problem(error.status_code, code, detail))
    response.headers.update(error.headers or {})
    return response


async def _invalid(_: HTTPConnection, error: RequestValidationError) -> Response:
    raise invalid_request(error.errors())
