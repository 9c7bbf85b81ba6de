"""Text files with rows of numbers, as programs and spreadsheets write them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from service.media.errors import MediaError

_NUMBER = re.compile(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|nan|inf)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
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
            return float(cell.replace(",", ".") if self.decimal_comma else cell)
        except ValueError:
            raise self.error(
                f"{cell[:30]!r} in column {column + 1} is not a number such as 12.5"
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
    text = data.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise _error(1, "this is not UTF-8 text. Save the file as CSV or text in UTF-8")
    header = None
    started = False
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        cells = _split(line, number)
        if not cells or (started and cells[0].startswith("#")):
            continue
        if started or _holds_numbers(cells):
            started = True
            if header is None or cells != header.cells:
                yield Row(number, cells, header, ";" in line)
        elif len(cells) >= 4:
            header = Row(number, cells)
    if not started and text.strip():
        raise _error(1, "expected rows of numbers, found none")


def _split(line: str, number: int) -> list[str]:
    line = line.strip(" \n\ufeff")
    separator = next((mark for mark in ";\t," if mark in line.strip()), None)
    if separator == "\t" and ",\t" in line:
        separator = ","
    if separator is None:
        cells = [cell.strip('"') for cell in line.split()]
    elif '"' in line:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise _error(number, str(error)) from None
    else:
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _holds_numbers(cells: list[str]) -> bool:
    """Whether a line is data, even if faulty, as opposed to a title with a year in it."""
    count = sum(bool(_NUMBER.fullmatch(cell[:40].replace(",", "."))) for cell in cells)
    return not cells[0].startswith("#") and 2 * count >= len(cells) and count > 1


def _error(line: int, cause: str) -> MediaError:
    return MediaError("invalid_rows", f"Line {line}: {cause}.")
