"""The list of games that corr knows."""

from collections.abc import Mapping
from typing import Final

from corr.rules import egalicon, phalanx
from corr.rules.position import Rules

RULES: Final[Mapping[str, Rules]] = {
    rules.name.lower(): rules for rules in (phalanx.RULES, egalicon.RULES)
}
"""The rules of each game, by its name in lower case."""

ONE_ACTION_GAMES: Final = frozenset(name for name, rules in RULES.items() if rules.one_action)
"""The lower-case names of the games in which every turn is exactly one action."""

EXTRA_PIECE_TAGS: Final = tuple(tag for rules in RULES.values() for tag in rules.extra_pieces)
"""The tags that add a piece to some game's starting position."""
