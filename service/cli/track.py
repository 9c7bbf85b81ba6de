"""`keepsight track`: its options."""

from pathlib import Path
from typing import Annotated

import typer

from service.cli.arguments import (
    Boxes,
    Detector,
    Engine,
    Lines,
    SettingsFile,
    Zones,
    chosen_settings,
)
from service.formats.exports import Format, format_of


def track(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A video file or a folder of images.")
    ],
    box: Boxes = None,
    detections: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Detections: MOTChallenge, or CSV with a header."),
    ] = None,
    detector: Detector = None,
    engine: Engine = None,
    line: Lines = None,
    zone: Zones = None,
    fps: Annotated[
        float | None,
        typer.Option(help="Frames a second of images or bare MJPEG.", show_default="25"),
    ] = None,
    settings: SettingsFile = None,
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
    from service.cli.sources import Source
    from service.cli.tracking import Run
    from tracker_core import Tracker

    values = chosen_settings(settings, line, zone, engine=engine, detector=detector, fps=fps)
    if not box and not detections:
        values["detector"] = "motion"
    run = Run(Source(source, fps_given=fps is not None), Tracker(**values), box or [], detections)
    output = None if output == Path("-") else output
    format = format or (output and format_of(output)) or "jsonl"
    run.write(format, output, video, inputs=[path for path in (detections, settings) if path])
