"""Frame results as JSON lines, CSV, MOTChallenge and CVAT files."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import orjson

from service.formats.cvat import cvat_lines
from tracker_core import (
    Box,
    Event,
    FrameResult,
    GroundEvent,
    GroundTrack,
    PersonEvent,
    Position,
    Track,
    Velocity,
)

Format = Literal["jsonl", "csv", "mot", "cvat"]

MEDIA_TYPES: dict[Format, str] = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "mot": "text/plain; charset=utf-8",
    "cvat": "application/xml",
}
SUFFIXES: dict[Format, str] = {"jsonl": ".jsonl", "csv": ".csv", "mot": ".txt", "cvat": ".xml"}

_CSV_HEADER = (
    b"frame,timestamp,track_id,label,status,confidence,visibility,"
    b"x,y,width,height,velocity_x,velocity_y,ref"
)
_GROUND_HEADER = b",position_x,position_y,speed"
_FORMULA_STARTS = ("=", "+", "-", "@")
_CHUNK_BYTES = 64 * 1024


def format_of(path: Path) -> Format | None:
    """The format that a file's suffix stands for."""
    return next((name for name, suffix in SUFFIXES.items() if suffix == path.suffix.lower()), None)


def encode_result(result: FrameResult) -> bytes:
    """One line of JSON, without its line break."""
    return orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY)


def decode_result(data: bytes) -> FrameResult:
    return result_from_dict(orjson.loads(data))


def result_from_dict(values: dict[str, Any]) -> FrameResult:
    tracks = tuple(map(track_from_dict, values["tracks"]))
    events = tuple(map(event_from_dict, values["events"]))
    return _build(FrameResult, values | {"tracks": tracks, "events": events})


def track_from_dict(values: dict[str, Any]) -> Track:
    box, velocity = _build(Box, values["box"]), _build(Velocity, values["velocity"])
    values = values | {"box": box, "velocity": velocity}
    return _placed(GroundTrack, values) if "position" in values else _build(Track, values)


def event_from_dict(values: dict[str, Any]) -> Event:
    if box := values.get("box"):
        values = values | {"box": _build(Box, box)}
    if "person" in values:
        return _build(PersonEvent, values)
    return _placed(GroundEvent, values) if "position" in values else _build(Event, values)


def _placed[Value: (Box, Event, FrameResult, Position, Track, Velocity)](
    kind: type[Value], values: dict[str, Any]
) -> Value:
    position = values["position"]
    return _build(kind, values | {"position": position and _build(Position, position)})


def _build[Value: (Box, Event, FrameResult, Position, Track, Velocity)](
    kind: type[Value], values: dict[str, Any]
) -> Value:
    """A value from its JSON fields, without those that a later release has added."""
    if values.keys() <= kind.__dataclass_fields__.keys():
        return kind(**values)
    return kind(**{name: values[name] for name in kind.__dataclass_fields__ if name in values})


def export(results: Iterable[FrameResult], format: Format, ground: bool = False) -> Iterator[bytes]:
    """The file in chunks, in constant memory. `results` are in the order of their frames.

    With `ground`, CSV has columns for positions and speeds.
    """
    writers: dict[Format, Callable[[Iterable[FrameResult]], Iterator[bytes]]] = {
        "jsonl": _jsonl_lines,
        "csv": partial(_csv_lines, ground=ground),
        "mot": _mot_lines,
        "cvat": cvat_lines,
    }
    chunk = bytearray()
    for lines in writers[format](results):
        chunk += lines
        if len(chunk) >= _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    if chunk:
        yield bytes(chunk)


def _jsonl_lines(results: Iterable[FrameResult]) -> Iterator[bytes]:
    for result in results:
        yield encode_result(result) + b"\n"


def _csv_lines(results: Iterable[FrameResult], ground: bool) -> Iterator[bytes]:
    yield _CSV_HEADER + _GROUND_HEADER * ground + b"\r\n"
    for result in results:
        text = io.StringIO()
        csv.writer(text).writerows(
            _csv_row(result, track) + (_ground_cells(track) if ground else [])
            for track in result.tracks
        )
        yield text.getvalue().encode()


def _csv_row(result: FrameResult, track: Track) -> list[object]:
    box, velocity = track.box, track.velocity
    return [
        *(result.frame, round(result.timestamp, 6), track.id, text_cell(track.label), track.status),
        *(f"{share:.3f}" for share in (track.confidence, track.visibility)),
        *(f"{value:.2f}" for value in (box.x, box.y, box.width, box.height)),
        *(f"{velocity.x:.2f}", f"{velocity.y:.2f}", text_cell(track.ref)),
    ]


def _ground_cells(track: Track) -> list[object]:
    place = (track.position.x, track.position.y) if track.position else (None, None)
    return ["" if value is None else f"{value:.3f}" for value in (*place, track.speed)]


def text_cell(text: str | None) -> str:
    """Text that a spreadsheet will not run as a formula."""
    if text is None:
        return ""
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text


def _mot_lines(results: Iterable[FrameResult]) -> Iterator[bytes]:
    for result in results:
        for track in result.tracks:
            if track.status == "tracking":
                box = track.box
                yield b"%d,%d,%.2f,%.2f,%.2f,%.2f,%.3f,-1,-1,-1\n" % (
                    *(result.frame + 1, track.id),
                    *(box.x, box.y, box.width, box.height, track.confidence),
                )
