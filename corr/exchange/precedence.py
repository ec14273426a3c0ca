"""Which of several copies of a game counts, where neither is ours: in a merge, or in a table."""

from dataclasses import replace

from corr.exchange.reconcile import (
    ConflictError,
    count_common_turns,
    has_same_moves,
    has_unproven_ending,
    merge_copies,
    require_same_identity,
    timestamps_and_offers,
)
from corr.model.game import Game
from corr.render.text import describe_result
from corr_pgx.model import Termination


def order_for_merge(one: Game, other: Game, base: Game | None) -> tuple[Game, Game]:
    """Two sides of a merge, with first the one whose ruling, stamps and offers must stay.

    A rebase swaps the sides, and this makes it come out as a merge would.
    """
    if has_unproven_ending(other) or _has_better_stamps(other, one, base):
        return other, one
    return one, other


def precedence_key(game: Game) -> tuple[bool, int]:
    """A sort key that puts a ruling first, and then the copy with the most turns."""
    return not game.has_ruling, -len(game.turns)


def choose_counted_copy(one: Game, other: Game) -> Game:
    """Of two copies in the order of `by_precedence`, the one that counts for a table.

    Raises `ConflictError` if they contradict each other.
    """
    twin = other
    if not (one.identity.id and other.identity.id):
        # A scoresheet knows the position and the players, but no clock or keys.
        twin = replace(other, identity=one.identity._replace(setup=other.identity.setup))
    require_same_identity(one, twin)
    if (common := count_common_turns(one, other)) < min(len(one.turns), len(other.turns)):
        raise ConflictError("their turns differ", str(one.turns[common]), str(other.turns[common]))
    if (one.has_ruling and not other.has_ruling) or (one.is_over and one.result == other.result):
        return one
    stands = has_same_moves(merge_copies(one, twin).game, one)
    is_void_claim = stands and other.termination is Termination.TIME
    if one.is_over and other.is_over and not is_void_claim:
        raise ConflictError("their results differ", describe_result(one), describe_result(other))
    return one if stands else other


def _has_better_stamps(one: Game, other: Game, base: Game | None) -> bool:
    """Stamps and offers are the furthest copy's; or of two as far, the one that changed them."""
    common = count_common_turns(one, other)
    if (
        has_unproven_ending(other)
        or timestamps_and_offers(one)[:common] == timestamps_and_offers(other)[:common]
    ):
        return False
    is_changed = bool(base and timestamps_and_offers(base) == timestamps_and_offers(other))
    return one.progress > other.progress or (one.progress == other.progress and is_changed)
