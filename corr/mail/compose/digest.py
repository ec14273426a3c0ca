"""A cover: a director's one mail to a player, about all of that player's games.

Each game that awaits the player has its whole letter in the text, so that it can be answered with
no software. `rounds` takes such an answer apart again.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Final, NamedTuple

from corr.mail import board_link
from corr.mail.compose import game
from corr.mail.compose.game import SMALL, Letter, as_html, as_page, without_tags
from corr.mail.headers import (
    COVER_OPENING,
    bye_subject,
    cover_subject,
    new_bye_id,
    new_message_id,
    round_id,
)
from corr.model import clocks
from corr.model.game import Game
from corr.model.transcript import fingerprint, id_label
from corr.render.terminal import columns, printable, wrap
from corr.storage.index import file_name
from corr_pgx.dates import write_time
from corr_pgx.model import OTHER, Side

HEADINGS: Final = ("Round", "You", "Opponent", "State")
SECTION: Final = "===== Round {} ====="
END_OF_SECTION: Final = "===== End of round {} ====="
CLOSING: Final = "===== End of the director's mail ====="

_REMINDER: Final = "This is a reminder: your time for a turn is short, or has run out."
_BYE: Final = "You have the bye in the newest round: you play no game in it, and score 1."
_FOR_CORR: Final = "With corr, run corr sync, or save this mail as a file and give it to:"
_RECEIVE: Final = "corr receive FILE --as YOUR-ADDRESS"
_RULING: Final = "This mail holds a ruling, which needs no answer. With corr, accept it with:"
_ACCEPT: Final = "corr receive --accept-ruling FILE --as YOUR-ADDRESS"
_BY_HAND: Final = (
    'With no software, just reply, with a line for each game, as in "Round 2: YOUR TURN". '
    "The games that await you follow, with their boards."
)
FIXED_TEXT: Final = (
    *(COVER_OPENING, " ".join(HEADINGS)),
    *(_REMINDER, _BYE, _FOR_CORR, _RECEIVE, _RULING, _ACCEPT, _BY_HAND),
)


class Seat(NamedTuple):
    """A player's place in one game."""

    round: int
    game: Game
    side: Side
    is_attached: bool = False
    is_annulled: bool = False

    @property
    def is_awaited(self) -> bool:
        return not (self.game.is_over or self.is_annulled) and self.game.position.side == self.side

    @property
    def position(self) -> tuple[str, str]:
        return id_label(self.game.identity.id), fingerprint(self.game)


class Cover(NamedTuple):
    recipient: str
    seats: Sequence[Seat]
    now: datetime
    is_reminder: bool = False
    bye: int = 0
    """A round that the player sits out, and has not heard of yet."""
    event: str = ""

    @property
    def attached(self) -> list[Seat]:
        return [seat for seat in self.seats if seat.is_attached]

    def as_message(self, sender: str, *, board_url: str, unsent: bool) -> game.Message:
        headers = {"From": game.mailable(sender, ""), "To": game.mailable(self.recipient, "")}
        if not self.attached:
            headers |= {
                "Subject": bye_subject(self.event),
                "Message-ID": new_bye_id(),
            }
            notice = as_page([f"<p>{_BYE}</p>"])
            return game.build(headers, f"{_BYE}\n", notice, {}, self.now, unsent=unsent)
        first, awaited = self.attached[0], [seat for seat in self.attached if seat.is_awaited]
        headers |= {
            "Subject": cover_subject(first.game, is_reminder=self.is_reminder),
            "Message-ID": new_message_id(*first.position, is_cover=True),
            "References": " ".join(round_id(*seat.position, seat.round) for seat in awaited),
        }
        table, advice = without_tags("\n".join(self._table())), self._advice(awaited)
        text = [COVER_OPENING, table, *("\n".join(wrap(words)) for words in advice)]
        page = [f"<p>{COVER_OPENING}</p>", f'<pre style="{SMALL}">\n{as_html(table)}</pre>']
        page += (f"<p>{words}</p>" for words in advice)
        for seat in awaited:
            start, end = SECTION.format(seat.round), END_OF_SECTION.format(seat.round)
            link = board_link.link(board_url, seat.game, seat.side, headers["From"])
            letter = self._letter(seat)._replace(link=link)
            text += [start, letter.text().rstrip(), end]
            page += [f"<p><b>{start}</b></p>", *letter.html(), f"<p>{end}</p>"]
        records = {file_name(seat.game): self._letter(seat).record() for seat in self.attached}
        return game.build(
            headers,
            "\n\n".join([*text, CLOSING]) + "\n",
            as_page([*page, f"<p>{CLOSING}</p>"]),
            records,
            self.now,
            unsent=unsent,
        )

    def _letter(self, seat: Seat) -> Letter:
        return Letter(seat.game, seat.side, self.now)

    def _table(self) -> list[str]:
        rows = [
            (
                str(seat.round),
                seat.side.title(),
                printable(seat.game.player(OTHER[seat.side]).name),
                _state(seat),
            )
            for seat in self.seats
        ]
        return list(columns([HEADINGS, *rows]))

    def _advice(self, awaited: Sequence[Seat]) -> list[str]:
        has_ruling = any(seat.game.has_ruling for seat in self.attached)
        return [
            *[_REMINDER] * self.is_reminder,
            *[_BYE] * bool(self.bye),
            *([_RULING, _ACCEPT] if has_ruling else [_FOR_CORR, _RECEIVE]),
            *[_BY_HAND] * any(not seat.game.is_signed for seat in awaited),
        ]


def _state(seat: Seat) -> str:
    game = seat.game
    if seat.is_annulled:
        return "annulled"
    if game.is_over:
        return f"{game.result} ({game.termination})"
    whose, due = "your turn" if seat.is_awaited else "their turn", clocks.running_due(game)
    return f"{whose}, due {write_time(due)}" if due else whose
