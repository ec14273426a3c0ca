"""Submits an act: saves it, commits it, and mails it, in that order."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from corr.edit import endings
from corr.edit.actor import Actor
from corr.edit.rewrite import rewrite_document
from corr.edit.tags import ensure_id
from corr.errors import CorrError, RefusedError
from corr.home.home import Home
from corr.model.game import Game
from corr.render.text import describe_last_move
from corr.storage.write import GameUpdate, open_for_edit
from corr.verify.document import Document
from corr.workflows import delivery_status
from corr.workflows.send_options import SendOptions
from corr_pgx.model import OTHER_SIDE, Comment

if TYPE_CHECKING:
    from corr.mail.compose.game import Draft

Change = Callable[[Game], Game]


class Submission(NamedTuple):
    """An act that is saved, and what became of it. A failure after the saving is no refusal."""

    update: GameUpdate
    committed: str = ""
    """The commit's subject."""
    commit_warning: str = ""
    not_committed: CorrError | None = None
    mail: Draft | None = None
    """Sent if there is a server, and otherwise for the player to paste."""
    not_sent: CorrError | None = None
    is_queued: bool = False


def no_change(game: Game) -> Game:
    """The change for a game that is only to be passed on."""
    return game


def submit_change(
    file: str,
    change: Change,
    actor: Actor,
    *,
    commit: bool = False,
    send_options: SendOptions | None = None,
    seen: Document | None = None,
    subject: Callable[[Game], str] = describe_last_move,
    on_saved: Callable[[GameUpdate], None] | None = None,
) -> Submission:
    """Raises only if nothing was changed. `on_saved` is called before any wait for a server."""
    done = Submission(
        save_change(file, change, actor.at, assign_id=commit or send_options is not None, seen=seen)
    )
    game = done.update.after.game
    if on_saved:
        on_saved(done.update)
    if commit:
        from corr.git.commit import commit_game

        try:
            warning = commit_game(file, subject(game), actor.at)
            done = done._replace(committed=subject(game), commit_warning=warning)
        except CorrError as error:
            done = done._replace(not_committed=error)
    return _mail(done, actor, send_options) if send_options else done


def _mail(done: Submission, actor: Actor, send_options: SendOptions) -> Submission:
    from corr.workflows.send import build_draft, send_draft

    document = done.update.after
    game = document.game
    try:
        mail = build_draft(game, actor, send_options)
        return done._replace(mail=send_draft(mail, send_options) if send_options.can_send else mail)
    except CorrError as error:
        side = actor.named_side(game) or game.last_actor or game.position.side
        is_queued = send_options.can_send and delivery_status.queue_mail(
            send_options.home, document.file, game, side, send_options
        )
        return done._replace(not_sent=error, is_queued=is_queued)


def save_change(
    file: str,
    change: Change,
    now: datetime,
    *,
    assign_id: bool = False,
    seen: Document | None = None,
) -> GameUpdate:
    """Change a game in its file.

    A game that is `leaving`, in a commit or a mail, gets an Id. `seen` is the file as it was when
    the player thought the change out, with no lock held; if it differs now, nothing is written.
    """
    with open_for_edit(file, now) as (document, replace_with):
        if seen and seen.text != document.text:
            raise RefusedError(
                f"{file} has changed meanwhile, so nothing was written: look at it again"
            )
        game = document.game
        # A signature covers the Id, so there it must come first.
        game = change(ensure_id(game, now) if assign_id and game.is_signed else game)
        return replace_with(
            rewrite_document(document, ensure_id(game, now) if assign_id else game, now)
        )


def claim_win_on_time(
    game: Game, file: str, home: Home, actor: Actor, notes: tuple[Comment, ...]
) -> Game:
    side = actor.side(game, OTHER_SIDE[game.position.side])
    if game.is_turn_of(OTHER_SIDE[side]) and game.identity.time_control and home.exists:
        from corr.exchange import timing

        if delivery_status.get_delivery_status(home, file, game, side).unsent:
            raise RefusedError(
                "there is no win on time to claim: your own turn is not sent",
                code="not-sent",
                path=file,
            )
        try:
            timing.check_mail_delay(
                game, actor.at, delivery_status.get_delivery_times(home, game, side)
            )
        except RefusedError as cause:
            raise RefusedError(f"there is no win on time to claim yet: {cause}") from None
    return endings.claim_time(game, actor, notes)
