"""Evaluate Phalanx positions, and list the actions worth searching.

The game is scored as a race to the goals, in which more hoplites push harder. Sets of points are
bitboards, as in `corr.rules.phalanx`.
"""

from collections.abc import Iterable
from typing import Final

from corr.rules.phalanx import BIT, BOARD, GOALS, RANK_WIDTH, Phalanx, adjacent_bits
from corr_pgx.model import OTHER_SIDE, Action, Side

_HOPLITE_VALUE: Final = 40
_BOND_VALUE: Final = 4
# Indexed by the number of steps still to go. The last steps count for most.
# fmt: off
_PROGRESS_VALUE: Final = (
    0, 1500, 1320, 1160, 1010, 880, 760, 640, 530, 420, 310, 200, 100, 0, -100, -200, -300,
)
# fmt: on
# If a wall were worth more than a few steps, both sides would build one and wait.
_MAX_DETOUR: Final = 2


def _build_goal_zones(goals: int) -> list[int]:
    """Return the points within 0, 1, 2 and more steps of the goals, on an empty board."""
    zones = [goals]
    while zones[-1] != BOARD:
        zones.append(zones[-1] | (adjacent_bits(zones[-1]) & BOARD))
    return zones


_GOAL_ZONES: Final = {side: _build_goal_zones(goals) for side, goals in GOALS.items()}


def score(position: Phalanx) -> int:
    """Return how good an undecided position is for the side on turn."""
    own = position.own
    enemy = position.enemy
    empty = BOARD & ~(own | enemy | position.rogue | position.monument)
    own_progress = _PROGRESS_VALUE[_steps_to_goal(position.side, own, empty)]
    enemy_progress = _PROGRESS_VALUE[_steps_to_goal(OTHER_SIDE[position.side], enemy, empty)]
    return own_progress + _score_hoplites(own) - enemy_progress - _score_hoplites(enemy)


def _score_hoplites(hoplites: int) -> int:
    """Score hoplites and their bonds. One with neighbours on two sides is hard to strand."""
    has_rank_neighbour = (hoplites << 1 | hoplites >> 1) & hoplites
    bonded = has_rank_neighbour & (hoplites << RANK_WIDTH | hoplites >> RANK_WIDTH)
    return _HOPLITE_VALUE * hoplites.bit_count() + _BOND_VALUE * bonded.bit_count()


def _steps_to_goal(side: Side, hoplites: int, empty: int) -> int:
    """Return the length of the shortest path to a goal over empty points.

    The result is at most `_MAX_DETOUR` more than the distance on an empty board.
    """
    direct = 0
    while not _GOAL_ZONES[side][direct] & hoplites:
        direct += 1
    reached = GOALS[side] & empty
    for steps in range(1, direct + _MAX_DETOUR):
        reached = adjacent_bits(reached)
        if reached & hoplites:
            return steps
        reached &= empty
    return direct + _MAX_DETOUR


def winning_candidates(position: Phalanx) -> Iterable[Action]:
    """Return legal actions, including every one that can lead to a win within this turn.

    No action carries a side more than one point further, which limits what a turn can reach.
    """
    enemy = position.enemy
    if not enemy & adjacent_bits(enemy):
        # Only the Rogue supports the enemy's hoplites, so any action may kill them.
        return position.actions()

    actions_left = position.actions_left
    reach = position.own | position.rogue
    for _ in range(actions_left):
        reach |= adjacent_bits(reach) & BOARD
    goals_in_reach = reach & GOALS[position.side]
    if not goals_in_reach and not reach & enemy:
        return ()
    if actions_left > 1:
        return position.actions()
    if goals_in_reach:
        return (
            action
            for action in position.actions()
            if action.kind == "push" or BIT[action.target] & goals_in_reach
        )
    return position.pushes()
