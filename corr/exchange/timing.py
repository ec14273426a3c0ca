"""What a claim on time must also satisfy, by what this copy has seen for itself.

Stamps are their players' own word, so the record gives only the earliest time for a claim. This
is no part of `reconcile`, which the merge driver shares and which knows nothing of arrivals.
"""

from datetime import datetime

from corr.errors import RefusedError
from corr.exchange.reconcile import has_same_moves
from corr.model import clocks
from corr.model.clocks import DeliveryTimes
from corr.model.fingerprints import move_keys
from corr.model.game import Ending, Game
from corr.model.timecontrol import DAY, HOUR
from corr_pgx.dates import format_time
from corr_pgx.model import Side, Termination, Turn


def check_timing(
    before: Game | None,
    after: Game,
    side: Side | None,
    arrival: datetime,
    delivery_times: DeliveryTimes,
) -> None:
    """Raises `RefusedError` unless `side`'s copy may go from `before` to `after`.

    Without a side it is a catch-up, which takes any claim that holds by the record.
    """
    if before and (claim := find_time_claim(before)) and not _has_ending(after, before):
        _check_displacement(before, claim, after, arrival)
    claim = find_time_claim(after)
    if side and claim and claim.side != side and not (before and _has_ending(before, after)):
        _check_claim(before, after, claim, arrival, delivery_times)


def find_time_claim(game: Game) -> Ending | None:
    is_claimed = game.termination is Termination.TIME and game.identity.time_control
    return game.ending if is_claimed else None


def check_mail_delay(game: Game, at: datetime, delivery_times: DeliveryTimes) -> None:
    """The post's delay is not charged to the side that waits for it."""
    by_record, later = clocks.deadline(game), clocks.deadline(game, delivery_times)
    if by_record and later and by_record < at <= later:
        raise RefusedError(
            f"by the record {game.name_of(game.position.side)} had until {format_time(by_record)}, "
            f"but the post's delay moves that to {format_time(later)}, "
            f"and the claim is of {format_time(at)}",
            code="claim",
        )


def _has_ending(game: Game, other: Game) -> bool:
    return bool(game.ending) and has_same_moves(game, other)


def _check_claim(
    before: Game | None,
    after: Game,
    claim: Ending,
    arrival: datetime,
    delivery_times: DeliveryTimes,
) -> None:
    assert claim.at
    claimed, arrived = format_time(claim.at), format_time(arrival)
    if before is None or move_keys(after)[-2] not in move_keys(before):
        start = after.turns[-1].at if after.turns else after.identity.start
        what = (
            f"the turn that started the clock, {after.turns[-1]}"
            if after.turns
            else "the invitation"
        )
        raise RefusedError(
            f"its claim on time, of {claimed}, came together with {what}, "
            f"which is stamped {format_time(start or claim.at)} but arrived only at {arrived}",
            code="claim",
        )
    if claim.at - arrival > HOUR:
        raise RefusedError(
            f"its claim on time is stamped {claimed}, but arrived at {arrived}", code="claim"
        )
    check_mail_delay(after, claim.at, delivery_times)


def _check_displacement(before: Game, claim: Ending, after: Game, arrival: datetime) -> None:
    """An act that undoes a claim must arrive in time, or it could be backdated months later."""
    since, deadline = after.moves[len(before.turns) :], clocks.deadline(before)
    if not since or after.has_ruling or any(act.side == claim.side for act in since):
        return
    assert deadline
    assert claim.at
    is_turn = isinstance(since[0], Turn)
    if not is_turn and after.result == before.result:
        return
    # An ending that is late still stands over a claim that is later.
    limit = deadline if is_turn else max(deadline, claim.at)
    if arrival - limit > DAY:
        act = str(since[0]) if is_turn else f"the ending ({after.termination})"
        raise RefusedError(
            f"{act} is stamped {format_time(since[0].at or arrival)}, but arrived at "
            f"{format_time(arrival)}, more than a day after {format_time(limit)}, when time was up: "
            "so the claim on time stands",
            code="late-act",
        )
