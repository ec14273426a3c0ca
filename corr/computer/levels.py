"""Choose the computer's turn at a given level of play."""

import random
from typing import Final

from corr.computer import egalicon_eval, phalanx_eval, phalanx_wins
from corr.computer.scores import Evaluation
from corr.computer.search import Search
from corr.rules.egalicon import Egalicon
from corr.rules.phalanx import Phalanx
from corr.rules.position import Position
from corr_pgx.model import Turn

_EVALUATIONS: Final[dict[type, Evaluation]] = {
    Phalanx: Evaluation(
        phalanx_eval.score,
        phalanx_eval.score_actions,
        phalanx_wins.try_actions,
        effort=190_000,
        replies=3,
    ),
    Egalicon: Evaluation(
        egalicon_eval.score,
        egalicon_eval.score_actions,
        egalicon_eval.try_actions,
        effort=105_000,
        replies=8,
    ),
}


def choose_turn(position: Position, level: str = "normal", seed: int | None = None) -> Turn:
    """Return a turn for the side on turn in an undecided position.

    The level "easy" looks one action ahead, and "normal" searches. The same seed and position
    always give the same turn.
    """
    # With the position in the seed, one seed can serve a whole game.
    rng = random.Random(None if seed is None else f"{seed} {position.diagram()}")
    search = Search(_EVALUATIONS[type(position)], rng)
    choose_actions = search.greedy_turn if level == "easy" else search.best_turn
    actions = choose_actions(position)
    return Turn(position.number, position.side, actions)
