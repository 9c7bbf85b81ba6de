"""A way past FastAPI's routing and dependencies, for the one route whose cost matters."""

from fastapi.routing import APIRoute
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send


class Shortcut:
    """Plain ASGI middleware that calls one POST route itself. It takes the request alone."""

    def __init__(self, app: ASGIApp, route: APIRoute) -> None:
        self._app = app
        self._route = route

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self._route
        match = scope.get("method") == "POST" and route.path_regex.fullmatch(scope["path"])
        if not match:
            return await self._app(scope, receive, send)
        scope["route"], scope["path_params"] = route, match.groupdict()
        response = await route.endpoint(Request(scope, receive))
        await response(scope, receive, send)
        return None
