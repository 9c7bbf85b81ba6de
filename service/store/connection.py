"""Connections to one Redis server or to a cluster, whichever the URL leads to."""

import asyncio
import hashlib
from collections.abc import Iterable
from functools import cached_property
from importlib.resources import files
from typing import Any

import redis
import redis.asyncio
from redis.asyncio.retry import Retry as AsyncRetry
from redis.backoff import NoBackoff
from redis.exceptions import NoScriptError
from redis.retry import Retry

Argument = str | bytes | int | float
Command = tuple[Argument, ...]

# Blocking reads must be shorter than the socket's timeout.
_OPTIONS: dict[str, Any] = {
    "protocol": 2,
    "socket_timeout": 10,
    "socket_connect_timeout": 2,
    "max_connections": 10_000,
}


class Script:
    """A Lua file of this package. Its one declared key tells a cluster where to run it."""

    def __init__(self, name: str, flags: str = "") -> None:
        # With this first line, a full Redis refuses the whole script instead of its first write.
        shebang = f"#!lua flags={flags}" if flags else "#!lua"
        self.source = f"{shebang}\n{files(__package__).joinpath(name).read_text()}"
        self.sha = hashlib.sha1(self.source.encode(), usedforsecurity=False).hexdigest()


class Database:
    """Blocking calls, from any thread. No call is repeated behind the caller's back."""

    def __init__(self, url: str) -> None:
        self._url = url

    @cached_property
    def _client(self) -> Any:
        options = {**_OPTIONS, "retry": Retry(NoBackoff(), 0)}
        server = redis.Redis.from_url(self._url, **options)
        if not server.info("cluster")["cluster_enabled"]:
            return server
        server.close()
        return redis.RedisCluster.from_url(self._url, **options)

    def call(self, *command: Argument) -> Any:
        return self._client.execute_command(*command)

    def batch(self, commands: Iterable[Command]) -> list[Any]:
        """Run commands in one round trip. Other clients' commands may come between them."""
        pipeline = self._client.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        return list(pipeline.execute())

    def run(self, script: Script, key: str, *arguments: Argument) -> Any:
        try:
            return self.call("EVALSHA", script.sha, 1, key, *arguments)
        except NoScriptError:
            return self.call("EVAL", script.source, 1, key, *arguments)


class AsyncDatabase:
    """For the calls in which the API waits long or often, where a thread each would cost more."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._options = {**_OPTIONS, "retry": AsyncRetry(NoBackoff(), 0)}
        self.node: Any = redis.asyncio.Redis.from_url(url, **self._options)
        """The server that the URL names. In a cluster, it hears every node's messages."""
        self._client: Any = None
        self._connecting = asyncio.Lock()

    async def _connect(self) -> Any:
        async with self._connecting:
            if self._client is None:
                clustered = (await self.node.info("cluster"))["cluster_enabled"]
                cluster = redis.asyncio.RedisCluster.from_url
                self._client = cluster(self._url, **self._options) if clustered else self.node
        return self._client

    async def call(self, *command: Argument) -> Any:
        return await (self._client or await self._connect()).execute_command(*command)

    async def run(self, script: Script, key: str, *arguments: Argument) -> Any:
        try:
            return await self.call("EVALSHA", script.sha, 1, key, *arguments)
        except NoScriptError:
            return await self.call("EVAL", script.source, 1, key, *arguments)
