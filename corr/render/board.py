"""What a drawing marks of an action or a turn, found by comparing positions."""

from collections.abc import Callable
from itertools import zip_longest
from typing import Final, NamedTuple

from corr.model.game import Game, iter_action_steps
from corr.rules import egalicon, phalanx
from corr.rules.position import PieceLoss, Position
from corr_pgx.diagram import point_name
from corr_pgx.model import SIDES, Action, Side, Turn


class Marks(NamedTuple):
    arrived: frozenset[str] = frozenset()
    left: frozenset[str] = frozenset()
    losses: tuple[PieceLoss, ...] = ()
    actions: tuple[Action, ...] = ()


def action_marks(before: Position, action: Action, after: Position) -> Marks:
    old, new = before.diagram().cells, after.diagram().cells
    arrived = {point for point in new if new[point] != old.get(point)} - {action.origin}
    left = {point for point in old if point not in new}
    if action.origin and old[action.origin] != new.get(action.origin):
        left.add(action.origin)
    return Marks(frozenset(arrived), frozenset(left), tuple(before.losses(action)), (action,))


def turn_marks(position: Position, turn: Turn) -> Marks:
    so_far = Marks()
    for step in iter_action_steps(position, turn):
        latest = action_marks(*step)
        so_far = Marks(
            so_far.arrived - latest.left | latest.arrived,
            (so_far.left | latest.left) - latest.arrived,
            so_far.losses + latest.losses,
            so_far.actions + latest.actions,
        )
    return so_far


def last_turn_marks(game: Game, count: int) -> Marks:
    """The marks of the last of `count` turns."""
    return turn_marks(game.positions[count - 1], game.turns[count - 1]) if count else Marks()


Painter = Callable[[str, str], str]
"""Gives a text in a style: red, blue, red-goal, blue-goal, marble, mark or faint."""

_STYLES: Final = {"R": "red", "B": "blue", "r": "red-goal", "b": "blue-goal", ".": "faint"}
_GOALS: Final = {point: side[0] for side in SIDES for point in phalanx.GOAL_POINTS[side]}
_NO_MARKS: Final = Marks()


def no_paint(text: str, _style: str) -> str:
    return text


def draw_board(
    position: Position, marks: Marks = _NO_MARKS, *, flip: bool = False, paint: Painter = no_paint
) -> list[str]:
    diagram = position.diagram()
    files, ranks = list(range(diagram.size)), list(range(diagram.size, 0, -1))
    if flip:
        files.reverse()
        ranks.reverse()
    drawing = _DRAWINGS[position.rules.name]
    return [line.rstrip() for line in drawing(position, marks, files, ranks, paint)]


def _bracketed(point: str, content: str, marks: Marks, paint: Painter) -> str:
    opening, closing = "[]" if point in marks.arrived else "()" if point in marks.left else "  "
    return (
        f" {content} "
        if opening == " "
        else paint(opening, "mark") + content + paint(closing, "mark")
    )


def _phalanx(
    position: Position, marks: Marks, files: list[int], ranks: list[int], paint: Painter
) -> list[str]:
    diagram = position.diagram()
    died = {loss.point for loss in marks.losses}

    def cell(point: str) -> str:
        if point in phalanx.CORNERS:
            return "   "
        if point in died and point not in diagram.cells:
            return paint(" x ", "mark")
        letter = diagram.cells.get(point) or _GOALS.get(point, ".")
        return _bracketed(point, paint(letter, _STYLES.get(letter, "marble")), marks, paint)

    letters = set(diagram.cells.values())
    far, near = SIDES[::-1] if ranks[0] > 1 else SIDES
    legend = {
        "O  the Rogue": "O" in letters,
        "O  the Rogue, in reserve": diagram.rogue_in_reserve,
        "M  the Monument": "M" in letters,
        "[ ] arrived  ( ) left" + ("  x died" if died else ""): bool(marks.actions),
    }
    middle = [text for text, shown in legend.items() if shown]
    notes = [*_side_notes(position, far, paint), "", *[*middle, "", "", ""][:3], ""]
    notes += _side_notes(position, near, paint)
    heading = "   " + "".join(f" {point_name(file, 1)[0]} " for file in files)
    rows = (
        f" {rank} {''.join(cell(point_name(file, rank)) for file in files)} {rank}"
        for rank in ranks
    )
    return [heading, *(f"{row}    {note}" for row, note in zip_longest(rows, notes)), heading]


def _side_notes(position: Position, side: Side, paint: Painter) -> list[str]:
    name, goals = side.title(), ", ".join(phalanx.GOAL_POINTS[side])
    return [
        f"{paint(side[0].upper(), side)}  {name}: {position.describe_material(side)}",
        f"{paint(side[0], f'{side}-goal')}  {name}'s goals: {goals}",
    ]


def _egalicon(
    position: Position, marks: Marks, files: list[int], ranks: list[int], paint: Painter
) -> list[str]:
    """Each file is as wide as its tallest tower. With 24 pieces in all, that always fits."""
    towers = position.diagram().cells
    room = {
        file: max(3, *(len(towers.get(point_name(file, rank), "")) for rank in ranks))
        for file in files
    }

    def cell(file: int, rank: int) -> str:
        point = point_name(file, rank)
        tower = towers.get(point, "")
        content = paint(tower, "red" if tower.isupper() else "blue") if tower else " "
        spare = room[file] - max(len(tower), 1)
        return (
            " " * (spare // 2)
            + _bracketed(point, content, marks, paint)
            + " " * (spare - spare // 2)
        )

    wall = paint("|", "faint")
    floor = "   " + paint("+" + "+".join("-" * (room[file] + 2) for file in files) + "+", "faint")
    heading = "    " + " ".join(point_name(file, 1)[0].center(room[file] + 2) for file in files)
    lines = [heading, floor]
    for rank in ranks:
        lines += [
            f" {rank} {wall}{wall.join(cell(file, rank) for file in files)}{wall} {rank}",
            floor,
        ]
    lines += [heading, ""]
    for side in SIDES:
        letters = paint(egalicon.LETTERS[side], side)
        lines.append(f" {letters}  {side.title() + ':':5} {position.describe_material(side)}")
    lines.append(" Towers read bottom to top. S takes P, P takes D, D takes S.")
    return [*lines, " [ ] arrived  ( ) left"] if marks.actions else lines


_DRAWINGS: Final = {phalanx.RULES.name: _phalanx, egalicon.RULES.name: _egalicon}
