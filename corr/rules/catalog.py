"""The list of games that corr knows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Final

from corr.rules import egalicon, phalanx
from corr.rules.phalanx_shortcut import play_ordinary_turn
from corr.rules.position import Position, Rules
from corr_pgx.model import Action, Turn

RULES: Final[Mapping[str, Rules]] = {
    rules.name.lower(): rules for rules in (phalanx.RULES, egalicon.RULES)
}
"""The rules of each game, by its name in lower case."""

ONE_ACTION_GAMES: Final = frozenset(name for name, rules in RULES.items() if rules.one_action)
"""The lower-case names of the games in which every turn is exactly one action."""

EXTRA_PIECE_TAGS: Final = tuple(tag for rules in RULES.values() for tag in rules.extra_pieces)
"""The tags that add a piece to some game's starting position."""

TURN_SHORTCUTS: Final[dict[type, Callable[[Any, Sequence[Action]], Position | None]]] = {
    phalanx.Phalanx: play_ordinary_turn
}
"""By the class of a position, a faster way to play a whole turn, which may give up with None."""

LINE_SHORTCUTS: Final[dict[type, Callable[[Any, Sequence[Turn]], Sequence[Position]]]] = {
    egalicon.Egalicon: egalicon.play_ordinary_turns
}
"""Likewise for a line of turns. It returns the position after each turn until it gives up."""
