"""Write the mail for one game: the board, how to answer with or without corr, and the record.

`create_draft` addresses the mail, `GameMailBody` lays out its text and HTML, and
`draft_to_message` turns it into a MIME message. The digest is built from the same pieces.
The sentences themselves are in `wording`, which explains why they must not change.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from email import policy
from email.message import EmailMessage
from email.utils import format_datetime
from html import escape
from itertools import pairwise
from typing import Final, NamedTuple

from corr.errors import Notice, RefusedError
from corr.mail import board_link
from corr.mail.compose import wording
from corr.mail.headers import game_subject, marker_line, new_message_id, thread_id
from corr.mail.mime.text import html_to_text
from corr.model import players
from corr.model.clocks import DeliveryTimes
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

Message = EmailMessage
"""The type of a finished mail, for the packages that may not import `email` themselves."""


@dataclass(frozen=True)
class GameMailBody:
    """The body of a game mail, which can be rendered as text or as HTML."""

    game: Game
    reader: Side
    """The side that the mail is written to."""
    now: datetime
    annotations: bool = False
    """Whether the record keeps its annotations. Comments are always kept."""
    link: str = ""
    """The link to this position on the board page, if there is one."""
    delivery_times: DeliveryTimes | None = None
    """If given, the deadline is by the clock that these times start."""

    def text(self) -> str:
        """Return the body as plain text."""
        paragraphs = self._list_instructions()
        if self.link:
            paragraphs.insert(0, f"{board_link.LINK_LABEL}:\n{self.link}")
        return self._lay_out_text(paragraphs)

    def page(self) -> str:
        """Return the body as a whole HTML page."""
        return wrap_html_page(self.html())

    def html(self) -> list[str]:
        """Return the body as a list of HTML blocks."""
        game = self.game
        turn_count = len(game.turns)
        captions = _unwrap_lines(format_captions(game, self.now, turn_count, self.delivery_times))
        blocks = [
            f'<p style="{SMALL_PRINT_STYLE}">{self._format_marker()}</p>',
            f"<p><b>{escape_html(printable(game_title(game)))}</b></p>",
            mail_html.draw_html_board(game.position, board.last_turn_marks(game, turn_count)),
            f"<p>{'<br>'.join(map(escape_html, captions))}</p>",
        ]
        if self.link:
            blocks.append(f'<p><a href="{escape(self.link)}">{board_link.LINK_LABEL}</a></p>')
        for paragraph in self._list_instructions():
            content = escape_html(paragraph).replace("\n- ", "<br>- ")
            blocks.append(f"<p>{content}</p>")
        record = escape(self.record(), quote=False)
        blocks.append(f'<pre style="{SMALL_PRINT_STYLE}">\n{record}</pre>')
        return blocks

    def record(self) -> str:
        """Return the game record that the mail carries."""
        game = self.game
        if not self.annotations:
            turns = tuple(turn._replace(notes=turn.comments) for turn in game.turns)
            game = replace(game, turns=turns)
        return writer.write_record(game.to_record())

    def quotable_texts(self) -> list[str]:
        """Return each form of this mail that a reply may quote.

        They are the plain text, the text of the HTML, and the mail in the first wording.
        """
        example = next(self.game.position.actions(), "pass")
        accept_draw = wording.FIRST_ACCEPT_DRAW if self.game.has_open_offer else ""
        first_wording = [
            *self._list_invitation(),
            wording.HOW_TO_RECEIVE.format(side=self.reader),
            wording.FIRST_HOW_TO_ANSWER.format(example=example, accept_draw=accept_draw),
            # The quoted mail may also have had any of these, even if `text` leaves them out.
            wording.OFFER_OR_RESIGN,
            wording.OFFER_ACCEPT_OR_RESIGN,
            wording.FIRST_SIGNED_GAME,
            board_link.LINK_LABEL,
        ]
        return [self.text(), html_to_text(self.page()), self._lay_out_text(first_wording)]

    def _format_marker(self) -> str:
        return marker_line(safe_id(self.game.identity.id), fingerprint(self.game))

    def _lay_out_text(self, paragraphs: list[str]) -> str:
        """Return the marker, the board, the given paragraphs and the record as one text."""
        diagram = "\n".join(format_game(self.game, self.now, delivery_times=self.delivery_times))
        middle = break_tag_lookalikes("\n\n".join([diagram, *paragraphs]))
        return f"{self._format_marker()}\n\n{middle}\n\n{self.record()}"

    def _list_instructions(self) -> list[str]:
        """Return the paragraphs that tell the reader what to do.

        No line may be just a turn: quoted without the others, it would be read as the reply.
        """
        game = self.game
        if game.has_ruling:
            ruling = wording.RULING.format(ending=describe_ending(game))
            return ["\n".join(wrap(ruling)), wording.HOW_TO_ACCEPT_RULING.format(side=self.reader)]
        paragraphs = self._list_invitation()
        if not game.is_over and game.position.side == self.reader:
            paragraphs.append(self._explain_how_to_answer())
        if not game.is_over and len(game.turns) <= 2:
            paragraphs.append(game.rules.summary)
        paragraphs.append(wording.HOW_TO_RECEIVE.format(side=self.reader))
        return paragraphs

    def _list_invitation(self) -> list[str]:
        """Return the paragraph that invites the reader, or nothing once the game has begun."""
        if self.game.turns or self.game.is_over:
            return []
        return [wording.INVITATION.format(side=self.reader.title())]

    def _explain_how_to_answer(self) -> str:
        game = self.game
        if game.is_signed:
            return wording.SIGNED_GAME
        allowed = describe_actions_allowed(game.position)
        example = _make_example_turn(game.position)
        lines = [
            wording.HOW_TO_ANSWER,
            *wrap(wording.EXAMPLE_TURN.format(allowed=allowed, example=example)),
            wording.OFFER_ACCEPT_OR_RESIGN if game.has_open_offer else wording.OFFER_OR_RESIGN,
        ]
        if players.director_of(game):
            lines.append(wording.REPLY_TO_ALL)
        return "\n".join(lines)


def _make_example_turn(position: Position) -> str:
    """Return a whole legal turn. It avoids ending the game, so that it gives no hint."""
    side = position.side
    actions = []
    while position.side == side:
        steps = [position.play(action) for action in position.actions()]
        if not steps:
            break
        quiet_steps = ((action, after) for action, after in steps if after.outcome is None)
        action, position = next(quiet_steps, steps[0])
        actions.append(str(action))
    return ", ".join(actions) or "pass"


def _unwrap_lines(lines: list[str]) -> list[str]:
    """Join the lines that were broken only to fit 72 columns, since a phone wraps them itself."""
    joined = lines[:1]
    for above, line in pairwise(lines):
        first_word = line.split()[0]
        if len(f"{above} {first_word}") > WIDTH:
            joined[-1] += f" {line.strip()}"
        else:
            joined.append(line)
    return joined


def wrap_html_page(blocks: list[str]) -> str:
    """Return a whole HTML page that holds the given blocks."""
    return "\n".join(
        [
            '<html><head><meta name="viewport" content="width=device-width">',
            '<meta name="color-scheme" content="light dark"></head>',
            '<body><div style="font:15px/1.4 sans-serif;max-width:40em;word-wrap:break-word">',
            *blocks,
            "</div></body></html>\n",
        ]
    )


def break_tag_lookalikes(text: str) -> str:
    """Put a space after each `[` that could be mistaken for the first tag of the record."""
    return re.sub(f"(?={tokens.TAG_OPENING})\\[", "[ ", text)


def escape_html(text: str) -> str:
    """Escape text for HTML, and break up anything in it that looks like a record's tag."""
    return escape(break_tag_lookalikes(text), quote=False)


