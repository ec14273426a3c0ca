"""What the search needs from each game's evaluation."""

from collections.abc import Callable, Hashable
from typing import Any, Final, NamedTuple

from corr.computer.lookahead import TryActions
from corr.rules.position import Position
from corr_pgx.model import Action, Side

WIN_SCORE: Final = 1_000_000

ScoredActions = list[tuple[Action, int | None]]
"""Every legal action in order, each with the score after it for its player.

The score is None if the action leads to a position that has been seen.
"""


class Evaluation(NamedTuple):
    """How to search one kind of game."""

    score: Callable[[Any], int]
    """Returns how good an undecided position is for the side on turn."""
    score_actions: Callable[[Any, set[Hashable]], ScoredActions]
    """Gives the same as playing and scoring each action, but faster. It adds to the set."""
    try_actions: TryActions
    effort: int
    """The number of positions to visit."""
    replies: int
    """The number of turns to follow from each position after the first."""


def score_for(side: Side, position: Position, score: Callable[[Any], int]) -> int:
    """Return how good any position is for `side`, given its game's `Evaluation.score`."""
    if position.outcome:
        return WIN_SCORE if position.outcome.winner == side else -WIN_SCORE
    if position.side == side:
        return score(position)
    return -score(position)
