"""Draw a board as text, and work out which points any drawing should mark after a turn."""

from collections.abc import Callable
from itertools import zip_longest
from typing import Final, NamedTuple

from corr.model.game import Game, iter_action_steps
from corr.rules import egalicon, phalanx_board
from corr.rules.position import PieceLoss, Position
from corr_pgx.diagram import point_name
from corr_pgx.model import SIDES, Action, Side, Turn

_STYLE_BY_LETTER: Final = {"R": "red", "B": "blue", "r": "red-goal", "b": "blue-goal", ".": "faint"}
GOAL_LETTERS: Final = {
    point: side[0] for side in SIDES for point in phalanx_board.GOAL_POINTS[side]
}

Painter = Callable[[str, str], str]
"""Applies a style to a text. The styles: red, blue, red-goal, blue-goal, marble, mark and faint."""


class Marks(NamedTuple):
    """What to highlight after some actions: the points where pieces arrived, left or were lost."""

    arrived: frozenset[str] = frozenset()
    left: frozenset[str] = frozenset()
    losses: tuple[PieceLoss, ...] = ()
    actions: tuple[Action, ...] = ()


_NO_MARKS: Final = Marks()


def turn_marks(position: Position, turn: Turn) -> Marks:
    arrived: set[str] = set()
    left: set[str] = set()
    losses: list[PieceLoss] = []
    for before, action, after in iter_action_steps(position, turn):
        old = before.diagram().cells
        new = after.diagram().cells
        entered = {point for point in new if new[point] != old.get(point)} - {action.origin}
        vacated = old.keys() - new.keys()
        if action.origin and old[action.origin] != new.get(action.origin):
            vacated.add(action.origin)
        arrived = (arrived - vacated) | entered
        left = (left | vacated) - entered
        losses += before.losses(action)
    return Marks(frozenset(arrived), frozenset(left), tuple(losses), turn.actions)


def last_turn_marks(game: Game, count: int) -> Marks:
    """Return the marks of the last of the game's first `count` turns."""
    if count == 0:
        return _NO_MARKS
    return turn_marks(game.positions[count - 1], game.turns[count - 1])


def no_paint(text: str, _style: str) -> str:
    return text


def draw_board(
    position: Position, marks: Marks = _NO_MARKS, *, flip: bool = False, paint: Painter = no_paint
) -> list[str]:
    """Return the lines of the board and its legend. `flip` shows it from Blue's side."""
    size = position.diagram().size
    files = list(range(size))
    ranks = list(range(size, 0, -1))
    if flip:
        files.reverse()
        ranks.reverse()
    draw = _draw_egalicon if position.rules is egalicon.RULES else _draw_phalanx
    return [line.rstrip() for line in draw(position, marks, files, ranks, paint)]


def add_brackets(point: str, content: str, marks: Marks, paint: Painter) -> str:
    if point in marks.arrived:
        return paint("[", "mark") + content + paint("]", "mark")
    if point in marks.left:
        return paint("(", "mark") + content + paint(")", "mark")
    return f" {content} "


def _draw_phalanx(
    position: Position, marks: Marks, files: list[int], ranks: list[int], paint: Painter
) -> list[str]:
    cells = position.diagram().cells
    loss_points = {loss.point for loss in marks.losses}

    def draw_cell(point: str) -> str:
        if point in phalanx_board.CORNERS:
            return "   "
        if point in loss_points and point not in cells:
            return paint(" x ", "mark")
        letter = cells.get(point) or GOAL_LETTERS.get(point, ".")
        content = paint(letter, _STYLE_BY_LETTER.get(letter, "marble"))
        return add_brackets(point, content, marks, paint)

    rows = []
    for rank in ranks:
        row = "".join(draw_cell(point_name(file, rank)) for file in files)
        rows.append(f" {rank} {row} {rank}")

    # The legend runs down beside the board, with each side's part at its own end.
    near_side, far_side = SIDES if ranks[0] > 1 else reversed(SIDES)
    legend = [
        *_build_side_legend(position, far_side, paint),
        "",
        *_build_symbol_legend(position, marks),
        "",
        *_build_side_legend(position, near_side, paint),
    ]
    heading = "   " + "".join(f" {point_name(file, 1)[0]} " for file in files)
    return [heading, *(f"{row}    {note}" for row, note in zip_longest(rows, legend)), heading]


def _build_side_legend(position: Position, side: Side, paint: Painter) -> list[str]:
    name = side.title()
    piece_letter = paint(side[0].upper(), side)
    goal_letter = paint(side[0], f"{side}-goal")
    goals = ", ".join(phalanx_board.GOAL_POINTS[side])
    return [
        f"{piece_letter}  {name}: {position.describe_material(side)}",
        f"{goal_letter}  {name}'s goals: {goals}",
    ]


def _build_symbol_legend(position: Position, marks: Marks) -> list[str]:
    """Return exactly three lines, which explain the other symbols on a Phalanx board."""
    diagram = position.diagram()
    letters = set(diagram.cells.values())
    lines = []
    if "O" in letters:
        lines.append("O  the Rogue")
    if diagram.rogue_in_reserve:
        lines.append("O  the Rogue, in reserve")
    if "M" in letters:
        lines.append("M  the Monument")
    if marks.actions:
        died = "  x died" if marks.losses else ""
        lines.append(f"[ ] arrived  ( ) left{died}")
    return [*lines, "", "", ""][:3]


def _draw_egalicon(
    position: Position, marks: Marks, files: list[int], ranks: list[int], paint: Painter
) -> list[str]:
    towers = position.diagram().cells
    # Each file is as wide as its tallest tower. With 24 pieces in all, the board always fits.
    widths = {
        file: max(3, *(len(towers.get(point_name(file, rank), "")) for rank in ranks))
        for file in files
    }

    def draw_cell(file: int, rank: int) -> str:
        point = point_name(file, rank)
        tower = towers.get(point, "")
        content = " "
        if tower:
            content = paint(tower, "red" if tower.isupper() else "blue")
        # `str.center` would count the characters of the colour codes.
        padding = widths[file] - max(len(tower), 1)
        left_padding = " " * (padding // 2)
        right_padding = " " * (padding - padding // 2)
        return left_padding + add_brackets(point, content, marks, paint) + right_padding

    bar = paint("|", "faint")
    dashes = "+".join("-" * (widths[file] + 2) for file in files)
    divider = "   " + paint(f"+{dashes}+", "faint")
    heading = "    " + " ".join(point_name(file, 1)[0].center(widths[file] + 2) for file in files)
    lines = [heading, divider]
    for rank in ranks:
        row = bar.join(draw_cell(file, rank) for file in files)
        lines += [f" {rank} {bar}{row}{bar} {rank}", divider]
    lines += [heading, ""]
    for side in SIDES:
        letters = paint(egalicon.LETTERS[side], side)
        label = f"{side.title()}:"
        lines.append(f" {letters}  {label:5} {position.describe_material(side)}")
    lines.append(" Towers read bottom to top. S takes P, P takes D, D takes S.")
    if marks.actions:
        lines.append(" [ ] arrived  ( ) left")
    return lines
