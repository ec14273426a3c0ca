"""Parse and format the text of a position, such as `9/6BB1/6BB1/9/9/9/1RR6/1RR6/9 r 1`.

As in chess's FEN, the ranks run from the top down, and a digit counts empty points.
"""

import re
import string
import sys
from collections.abc import Mapping
from typing import Final, NamedTuple

from corr_pgx.model import Side
from corr_pgx.source import quoted
from corr_pgx.text import split_fields

# A count of empty points, a piece, a tower such as (DPS), or any other character.
_CELL: Final = r"([1-9])|([A-Za-z])|\(([A-Za-z]+)\)|(.)"
# What may follow the ranks: the side on turn, the move number, and `o` for a Rogue in reserve.
_STATE: Final = r"(?:([rb])(?: ([1-9][0-9]{0,5}))?)?(?:(?:^| )(o))?"


class SetupError(ValueError):
    """A position that cannot be parsed, or that the game's rules do not allow."""


class Diagram(NamedTuple):
    """A position as plain data. `cells` maps each occupied point to its pieces, bottom first."""

    size: int
    cells: Mapping[str, str]
    side: Side = "red"
    number: int = 1
    rogue_in_reserve: bool = False

    def __str__(self) -> str:
        ranks = "/".join(self._format_rank(rank) for rank in range(self.size, 0, -1))
        text = f"{ranks} {self.side[0]} {self.number}"
        if self.rogue_in_reserve:
            text += " O"
        return text

    def _format_rank(self, rank: int) -> str:
        cells = (self.cells.get(point_name(file, rank), ".") for file in range(self.size))
        text = "".join(cell if len(cell) == 1 else f"({cell})" for cell in cells)
        return re.sub(r"\.+", lambda empty: str(len(empty[0])), text)


def point_name(file: int, rank: int) -> str:
    """Return the name of a point, such as `c4`. Files count from 0, and ranks from 1.

    The name is interned, which speeds up dictionary look-ups.
    """
    return sys.intern(f"{string.ascii_lowercase[file]}{rank}")


def parse_diagram(text: str, size: int) -> Diagram:
    """Parse a position on a board of `size` points a side.

    Raise `SetupError` if the text is malformed. The pieces are not checked against any rules.
    """
    board, *state_fields = split_fields(text) or [""]
    cells = _parse_board(board, size)
    state = " ".join(state_fields)
    match = re.fullmatch(_STATE, state.lower())
    if not match:
        raise SetupError(
            f'the ranks are followed by the side and the move number, such as "r 1", '
            f"not by {quoted(state)}"
        )
    side_letter, number, rogue = match.groups()
    side: Side = "blue" if side_letter == "b" else "red"
    return Diagram(size, cells, side, int(number or 1), rogue_in_reserve=bool(rogue))


def _parse_board(text: str, size: int) -> dict[str, str]:
    rows = text.split("/")
    if len(rows) != size:
        raise SetupError(f"a position has {size} ranks joined by /, and this has {len(rows)}")
    cells = {}
    for index, row in enumerate(rows):
        rank = size - index
        for file, cell in enumerate(_parse_rank(row, rank, size)):
            if cell:
                cells[point_name(file, rank)] = cell
    return cells


def _parse_rank(text: str, rank: int, size: int) -> list[str]:
    """Return the pieces on each point of a rank, with "" for an empty point."""
    cells: list[str] = []
    for match in re.finditer(_CELL, text):
        empty_count, piece, tower, stray = match.groups()
        if stray:
            raise SetupError(f"{quoted(stray)} in rank {rank} is neither a piece nor a count")
        if empty_count:
            cells += [""] * int(empty_count)
        else:
            cells.append(piece or tower)
        if len(cells) > size:
            raise SetupError(f"rank {rank} has more than {size} points")
    if len(cells) < size:
        raise SetupError(f"rank {rank} has {len(cells)} points, and needs {size}")
    return cells
