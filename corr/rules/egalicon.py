"""Egalicon, by Tomasz Sobolewski.

A square holds a tower: its pieces as letters, bottom first, Red's in upper case. A single piece
is a tower of one, and an empty square a tower of none.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from typing import Final, NamedTuple

from corr.rules.position import BoardOutcome, IllegalActionError, PieceLoss, Rules
from corr_pgx.diagram import Diagram, SetupError, parse_diagram, point_name
from corr_pgx.model import OTHER_SIDE, SIDES, Action, Side, Termination

SIZE: Final = 6
PIECES_PER_KIND: Final = 4
KIND_NAMES: Final = {"D": "diamond", "P": "paper", "S": "scissors"}
LETTERS: Final[dict[Side, str]] = {"red": "DPS", "blue": "dps"}
BEATS: Final = {"S": "p", "D": "s", "P": "d", "s": "P", "d": "S", "p": "D"}

POINTS: Final = tuple(point_name(file, rank) for rank in range(1, SIZE + 1) for file in range(SIZE))
_SQUARE: Final = {point: square for square, point in enumerate(POINTS)}


def distance(square: int, other: int) -> int:
    return max(abs(square % SIZE - other % SIZE), abs(square // SIZE - other // SIZE))


NEIGHBOURS: Final = tuple(
    tuple(other for other in range(SIZE * SIZE) if distance(square, other) == 1)
    for square in range(SIZE * SIZE)
)
# From a side's own edge, a search for a tower that can move nearly always ends at once.
_FROM_HOME: Final = {"red": tuple(range(len(POINTS))), "blue": tuple(reversed(range(len(POINTS))))}
_new: Final = tuple.__new__  # `play` is most of a replay, and this is twice as fast as Egalicon().
_SQUARES_OF_STEP: Final = {
    POINTS[square]: {POINTS[other]: (square, other) for other in others}
    for square, others in enumerate(NEIGHBOURS)
}
_STEPS: Final = {"move": _SQUARES_OF_STEP, "top": _SQUARES_OF_STEP}


class Egalicon(NamedTuple):
    """A position: the tower on each square, from a1 along the ranks."""

    towers: tuple[str, ...]
    side: Side
    number: int
    outcome: BoardOutcome | None = None

    @property
    def actions_left(self) -> int:
        return 1

    def play(self, action: Action) -> tuple[Action, Egalicon]:
        kind, side = action.kind, self.side
        try:
            origin, target = _STEPS[kind][action.origin][action.target]
        except KeyError:
            raise IllegalActionError(_why_no_step(action)) from None
        towers = [*self.towers]
        tower, landing, ours = towers[origin], towers[target], LETTERS[side]
        if not tower or tower[0] not in ours:
            raise IllegalActionError(self._why_not_ours(action.origin))
        capture = landing != "" and landing[0] not in ours
        if capture and BEATS[tower[-1]] != landing[-1]:
            raise IllegalActionError(_why_no_capture(action, tower, landing))
        staying, moving = (tower[:-1], tower[-1]) if kind == "top" else ("", tower)
        if capture is not action.capture or (kind == "top" and not staying):
            action = _canonical(action, capture=capture, is_top=bool(staying))
        towers[origin] = staying
        towers[target] = moving if capture else landing + moving
        other, outcome = OTHER_SIDE[side], None
        if capture and _missing_kind("".join(towers), other):
            outcome = BoardOutcome(side, Termination.CAPTURE)
        elif _is_blocked(towers, other):
            outcome = BoardOutcome(side, Termination.BLOCKED)
        number = self.number + 1 if other == "red" else self.number
        return action, _new(Egalicon, (tuple(towers), other, number, outcome))

    def end_turn(self) -> Egalicon:
        raise IllegalActionError("Egalicon has no passing: a turn is exactly one action")

    def actions(self) -> Iterator[Action]:
        if self.outcome:
            return
        towers, ours = self.towers, LETTERS[self.side]
        for origin, tower in enumerate(towers):
            if not tower or tower[0] not in ours:
                continue
            for target in NEIGHBOURS[origin]:
                landing = towers[target]
                capture = bool(landing) and landing[0] not in ours
                if capture and BEATS[tower[-1]] != landing[-1]:
                    continue
                yield Action("move", POINTS[origin], POINTS[target], capture)
                if len(tower) > 1:
                    yield Action("top", POINTS[origin], POINTS[target], capture)

    def losses(self, action: Action) -> list[PieceLoss]:
        landing = self.towers[_SQUARE[action.target]]
        if not landing or landing[0] in LETTERS[self.side]:
            return []
        pieces = ", ".join(_name(piece) for piece in landing)
        words = f"{OTHER_SIDE[self.side].title()} loses {pieces} on {action.target}"
        return [PieceLoss(action.target, landing, words)]

    def repetition_key(self) -> Hashable:
        return self.towers, self.side

    def diagram(self) -> Diagram:
        cells = {point: tower for point, tower in zip(POINTS, self.towers, strict=True) if tower}
        return Diagram(SIZE, cells, self.side, self.number)

    def describe_material(self, side: Side) -> str:
        pieces = "".join(self.towers)
        return ", ".join(f"{pieces.count(kind)} {_name(kind)}" for kind in LETTERS[side])

    @property
    def rules(self) -> Rules:
        return RULES

    def _why_not_ours(self, point: str) -> str:
        side, other = self.side.title(), OTHER_SIDE[self.side].title()
        if self.towers[_SQUARE[point]]:
            return f"{side} cannot move {point}: it is {other}'s"
        return f"{side} has no piece on {point} to move"


def _canonical(action: Action, *, capture: bool, is_top: bool) -> Action:
    if action.capture and not capture:
        raise IllegalActionError(
            f"there is nothing to capture on {action.target}: type {action._replace(capture=False)}"
        )
    return Action("top" if is_top else "move", action.origin, action.target, capture)


def _name(piece: str) -> str:
    return KIND_NAMES[piece.upper()]


def _missing_kind(pieces: str, side: Side) -> str:
    for kind in LETTERS[side]:
        if kind not in pieces:
            return kind
    return ""


def _is_blocked(towers: list[str], side: Side) -> bool:
    ours = LETTERS[side]
    for square in _FROM_HOME[side]:
        tower = towers[square]
        if tower and tower[0] in ours:
            for neighbour in NEIGHBOURS[square]:
                landing = towers[neighbour]
                if not landing or landing[0] in ours or BEATS[tower[-1]] == landing[-1]:
                    return False
    return True


def _why_no_step(action: Action) -> str:
    if not action.origin:
        return "Egalicon has no reserve: an action is a move, such as b2-c3 or T b2-c3"
    if action.kind == "push":
        return (
            f"Egalicon has no push, and a move names no piece: type {action._replace(kind='move')}"
        )
    for point in (action.origin, action.target):
        if point not in _SQUARE:
            return f"{point[:12]} is not on the board: files are a to f, ranks 1 to 6"
    if action.origin == action.target:
        return f"a move must end on a different square than {action.origin}"
    squares = distance(_SQUARE[action.origin], _SQUARE[action.target])
    return f"{action.target} is {squares} squares from {action.origin}, and a move goes only one"


def _why_no_capture(action: Action, tower: str, landing: str) -> str:
    attacker, defender = _name(tower[-1]), _name(landing[-1])
    reason = f"{attacker} on {action.origin} cannot capture {defender} on {action.target}"
    rule = f"{attacker} takes only {_name(BEATS[tower[-1]])}"
    tops = ", and only the top pieces fight" if len(tower + landing) > 2 else ""
    return f"{reason}: {'equals do not capture' if attacker == defender else rule}{tops}"


def build_position(diagram: Diagram) -> Egalicon:
    if diagram.rogue_in_reserve:
        raise SetupError("Egalicon has no Rogue")
    for point, tower in diagram.cells.items():
        if stray := tower.strip("DPSdps"):
            raise SetupError(f"{stray[0]} on {point} is no Egalicon piece: those are D, P and S")
        if not (tower.isupper() or tower.islower()):
            raise SetupError(f"the tower on {point} has two colours")
    towers = [diagram.cells.get(point, "") for point in POINTS]
    pieces = "".join(towers)
    for side in SIDES:
        if kind := _missing_kind(pieces, side):
            raise SetupError(f"{side.title()} has no {_name(kind)}, so the game is already decided")
        for kind in LETTERS[side]:
            if (count := pieces.count(kind)) > PIECES_PER_KIND:
                raise SetupError(
                    f"{side.title()} has {count} of {_name(kind)}, and owns only {PIECES_PER_KIND}"
                )
    if _is_blocked(towers, diagram.side):
        raise SetupError(f"{diagram.side.title()} cannot move, so the game is already decided")
    return Egalicon(tuple(towers), diagram.side, diagram.number)


def _complete_setup(typed: str) -> str:
    """Red's two home rows, turned round for Blue; any other text is left as it is."""
    if typed.count("/") != 1:
        return typed
    rows = typed.strip().upper()
    turned = "".join(reversed(re.findall(r"\([A-Z]*\)|.", rows)))
    return f"{turned.lower()}/6/6/{rows}"


RULES: Final = Rules(
    name="Egalicon",
    points=POINTS,
    one_action=True,
    summary="""\
Egalicon, by Tomasz Sobolewski: capture all of the other side's diamonds
(D), or all its papers (P), or all its scissors (S). Red has the capital
letters. A turn is one move, by one square in any of eight directions:
- Move a piece, or a whole tower (b2-c3); or only its top (T b2-c3).
- Land on an empty square, or on your own piece to build a tower.
- Or land on an enemy whose top piece yours beats, and capture it all.
Scissors beat paper, paper beats diamond, and diamond beats scissors.
There is no passing, and a side that cannot move loses.""",
    opening=parse_diagram("dpsspd/sdppds/6/6/SDPPDS/DPSSPD r 1", SIZE),
    build_position=build_position,
    extra_pieces={},
    opening_notice="this opening position is corr's own, and may differ from the publisher's",
    expand_setup=_complete_setup,
)
