"""Replay an ordinary Phalanx turn without making a position after each action.

This adds nothing to the rules. It gives up on anything unusual or illegal, which `Phalanx.play`
then plays or explains, and a test requires the same positions from both.
"""

from collections.abc import Sequence
from functools import cache
from itertools import takewhile

from corr.rules.phalanx import HOPLITES, Phalanx
from corr.rules.phalanx_board import BIT, BOARD, GOALS, NEXT_POINT, RANK_WIDTH, adjacent_bits
from corr_pgx.model import OTHER_SIDE, Action, Side


@cache
def _find_points(action: Action) -> tuple[int, int, int, int]:
    """Return an action's origin and target, and the neighbours of each.

    The origin of a reinforcement is 0. All four are 0 unless it is that or a move.
    """
    origin = BIT.get(action.origin, 0)
    target = BIT.get(action.target, 0)
    is_plain = action.kind == "reinforce" or (action.kind == "move" and origin)
    if not (is_plain and target) or action.capture:
        return 0, 0, 0, 0
    return origin, target, adjacent_bits(origin) & BOARD, adjacent_bits(target) & BOARD


def play_ordinary_turn(position: Phalanx, actions: Sequence[Action]) -> Phalanx | None:
    """Return the position after a legal and canonical turn that decides nothing, or else None."""
    own, enemy, _, monument, has_rogue, side, _, actions_left, _ = position
    if has_rogue or len(actions) > actions_left:
        return None
    taken = enemy | monument | GOALS[side]  # Reaching a goal is left to the rules.
    for action in actions:
        origin, target, beside_origin, beside_target = _find_points(action)
        if not target:
            pushed = _push(own, enemy, monument, side, action)
            if pushed is None:
                return None
            own, enemy = pushed
            taken = enemy | monument | GOALS[side]
        elif target & (own | taken):
            return None
        elif origin:
            if not origin & own:
                return None
            own ^= origin
            reached = beside_target & own
            while not reached & beside_origin:
                grown = reached | adjacent_bits(reached) & own
                if grown == reached:
                    return None
                reached = grown
            own |= target
            own &= own << 1 | own >> 1 | own << RANK_WIDTH | own >> RANK_WIDTH
        elif beside_target & own and own.bit_count() < HOPLITES:
            own |= target
        else:
            return None
    return position.start_next_turn(own, enemy, 0, None)


def _push(
    own: int, enemy: int, monument: int, side: Side, action: Action
) -> tuple[int, int] | None:
    """Return both sides' hoplites after a legal and canonical push that decides nothing."""
    behind, ahead = _find_rays(action)
    pushing = list(takewhile(own.__and__, behind))
    resisting = list(takewhile(enemy.__and__, ahead))
    if not 0 < len(resisting) < len(pushing):
        return None
    beyond = ahead[len(resisting)]
    if beyond & (own | monument):
        return None
    # When a line moves by one point, only its two ends change.
    own ^= pushing[-1] | ahead[0]
    enemy ^= ahead[0] | beyond
    own &= adjacent_bits(own)
    enemy &= adjacent_bits(enemy)
    if not enemy or own & GOALS[side] or enemy & GOALS[OTHER_SIDE[side]]:
        return None
    return own, enemy


@cache
def _find_rays(push: Action) -> tuple[list[int], list[int]]:
    """Return the points from a push's origin backwards, and from its target onwards.

    Each list ends with a 0 for the edge. That is all that they have if it is no canonical push.
    """
    origin = BIT.get(push.origin, 0)
    target = BIT.get(push.target, 0)
    if push.kind != "push" or push.capture or not adjacent_bits(origin) & target:
        return [0], [0]
    step = target.bit_length() - origin.bit_length()
    behind = [origin]
    ahead = [target]
    for ray, direction in ((behind, -step), (ahead, step)):
        while ray[-1]:
            ray.append(NEXT_POINT[direction][ray[-1]])
    return behind, ahead
