"""The console and the `/docs` page: static files that use the public API alone."""

from importlib.resources import files
from pathlib import Path

STATIC_DIR = Path(__file__).parent / "static"
SWAGGER_DIR = Path(str(files("fastapi_offline"))) / "static"
"""Swagger UI, which `docs.html` expects at `/swagger`."""
