"""Markdown tables, printed and put into the pages under docs/."""

from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table in which floats have three decimals. Give other formats as strings."""
    lines = [header, ["---"] * len(header), *rows]
    cells = ([f"{c:.3f}" if isinstance(c, float) else str(c) for c in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def publish(page: str | Path, name: str, markdown: str, write: bool) -> None:
    """Print `markdown` and, if `write`, put it between the page's two comments called `name`.

    `page` is relative to the checkout, as in "docs/papers.md".
    """
    print(f"\n{markdown}\n", flush=True)
    if not write:
        return
    path, opening, closing = ROOT / page, f"<!-- {name} -->", f"<!-- /{name} -->"
    before, _, rest = path.read_text(encoding="utf-8").partition(opening)
    _, closed, after = rest.partition(closing)
    if not closed:
        raise SystemExit(f"{page} needs the lines {opening} and {closing}.")
    path.write_text(f"{before}{opening}\n{markdown.strip()}\n{closing}{after}", encoding="utf-8")
