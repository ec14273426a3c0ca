"""The board as an HTML table with inline styles, which a mail program shows as it is.

Every cell sets both its colours, so dark mode cannot leave dark on dark. The letters and borders
say all that the colours do.
"""

from collections.abc import Callable, Iterable
from html import escape
from typing import Final, NamedTuple

from corr.render.board import Marks
from corr.rules import egalicon, phalanx
from corr.rules.position import Position
from corr_pgx.diagram import point_name
from corr_pgx.model import SIDES

_CELL: Final = "padding:0;text-align:center;vertical-align:middle;"
_RED: Final = "background:#b3261e;color:#ffffff;font-weight:bold;"
_BLUE: Final = "background:#cfe0ff;color:#0b2f80;font-weight:bold;"
_MARBLE: Final = "background:#3d4a3d;color:#ffffff;font-weight:bold;"
_EMPTY: Final = "background:#f4efe4;color:#6b665c;"
_BORDERS: Final = {
    "plain": "1px solid #b9b2a3",
    "arrived": "3px solid #c98a00",
    "left": "3px dashed #c98a00",
}
_WIDTH: Final = 360


class _Look(NamedTuple):
    cell: Callable[[str, str], tuple[str, str]]
    """The text and the style for a point and what stands on it."""
    legend: tuple[str, ...]


def draw_html_board(position: Position, marks: Marks) -> str:
    rules, diagram = position.rules, position.diagram()
    look, files = _LOOKS[rules.name], range(diagram.size)
    height = _WIDTH // (diagram.size + 2)

    def cell(point: str) -> str:
        if point not in rules.points:
            return "<td></td>"
        text, style = look.cell(point, diagram.cells.get(point, ""))
        mark = "arrived" if point in marks.arrived else "left" if point in marks.left else "plain"
        style += f"height:{height}px;border:{_BORDERS[mark]};word-break:break-all"
        return f'<td style="{_CELL}{style}">{text}</td>'

    def row(label: object, cells: Iterable[str]) -> str:
        edge = f'<td style="{_CELL}width:18px">{label}</td>'
        return f"<tr>{edge}{''.join(cells)}{edge}</tr>"

    heading = row("", (f'<td style="{_CELL}">{point_name(file, 1)[0]}</td>' for file in files))
    ranks = range(diagram.size, 0, -1)
    rows = [row(rank, (cell(point_name(file, rank)) for file in files)) for rank in ranks]
    legend = [f"{side.title()}: {position.describe_material(side)}." for side in SIDES] + list(
        look.legend
    )
    legend += ["A thick border: arrived. A dashed one: left."] if marks.actions else []
    legend += ["The Rogue is in reserve."] if diagram.rogue_in_reserve else []
    legend += [_MARBLES[letter] for letter in _MARBLES if letter in diagram.cells.values()]
    return "\n".join(
        [
            f'<table style="border-collapse:collapse;table-layout:fixed;width:100%;'
            f'max-width:{_WIDTH}px;font:15px/1.1 sans-serif">',
            *(heading, *rows, heading),
            "</table>",
            f'<p style="font-size:13px">{"<br>".join(map(escape, legend))}</p>',
        ]
    )


def _phalanx_cell(point: str, letter: str) -> tuple[str, str]:
    if letter:
        return letter, {"R": _RED, "B": _BLUE}.get(letter, _MARBLE)
    goal = next((side[0] for side in SIDES if point in phalanx.GOAL_POINTS[side]), "")
    return goal or "&middot;", _EMPTY


def _egalicon_cell(_point: str, tower: str) -> tuple[str, str]:
    return (tower, _RED if tower.isupper() else _BLUE) if tower else ("&middot;", _EMPTY)


_MARBLES: Final = {
    letter: f"{letter} is the {tag}." for tag, letter in phalanx.RULES.extra_pieces.items()
}
_LOOKS: Final = {
    phalanx.RULES.name: _Look(_phalanx_cell, ("Red's goals are marked r, and Blue's b.",)),
    egalicon.RULES.name: _Look(
        _egalicon_cell,
        ("Red has the capitals. Towers read bottom to top.", "S takes P, P takes D, D takes S."),
    ),
}
