"""Counts as CSV, for a spreadsheet."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from service.formats.exports import text_cell
from tracker_core import MEASURES, local_time

_MEASURES = [measure for measures in MEASURES.values() for measure in measures]


def counts_csv(periods: Sequence[Mapping[str, Any]]) -> bytes:
    """A row for each period, line or zone, and label. Totals are a period without a `start`.

    No track is in two rows of one line or zone, so a column can be summed.
    """
    text = io.StringIO()
    writer = csv.writer(text)
    people = ["people"] if any("people" in period for period in periods) else []
    writer.writerow(["start", "end", "kind", "name", "label", *_MEASURES, *people])
    blank = [""] * len(people)
    for period in periods:
        span = [_time(period, "start"), _time(period, "end")]
        for group, measures in MEASURES.items():
            for name, counts in period[group].items():
                for label, row in _by_label(counts, measures):
                    figures = (round(row[m], 3) if m in measures else "" for m in _MEASURES)
                    kind = group.removesuffix("s")
                    writer.writerow(
                        [*span, kind, text_cell(name), text_cell(label), *figures, *blank]
                    )
        if people:
            writer.writerow([*span, "people", "", "", *[""] * len(_MEASURES), period["people"]])
    return text.getvalue().encode()


def _time(period: Mapping[str, Any], edge: str) -> str:
    if edge not in period:
        return ""
    return period.get(f"local_{edge}") or local_time(period[edge], None)


def _by_label(
    counts: Mapping[str, Any], measures: Mapping[str, float]
) -> Iterator[tuple[str | None, Mapping[str, float]]]:
    """The counts of each label, after those of tracks without one if they have any, or no other."""
    labels = counts["labels"]
    rest = {m: max(counts[m] - sum(row[m] for row in labels.values()), 0) for m in measures}
    if not labels or any(round(amount, 3) for amount in rest.values()):
        yield None, rest
    yield from sorted(labels.items())
