"""OpenAPI for what the routes read by themselves, so that bodies stay within limits."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from service.api.responses import ProblemDocument

_REFERENCE = "#/components/schemas/{model}"
_referenced: dict[type[BaseModel], None] = {}

FILE = {"type": "string", "format": "binary"}
IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Sending the same content again under the same key applies it once.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}
SESSION_ID = {
    "name": "session_id",
    "in": "path",
    "required": True,
    "schema": {"type": "string", "examples": ["door"]},
}


def reference(model: type[BaseModel]) -> dict[str, str]:
    _referenced[model] = None
    return {"$ref": _REFERENCE.format(model=model.__name__)}


def as_json(model: type[BaseModel], example: Mapping[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": reference(model), "example": example}}


def as_file() -> dict[str, Any]:
    return {"application/octet-stream": {"schema": FILE}}


def as_form(**parts: Mapping[str, str]) -> dict[str, Any]:
    schema = {"type": "object", "properties": parts, "additionalProperties": False}
    return {"multipart/form-data": {"schema": schema}}


def takes(content: Mapping[str, Any], *parameters: Mapping[str, Any]) -> dict[str, Any]:
    """A route's `openapi_extra`."""
    return {"requestBody": {"content": content}, "parameters": list(parameters)}


def gives(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`, where the body is not JSON."""
    return {200: {"content": {name: {"schema": FILE} for name in media_types}}}


def gives_events(model: type[BaseModel]) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`, where the body is server-sent events that each fit `model`."""
    return {200: {"content": {"text/event-stream": {"schema": reference(model)}}}}


def query_parameters(model: type[BaseModel]) -> list[dict[str, Any]]:
    return [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        for name, schema in model.model_json_schema()["properties"].items()
    ]


def describe(app: FastAPI) -> dict[str, Any]:
    """FastAPI's document, with our bodies, errors and keys."""
    document = get_openapi(
        title=app.title,
        version=app.version,
        description=app.description,
        routes=app.routes,
        servers=[{"url": "."}],  # Relative to the document, so it holds under a path prefix.
    )
    problem = {
        "description": "A problem document. With 429, 503 and 507 comes `Retry-After`.",
        "content": {"application/problem+json": {"schema": reference(ProblemDocument)}},
    }
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"] |= {"4XX": problem, "5XX": problem}
            if path.startswith("/v1/"):
                operation["security"] = [{"key": []}, {}]
    _, ours = models_json_schema(
        [(model, "validation") for model in _referenced], ref_template=_REFERENCE
    )
    schemas = ours["$defs"] | document["components"]["schemas"]
    document["components"] = {
        "schemas": {
            name: schemas[name] for name in sorted(schemas) if "ValidationError" not in name
        },
        "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
    }
    return document
