"""Mails a game."""

import os

from corr.edit.actor import Actor
from corr.errors import RefusedError
from corr.home.home import Home
from corr.mail.compose.game import Draft, Message, create_draft, draft_to_message
from corr.mail.transport import smtp
from corr.mail.transport.server import parse_server_url
from corr.model.game import Game
from corr.workflows import delivery_status
from corr.workflows.send_options import SendOptions
from corr_pgx.model import OTHER_SIDE


def build_draft(
    game: Game, actor: Actor, send_options: SendOptions, *, is_dealt: bool = False
) -> Draft:

    return create_draft(
        game,
        actor.named_side(game),
        actor.at,
        sender=send_options.sender,
        recipient=send_options.recipient,
        annotations=send_options.annotations,
        director_address=send_options.home.settings.address if is_dealt else None,
        board_url=send_options.board_page,
        own_address=send_options.home.settings.address,
    )


def require_addresses(draft: Draft) -> None:
    if not (draft.sender and draft.recipient):
        code = (
            "no-recipient" if draft.sender else "no-sender" if draft.recipient else "no-addresses"
        )
        raise RefusedError("the game lacks an address", code=code)


def send_draft(draft: Draft, send_options: SendOptions) -> Draft:
    """The mail as it went. Raises `RefusedError` unless `post`'s carrier took it."""

    require_addresses(draft)
    not_copied = send_message(draft_to_message(draft, draft.body.now), send_options)
    record_draft_sent(draft, send_options.home)
    return draft._replace(cc_error=not_copied)


def send_message(message: Message, send_options: SendOptions) -> str:
    """As `smtp.send`, through whichever carrier there is."""

    if send_options.smtp:
        return smtp.send_by_smtp(
            message, parse_server_url(send_options.smtp, "smtp"), send_options.secret
        )
    if not send_options.sendmail:
        raise RefusedError("there is no server to send it through", code="no-carrier")
    smtp.send_by_command(
        message, send_options.sendmail, os.path.dirname(send_options.home.config_file)
    )
    return ""


def record_draft_sent(draft: Draft, home: Home) -> None:
    letter = draft.body
    delivery_status.record_sent(home, letter.game, OTHER_SIDE[letter.reader], letter.now)
