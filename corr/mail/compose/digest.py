"""A cover: a director's one mail to a player, about all of that player's games.

Each game that awaits the player has its whole letter in the text, so that it can be answered with
no software. `rounds` takes such an answer apart again.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Final, NamedTuple

from corr.mail import board_link
from corr.mail.compose.game import (
    SMALL_PRINT_STYLE,
    GameMailBody,
    Message,
    break_tag_lookalikes,
    build_message,
    choose_address,
    escape_html,
    wrap_html_page,
)
from corr.mail.headers import (
    DIGEST_OPENING,
    bye_subject,
    digest_subject,
    new_bye_id,
    new_message_id,
    round_id,
)
from corr.model import clocks
from corr.model.fingerprints import fingerprint, safe_id
from corr.model.game import Game
from corr.render.terminal import align_columns, printable, wrap
from corr.storage.index import default_file_name
from corr_pgx.dates import format_time
from corr_pgx.model import OTHER_SIDE, Side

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
    *(DIGEST_OPENING, " ".join(HEADINGS)),
    *(_REMINDER, _BYE, _FOR_CORR, _RECEIVE, _RULING, _ACCEPT, _BY_HAND),
)


class DigestEntry(NamedTuple):
    """A player's place in one game."""

    round: int
    game: Game
    side: Side
    is_attached: bool = False
    is_annulled: bool = False

    @property
    def is_readers_turn(self) -> bool:
        return not (self.game.is_over or self.is_annulled) and self.game.position.side == self.side

    @property
    def position(self) -> tuple[str, str]:
        return safe_id(self.game.identity.id), fingerprint(self.game)


class Digest(NamedTuple):
    recipient: str
    entries: Sequence[DigestEntry]
    now: datetime
    is_reminder: bool = False
    bye: int = 0
    """A round that the player sits out, and has not heard of yet."""
    event: str = ""

    @property
    def attached(self) -> list[DigestEntry]:
        return [seat for seat in self.entries if seat.is_attached]

    def to_message(self, sender: str, *, board_url: str, unsent: bool) -> Message:
        headers = {"From": choose_address(sender, ""), "To": choose_address(self.recipient, "")}
        if not self.attached:
            headers |= {
                "Subject": bye_subject(self.event),
                "Message-ID": new_bye_id(),
            }
            notice = wrap_html_page([f"<p>{_BYE}</p>"])
            return build_message(headers, f"{_BYE}\n", notice, {}, self.now, unsent=unsent)
        first, awaited = self.attached[0], [seat for seat in self.attached if seat.is_readers_turn]
        headers |= {
            "Subject": digest_subject(first.game, is_reminder=self.is_reminder),
            "Message-ID": new_message_id(*first.position, is_digest=True),
            "References": " ".join(round_id(*seat.position, seat.round) for seat in awaited),
        }
        table, advice = break_tag_lookalikes("\n".join(self._table())), self._advice(awaited)
        text = [DIGEST_OPENING, table, *("\n".join(wrap(words)) for words in advice)]
        page = [
            f"<p>{DIGEST_OPENING}</p>",
            f'<pre style="{SMALL_PRINT_STYLE}">\n{escape_html(table)}</pre>',
        ]
        page += (f"<p>{words}</p>" for words in advice)
        for seat in awaited:
            start, end = SECTION.format(seat.round), END_OF_SECTION.format(seat.round)
            link = board_link.build_link(board_url, seat.game, seat.side, headers["From"])
            letter = self._letter(seat)._replace(link=link)
            text += [start, letter.text().rstrip(), end]
            page += [f"<p><b>{start}</b></p>", *letter.html(), f"<p>{end}</p>"]
        records = {
            default_file_name(seat.game): self._letter(seat).record() for seat in self.attached
        }
        return build_message(
            headers,
            "\n\n".join([*text, CLOSING]) + "\n",
            wrap_html_page([*page, f"<p>{CLOSING}</p>"]),
            records,
            self.now,
            unsent=unsent,
        )

    def _letter(self, seat: DigestEntry) -> GameMailBody:
        return GameMailBody(seat.game, seat.side, self.now)

    def _table(self) -> list[str]:
        rows = [
            (
                str(seat.round),
                seat.side.title(),
                printable(seat.game.player(OTHER_SIDE[seat.side]).name),
                _state(seat),
            )
            for seat in self.entries
        ]
        return list(align_columns([HEADINGS, *rows]))

    def _advice(self, awaited: Sequence[DigestEntry]) -> list[str]:
        has_ruling = any(seat.game.has_ruling for seat in self.attached)
        return [
            *[_REMINDER] * self.is_reminder,
            *[_BYE] * bool(self.bye),
            *([_RULING, _ACCEPT] if has_ruling else [_FOR_CORR, _RECEIVE]),
            *[_BY_HAND] * any(not seat.game.is_signed for seat in awaited),
        ]


def _state(seat: DigestEntry) -> str:
    game = seat.game
    if seat.is_annulled:
        return "annulled"
    if game.is_over:
        return f"{game.result} ({game.termination})"
    whose, due = (
        "your turn" if seat.is_readers_turn else "their turn",
        clocks.current_due_time(game),
    )
    return f"{whose}, due {format_time(due)}" if due else whose
