"""The media store: uploaded videos, job results and rendered videos, in a folder or in S3."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

import fsspec
from fsspec.implementations.local import LocalFileSystem

from service.store.connection import Database
from service.store.keys import SHARDS, Shard
from service.store.transaction import Transaction

_BLOCK_BYTES = 8 * 1024**2  # S3 takes 10,000 blocks a file, and each open file buffers one.
_UPLOAD_SECONDS = 24 * 3600
_STRAGGLER_SECONDS = 60


class Files:
    """Files are written once, under names that the service makes up, and then named in Redis.

    A folder that Redis does not refer to is listed in its shard's trash, so a process that dies
    between the two stores leaves nothing behind for good.
    """

    def __init__(self, location: str, database: Database) -> None:
        self._system, self._root = fsspec.url_to_fs(location, use_listings_cache=False)
        self._local = isinstance(self._system, LocalFileSystem)
        self._database = database

    def open(self, name: str) -> BinaryIO:
        file = self._system.open(f"{self._root}/{name}", "rb", block_size=_BLOCK_BYTES)
        return cast(BinaryIO, file)

    def read(self, name: str) -> bytes:
        return bytes(self._system.cat_file(f"{self._root}/{name}"))

    @contextmanager
    def create(self, name: str) -> Iterator[BinaryIO]:
        """A new file, which is durable once the block ends."""
        path = f"{self._root}/{name}"
        if not self._local:
            with self._system.open(path, "wb", block_size=_BLOCK_BYTES) as remote:
                yield remote
            return
        root = Path(self._root)
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        with Path(path).open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        for folder in Path(name).parents:
            descriptor = os.open(root / folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def write(self, name: str, data: bytes) -> None:
        try:
            with self.create(name) as file:
                file.write(data)
        except OSError:
            self.remove(name)
            raise

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self._system.rm(f"{self._root}/{name}", recursive=True)

    def reserve(self, shard: Shard, folder: str) -> None:
        """Announce a folder before writing to it. Unless `keep` follows, it will be removed."""
        self._database.call("ZADD", shard.trash, time.time() + _UPLOAD_SECONDS, folder)

    def keep(self, transaction: Transaction, shard: Shard, folder: str) -> None:
        transaction.add("ZREM", shard.trash, folder)

    def release(self, shard: Shard, folder: str) -> None:
        """Remove a reserved folder now, unless it was kept."""
        if self._database.call("ZSCORE", shard.trash, folder) is not None:
            self.remove(folder)
            self._database.call("ZREM", shard.trash, folder)

    def commit_without(self, transaction: Transaction, shard: Shard, folder: str) -> None:
        """Commit a transaction that drops the last reference to `folder`, and remove the folder."""
        # It is removed again later, because a worker may still be writing to it.
        transaction.add("ZADD", shard.trash, time.time() + _STRAGGLER_SECONDS, folder)
        transaction.commit()
        with suppress(OSError):
            self.remove(folder)

    def empty_trash(self) -> None:
        due: list[Any] = self._database.batch(
            ("ZRANGEBYSCORE", shard.trash, "-inf", time.time()) for shard in SHARDS
        )
        for shard, folders in zip(SHARDS, due, strict=True):
            for folder in folders:
                self.release(shard, folder.decode())
