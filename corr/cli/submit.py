"""What the commands that change a game print about it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING

import click

from corr.cli import mail_options, options, output
from corr.cli.output import Failures
from corr.edit.actor import Actor
from corr.edit.new import Terms
from corr.errors import CorrError, RefusedError
from corr.home.home import Desk
from corr.model.game import Game, Player
from corr.render import diagnostics, text
from corr.rules.position import Rules
from corr.storage import read, write
from corr.storage.paths import STDIN, repository_of
from corr.storage.write import Update
from corr.verify.document import Document
from corr.workflows import delivery_status
from corr.workflows import submit as workflows_submit
from corr.workflows.send_options import Post
from corr.workflows.submit import Change, Submission, as_it_is

if TYPE_CHECKING:
    from corr.mail.compose.game import Draft


def submit(
    file: str,
    change: Change,
    actor: Actor,
    *,
    commit: bool,
    post: Post | None,
    seen: Document | None = None,
    subject: Callable[[Game], str] = text.last_act,
    is_quiet: bool = False,
) -> Submission:
    """Submit a change, and say what came of it; if `is_quiet`, without the board or advice."""
    if post:
        mail_options.check_server(
            post
        )  # A mistyped server is wrong usage, so it comes before the move.

    def show(update: Update) -> None:
        note_encoding(update)
        output.warn([found for found in update.before.reading.warnings if found.code != "title"])
        if not is_quiet and (post is None or post.has_carrier):
            output.show_game(update.after.game, actor.at)

    done = workflows_submit.submit(
        file, change, actor, commit=commit, post=post, seen=seen, subject=subject, on_saved=show
    )
    if done.committed:
        output.remark(f"Committed: {done.committed}", *filter(None, [done.commit_warning]))
    if post and done.mail:
        announce(done.mail, post)
    if post and done.not_sent:
        output.report(done.not_sent)
        again = _send_command(file, post)
        state = (
            "may not be sent (a second mail does no harm)"
            if done.not_sent.code == "maybe-sent"
            else "not sent"
        )
        output.remark(f"Your move is saved in {file}, but {state}. To send it again: {again}")
        output.remark(
            *["It is queued, so the next `corr sync` tries again."] if done.is_queued else []
        )
    if done.not_committed:
        output.report(done.not_committed)
    if post is None and not is_quiet:
        _note_not_sent(file, done)
    return done


def exit_unless_whole(done: Submission) -> None:
    if done.not_sent or done.not_committed:
        click.get_current_context().exit(output.REFUSED)


def note_if_sent(file: str, game: Game) -> None:
    """For a game whose last act has just been taken back or changed."""
    if (
        game.acts
        and delivery_status.standing(options.desk(), file, game, game.acts[-1].side).is_sent
    ):
        output.remark(
            "note: that was already sent, so changing it needs your opponent's consent "
            "(`corr receive --takeback`)."
        )


def _note_not_sent(file: str, done: Submission) -> None:
    game = done.update.after.game
    standing = delivery_status.standing(
        options.desk(), file, game, game.acts[-1].side if game.acts else None
    )
    if not standing.unsent:
        return
    import shlex

    if standing.by_mail:
        how = f"To send it: {shlex.join(['corr', 'send', file])}"
    else:
        how = (
            "`corr sync` pushes it."
            if done.committed
            else "`corr send --unsent` commits and pushes it."
        )
    output.remark(f"note: this is not sent yet. {how}")


def save(
    file: str, change: Change, now: datetime, *, leaving: bool, seen: Document | None = None
) -> Update:
    update = workflows_submit.save(file, change, now, leaving=leaving, seen=seen)
    note_encoding(update)
    return update


def note_encoding(update: Update) -> None:
    codec = update.before.source.codec
    if update.changed and codec != "utf-8":
        old = "Windows-1252" if codec == "cp1252" else "UTF-16"
        output.remark(f"note: {update.before.file} was {old}, and is now saved as UTF-8.")


def commit(file: str, subject: str, now: datetime, author: Player | None = None) -> None:
    from corr.git import commit as git_commit

    warning = git_commit.commit(file, subject, now, author)
    output.remark(f"Committed: {subject}", *filter(None, [warning]))


def note_opening(rules: Rules, terms: Terms) -> None:
    if rules.opening_notice and not terms.setup:
        output.remark(f"note: {rules.opening_notice}. To start as your box shows, use --setup.")


def _send_command(file: str, post: Post) -> str:
    import shlex

    given = {
        "--smtp": post.smtp if options.was_given("smtp") else None,
        "--from": post.sender,
        "--to": post.recipient,
    }
    flags = [word for option, value in given.items() if value for word in (option, value)]
    return shlex.join(["corr", "send", file, *flags])


def announce(mail: Draft, post: Post) -> None:
    """Say that a mail is sent; or with no server, print it to be pasted."""
    from corr.mail.compose.game import as_text
    from corr.workflows.send import note_sent

    if post.has_carrier:
        output.remark(f"Sent to {mail.recipients}.", *mail.warnings)
        return
    text, encoding = as_text(mail), sys.stdout.encoding
    output.say_document([text])
    sys.stdout.flush()
    note_sent(mail, post.desk)
    _note_copy(mail)
    if sys.stdout.isatty() and text.encode(encoding, "replace").decode(encoding) != text:
        output.remark(
            "warning: this terminal cannot show all of the mail, so do not paste it: use -o."
        )


def save_mail(mail: Draft, out: str, now: datetime) -> None:
    from corr.mail.compose.game import as_message
    from corr.workflows.send import require_addresses

    data = as_message(mail, now, unsent=out != STDIN).as_bytes()
    if out == STDIN:
        output.say_document([data.decode()])
        return
    write.write(out, [data])
    output.remark(f"Saved the message as {out}.")
    _note_copy(mail)
    try:
        require_addresses(mail)
    except RefusedError as lack:
        output.remark(f"warning: {diagnostics.of_error(lack)}.")


def _note_copy(mail: Draft) -> None:
    if mail.director:
        output.remark(f"note: the director, {mail.director}, is copied in.")


def deliver(
    file: str,
    change: Change,
    actor: Actor,
    post: Post,
    failures: Failures,
    seen: Document | None = None,
) -> None:
    from corr.git.commit import is_committed

    game = (seen or read.load(file, actor.at).require_document()).game
    side = actor.side(game, game.position.side)
    standing = delivery_status.standing(post.desk, file, game, side)
    by_mail = delivery_status.is_mailed(standing, post, game, side)
    commit = standing.in_git and (change is not as_it_is or not is_committed(file))
    done = submit(
        file, change, actor, commit=commit, post=post if by_mail else None, seen=seen, is_quiet=True
    )
    if done.not_sent or done.not_committed:
        failures.fail()
    if standing.in_git and not done.not_committed:
        _push(file, actor, post.desk, failures)
    elif not by_mail:
        output.say(f"Saved in {file}.")


def _push(file: str, actor: Actor, desk: Desk, failures: Failures) -> None:
    from corr.cli import sync_report
    from corr.git import remote
    from corr.workflows import git_sync, sync

    branch = remote.branch_of(repository_of(file) or os.curdir)
    try:
        if branch is None:
            raise RefusedError(
                f"{file} is committed, but not pushed: run `corr git setup` in its clone"
            )
        with sync.one_at_a_time(desk):
            for event in git_sync.exchange(
                branch, desk, actor.who, actor.at, unattended=not output.is_interactive()
            ):
                sync_report.tell(event, actor.who)
    except CorrError as error:
        failures.report(error)
