"""The tracking options that `track` and `camera` share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import orjson
import typer

from service.cli.terminal import CommandError
from tracker_core import Box, Object
from tracker_core.networks import PEOPLE_VEHICLES

_Point = tuple[float, float]
_INSIDE_OFFSET = 0.05


def parse_object(text: str) -> Object:
    label, numbers = _split(text)
    if len(numbers) != 4:
        raise typer.BadParameter(f"{text!r} is not x,y,width,height, such as 40,60,30,80")
    return Object(Box(*numbers), label)


Boxes = Annotated[
    list[Object] | None,
    typer.Option(
        parser=parse_object,
        metavar="[LABEL=]X,Y,W,H",
        help="An object to follow, in pixels of the first frame. May repeat.",
    ),
]
Detector = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="What starts tracks: people-vehicles, motion, or one from `keepsight models add`.",
        show_default="people-vehicles, without boxes or detections",
    ),
]
Labels = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Look only for this class, such as person. May repeat."),
]
Effort = Annotated[
    Literal["balanced", "best"] | None,
    typer.Option(help="How often and how closely the network looks.", show_default="balanced"),
]
Ignored = Annotated[
    list[str] | None,
    typer.Option(
        metavar="X,Y,...",
        help="Start no tracks in this polygon, in fractions of the frame. May repeat.",
    ),
]
LeastSize = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=1,
        metavar="FRACTION",
        help="Start no track from a box under this share of the frame's height.",
    ),
]
Engine = Annotated[
    str | None, typer.Option(metavar="NAME", help="fused (default), neural, adasr or parts.")
]
Identity = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="How appearance decides identity: combined (default), adasra or src."
    ),
]
Lines = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[NAME=]X,Y,X,Y[,X,Y]",
        help="Count crossings of a line, in fractions of the frame. "
        "A third point marks the inside. May repeat.",
    ),
]
Zones = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[NAME=]X,Y,...",
        help="Count visits to a polygon, in fractions of the frame. May repeat.",
    ),
]
SettingsFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A session's tracking settings, as JSON.")
]


def chosen_settings(
    file: Path | None, lines: list[str] | None, zones: list[str] | None, **options: object
) -> dict[str, Any]:
    """The file's settings, with those that were given as options in their place."""
    options["lines"] = lines and [parse_line(text, n) for n, text in enumerate(lines, 1)]
    options["zones"] = zones and [parse_zone(text, n) for n, text in enumerate(zones, 1)]
    given = {name: value for name, value in options.items() if value is not None}
    return (_read_settings(file) if file else {}) | given


def with_detector_options(
    settings: dict[str, Any],
    labels: list[str] | None,
    effort: str | None,
    ignore: list[str] | None,
    least_size: float | None,
) -> dict[str, Any]:
    """`settings`, with the given options in their `detector_options`.

    Labels ask for a network, so they rule out the fall-back to `motion`.
    """
    polygons = [_points(text, "--ignore")[1] for text in ignore] if ignore else None
    options = {"labels": labels, "effort": effort, "ignore": polygons, "least_size": least_size}
    given = {name: value for name, value in options.items() if value is not None}
    earlier = settings.get("detector_options", {})
    if not given or not isinstance(earlier, dict):  # The settings' own check refuses that.
        return settings
    network = {"detector": PEOPLE_VEHICLES.name} if labels else {}
    return network | settings | {"detector_options": earlier | given}


def parse_line(text: str, number: int) -> dict[str, object]:
    """Without a third point, inside is on the right of someone who walks from start to end."""
    name, points = _points(text, "--line")
    if len(points) not in (2, 3):
        raise typer.BadParameter(f"{text!r} is not two or three points", param_hint="'--line'")
    (x1, y1), (x2, y2) = points[:2]
    right = (x1 + x2) / 2 - _INSIDE_OFFSET * (y2 - y1), (y1 + y2) / 2 + _INSIDE_OFFSET * (x2 - x1)
    inside = points[2] if len(points) == 3 else [min(max(value, 0), 1) for value in right]
    return {"name": name or f"line {number}", "start": (x1, y1), "end": (x2, y2), "inside": inside}


def parse_zone(text: str, number: int) -> dict[str, object]:
    name, points = _points(text, "--zone")
    return {"name": name or f"zone {number}", "points": points}


def _read_settings(path: Path) -> dict[str, Any]:
    from service.formats.text import open_text

    try:
        values = orjson.loads(open_text(path.read_bytes()).read())
    except ValueError as error:
        raise CommandError(f"{path} is not JSON: {error}") from None
    if not isinstance(values, dict):
        raise CommandError(f'{path} must hold one JSON object, such as {{"forget_after": 5}}.')
    return values


def _points(text: str, option: str) -> tuple[str | None, list[_Point]]:
    name, numbers = _split(text)
    if not numbers or len(numbers) % 2 or not all(0 <= number <= 1 for number in numbers):
        raise typer.BadParameter(
            f"{text!r} is not a list of points x,y in fractions of the frame, from 0 to 1",
            param_hint=f"'{option}'",
        )
    return name, list(zip(numbers[::2], numbers[1::2], strict=True))


def _split(text: str) -> tuple[str | None, list[float]]:
    """The name before `=`, and the numbers after it: none if any is faulty."""
    name, _, values = text.rpartition("=")
    try:
        return name or None, [float(value) for value in values.replace(",", " ").split()]
    except ValueError:
        return None, []
