"""Connections to one Redis server or to a cluster, whichever the URL leads to.

No command is ever repeated behind the caller's back, unless a cluster has said that it did not run.
"""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Sequence
from importlib.resources import files
from threading import Lock
from typing import Any, NamedTuple

import redis
import redis.asyncio
from redis.asyncio.retry import Retry as AsyncRetry
from redis.backoff import NoBackoff
from redis.exceptions import NoScriptError
from redis.retry import Retry

from service.store.pipelines import Argument as Argument
from service.store.pipelines import AsyncPipelines, Pipelines
from service.store.pipelines import Command as Command
from service.store_errors import RedisSetupError

_TIMEOUT_SECONDS = 10  # Blocking reads must be shorter.
_OLDEST_MAJOR_VERSION = 7
_QUIET_SECONDS = 1
_READ_BYTES = 256 * 1024  # Most frames come in one read.
_OPTIONS: dict[str, Any] = {"protocol": 2, "socket_connect_timeout": 2, "max_connections": 10_000}


class Script:
    """A Lua file of `package`. Its declared keys tell a cluster where to run it."""

    def __init__(self, package: str, name: str, flags: str = "") -> None:
        # With this first line, a full Redis refuses the whole script instead of its first write.
        shebang = f"#!lua flags={flags}" if flags else "#!lua"
        self.source = f"{shebang}\n{files(package).joinpath(name).read_text()}"
        self.sha = hashlib.sha1(self.source.encode(), usedforsecurity=False).hexdigest()


class _Link(NamedTuple):
    client: Any
    pipelines: Pipelines | None
    """None for a cluster, whose client finds each command's node."""


class Database:
    """Blocking calls, from any thread."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._link: _Link | None = None
        self._linking = Lock()

    def _linked(self) -> _Link:
        """Made once: a second client would be collected, and close a socket that is in use."""
        if self._link is None:
            with self._linking:
                self._link = self._link or _connect(self._url)
        return self._link

    def call(self, *command: Argument) -> Any:
        return self.in_order(command)[0]

    def batch(self, commands: Iterable[Command]) -> list[Any]:
        """Run commands in one round trip. Other clients' commands may come between them."""
        client, pipelines = self._linked()
        if pipelines:
            return pipelines.run(list(commands))
        pipeline = client.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        return list(pipeline.execute())

    def in_order(self, *commands: Command) -> list[Any]:
        """As `batch`, but also for scripts and waits, and in order while a cluster moves keys."""
        client, pipelines = self._linked()
        if pipelines:
            return pipelines.run(commands)
        return [client.execute_command(*command) for command in commands]

    def scan(self, pattern: str) -> Iterator[str]:
        """The keys that match a pattern, on every node. One may come twice."""
        return (key.decode() for key in self._linked().client.scan_iter(pattern, count=1000))

    def run(
        self,
        script: Script,
        keys: str | Collection[str],
        *arguments: Argument,
        then: Sequence[Command] = (),
    ) -> list[Any]:
        """The replies of a script and of the commands `then`, which may run even if it fails."""
        declared: Command = (1, keys) if isinstance(keys, str) else (len(keys), *keys)
        try:
            return self.in_order(("EVALSHA", script.sha, *declared, *arguments), *then)
        except NoScriptError:
            return self.in_order(("EVAL", script.source, *declared, *arguments), *then)


class AsyncDatabase:
    """For the calls in which the API waits long or often, where a thread each would cost more."""

    def __init__(self, url: str) -> None:
        self._url = url
        # A socket's timeout would cost a task for each write, so `_in_order` has its own.
        own: dict[str, Any] = {"socket_timeout": None, "retry": AsyncRetry(NoBackoff(), 0)}
        self._options = _OPTIONS | own
        self._node: Any = redis.asyncio.Redis.from_url(url, **self._options)
        self._pipelines = AsyncPipelines(self._node)
        self._client: Any = None
        self._connecting = asyncio.Lock()

    async def call(self, *command: Argument) -> Any:
        return await self._in_order([command])

    async def run(
        self, script: Script, key: str, *arguments: Argument, after: Sequence[Command] = ()
    ) -> Any:
        """Run a script behind the commands `after`. It may run even if one of those fails."""
        try:
            return await self._in_order([*after, ("EVALSHA", script.sha, 1, key, *arguments)])
        except NoScriptError:
            return await self.call("EVAL", script.source, 1, key, *arguments)

    async def subscribe(self, channel: str) -> AsyncIterator[bytes | None]:
        """None once subscribed, then each message. Raises when the connection is lost.

        It needs a single server: the queue's scripts cannot follow a cluster's moving slots.
        """
        if await self._is_clustered():
            raise RedisSetupError(
                "KEEPSIGHT_QUEUE_URL names a cluster. The queue must be a single server."
            )
        connection = self._pipelines.connection()
        # A host that vanishes closes no connection, so TCP probes it: idle time, interval, count.
        probing = getattr(connection, "socket_keepalive_options", ())
        connection.socket_keepalive_options = dict.fromkeys(probing, 3)
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                await connection.send_command("SUBSCRIBE", channel)
                await connection.read_response()
            yield None
            while True:
                if message := await connection.read_response(timeout=_QUIET_SECONDS):
                    yield message[2]
                elif not (await self.call("PUBSUB", "NUMSUB", channel))[1]:
                    raise redis.ConnectionError("Its address now leads to another server.")
        finally:
            await connection.disconnect(nowait=True)

    async def _in_order(self, commands: Sequence[Command]) -> Any:
        """The reply to the last command."""
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                client = self._client or await self._connect()
                if client is self._node:
                    return (await self._pipelines.run(commands))[-1]
                return [await client.execute_command(*command) for command in commands][-1]
        except TimeoutError:
            raise redis.TimeoutError(f"No answer in {_TIMEOUT_SECONDS} s") from None

    async def _is_clustered(self) -> bool:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            return await self._connect() is not self._node

    async def _connect(self) -> Any:
        async with self._connecting:
            if self._client is None:
                clustered = _is_cluster(await self._node.info())
                cluster = redis.asyncio.RedisCluster.from_url
                self._client = cluster(self._url, **self._options) if clustered else self._node
        return self._client


def _connect(url: str) -> _Link:
    options = _OPTIONS | {"socket_timeout": _TIMEOUT_SECONDS, "retry": Retry(NoBackoff(), 0)}
    options["socket_read_size"] = _READ_BYTES
    server = redis.Redis.from_url(url, **options)
    with server:
        clustered = _is_cluster(server.info())
    if clustered:
        return _Link(redis.RedisCluster.from_url(url, **options), None)
    return _Link(server, Pipelines(server))


def _is_cluster(info: dict[str, Any]) -> bool:
    """Whether the reply to `INFO` is a cluster node's. Raises if the server is of no use."""
    if "sentinel" in (info.get("redis_mode"), info.get("server_mode")):
        raise RedisSetupError(
            "A Redis URL names a Sentinel. Give an address that follows the primary."
        )
    version = str(info["redis_version"])
    if int(version.partition(".")[0]) < _OLDEST_MAJOR_VERSION:
        raise RedisSetupError(f"Redis {version} is too old. Use Redis 7.0 or later, or Valkey.")
    return bool(info.get("cluster_enabled"))
