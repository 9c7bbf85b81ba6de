"""What clients send. Unknown fields are refused."""

import binascii
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    WithJsonSchema,
    create_model,
    model_validator,
)

from service.formats.exports import Format
from service.problems import Problem
from service.session_settings import LONGEST_SESSION_ID, SessionSettings, check_session_id

LAST_NUMBER = 2**53 - 1
"""The highest integer that JSON carries exactly in every language."""


Number = Annotated[int, Field(ge=0, le=LAST_NUMBER)]
Seconds = Annotated[float, Field(ge=-1e15, le=1e15)]
Side = Annotated[int, Field(ge=1, le=32_766)]
Text = Annotated[str, Field(max_length=200)]


def either[Value](name: str, in_query: Value | None, in_body: Value | None) -> Value | None:
    """A value that may be given in the query or in the body."""
    if in_query is not None and in_body not in (None, in_query):
        detail = f"`{name}` is {in_query} in the query and {in_body} in the body. Give it once."
        raise Problem(422, "invalid_request", detail)
    return in_body if in_query is None else in_query


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class BoxIn(Strict):
    """Pixels of the frame as displayed, from its top left corner."""

    x: float
    y: float
    width: float
    height: float


def _split_box(text: object) -> BoxIn:
    try:
        return BoxIn(**dict(zip(BoxIn.model_fields, map(float, str(text).split(",")), strict=True)))
    except ValueError:
        raise ValueError(f"the box {text!r} is not four finite numbers: x,y,width,height") from None


def _decode_base64(text: object) -> bytes:
    if not isinstance(text, str):
        raise ValueError("give the image file's bytes as base64 text")
    if text.startswith("data:"):
        text = text.partition(",")[2]
    try:
        return binascii.a2b_base64(text)
    except ValueError as error:
        raise ValueError(f"this is not base64 ({error})") from None


BoxText = Annotated[
    BoxIn,
    PlainValidator(_split_box),
    WithJsonSchema({"type": "string", "examples": ["40,60,30,80"]}),
]
Base64 = Annotated[
    bytes,
    PlainValidator(_decode_base64),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]
SessionId = Annotated[
    str, Field(min_length=1, max_length=LONGEST_SESSION_ID), AfterValidator(check_session_id)
]


class ObjectIn(Strict):
    """A box to follow."""

    box: BoxIn
    label: Text | None = None
    ref: Text | None = None
    """Your own name for the object, which its track echoes."""
    id: Number | None = None
    """The id of a track to correct, instead of starting a new one."""


class VideoObjectIn(ObjectIn):
    frame: Number = 0
    """The frame on which the box was drawn, from the start of the clip."""


class DetectionIn(Strict):
    """A detector's guess, which may start or correct a track."""

    box: BoxIn
    score: float = Field(default=1.0, ge=0, le=1)
    label: Text | None = None


class Sized(Strict):
    width: Side | None = None
    """The width of the picture that the boxes in this JSON refer to, if not the one sent."""
    height: Side | None = None

    @model_validator(mode="after")
    def _has_both_sides(self) -> Self:
        if (self.width is None) != (self.height is None):
            raise ValueError("give both width and height, or neither")
        return self


class FrameMeta(Sized):
    """What comes with a frame's picture."""

    frame: Number | None = None
    """The frame's number, which must grow. Left out, it is `last_frame + 1`."""
    timestamp: Seconds | None = None
    """The frame's time in seconds. By default `frame / fps` if both are given, else its arrival."""
    objects: list[ObjectIn] = []
    detections: list[DetectionIn] | None = None
    """A detector's boxes. Left out, no detector ran; empty, it found nothing."""
    detections_frame: Number | None = None
    """The earlier frame on which a slow detector found `detections`."""


class FrameJson(FrameMeta):
    """A frame, with or without pixels."""

    image: Base64 | None = None


