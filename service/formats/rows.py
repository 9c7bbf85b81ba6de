"""Text files with rows of numbers, as programs and spreadsheets write them."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from service.formats.text import open_text
from service.media.errors import MediaError

_NUMBER = re.compile(r"[+-]?(([0-9]+[.,]?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|nan|inf)", re.I)
_ERROR_CELL = re.compile(r"#[^\W\d]|###")
_SWAP_MARKS = str.maketrans(",.", ".,")
_LONGEST_LINE = 2**20
_LEAST_NAMES = 4


@dataclass(slots=True)
class Row:
    """One line of a table. `line` counts from 1."""

    line: int
    cells: list[str]
    decimal_comma: bool = False

    def number(self, column: int) -> float:
        """The value in a column, counted from 0. It may be NaN or infinite."""
        if column >= len(self.cells):
            raise self.error(f"expected at least {column + 1} values, found {len(self.cells)}")
        cell = self.cells[column]
        try:
            # Beside decimal commas, a point would mark thousands: the swap has that refused.
            return float(cell.translate(_SWAP_MARKS) if self.decimal_comma else cell)
        except ValueError:
            raise self.error(
                f"{cell[:30]!r} in column {column + 1} is not a plain number"
            ) from None

    def numbers(self) -> list[float]:
        return [self.number(column) for column in range(len(self.cells))]

    def share(self, column: int) -> float:
        """The value in a column, which a spreadsheet may have written as a percentage."""
        if not (cell := self.text(column)).endswith("%"):
            return self.number(column)
        cells = [*self.cells[:column], cell[:-1]]
        return Row(self.line, cells, self.decimal_comma or "," in cell).number(column) / 100

    def text(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def error(self, cause: str) -> MediaError:
        return _error(self.line, cause)


class Table:
    """A file's rows of numbers, without blank lines, `#` comments, titles and the header.

    Commas, semicolons, tabs or spaces separate the values. Between semicolons, a comma is the
    decimal mark. `is_header` tells the header from the titles above it and the units below it.
    The rows can be read once.
    """

    def __init__(self, data: bytes, is_header: Callable[[Row], object]) -> None:
        text = open_text(data)
        self.encoding = text.encoding
        self.header: Row | None = None
        """The header or, if `is_header` knows none, the last line of text that is long enough."""
        self.units: Row | None = None
        """A line without numbers between the header and the first row."""
        rows = (Row(number, *_split(line, number)) for number, line in enumerate(text, 1))
        self._rows = (row for row in rows if row.cells)
        self._first = self._skip_to_numbers(is_header)

    def __iter__(self) -> Iterator[Row]:
        if self._first:
            yield self._first
        header = self.header and self.header.cells
        for row in self._rows:
            if not _is_comment(row.cells) and row.cells != header:
                yield row

    def _skip_to_numbers(self, is_header: Callable[[Row], object]) -> Row | None:
        known = False
        title = None
        for row in self._rows:
            comment = _is_comment(row.cells)
            if not comment and (_numeric(row.cells) if known else _holds_numbers(row.cells)):
                return row
            if len(row.cells) >= 2 and is_header(row):
                self.header, self.units, known = row, None, True
            elif known and not comment:
                self.units = row
            elif not known and len(row.cells) >= _LEAST_NAMES:
                self.header = row
            title = title or (None if comment else row)
        if title and not known:
            raise title.error("expected rows of numbers, found none")
        return None


def _split(line: str, number: int) -> tuple[list[str], bool]:
    """The cells, by the separator that gives the most numbers, and whether `,` is decimal."""
    if len(line) > _LONGEST_LINE:
        raise _error(number, f"it is over {_LONGEST_LINE:,} characters long. Give one row a line")
    line = line.strip(" \n\ufeff")
    marks = [mark for mark in ";,\t" if mark in line.strip()] or [" "]
    try:
        ways = {mark: _cells(line, mark) for mark in marks}
    except csv.Error as error:
        raise _error(number, str(error)) from None
    best = marks[0]
    if len(marks) > 1:
        best = max(marks, key=lambda mark: (len(_numeric(ways[mark])), len(ways[mark])))
    return ways[best], best == ";" and any("," in cell for cell in _numeric(ways[best]))


def _cells(line: str, mark: str) -> list[str]:
    if mark == " ":
        return [cell.strip('"') for cell in line.split()]
    if '"' in line:
        cells = next(csv.reader([line], delimiter=mark, skipinitialspace=True))
    else:
        cells = line.split(mark)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _numeric(cells: list[str]) -> list[str]:
    return [cell for cell in cells if _NUMBER.fullmatch(cell[:40])]


def _is_comment(cells: list[str]) -> bool:
    """A row of numbers that starts with a spreadsheet's `#N/A` or `#REF!` is faulty data."""
    return cells[0].startswith("#") and not (_ERROR_CELL.match(cells[0]) and _holds_numbers(cells))


def _holds_numbers(cells: list[str]) -> bool:
    """Whether a line is data, even if faulty, as opposed to a title with a year in it."""
    return len(_numeric(cells)) >= max(len(cells) / 2, 2)


def _error(line: int, cause: str) -> MediaError:
    return MediaError("invalid_rows", f"Line {line}: {cause}.")
