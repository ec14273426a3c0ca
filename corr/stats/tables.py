"""Format a table as text, JSON lines or CSV: the three formats that every table offers."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from corr.render import csv_output

Row = Mapping[str, str | float | None]
"""One row's values, keyed by column name."""


def format_table(
    form: str, rows: Sequence[Row], format_text: Callable[[], Iterable[str]]
) -> Iterator[str]:
    """Yield the lines of a table as "text", "json" or "csv", with their line endings.

    JSON and CSV are made from `rows`, which must not be empty. None is an empty cell in CSV.
    Each table has its own layout as text, so `format_text` is called for those lines.
    """
    if form == "text":
        for line in format_text():
            yield f"{line}\n"
    elif form == "json":
        for row in rows:
            yield json.dumps(row) + "\n"
    else:
        yield csv_output.csv_header(rows[0])
        for row in rows:
            yield csv_output.csv_row("" if value is None else value for value in row.values())
