"""Stored results, streamed in any export format."""

import heapq
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from service.api import openapi
from service.api.context import Key, Owner, Shared
from service.api.requests import ResultsQuery, SessionResultsQuery
from service.api.responses import attachment
from service.clips.loop import from_clip_start
from service.formats.exports import (
    MEDIA_TYPES,
    SUFFIXES,
    Format,
    decode_result,
    encode_result,
    export,
)
from service.formats.labels import relabel
from service.store import Store
from service.store.sessions import Session

router = APIRouter(tags=["Results"])

_RESPONSES = openapi.gives(*MEDIA_TYPES.values())
_LINES_A_PIECE = 200


@router.get("/v1/jobs/{job_id}/results", response_class=Response, responses=_RESPONSES)
def read_job_results(
    context: Shared, owner: Owner, job_id: str, query: Annotated[ResultsQuery, Query()]
) -> Response:
    """Gives the results of the frames done so far. Frames count from the start of the clip."""
    job = context.store.jobs.read(owner, job_id)
    results = context.store.jobs.results(job, query.first or 0, query.last)
    session = context.store.sessions.read(job.session_key)
    return _send(context.store, session, results, query.format, job.session_id)


@router.get("/v1/sessions/{session_id}/results", response_class=Response, responses=_RESPONSES)
def read_session_results(
    context: Shared, key: Key, query: Annotated[SessionResultsQuery, Query()]
) -> Response:
    """Gives the results of live frames and of jobs, under the session's frame numbers.

    A request that reaches past the kept live frames gets 410, with the `first_frame` to ask for.
    """
    store = context.store
    session = store.sessions.read(key)
    first = query.first or 0
    last = min(query.last, -1 if session.last_frame is None else session.last_frame)
    live = store.results.between(session, first, last, query.partial)
    results = heapq.merge(live, _of_jobs(store, session, first, last))
    return _send(store, session, results, query.format, key.id)


def _of_jobs(store: Store, session: Session, first: int, last: int) -> Iterator[tuple[int, bytes]]:
    for job in store.jobs.covering(session, first, last):
        if (offset := job.first_frame) is not None:
            for frame, line in store.jobs.results(job, first - offset, last - offset):
                moved = (
                    encode_result(from_clip_start(decode_result(line), -offset)) if offset else line
                )
                yield frame + offset, moved
    store.sessions.check_exists(session)  # Otherwise a deletion would pass for the end.


def _send(
    store: Store, session: Session, results: Iterable[tuple[int, bytes]], format: Format, name: str
) -> Response:
    lines: Iterator[bytes] = (line for _, line in results)
    # An error in the first read can still be sent as a problem document.
    lines = chain(list(islice(lines, 1)), lines)
    lines = relabel(lines, partial(store.tracks.labels, session))
    if format == "jsonl":
        pieces = _joined(lines)
    else:
        pieces = export(map(decode_result, lines), format, bool(session.settings.get("ground")))
    headers = attachment(name + SUFFIXES[format])
    return StreamingResponse(pieces, headers=headers, media_type=MEDIA_TYPES[format])


def _joined(lines: Iterator[bytes]) -> Iterator[bytes]:
    """Results are stored as JSON already, so they need no parsing."""
    while piece := list(islice(lines, _LINES_A_PIECE)):
        yield b"\n".join(piece) + b"\n"
