"""`keepsight models`: installing, listing and adding networks."""

import re
from pathlib import Path
from typing import Annotated

import typer

from service.cli.downloads import download
from service.cli.terminal import CommandError, say
from tracker_core import MissingWeightsError, networks

_LABELS_SHOWN = 6

models = typer.Typer(description="Install, list and add neural networks.", no_args_is_help=True)


@models.command()
def install(
    source: Annotated[
        Path | None,
        typer.Option(
            "--from",
            exists=True,
            file_okay=False,
            metavar="FOLDER",
            help="Copy the weights from this folder, and download nothing.",
        ),
    ] = None,
) -> None:
    """Install the built-in networks, into KEEPSIGHT_MODEL_DIR if that is set.

    \b
    Examples:
      keepsight models install
      keepsight models install --from /media/usb/models
    """
    names = networks.weights_in(source) if source else list(networks.BUILT_IN)
    if not names:
        places = ", ".join(f"{weights.subfolder}/" for weights in networks.BUILT_IN.values())
        raise CommandError(f"{source} holds no published weights. They are looked for in {places}")
    failures = []
    for name in names:
        try:
            folder = networks.install_weights(source, name=name) if source else download(name)
        except MissingWeightsError as error:
            failures.append(error)  # The others may have another publisher.
        else:
            typer.echo(f"The weights are in {folder}")
    if failures:
        raise failures[0]
    if missing := [name for name, weights in networks.BUILT_IN.items() if not weights.installed]:
        say(f"Not in {source}, and still missing: {', '.join(missing)}.")


@models.command("list")
def list_models() -> None:
    """List the detectors and other networks of this machine.

    \b
    Example:
      keepsight models list
    """
    rows = [("NAME", "KIND", "STATE", "LABELS")]
    for model in networks.list_models():
        state = "default" if model.default else "installed" if model.installed else "missing"
        rows.append((model.name, model.kind, state, _some(model.labels)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths, strict=False)).rstrip())
    say(f"Weights are kept in {networks.model_folder()}")


@models.command()
def add(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What sessions will call it.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A YOLO-family detector, as ONNX.")],
    labels: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="Its class names, in order.", show_default="its own"),
    ] = None,
    labels_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its class names, one a line.")
    ] = None,
    size: Annotated[
        str | None,
        typer.Option(
            metavar="WxH",
            help="The input size, for a file that was exported without a fixed one.",
            show_default="its own, or 640x640",
        ),
    ] = None,
) -> None:
    """Add your own detector, in place of any of the same name.

    \b
    Examples:
      keepsight models add forklifts best.onnx
      keepsight models add animals yolox_s.onnx --labels fox,badger,deer
    """
    from tracker_core.networks.added import add_detector

    if labels is not None and labels_file:
        raise typer.BadParameter("give --labels or --labels-file, and not both")
    names = _read_lines(labels_file) if labels_file else labels and labels.split(",")
    stripped = [label.strip() for label in names] if names else None
    added = add_detector(name, file, stripped, _parse_size(size) if size else None)
    typer.echo(
        f"Added {name}: {added.layout} at {added.width}x{added.height}, "
        f"which finds {_some(added.labels)}."
    )


def _read_lines(path: Path) -> list[str]:
    from service.formats.text import open_text

    return open_text(path.read_bytes()).read().rstrip().split("\n")


def _parse_size(text: str) -> tuple[int, int]:
    try:
        width, height = map(int, re.split("[x×,]", text.lower()))
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a size such as 640x384") from None
    return width, height


def _some(labels: tuple[str, ...]) -> str:
    others = len(labels) - _LABELS_SHOWN
    return ", ".join(labels[:_LABELS_SHOWN]) + (f" and {others} more" if others > 0 else "")
