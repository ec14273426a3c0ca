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
from corr.edit.new_game import Terms
from corr.errors import CorrError, RefusedError
from corr.home.home import Home
from corr.model.game import Game, Player
from corr.render import diagnostics
from corr.render.text import describe_last_move
from corr.rules.position import Rules
from corr.storage.paths import STDIN, find_repository_root
from corr.storage.read import load_game
from corr.storage.write import GameUpdate, write_file
from corr.verify.document import Document
from corr.workflows import delivery_status
from corr.workflows.send_options import SendOptions
from corr.workflows.submit import Change, Submission, no_change, save_change, submit_change

if TYPE_CHECKING:
    from corr.mail.compose.game import Draft


def submit_and_report(
    file: str,
    change: Change,
    actor: Actor,
    *,
    commit: bool,
    send_options: SendOptions | None,
    seen: Document | None = None,
    subject: Callable[[Game], str] = describe_last_move,
    is_quiet: bool = False,
) -> Submission:
    """Submit a change, and say what came of it; if `is_quiet`, without the board or advice."""
    if send_options:
        mail_options.check_smtp_url(
            send_options
        )  # A mistyped server is wrong usage, so it comes before the move.

    def show(update: GameUpdate) -> None:
        report_encoding_change(update)
        output.echo_problems(
            [found for found in update.before.parsed.warnings if found.code != "title"]
        )
        if not is_quiet and (send_options is None or send_options.can_send):
            output.show_game(update.after.game, actor.at)

    done = submit_change(
        file,
        change,
        actor,
        commit=commit,
        send_options=send_options,
        seen=seen,
        subject=subject,
        on_saved=show,
    )
    if done.committed:
        output.echo_err(f"Committed: {done.committed}", *filter(None, [done.commit_warning]))
    if send_options and done.mail:
        report_or_print_mail(done.mail, send_options)
    if send_options and done.not_sent:
        output.report_error(done.not_sent)
        again = _send_command(file, send_options)
        state = (
            "may not be sent (a second mail does no harm)"
            if done.not_sent.code == "maybe-sent"
            else "not sent"
        )
        output.echo_err(f"Your move is saved in {file}, but {state}. To send it again: {again}")
        output.echo_err(
            *["It is queued, so the next `corr sync` tries again."] if done.is_queued else []
        )
    if done.not_committed:
        output.report_error(done.not_committed)
    if send_options is None and not is_quiet:
        _note_not_sent(file, done)
    return done


def exit_if_incomplete(done: Submission) -> None:
    if done.not_sent or done.not_committed:
        click.get_current_context().exit(output.REFUSED)


def warn_if_already_sent(file: str, game: Game) -> None:
    """For a game whose last act has just been taken back or changed."""
    if (
        game.moves
        and delivery_status.get_delivery_status(
            options.current_home(), file, game, game.moves[-1].side
        ).is_sent
    ):
        output.echo_err(
            "note: that was already sent, so changing it needs your opponent's consent "
            "(`corr receive --takeback`)."
        )


