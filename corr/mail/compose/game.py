"""What our mail says: the board, how to answer with or without corr, and the record."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from email import policy
from email.message import EmailMessage
from email.utils import format_datetime
from html import escape
from itertools import pairwise
from typing import Final, NamedTuple

from corr.errors import RefusedError
from corr.mail import board_link
from corr.mail.headers import game_subject, marker_line, new_message_id, thread_id
from corr.mail.mime.text import html_to_text
from corr.model import players
from corr.model.fingerprints import fingerprint, fingerprints, safe_id
from corr.model.game import Game
from corr.render import board, mail_html
from corr.render.terminal import printable, wrap
from corr.render.text import (
    describe_actions_allowed,
    describe_ending,
    format_captions,
    format_game,
    game_title,
)
from corr.rules.position import Position
from corr.storage.index import default_file_name
from corr_pgx import tokens, writer
from corr_pgx.model import OTHER_SIDE, Side
from corr_pgx.writer import WIDTH

SMALL_PRINT_STYLE: Final = "font:12px monospace;white-space:pre-wrap;overflow-wrap:anywhere"
_ENDINGS: Final = {
    False: 'You may add "offer draw", or write only "resign".',
    True: 'You may add "offer draw", or write only "accept draw" or "resign".',
}
# Mails that an earlier corr wrote are still answered, and their quotes must be known as ours.
_EARLIER_ADVICE: Final = (
    "Without it, reply with your turn as a paragraph of its own, above this quoted mail. An action "
    'looks like "{}". You may put "offer draw" after your turn, or write just {}"resign".'
)
_EARLIER_SIGNED: Final = "This game is signed, so your answer must come from corr too."


class GameMailBody(NamedTuple):
    game: Game
    reader: Side
    now: datetime
    annotations: bool = False
    link: str = ""
    """To its position on the board page."""

    def text(self) -> str:
        link = [f"{board_link.LINK_LABEL}:\n{self.link}"] if self.link else []
        board = "\n".join(format_game(self.game, self.now))
        return self._around_board(board, [*link, *self._advice()])

    def page(self) -> str:
        return wrap_html_page(self.html())

    def html(self) -> list[str]:
        game, count = self.game, len(self.game.turns)
        captions = "<br>".join(map(escape_html, _unwrapped(format_captions(game, self.now, count))))
        paragraphs = (
            escape_html(paragraph).replace("\n- ", "<br>- ") for paragraph in self._advice()
        )
        return [
            f'<p style="{SMALL_PRINT_STYLE}">{self._marker()}</p>',
            f"<p><b>{escape_html(printable(game_title(game)))}</b></p>",
            mail_html.draw_html_board(game.position, board.last_turn_marks(game, count)),
            f"<p>{captions}</p>",
            *[f'<p><a href="{escape(self.link)}">{board_link.LINK_LABEL}</a></p>']
            * bool(self.link),
            *(f"<p>{paragraph}</p>" for paragraph in paragraphs),
            f'<pre style="{SMALL_PRINT_STYLE}">\n{escape(self.record(), quote=False)}</pre>',
        ]

    def record(self) -> str:
        game = self.game
        if not self.annotations:
            game = replace(
                game, turns=tuple(turn._replace(notes=turn.comments) for turn in game.turns)
            )
        return writer.write_record(game.to_record())

    def quotable_texts(self) -> list[str]:
        """Each text that a reply may quote of this mail."""
        accept = '"accept draw" or ' if self.game.has_open_offer else ""
        earlier = _EARLIER_ADVICE.format(next(self.game.position.actions(), "pass"), accept)
        board = "\n".join(format_game(self.game, self.now))
        advice = [
            *self._invitation(),
            self._for_corr(),
            earlier,
            *_ENDINGS.values(),
            _EARLIER_SIGNED,
            board_link.LINK_LABEL,
        ]
        return [self.text(), html_to_text(self.page()), self._around_board(board, advice)]

    def _marker(self) -> str:
        return marker_line(safe_id(self.game.identity.id), fingerprint(self.game))

    def _around_board(self, board: str, advice: list[str]) -> str:
        words = break_tag_lookalikes("\n\n".join([board, *advice]))
        return f"{self._marker()}\n\n{words}\n\n{self.record()}"

    def _invitation(self) -> list[str]:
        is_new = not (self.game.turns or self.game.is_over)
        return [f"You are invited to play {self.reader.title()}."] if is_new else []

    def _for_corr(self) -> str:
        return f"With corr, give this mail to: corr receive - --as {self.reader}"

    def _advice(self) -> list[str]:
        """Paragraphs. No line is wholly a turn, in case it is quoted without the others."""
        game = self.game
        summary = [game.rules.summary] if len(game.turns) <= 2 and not game.is_over else []
        if game.has_ruling:
            ruling = f"This is a ruling, which needs no answer. {describe_ending(game)}."
            return [
                "\n".join(wrap(ruling)),
                "With corr, accept it by giving this mail to:\n"
                f"corr receive --accept-ruling - --as {self.reader}",
            ]
        return [*self._invitation(), *self._how_to_answer(), *summary, self._for_corr()]

    def _how_to_answer(self) -> list[str]:
        position = self.game.position
        if self.game.is_over or position.side != self.reader:
            return []
        if self.game.is_signed:
            return ["This game is signed, so your answer must come from corr."]
        lines = [
            "To answer, just reply, with your whole turn on a line of its own.",
            *wrap(f'You have {describe_actions_allowed(position)}, as in "{_example(position)}".'),
            _ENDINGS[self.game.has_open_offer],
            *["Reply to all, so that the director has it too."]
            * bool(players.director_of(self.game)),
        ]
        return ["\n".join(lines)]


def wrap_html_page(parts: list[str]) -> str:
    return "\n".join(
        [
            '<html><head><meta name="viewport" content="width=device-width">',
            '<meta name="color-scheme" content="light dark"></head>',
            '<body><div style="font:15px/1.4 sans-serif;max-width:40em;word-wrap:break-word">',
            *parts,
            "</div></body></html>\n",
        ]
    )


def _example(position: Position) -> str:
    """A whole legal turn. It avoids deciding the game, so that it is no hint."""
    side, actions = position.side, []
    while position.side == side and (steps := [position.play(a) for a in position.actions()]):
        action, position = min(steps, key=lambda step: step[1].outcome is not None)
        actions.append(str(action))
    return ", ".join(actions) or "pass"


def _unwrapped(lines: list[str]) -> list[str]:
    """Join the lines that were parted only to fit 72 columns: a phone wraps them itself."""
    joined = lines[:1]
    for above, line in pairwise(lines):
        if len(f"{above} {line.split()[0]}") > WIDTH:
            joined[-1] += f" {line.strip()}"
        else:
            joined.append(line)
    return joined


def break_tag_lookalikes(words: str) -> str:
    """Words that look like a tag would be taken for the start of the record."""
    return re.sub(f"(?={tokens.TAG_OPENING})\\[", "[ ", words)


def escape_html(words: str) -> str:
    return escape(break_tag_lookalikes(words), quote=False)


Message = EmailMessage


class Draft(NamedTuple):
    sender: str
    recipient: str
    subject: str
    body: GameMailBody
    file_name: str
    label: str
    thread: list[str]
    """The fingerprints of the game's start, of the last few acts, and of its present state."""
    director: str = ""
    """The address that is copied in."""
    cc_error: str = ""
    """Why a server that took the mail refused the director's copy."""

    @property
    def recipients(self) -> str:
        if not self.director or self.cc_error:
            return self.recipient
        return f"{self.recipient}, with a copy to the director, {self.director}"

    @property
    def warnings(self) -> list[str]:
        refusal = f"warning: the director, {self.director}, got no copy: {self.cc_error}."
        return [refusal] if self.cc_error else []


