"""`corr send`."""

import os

import click

from corr.cli import mail_options, options, output, submit
from corr.cli.options import PATH
from corr.cli.output import Failures
from corr.edit.actor import Actor
from corr.errors import CorrError, FileError
from corr.mail.compose.game import Draft
from corr.render import text
from corr.storage.paths import STDIN, is_record_name
from corr.tournament import model
from corr.workflows import delivery_status
from corr.workflows.send import draft_of, note_sent, require_addresses, transmit
from corr.workflows.send_options import Post
from corr.workflows.submit import as_it_is
from corr_pgx.dates import write_time


@click.command()
@options.optional_file
@click.option("-o", "--output", "out", metavar="OUT.eml", type=PATH, help="Save the message.")
@click.option("--unsent", is_flag=True, help="Send every game that is marked as not sent.")
@click.option("--mark-sent", is_flag=True, help="Send nothing: you sent it in some other way.")
@options.post
@options.index
@options.actor(signs=False)
def send(
    file: str | None,
    out: str | None,
    unsent: bool,
    mark_sent: bool,
    post: Post,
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
        if file or out or mark_sent or post.recipient:
            raise click.UsageError("--unsent is for all your games, each to its own opponent.")
        _send_unsent(actor, post)
        return
    if file is None:
        raise click.UsageError("Name a game, or give --unsent.")
    game = options.load(file, actor.at, index).require_game()
    _check_out(file, out, mark_sent=mark_sent)
    if mark_sent:
        options.require_desk()
    if not game.identity.id:
        game = submit.save(file, as_it_is, actor.at, leaving=True).after.game
    if mark_sent:
        side = actor.side(game, game.last_actor or game.position.side)
        if not delivery_status.note_sent(post.desk, game, side, actor.at):
            raise FileError(f"cannot write the journal {post.desk.journal_file}")
        output.say(f"{file} is marked as sent at {write_time(actor.at)}.")
        return
    if out and not options.was_given("smtp"):
        post = post._replace(smtp=None, sendmail=None)
    _mail(draft_of(game, actor, post, is_dealt=model.has_dealt(file, game)), post, out)


def _check_out(file: str, out: str | None, *, mark_sent: bool) -> None:
    if out and mark_sent:
        raise click.UsageError("--mark-sent writes no message, so it takes no -o.")
    if out and file != STDIN and os.path.exists(out) and os.path.samefile(file, out):
        raise click.UsageError("-o names the game's own file, which would be overwritten.")
    if out and is_record_name(out) and os.path.exists(out):
        raise click.UsageError(f"-o is for a message, and would overwrite the record {out}.")


def _mail(mail: Draft, post: Post, out: str | None) -> None:
    if out:
        submit.save_mail(mail, out, mail.letter.now)
    if post.has_carrier:
        require_addresses(mail)
        mail_options.check_server(post)
        mail = transmit(mail, post)
    if post.has_carrier or not out:
        submit.announce(mail, post)
    else:
        note_sent(mail, post.desk)


def _send_unsent(actor: Actor, post: Post) -> None:

    desk, failures = options.require_desk(), Failures()
    found = delivery_status.of_folder(
        desk.settings.games or os.curdir, desk, actor.who, actor.at, failures.report
    )
    unsent = [item for item in found if item.standing.unsent]
    for item in unsent:
        try:
            output.remark(f"{item.file}: {text.last_act(item.game)}")
            submit.deliver(item.file, as_it_is, actor._replace(who=item.side), post, failures)
        except CorrError as error:
            failures.report(error)
    if not unsent:
        output.say("Everything is sent.")
    failures.exit()
