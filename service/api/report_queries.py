"""The queries of reports, whose times may be local."""

import math
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from service.api.requests import Text, TokenQuery
from service.formats.times import read_time
from service.problems import Problem
from service.store.sessions import Session
from tracker_core import INTERVALS, zone_named

_Interval = Annotated[
    int, Field(ge=1, le=10**9), BeforeValidator(lambda name: INTERVALS.get(name, name))
]


class _ReportQuery(TokenQuery):
    first: Text | None = Field(default=None, alias="from", examples=["2026-03-29"])
    """Where the report begins: a timestamp, or an ISO 8601 date or time."""
    last: Text | None = Field(default=None, alias="to", examples=["2026-03-29"])
    """Where it ends. A date includes its whole day."""
    time_zone: Text | None = Field(default=None, examples=["Europe/Paris"])
    """An IANA name, in place of the session's."""

    def zone_name(self, session: Session) -> str | None:
        return self.time_zone or session.settings.get("time_zone")

    def span(self, session: Session) -> tuple[float, float]:
        """`from` and `to` as timestamps, which are infinite where they were left out."""
        zone = zone_named(self.zone_name(session) or "UTC")
        first = -math.inf if self.first is None else read_time(self.first, zone)
        last = math.inf if self.last is None else read_time(self.last, zone, day_ends=True)
        if first > last:
            raise Problem(422, "invalid_request", "`from` is after `to`.")
        return first, last


class CountsQuery(_ReportQuery):
    interval: _Interval | None = None
    """The length of a period: seconds, or `minute`, `hour` or `day`."""
    format: Literal["json", "csv"] = "json"


class HeatMapQuery(_ReportQuery):
    format: Literal["png", "json"] = "png"
