"""The console and the documentation page, served wherever no route matches."""

from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from service.console import STATIC_DIR, SWAGGER_DIR

_ALIASES = {"/": "/index.html", "/docs": "/docs.html"}
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; "
        "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
    ),
}
_CONSOLE = StaticFiles(directory=STATIC_DIR)
_SWAGGER = StaticFiles(directory=SWAGGER_DIR)


async def serve_page(scope: Scope, receive: Receive, send: Send) -> None:
    if scope.get("method") not in ("GET", "HEAD"):
        raise HTTPException(404)
    path = _ALIASES.get(scope["path"]) or str(scope["path"])
    folder = _SWAGGER if path.startswith("/swagger/") else _CONSOLE
    response = await folder.get_response(path.removeprefix("/swagger").lstrip("/"), scope)
    response.headers.update(_HEADERS)
    await response(scope, receive, send)
