"""`corr send`."""

import os

import click

from corr.cli import mail_options, options, output
from corr.cli.options import PATH
from corr.cli.output import Failures
from corr.cli.submit import report_or_print_mail, save_and_report, save_mail, submit_by_usual_route
from corr.edit.actor import Actor
from corr.errors import CorrError, FileError
from corr.mail.compose.game import Draft
from corr.render.text import describe_last_move
from corr.storage.paths import STDIN, is_record_name
from corr.tournament.model import is_tournament_game
from corr.workflows import delivery_status
from corr.workflows.send import build_draft, record_draft_sent, require_addresses, send_draft
from corr.workflows.send_options import SendOptions
from corr.workflows.submit import no_change
from corr_pgx.dates import format_time


@click.command()
@options.optional_file
@click.option("-o", "--output", "out", metavar="OUT.eml", type=PATH, help="Save the message.")
@click.option("--unsent", is_flag=True, help="Send every game that is marked as not sent.")
@click.option("--mark-sent", is_flag=True, help="Send nothing: you sent it in some other way.")
@options.send_options
@options.index
@options.actor(signs=False)
def send(
    file: str | None,
    out: str | None,
    unsent: bool,
    mark_sent: bool,
    send_options: SendOptions,
    index: int | None,
    actor: Actor,
) -> None:
    """Mail a game: as text to paste, as a file, or through a server.

    The mail shows the board and says how to answer, so the opponent needs no software. Your
    variations stay at home unless you give --annotations. A server's password comes from your
    settings or $CORR_SMTP_PASSWORD, or is asked for.

    \b
    Example:
      corr send game.pgx -o turn.eml
    """
    if unsent:
        if file or out or mark_sent or send_options.recipient:
            raise click.UsageError("--unsent is for all your games, each to its own opponent.")
        _send_unsent(actor, send_options)
        return
    if file is None:
        raise click.UsageError("Name a game, or give --unsent.")
    game = options.load_with_warnings(file, actor.at, index).require_game()
    _check_out(file, out, mark_sent=mark_sent)
    if mark_sent:
        options.require_home()
    if not game.identity.id:
        game = save_and_report(file, no_change, actor.at, assign_id=True).after.game
    if mark_sent:
        side = actor.side(game, game.last_actor or game.position.side)
        if not delivery_status.record_sent(send_options.home, game, side, actor.at):
            raise FileError(f"cannot write the journal {send_options.home.journal_file}")
        output.echo(f"{file} is marked as sent at {format_time(actor.at)}.")
        return
    if out and not options.was_given("smtp"):
        send_options = send_options._replace(smtp=None, sendmail=None)
    _mail(
        build_draft(game, actor, send_options, is_dealt=is_tournament_game(file, game)),
        send_options,
        out,
    )


def _check_out(file: str, out: str | None, *, mark_sent: bool) -> None:
    if out and mark_sent:
        raise click.UsageError("--mark-sent writes no message, so it takes no -o.")
    if out and file != STDIN and os.path.exists(out) and os.path.samefile(file, out):
        raise click.UsageError("-o names the game's own file, which would be overwritten.")
    if out and is_record_name(out) and os.path.exists(out):
        raise click.UsageError(f"-o is for a message, and would overwrite the record {out}.")


def _mail(mail: Draft, send_options: SendOptions, out: str | None) -> None:
    if out:
        save_mail(mail, out, mail.body.now)
    if send_options.can_send:
        require_addresses(mail)
        mail_options.check_smtp_url(send_options)
        mail = send_draft(mail, send_options)
    if send_options.can_send or not out:
        report_or_print_mail(mail, send_options)
    else:
        record_draft_sent(mail, send_options.home)


def _send_unsent(actor: Actor, send_options: SendOptions) -> None:

    home, failures = options.require_home(), Failures()
    found = delivery_status.list_player_games(
        home.settings.games or os.curdir, home, actor.who, actor.at, failures.report
    )
    unsent = [item for item in found if item.delivery.unsent]
    for item in unsent:
        try:
            output.echo_err(f"{item.file}: {describe_last_move(item.game)}")
            submit_by_usual_route(
                item.file, no_change, actor._replace(who=item.side), send_options, failures
            )
        except CorrError as error:
            failures.report(error)
    if not unsent:
        output.echo("Everything is sent.")
    failures.exit()
