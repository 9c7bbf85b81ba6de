"""Stored results under their tracks' latest labels, which votes or an operator may have changed."""

import re
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import islice

import orjson

from service.formats.exports import decode_result, encode_result
from tracker_core import FrameResult

LatestLabels = Callable[[Collection[int]], Mapping[int, str | None]]
"""Gives the latest label of each of these tracks that is still known."""

# Quotes inside JSON strings are escaped, so no text of a user's can match. Parsing each result
# instead would make a download of JSON Lines several times slower.
_TRACK = re.compile(rb'\{"id":([0-9]+),"label":(null|"(?:[^"\\]|\\.)*")')
_LINES_A_LOOKUP = 200


def relabel(lines: Iterable[bytes], latest: LatestLabels) -> Iterator[bytes]:
    """Results as JSON, each track with its latest label. Events keep the one that they had."""
    labels: dict[bytes, bytes] = {}
    lines = iter(lines)
    while batch := list(islice(lines, _LINES_A_LOOKUP)):
        found = set(_TRACK.findall(b"\n".join(batch)))
        ids = {id_ for id_, _ in found}
        labels = {id_: labels[id_] for id_ in ids & labels.keys()}
        if new := ids - labels.keys():
            known = latest([int(id_) for id_ in new])
            labels |= {b"%d" % id_: orjson.dumps(label) for id_, label in known.items()}
        if any(labels.get(id_, label) != label for id_, label in found):
            batch = [_with_labels(line, labels) for line in batch]
        yield from batch


def with_last_labels(results: Iterable[FrameResult]) -> Iterator[FrameResult]:
    """A whole run's results, each track under its last label. They wait in a temporary file."""
    last: dict[int, str | None] = {}
    with tempfile.TemporaryFile() as file:
        for result in results:
            last.update((track.id, track.label) for track in result.tracks)
            file.write(encode_result(result) + b"\n")
        file.seek(0)
        yield from map(decode_result, relabel(file, lambda ids: {id_: last[id_] for id_ in ids}))


def _with_labels(line: bytes, labels: Mapping[bytes, bytes]) -> bytes:
    return _TRACK.sub(lambda m: b'{"id":%b,"label":%b' % (m[1], labels.get(m[1], m[2])), line)
