"""What sessions and jobs have in common: stored frame results."""

from collections.abc import Iterator
from pathlib import Path

from service.client.connection import Connection
from service.client.inputs import FilePath, given
from service.formats.exports import SUFFIXES, Format, decode_result, format_of
from tracker_core import FrameResult


class HasResults:
    _connection: Connection
    _path: str

    def results(self, first: int | None = None, last: int | None = None) -> Iterator[FrameResult]:
        """The results of the frames from `first` to `last`, both included, as they download."""
        span = given(**{"from": first, "to": last})
        for line in self._connection.lines(f"{self._path}/results", span):
            result = decode_result(line)
            span["from"] = result.frame + 1
            yield result
            if result.frame == last:
                return

    def save_results(self, path: FilePath, format: Format | None = None) -> Path:
        """Without `format`, the suffix decides: .jsonl, .csv, .txt (`mot`) or .xml (`cvat`)."""
        target = Path(path)
        chosen = format or format_of(target)
        if chosen is None:
            suffixes = ", ".join(SUFFIXES.values())
            raise ValueError(f"Give a format, or a name that ends in one of {suffixes}")
        return self._connection.download(f"{self._path}/results", target, {"format": chosen})
