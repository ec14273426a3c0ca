"""Send a game by mail, and record that it was sent."""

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
    game: Game, actor: Actor, options: SendOptions, *, is_director: bool = False
) -> Draft:
    """Write the mail for a game. `is_director` means that the user directs its tournament."""
    own_address = options.home.settings.address
    return create_draft(
        game,
        actor.named_side(game),
        actor.at,
        sender=options.sender,
        recipient=options.recipient,
        annotations=options.annotations,
        director_address=own_address if is_director else None,
        board_url=options.board_page,
        own_address=own_address,
    )


def require_addresses(draft: Draft) -> None:
    """Raise `RefusedError` unless a draft has both a sender and a recipient."""
    if draft.sender and draft.recipient:
        return
    if draft.sender:
        code = "no-recipient"
    elif draft.recipient:
        code = "no-sender"
    else:
        code = "no-addresses"
    raise RefusedError("the game lacks an address", code=code)


def send_draft(draft: Draft, options: SendOptions) -> Draft:
    """Send a draft, and return it with any refusal of the director's copy.

    Raises `RefusedError` unless the server or command accepted it.
    """
    require_addresses(draft)
    cc_error = send_message(draft_to_message(draft, draft.body.now), options)
    record_draft_sent(draft, options.home)
    return draft._replace(cc_error=cc_error)


def send_message(message: Message, options: SendOptions) -> str:
    """Hand a message to the SMTP server or the sendmail command.

    Returns why the `Cc` was refused, if it was. Raises `RefusedError` if nothing was sent.
    """
    if options.smtp:
        return smtp.send_by_smtp(message, parse_server_url(options.smtp, "smtp"), options.secret)
    if not options.sendmail:
        raise RefusedError("there is no server to send it through", code="no-carrier")
    smtp.send_by_command(message, options.sendmail, os.path.dirname(options.home.config_file))
    return ""


def record_draft_sent(draft: Draft, home: Home) -> None:
    """Record in the journal that the move in a draft has been sent."""
    body = draft.body
    delivery_status.record_sent(home, body.game, OTHER_SIDE[body.reader], body.now)
