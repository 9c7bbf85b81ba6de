"""Totals by line and zone, and the same by period."""

import math
from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from service.api import responses
from service.api.context import Context, Key, Shared
from service.api.requests import CountsQuery
from service.api.responses import json_response
from service.problems import Problem
from service.store.history import MINUTE, Tally, tallies_of
from service.store.keys import SessionKey
from service.store.sessions import Session

router = APIRouter(tags=["Counts and events"])

_MOST_PERIODS = 20_000
_ZEROS: dict[str, dict[str, float]] = {
    "lines": {"in": 0, "out": 0},
    "zones": {"entered": 0, "left": 0, "loitering": 0, "dwell": 0.0},
}


@router.get("/v1/sessions/{session_id}/counts", response_model=responses.CountsByPeriod)
def read_counts(context: Shared, key: Key, query: Annotated[CountsQuery, Query()]) -> Response:
    """Gives the totals and, with `interval`, the counts of each period of the frames' timestamps.

    Whole minutes are kept for as long as the session. Other intervals come from the kept events.
    """
    session = context.store.sessions.read(key)
    if (interval := query.interval) is None:
        if query.first is not None or query.last is not None:
            raise Problem(422, "invalid_request", "`from` and `to` select periods. Add `interval`.")
        return json_response(totals(session))
    start = -math.inf if query.first is None else query.first // interval * interval
    end = math.inf if query.last is None else (query.last // interval + 1) * interval
    if interval % MINUTE:
        amounts = _from_events(context, key, start, end)
    else:
        amounts = context.store.history.minutes(key, start, end)
    periods: dict[int, dict[str, Any]] = {}
    for timestamp, tally, amount in amounts:
        begins = int(timestamp // interval) * interval
        if begins not in periods:
            if len(periods) == _MOST_PERIODS:
                detail = f"That is over {_MOST_PERIODS:,} periods. Narrow it with `from` and `to`."
                raise Problem(422, "too_many_periods", detail)
            periods[begins] = {"start": begins, "end": begins + interval, **_nothing(session)}
        _add(periods[begins], tally, amount)
    return json_response(totals(session) | {"periods": [periods[at] for at in sorted(periods)]})


def totals(session: Session) -> dict[str, Any]:
    if session.counts is not None:
        return dict(session.counts)
    counts = _nothing(session)  # No worker has loaded the session yet.
    for zone in counts["zones"].values():
        zone["occupancy"] = 0
    return counts


def _nothing(session: Session) -> dict[str, Any]:
    return {
        group: {region["name"]: {**zeros, "labels": {}} for region in session.settings[group]}
        for group, zeros in _ZEROS.items()
    }


def _add(counts: dict[str, Any], tally: Tally, amount: float) -> None:
    zeros = _ZEROS[tally.group]
    rows = [counts[tally.group].setdefault(tally.name, {**zeros, "labels": {}})]
    if tally.label is not None:
        rows.append(rows[0]["labels"].setdefault(tally.label, dict(zeros)))
    for row in rows:
        row[tally.measure] += type(zeros[tally.measure])(amount)


def _from_events(
    context: Context, key: SessionKey, start: float, end: float
) -> Iterator[tuple[float, Tally, float]]:
    previous_id = 0
    for event in context.store.history.events(key):
        timestamp = event["timestamp"]
        if event["id"] != previous_id + 1 and timestamp >= start:
            raise Problem(
                410,
                "history_gone",
                f"Events up to the timestamp {timestamp} are gone. Ask for later periods with "
                "`from`, or for an interval of whole minutes.",
            )
        previous_id = event["id"]
        if start <= timestamp < end:
            yield from ((timestamp, tally, amount) for tally, amount in tallies_of(event))