class FrameMessage(FrameJson):
    idempotency_key: Annotated[str, Field(min_length=1, max_length=255)] | None = None


class FrameQuery(Strict):
    frame: Number | None = None
    """The frame's number, which must grow. Left out, it is `last_frame + 1`."""
    timestamp: Seconds | None = None
    """The frame's time in seconds. By default `frame / fps` if both are given, else its arrival."""
    box: list[BoxText] = []
    """An object to follow, as `x,y,width,height`. May repeat."""
    label: Text | None = None
    """The label of the objects given as `box`."""


class TrackJson(ObjectIn):
    """A box, and the picture that it was drawn on."""

    image: Base64 | None = None


class TrackQuery(Strict):
    box: BoxText | None = None
    """The object to follow, as `x,y,width,height`."""
    label: Text | None = None
    ref: Text | None = None


class TrackPatch(Strict):
    label: Text | None


class VideoMeta(Sized):
    """What comes with a video."""

    start_time: Seconds | None = None
    """Seconds added to the video's timestamps, which makes the gaps between clips real."""
    objects: list[VideoObjectIn] = []


class VideoQuery(Strict):
    box: list[BoxText] = []
    """An object in the first frame, as `x,y,width,height`. May repeat."""
    label: Text | None = None
    """The label of the objects given as `box`."""
    start_time: Seconds | None = None
    """Seconds added to the video's timestamps, which makes the gaps between clips real."""


class SessionIn(SessionSettings):
    """A new session. Every field is optional."""

    id: SessionId | None = None
    """Your own name for the session, without slashes. Left out, one is made up."""


_Renamed = dict[Literal["lines", "zones"], dict[Text, Text]]
_PATCH_FIELDS: dict[str, Any] = {
    name: (field.rebuild_annotation(), Field(default=None, description=field.description))
    for name, field in SessionSettings.model_fields.items()
}
SessionPatch = create_model(
    "SessionPatch",
    __base__=Strict,
    __doc__="The settings to change. Each replaces the old value whole.",
    renamed=(
        _Renamed,
        Field(default={}, description="New names by old ones, whose counts they take over."),
    ),
    **_PATCH_FIELDS,
)


class PageQuery(Strict):
    limit: int = Field(default=100, ge=1, le=10_000)
    cursor: Annotated[str, Field(max_length=1024)] | None = None
    """The `next_cursor` of the previous page."""


class NumberedPageQuery(Strict):
    limit: int = Field(default=100, ge=1, le=10_000)
    cursor: Number = 0
    """The `next_cursor` of the previous page."""


class TokenQuery(Strict):
    token: str | None = None
    """A token from `POST /v1/tokens`, for where a browser cannot send the key."""


class ResultsQuery(TokenQuery):
    format: Format = "jsonl"
    first: Number | None = Field(default=None, alias="from")
    """The first frame."""
    last: Number = Field(default=LAST_NUMBER, alias="to")
    """The last frame."""

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if (self.first or 0) > self.last:
            raise ValueError("`from` is after `to`")
        return self


class SessionResultsQuery(ResultsQuery):
    partial: bool = False
    """Start at the oldest result that is kept, if earlier ones are gone."""


class RenderQuery(TokenQuery):
    tracks: bool = True
    """False gives a plain copy that any browser plays."""
    wait: bool = True
    """False answers 202 until the video is ready."""
    track: Number | None = None
    """Cuts the video to the frames from this track's first to its last, and draws it alone."""
    first: Number | None = Field(default=None, alias="from")
    """The first frame, from the start of the clip."""
    last: Number | None = Field(default=None, alias="to")
    """The last frame."""

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.last is not None and (self.first or 0) > self.last:
            raise ValueError("`from` is after `to`")
        return self


class EventsQuery(TokenQuery):
    after: Number = 0
    """The id of the last event that you have. `Last-Event-ID` overrides it."""
    follow: bool = True
    """False ends the stream after the stored events."""
