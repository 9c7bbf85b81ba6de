"""Totals by line and zone, the same by period, and the heat map."""

import collections
import math
from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Response

from service.api import openapi, responses
from service.api.context import Key, Shared
from service.api.report_queries import CountsQuery, HeatMapQuery
from service.api.responses import attachment, json_response
from service.formats.counts import counts_csv
from service.formats.exports import MEDIA_TYPES, event_from_dict
from service.media.heat import heat_png
from service.problems import Problem
from service.store import Store
from service.store.count_tables import CountTable
from service.store.counter_names import as_named_now
from service.store.counts import MINUTE, QUARTER_HOUR
from service.store.health import is_stale
from service.store.sessions import Session
from tracker_core import Counter, Periods, as_counts, gains_of
from tracker_core.people import count_people

router = APIRouter(tags=["Counts and events"])

_MOST_PERIODS = 20_000
_SIZE_OF_NOTHING = 640, 360


@router.get(
    "/v1/sessions/{session_id}/counts",
    response_model=responses.CountsByPeriod,
    responses=openapi.gives(MEDIA_TYPES["csv"]),
)
def read_counts(context: Shared, key: Key, query: Annotated[CountsQuery, Query()]) -> Response:
    """Gives the totals and, with `interval`, the counts of each period of the frames' timestamps.

    Whole minutes are kept for as long as the session. Other intervals come from the kept events.
    """
    store = context.store
    session = store.sessions.read(key)
    counts = totals(store, session)
    if session.settings["remember"]:
        with store.sites.reading(key.owner, lambda member: member.key == key) as site:
            counts["people"] = count_people(list(site.values()))
    if query.interval is not None:
        periods = Periods(query.interval, query.zone_name(session))
        first, last = query.span(session)
        start = first if math.isinf(first) else periods.bounds(first)[0]
        end = last if math.isinf(last) else periods.bounds(last)[1]
        _fill(periods, store, session, start, end)
        unknown_until = _add_people(periods, store, session, start, end)
        counts["periods"] = periods.report(*_region_names(session))
        for period in counts["periods"] if session.has_people else ():
            period["people"] = period.get("people", 0) if period["start"] > unknown_until else None
    elif query.first is not None or query.last is not None:
        raise Problem(422, "invalid_request", "`from` and `to` select periods. Add `interval`.")
    if query.format == "json":
        return json_response(counts)
    table = counts_csv(counts.get("periods", [counts]))
    return Response(table, 200, attachment(f"{key.id}-counts.csv"), MEDIA_TYPES["csv"])


@router.get(
    "/v1/sessions/{session_id}/heatmap",
    response_model=responses.HeatMap,
    responses=openapi.gives("image/png"),
)
def read_heat_map(context: Shared, key: Key, query: Annotated[HeatMapQuery, Query()]) -> Response:
    """Gives where tracks have stood, over whole minutes of the frames' timestamps.

    The PNG is transparent where nobody has, to be laid over the camera's picture.
    """
    session = context.store.sessions.read(key)
    heat, size = context.store.heat.during(session, *query.span(session))
    if query.format == "json":
        return json_response(heat.as_plain())
    return Response(heat_png(heat.seconds, size or _SIZE_OF_NOTHING), media_type="image/png")


def totals(store: Store, session: Session) -> dict[str, Any]:
    """The totals of each line and zone that exists or has counted anything."""
    amounts = store.counts.totals(session).items()
    in_order = sorted(amounts, key=lambda each: (each[0].name, each[0].label or ""))
    counts = as_counts(in_order, *_region_names(session), session.occupancy)
    if is_stale(session):
        for zone in counts["zones"].values():
            for row in (zone, *zone["labels"].values()):
                row["occupancy"] = None
    return counts


def _region_names(session: Session) -> tuple[list[str], list[str]]:
    settings = session.settings
    return [line["name"] for line in settings["lines"]], [one["name"] for one in settings["zones"]]


def _add_people(
    periods: Periods, store: Store, session: Session, start: float, end: float
) -> float:
    """Add who arrived, from the kept events. Returns the timestamp up to which some are gone."""
    if not session.has_people:
        return -math.inf
    events = store.events.during(session, start, end)
    periods.add(event_from_dict(event) for event in events if "person" in event)
    oldest = next(store.events.during(session, -math.inf, math.inf), None)
    return float(oldest["timestamp"]) if oldest and oldest["id"] > 1 else -math.inf


def _fill(periods: Periods, store: Store, session: Session, start: float, end: float) -> None:
    """Add the counts of the periods from `start` to `end`."""
    tables: Iterable[CountTable]
    if periods.seconds % MINUTE:
        tables = [_from_events(store, session, start, end)]
    else:
        resolution = MINUTE if periods.seconds % QUARTER_HOUR else QUARTER_HOUR
        tables = store.counts.during(session, start, end, resolution)
    for table in tables:
        times, places = np.unique(table.times, return_inverse=True)
        spans: list[tuple[int, int]] = []
        for time in times.tolist():
            spans.append(spans[-1] if spans and time < spans[-1][1] else periods.bounds(time))
        ends, starts = dict(spans), np.array([begins for begins, _ in spans], np.int64)
        for begins, counter, amount in table.summed_at(starts[places]).rows():
            periods.add_amount((begins, ends[begins]), counter, amount)
            if len(periods) > _MOST_PERIODS:
                detail = f"That is over {_MOST_PERIODS:,} periods. Narrow it with `from` and `to`."
                raise Problem(422, "too_many_periods", detail)


def _from_events(store: Store, session: Session, start: float, end: float) -> CountTable:
    """Counts by second. Raises unless the kept events account for all of each minute's counts.

    Timestamps may go back, so the oldest event that is kept says nothing of when the others were.
    """
    first = start if math.isinf(start) else start // MINUTE * MINUTE
    last = end if math.isinf(end) else math.ceil(end / MINUTE) * MINUTE
    by_minute = store.counts.during(session, first, last, MINUTE)  # Before later events come.
    table = CountTable.of_rows(
        (
            math.floor(event["timestamp"]),
            as_named_now(counter, event["id"], session.renames),
            amount,
        )
        for event in store.events.during(session, first, last)
        for counter, amount in gains_of(event_from_dict(event))
    )
    unmatched: collections.Counter[tuple[int, Counter]] = collections.Counter()
    for minute, counter, amount in table.summed_every(MINUTE).rows():
        unmatched[minute, counter] += round(amount)
    for minute, counter, amount in (row for each in by_minute for row in each.rows()):
        unmatched[minute, counter] -= round(amount)
        if counter.measure != "dwell" and unmatched[minute, counter] < 0:
            raise Problem(
                410,
                "history_gone",
                f"Events of the minute at the timestamp {minute} are gone. Ask for other periods "
                "with `from` and `to`, or for an interval of whole minutes.",
            )
    return table.during(start, end)
