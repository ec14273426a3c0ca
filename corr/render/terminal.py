"""Text for a terminal: users' words made harmless, measured, wrapped and set in columns."""

import re
import textwrap
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from typing import Final

from corr_pgx.writer import WIDTH

# Controls, the marks that reverse text, and bytes that were no text to begin with.
_UNPRINTABLE: Final = "[\0-\t\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def printable(text: str) -> str:
    """The text with whatever could drive a terminal spelled out, as in `\\x1b`."""
    return re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], text)


def display_width(text: str) -> int:
    """How many columns a terminal gives the text."""
    if text.isascii():
        return len(text)
    visible = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in visible)


def wrap(text: str, indent: str = "", hanging: str | None = None) -> list[str]:
    """Printable lines of at most 72 characters."""
    wrapper = textwrap.TextWrapper(WIDTH, indent, indent if hanging is None else hanging)
    wrapper.break_on_hyphens = False
    # textwrap copies the rest of an overlong word for each line, which is quadratic.
    return wrapper.wrap(re.sub(rf"\S{{{WIDTH}}}(?=\S)", r"\g<0> ", printable(text)))


def align_columns(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> Iterator[str]:
    """Rows of equal length, aligned. `right` is the columns of numbers."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            " " * (room - display_width(cell)) + cell
            if n in right
            else cell + " " * (room - display_width(cell))
            for n, (cell, room) in enumerate(zip(row, widths, strict=True))
        )
        yield "  ".join(padded).rstrip()


def pluralise(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
