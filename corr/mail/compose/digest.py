"""Write a digest: a director's one mail to a player, about all of that player's games.

Each game that awaits the player has a section with its whole game mail, so that it can be answered
with no software. `corr.mail.receive.digest_reply` splits such an answer by game again.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from corr.mail import board_link
from corr.mail.compose import wording
from corr.mail.compose.announcement import Announcement
from corr.mail.compose.body import GameMailBody
from corr.mail.compose.game import Message, build_message, choose_address
from corr.mail.compose.html import (
    SMALL_PRINT_STYLE,
    break_tag_lookalikes,
    escape_html,
    wrap_html_page,
)
from corr.mail.headers import (
    GameReference,
    bye_subject,
    digest_subject,
    new_message_id,
    round_id,
)
from corr.model import clocks
from corr.model.clocks import DeliveryTimes
from corr.model.fingerprints import fingerprint, safe_id
from corr.model.game import Game
from corr.model.localtime import format_local
from corr.render.terminal import align_columns, printable, wrap
from corr.storage.index import default_file_name
from corr_pgx.model import OTHER_SIDE, Side


class DigestEntry(NamedTuple):
    """One of the player's games, which is one row of the digest's table."""

    round: int
    game: Game
    side: Side
    """The side that the digest's reader plays."""
    is_attached: bool = False
    """Whether the digest carries the game's record."""
    is_annulled: bool = False
    delivery_times: DeliveryTimes | None = None
    """When the game's moves were passed on, which is when they start the director's clock."""

    @property
    def is_readers_turn(self) -> bool:
        """Whether the game is waiting for the reader to move."""
        return not (self.game.is_over or self.is_annulled) and self.game.position.side == self.side

    @property
    def reference(self) -> GameReference:
        """The game and its present position, as message ids name them."""
        return GameReference(safe_id(self.game.identity.id), fingerprint(self.game))


class Digest(NamedTuple):
    """What a director has to tell one player."""

    recipient: str
    entries: Sequence[DigestEntry]
    now: datetime
    is_reminder: bool = False
    bye: int = 0
    """The round of a bye that the player has not been told about yet, or 0."""
    event: str = ""
    """The tournament's name, for the subject of a mail that only announces a bye."""

    @property
    def attached(self) -> list[DigestEntry]:
        """The entries whose records the digest carries."""
        return [entry for entry in self.entries if entry.is_attached]

    def to_message(self, sender: str, *, board_url: str, unsent: bool) -> Message:
        """Return the digest as a MIME message. With no game attached, it only announces the bye.

        Raises `RefusedError` for an invalid address. See `build_message` for `unsent`.
        """
        if not self.attached:
            announcement = Announcement(bye_subject(self.event), wording.DIGEST_BYE)
            return announcement.to_message(sender, self.recipient, self.now, unsent=unsent)

        headers = {"From": choose_address(sender, ""), "To": choose_address(self.recipient, "")}
        first = self.attached[0]
        to_answer = [entry for entry in self.attached if entry.is_readers_turn]
        round_ids = [round_id(*entry.reference, entry.round) for entry in to_answer]
        headers["Subject"] = digest_subject(first.game, is_reminder=self.is_reminder)
        headers["Message-ID"] = new_message_id(*first.reference, is_digest=True)
        headers["References"] = " ".join(round_ids)
        text, page = _render_body(self, to_answer, board_url, reply_address=headers["From"])
        records = {}
        for entry in self.attached:
            body = GameMailBody(entry.game, entry.side, self.now)
            records[default_file_name(entry.game)] = body.record()
        return build_message(headers, text, page, records, self.now, unsent=unsent)


