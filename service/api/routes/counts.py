"""Totals by line and zone, and the same by period."""

import collections
import math
from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from service.api import responses
from service.api.context import Key, Shared
from service.api.requests import CountsQuery
from service.api.responses import json_response
from service.problems import Problem
from service.store import Store
from service.store.count_tables import Counter, CountTable
from service.store.counts import MINUTE, QUARTER_HOUR, gains_of
from service.store.sessions import Session

router = APIRouter(tags=["Counts and events"])

_MOST_PERIODS = 20_000
_ZEROS: dict[str, dict[str, float]] = {
    "lines": {"in": 0, "out": 0},
    "zones": {"entered": 0, "left": 0, "loitering": 0, "dwell": 0.0},
}
_ZEROS_OF_TOTALS = _ZEROS | {"zones": _ZEROS["zones"] | {"occupancy": 0}}


@router.get("/v1/sessions/{session_id}/counts", response_model=responses.CountsByPeriod)
def read_counts(context: Shared, key: Key, query: Annotated[CountsQuery, Query()]) -> Response:
    """Gives the totals and, with `interval`, the counts of each period of the frames' timestamps.

    Whole minutes are kept for as long as the session. Other intervals come from the kept events.
    """
    store = context.store
    session = store.sessions.read(key)
    if (interval := query.interval) is None:
        if query.first is not None or query.last is not None:
            raise Problem(422, "invalid_request", "`from` and `to` select periods. Add `interval`.")
        return json_response(totals(store, session))
    start = -math.inf if query.first is None else query.first // interval * interval
    end = math.inf if query.last is None else (query.last // interval + 1) * interval
    tables: Iterable[CountTable]
    if interval % MINUTE:
        tables = [_from_events(store, session, start, end)]
    else:
        resolution = MINUTE if interval % QUARTER_HOUR else QUARTER_HOUR
        tables = store.counts.during(session, start, end, resolution)
    periods: dict[int, dict[str, Any]] = {}
    for table in tables:
        for begins, counter, amount in table.summed_every(interval).rows():
            if begins not in periods:
                if len(periods) == _MOST_PERIODS:
                    detail = (
                        f"That is over {_MOST_PERIODS:,} periods. Narrow it with `from` and `to`."
                    )
                    raise Problem(422, "too_many_periods", detail)
                periods[begins] = {
                    "start": begins,
                    "end": begins + interval,
                    **_nothing(session, _ZEROS),
                }
            for each in {counter, counter._replace(label=None)}:
                _add(periods[begins], _ZEROS, each, amount)
    return json_response(
        totals(store, session) | {"periods": [periods[at] for at in sorted(periods)]}
    )


def totals(store: Store, session: Session) -> dict[str, Any]:
    """The totals of each line and zone that exists or has counted anything."""
    amounts = store.counts.totals(session)
    for zone, label, present in session.occupancy:
        amounts[Counter("zones", zone, label, "occupancy")] = present
    counts = _nothing(session, _ZEROS_OF_TOTALS)
    for counter in sorted(amounts, key=lambda each: (each.name, each.label or "")):
        _add(counts, _ZEROS_OF_TOTALS, counter, amounts[counter])
    return counts


def _nothing(session: Session, zeros: dict[str, dict[str, float]]) -> dict[str, Any]:
    return {
        group: {region["name"]: {**row, "labels": {}} for region in session.settings[group]}
        for group, row in zeros.items()
    }


def _add(
    counts: dict[str, Any], zeros: dict[str, dict[str, float]], counter: Counter, amount: float
) -> None:
    """Add to the row of the counter's label or, if it has none, to that of its line or zone."""
    empty = zeros[counter.group]
    row = counts[counter.group].setdefault(counter.name, {**empty, "labels": {}})
    if counter.label is not None:
        row = row["labels"].setdefault(counter.label, dict(empty))
    row[counter.measure] += type(empty[counter.measure])(amount)


def _from_events(store: Store, session: Session, start: float, end: float) -> CountTable:
    """Counts by second. Raises unless the kept events account for all of each minute's counts.

    Timestamps may go back, so the oldest event that is kept says nothing of when the others were.
    """
    first = start if math.isinf(start) else start // MINUTE * MINUTE
    last = end if math.isinf(end) else math.ceil(end / MINUTE) * MINUTE
    by_minute = store.counts.during(session, first, last, MINUTE)  # Before later events come.
    table = CountTable.of_rows(
        (math.floor(event["timestamp"]), counter, amount)
        for event in store.events.during(session, first, last)
        for counter, amount in gains_of(event)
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
