"""Submit a change: save it, commit it and send it, and tell the user how each went.

In that order, a crash at any point leaves a move that is saved and shows as not sent.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from corr.cli import mail_options, options, output
from corr.cli.save_report import commit_and_report, may_share_variations, report_encoding_change
from corr.edit.actor import Actor
from corr.edit.new_game import Terms
from corr.errors import CorrError, RefusedError
from corr.model import clocks
from corr.model.fingerprints import label_of, last_move_key
from corr.model.game import Game
from corr.model.localtime import format_local
from corr.player.games import get_delivery, goes_by_mail, is_kept_here, is_last_move_sent
from corr.player.submit import Change, no_change, save_change
from corr.render.diagnostics import explain_error
from corr.render.text import describe_last_move
from corr.rules.position import Rules
from corr.settings.home import SendOptions
from corr.storage.paths import find_repository_root
from corr.storage.read import load_game
from corr.storage.write import GameUpdate
from corr.system import quote_command
from corr.verify.document import Document
from corr_pgx.model import OTHER_SIDE, Side
from corr_pgx.reader import parse_turns
from corr_pgx.source import PgxError, Source
from corr_pgx.text import collapse_whitespace

if TYPE_CHECKING:
    from corr.exchange.outbox import Letter


class Submission(NamedTuple):
    """A saved change, and whether the commit that was asked for has failed."""

    update: GameUpdate
    has_failed_commit: bool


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
    """Save a change, and then commit it and mail it if asked to. `save_change` explains `seen`.

    A failure to commit or to mail is printed, not raised. `is_quiet` leaves out board and advice.
    """
    if send_options:
        # A mistyped server is a usage error, so it is found before the move is saved.
        mail_options.check_smtp_url(send_options)
    is_shared = commit or send_options is not None
    update = save_and_report(file, change, actor.at, assign_id=is_shared, seen=seen)
    game = update.after.game
    output.echo_problems([each for each in update.before.parsed.warnings if each.code != "title"])
    prints_mail = send_options and not (send_options.can_send or is_kept_here(file, game))
    if not (is_quiet or prints_mail):
        output.show_game(game, actor.at, who=actor.who)

    commit_error = None
    if commit:
        try:
            commit_and_report(file, subject(game), actor.at)
        except CorrError as error:
            commit_error = error
    if send_options:
        _send_saved_game(file, game, actor, send_options)
    if commit_error:
        output.report_error(commit_error)
        output.mark_failed()
    elif not (send_options or is_quiet):
        remind_to_send(file, game, actor.at, is_committed=commit)
    return Submission(update, has_failed_commit=commit_error is not None)


def _send_saved_game(file: str, game: Game, actor: Actor, send_options: SendOptions) -> None:
    """If it does not go, the user is told how to send it again."""
    from corr.exchange.outbox import write_letter

    if is_kept_here(file, game):
        send_by_referee(actor, send_options)
        return
    side = actor.named_side(game)
    try:
        letter = write_letter(game, file, side, send_options)
        send_or_print_mail(letter, game, send_options, actor.at)
    except CorrError as error:
        _report_failed_send(file, error, send_options)
        report_if_queued(game, side or game.last_actor or game.position.side)
        output.mark_failed()


def send_by_referee(actor: Actor, send_options: SendOptions, again: Collection[str] = ()) -> None:
    """Have the referee pass on whatever has changed in its records."""
    from corr.cli.sync_report import report_sync
    from corr.sync import Sync

    sync = Sync(actor._replace(who=send_options.home.owner), send_options, output.report_failure)
    if not report_sync(sync.run_referee(again)):
        output.echo("Nobody needs a mail.")


def submit_by_usual_route(
    file: str,
    change: Change,
    actor: Actor,
    send_options: SendOptions,
    seen: Document | None = None,
    *,
    subject: str = "",
) -> None:
    """Submit a change in the way that its game is played: by mail, in git, both or neither."""
    from corr.git.commit import is_committed

    game = (seen or load_game(file, actor.at).require_document()).game
    side = actor.side(game, game.position.side)
    delivery = get_delivery(send_options.home, file, game, side)
    by_mail = delivery.is_kept_here or goes_by_mail(delivery, send_options, game, side)
    submission = submit_and_report(
        file,
        change,
        actor,
        commit=delivery.in_git and (change is not no_change or not is_committed(file)),
        send_options=send_options if by_mail else None,
        seen=seen,
        subject=lambda game: subject or describe_last_move(game),
        is_quiet=True,
    )
    if delivery.in_git and not submission.has_failed_commit:
        _push(file, actor, send_options)
    elif not by_mail:
        output.echo(f"Saved in {file}.")


def read_typed_turn(typed: str, get_game: Callable[[], Game]) -> tuple[str, bool]:
    """Return a turn in notation, read as a reply is, and whether it offers a draw.

    Text that is no clear turn is returned as it is, so that playing it says what is wrong.
    """
    with suppress(PgxError):
        if parse_turns(Source(typed), one_action=False):
            return typed, False
    from corr.mail.reply.reading import read_phrase

    phrase = read_phrase(collapse_whitespace(typed), get_game().rules, ())
    if phrase is None or phrase.move.is_ending:
        return typed, False
    return phrase.move


def submit_pause(
    file: str, game: Game, until: datetime, actor: Actor, sending: SendOptions
) -> None:
    """Stop the clock of the actor's opponent from now on, and tell them, but send no draft."""
    side = actor.side(game, OTHER_SIDE[game.position.side])
    opponent = OTHER_SIDE[side]
    name = game.name_of(opponent)
    pause = clocks.Pause(clocks.find_pause_start(game, opponent, actor.at), until)
    change = partial(clocks.add_pauses, side=opponent, pauses=[pause])
    actor = actor._replace(who=side)
    delivery = get_delivery(sending.home, file, game, side)
    if delivery.unsent and not delivery.is_sent and game.last_actor == side:
        save_and_report(file, change, actor.at)
        output.echo_err("note: your move is not sent yet. `corr send --unsent` sends it with this.")
    else:
        submit_by_usual_route(file, change, actor, sending, subject=f"Pause {name}")
    end = clocks.list_pauses(change(game), opponent)[-1].end
    output.echo(f"{name}'s clock is paused until {format_local(end, actor.at)}.")


