"""What the names in a table's header mean, and the box in each of its rows."""

import re
from dataclasses import dataclass
from typing import Literal

from service.formats.rows import Row

_BOX = "(?:bb|box|bbox)?"
# For each value, its names from the most telling to the least.
_NAMES = {
    "frame": ("frame", "frame(id|no|nr|num|number|count)", "frame(idx|index)"),
    "left": (_BOX + "(left|x1|xmin|minx|xtl)",),
    "top": (_BOX + "(top|y1|ymin|miny|ytl)",),
    "right": (_BOX + "(right|x2|xmax|maxx|xbr)",),
    "bottom": (_BOX + "(bottom|y2|ymax|maxy|ybr)",),
    "centre_x": (_BOX + "(cx|xc|xcent(er|re)|cent(er|re)x)",),
    "centre_y": (_BOX + "(cy|yc|ycent(er|re)|cent(er|re)y)",),
    "x": ("(bb|box|bbox)x", "x"),
    "y": ("(bb|box|bbox)y", "y"),
    "width": ("(bb|box|bbox)(w|width)", "w|width"),
    "height": ("(bb|box|bbox)(h|height)", "h|height"),
    "box": ("box",),
    "score": (
        "score|conf|confidence",
        "(det|detection|class)(score|conf|confidence)|prob(ability)?",
    ),
    "label": (
        "(class|cls|label|category)name",
        "label",
        "name",
        "class|cls|category",
        "(class|cls|label|category)(id|idx|index)",
    ),
}
_CORNER_IN_CELL = re.compile(r"""["']?([xy][1-4])["']?\s*:\s*([^,}\s]+)""")

Layout = Literal["corner", "corners", "centre", "point", "cell"]
"""How a row gives a box. `point` is a bare x and y with a size, which programs use both for the
top left corner and for the centre. `cell` is Ultralytics' `{'x1': ...}` in one column."""

_LAYOUTS: tuple[tuple[Layout, tuple[str, ...]], ...] = (
    ("corners", ("left", "top", "right", "bottom")),
    ("corner", ("left", "top", "width", "height")),
    ("centre", ("centre_x", "centre_y", "width", "height")),
    ("point", ("x", "y", "width", "height")),
    ("corner", ("left", "y", "width", "height")),
    ("corner", ("x", "top", "width", "height")),
    ("corners", ("x", "y", "right", "bottom")),
    ("cell", ("box",)),
)
BOX_NAMES = "left, top, width, height; or x1, y1, x2, y2; or x_center, y_center, width, height"
"""The ways to name a box's columns that leave no doubt, for messages."""


@dataclass(frozen=True, slots=True)
class BoxColumns:
    layout: Layout
    places: tuple[int, ...]

    def read(self, row: Row) -> list[float]:
        """A row's x, y, width and height, taking a bare x and y as the top left corner."""
        if self.layout == "cell":
            return _box_in_cell(row, self.places[0])
        x, y, across, down = (row.number(place) for place in self.places)
        if self.layout == "corners":
            return [x, y, across - x, down - y]
        if self.layout == "centre":
            return [x - across / 2, y - down / 2, across, down]
        return [x, y, across, down]


def plain_names(header: Row) -> list[str]:
    """A header's names in lower case, without punctuation or units in brackets."""
    return [re.sub(r"\(.*\)|\[.*\]|[\W_]", "", cell[:80].lower()) for cell in header.cells]


def named_columns(header: Row) -> dict[str, int]:
    """The place of each value that a header names."""
    names = plain_names(header)
    columns: dict[str, int] = {}
    for value, patterns in _NAMES.items():
        for pattern in patterns:
            for place, name in enumerate(names):
                if re.fullmatch(pattern, name):
                    columns.setdefault(value, place)
    return columns


def box_columns(header: Row) -> BoxColumns | None:
    """Where the rows under a header have their box, if it names one."""
    columns = named_columns(header)
    for layout, values in _LAYOUTS:
        if columns.keys() >= set(values):
            return BoxColumns(layout, tuple(columns[value] for value in values))
    return None


def _box_in_cell(row: Row, place: int) -> list[float]:
    corners = dict(_CORNER_IN_CELL.findall(row.text(place)))
    if corners.keys() != {"x1", "y1", "x2", "y2"}:
        raise row.error(f"column {place + 1} must hold a box with x1, y1, x2 and y2")
    cells = [corners[name] for name in ("x1", "y1", "x2", "y2")]
    return BoxColumns("corners", (0, 1, 2, 3)).read(Row(row.line, cells))
