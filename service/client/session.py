"""One camera's or one video's tracking state on the server."""

import io
import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from datetime import date
from pathlib import Path
from typing import IO, Any, Literal

import orjson

from service.client.connection import Connection, path_of
from service.client.errors import ApiError, EventsMissedError
from service.client.inputs import (
    FilePath,
    Image,
    detection_values,
    form_body,
    given,
    image_bytes,
    json_body,
    object_fields,
    repeatable,
    timed_objects,
    to_json,
)
from service.client.job import Job
from service.client.results import HasResults
from service.formats.exports import decode_result, event_from_dict
from tracker_core import Box, Event, FrameResult, Object, TrackSummary
from tracker_core.interop import AnyDetections

Interval = int | Literal["minute", "hour", "day"]
When = float | str | date
"""A timestamp, or a date or time as ISO 8601 or as a `date` or `datetime`."""


class Session(HasResults):
    """A session. `Client.create_session` and `Client.session` return one."""

    def __init__(self, connection: Connection, fields: Mapping[str, Any]) -> None:
        self._connection = connection
        self.id: str = fields["id"]
        self._path = path_of("sessions", self.id)
        self._next_frame: int = 0 if fields["last_frame"] is None else fields["last_frame"] + 1
        self._numbering = threading.Lock()

    def track(
        self,
        image: Image | None = None,
        objects: Sequence[Box | Object] = (),
        detections: AnyDetections | None = None,
        *,
        timestamp: float | None = None,
        frame: int | None = None,
        size: tuple[int, int] | None = None,
        lossless: bool = False,
        detections_frame: int | None = None,
    ) -> FrameResult:
        """Track one frame: a BGR array, an image file's bytes, or its path.

        `detections=None` means that no detector ran, and `[]` that it found nothing. `size` is the
        (width, height) that the boxes refer to, which is needed when there is no image.
        `detections_frame` is the `frame` of the earlier result on whose picture a slow detector
        found `detections`.
        """
        pixels = None if image is None else image_bytes(image, lossless)
        meta = given(timestamp=timestamp, objects=[*map(object_fields, objects)] or None)
        if detections is not None:
            meta["detections"] = detection_values(detections)
            meta |= given(detections_frame=detections_frame)
        if size:
            meta["width"], meta["height"] = size
        # A number that the caller chose already tells a repeat from a new frame.
        once = repeatable() if frame is None else {}
        with self._numbering:
            while True:
                meta["frame"] = self._next_frame if frame is None else frame
                try:
                    result = self._post_frame(pixels, meta, once)
                except ApiError as error:
                    # A video, another sender or an unanswered frame has moved the session on.
                    if frame is not None or error.code != "frame_out_of_order":
                        raise
                    self._next_frame = error.problem["last_frame"] + 1
                else:
                    self._next_frame = max(self._next_frame, result.frame + 1)
                    return result

    def upload(
        self,
        video: FilePath | bytes,
        objects: Sequence[Box | Object] | Mapping[int, Sequence[Box | Object]] = (),
        detections: FilePath | bytes | None = None,
        *,
        start_time: float | None = None,
    ) -> Job:
        """Start a job. `objects` are on the first frame, or by frame number.

        `detections` is a MOTChallenge file. Files are streamed, not read into memory.
        """
        meta = given(objects=timed_objects(objects), start_time=start_time)
        with ExitStack() as stack:
            parts: dict[str, Any] = {"meta": (None, to_json(meta))}
            for name, file in given(detections=detections, video=video).items():
                parts[name] = (name, stack.enter_context(_opened(file)))
            job = self._connection.call(
                "POST", f"{self._path}/videos", files=parts, headers=repeatable()
            )
        return Job(self._connection, job)

    def jobs(self) -> Iterator[Job]:
        return (Job(self._connection, job) for job in self._connection.items(f"{self._path}/jobs"))

    def events(self, after: int | None = None, follow: bool = False) -> Iterator[Event]:
        """The stored events, from the oldest or after the id `after`; with `follow`, new ones too.

        A broken connection is resumed where it broke, so none is missed or repeated.
        """
        with closing(self.raw_events(after, follow)) as events:
            yield from map(event_from_dict, events)

    def raw_events(
        self, after: int | None = None, follow: bool = False
    ) -> Generator[dict[str, Any]]:
        """As `events`, with each event's JSON as the server sent it."""
        params = given(after=after, follow=follow)
        kind = b""
        for line in self._connection.lines(f"{self._path}/events", params, endless=follow):
            name, _, value = line.partition(b":")
            if name == b"event":
                kind = value.strip()
            elif name == b"data" and kind == b"gap":
                if "after" in params:
                    raise EventsMissedError(
                        f"Some events after {params['after']} are no longer kept. "
                        "Leave out `after` to start from the oldest that is."
                    )
            elif name == b"data":
                event = orjson.loads(value)
                params["after"] = event["id"]
                yield event

    def counts(
        self,
        interval: Interval | None = None,
        first: When | None = None,
        last: When | None = None,
        *,
        time_zone: str | None = None,
    ) -> dict[str, Any]:
        """Totals under `lines` and `zones`; with an `interval`, by period under `periods`.

        `first` and `last` lie in the first and the last period. A date includes its whole day.
        """
        params = _report_query(first, last, time_zone=time_zone, interval=interval)
        return dict(self._connection.call("GET", f"{self._path}/counts", params=params))

    def save_counts(
        self,
        path: FilePath,
        interval: Interval | None = None,
        first: When | None = None,
        last: When | None = None,
        *,
        time_zone: str | None = None,
    ) -> Path:
        """Save what `counts` gives, as CSV."""
        params = _report_query(first, last, time_zone=time_zone, interval=interval, format="csv")
        return self._connection.download(f"{self._path}/counts", Path(path), params)

    def heat_map(
        self, first: When | None = None, last: When | None = None, *, time_zone: str | None = None
    ) -> list[list[float]]:
        """The seconds that tracks have stood in each cell of a grid, in rows from the top."""
        params = _report_query(first, last, time_zone=time_zone, format="json")
        return list(self._connection.call("GET", f"{self._path}/heatmap", params=params)["seconds"])

    def save_heat_map(
        self,
        path: FilePath,
        first: When | None = None,
        last: When | None = None,
        *,
        time_zone: str | None = None,
    ) -> Path:
        """Save the heat map as a PNG that is transparent where nobody has stood."""
        params = _report_query(first, last, time_zone=time_zone)
        return self._connection.download(f"{self._path}/heatmap", Path(path), params)

    def tracks(self) -> Iterator[TrackSummary]:
        """A row for each identity, ended ones too."""
        for row in self._connection.items(f"{self._path}/tracks"):
            known = {name: row.get(name) for name in TrackSummary.__dataclass_fields__}
            known["best_box"] = Box(**row["best_box"])
            yield TrackSummary(**known)

    def add_track(self, image: Image, target: Box | Object, *, lossless: bool = False) -> int:
        """Start a track from a recent picture, when another program sends the frames."""
        body = form_body(image_bytes(image, lossless), object_fields(target), **repeatable())
        return int(self._connection.call("POST", f"{self._path}/tracks", **body)["id"])

    def relabel(self, track_id: int, label: str | None) -> None:
        path = f"{self._path}/tracks/{track_id:d}"
        self._connection.send("PATCH", path, **json_body({"label": label}))

    def end_track(self, track_id: int) -> None:
        self._connection.delete(f"{self._path}/tracks/{track_id:d}")

    def read(self) -> dict[str, Any]:
        """The settings, `last_frame`, current `tracks` and `counts`, as the API gives them."""
        return dict(self._connection.call("GET", self._path))

    def snapshot(self, tracks: bool = False) -> bytes:
        """The latest live frame as a JPEG file's bytes; with `tracks`, they are drawn on it."""
        params = {"tracks": tracks}
        return self._connection.send("GET", f"{self._path}/snapshot", params=params).content

    def track_picture(self, track_id: int) -> bytes:
        """Under `remember`, a track's clearest view, as a JPEG file's bytes."""
        return self._connection.send("GET", f"{self._path}/tracks/{track_id:d}/picture").content

    def event_picture(self, event_id: int) -> bytes:
        """Under `remember`, the frame of a line's or a zone's event, as a JPEG file's bytes."""
        return self._connection.send("GET", f"{self._path}/events/{event_id:d}/picture").content

    def configure(self, **settings: object) -> None:
        """Change the settings given, and keep the others."""
        self._connection.send("PATCH", self._path, **json_body(settings))

    def delete(self) -> None:
        """Delete the session with its jobs, videos and results."""
        self._connection.delete(self._path)

    def _post_frame(
        self, pixels: bytes | None, meta: dict[str, Any], headers: dict[str, str]
    ) -> FrameResult:
        body: dict[str, Any]
        if pixels is None:
            body = json_body(meta, **headers)
        elif meta.keys() <= {"frame", "timestamp"}:
            body = {"content": pixels, "params": meta, "headers": headers}
        else:
            body = form_body(pixels, meta, **headers)
        answer = self._connection.send("POST", f"{self._path}/frames", **body)
        return decode_result(answer.content)

    def __repr__(self) -> str:
        return f"<Session {self.id}>"


def _report_query(first: When | None, last: When | None, **others: object) -> dict[str, Any]:
    first, last = (one.isoformat() if isinstance(one, date) else one for one in (first, last))
    return given(**{"from": first, "to": last}, **others)


def _opened(file: FilePath | bytes) -> IO[bytes]:
    return io.BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb")
