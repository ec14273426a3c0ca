"""Check claims on time against the times at which moves really arrived.

Players write their own timestamps, so the record gives only the earliest time for a claim. These
checks are not part of `reconcile`, because the merge driver uses that too and has no arrival times.
"""

from collections.abc import Mapping
from datetime import datetime

from corr.errors import RefusedError
from corr.exchange.reconcile import has_same_moves
from corr.model import clocks
from corr.model.fingerprints import move_keys
from corr.model.game import Ending, Game
from corr.model.localtime import format_local
from corr.model.timecontrol import DAY, HOUR
from corr_pgx.model import Side, Termination, Turn


class TimeClaimError(RefusedError):
    """A claim on time holds by the record, but not by when the moves really arrived."""


class LateMoveError(RefusedError):
    """A move that would overturn a claim on time arrived too late to be believed."""


class BackdatedError(RefusedError):
    """A signed turn is dated long before it arrived, which saves its player's time."""


def check_not_backdated(turn: Turn, arrival: datetime) -> None:
    if turn.at and arrival - turn.at > HOUR:
        raise BackdatedError(
            f"{turn} is dated {format_local(turn.at, arrival)}, "
            f"but arrived only at {format_local(arrival, arrival)}"
        )


def check_timing(
    before: Game | None,
    after: Game,
    side: Side | None,
    arrival: datetime,
    delivery_times: Mapping[str, datetime],
) -> None:
    """Raise `RefusedError` unless the timing allows `side`'s copy to go from `before` to `after`.

    Without a side, the copy is only catching up, and accepts any claim that the record supports.
    A claimant who plays on gives up their claim.
    """
    old_claim = find_time_claim(before) if before else None
    if before and old_claim:
        new_moves = after.moves[len(before.turns) :]
        if new_moves and all(move.side != old_claim.side for move in new_moves):
            _check_overturned_claim(before, old_claim, after, arrival)

    claim = find_time_claim(after)
    if side and claim and claim.side != side and not (before and has_same_moves(before, after)):
        assert claim.at
        _check_new_claim(before, after, claim.at, arrival)
        check_mail_delay(after, claim.at, delivery_times)


def find_time_claim(game: Game) -> Ending | None:
    """Return the ending of a timed game that was won on time, or None for any other game."""
    if game.termination is Termination.TIME and game.identity.time_control:
        return game.ending
    return None


def check_mail_delay(game: Game, at: datetime, delivery_times: Mapping[str, datetime]) -> None:
    """Raise `RefusedError` if a claim made at `at` holds only because mail was delayed.

    The time that a move spends in the mail is not charged to the player who waits for it.
    """
    recorded = clocks.deadline(game)
    extended = clocks.deadline(clocks.add_delays(game, delivery_times))
    if recorded and extended and recorded < at <= extended:
        raise TimeClaimError(
            f"by the record {game.name_of(game.position.side)} had until "
            f"{format_local(recorded, at)}, "
            f"but mail delay moves that to {format_local(extended, at)}, "
            f"and the claim is of {format_local(at, at)}"
        )


def _check_new_claim(before: Game | None, after: Game, at: datetime, arrival: datetime) -> None:
    """Raise `RefusedError` if the opponent's claim came before we had had our full time."""
    claimed = format_local(at, arrival)
    arrived = format_local(arrival, arrival)
    # The last key is the claim's, so the one before it belongs to what started our clock.
    if before is None or move_keys(after)[-2] not in move_keys(before):
        if after.turns:
            start = after.turns[-1].at
            cause = f"the turn that started the clock, {after.turns[-1]}"
        else:
            start = after.identity.start
            cause = "the invitation"
        raise TimeClaimError(
            f"its claim on time, of {claimed}, came together with {cause}, "
            f"which is dated {format_local(start or at, arrival)} "
            f"but arrived only at {arrived}"
        )
    if before.position.outcome:
        raise TimeClaimError(f"its claim on time, of {claimed}, came after a win on the board")
    if at - arrival > HOUR:
        raise TimeClaimError(f"its claim on time is dated {claimed}, but arrived at {arrived}")


def _check_overturned_claim(before: Game, claim: Ending, after: Game, arrival: datetime) -> None:
    """Raise `RefusedError` if the move that overturns a claim arrived more than a day late.

    Without this limit, a player could backdate a move months after losing on time.
    """
    if after.has_ruling:
        return
    deadline = clocks.deadline(before)
    assert deadline
    assert claim.at

    move = after.moves[len(before.turns)]
    if isinstance(move, Turn):
        # A late turn still stands if it won the game before the claim was made.
        limit = claim.at if after.position.outcome else deadline
        description = str(move)
    elif after.result == before.result:
        return
    else:
        # An ending after the deadline still overrides a claim that was made later.
        limit = max(deadline, claim.at)
        description = f"the ending ({after.termination})"
    if arrival - limit > DAY:
        raise LateMoveError(
            f"{description} is dated {format_local(move.at or arrival, arrival)}, "
            f"but arrived at {format_local(arrival, arrival)}, "
            f"more than a day after {format_local(limit, arrival)}, when time was up: "
            "so the claim on time stands"
        )
