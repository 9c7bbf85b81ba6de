"""The media store: videos, job results and archived history, in a folder or in S3."""

import errno
import hashlib
import logging
import os
import shutil
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import BinaryIO, cast

import fsspec
from fsspec.implementations.local import LocalFileSystem

from service.settings import ServiceSettings
from service.store.connection import Database
from service.store.keys import MEDIA_READERS, Shard
from service.store.remote_file import RemoteFile
from service.store.schedule import due
from service.store.transaction import Transaction

log = logging.getLogger(__name__)

_BLOCK_BYTES = 8 * 1024**2  # S3 takes 10,000 parts a file, and each open file buffers one.
_UPLOAD_SECONDS = 24 * 3600
_STRAGGLER_SECONDS = 60
_RETRY_SECONDS = 60
_PING_SECONDS = 5
_LEAST_FREE_SHARE = 0.05
_LEAST_FREE_BYTES = 2 * 1024**3
_S3_OPTIONS = {"fixed_upload_size": True}  # Cloudflare's R2 refuses parts of unequal size.


class Files:
    """Files are written once, under names that the service makes up, and then named in Redis.

    A file or folder that Redis does not refer to is listed in its shard's trash, so a process that
    dies between the two stores leaves nothing behind for good.
    """

    def __init__(self, settings: ServiceSettings, database: Database) -> None:
        location = settings.media_location
        self._in_s3 = location.startswith(("s3://", "s3a://"))
        options = _S3_OPTIONS if self._in_s3 else {}
        self._system, self._root = fsspec.url_to_fs(location, use_listings_cache=False, **options)
        self._local = isinstance(self._system, LocalFileSystem)
        self._database = database
        self._is_known_shared = bool(settings.media_url) or str(settings.redis_url).startswith(
            "unix:"
        )
        self._next_ping = 0.0
        self._bucket_fault: str | None = None

    def open(self, name: str, most_fetched: int | None = None) -> BinaryIO:
        """`most_fetched` limits the bytes that are fetched of a remote file."""
        path = f"{self._root}/{name}"
        if self._local:
            return Path(path).open("rb")
        fetch = partial(self._system.cat_file, path)
        size = self._system.size(path)
        file = RemoteFile(lambda start, end: fetch(start=start, end=end), size, most_fetched)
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
        root = self._make_folder(Path(name).parent)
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

    def write_for(
        self, transaction: Transaction, shard: Shard, name: str, data: bytes, private: bool = False
    ) -> None:
        """Write a file that stays only if `transaction` commits.

        If this process dies first, a `private` file is removed after a minute, not a day.
        """
        seconds = _STRAGGLER_SECONDS if private else _UPLOAD_SECONDS
        self._schedule_removal(shard, name, seconds, frees=True)
        transaction.on_refusal.append(lambda: self.release(shard, name))
        try:
            self.write(name, data)
        except OSError:
            self.release(shard, name)
            raise
        self.keep(transaction, shard, name)

    def remove(self, name: str) -> None:
        """Remove a file or a folder, or raise `OSError`."""
        with suppress(FileNotFoundError):
            self._system.rm(f"{self._root}/{name}", recursive=True)

    def ping(self) -> None:
        """Raise `OSError` if the bucket is missing or closed to us.

        Only the first call waits for S3. An outage later on is no error, as live frames go on.
        """
        if self._in_s3 and time.monotonic() >= self._next_ping:
            is_first, self._next_ping = not self._next_ping, time.monotonic() + _PING_SECONDS
            if is_first:
                self._check_bucket()
            else:
                Thread(target=self._check_bucket, daemon=True).start()
        if self._bucket_fault:
            raise OSError(self._bucket_fault)

    def is_nearly_full(self) -> bool:
        """Whether a local store's disk is so full that history should make room."""
        if not (self._local and Path(self._root).is_dir()):
            return False
        disk = shutil.disk_usage(self._root)
        return disk.free < min(disk.total * _LEAST_FREE_SHARE, _LEAST_FREE_BYTES)

    def register_reader(self) -> None:
        """Leave a mark in the default folder, by which workers tell whether theirs is the same."""
        if not self._is_known_shared:
            place = hashlib.sha256(f"{socket.gethostname()} {self._root}".encode()).hexdigest()[:16]
            try:
                self._make_folder(Path(".readers", place))
            except OSError as error:  # A folder that cannot be made is shared with nobody.
                if error.errno not in (errno.EACCES, errno.EROFS):
                    raise
            transaction = Transaction(self._database, frees=True)
            transaction.add("SADD", MEDIA_READERS, place)
            transaction.commit()

    def is_shared(self) -> bool | None:
        """Whether every API process can read what this one writes. None until one has started.

        Machines that only track live frames may have no common store. Those must not archive.
        """
        if self._is_known_shared:
            return True
        places = self._database.call("SMEMBERS", MEDIA_READERS)
        marks = [Path(self._root, ".readers", place.decode()) for place in places]
        return all(mark.exists() for mark in marks) if marks else None

    def reserve(self, shard: Shard, name: str) -> None:
        """Announce a file or folder before writing it. Unless `keep` follows, it is removed."""
        self._schedule_removal(shard, name, _UPLOAD_SECONDS, frees=False)

    def keep(self, transaction: Transaction, shard: Shard, name: str) -> None:
        transaction.add("ZREM", shard.trash, name)

    def release(self, shard: Shard, name: str) -> None:
        """Remove what was reserved, unless it was kept. If that fails, the sweep tries again."""
        if self._database.call("ZSCORE", shard.trash, name) is None:
            return
        try:
            self.remove(name)
            self._abort_uploads(name)
        except Exception as error:
            log.warning("%s could not be removed, and will be tried again: %r", name, error)
            self._schedule_removal(shard, name, _RETRY_SECONDS, frees=True)
        else:
            self._database.call("ZREM", shard.trash, name)

    def discard(self, transaction: Transaction, shard: Shard, name: str) -> None:
        """Remove a file or folder a minute after the commit, when its readers have finished."""
        transaction.add("ZADD", shard.trash, time.time() + _STRAGGLER_SECONDS, name)

    def commit_without(self, transaction: Transaction, shard: Shard, folder: str) -> None:
        """Commit a transaction that drops the last reference to `folder`, and remove the folder."""
        # It is removed again later, because a worker may still be writing to it.
        self.discard(transaction, shard, folder)
        transaction.commit()
        try:
            self.remove(folder)
        except Exception as error:
            log.warning("%s could not be removed, and will be tried again: %r", folder, error)

    def empty_trash(self) -> None:
        for shard, name, _ in due(self._database, lambda shard: shard.trash, time.time()):
            self.release(shard, name)

    def _check_bucket(self) -> None:
        bucket, prefix, _ = self._system.split_path(self._root)
        try:
            self._system.call_s3("list_objects_v2", Bucket=bucket, Prefix=prefix, MaxKeys=1)
        except (FileNotFoundError, PermissionError) as error:
            self._bucket_fault = f"The bucket {bucket!r} of KEEPSIGHT_MEDIA_URL: {error}"
        except Exception as error:
            log.warning("The media store does not answer: %r", error)
        else:
            self._bucket_fault = None

    def _schedule_removal(self, shard: Shard, name: str, seconds: float, frees: bool) -> None:
        transaction = Transaction(self._database, frees)
        transaction.add("ZADD", shard.trash, time.time() + seconds, name)
        transaction.commit()

    def _abort_uploads(self, name: str) -> None:
        """End the multipart uploads of killed processes, whose parts no listing shows."""
        if not self._in_s3:
            return
        bucket, prefix, _ = self._system.split_path(f"{self._root}/{name}")
        found = self._system.call_s3("list_multipart_uploads", Bucket=bucket, Prefix=prefix)
        for upload in found.get("Uploads", ()):
            self._system.abort_mpu(bucket, upload["Key"], upload["UploadId"])

    def _make_folder(self, folder: Path) -> Path:
        """Make a folder under the private root, and return the root."""
        root = Path(self._root)
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        (root / folder).mkdir(parents=True, exist_ok=True)
        return root