def _note_not_sent(file: str, done: Submission) -> None:
    game = done.update.after.game
    standing = delivery_status.get_delivery_status(
        options.current_home(), file, game, game.moves[-1].side if game.moves else None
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
    output.echo_err(f"note: this is not sent yet. {how}")


def save_and_report(
    file: str, change: Change, now: datetime, *, assign_id: bool, seen: Document | None = None
) -> GameUpdate:
    update = save_change(file, change, now, assign_id=assign_id, seen=seen)
    report_encoding_change(update)
    return update


def report_encoding_change(update: GameUpdate) -> None:
    codec = update.before.source.codec
    if update.changed and codec != "utf-8":
        old = "Windows-1252" if codec == "cp1252" else "UTF-16"
        output.echo_err(f"note: {update.before.file} was {old}, and is now saved as UTF-8.")


def commit_and_report(file: str, subject: str, now: datetime, author: Player | None = None) -> None:
    from corr.git.commit import commit_game

    warning = commit_game(file, subject, now, author)
    output.echo_err(f"Committed: {subject}", *filter(None, [warning]))


def report_default_opening(rules: Rules, terms: Terms) -> None:
    if rules.opening_notice and not terms.setup:
        output.echo_err(f"note: {rules.opening_notice}. To start as your box shows, use --setup.")


def _send_command(file: str, send_options: SendOptions) -> str:
    import shlex

    given = {
        "--smtp": send_options.smtp if options.was_given("smtp") else None,
        "--from": send_options.sender,
        "--to": send_options.recipient,
    }
    flags = [word for option, value in given.items() if value for word in (option, value)]
    return shlex.join(["corr", "send", file, *flags])


def report_or_print_mail(mail: Draft, send_options: SendOptions) -> None:
    """Say that a mail is sent; or with no server, print it to be pasted."""
    from corr.mail.compose.game import format_for_pasting
    from corr.workflows.send import record_draft_sent

    if send_options.can_send:
        output.echo_err(f"Sent to {mail.recipients}.", *mail.warnings)
        return
    text, encoding = format_for_pasting(mail), sys.stdout.encoding
    output.echo_document([text])
    sys.stdout.flush()
    record_draft_sent(mail, send_options.home)
    _note_copy(mail)
    if sys.stdout.isatty() and text.encode(encoding, "replace").decode(encoding) != text:
        output.echo_err(
            "warning: this terminal cannot show all of the mail, so do not paste it: use -o."
        )


def save_mail(mail: Draft, out: str, now: datetime) -> None:
    from corr.mail.compose.game import draft_to_message
    from corr.workflows.send import require_addresses

    data = draft_to_message(mail, now, unsent=out != STDIN).as_bytes()
    if out == STDIN:
        output.echo_document([data.decode()])
        return
    write_file(out, [data])
    output.echo_err(f"Saved the message as {out}.")
    _note_copy(mail)
    try:
        require_addresses(mail)
    except RefusedError as lack:
        output.echo_err(f"warning: {diagnostics.explain_error(lack)}.")


def _note_copy(mail: Draft) -> None:
    if mail.director:
        output.echo_err(f"note: the director, {mail.director}, is copied in.")


def submit_by_usual_route(
    file: str,
    change: Change,
    actor: Actor,
    send_options: SendOptions,
    failures: Failures,
    seen: Document | None = None,
) -> None:
    from corr.git.commit import is_committed

    game = (seen or load_game(file, actor.at).require_document()).game
    side = actor.side(game, game.position.side)
    standing = delivery_status.get_delivery_status(send_options.home, file, game, side)
    by_mail = delivery_status.goes_by_mail(standing, send_options, game, side)
    commit = standing.in_git and (change is not no_change or not is_committed(file))
    done = submit_and_report(
        file,
        change,
        actor,
        commit=commit,
        send_options=send_options if by_mail else None,
        seen=seen,
        is_quiet=True,
    )
    if done.not_sent or done.not_committed:
        failures.fail()
    if standing.in_git and not done.not_committed:
        _push(file, actor, send_options.home, failures)
    elif not by_mail:
        output.echo(f"Saved in {file}.")


def _push(file: str, actor: Actor, home: Home, failures: Failures) -> None:
    from corr.cli import sync_report
    from corr.git import remote
    from corr.workflows import git_sync
    from corr.workflows.sync import sync_lock

    branch = remote.find_tracking_branch(find_repository_root(file) or os.curdir)
    try:
        if branch is None:
            raise RefusedError(
                f"{file} is committed, but not pushed: run `corr git setup` in its clone"
            )
        with sync_lock(home):
            for event in git_sync.sync_repository(
                branch, home, actor.who, actor.at, unattended=not output.is_interactive()
            ):
                sync_report.report_sync_event(event, actor.who)
    except CorrError as error:
        failures.report(error)
