"""`keepsight demo`: the generated scene through a real server."""

import signal
import sys
import tempfile
import webbrowser
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from service.cli.outputs import output_file
from service.cli.terminal import CommandError, count_lines, progress_bar, say, warn

if TYPE_CHECKING:
    from service.client import Job, Session

LINE = {"name": "square", "start": (0.36, 1), "end": (0.42, 0.36), "inside": (1, 0.7)}
ZONE = {"name": "bus stop", "points": [(0.78, 0.62), (0.95, 0.62), (0.98, 0.88), (0.8, 0.88)]}


def demo(
    write: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Only write the scene as an MP4, and print its boxes."),
    ] = None,
    video: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the scene with its tracks drawn.")
    ] = None,
    console: Annotated[
        bool | None,
        typer.Option(
            help="Open the result in a browser, and serve until Ctrl+C.",
            show_default="on a terminal",
        ),
    ] = None,
) -> None:
    """Track a generated scene through a real server.

    The server is the demo's own: it takes a free port and leaves nothing behind.

    \b
    Examples:
      keepsight demo
      keepsight demo --no-console --video tracked.mp4
      keepsight demo --write scene.mp4
    """
    from service.media import scene

    if write:
        _write_scene(write)
        for box in (one.box for one in scene.objects()):
            typer.echo(f"{box.x:g},{box.y:g},{box.width:g},{box.height:g}")
        return

    from service.client import Client, ClientError
    from service.launcher.errors import LaunchError
    from service.launcher.launch import launch
    from service.settings import ServiceSettings

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        drawn = video and stack.enter_context(output_file(video))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="keepsight-")))
        # The settings of a real service in this shell must not reach the demo.
        env = {"KEEPSIGHT_API_KEYS": "", "KEEPSIGHT_MEDIA_URL": "", "KEEPSIGHT_LOG_LEVEL": "error"}
        try:
            say("Starting a server.")
            settings = ServiceSettings.model_construct(data_dir=folder / "data")
            service = stack.enter_context(launch(settings, env=env, say=say))
            client = stack.enter_context(Client(service.url))
            session = client.create_session("demo", lines=[LINE], zones=[ZONE])
            job = session.upload(_write_scene(folder / "scene.mp4"), scene.objects())
            with progress_bar() as bar:
                task = bar.add_task("Tracking", total=scene.FRAMES)
                job.wait(progress=lambda job: bar.update(task, completed=job.frames_done))
            _report(session, job)
            warn(job.warnings)
            if drawn:
                job.save_video(drawn.draft)
                drawn.finish()
                typer.echo(f"The tracked video is {video}")
            if sys.stdout.isatty() if console is None else console:
                address = f"{service.url}/#session=demo"
                typer.echo(f"Watch it at {address} and stop with Ctrl+C.")
                webbrowser.open(address)
                service.supervise()
        except (LaunchError, ClientError) as error:
            raise CommandError(str(error)) from error


def _write_scene(path: Path) -> Path:
    from service.media import scene
    from service.media.encoding import write_video

    with output_file(path) as output:
        write_video(output.draft, scene.pictures())
        output.finish()
    return path


def _report(session: Session, job: Job) -> None:
    """Each track's frames by status, and how well its boxes cover the true ones."""
    from service.media import scene

    statuses: list[Counter[str]] = [Counter() for _ in scene.objects()]
    overlaps = [0.0 for _ in statuses]
    for result in job.results():
        for track in result.tracks:
            statuses[track.id - 1][track.status] += 1
            overlaps[track.id - 1] += track.box.overlap(scene.boxes(result.frame)[track.id - 1])
    typer.echo(f"Three people in {job.frames_done} frames; the first walks behind a tree.")
    typer.echo("track  tracking  occluded  lost  overlap with the truth")
    for number, (frames, overlap) in enumerate(zip(statuses, overlaps, strict=True), 1):
        typer.echo(
            f"{number:5}  {frames['tracking']:8}  {frames['occluded']:8}  {frames['lost']:4}  "
            f"{overlap / job.frames_done:.0%}"
        )
    for line in count_lines(session.counts()):
        typer.echo(line)