def create_draft(
    game: Game,
    side: Side | None,
    now: datetime,
    *,
    sender: str | None = None,
    recipient: str | None = None,
    annotations: bool = False,
    director_address: str | None = None,
    board_url: str = "",
    own_address: str = "",
) -> Draft:
    """The mail from `side`, or from whoever acted last. `sender` and `recipient` override that.

    A `dealer` is the address, perhaps unknown and empty, of the director of a dealt game.
    `own_address` is for a sender who has none in the game.
    """
    is_named = side is not None
    addressed = players.matching_sides(game, choose_address(recipient, ""))
    if side is None and len(addressed) == 1:
        side = OTHER_SIDE[addressed[0]]  # as when a director deals a game to Red
    if director := players.director_of(game):
        director_address = director.address
    if not is_named and director_address is not None and (game.has_ruling or not game.moves):
        side, sender = side or OTHER_SIDE[game.position.side], sender or director_address
    side = side or game.last_actor or game.position.side
    ends = (
        choose_address(sender, game.player(side).address) or own_address,
        choose_address(recipient, game.player(OTHER_SIDE[side]).address),
    )
    is_copied = director and not any(players.is_same_address(director.address, end) for end in ends)
    prints = fingerprints(game)
    return Draft(
        *ends,
        game_subject(game),
        GameMailBody(
            game,
            OTHER_SIDE[side],
            now,
            annotations,
            board_link.build_link(board_url, game, OTHER_SIDE[side], ends[0]),
        ),
        default_file_name(game),
        safe_id(game.identity.id),
        prints[:1] + prints[1:][-3:],
        director.address if director and is_copied else "",
    )


