"""`keepsight track`: its options."""

from pathlib import Path
from typing import Annotated, Any, Literal

import orjson
import typer

from service.cli.arguments import parse_line, parse_object, parse_zone
from service.cli.terminal import CommandError
from service.media.exports import Format, format_of
from tracker_core import Object


def track(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A video file or a folder of images.")
    ],
    box: Annotated[
        list[Object] | None,
        typer.Option(
            parser=parse_object,
            metavar="[LABEL=]X,Y,W,H",
            help="An object to follow, in pixels of the first frame. May repeat.",
        ),
    ] = None,
    detections: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A MOTChallenge file of detections.")
    ] = None,
    detector: Annotated[
        Literal["motion"] | None,
        typer.Option(help="Track whatever moves. On by itself without boxes or detections."),
    ] = None,
    engine: Annotated[
        str | None, typer.Option(metavar="NAME", help="fused (default), neural, adasr or parts.")
    ] = None,
    line: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]X,Y,X,Y[,X,Y]",
            help="Count crossings of a line, in fractions of the frame. "
            "A third point marks the inside. May repeat.",
        ),
    ] = None,
    zone: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]X,Y,...",
            help="Count visits to a polygon, in fractions of the frame. May repeat.",
        ),
    ] = None,
    fps: Annotated[
        float | None, typer.Option(help="Frames a second of a folder of images.", show_default="25")
    ] = None,
    settings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A session's tracking settings, as JSON.")
    ] = None,
    format: Annotated[
        Format | None,
        typer.Option(help="Format of the results.", show_default="by the suffix of -o, or jsonl"),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the results to a file."),
    ] = None,
    video: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an MP4 with the tracks drawn on it.")
    ] = None,
) -> None:
    """Track a video or a folder of images, with no server.

    \b
    Examples:
      keepsight track clip.mp4 --box 40,60,30,80 -o tracks.csv --video tracked.mp4
      keepsight track clip.mp4 --line door=0.5,0,0.5,1 -o tracks.jsonl
      keepsight track img1/ --detections det.txt --fps 30 --format mot
    """
    from service.cli.tracking import Run
    from service.media.clips import Clip
    from service.media.detections import read_detections
    from tracker_core import Tracker

    values = _read_settings(settings) if settings else {}
    flags = {"engine": engine, "detector": detector, "fps": fps}
    values |= {name: value for name, value in flags.items() if value is not None}
    if not box and not detections:
        values["detector"] = "motion"
    if line:
        values["lines"] = [parse_line(text, number) for number, text in enumerate(line, 1)]
    if zone:
        values["zones"] = [parse_zone(text, number) for number, text in enumerate(zone, 1)]

    found = read_detections(detections.read_bytes()) if detections else {}
    run = Run(source, Tracker(**values), Clip({0: box or []}, found), fps_given=fps is not None)
    output = None if output == Path("-") else output
    format = format or (output and format_of(output)) or "jsonl"
    run.write(format, output, video, inputs=[path for path in (detections, settings) if path])


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        values = orjson.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise CommandError(f"{path} is not JSON in UTF-8: {error}") from None
    if not isinstance(values, dict):
        raise CommandError(f'{path} must hold one JSON object, such as {{"forget_after": 5}}.')
    return values
