"""Decide which copy of a game counts when neither is ours: in a git merge, or in a table."""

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


def order_for_merge(first: Game, second: Game, base: Game | None) -> tuple[Game, Game]:
    """Order the sides of a merge: first the one whose ruling, timestamps and offers must stay.

    A rebase swaps the sides, so this is what makes it give the same game as a merge.
    """
    if has_unproven_ending(second) or _has_better_timestamps(second, first, base):
        return second, first
    return first, second


def _has_better_timestamps(game: Game, other: Game, base: Game | None) -> bool:
    """Return whether the timestamps and offers of `game` differ from `other`'s and override them.

    The copy that goes further wins. If both go equally far, the one that changed them wins.
    """
    if has_unproven_ending(other):
        return False
    common = count_common_turns(game, other)
    if timestamps_and_offers(game)[:common] == timestamps_and_offers(other)[:common]:
        return False
    if game.progress != other.progress:
        return game.progress > other.progress
    return base is not None and timestamps_and_offers(base) == timestamps_and_offers(other)


def precedence_key(game: Game) -> tuple[bool, int]:
    """Return a sort key that puts a ruling first, and then the copy with the most turns."""
    return not game.has_ruling, -len(game.turns)


def choose_counted_copy(first: Game, second: Game) -> Game:
    """Return the copy that counts in a table, given two that are sorted by `precedence_key`.

    Raises `ConflictError` if they contradict each other.
    """
    comparable = second
    if not (first.identity.id and second.identity.id):
        # A scoresheet has the position and the players, but no clock or keys.
        comparable = replace(second, identity=first.identity._replace(setup=second.identity.setup))
    require_same_identity(first, comparable)

    common = count_common_turns(first, second)
    if common < min(len(first.turns), len(second.turns)):
        raise ConflictError(
            "their turns differ", str(first.turns[common]), str(second.turns[common])
        )
    if first.has_ruling and not second.has_ruling:
        return first
    if first.is_over and first.result == second.result:
        return first

    first_prevails = has_same_moves(merge_copies(first, comparable).game, first)
    is_void_claim = first_prevails and second.termination is Termination.TIME
    if first.is_over and second.is_over and not is_void_claim:
        raise ConflictError("their results differ", describe_result(first), describe_result(second))
    return first if first_prevails else second
