"""Choose the turn that a mail gives as an example of the notation.

It must be sensible, since a beginner may well copy it, and yet give nothing away. Replies quote it,
so it is part of the mail's wording: the same position must always give the same turn.
"""

from functools import lru_cache

from corr.computer import egalicon_eval, phalanx_eval
from corr.rules.egalicon import Egalicon
from corr.rules.phalanx import Phalanx
from corr.rules.position import Position
from corr_pgx.model import Action, Side


@lru_cache(maxsize=8)
def choose_example_turn(position: Position) -> str:
    """Return a whole legal turn that makes progress, and neither captures nor ends the game."""
    side = position.side
    actions = []
    while position.side == side:
        steps = [position.play(action) for action in position.actions()]
        if not steps:
            break
        action, position = max(steps, key=lambda step: _rate(step[0], step[1], side))
        actions.append(str(action))
    return ", ".join(actions) or "pass"


def _rate(action: Action, after: Position, side: Side) -> tuple[bool, bool, bool, int]:
    """Return a sort key: an action that goes on, is quiet, is safe, and scores well."""
    if after.outcome:
        return False, after.outcome.winner == side, False, 0
    if isinstance(after, Egalicon):
        is_safe = next(egalicon_eval.captures(after), None) is None
        return True, not action.capture, is_safe, -egalicon_eval.score(after)
    assert isinstance(after, Phalanx)
    score = phalanx_eval.score(after)
    return True, action.kind != "push", True, score if after.side == side else -score
