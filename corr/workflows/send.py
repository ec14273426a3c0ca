"""Mails a game."""

import os

from corr.edit.actor import Actor
from corr.errors import RefusedError
from corr.home.home import Desk
from corr.mail.compose.game import Draft, Message, as_message, draft
from corr.mail.transport import server, smtp
from corr.model.game import Game
from corr.workflows import delivery_status
from corr.workflows.send_options import Post
from corr_pgx.model import OTHER


def draft_of(game: Game, actor: Actor, post: Post, *, is_dealt: bool = False) -> Draft:

    return draft(
        game,
        actor.named_side(game),
        actor.at,
        sender=post.sender,
        recipient=post.recipient,
        annotations=post.annotations,
        dealer=post.desk.settings.address if is_dealt else None,
        board_url=post.board_page,
        own_address=post.desk.settings.address,
    )


def require_addresses(draft: Draft) -> None:
    if not (draft.sender and draft.recipient):
        code = (
            "no-recipient" if draft.sender else "no-sender" if draft.recipient else "no-addresses"
        )
        raise RefusedError("the game lacks an address", code=code)


def transmit(draft: Draft, post: Post) -> Draft:
    """The mail as it went. Raises `RefusedError` unless `post`'s carrier took it."""

    require_addresses(draft)
    not_copied = carry(as_message(draft, draft.letter.now), post)
    note_sent(draft, post.desk)
    return draft._replace(not_copied=not_copied)


def carry(message: Message, post: Post) -> str:
    """As `smtp.send`, through whichever carrier there is."""

    if post.smtp:
        return smtp.send(message, server.read_url(post.smtp, "smtp"), post.secret)
    if not post.sendmail:
        raise RefusedError("there is no server to send it through", code="no-carrier")
    smtp.send_by_command(message, post.sendmail, os.path.dirname(post.desk.config_file))
    return ""


def note_sent(draft: Draft, desk: Desk) -> None:
    letter = draft.letter
    delivery_status.note_sent(desk, letter.game, OTHER[letter.reader], letter.now)
