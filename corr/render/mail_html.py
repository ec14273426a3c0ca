"""Draw the board for a mail, as preformatted text with inline styles.

It is no table, since alpine and Roundcube turn a table into text with one cell to a line. Letters,
brackets and spaces carry the whole position, and the styles only add to them. Every cell sets both
its text and background colours, so dark mode cannot leave dark on dark.
"""

from collections.abc import Mapping
from html import escape
from typing import Final, NamedTuple

from corr.render.board import GOAL_LETTERS, Marks, add_brackets, no_paint
from corr.rules import egalicon, phalanx
from corr.rules.position import Position
from corr_pgx.diagram import point_name
from corr_pgx.model import SIDES, Side

_RED: Final = "background:#b3261e;color:#ffffff;font-weight:bold;"
_BLUE: Final = "background:#cfe0ff;color:#0b2f80;font-weight:bold;"
_MARBLE: Final = "background:#3d4a3d;color:#ffffff;font-weight:bold;"
_EMPTY: Final = "background:#f4efe4;color:#6b665c;"
# An outline takes no room, so the columns stay straight in a program that drops it.
_PLAIN_OUTLINE: Final = "outline:1px solid #d5cebe;outline-offset:-1px"
_ARRIVED_OUTLINE: Final = "outline:2px solid #c98a00;outline-offset:-2px"
_LEFT_OUTLINE: Final = "outline:2px dashed #c98a00;outline-offset:-2px"
# The pixels that the narrowest phone has for a line, and a letter's share of its font's size.
_WIDTH: Final = 300
_LETTER_WIDTH: Final = 0.61


class _Theme(NamedTuple):
    """What differs between the games' boards."""

    letters: Mapping[Side, str]
    goals: Mapping[str, str]
    """The letter of each point that has one when it is empty."""
    min_letters: int
    """How many letters a cell has room for, unless a taller tower stands on its file."""
    row_height: int
    legend: str


_THEMES: Final = {
    phalanx.RULES.name: _Theme(
        letters={"red": "R", "blue": "B"},
        goals=GOAL_LETTERS,
        min_letters=1,
        row_height=28,
        legend="Red's goals are marked r, and Blue's b.",
    ),
    egalicon.RULES.name: _Theme(
        letters=egalicon.LETTERS,
        goals={},
        min_letters=3,
        row_height=40,
        legend="Red has the capitals. Towers read bottom to top.\nS takes P, P takes D, D takes S.",
    ),
}


def draw_html_board(position: Position, marks: Marks) -> str:
    diagram = position.diagram()
    theme = _THEMES[position.rules.name]
    files = range(diagram.size)
    ranks = range(diagram.size, 0, -1)

    def measure_file(file: int) -> int:
        tallest = max(len(diagram.cells.get(point_name(file, rank), "")) for rank in ranks)
        return max(tallest, theme.min_letters) + len("[]")

    widths = [measure_file(file) for file in files]

    def draw_cell(file: int, rank: int) -> str:
        point = point_name(file, rank)
        if point not in position.rules.points:
            return " " * widths[file]
        pieces = diagram.cells.get(point, "")
        text = pieces or theme.goals.get(point, ".")
        text = add_brackets(point, text, marks, no_paint).center(widths[file])
        style = _choose_colours(pieces, theme) + _choose_outline(point, marks)
        return f'<span style="display:inline-block;{style}">{text}</span>'

    heading = "".join(point_name(file, 1)[0].center(widths[file]) for file in files)
    heading = f"  {heading}  "
    rows = [f"{rank} {''.join(draw_cell(file, rank) for file in files)} {rank}" for rank in ranks]
    grid = "\n".join([heading, *rows, heading])
    font_size = int(_WIDTH / len(heading) / _LETTER_WIDTH)
    font = f"font:{font_size}px/{theme.row_height}px Menlo,Consolas,monospace"
    legend = "<br>".join(map(escape, _build_legend(position, marks, theme)))
    return f'<pre style="{font}">\n{grid}\n</pre>\n<p style="font-size:13px">{legend}</p>'


def _choose_colours(pieces: str, theme: _Theme) -> str:
    if not pieces:
        return _EMPTY
    if pieces[0] in theme.letters["red"]:
        return _RED
    return _BLUE if pieces[0] in theme.letters["blue"] else _MARBLE


def _choose_outline(point: str, marks: Marks) -> str:
    if point in marks.arrived:
        return _ARRIVED_OUTLINE
    if point in marks.left:
        return _LEFT_OUTLINE
    return _PLAIN_OUTLINE


def _build_legend(position: Position, marks: Marks, theme: _Theme) -> list[str]:
    diagram = position.diagram()
    lines = [f"{side.title()}: {position.describe_material(side)}." for side in SIDES]
    lines += theme.legend.splitlines()
    if marks.actions:
        lines.append("A thick border [ ]: arrived. A dashed one ( ): left.")
    if diagram.rogue_in_reserve:
        lines.append("The Rogue is in reserve.")
    for tag, letter in position.rules.extra_pieces.items():
        if letter in diagram.cells.values():
            lines.append(f"{letter} is the {tag}.")
    return lines
