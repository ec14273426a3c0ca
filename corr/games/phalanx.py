"""Phalanx, by Alec Troemel, with the Monument and the Rogue.

A set of points is an integer with a bit for each. A rank is ten bits wide, one more than the
board, so a shift to the side never wraps into the next rank. A side's *friends* are its
hoplites and, on its own turn, the Rogue.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Final, NamedTuple

from corr.games.position import IllegalActionError, Loss, Outcome, Rules
from notation.model import OTHER, Action, Side
from notation.positions import Diagram, SetupError, point_name, read_diagram

SIZE: Final = 9
HOPLITES: Final = 9
CORNERS: Final = ("a1", "a9", "i1", "i9")
GOAL_POINTS: Final[dict[Side, tuple[str, str]]] = {"red": ("h9", "i8"), "blue": ("a2", "b1")}

RANK: Final = SIZE + 1
BIT: Final = {
    point: 1 << (rank - 1) * RANK + file
    for rank in range(1, SIZE + 1)
    for file in range(SIZE)
    if (point := point_name(file, rank)) not in CORNERS
}
POINT: Final = {bit: point for point, bit in BIT.items()}
BOARD: Final = sum(POINT)
GOALS: Final = {side: BIT[first] | BIT[second] for side, (first, second) in GOAL_POINTS.items()}
_ANY_GOAL: Final = GOALS["red"] | GOALS["blue"]
_STEPS: Final = (1, -1, RANK, -RANK)


def around(points: int) -> int:
    """Whatever touches one of `points`. It may reach off the board."""
    return points << 1 | points >> 1 | points << RANK | points >> RANK


def each(points: int) -> Iterator[int]:
    while points:
        yield (lowest := points & -points)
        points ^= lowest


def group_of(piece: int, pieces: int) -> int:
    while (grown := piece | around(piece) & pieces) != piece:
        piece = grown
    return piece


def _slide(points: int, step: int) -> int:
    return (points << step if step > 0 else points >> -step) & BOARD


def _line(start: int, step: int, pieces: int) -> tuple[int, int]:
    """The unbroken line of `pieces` from `start`, and the point behind it (0 off the board)."""
    line = 0
    while start & pieces:
        line |= start
        start = _slide(start, step)
    return line, start


_TOUCHING: Final = {point: around(bit) & BOARD for point, bit in BIT.items()}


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
    outcome: Outcome | None = None

    def play(self, action: Action) -> tuple[Action, Phalanx]:
        action, own, enemy, rogue = self._carry_out(action)
        own &= around(own | rogue)
        enemy &= around(enemy)
        _, _, old_rogue, monument, has_rogue, side, number, left, outcome = self
        if (own | enemy | rogue) & _ANY_GOAL or not enemy:
            outcome = _judge(own | rogue & ~old_rogue, enemy, side)
        if left > 1 and not outcome:
            return action, Phalanx(own, enemy, rogue, monument, has_rogue, side, number, left - 1)
        return action, self._hand_over(own, enemy, rogue, outcome)

    def end_turn(self) -> Phalanx:
        return self._hand_over(self.own, self.enemy, self.rogue, None)

    def actions(self) -> Iterator[Action]:
        if self.outcome:
            return
        friends = self.own | self.rogue
        empty = BOARD & ~(friends | self.enemy | self.monument)
        grouped = friends & around(friends)
        beside = [POINT[bit] for bit in each(around(grouped) & empty)]
        if self.own.bit_count() < HOPLITES:
            yield from (Action("reinforce", "", target) for target in beside)
        if self.has_rogue and not self.rogue:
            yield from (Action("rogue", "", target) for target in beside)
        while grouped:
            phalanx = group_of(grouped & -grouped, grouped)
            grouped ^= phalanx
            for piece in each(phalanx):
                for target in each(around(phalanx ^ piece) & empty):
                    yield Action("move", POINT[piece], POINT[target])
        yield from self.pushes()

    def pushes(self) -> Iterator[Action]:
        friends = self.own | self.rogue
        for step in _STEPS:
            for front in each(friends & _slide(friends, step) & _slide(self.enemy, -step)):
                ours, theirs, behind = self._facing_lines(front, step)
                longer = ours.bit_count() > (theirs & self.enemy).bit_count()
                if longer and not behind & (self.own | self.monument):
                    yield Action("push", POINT[front], POINT[_slide(front, step)])

    def losses(self, action: Action) -> list[Loss]:
        action, own, enemy, rogue = self._carry_out(action)
        after = self.play(action)[1]
        alive = after.own | after.enemy
        lost = [
            Loss(POINT[bit], side[0].upper(), f"{side.title()}'s {POINT[bit]} dies alone")
            for side, hoplites in ((self.side, own), (OTHER[self.side], enemy))
            for bit in each(hoplites & ~alive)
        ]
        rogue_fell = bool(self.rogue and not rogue)
        if rogue_fell or enemy.bit_count() < self.enemy.bit_count():
            step = _direction(action)
            _, theirs, _ = self._facing_lines(BIT[action.origin], step)
            edge = POINT[theirs & ~_slide(theirs, -step)]
            victim = "the Rogue" if rogue_fell else f"{OTHER[self.side].title()}'s hoplite"
            letter = self.diagram().cells[edge]
            lost.insert(0, Loss(edge, letter, f"{victim} is pushed off the board at {edge}"))
        return lost

    def arrangement(self) -> Hashable:
        return self.own, self.enemy, self.rogue, self.side

    def diagram(self) -> Diagram:
        own, enemy = "RB" if self.side == "red" else "BR"
        layers = ((own, self.own), (enemy, self.enemy), ("O", self.rogue), ("M", self.monument))
        cells = {POINT[bit]: letter for letter, points in layers for bit in each(points)}
        return Diagram(SIZE, cells, self.side, self.number, self.has_rogue and not self.rogue)

    def _hand_over(self, own: int, enemy: int, rogue: int, outcome: Outcome | None) -> Phalanx:
        side, number = OTHER[self.side], self.number + (self.side == "blue")
        left = _allowance(side, number)
        return Phalanx(
            enemy, own, rogue, self.monument, self.has_rogue, side, number, left, outcome
        )

    def _carry_out(self, action: Action) -> tuple[Action, int, int, int]:
        """The canonical action, and own, enemy and Rogue after it but before anything dies."""
        kind, _, _, capture = action
        if capture:
            raise IllegalActionError(
                f"Phalanx has no x: hoplites die by being pushed or left alone. "
                f"Type {action._replace(capture=False)}"
            )
        if kind == "move":
            return self._move(action)
        if kind == "push":
            return self._push(action)
        if kind == "top":
            raise IllegalActionError(
                f"Phalanx has no towers, so no T: type {action._replace(kind='move')}"
            )
        return self._reinforce(action)

    def _reinforce(self, action: Action) -> tuple[Action, int, int, int]:
        own, enemy, rogue = self[:3]
        point = action.target
        if action.kind == "rogue" and not self.has_rogue:
            raise IllegalActionError(f"this game has no Rogue: to reinforce, type R {point}")
        if action.kind == "rogue" and rogue:
            raise IllegalActionError(
                f"the Rogue is on {POINT[rogue]}, not in reserve: "
                f"to move it, type {POINT[rogue]}-{point}"
            )
        target = _bit(point)
        if target & (own | enemy | rogue | self.monument):
            raise IllegalActionError(f"{point} is taken by {self._occupant(target)}")
        if action.kind == "reinforce" and own.bit_count() == HOPLITES:
            raise IllegalActionError(
                f"{self.side.title()}'s reserve is empty: all {HOPLITES} hoplites are on the board"
            )
        friends = own | rogue
        if not _TOUCHING[point] & friends & around(friends):
            raise IllegalActionError(self._why_apart(point))
        if action.kind == "rogue":
            return action, own, enemy, target
        return action, own | target, enemy, rogue

    def _move(self, action: Action) -> tuple[Action, int, int, int]:
        own, enemy, rogue = self[:3]
        _, start, end, _ = action
        origin, target = _bit(start), _bit(end)
        friends = own | rogue
        if not origin & friends:
            raise IllegalActionError(self._why_not_ours(start, "move"))
        if target & (friends | enemy | self.monument):
            raise IllegalActionError(self._why_taken(action))
        # Spread through the phalanx only until it arrives beside the target.
        beside, reached = _TOUCHING[end] & ~origin, _TOUCHING[start] & friends
        while not reached & beside:
            grown = reached | around(reached) & friends
            if grown == reached:
                raise IllegalActionError(self._why_out_of_reach(action, reached))
            reached = grown
        if origin == rogue:
            return action, own, enemy, target
        return action, own ^ origin | target, enemy, rogue

    def _push(self, action: Action) -> tuple[Action, int, int, int]:
        own, enemy, rogue = self[:3]
        origin = _bit(action.origin)
        _bit(action.target)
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
        action = Action("push", POINT[front], POINT[contact])
        ours, theirs, behind = self._facing_lines(front, step)
        pushing, resisting = ours.bit_count(), (theirs & enemy).bit_count()
        if pushing <= resisting:
            cause = f"{pushing} against {resisting}, and the pushing line must be longer"
            raise IllegalActionError(self._cannot_push(action, cause))
        if behind & (own | self.monument):
            cause = f"{self._occupant(behind)} on {POINT[behind]} blocks it from behind"
            raise IllegalActionError(self._cannot_push(action, cause))
        moving = ours | theirs
        own, enemy, rogue = (p & ~moving | _slide(p & moving, step) for p in (own, enemy, rogue))
        return action, own, enemy, rogue

    def _facing_lines(self, front: int, step: int) -> tuple[int, int, int]:
        """The pushing line, the line that it pushes, and the point behind that one."""
        ours, _ = _line(front, -step, self.own | self.rogue)
        return ours, *_line(_slide(front, step), step, self.enemy | self.rogue)

    def _occupant(self, point: int) -> str:
        if point & (self.own | self.enemy):
            return f"a {(self.side if point & self.own else OTHER[self.side]).title()} hoplite"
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

    def _why_out_of_reach(self, move: Action, phalanx: int) -> str:
        if not phalanx:
            return f"the Rogue on {move.origin} stands alone, and only a phalanx's members can move"
        reason = f"{move.target} touches no other member of the phalanx of {move.origin}"
        if _TOUCHING[move.target] & (self.own | self.rogue) & ~phalanx:
            return f"{reason}: a piece cannot jump to another group"
        if _TOUCHING[move.target] & BIT[move.origin]:
            return f"{reason}: the piece that is lifted does not count"
        if _diagonals(move.target) & phalanx:
            return f"{reason}: diagonals do not count"
        return f"{reason}: a piece moves to the edge of its own group"


def _bit(point: str) -> int:
    try:
        return BIT[point]
    except KeyError:
        extent = "the corners are missing" if point in CORNERS else "files are a to i, ranks 1 to 9"
        raise IllegalActionError(f"{point[:12]} is not on the board: {extent}") from None


def _diagonals(point: str) -> int:
    column = BIT[point] << RANK | BIT[point] >> RANK
    return column << 1 | column >> 1


def _direction(push: Action) -> int:
    same_file, same_rank = push.origin[0] == push.target[0], push.origin[1] == push.target[1]
    if same_file == same_rank:
        raise IllegalActionError(
            f"a push goes along a rank or a file, and {push.origin}-{push.target} does not"
        )
    step = RANK if same_file else 1
    return step if push.target > push.origin else -step


def _allowance(side: Side, number: int) -> int:
    return 4 if number == 1 and side == "blue" else 3


def _judge(scorers: int, enemy: int, side: Side) -> Outcome | None:
    """`scorers` is the acting side's hoplites, with the Rogue if the action displaced it."""
    if scorers & GOALS[side]:
        return Outcome(side, "goal")
    if enemy & GOALS[OTHER[side]]:
        return Outcome(OTHER[side], "goal")
    # The side that acts is never wiped out: every action leaves one of its hoplites a neighbour.
    return None if enemy else Outcome(side, "elimination")


def build(diagram: Diagram) -> Phalanx:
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
    if alone := hoplites & ~around(hoplites | rogue):
        point = POINT[next(each(alone))]
        raise SetupError(f"{name}'s hoplite on {point} touches neither its own side nor the Rogue")
    if hoplites & GOALS[side]:
        raise SetupError(f"{name} stands on a goal, so the game is already decided")


RULES: Final = Rules(
    name="Phalanx",
    opening=read_diagram("9/6BB1/6BB1/9/9/9/1RR6/1RR6/9 r 1", SIZE),
    build=build,
    marbles={"Monument": "M", "Rogue": "O"},
)
