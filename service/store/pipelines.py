"""Round trips to a single Redis server, on redis-py's connections but past its client and pool.

Their hooks, retry wrappers and per-argument encoding cost more than the round trips themselves, of
which every frame makes four. Replies and errors are the client's own.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import hiredis
from redis.exceptions import ConnectionError, ReadOnlyError, ResponseError

Argument = str | bytes | int | float
Command = tuple[Argument, ...]


class Pipelines:
    """Blocking round trips, from any thread."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._idle: list[Any] = []

    def run(self, commands: Sequence[Command]) -> list[Any]:
        """All replies. Every command runs, and then the first error is raised."""
        packed, connection = _pack(commands), self._take()
        try:
            if connection.is_connected and _has_closed(connection):
                connection.disconnect()
            connection.send_packed_command(packed, check_health=False)
            replies = [self._read(connection, command) for command in commands]
        except BaseException:
            connection.disconnect()
            raise
        finally:
            self._idle.append(connection)
        if isinstance(error := _first_error(replies), ReadOnlyError):
            # After a failover, the address leads to the new primary, but open connections do not.
            leaving = [self._take() for _ in range(len(self._idle))]
            for each in leaving:
                each.disconnect()
            self._idle += leaving
        if error:
            raise error
        return replies

    def _take(self) -> Any:
        try:
            return self._idle.pop()
        except IndexError:
            return self._client.connection_pool.make_connection()

    def _read(self, connection: Any, command: Command) -> Any:
        try:
            return self._client.parse_response(connection, command[0])
        except ResponseError as error:
            return error


class AsyncPipelines:
    """The same for an event loop."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._idle: list[Any] = []

    async def run(self, commands: Sequence[Command]) -> list[Any]:
        packed = _pack(commands)
        connection = self._idle.pop() if self._idle else self.connection()
        try:
            if connection.is_connected and await _has_closed_async(connection):
                await connection.disconnect(nowait=True)
            await connection.send_packed_command(packed, check_health=False)
            replies = [await self._read(connection, command) for command in commands]
        except BaseException:
            await connection.disconnect(nowait=True)
            raise
        self._idle.append(connection)
        if isinstance(error := _first_error(replies), ReadOnlyError):
            while self._idle:
                await self._idle.pop().disconnect(nowait=True)
        if error:
            raise error
        return replies

    def connection(self) -> Any:
        """A new connection, which opens at its first command."""
        return self._client.connection_pool.make_connection()

    async def _read(self, connection: Any, command: Command) -> Any:
        try:
            return await self._client.parse_response(connection, command[0])
        except ResponseError as error:
            return error


def _pack(commands: Iterable[Any]) -> list[bytes]:
    return [b"".join(map(hiredis.pack_command, commands))]


def _first_error(replies: Iterable[object]) -> ResponseError | None:
    return next((reply for reply in replies if isinstance(reply, ResponseError)), None)


def _has_closed(connection: Any) -> bool:
    """Whether the server has closed an idle connection, which the next command then opens again."""
    try:
        return bool(connection.can_read())
    except ConnectionError:
        return True


async def _has_closed_async(connection: Any) -> bool:
    try:
        return bool(await connection.can_read())
    except ConnectionError:
        return True