def _render_body(
    digest: Digest, to_answer: Sequence[DigestEntry], board_url: str, *, reply_address: str
) -> tuple[str, str]:
    """Return the digest as plain text and as an HTML page."""
    rows = _list_rows(digest)
    paragraphs = [wording.DIGEST_OPENING, break_tag_lookalikes("\n".join(align_columns(rows)))]
    blocks = [f"<p>{wording.DIGEST_OPENING}</p>", *_draw_html_rows(rows)]
    for instruction in _list_instructions(digest, to_answer):
        paragraphs.append("\n".join(wrap(instruction)))
        blocks.append(f"<p>{instruction}</p>")
    for entry in digest.attached:
        if entry.is_readers_turn:
            start = wording.SECTION.format(entry.round)
        elif entry.game.is_over:
            start = wording.RESULT_SECTION.format(entry.round)
        else:
            continue
        end = wording.END_OF_SECTION.format(entry.round)
        link = board_link.build_link(
            board_url, entry.game, entry.side, reply_address, entry.delivery_times
        )
        body = GameMailBody(
            entry.game, entry.side, digest.now, link=link, delivery_times=entry.delivery_times
        )
        paragraphs += [start, body.text().rstrip(), end]
        blocks += [f"<p><b>{start}</b></p>", *body.html(), f"<p>{end}</p>"]
    paragraphs.append(wording.CLOSING)
    blocks.append(f"<p>{wording.CLOSING}</p>")
    return "\n\n".join(paragraphs) + "\n", wrap_html_page(blocks)


def _list_rows(digest: Digest) -> list[tuple[str, str, str, str]]:
    rows = [wording.DIGEST_HEADINGS]
    for entry in digest.entries:
        opponent = printable(entry.game.player(OTHER_SIDE[entry.side]).name)
        state = _describe_state(entry, digest.now, is_reminder=digest.is_reminder)
        rows.append((str(entry.round), entry.side.title(), opponent, state))
    return rows


def _draw_html_rows(rows: Sequence[tuple[str, str, str, str]]) -> list[str]:
    """Return a block for each row, in which a long state wraps within its own column.

    It is not a `<table>`, since some programs quote that with each cell on a line of its own.
    """
    blocks = []
    for (*_, state), line in zip(rows, align_columns(rows), strict=True):
        start = escape_html(line.removesuffix(state))
        blocks.append(
            f'<div style="{SMALL_PRINT_STYLE};display:flex;flex-wrap:wrap"><span>{start}</span>'
            f'<span style="flex:1 1 12ch">{escape_html(state)}</span></div>'
        )
    return blocks


def _describe_state(entry: DigestEntry, now: datetime, *, is_reminder: bool) -> str:
    game = entry.game
    if entry.is_annulled:
        return wording.STATE_ANNULLED
    if game.is_over:
        return f"{game.result} ({game.termination})"
    whose_turn = wording.STATE_YOUR_TURN if entry.is_readers_turn else wording.STATE_THEIR_TURN
    if is_reminder and entry.is_readers_turn:
        whose_turn = wording.STATE_MAY_BE_YOUR_TURN
    if due := clocks.current_due_time(game, entry.delivery_times):
        time = format_local(due, now, with_zone=True)
        return wording.STATE_DUE.format(whose_turn=whose_turn, time=time)
    return whose_turn


def _list_instructions(digest: Digest, to_answer: Sequence[DigestEntry]) -> list[str]:
    """Return the paragraphs below the table, which tell the reader what to do."""
    paragraphs = []
    if digest.is_reminder:
        paragraphs.append(wording.DIGEST_CAUTIOUS_REMINDER)
    if digest.bye:
        paragraphs.append(wording.DIGEST_BYE)
    if any(entry.game.has_ruling for entry in digest.attached):
        paragraphs += [wording.DIGEST_RULING, wording.DIGEST_ACCEPT_COMMAND]
    else:
        paragraphs += [wording.DIGEST_HOW_TO_RECEIVE, wording.DIGEST_RECEIVE_COMMAND]
    if rounds := [entry.round for entry in to_answer if not entry.game.is_signed]:
        example = f"Round {rounds[0]}"
        paragraphs.append(
            wording.DIGEST_HOW_TO_ANSWER.replace(wording.DIGEST_EXAMPLE_ROUND, example)
        )
    return paragraphs
