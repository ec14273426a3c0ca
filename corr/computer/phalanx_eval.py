"""Phalanx for the computer: a race to the goals, in which more hoplites push harder."""

from collections.abc import Iterable
from typing import Final

from corr.rules.phalanx import BIT, BOARD, GOALS, RANK_WIDTH, Phalanx, adjacent_bits
from corr_pgx.model import OTHER_SIDE, Action, Side

_HOPLITE: Final = 40
_BOND: Final = 4
# By the steps still to go: the last ones count for most.
_PROGRESS: Final = (
    0,
    1500,
    1320,
    1160,
    1010,
    880,
    760,
    640,
    530,
    420,
    310,
    200,
    100,
    0,
    -100,
    -200,
    -300,
)
# Were a wall worth more than a few steps, both sides would build one and wait.
_LONGEST_DETOUR: Final = 2


def score(position: Phalanx) -> int:
    own, enemy, side = position.own, position.enemy, position.side
    empty = BOARD & ~(own | enemy | position.rogue | position.monument)
    ours = _PROGRESS[_steps_to(side, own, empty)] + _strength(own)
    return ours - _PROGRESS[_steps_to(OTHER_SIDE[side], enemy, empty)] - _strength(enemy)


def winning_candidates(position: Phalanx) -> Iterable[Action]:
    """No action carries a side more than one point further, which bounds a turn's reach."""
    enemy, left = position.enemy, position.actions_left
    if not enemy & adjacent_bits(enemy):
        return position.actions()  # They lean on the Rogue alone, and any action kills them.
    reach = position.own | position.rogue
    for _ in range(left):
        reach |= adjacent_bits(reach) & BOARD
    goals = reach & GOALS[position.side]
    if left > 1:
        return position.actions() if goals or reach & enemy else ()
    if goals:
        return (a for a in position.actions() if a.kind == "push" or BIT[a.target] & goals)
    return position.pushes() if reach & enemy else ()


def _strength(hoplites: int) -> int:
    """Hoplites, and their bonds: one with neighbours on two sides is hard to strand."""
    beside = (hoplites << 1 | hoplites >> 1) & hoplites
    bonded = beside & (hoplites << RANK_WIDTH | hoplites >> RANK_WIDTH)
    return _HOPLITE * hoplites.bit_count() + _BOND * bonded.bit_count()


def _steps_to(side: Side, hoplites: int, empty: int) -> int:
    """The length of the shortest way to a goal over empty points, or of a short detour if less."""
    reached, direct = GOALS[side] & empty, 0
    while not _WITHIN[side][direct] & hoplites:
        direct += 1
    for steps in range(1, direct + _LONGEST_DETOUR):
        reached = adjacent_bits(reached)
        if reached & hoplites:
            return steps
        reached &= empty
    return direct + _LONGEST_DETOUR


def _zones(goals: int) -> list[int]:
    """The points within each number of steps of the goals, on an empty board."""
    zones = [goals]
    while zones[-1] != BOARD:
        zones.append(zones[-1] | adjacent_bits(zones[-1]) & BOARD)
    return zones


_WITHIN: Final = {side: _zones(goals) for side, goals in GOALS.items()}
