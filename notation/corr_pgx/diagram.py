"""The text of a position, such as `9/6BB1/6BB1/9/9/9/1RR6/1RR6/9 r 1`."""

import re
import string
import sys
from collections.abc import Mapping
from typing import Final, NamedTuple

from corr_pgx.model import Side
from corr_pgx.source import quoted
from corr_pgx.text import split_fields

_CELL: Final = r"([1-9])|([A-Za-z])|\(([A-Za-z]+)\)|(.)"
_STATE: Final = r"(?:([rb])(?: ([1-9][0-9]{0,5}))?)?(?:(?:^| )(o))?"


class SetupError(ValueError):
    """A position that cannot be read, or cannot stand on a board."""


class Diagram(NamedTuple):
    """What stands on each occupied point, bottom first, and whose turn it is."""

    size: int
    cells: Mapping[str, str]
    side: Side = "red"
    number: int = 1
    rogue_in_reserve: bool = False

    def __str__(self) -> str:
        ranks = "/".join(self._rank(rank) for rank in range(self.size, 0, -1))
        return f"{ranks} {self.side[0]} {self.number}" + (" O" if self.rogue_in_reserve else "")

    def _rank(self, rank: int) -> str:
        cells = (self.cells.get(point_name(file, rank), ".") for file in range(self.size))
        text = "".join(cell if len(cell) == 1 else f"({cell})" for cell in cells)
        return re.sub(r"\.+", lambda empty: str(len(empty[0])), text)


def point_name(file: int, rank: int) -> str:
    """Files count from 0, and ranks as they are written. Interned, for quick look-ups."""
    return sys.intern(f"{string.ascii_lowercase[file]}{rank}")


def parse_diagram(text: str, size: int) -> Diagram:
    board, *state = split_fields(text) or [""]
    ranks = board.split("/")
    if len(ranks) != size:
        raise SetupError(f"a position has {size} ranks joined by /, and this has {len(ranks)}")
    cells = {
        point_name(file, size - row): cell
        for row, rank in enumerate(ranks)
        for file, cell in enumerate(_read_rank(rank, size - row, size))
        if cell
    }
    found = re.fullmatch(_STATE, " ".join(state).lower())
    if not found:
        raise SetupError(
            f'the ranks are followed by the side and the move number, such as "r 1", '
            f"not by {quoted(' '.join(state))}"
        )
    side: Side = "blue" if found[1] == "b" else "red"
    return Diagram(size, cells, side, int(found[2] or 1), bool(found[3]))


def _read_rank(text: str, rank: int, size: int) -> list[str]:
    cells: list[str] = []
    for found in re.finditer(_CELL, text):
        empty, piece, tower, stray = found.groups()
        if stray:
            raise SetupError(f"{quoted(stray)} in rank {rank} is neither a piece nor a count")
        cells += [""] * int(empty) if empty else [piece or tower]
        if len(cells) > size:
            raise SetupError(f"rank {rank} has more than {size} points")
    if len(cells) < size:
        raise SetupError(f"rank {rank} has {len(cells)} points, and needs {size}")
    return cells
