"""Warnings about a mail whose acts are taken. Neither `From` nor `Date` proves anything."""

from collections.abc import Iterable, Iterator

from corr.exchange.reconcile import MergeResult
from corr.mail.mime.message import Mail
from corr.model.game import Game
from corr.model.players import director_of, is_address, is_same_address
from corr.model.timecontrol import DAY
from corr_pgx.dates import format_time
from corr_pgx.model import OTHER_SIDE, Side
from corr_pgx.source import quoted


def header_warnings(
    mail: Mail, ours: Game, sender: Side | None, joined: MergeResult
) -> Iterator[str]:
    if joined.ending and joined.game.has_ruling:
        director = director_of(ours)
        if director and mail.sender and not is_same_address(director.address, mail.sender):
            yield f"warning: the ruling is from {mail.sender}, not from {director.address}."
        elif mail.sender:
            yield f"note: the ruling is from {mail.sender}."
        return
    known = ours.player(sender).address if sender else ""
    if known and mail.sender and not is_same_address(known, mail.sender):
        yield f"warning: the mail is from {mail.sender}, and your opponent is {known}."
    if not (ours.identity.time_control and mail.date):
        return
    # In a catch-up, only the last act is as new as the mail.
    stamps = {joined.game.last_timestamp, *(turn.at for turn in joined.turns if sender)}
    for stamp in sorted(filter(None, stamps)):
        if abs(mail.date - stamp) > DAY:
            yield (
                f"warning: the stamp {format_time(stamp)} is more than a day "
                f"from the mail's date, {format_time(mail.date)}."
            )


def address_warnings(game: Game, sides: Iterable[Side]) -> Iterator[str]:
    for side in sides:
        if (address := game.player(side).address) and not is_address(address):
            yield f"warning: {quoted(address)} is no mail address, so it is not taken."


def is_from_side(mail: Mail, game: Game, side: Side) -> bool:
    """Whether a mail is from this side's address, which is not the other's too."""
    own, other = (game.player(one).address for one in (side, OTHER_SIDE[side]))
    return is_same_address(mail.sender, own) and not is_same_address(mail.sender, other)
