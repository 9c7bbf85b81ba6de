"""The networks that this server has."""

from fastapi import APIRouter, Response

from service.api import responses
from service.api.context import Owner
from service.api.responses import json_response
from tracker_core.networks import Model, list_models

router = APIRouter(tags=["Service"])


@router.get("/v1/models", response_model=responses.Page[Model])
def read_models(_: Owner) -> Response:
    """Lists the detectors and other networks, on one page. A session's `detector` may name any
    detector that is `installed`."""
    return json_response({"items": list_models(), "next_cursor": None})