def save_and_report(
    file: str,
    change: Change,
    now: datetime,
    *,
    assign_id: bool = False,
    seen: Document | None = None,
) -> GameUpdate:
    """Save a change without sending it, and say if the file's encoding changed."""
    update = save_change(options.current_home(), file, change, now, assign_id=assign_id, seen=seen)
    report_encoding_change(update)
    return update


def warn_if_already_sent(file: str, game: Game) -> None:
    """Warn if the last move of `game`, which the user has just undone or changed, was sent."""
    home = options.current_home()
    if game.moves and is_last_move_sent(home, file, game):
        delivery = get_delivery(home, file, game, game.moves[-1].side)
        how = " (`corr receive --takeback`)" if delivery.by_mail else ""
        output.echo_err(
            f"note: that was already sent, so changing it needs your opponent's consent{how}."
        )


def report_default_opening(rules: Rules, terms: Terms) -> None:
    """Say so if a new game starts from corr's own opening position, which may not be the box's."""
    if rules.opening_notice and not terms.setup:
        output.echo_err(f"note: {rules.opening_notice}. To start as your box shows, use --setup.")


def send_or_print_mail(
    letter: Letter, game: Game, send_options: SendOptions, now: datetime
) -> None:
    """Send a game's mail, or with no server print it for the user to paste. Raises `CorrError`."""
    from corr.exchange.outbox import Outbox, goes_to_reader
    from corr.mail.compose import format_for_pasting

    outbox = Outbox(send_options, now)
    if outbox.journal.is_stored and letter.file and not goes_to_reader(letter, game):
        output.echo_err(
            f"note: {game.name_of(letter.reader)} has another address, so this is only a copy. "
            f"If it does reach them: {quote_command('corr', 'send', letter.file, '--mark-sent')}"
        )
    if send_options.can_send:
        draft = outbox.send_now(letter, game)
        output.echo_err(f"Sent to {draft.recipient}.")
        try:
            outbox.store_copies()
        except CorrError as error:
            output.echo_err(
                f"warning: it is not in your Sent folder yet, so sync will try again: {error}"
            )
        return
    draft = outbox.write(letter, game)
    text = format_for_pasting(draft)
    output.echo_document([text])
    sys.stdout.flush()
    outbox.record_printed(letter, draft)
    encoding = sys.stdout.encoding
    if sys.stdout.isatty() and text.encode(encoding, "replace").decode(encoding) != text:
        output.echo_err(
            "warning: this terminal cannot show all of the mail, so do not paste it: use -o."
        )


