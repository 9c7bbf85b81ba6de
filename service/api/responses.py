"""What clients get. The models describe it for OpenAPI; stored JSON is sent as it is."""

from typing import Any
from urllib.parse import quote

import orjson
from pydantic import BaseModel, ConfigDict, Field
from starlette.responses import Response

from service.session_settings import SessionSettings
from service.store.jobs import JobStatus
from tracker_core import Caution, GroundTrack, Track, TrackSummary


def json_response(content: object, status: int = 200, location: str | None = None) -> Response:
    body = content if isinstance(content, bytes) else orjson.dumps(content)
    return Response(body, status, {"Location": location} if location else None, "application/json")


def attachment(name: str) -> dict[str, str]:
    """The header that has a browser save a response under this name."""
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


def page_response(
    items: list[dict[str, Any]], cursors: list[Any], limit: int, **extra: object
) -> Response:
    """`items` holds one more than `limit` if another page follows."""
    following = str(cursors[limit - 1]) if len(items) > limit else None
    return json_response({"items": items[:limit], "next_cursor": following, **extra})


class Open(BaseModel):
    """A response, to which later releases may add fields."""

    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)


class Page[Item](Open):
    items: list[Item]
    next_cursor: str | None
    """The `cursor` of the next page. Null on the last."""


class TrackPage(Page[TrackSummary]):
    dropped: int
    """How many rows of ended tracks have left the history."""


class ProblemDocument(Open):
    """An error, as in RFC 9457."""

    type: str
    title: str
    status: int
    code: str = Field(examples=["invalid_box"])
    """A stable name for the error, for programs."""
    detail: str = Field(examples=["The box 900,60,30,80 lies outside the 768×432 frame."])
    """The cause and the cure, for people."""


class Crossings(Open):
    inward: int = Field(alias="in")
    out: int


class LineCounts(Crossings):
    labels: dict[str, Crossings]


class Visits(Open):
    entered: int
    left: int
    loitering: int
    dwell: float
    """Seconds, summed over finished visits."""
    occupancy: int | None = None
    """Tracks in the zone now, or null while the camera is offline. Periods have none."""


class ZoneCounts(Visits):
    labels: dict[str, Visits]


class Counts(Open):
    lines: dict[str, LineCounts]
    zones: dict[str, ZoneCounts]


class Period(Counts):
    start: float
    end: float
    people: int | None = None
    """Under `remember`, the distinct people who arrived. Null once its events are gone."""
    local_start: str | None = None
    """With a time zone: `start` in ISO 8601."""
    local_end: str | None = None


class CountsByPeriod(Counts):
    people: int | None = None
    """Under `remember`, the distinct people whom the session remembers now."""
    periods: list[Period] = []
    """With `interval`: the periods in which something was counted."""


class HeatMap(Open):
    rows: int
    columns: int
    seconds: list[list[float]]
    """For each cell of each row from the top, the time that tracks have stood in it."""


class SessionSummary(SessionSettings):
    model_config = ConfigDict(extra="allow")

    id: str
    last_frame: int | None
    created_at: float
    """The Unix time of creation."""
    updated_at: float
    online: bool | None
    """Whether live frames still come. Null until one has."""
    last_frame_at: float | None
    """The Unix time at which the latest live frame arrived."""


class Session(SessionSummary):
    last_event_id: int
    """The id of the latest event, or 0."""
    tracks: list[Track | GroundTrack]
    counts: Counts
    warnings: list[Caution]
    """What may make the present results wrong or incomplete."""


class JobError(Open):
    code: str
    detail: str


class Job(Open):
    id: str
    session_id: str
    status: JobStatus
    frames_done: int
    frames_total: int | None
    """The video's length in frames: an estimate, until the job is done."""
    frames_skipped: int
    """Frames that were damaged or missing. They have no number and no result."""
    first_frame: int | None
    """The session's number for the clip's frame 0. Null until the job starts."""
    start_time: float | None
    width: int | None
    height: int | None
    fps: float | None
    pixel_aspect: float | None
    """A pixel's width over its height. Coordinates are not stretched by it."""
    warnings: list[Caution]
    error: JobError | None
    """Why the job failed or, while it is pending, what it is waiting for."""
    created_at: float
    """The Unix time of creation."""


class ServerEvent(Open):
    """One message of an event stream."""

    id: str = Field(default="", examples=["5"])
    """Send the latest as `Last-Event-ID` to resume. A `gap` has none."""
    event: str = Field(examples=["line_crossed", "gap"])
    data: str
    """The event, as JSON."""


class NewTrack(Open):
    id: int


class Token(Open):
    token: str
    expires_in: int
    """Seconds for which the token is valid."""
    name: str
    """The name of the key. Empty on a server without keys."""


class Health(Open):
    status: str


class Readiness(Health):
    workers: int
