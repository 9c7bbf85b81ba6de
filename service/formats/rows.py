"""Text files with rows of numbers, as programs and spreadsheets write them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from service.media.errors import MediaError

_NUMBER = re.compile(r"[+-]?(([0-9]+[.,]?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|nan|inf)", re.I)
_ERROR_CELL = re.compile(r"#[^\W\d]|###")
_SWAP_MARKS = str.maketrans(",.", ".,")
_LONGEST_LINE = 2**20


@dataclass(slots=True)
class Row:
    """`line` counts from 1. `header` is the row of names above the numbers, if there is one."""

    line: int
    cells: list[str]
    header: "Row | None" = None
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

    def error(self, cause: str) -> MediaError:
        return _error(self.line, cause)


def read_rows(data: bytes) -> Iterator[Row]:
    """The rows of numbers, without blank lines, `#` comments, titles and the header.

    Commas, semicolons, tabs or spaces separate the values. Between semicolons, a comma is the
    decimal mark.
    """
    if b"\0" in data:
        raise _error(1, "this is not UTF-8 text. Save the file as CSV or text in UTF-8")
    header = None
    started = False
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace"), 1):
        cells, decimal_comma = _split(line, number)
        if not cells or (started and _is_comment(cells)):
            continue
        if started or (_holds_numbers(cells) and not _is_comment(cells)):
            started = True
            if header is None or cells != header.cells:
                yield Row(number, cells, header, decimal_comma)
        elif len(cells) >= 4:
            header = Row(number, cells)
    if not started and data.strip():
        raise _error(1, "expected rows of numbers, found none")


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
