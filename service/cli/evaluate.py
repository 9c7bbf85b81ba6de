"""`keepsight eval`."""

from collections.abc import Iterator
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import orjson
import typer

from service.cli.outputs import output_file
from service.cli.terminal import CommandError, progress_bar, say
from service.media.errors import MediaError
from tracker_core import TrackerError

if TYPE_CHECKING:
    from service.evaluation.datasets import AnnotatedClip
    from service.evaluation.runs import Run
    from service.media.pictures import Picture
    from tracker_core import Settings


def evaluate(
    folder: Annotated[Path, typer.Argument(help="A clip's folder, or a folder of them.")],
    engine: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="fused (default), neural, adasr or parts. May repeat."),
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="One of the engine's options. May repeat."),
    ] = None,
    clip: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Score only this clip. May repeat.")
    ] = None,
    json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with the curves, in place of the table.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the JSON here too.")
    ] = None,
    plots: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Draw success, precision and error over time here."),
    ] = None,
) -> None:
    """Score an engine on annotated clips.

    A clip is a folder with a video or images, and groundtruth.txt with a line of x,y,width,height
    for each frame. OTB, VOT and GOT-10k folders are read as they are published.

    \b
    Examples:
      keepsight eval clips
      keepsight eval OTB100 --engine fused --engine parts --plots plots -o scores.json
      keepsight eval clips --engine adasr --option samples=100 --json
    """
    from service.evaluation.datasets import find_clips
    from service.evaluation.report import as_text, summarise
    from tracker_core import Tracker, warm_up

    if plots and not find_spec("matplotlib"):
        raise CommandError("--plots needs Matplotlib. Install it with `pip install matplotlib`.")
    options = dict(map(_parse_option, option or []))
    choices: list[dict[str, Any]] = [{"engine": name} for name in dict.fromkeys(engine or [])]
    settings = [Tracker(**one, engine_options=options).settings for one in choices or [{}]]
    clips = find_clips(folder, clip or ())
    with ExitStack() as stack:
        saved = stack.enter_context(output_file(output)) if output else None
        if plots:
            plots.mkdir(parents=True, exist_ok=True)
        warm_up()
        runs, failed = _run(clips, settings)
        if not runs:
            raise CommandError("No clip could be scored.")
        summaries = {name: summarise(done) for name, done in runs.items()}
        document = orjson.dumps({"engines": summaries, "failed": failed}) + b"\n"
        tables = "\n\n".join(as_text(name, summary) for name, summary in summaries.items())
        print(document.decode().rstrip() if json else tables)
        if saved:
            saved.draft.write_bytes(document)
            saved.finish()
    if plots:
        from service.evaluation.plots import write_plots

        write_plots(plots, runs)
    if failed:
        raise CommandError(f"The scores leave out {len(failed)} of {len(clips)} clips.")


def _parse_option(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise CommandError(f"--option {text}: expected NAME=VALUE, such as samples=100.")
    try:
        return name, orjson.loads(value)
    except ValueError:
        return name, value


def _run(
    clips: list[AnnotatedClip], settings: list[Settings]
) -> tuple[dict[str, list[Run]], dict[str, str]]:
    """Each engine's runs, and why any clip failed. One bad clip does not cost the others."""
    from service.evaluation.runs import run_clip

    runs: dict[str, list[Run]] = {}
    failed = {}
    with progress_bar() as bar:
        task = bar.add_task("", total=len(settings) * sum(len(clip.truth) for clip in clips))

        def pictures(clip: AnnotatedClip) -> Iterator[Picture]:
            bar.update(task, description=clip.name)
            for picture in clip.pictures():
                yield picture
                bar.advance(task)

        for clip in clips:
            try:
                done = [run_clip(clip, pictures(clip), **dict(one)) for one in settings]
            except (MediaError, TrackerError) as error:
                failed[clip.name] = str(error)
                say(f"keepsight: {clip.name}: {error}")
                continue
            for one, run in zip(settings, done, strict=True):
                runs.setdefault(one.engine, []).append(run)
    return runs, failed