def format_for_pasting(mail: Draft) -> str:
    """To paste into any webmail."""
    recipient = mail.recipient or "(your opponent)"
    copy = mail.director and f"Cc: {mail.director}\n"
    return f"To: {recipient}\n{copy}Subject: {mail.subject}\n\n{mail.body.text()}"


def draft_to_message(mail: Draft, now: datetime, *, unsent: bool = False) -> EmailMessage:
    *earlier, own = (thread_id(mail.label, position) for position in mail.thread)
    headers = {
        "From": mail.sender,
        "To": mail.recipient,
        "Cc": mail.director,
        "Subject": mail.subject,
        "Message-ID": new_message_id(mail.label, mail.thread[-1]),
        "In-Reply-To": "".join(earlier[-1:]),
        "References": " ".join(earlier or [own]),
    }
    letter = mail.body
    records = {mail.file_name: letter.record()}
    return build_message(headers, letter.text(), letter.page(), records, now, unsent=unsent)


def build_message(
    headers: Mapping[str, str],
    text: str,
    page: str,
    records: Mapping[str, str],
    now: datetime,
    *,
    unsent: bool,
) -> EmailMessage:
    """`records` go by their file names. `unsent` is for a file, which Outlook opens as a draft."""
    addresses = {name: _with_ascii_domain(headers.get(name, "")) for name in ("From", "To", "Cc")}
    international = not "".join(addresses.values()).isascii()
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit", utf8=international))
    more = {"Date": format_datetime(now), "X-Unsent": "1" if unsent else ""}
    for name, value in {**headers, **addresses, **more}.items():
        if value:
            message[name] = value
    message.set_content(text)
    message.add_alternative(page, subtype="html")
    for name, record in records.items():
        message.add_attachment(record.encode(), "application", "x-pgx", filename=name)
    return message


def choose_address(given: str | None, tagged: str) -> str:
    if given:
        return players.validate_address(players.parse_player(given).address or given)
    if tagged and not players.is_address(tagged):
        raise RefusedError(
            f"the game's address {tagged[:80]!r} cannot be mailed", code="bad-address"
        )
    return tagged


def _with_ascii_domain(address: str) -> str:
    """Every server takes punycode. Only letters before the `@` need one that has SMTPUTF8."""
    local, _, domain = address.rpartition("@")
    if domain.isascii():
        return address
    import idna  # Python's own codec is of 2003, and would send mail for faß.de to fass.de.

    try:
        return f"{local}@{idna.encode(domain, uts46=True).decode()}"
    except UnicodeError as error:
        raise RefusedError(f"{address} cannot be mailed: {error}", code="bad-address") from None
