"""Submits an act: saves it, commits it, and mails it, in that order."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from corr.edit import endings
from corr.edit.actor import Actor
from corr.edit.rewrite import rewrite
from corr.edit.tags import with_id
from corr.errors import CorrError, RefusedError
from corr.home.home import Desk
from corr.model.game import Game
from corr.render import text
from corr.storage import write
from corr.storage.write import Update
from corr.verify.document import Document
from corr.workflows import delivery_status
from corr.workflows.send_options import Post
from corr_pgx.model import OTHER, Comment

if TYPE_CHECKING:
    from corr.mail.compose.game import Draft

Change = Callable[[Game], Game]


class Submission(NamedTuple):
    """An act that is saved, and what became of it. A failure after the saving is no refusal."""

    update: Update
    committed: str = ""
    """The commit's subject."""
    commit_warning: str = ""
    not_committed: CorrError | None = None
    mail: Draft | None = None
    """Sent if there is a server, and otherwise for the player to paste."""
    not_sent: CorrError | None = None
    is_queued: bool = False


def as_it_is(game: Game) -> Game:
    """The change for a game that is only to be passed on."""
    return game


def submit(
    file: str,
    change: Change,
    actor: Actor,
    *,
    commit: bool = False,
    post: Post | None = None,
    seen: Document | None = None,
    subject: Callable[[Game], str] = text.last_act,
    on_saved: Callable[[Update], None] | None = None,
) -> Submission:
    """Raises only if nothing was changed. `on_saved` is called before any wait for a server."""
    done = Submission(save(file, change, actor.at, leaving=commit or post is not None, seen=seen))
    game = done.update.after.game
    if on_saved:
        on_saved(done.update)
    if commit:
        from corr.git import commit as git_commit

        try:
            warning = git_commit.commit(file, subject(game), actor.at)
            done = done._replace(committed=subject(game), commit_warning=warning)
        except CorrError as error:
            done = done._replace(not_committed=error)
    return _mail(done, actor, post) if post else done


def _mail(done: Submission, actor: Actor, post: Post) -> Submission:
    from corr.workflows import send

    document = done.update.after
    game = document.game
    try:
        mail = send.draft_of(game, actor, post)
        return done._replace(mail=send.transmit(mail, post) if post.has_carrier else mail)
    except CorrError as error:
        side = actor.named_side(game) or game.last_actor or game.position.side
        is_queued = post.has_carrier and delivery_status.note_not_sent(
            post.desk, document.file, game, side, post
        )
        return done._replace(not_sent=error, is_queued=is_queued)


def save(
    file: str, change: Change, now: datetime, *, leaving: bool = False, seen: Document | None = None
) -> Update:
    """Change a game in its file.

    A game that is `leaving`, in a commit or a mail, gets an Id. `seen` is the file as it was when
    the player thought the change out, with no lock held; if it differs now, nothing is written.
    """
    with write.editing(file, now) as (document, replace_with):
        if seen and seen.text != document.text:
            raise RefusedError(
                f"{file} has changed meanwhile, so nothing was written: look at it again"
            )
        game = document.game
        # A signature covers the Id, so there it must come first.
        game = change(with_id(game, now) if leaving and game.is_signed else game)
        return replace_with(rewrite(document, with_id(game, now) if leaving else game, now))


def claim_time(game: Game, file: str, desk: Desk, actor: Actor, notes: tuple[Comment, ...]) -> Game:
    side = actor.side(game, OTHER[game.position.side])
    if game.awaits(OTHER[side]) and game.identity.time_control and desk.exists:
        from corr.exchange import timing

        if delivery_status.standing(desk, file, game, side).unsent:
            raise RefusedError(
                "there is no win on time to claim: your own turn is not sent",
                code="not-sent",
                path=file,
            )
        try:
            timing.require_time_for_the_post(
                game, actor.at, delivery_status.passages(desk, game, side)
            )
        except RefusedError as cause:
            raise RefusedError(f"there is no win on time to claim yet: {cause}") from None
    return endings.claim_time(game, actor, notes)
