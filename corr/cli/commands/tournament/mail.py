"""`corr tournament send`, `remind` and `collect`."""

import shlex
from datetime import datetime, timedelta
from functools import partial
from itertools import chain
from typing import Final

import click

from corr.cli import mail_options, options, output
from corr.cli.commands.tournament import shared
from corr.cli.mail_report import Registrar
from corr.cli.options import PATH, expand_each
from corr.cli.output import Failures
from corr.mail.receive.extract import Receiver
from corr.mail.transport.mailbox import raw_mails
from corr.render.terminal import counted
from corr.storage.index import GameIndex
from corr.workflows import notify
from corr.workflows.collect import Collection, inbox
from corr.workflows.notify import Choice, Mailing, Notice


def _mailing(
    directory: str,
    smtp: str | None,
    board_url: str | None,
    sender: str | None,
    out: str | None,
    again: tuple[str, ...],
    now: datetime,
) -> Mailing:
    if out and options.was_given("smtp"):
        raise click.UsageError("-o saves the mails, and --smtp sends them: choose one.")
    post = mail_options.post_for(options.desk(), smtp, sender, board_url=board_url)
    if not (out or post.has_carrier):
        raise click.UsageError("Name a server with --smtp or `corr init`, or a folder with -o.")
    if not out:
        mail_options.check_server(post)
    return Mailing(directory, post, now, out, again)


_options: Final = options.together(
    shared.directory,
    options.smtp,
    options.board_url,
    click.option(
        "--from", "sender", metavar="ADDRESS", help="Default: the director's address, or yours."
    ),
    click.option(
        "-o", "--output", "out", metavar="FOLDER", type=PATH, help="Save .eml files, and send none."
    ),
    click.option(
        "--again",
        metavar="WHO",
        multiple=True,
        help="Mail only this player, even if that is twice.",
    ),
    options.now(),
    options.bundled(
        "mailing",
        _mailing,
        {
            name: name
            for name in ("directory", "smtp", "board_url", "sender", "out", "again", "now")
        },
    ),
)


@click.command()
@_options
def send(mailing: Mailing) -> None:
    """Mail each player what they lack, in one mail.

    That is their pairings and games at first, and later any ruling, and any turn that came only to
    you. Run it as often as you like: nobody gets the same news twice.

    \b
    Example:
      corr tournament send league -o outbox
    """
    _run(mailing, notify.news, "Nobody is owed a mail.")


@click.command()
@_options
@click.option(
    "--due",
    "within",
    metavar="TIME",
    default="48h",
    show_default=True,
    callback=options.length,
    help="Also those whose turn is due within this time.",
)
def remind(mailing: Mailing, within: timedelta) -> None:
    """Mail the players who are overdue, or nearly so.

    Nobody is reminded of the same turns twice in a day. It goes by your records, so collect first.

    \b
    Example:
      corr tournament remind league --due 24h -o outbox
    """
    _run(mailing, partial(notify.reminder, within=within), "Nobody is owed a reminder.")


def _run(mailing: Mailing, choose: Choice, if_none: str) -> None:
    failures, count = Failures(), 0
    for notice in mailing.run(choose, failures.report):
        _announce(notice)
        count += notice.cover is not None
    if count or failures.status:
        output.say(f"{counted(count, 'mail')} {'saved' if mailing.out else 'sent'}.")
    else:
        output.say(if_none)
    failures.exit()


def _announce(notice: Notice) -> None:
    player, cover = notice.player, notice.cover
    if cover is None:
        again = shlex.join(["--again", player.name])
        output.remark(
            f"warning: a run was stopped while it mailed {player.name}. "
            f"If they got nothing, add {again}."
        )
        return
    rulings = sum(seat.game.has_ruling for seat in cover.attached)
    what = counted(len(cover.attached), "game") + (f", {rulings} with a ruling" if rulings else "")
    if cover.bye:
        what = f"{what} and a bye" if cover.attached else "a bye"
    where = f"saved as {notice.file}" if notice.file else f"sent to {player.address}"
    output.say(f"{player.name}: {what}, {where}")


@click.command()
@shared.directory
@click.argument("sources", metavar="[SOURCE]...", nargs=-1, type=PATH, callback=expand_each)
@click.option("--takeback", is_flag=True, help="Let a player replace their last, unanswered turn.")
@options.commit
@options.now()
def collect(
    directory: str, sources: tuple[str, ...], takeback: bool, commit: bool, now: datetime
) -> None:
    """Take whatever came into the games, and check them.

    A SOURCE is as for `corr receive`; the default is your inbox. A reply in plain words counts for
    the player whose address it is from. A record with no Id, as typed from a scoresheet, fills the
    game that has its round and players. A game that was not dealt here is never saved.

    \b
    Example:
      corr tournament collect league mail.mbox
    """
    desk = options.desk()
    if not (sources or desk.settings.inbox):
        raise click.UsageError("Name a SOURCE, or set your inbox with `corr init`.")
    receiver = Receiver(None, now, options.was_given("now"), takeback)
    collection = Collection(GameIndex(directory, sources), receiver, desk)
    registrar = Registrar(collection, commit=commit)
    raws = chain.from_iterable(raw_mails(source, registrar.report) for source in sources)
    if not sources:
        raws = chain(inbox(desk, mail_options.post_for(desk).secret, registrar.report))
    mails = (mail for raw in raws for mail in collection.mails_in(raw))
    registrar.tell(collection.receive(mails), is_one_mail=False)
    if collection.others:
        output.say(f"Left alone: {counted(len(collection.others), 'game')} not dealt here.")
    if waiting := notify.relays(directory, now):
        output.remark(
            f"{counted(waiting, 'turn')} came only to you. {shared.how_to_tell(directory)}"
        )
    shared.check(directory, now, registrar)
    registrar.exit()
