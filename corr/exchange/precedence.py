"""Which of several copies of a game counts, where neither is ours: in a merge, or in a table."""

from dataclasses import replace

from corr.exchange.reconcile import (
    ConflictError,
    common_turns,
    has_unproven_ending,
    join,
    require_same_identity,
    same_play,
    stamps_of,
)
from corr.model.game import Game
from corr.render import text
from corr_pgx.model import Termination


def in_merge_order(one: Game, other: Game, base: Game | None) -> tuple[Game, Game]:
    """Two sides of a merge, with first the one whose ruling, stamps and offers must stay.

    A rebase swaps the sides, and this makes it come out as a merge would.
    """
    if has_unproven_ending(other) or _has_better_stamps(other, one, base):
        return other, one
    return one, other


def by_precedence(game: Game) -> tuple[bool, int]:
    """A sort key that puts a ruling first, and then the copy with the most turns."""
    return not game.has_ruling, -len(game.turns)


def counting_copy(one: Game, other: Game) -> Game:
    """Of two copies in the order of `by_precedence`, the one that counts for a table.

    Raises `ConflictError` if they contradict each other.
    """
    twin = other
    if not (one.identity.id and other.identity.id):
        # A scoresheet knows the position and the players, but no clock or keys.
        twin = replace(other, identity=one.identity._replace(setup=other.identity.setup))
    require_same_identity(one, twin)
    if (common := common_turns(one, other)) < min(len(one.turns), len(other.turns)):
        raise ConflictError("their turns differ", str(one.turns[common]), str(other.turns[common]))
    if (one.has_ruling and not other.has_ruling) or (one.is_over and one.result == other.result):
        return one
    stands = same_play(join(one, twin).game, one)
    is_void_claim = stands and other.termination is Termination.TIME
    if one.is_over and other.is_over and not is_void_claim:
        raise ConflictError("their results differ", text.outcome(one), text.outcome(other))
    return one if stands else other


def _has_better_stamps(one: Game, other: Game, base: Game | None) -> bool:
    """Stamps and offers are the furthest copy's; or of two as far, the one that changed them."""
    common = common_turns(one, other)
    if has_unproven_ending(other) or stamps_of(one)[:common] == stamps_of(other)[:common]:
        return False
    is_changed = bool(base and stamps_of(base) == stamps_of(other))
    return one.progress > other.progress or (one.progress == other.progress and is_changed)
