"""The rules of Egalicon, by Tomasz Sobolewski. `egalicon.txt` states them for players.

Squares are numbered along the ranks, from a1 = 0 to f6 = 35. Each square holds a tower, which is a
string of piece letters, bottom first, with Red's in upper case. A single piece is a tower of one,
and an empty square is "". So the case tells the owner, and `tower[-1]` is the piece that fights.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Final, NamedTuple

from corr.rules.position import BoardOutcome, IllegalActionError, PieceLoss, Rules
from corr_pgx.diagram import Diagram, SetupError, parse_diagram, point_name
from corr_pgx.model import (
    OTHER_SIDE,
    SIDES,
    Action,
    ActionKind,
    Side,
    Termination,
    Turn,
    Variation,
    new_tuple,
)

SIZE: Final = 6
_PIECES_PER_KIND: Final = 4
_KIND_NAMES: Final = {"D": "diamond", "P": "paper", "S": "scissors"}
LETTERS: Final[dict[Side, str]] = {"red": "DPS", "blue": "dps"}
_OWNS: Final = {"red": str.isupper, "blue": str.islower}  # Both are false for an empty square.
BEATS: Final = {"S": "p", "D": "s", "P": "d", "s": "P", "d": "S", "p": "D"}
"""The enemy piece that each piece can capture."""

POINTS: Final = tuple(point_name(file, rank) for rank in range(1, SIZE + 1) for file in range(SIZE))
SQUARE_BY_POINT: Final = {point: square for square, point in enumerate(POINTS)}


def distance(square: int, other: int) -> int:
    """Return how many steps apart two squares are. A step may be diagonal."""
    return max(abs(square % SIZE - other % SIZE), abs(square // SIZE - other // SIZE))


NEIGHBOURS: Final = tuple(
    tuple(other for other in range(SIZE * SIZE) if distance(square, other) == 1)
    for square in range(SIZE * SIZE)
)
"""The squares one step away from each square."""

# `_STEPS[kind][origin][target]` gives the numbers of the two squares. That one look-up also checks
# that Egalicon has this kind of action, and that the points are neighbours on the board.
_SQUARES_BY_STEP: Final = {
    POINTS[square]: {POINTS[neighbour]: (square, neighbour) for neighbour in neighbours}
    for square, neighbours in enumerate(NEIGHBOURS)
}
_STEPS: Final = {"move": _SQUARES_BY_STEP, "top": _SQUARES_BY_STEP}

# A search for a tower that can move nearly always ends at once if it starts at the side's own edge.
_SQUARES_FROM_OWN_EDGE: Final = {
    "red": tuple(range(len(POINTS))),
    "blue": tuple(reversed(range(len(POINTS)))),
}


class Egalicon(NamedTuple):
    """An Egalicon position, which implements `Position`. `towers` is indexed by square."""

    towers: tuple[str, ...]
    side: Side
    number: int
    outcome: BoardOutcome | None = None

    @property
    def actions_left(self) -> int:
        return 1

    @property
    def rules(self) -> Rules:
        return RULES

    def play(self, action: Action) -> tuple[Action, Egalicon]:
        towers = [*self.towers]
        side = self.side
        action = _move_pieces(towers, side, action)
        opponent = OTHER_SIDE[side]
        outcome = None
        if action.capture and _find_missing_kind("".join(towers), opponent):
            outcome = BoardOutcome(side, Termination.CAPTURE)
        elif _is_blocked(towers, opponent):
            outcome = BoardOutcome(side, Termination.BLOCKED)
        number = self.number + 1 if opponent == "red" else self.number
        return action, new_tuple(Egalicon, (tuple(towers), opponent, number, outcome))

    def end_turn(self) -> Egalicon:
        raise IllegalActionError("Egalicon has no passing: a turn is exactly one action")

    def actions(self) -> Iterator[Action]:
        """The order is by origin, and then by target."""
        if self.outcome:
            return
        towers = self.towers
        is_own = _OWNS[self.side]
        for origin, tower in enumerate(towers):
            if not tower or not is_own(tower):
                continue
            prey = BEATS[tower[-1]]
            for target, moves, captures in list_steps(origin, len(tower) > 1):
                occupant = towers[target]
                if not occupant or is_own(occupant):
                    yield from moves
                elif occupant[-1] == prey:
                    yield from captures

    def losses(self, action: Action) -> list[PieceLoss]:
        occupant = self.towers[SQUARE_BY_POINT[action.target]]
        if not occupant or _OWNS[self.side](occupant):
            return []
        pieces = ", ".join(_name_piece(piece) for piece in occupant)
        description = f"{OTHER_SIDE[self.side].title()} loses {pieces} on {action.target}"
        return [PieceLoss(action.target, occupant, description)]

    def repetition_key(self) -> Hashable:
        return self.towers, self.side

    def diagram(self) -> Diagram:
        cells = {point: tower for point, tower in zip(POINTS, self.towers, strict=True) if tower}
        return Diagram(SIZE, cells, self.side, self.number)

    def describe_material(self, side: Side) -> str:
        pieces = "".join(self.towers)
        return ", ".join(f"{pieces.count(kind)} {_name_piece(kind)}" for kind in LETTERS[side])


def _move_pieces(towers: list[str], side: Side, action: Action) -> Action:
    """Play an action in `towers`, and return its canonical form. Raises `IllegalActionError`."""
    kind, origin_point, target_point, is_marked_capture = action
    try:
        origin, target = _STEPS[kind][origin_point][target_point]
    except KeyError:
        raise IllegalActionError(_explain_impossible_step(action)) from None

    tower = towers[origin]
    occupant = towers[target]
    is_own = _OWNS[side]
    if not is_own(tower):
        raise IllegalActionError(_explain_wrong_origin(side, origin_point, tower))
    capture = occupant != "" and not is_own(occupant)
    if capture and BEATS[tower[-1]] != occupant[-1]:
        raise IllegalActionError(_explain_failed_capture(action, tower, occupant))

    if kind == "top":
        staying = tower[:-1]
        moving = tower[-1]
    else:
        staying = ""
        moving = tower
    if capture is not is_marked_capture or (kind == "top" and not staying):
        action = _canonicalize(action, capture=capture, splits_tower=bool(staying))
    towers[origin] = staying
    towers[target] = moving if capture else occupant + moving
    return action


def play_ordinary_turns(position: Egalicon, turns: Iterable[Turn]) -> list[Egalicon]:
    """Return the position after each turn, until one is unusual, illegal or may decide the game.

    A side that makes a legal move was not blocked, so nothing here searches for one. The last
    position reached has no such proof, and is left to `play`.
    """
    if position.outcome:
        return []
    towers = [*position.towers]
    side = position.side
    number = position.number
    positions = []
    with suppress(IllegalActionError):
        for turn in turns:
            actions = turn.actions
            if turn.number != number or turn.side != side or len(actions) != 1:
                break
            if turn.notes and Variation in map(type, turn.notes):
                break
            action = actions[0]
            if _move_pieces(towers, side, action) is not action:
                break
            side = OTHER_SIDE[side]
            if action.capture and _find_missing_kind("".join(towers), side):
                break
            if side == "red":
                number += 1
            positions.append(new_tuple(Egalicon, (tuple(towers), side, number, None)))
    return positions[:-1]


@cache
def list_steps(origin: int, is_tall: bool) -> list[tuple[int, list[Action], list[Action]]]:
    """Return each neighbour of a square, with the actions that go there and that capture there."""
    kinds: list[ActionKind] = ["move", "top"] if is_tall else ["move"]
    steps = []
    for target in NEIGHBOURS[origin]:
        moves = [Action(kind, POINTS[origin], POINTS[target]) for kind in kinds]
        steps.append((target, moves, [move._replace(capture=True) for move in moves]))
    return steps


def _canonicalize(action: Action, *, capture: bool, splits_tower: bool) -> Action:
    """Add a missing `x`, and drop the `T` of a single piece. An `x` for no capture is illegal."""
    if action.capture and not capture:
        raise IllegalActionError(
            f"there is nothing to capture on {action.target}: type {action._replace(capture=False)}"
        )
    return Action("top" if splits_tower else "move", action.origin, action.target, capture)


def _find_missing_kind(pieces: str, side: Side) -> str | None:
    for kind in LETTERS[side]:
        if kind not in pieces:
            return kind
    return None


def _is_blocked(towers: list[str], side: Side) -> bool:
    is_own = _OWNS[side]
    for square in _SQUARES_FROM_OWN_EDGE[side]:
        tower = towers[square]
        if tower and is_own(tower):
            for neighbour in NEIGHBOURS[square]:
                occupant = towers[neighbour]
                if not occupant or is_own(occupant) or BEATS[tower[-1]] == occupant[-1]:
                    return False
    return True


def _name_piece(piece: str) -> str:
    return _KIND_NAMES[piece.upper()]


def _explain_impossible_step(action: Action) -> str:
    """Explain an action that is illegal in every position."""
    if not action.origin:
        return "Egalicon has no reserve: an action is a move, such as b2-c3 or T b2-c3"
    if action.kind == "push":
        move = action._replace(kind="move")
        return f"Egalicon has no push, and a move names no piece: type {move}"
    for point in (action.origin, action.target):
        if point not in SQUARE_BY_POINT:
            return f"{point[:12]} is not on the board: files are a to f, ranks 1 to 6"
    if action.origin == action.target:
        return f"a move must end on a different square than {action.origin}"
    squares = distance(SQUARE_BY_POINT[action.origin], SQUARE_BY_POINT[action.target])
    return f"{action.target} is {squares} squares from {action.origin}, and a move goes only one"


def _explain_wrong_origin(side: Side, point: str, tower: str) -> str:
    if tower:
        return f"{side.title()} cannot move {point}: it is {OTHER_SIDE[side].title()}'s"
    return f"{side.title()} has no piece on {point} to move"


def _explain_failed_capture(action: Action, tower: str, occupant: str) -> str:
    attacker = _name_piece(tower[-1])
    defender = _name_piece(occupant[-1])
    if attacker == defender:
        rule = "equals do not capture"
    else:
        rule = f"{attacker} takes only {_name_piece(BEATS[tower[-1]])}"
    if len(tower) > 1 or len(occupant) > 1:
        rule += ", and only the top pieces fight"
    return f"{attacker} on {action.origin} cannot capture {defender} on {action.target}: {rule}"


def build_position(diagram: Diagram) -> Egalicon:
    if diagram.rogue_in_reserve:
        raise SetupError("Egalicon has no Rogue")
    for point, tower in diagram.cells.items():
        if stray := tower.strip("DPSdps"):
            raise SetupError(f"{stray[0]} on {point} is no Egalicon piece: those are D, P and S")
        if not (tower.isupper() or tower.islower()):
            raise SetupError(f"the tower on {point} has two colours")
    towers = [diagram.cells.get(point, "") for point in POINTS]
    for side in SIDES:
        _check_material("".join(towers), side)
    if _is_blocked(towers, diagram.side):
        raise SetupError(f"{diagram.side.title()} cannot move, so the game is already decided")
    return Egalicon(tuple(towers), diagram.side, diagram.number)


def _check_material(pieces: str, side: Side) -> None:
    name = side.title()
    if missing := _find_missing_kind(pieces, side):
        raise SetupError(f"{name} has no {_name_piece(missing)}, so the game is already decided")
    for kind in LETTERS[side]:
        count = pieces.count(kind)
        if count > _PIECES_PER_KIND:
            raise SetupError(
                f"{name} has {count} of {_name_piece(kind)}, and owns only {_PIECES_PER_KIND}"
            )


def _expand_setup(text: str) -> str:
    """Expand Red's two home ranks to a whole board, on which Blue has the same turned round.

    Return any other text unchanged.
    """
    if text.count("/") != 1:
        return text
    red_ranks = text.strip().upper()
    # A tower such as (DPS) counts as one cell, so that its own order is not reversed.
    cells = re.findall(r"\([A-Z]*\)|.", red_ranks)
    blue_ranks = "".join(reversed(cells)).lower()
    return f"{blue_ranks}/6/6/{red_ranks}"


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
    expand_setup=_expand_setup,
)
