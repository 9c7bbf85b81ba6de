"""Tables of which a run may replace just the rows that it measured."""

import re

from benchmarks.serving.options import PAGE
from benchmarks.tables import ROOT, publish, table


def publish_rows(name, header, measured, measures, write, footer=""):
    """Print the rows that `measured` has for each measure and, if `write`, put them on the page.

    There each row ends in a comment that names its measure. The rows of the other `measures` stay.
    """
    if not any(measure in measured for measure in measures):
        return
    shown = [row for measure in measures for row in measured.get(measure, ())]
    if not write:
        publish(PAGE, name, f"{table(header, shown)}\n\n{footer}", write)
        return
    page = (ROOT / PAGE).read_text(encoding="utf-8")
    before = page.partition(f"<!-- {name} -->")[2].partition(f"<!-- /{name} -->")[0]
    lines = table(header, []).splitlines()
    for measure in measures:
        mark = f"<!-- of {measure} -->"
        if measure in measured:
            rows = [(*row[:-1], f"{row[-1]} {mark}") for row in measured[measure]]
            lines += table(header, rows).splitlines()[2:]
        else:
            lines += re.findall(f"^.*{re.escape(mark)}.*$", before, re.MULTILINE)
    publish(PAGE, name, "\n".join([*lines, "", footer]), write)
