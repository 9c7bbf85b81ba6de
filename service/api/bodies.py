"""Request bodies, read within limits and told apart by their content. Nothing is spooled."""

import asyncio
import codecs
from collections import defaultdict
from collections.abc import AsyncIterator, Collection

from pydantic import BaseModel
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import ClientDisconnect, Request

from service.api.admission import Allowance
from service.api.context import context_of
from service.formats.text import open_text
from service.problems import Problem
from service.settings import MIB, ServiceSettings

RAW = ""
"""The name under which a body that is not multipart comes."""
MOST_JSON_BYTES = 8 * MIB

_VALUES_AN_ITEM = 40


def too_large(what: str, limit: int) -> Problem:
    return Problem(413, "too_large", f"{what} is over the limit of {limit:,} bytes. Send less.")


def parse_json[Model: BaseModel](
    data: bytes, model: type[Model], settings: ServiceSettings
) -> Model:
    """No text at all reads as an empty object."""
    # Parsed JSON takes many times the memory of its text, so its values are counted first.
    most = _VALUES_AN_ITEM * (settings.max_objects + settings.max_detections) + 100_000
    if len(data) > most and data.count(b",") + data.count(b"[") + data.count(b"{") > most:
        raise Problem(
            413,
            "too_large",
            f"The JSON holds too many values. A frame takes at most {settings.max_objects:,} "
            f"objects and {settings.max_detections:,} detections.",
        )
    return model.model_validate_json(data.removeprefix(codecs.BOM_UTF8).strip() or b"{}")


def is_json(data: bytes) -> bool:
    return data[:64].removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"{", b"["))


async def read_json[Model: BaseModel](request: Request, model: type[Model]) -> Model:
    context = context_of(request)
    with Allowance(context.admission) as allowance:
        parts = await read_parts(request, (), MOST_JSON_BYTES, allowance)
        return parse_json(as_utf8(parts.get(RAW, b"")), model, context.settings)


def as_utf8(data: bytes) -> bytes:
    """JSON from a file that a user saved, as PowerShell does in UTF-16."""
    return open_text(data).read().encode() if data else data


async def read_parts(
    request: Request, names: Collection[str], limit: int, allowance: Allowance
) -> dict[str, bytes]:
    """A whole body, by part."""
    parts: dict[str, list[bytes]] = defaultdict(list)
    size = 0
    async for name, piece in stream_parts(request, names, limit, allowance):
        size += len(piece)
        allowance.grow_to(size)
        parts[name].append(piece)
    return {name: b"".join(pieces) for name, pieces in parts.items()}


async def stream_parts(
    request: Request, names: Collection[str], limit: int, allowance: Allowance
) -> AsyncIterator[tuple[str, bytes]]:
    """Pieces of a body as they arrive, each with the name of its part."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large("The body", limit)
    patience = context_of(request).settings.request_seconds
    form: _Form | None = None
    size, more = 0, True
    while more:
        try:
            async with asyncio.timeout(patience) as timeout:
                with allowance.waiting(timeout):
                    message = await request.receive()
        except TimeoutError:
            detail = "The rest of the body did not come in time. Send it again."
            raise Problem(408, "request_timeout", detail) from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        piece, more = message.get("body", b""), message.get("more_body", False)
        if not size and piece.startswith((b"-", b"\r")):
            form = _Form.declared_by(request, names)
        if (size := size + len(piece)) > limit:
            raise too_large("The body", limit)
        if form:
            for named in form.feed(piece, more):
                yield named
        elif piece:
            yield RAW, piece


class _Form:
    """Splits `multipart/form-data` into the parts called `names`."""

    @classmethod
    def declared_by(cls, request: Request, names: Collection[str]) -> _Form | None:
        kind, options = parse_options_header(request.headers.get("content-type"))
        if kind.lower() != b"multipart/form-data":
            return None
        try:
            return cls(options[b"boundary"], names)
        except KeyError, FormParserError:
            raise _bad_form("has no usable boundary in its Content-Type") from None

    def __init__(self, boundary: bytes, names: Collection[str]) -> None:
        self._names = names
        self._seen: list[str] = []
        self._headers = bytearray()
        self._pieces: list[tuple[str, bytes]] = []
        self._ended = False
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._headers.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._headers.extend(data[start:end]),
                "on_header_end": lambda: self._headers.extend(b"\n"),
                "on_headers_finished": self._begin_part,
                "on_part_data": self._add_piece,
                "on_end": lambda: setattr(self, "_ended", True),
            },
        )

    def feed(self, data: bytes, more: bool) -> list[tuple[str, bytes]]:
        try:
            self._parser.write(data)
        except FormParserError as error:
            raise _bad_form(f"is malformed ({error})") from None
        if not more and not self._ended:
            raise _bad_form("is cut short")
        pieces, self._pieces = self._pieces, []
        return pieces

    def _begin_part(self) -> None:
        name = ""
        for header in bytes(self._headers).split(b"\n"):
            if header.lower().startswith(b"content-disposition"):
                name = parse_options_header(header)[1].get(b"name", b"").decode(errors="replace")
        self._headers.clear()
        if name not in self._names or name in self._seen:
            wanted = f"takes one each of {', '.join(self._names)}" if self._names else "takes JSON"
            detail = f"The form has an unexpected part called {name!r}. This request {wanted}."
            raise Problem(422, "invalid_request", detail)
        self._seen.append(name)
        self._pieces.append((name, b""))

    def _add_piece(self, data: bytes, start: int, end: int) -> None:
        self._pieces.append((self._seen[-1], data[start:end]))


def _bad_form(cause: str) -> Problem:
    return Problem(400, "invalid_form", f"The multipart body {cause}. Send a whole form.")
