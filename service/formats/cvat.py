"""CVAT for video 1.1.

The format lists boxes by track, below a header that describes all of them. Results come by frame,
so they are sorted in a temporary SQLite file.
"""

import html
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter

from tracker_core import FrameResult

_NO_LABEL = "object"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_Row = tuple[int, int, bool, float, float, float, float]
"""Track, frame, occluded, left, top, right, bottom."""


def cvat_lines(results: Iterable[FrameResult]) -> Iterator[bytes]:
    # A server may resume this generator on any thread, though on one at a time.
    with closing(sqlite3.connect("", check_same_thread=False)) as store:
        store.execute("CREATE TABLE boxes (track, frame, occluded, x1, y1, x2, y2)")
        labels: dict[int, str] = {}
        size = None
        frames = 0
        for result in results:
            size = size or (result.width, result.height)
            store.executemany("INSERT INTO boxes VALUES (?,?,?,?,?,?,?)", _rows(result, size))
            labels.update((track.id, track.label or _NO_LABEL) for track in result.tracks)
            frames = result.frame + 1
        yield _header(frames, size or (0, 0), sorted(set(labels.values()))).encode()
        rows = store.execute("SELECT * FROM boxes ORDER BY track, frame")
        for track, boxes in groupby(rows, itemgetter(0)):
            yield f'  <track id="{track}" label="{_text(labels[track])}" source="auto">\n'.encode()
            yield from _boxes(boxes, frames)
            yield b"  </track>\n"
    yield b"</annotations>\n"


def _rows(result: FrameResult, size: tuple[int, int]) -> Iterator[_Row]:
    """A frame's boxes, scaled to the first frame's size: the format has only one."""
    across, down = size[0] / result.width, size[1] / result.height
    for track in result.tracks:
        if track.status != "lost":
            box = track.box
            left, right = box.x * across, (box.x + box.width) * across
            top, bottom = box.y * down, (box.y + box.height) * down
            yield track.id, result.frame, track.status == "occluded", left, top, right, bottom


def _boxes(rows: Iterable[_Row], frames: int) -> Iterator[bytes]:
    """One track's boxes. Each gap gets one marked `outside`, or CVAT would interpolate it."""
    previous = None
    for row in rows:
        if previous and row[1] > previous[1] + 1:
            yield _box(previous, outside=True)
        yield _box(row, outside=False)
        previous = row
    if previous and frames > previous[1] + 1:
        yield _box(previous, outside=True)


def _box(row: _Row, outside: bool) -> bytes:
    return (
        b'    <box frame="%d" keyframe="1" outside="%d" occluded="%d" '
        b'xtl="%.2f" ytl="%.2f" xbr="%.2f" ybr="%.2f" z_order="0"/>\n'
    ) % (row[1] + outside, outside, *row[2:])


def _header(frames: int, size: tuple[int, int], labels: list[str]) -> str:
    names = "".join(
        f"        <label><name>{_text(label)}</name><attributes/></label>\n" for label in labels
    )
    return f"""\
<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <name>keepsight</name>
      <size>{frames}</size>
      <mode>interpolation</mode>
      <start_frame>0</start_frame>
      <stop_frame>{max(frames - 1, 0)}</stop_frame>
      <labels>
{names}      </labels>
      <original_size><width>{size[0]}</width><height>{size[1]}</height></original_size>
    </task>
  </meta>
"""


def _text(text: str) -> str:
    escaped = html.escape(_NOT_XML.sub("\ufffd", text))
    # A parser turns these into spaces in an attribute, unless they are written as references.
    return re.sub("[\t\n\r]", lambda match: f"&#{ord(match[0])};", escaped)
