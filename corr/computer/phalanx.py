"""Phalanx for the computer: a race to the goals, in which more hoplites push harder."""

from collections.abc import Iterable
from typing import Final

from corr.games.phalanx import BIT, BOARD, GOALS, RANK, Phalanx, around
from notation.model import OTHER, Action

_STEP: Final = 100
_HOPLITE: Final = 30
_BOND: Final = 4
_CUT_OFF: Final = 14


def score(position: Phalanx) -> int:
    own, enemy, rogue, monument, _, side, *_ = position
    empty = BOARD & ~(own | enemy | rogue | monument)
    lead = _steps_to(GOALS[OTHER[side]], enemy, empty) - _steps_to(GOALS[side], own, empty)
    return _STEP * lead + _strength(own) - _strength(enemy)


def winning_tries(position: Phalanx) -> Iterable[Action]:
    """No action carries a side's pieces more than one point further, which bounds a turn's reach."""
    own, enemy, rogue, _, _, side, _, left, _ = position
    if not enemy & around(enemy):
        return position.actions()  # They lean on the Rogue alone, and any action kills them.
    reach = own | rogue
    for _ in range(left):
        reach |= around(reach) & BOARD
    goals = reach & GOALS[side]
    if left > 1:
        return position.actions() if goals or reach & enemy else ()
    if goals:
        return (a for a in position.actions() if a.kind == "push" or BIT[a.target] & goals)
    return position.pushes() if reach & enemy else ()


def _strength(hoplites: int) -> int:
    """Hoplites, and their bonds: one with neighbours on two sides is hard to strand."""
    beside = (hoplites << 1 | hoplites >> 1) & hoplites
    bonded = beside & (hoplites << RANK | hoplites >> RANK)
    return _HOPLITE * hoplites.bit_count() + _BOND * bonded.bit_count()


def _steps_to(goals: int, hoplites: int, empty: int) -> int:
    """The length of the shortest way to a goal over empty points."""
    reached = goals & empty
    for steps in range(1, _CUT_OFF):
        reached = around(reached)
        if reached & hoplites:
            return steps
        reached &= empty
    return _CUT_OFF
