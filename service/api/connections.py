"""How many connections an API process can hold, and how long an idle one may stay."""

import asyncio
import logging
import resource
from contextlib import suppress
from typing import NamedTuple

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from service.settings import ServiceSettings

log = logging.getLogger(__name__)

_WANTED_FILES = 65_536
_OWN_FILES = 150  # Libraries, the log, and each thread's connections to Redis.
_STREAMS_SHARE = 0.4  # A stream takes two files: its socket, and a stored file or Redis's socket.


class Capacity(NamedTuple):
    """What fits in a process's limit of open files."""

    connections: int
    streams: int


def claim_files(settings: ServiceSettings) -> Capacity:
    """Raise the limit of open files as far as is allowed. Past it, connections would be reset."""
    files, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(_WANTED_FILES, 4 * settings.max_streams)
    if files == resource.RLIM_INFINITY:
        files = wanted
    elif files < (wanted := wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)):
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, ceiling))
            files = wanted
    spare = max(files - _OWN_FILES - settings.max_queue, files // 4)
    streams = min(settings.max_streams, int(_STREAMS_SHARE * spare))
    if streams < settings.max_streams:
        log.warning(
            "This process may open %d files, so it takes %d streams and not %d. "
            "Raise the limit: `ulimit -Hn`, or LimitNOFILE in systemd.",
            *(files, streams, settings.max_streams),
        )
    return Capacity(spare - streams, streams)


def impatient_protocol(seconds: float) -> type[HttpToolsProtocol]:
    """uvicorn's HTTP, closing a connection whose request head takes longer than `seconds`."""

    class ImpatientProtocol(HttpToolsProtocol):
        _closing: asyncio.TimerHandle | None = None
        _awaits_head = True

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._closing = self.loop.call_later(seconds, transport.close)

        def data_received(self, data: bytes | memoryview) -> None:
            super().data_received(data)
            # Most heads come in one piece, and need no timer.
            if self._awaits_head and not self._closing:
                self._closing = self.loop.call_later(seconds, self.transport.close)

        def on_message_begin(self) -> None:
            super().on_message_begin()
            self._awaits_head = True

        def on_headers_complete(self) -> None:
            if self._closing:
                self._closing.cancel()
            self._closing, self._awaits_head = None, False
            super().on_headers_complete()

    return ImpatientProtocol
