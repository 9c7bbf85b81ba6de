"""`keepsight track`: its options."""

from pathlib import Path
from typing import Annotated

import typer

from service.cli.arguments import (
    Boxes,
    Detector,
    Effort,
    Engine,
    Identity,
    Ignored,
    Labels,
    LeastSize,
    Lines,
    SettingsFile,
    Zones,
    chosen_settings,
    with_detector_options,
)
from service.cli.downloads import fetch_for_run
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
    label: Labels = None,
    effort: Effort = None,
    ignore: Ignored = None,
    least_size: LeastSize = None,
    engine: Engine = None,
    identity: Identity = None,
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
    counts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the counts, as CSV or .json.")
    ] = None,
    interval: Annotated[
        str | None,
        typer.Option(metavar="PERIOD", help="Count by minute, hour, day or so many seconds."),
    ] = None,
    start_time: Annotated[
        str, typer.Option(metavar="TIME", help="When the clip starts, as in 2026-03-29T08:00.")
    ] = "0",
    time_zone: Annotated[
        str | None, typer.Option(metavar="NAME", help="As in Europe/Paris.", show_default="UTC")
    ] = None,
    heatmap: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a heat map, as PNG or .json.")
    ] = None,
    people: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Recognise people, and write who each track is."),
    ] = None,
) -> None:
    """Track a video or a folder of images, with no server.

    \b
    Examples:
      keepsight track clip.mp4 --box 40,60,30,80 -o tracks.csv --video tracked.mp4
      keepsight track clip.mp4 --line door=0.5,0,0.5,1 -o tracks.jsonl
      keepsight track img1/ --detections det.txt --fps 30 --format mot
      keepsight track day.mp4 --line 0.5,0,0.5,1 -o day.jsonl --counts day.csv --interval hour
    """
    from service.cli.people import PeopleReport, with_remembering
    from service.cli.reports import chosen_reports
    from service.cli.sources import Source
    from service.cli.tracking import Run
    from service.formats.times import read_time
    from tracker_core import Tracker, zone_named

    values = chosen_settings(
        settings,
        line,
        zone,
        engine=engine,
        identity=identity,
        detector=detector,
        fps=fps,
        time_zone=time_zone,
    )
    values = with_detector_options(values, label, effort, ignore, least_size)
    opened = Source(source, fps_given=fps is not None)
    values, notice = fetch_for_run(values, guided=bool(box or detections))
    tracker = Tracker(**with_remembering(values, wanted=people is not None))
    reports = chosen_reports(tracker, counts, interval, heatmap)
    reports += [PeopleReport(people, tracker)] if people else []
    start = read_time(start_time, zone_named(tracker.settings.time_zone or "UTC"))
    run = Run(opened, tracker, box or [], detections, start)
    output = None if output == Path("-") else output
    format = format or (output and format_of(output)) or "jsonl"
    inputs = [path for path in (detections, settings) if path]
    run.write(format, output, video, reports, inputs, notice)
