"""CSV that a spreadsheet opens with its accents, and in which no text becomes a formula."""

import csv
import io
import unicodedata
from collections.abc import Iterable
from typing import Final

from corr.model.fingerprints import fingerprint
from corr.render.terminal import printable
from corr.verify.document import Verdict

BOM: Final = "\ufeff"
"""Without it, Excel reads UTF-8 as the local code page."""
_TAG_COLUMNS: Final = ("Id", "Event", "Site", "Date", "Round", "Red", "Blue")
GAME_COLUMNS: Final = (
    *("file", "index", "game", *map(str.lower, _TAG_COLUMNS)),
    *("result", "termination", "turns", "position", "fingerprint"),
)


def csv_row(cells: Iterable[str | float]) -> str:
    line = io.StringIO()
    # All text is quoted, so that a semicolon in it starts no cell where that is the separator.
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_as_text, cells))
    return line.getvalue()


def csv_header(names: Iterable[str]) -> str:
    return BOM + ",".join(names) + "\r\n"


def game_csv_row(verdict: Verdict) -> str:
    game, source = verdict.require_game(), verdict.source
    return csv_row(
        (
            *(source.file, source.index, game.rules.name),
            *(game.tags.get(name, "") for name in _TAG_COLUMNS),
            *(game.result, game.termination or "", len(game.turns)),
            *(str(game.position.diagram()), fingerprint(game)),
        )
    )


def _as_text(cell: str | float) -> str | float:
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return (
        f"'{text}"
        if unicodedata.normalize("NFKC", text).lstrip().startswith(tuple("=+-@"))
        else text
    )