class Draft(NamedTuple):
    """A game mail with its addresses, ready to be sent, saved or pasted."""

    sender: str
    recipient: str
    subject: str
    body: GameMailBody
    file_name: str
    """The name of the attached record."""
    label: str
    """The game's id, in the form used in headers."""
    thread: list[str]
    """The fingerprints of the game's start and of its last few states, the present one last."""
    director: str = ""
    """The address that gets a copy, if any."""
    cc_error: str = ""
    """Why a server that accepted the mail refused the director's copy."""
    save_error: str = ""
    """Why the mail could not be stored in the Sent folder."""

    @property
    def recipients(self) -> str:
        """Who got the mail, as shown to the user."""
        if not self.director or self.cc_error:
            return self.recipient
        return f"{self.recipient}, with a copy to the director, {self.director}"

    @property
    def warnings(self) -> list[Notice]:
        """The warnings to show after sending."""
        warnings = []
        if self.cc_error:
            warnings.append(
                Notice.warning(f"the director, {self.director}, got no copy: {self.cc_error}.")
            )
        if self.save_error:
            message = (
                f"it is not in your Sent folder yet, so sync will try again: {self.save_error}"
            )
            warnings.append(Notice.warning(message))
        return warnings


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
    """Return the mail from `side` to its opponent. By default it is from whoever moved last.

    `sender` and `recipient` override the addresses in the game, and `own_address` is for a sender
    who has none there. `director_address` is None unless a director created the game, and is empty
    if that director's address is not known. Raises `RefusedError` for an invalid address.
    """
    is_side_given = side is not None
    recipient_sides = players.matching_sides(game, choose_address(recipient, ""))
    if side is None and len(recipient_sides) == 1:
        side = OTHER_SIDE[recipient_sides[0]]  # For example, a director sends a new game to Red.

    director = players.director_of(game)
    if director:
        director_address = director.address
    if not is_side_given and director_address is not None and (game.has_ruling or not game.moves):
        # A ruling or a new game comes from the director, and goes to the player on move.
        side = side or OTHER_SIDE[game.position.side]
        sender = sender or director_address
    side = side or game.last_actor or game.position.side
    reader = OTHER_SIDE[side]

    from_address = choose_address(sender, game.player(side).address) or own_address
    to_address = choose_address(recipient, game.player(reader).address)
    cc_address = ""
    if director and not (
        players.is_same_address(director.address, from_address)
        or players.is_same_address(director.address, to_address)
    ):
        cc_address = director.address

    start, *later = fingerprints(game)
    link = board_link.build_link(board_url, game, reader, from_address)
    return Draft(
        sender=from_address,
        recipient=to_address,
        subject=game_subject(game),
        body=GameMailBody(game, reader, now, annotations, link),
        file_name=default_file_name(game),
        label=safe_id(game.identity.id),
        thread=[start, *later[-3:]],
        director=cc_address,
    )


