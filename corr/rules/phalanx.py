"""Phalanx, by Alec Troemel, with the Monument and the Rogue.

A set of points is an integer with a bit for each. A rank is ten bits wide, one more than the
board, so a shift to the side never wraps into the next rank. A side's *friends* are its
hoplites and, on its own turn, the Rogue.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import Final, NamedTuple

from corr.rules.position import BoardOutcome, IllegalActionError, PieceLoss, Rules
from corr_pgx.diagram import Diagram, SetupError, parse_diagram, point_name
from corr_pgx.model import OTHER_SIDE, Action, ActionKind, Side, Termination

SIZE: Final = 9
HOPLITES: Final = 9
CORNERS: Final = ("a1", "a9", "i1", "i9")
GOAL_POINTS: Final[dict[Side, tuple[str, str]]] = {"red": ("h9", "i8"), "blue": ("a2", "b1")}

RANK_WIDTH: Final = SIZE + 1
BIT: Final = {
    point: 1 << (rank - 1) * RANK_WIDTH + file
    for rank in range(1, SIZE + 1)
    for file in range(SIZE)
    if (point := point_name(file, rank)) not in CORNERS
}
POINT_BY_BIT: Final = {bit: point for point, bit in BIT.items()}
BOARD: Final = sum(POINT_BY_BIT)
GOALS: Final = {side: BIT[first] | BIT[second] for side, (first, second) in GOAL_POINTS.items()}
_STEPS: Final = (1, -1, RANK_WIDTH, -RANK_WIDTH)


def adjacent_bits(points: int) -> int:
    """Whatever touches one of `points`. It may reach off the board."""
    return points << 1 | points >> 1 | points << RANK_WIDTH | points >> RANK_WIDTH


def iter_bits(points: int) -> Iterator[int]:
    while points:
        yield (lowest := points & -points)
        points ^= lowest


def connected_group(piece: int, pieces: int) -> int:
    while (grown := piece | adjacent_bits(piece) & pieces) != piece:
        piece = grown
    return piece


def _slide(points: int, step: int) -> int:
    return (points << step if step > 0 else points >> -step) & BOARD


def _shove(pieces: int, moving: int, step: int) -> int:
    return pieces & ~moving | _slide(pieces & moving, step)


def _line(start: int, step: int, pieces: int) -> tuple[int, int]:
    """The unbroken line of `pieces` from `start`, and the point behind it (0 off the board)."""
    line = 0
    while start & pieces:
        line |= start
        start = _slide(start, step)
    return line, start


_Step = tuple[Action, int, int, int]
"""The canonical action; and own, enemy and Rogue after it, but before anything dies."""

_new: Final = tuple.__new__  # `play` is most of a replay, and this is twice as fast as Phalanx().
_TOUCHING: Final = {point: adjacent_bits(bit) & BOARD for point, bit in BIT.items()}


class Phalanx(NamedTuple):
    """A position. `own` is the hoplites of the side on turn, and `enemy` the other side's."""

    own: int
    enemy: int
    rogue: int
    monument: int
    has_rogue: bool
    side: Side
    number: int
    actions_left: int
    outcome: BoardOutcome | None = None

    def play(self, action: Action) -> tuple[Action, Phalanx]:
        own, enemy, old_rogue, monument, has_rogue, side, number, left, outcome = self
        kind = action.kind
        try:
            action, own, enemy, rogue = _CARRY_OUT[kind](self, action, own, enemy, old_rogue)
        except KeyError as no_bit:
            raise IllegalActionError(_why_off_the_board(*no_bit.args)) from None
        # A hoplite is left alone only when a neighbour goes, or the Rogue changes sides.
        if action.origin:
            own &= adjacent_bits(own | rogue)
        if has_rogue or kind == "push":
            enemy &= adjacent_bits(enemy)
        if own & GOALS[side] or has_rogue or kind == "push":
            outcome = _judge(own | rogue & ~old_rogue, enemy, side)
        if left == 1 or outcome:
            return action, self._hand_over(own, enemy, rogue, outcome)
        return action, _new(
            Phalanx, (own, enemy, rogue, monument, has_rogue, side, number, left - 1, None)
        )

    def end_turn(self) -> Phalanx:
        return self._hand_over(self.own, self.enemy, self.rogue, None)

    def actions(self) -> Iterator[Action]:
        if self.outcome:
            return
        friends = self.own | self.rogue
        empty = BOARD & ~(friends | self.enemy | self.monument)
        grouped = friends & adjacent_bits(friends)
        beside = [POINT_BY_BIT[bit] for bit in iter_bits(adjacent_bits(grouped) & empty)]
        if self.own.bit_count() < HOPLITES:
            yield from (Action("reinforce", "", target) for target in beside)
        if self.has_rogue and not self.rogue:
            yield from (Action("rogue", "", target) for target in beside)
        while grouped:
            phalanx = connected_group(grouped & -grouped, grouped)
            grouped ^= phalanx
            for piece in iter_bits(phalanx):
                for target in iter_bits(adjacent_bits(phalanx ^ piece) & empty):
                    yield Action("move", POINT_BY_BIT[piece], POINT_BY_BIT[target])
        yield from self.pushes()

    def pushes(self) -> Iterator[Action]:
        friends = self.own | self.rogue
        for step in _STEPS:
            for front in iter_bits(friends & _slide(friends, step) & _slide(self.enemy, -step)):
                ours, theirs, behind = self._facing_lines(front, step)
                longer = ours.bit_count() > (theirs & self.enemy).bit_count()
                if longer and not behind & (self.own | self.monument):
                    yield Action("push", POINT_BY_BIT[front], POINT_BY_BIT[_slide(front, step)])

    def losses(self, action: Action) -> list[PieceLoss]:
        action, own, enemy, rogue = _CARRY_OUT[action.kind](
            self, action, self.own, self.enemy, self.rogue
        )
        after = self.play(action)[1]
        alive = after.own | after.enemy
        lost = [
            PieceLoss(
                POINT_BY_BIT[bit],
                side[0].upper(),
                f"{side.title()}'s {POINT_BY_BIT[bit]} dies alone",
            )
            for side, hoplites in ((self.side, own), (OTHER_SIDE[self.side], enemy))
            for bit in iter_bits(hoplites & ~alive)
        ]
        rogue_fell = bool(self.rogue and not rogue)
        if rogue_fell or enemy.bit_count() < self.enemy.bit_count():
            step = _direction(action)
            _, theirs, _ = self._facing_lines(BIT[action.origin], step)
            edge = POINT_BY_BIT[theirs & ~_slide(theirs, -step)]
            victim = "the Rogue" if rogue_fell else f"{OTHER_SIDE[self.side].title()}'s hoplite"
            letter = self.diagram().cells[edge]
            beyond = (0, step // RANK_WIDTH) if abs(step) == RANK_WIDTH else (step, 0)
            words = f"{victim} is pushed off the board at {edge}"
            lost.insert(0, PieceLoss(edge, letter, words, beyond))
        return lost

    def repetition_key(self) -> Hashable:
        return self.own, self.enemy, self.rogue, self.side

    def diagram(self) -> Diagram:
        own, enemy = "RB" if self.side == "red" else "BR"
        layers = ((own, self.own), (enemy, self.enemy), ("O", self.rogue), ("M", self.monument))
        cells = {
            POINT_BY_BIT[bit]: letter for letter, points in layers for bit in iter_bits(points)
        }
        return Diagram(SIZE, cells, self.side, self.number, self.has_rogue and not self.rogue)

    def describe_material(self, side: Side) -> str:
        count = (self.own if side == self.side else self.enemy).bit_count()
        return f"{count} on board, {HOPLITES - count} in reserve"

    @property
    def rules(self) -> Rules:
        return RULES

    def _hand_over(self, own: int, enemy: int, rogue: int, outcome: BoardOutcome | None) -> Phalanx:
        side = OTHER_SIDE[self.side]
        number = self.number + (side == "red")
        left = _allowance(side, number)
        return _new(
            Phalanx, (enemy, own, rogue, self.monument, self.has_rogue, side, number, left, outcome)
        )

    def _reinforce(self, action: Action, own: int, enemy: int, rogue: int) -> _Step:
        kind, point = action.kind, action.target
        if kind == "rogue" and (rogue or not self.has_rogue):
            raise IllegalActionError(self._why_no_rogue(point))
        target, friends = BIT[point], own | rogue
        if target & (friends | enemy | self.monument):
            raise IllegalActionError(f"{point} is taken by {self._occupant(target)}")
        if kind == "reinforce" and own.bit_count() == HOPLITES:
            raise IllegalActionError(
                f"{self.side.title()}'s reserve is empty: all {HOPLITES} hoplites are on the board"
            )
        # On its own turn every hoplite is in a phalanx. Only the Rogue can stand alone.
        touching = _TOUCHING[point]
        if not (touching & own or touching & rogue & adjacent_bits(own)):
            raise IllegalActionError(self._why_apart(point))
        if kind == "rogue":
            return action, own, enemy, target
        return action, own | target, enemy, rogue

    def _move(self, action: Action, own: int, enemy: int, rogue: int) -> _Step:
        start, end = action.origin, action.target
        if action.capture or action.kind == "top":
            raise IllegalActionError(_why_foreign(action))
        origin, target, friends = BIT[start], BIT[end], own | rogue
        if not origin & friends:
            raise IllegalActionError(self._why_not_ours(start, "move"))
        if target & (friends | enemy | self.monument):
            raise IllegalActionError(self._why_taken(action))
        # Spread through the phalanx from the target's side, only until that arrives at the origin.
        beside_origin, reached = _TOUCHING[start], _TOUCHING[end] & (friends ^ origin)
        while not reached & beside_origin:
            grown = reached | adjacent_bits(reached) & friends
            if grown == reached:
                raise IllegalActionError(self._why_out_of_reach(action))
            reached = grown
        if origin == rogue:
            return action, own, enemy, target
        return action, own ^ origin | target, enemy, rogue

    def _push(self, action: Action, own: int, enemy: int, rogue: int) -> _Step:
        if action.capture:
            raise IllegalActionError(_why_foreign(action))
        origin, target = BIT[action.origin], BIT[action.target]
        if not origin & (own | rogue):
            raise IllegalActionError(self._why_not_ours(action.origin, "push with"))
        step = _direction(action)
        _, contact = _line(origin, step, own | rogue)
        front = _slide(contact, -step)
        if not contact & enemy:
            ahead = self._occupant(contact) if contact else "the edge of the board"
            raise IllegalActionError(
                f"a push starts against an enemy hoplite, "
                f"and the line from {action.origin} towards {action.target} faces {ahead}"
            )
        if (origin, target) != (front, contact):
            action = Action("push", POINT_BY_BIT[front], POINT_BY_BIT[contact])
        ours, theirs, behind = self._facing_lines(front, step)
        pushing, resisting = ours.bit_count(), (theirs & enemy).bit_count()
        if pushing <= resisting:
            cause = f"{pushing} against {resisting}, and the pushing line must be longer"
            raise IllegalActionError(self._cannot_push(action, cause))
        if behind & (own | self.monument):
            cause = f"{self._occupant(behind)} on {POINT_BY_BIT[behind]} blocks it from behind"
            raise IllegalActionError(self._cannot_push(action, cause))
        moving = ours | theirs
        return (
            action,
            _shove(own, moving, step),
            _shove(enemy, moving, step),
            _shove(rogue, moving, step),
        )

    def _facing_lines(self, front: int, step: int) -> tuple[int, int, int]:
        """The pushing line, the line that it pushes, and the point behind that one."""
        ours, _ = _line(front, -step, self.own | self.rogue)
        return ours, *_line(_slide(front, step), step, self.enemy | self.rogue)

    def _occupant(self, point: int) -> str:
        if point & (self.own | self.enemy):
            return f"a {(self.side if point & self.own else OTHER_SIDE[self.side]).title()} hoplite"
        if point & (self.rogue | self.monument):
            return "the Rogue" if point & self.rogue else "the Monument"
        return "an empty point"

    def _cannot_push(self, push: Action, cause: str) -> str:
        return f"{self.side.title()} cannot push at {push.origin}-{push.target}: {cause}"

    def _why_not_ours(self, point: str, verb: str) -> str:
        if BIT[point] & (self.enemy | self.monument):
            return f"{self.side.title()} cannot {verb} {point}: it is {self._occupant(BIT[point])}"
        return f"{self.side.title()} has no piece on {point} to {verb}"

    def _why_taken(self, move: Action) -> str:
        if move.origin == move.target:
            return f"a move must end on a different point than {move.origin}"
        reason = f"{move.target} is taken by {self._occupant(BIT[move.target])}"
        in_line = move.origin[0] == move.target[0] or move.origin[1] == move.target[1]
        if BIT[move.target] & self.enemy and in_line:
            return f"{reason}: to push it, type P {move}"
        return f"{reason}, and a move ends on an empty point"

    def _why_apart(self, point: str) -> str:
        reason = f"{point} touches no {self.side.title()} phalanx"
        if _TOUCHING[point] & self.rogue:
            return f"{reason}: the Rogue alone is not one"
        if _diagonals(point) & self.own:
            return f"{reason}: diagonals do not count"
        return f"{reason}: a reinforcement goes beside a group of two or more of your pieces"

    def _why_no_rogue(self, point: str) -> str:
        if not self.rogue:
            return f"this game has no Rogue: to reinforce, type R {point}"
        place = POINT_BY_BIT[self.rogue]
        return f"the Rogue is on {place}, not in reserve: to move it, type {place}-{point}"

    def _why_out_of_reach(self, move: Action) -> str:
        phalanx = connected_group(BIT[move.origin], self.own | self.rogue)
        if phalanx == BIT[move.origin]:
            return f"the Rogue on {move.origin} stands alone, and only a phalanx's members can move"
        reason = f"{move.target} touches no other member of the phalanx of {move.origin}"
        if _TOUCHING[move.target] & (self.own | self.rogue) & ~phalanx:
            return f"{reason}: a piece cannot jump to another group"
        if _TOUCHING[move.target] & BIT[move.origin]:
            return f"{reason}: the piece that is lifted does not count"
        if _diagonals(move.target) & phalanx:
            return f"{reason}: diagonals do not count"
        return f"{reason}: a piece moves to the edge of its own group"


_CARRY_OUT: Final[dict[ActionKind, Callable[[Phalanx, Action, int, int, int], _Step]]] = {
    "reinforce": Phalanx._reinforce,
    "rogue": Phalanx._reinforce,
    "move": Phalanx._move,
    "top": Phalanx._move,
    "push": Phalanx._push,
}


def _why_off_the_board(point: str) -> str:
    extent = "the corners are missing" if point in CORNERS else "files are a to i, ranks 1 to 9"
    return f"{point[:12]} is not on the board: {extent}"


def _why_foreign(action: Action) -> str:
    plain = action._replace(kind="push" if action.kind == "push" else "move", capture=False)
    if action.capture:
        return f"Phalanx has no x, as hoplites die by being pushed or left alone: type {plain}"
    return f"Phalanx has no towers, so no T: type {plain}"


def _diagonals(point: str) -> int:
    column = BIT[point] << RANK_WIDTH | BIT[point] >> RANK_WIDTH
    return column << 1 | column >> 1


def _direction(push: Action) -> int:
    same_file, same_rank = push.origin[0] == push.target[0], push.origin[1] == push.target[1]
    if same_file == same_rank:
        raise IllegalActionError(
            f"a push goes along a rank or a file, and {push.origin}-{push.target} does not"
        )
    step = RANK_WIDTH if same_file else 1
    return step if push.target > push.origin else -step


def _allowance(side: Side, number: int) -> int:
    return 4 if number == 1 and side == "blue" else 3


def _judge(scorers: int, enemy: int, side: Side) -> BoardOutcome | None:
    """`scorers` is the acting side's hoplites, with the Rogue if the action displaced it."""
    if scorers & GOALS[side]:
        return BoardOutcome(side, Termination.GOAL)
    if enemy & GOALS[OTHER_SIDE[side]]:
        return BoardOutcome(OTHER_SIDE[side], Termination.GOAL)
    # The side that acts is never wiped out: every action leaves one of its hoplites a neighbour.
    return None if enemy else BoardOutcome(side, Termination.ELIMINATION)


def build_position(diagram: Diagram) -> Phalanx:
    pieces = dict.fromkeys("RBOM", 0)
    for point, letter in diagram.cells.items():
        if letter not in pieces:
            raise SetupError(
                f"{letter[:12]} on {point} is no Phalanx piece: those are R, B, O and M"
            )
        if point not in BIT:
            raise SetupError(f"{point} is a missing corner, and nothing can stand on it")
        pieces[letter] |= BIT[point]
    red, blue, rogue, monument = pieces.values()
    if rogue.bit_count() + diagram.rogue_in_reserve > 1:
        raise SetupError("there is only one Rogue")
    if monument.bit_count() > 1:
        raise SetupError("there is only one Monument")
    _check_hoplites("red", red, rogue)
    _check_hoplites("blue", blue, rogue)
    side, number = diagram.side, diagram.number
    own, enemy = (red, blue) if side == "red" else (blue, red)
    has_rogue = bool(rogue) or diagram.rogue_in_reserve
    return Phalanx(own, enemy, rogue, monument, has_rogue, side, number, _allowance(side, number))


def _check_hoplites(side: Side, hoplites: int, rogue: int) -> None:
    name = side.title()
    if hoplites.bit_count() > HOPLITES:
        raise SetupError(f"{name} has {hoplites.bit_count()} hoplites, and owns only {HOPLITES}")
    if not hoplites:
        raise SetupError(f"{name} has no hoplite, so the game is already decided")
    if alone := hoplites & ~adjacent_bits(hoplites | rogue):
        point = POINT_BY_BIT[next(iter_bits(alone))]
        raise SetupError(f"{name}'s hoplite on {point} touches neither its own side nor the Rogue")
    if hoplites & GOALS[side]:
        raise SetupError(f"{name} stands on a goal, so the game is already decided")


RULES: Final = Rules(
    name="Phalanx",
    points=tuple(BIT),
    one_action=False,
    summary="""\
Phalanx, by Alec Troemel: get one of your hoplites to one of your goals,
or leave the other side none. Points touch only along ranks and files.
A phalanx is two or more of your pieces that touch. A turn is up to
three actions (four in Blue's first turn), or "pass". An action is:
- Reinforce: add a hoplite from your reserve beside a phalanx (R c4).
- Move: lift a piece, and put it beside the rest of its phalanx (b2-d3).
- Push: your line shoves a shorter enemy line by one point (P c3-c4).
A hoplite dies when it is pushed off the board, or touches none of its
own side. It then goes back to its owner's reserve.""",
    opening=parse_diagram("9/6BB1/6BB1/9/9/9/1RR6/1RR6/9 r 1", SIZE),
    build_position=build_position,
    extra_pieces={"Monument": "M", "Rogue": "O"},
)
