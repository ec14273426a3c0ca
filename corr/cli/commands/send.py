"""`corr send`: mailing one game, or every game that has an unsent move."""

import os
from dataclasses import replace
from datetime import datetime

import click

from corr.cli import mail_options, options, output
from corr.cli.options import PATH
from corr.cli.submit import (
    report_if_queued,
    save_and_report,
    send_by_referee,
    send_or_print_mail,
    submit_by_usual_route,
)
from corr.edit.actor import Actor
from corr.errors import CorrError, RefusedError
from corr.exchange import peers
from corr.exchange.outbox import Letter, Outbox, write_letter
from corr.mail.compose import Draft, require_addresses
from corr.model.game import Game
from corr.model.localtime import format_local
from corr.player.games import is_kept_here, list_player_games, require_games_folder
from corr.player.submit import no_change
from corr.render.diagnostics import explain_error
from corr.render.text import describe_last_move
from corr.settings.home import SendOptions
from corr.storage.paths import STDIN, is_record_name
from corr.storage.write import write_file
from corr.tournament.model import is_tournament_game
from corr_pgx.model import OTHER_SIDE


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
    variations are left out unless you give --annotations. A server's password comes from your
    settings or $CORR_SMTP_PASSWORD, or is asked for.

    \b
    Example:
      corr send game.pgx -o turn.eml
    """
    if unsent:
        if file or out or mark_sent or send_options.recipient:
            raise click.UsageError("--unsent is for all your games, each to its own opponent.")
        _send_unsent_games(actor, send_options)
        return
    if file is None:
        raise click.UsageError("Name a game, or give --unsent.")

    game = options.load_with_warnings(file, actor.at, index).require_game()
    if is_kept_here(file, game):
        if out or mark_sent or send_options.recipient:
            raise RefusedError(f"{file} has both players' addresses, so only its referee sends it")
        send_by_referee(actor, send_options)
        return
    if out:
        _check_output_file(file, out, mark_sent=mark_sent)
    if mark_sent:
        options.require_home()
    if not game.identity.id:
        game = save_and_report(file, no_change, actor.at, assign_id=True).after.game
    if mark_sent:
        sender = actor.side(game, game.last_actor or game.position.side)
        Outbox(send_options, actor.at).record_sent(game, OTHER_SIDE[sender])
        output.echo(f"{file} is marked as sent on {format_local(actor.at, actor.at)}.")
        return

    # -o overrides a server from the settings or the environment, but not an explicit --smtp.
    if out and not options.was_given("smtp"):
        send_options = replace(send_options, smtp=None, sendmail=None)
    # Only a player's own game, in a file of its own, can be found again, or paused.
    side = actor.named_side(game)
    own_file = file if side and file != STDIN and index is None else ""
    is_director = is_tournament_game(file, game)
    letter = write_letter(game, own_file, side, send_options, is_director=is_director)
    _deliver(letter, game, Outbox(send_options, actor.at), out)


def _check_output_file(file: str, out: str, *, mark_sent: bool) -> None:
    """Raise a usage error if -o has nothing to save, or would overwrite a record."""
    if mark_sent:
        raise click.UsageError("--mark-sent writes no message, so it takes no -o.")
    if not os.path.exists(out):
        return
    if file != STDIN and os.path.samefile(file, out):
        raise click.UsageError("-o names the game's own file, which would be overwritten.")
    if is_record_name(out):
        raise click.UsageError(f"-o is for a message, and would overwrite the record {out}.")


def _deliver(letter: Letter, game: Game, outbox: Outbox, out: str | None) -> None:
    """Save the mail as `out`, send it, or both. With no file and no server, print it."""
    send_options = outbox.options
    mail_options.check_smtp_url(send_options)
    if out:
        draft = outbox.write(letter, game)
        _save_mail(draft, out, outbox.now)
        if not send_options.can_send:
            outbox.record_printed(letter, draft)
            return
    try:
        send_or_print_mail(letter, game, send_options, outbox.now)
    except RefusedError as error:
        output.report_failure(error)
        report_if_queued(game, OTHER_SIDE[letter.reader])


def _save_mail(draft: Draft, out: str, now: datetime) -> None:
    """Write a mail to an .eml file, or to standard output for `-`."""
    data = draft.to_message(draft.make_id(), now, unsent=out != STDIN).as_bytes()
    if out == STDIN:
        output.echo_document([data.decode()])
        return
    write_file(out, [data])
    output.echo_err(f"Saved the message as {out}.")
    try:
        require_addresses(draft)
    except RefusedError as error:
        output.echo_err(f"warning: {explain_error(error)}.")


def _send_unsent_games(actor: Actor, send_options: SendOptions) -> None:
    """Mail or push each game that has an unsent move, carrying on after errors."""
    home = options.require_home()
    folder = home.settings.games or os.curdir
    require_games_folder(home)
    entries = list_player_games(folder, home, actor.who, actor.at, output.report_failure)
    peers.open_journal(home)  # If it cannot be used, nothing can be sent.
    unsent = [entry for entry in entries if entry.delivery.unsent]
    for entry in unsent:
        try:
            output.echo_err(f"{entry.file}: {describe_last_move(entry.game)}")
            sender = actor._replace(who=entry.side)
            submit_by_usual_route(entry.file, no_change, sender, send_options)
        except CorrError as error:
            output.report_failure(error)
    if not unsent:
        output.echo("Everything is sent.")