def choose_address(given: str | None, from_game: str) -> str:
    """Return the address that the user gave, or else the one from the game, which may be empty.

    Raises `RefusedError` if it is not a valid address.
    """
    if given:
        return players.validate_address(players.parse_player(given).address or given)
    if from_game and not players.is_address(from_game):
        raise RefusedError(
            f"the game's address {from_game[:80]!r} cannot be mailed", code="bad-address"
        )
    return from_game


def format_for_pasting(draft: Draft) -> str:
    """Return a draft as plain text that can be pasted into any webmail."""
    lines = [f"To: {draft.recipient or '(your opponent)'}"]
    if draft.director:
        lines.append(f"Cc: {draft.director}")
    lines += [f"Subject: {draft.subject}", "", draft.body.text()]
    return "\n".join(lines)


def draft_to_message(draft: Draft, now: datetime, *, unsent: bool = False) -> EmailMessage:
    """Return a draft as a MIME message in its game's thread. See `build_message` for `unsent`."""
    *earlier_ids, current_id = (thread_id(draft.label, position) for position in draft.thread)
    headers = {
        "From": draft.sender,
        "To": draft.recipient,
        "Cc": draft.director,
        "Subject": draft.subject,
        "Message-ID": new_message_id(draft.label, draft.thread[-1]),
        "In-Reply-To": earlier_ids[-1] if earlier_ids else "",
        "References": " ".join(earlier_ids) or current_id,
    }
    body = draft.body
    records = {draft.file_name: body.record()}
    return build_message(headers, body.text(), body.page(), records, now, unsent=unsent)


def build_message(
    headers: Mapping[str, str],
    text: str,
    page: str,
    records: Mapping[str, str],
    now: datetime,
    *,
    unsent: bool,
) -> EmailMessage:
    """Return a MIME message with plain text, an HTML page and attached records.

    Empty headers are left out. `records` maps file names to their text. `unsent` is for a message
    that is saved to a file, and makes Outlook open it as a draft.
    """
    addresses = {name: _encode_domain(headers.get(name, "")) for name in ("From", "To", "Cc")}
    needs_utf8 = not "".join(addresses.values()).isascii()
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit", utf8=needs_utf8))
    all_headers = {**headers, **addresses, "Date": format_datetime(now)}
    if unsent:
        all_headers["X-Unsent"] = "1"
    for name, value in all_headers.items():
        if value:
            message[name] = value
    message.set_content(text)
    message.add_alternative(page, subtype="html")
    for name, record in records.items():
        message.add_attachment(record.encode(), "application", "x-pgx", filename=name)
    return message


def get_bodies(message: EmailMessage) -> tuple[str, str]:
    """Return the plain text and the HTML of a message that `build_message` made."""
    text = message.get_body(["plain"])
    page = message.get_body(["html"])
    assert text
    assert page
    return text.get_content(), page.get_content()


def _encode_domain(address: str) -> str:
    """Return an address with its domain in punycode, which every server accepts.

    Then only non-ASCII letters before the `@` need a server that supports SMTPUTF8.
    """
    local_part, _, domain = address.rpartition("@")
    if domain.isascii():
        return address
    import idna  # Python's own codec is IDNA 2003, and would send mail for faß.de to fass.de.

    try:
        return f"{local_part}@{idna.encode(domain, uts46=True).decode()}"
    except UnicodeError as error:
        raise RefusedError(f"{address} cannot be mailed: {error}", code="bad-address") from None