def report_if_queued(game: Game, side: Side) -> None:
    """After a mail has failed, say if `sync` will try to send that side's last move."""
    from corr.exchange.peers import open_journal

    with suppress(CorrError):  # That is the failure which has just been reported.
        journal = open_journal(options.current_home())
        if journal.is_stored and journal.is_queued(label_of(game), last_move_key(game, side)):
            output.echo_err("It is queued, so the next `corr sync` tries again.")


def _report_failed_send(file: str, error: CorrError, send_options: SendOptions) -> None:
    from corr.exchange.journal import JournalError
    from corr.mail.smtp import MaybeSentError

    command = ["corr", "send", file]
    if send_options.smtp and options.was_given("smtp"):
        command += ["--smtp", send_options.smtp]
    if send_options.sender:
        command += ["--from", send_options.sender]
    if send_options.recipient:
        command += ["--to", send_options.recipient]
    state = "not sent"
    if isinstance(error, MaybeSentError | JournalError):  # That also fails after a mail has gone.
        state = "may not be sent (a second mail does no harm)"
    output.report_error(error)
    output.echo_err(
        f"Your move is saved in {file}, but {state}. To send it again: {quote_command(*command)}"
    )


def remind_to_send(
    file: str, game: Game, now: datetime, side: Side | None = None, *, is_committed: bool
) -> None:
    """Say that a change is a draft, and have `sync` say so again if it stays one."""
    side = side or (game.moves[-1].side if game.moves else None)
    home = options.current_home()
    delivery = get_delivery(home, file, game, side)
    if delivery.error:
        output.echo_err(f"warning: {explain_error(delivery.error)}")
    if delivery.is_kept_here:
        output.echo_err("note: the next `corr sync` tells the players.")
    if not (side and delivery.unsent):
        return
    from corr.exchange.peers import open_journal
    from corr.player.notices import record_draft

    with suppress(CorrError):  # The change is saved, and `sync` reports a journal's fault.
        record_draft(open_journal(home), game, side, now)
    if delivery.by_mail:
        advice = f"To send it: {quote_command('corr', 'send', file)}"
    elif not home.is_in_games_folder(file):
        advice = "`git push` sends it." if is_committed else "Commit it, and push."
    elif is_committed:
        advice = "`corr sync` pushes it."
    else:
        advice = "`corr send --unsent` commits and pushes it."
    output.echo_err(f"note: this is not sent yet. {advice}")


def _push(file: str, actor: Actor, send_options: SendOptions) -> None:
    from corr.cli.sync_report import report_sync
    from corr.git.remote import find_tracking_branch
    from corr.sync import Sync

    branch = find_tracking_branch(find_repository_root(file) or os.curdir)
    if branch is None:
        problem = f"{file} is committed, but not pushed: run `corr git setup` in its clone"
        output.report_failure(RefusedError(problem))
        return
    sync = Sync(actor, send_options, output.report_failure, may_share=may_share_variations)
    sync.is_at_terminal = output.is_interactive()
    with send_options.home.lock("sync"):
        report_sync(sync.sync_repository(branch))
