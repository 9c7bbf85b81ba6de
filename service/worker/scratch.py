"""Temporary folders for pictures, which do not outlast a killed process."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "keepsight-scratch-"
_LOCKING_SECONDS = 5  # A folder this new may be about to be locked.


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder, locked for as long as this process uses it."""
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as folder, _locked(Path(folder)):
        yield Path(folder)


def remove_abandoned() -> None:
    """Remove the folders whose processes have died."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if abs(time.time() - folder.stat().st_mtime) > _LOCKING_SECONDS:
                with _locked(folder):
                    shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
