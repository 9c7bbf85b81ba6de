"""Output files that never replace an input, and never look whole when they are not."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from service.cli.terminal import CommandError


class Output:
    """A file that is written at `draft`, and takes its name only when it is finished."""

    def __init__(self, path: Path) -> None:
        self._device = path.parent == Path("/dev") or (path.exists() and not path.is_file())
        self.path = path if self._device else path.resolve()
        hidden = self.path.with_name(f".keepsight-{os.urandom(4).hex()}")
        self.draft = path if self._device else hidden

    def finish(self) -> None:
        if not self._device:
            if self.path.exists():
                shutil.copymode(self.path, self.draft)
            self.draft.replace(self.path)

    def keep_partial(self) -> Path:
        """Moves what was written to a new name that says that it is not whole."""
        if self._device:
            return self.path
        partial = self.path.with_stem(f"{self.path.stem}.partial")
        number = 1
        while partial.exists():
            number += 1
            partial = self.path.with_stem(f"{self.path.stem}.partial-{number}")
        return self.draft.replace(partial)

    def discard(self) -> None:
        if not self._device:
            self.draft.unlink(missing_ok=True)


@contextmanager
def output_file(path: Path, others: Iterable[Path] = ()) -> Iterator[Output]:
    """Checks at once that `path` can be written and is none of `others`."""
    if path.is_dir():
        raise CommandError(f"{path} is a folder. Name a file to write.")
    for other in others:
        if path.samefile(other) if path.exists() and other.exists() else _same(path, other):
            raise CommandError(f"Writing {path} would overwrite {other}. Choose another name.")
    output = Output(path)
    try:
        if not output.draft.exists():
            output.draft.touch()
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from None
    try:
        yield output
    finally:
        output.discard()


def _same(path: Path, other: Path) -> bool:
    return not path.exists() and path.resolve() == other.resolve()
