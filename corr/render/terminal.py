"""Prepare text for a terminal: escape it, measure it, wrap it and align it in columns."""

import re
import textwrap
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from typing import Final

from corr_pgx.writer import WIDTH

# Control characters, marks that reverse the direction of text, and undecodable bytes.
_UNPRINTABLE: Final = "[\0-\t\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
# The Unicode categories of combining marks and format characters.
_ZERO_WIDTH_CATEGORIES: Final = ("Mn", "Me", "Cf")


def printable(text: str) -> str:
    """Replace each character that could control a terminal with an escape such as `\\x1b`."""
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)


def display_width(text: str) -> int:
    """Return the number of terminal columns that the text occupies."""
    if text.isascii():
        return len(text)
    visible = (char for char in text if unicodedata.category(char) not in _ZERO_WIDTH_CATEGORIES)
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in visible)


def wrap(text: str, indent: str = "", hanging: str | None = None) -> list[str]:
    """Escape the text and wrap it into lines of at most 72 characters.

    `hanging` is the indent of every line but the first, and defaults to `indent`.
    """
    if hanging is None:
        hanging = indent
    wrapper = textwrap.TextWrapper(WIDTH, indent, hanging, break_on_hyphens=False)
    # Split overlong words first. textwrap copies the rest of one for each line, which is quadratic.
    breakable = re.sub(rf"\S{{{WIDTH}}}(?=\S)", r"\g<0> ", printable(text))
    return wrapper.wrap(breakable)


def align_columns(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> Iterator[str]:
    """Yield each row as a line of escaped, aligned cells.

    The rows must be of equal length. `right` holds the indexes of the columns to right-align.
    """
    escaped_rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(display_width, column)) for column in zip(*escaped_rows, strict=True)]
    for row in escaped_rows:
        padded = []
        for index, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (width - display_width(cell))
            if index in right:
                padded.append(padding + cell)
            else:
                padded.append(cell + padding)
        yield "  ".join(padded).rstrip()


def pluralise(count: int, noun: str) -> str:
    """Return the count and its noun, as in "1 game" or "1,200 games"."""
    suffix = "" if count == 1 else "s"
    return f"{count:,} {noun}{suffix}"
