"""`corr tournament send`, `remind` and `collect`."""

import shlex
from datetime import datetime, timedelta
from functools import partial
from typing import Final

import click

from corr.cli import mail_options, options, output
from corr.cli.commands.tournament import referee, shared
from corr.cli.mail_advice import CollectAdvice
from corr.cli.mail_report import MailReporter
from corr.cli.options import PATH, expand_paths
from corr.cli.output import Failures
from corr.cli.sync_report import show_fetch_progress
from corr.errors import RefusedError
from corr.mail.receive.outcomes import ReceiveOptions
from corr.model.fingerprints import safe_id
from corr.render.terminal import pluralise
from corr.storage.read import load_game
from corr.tournament.model import load_tournament
from corr.workflows import mail_needs
from corr.workflows.collect import Collector
from corr.workflows.mail_needs import DigestBuilder
from corr.workflows.tournament_mail import DigestSent, TournamentMailer
from corr_pgx.dates import format_time


def _make_mailer(
    directory: str,
    smtp: str | None,
    board_url: str | None,
    sender: str | None,
    out: str | None,
    again: tuple[str, ...],
    now: datetime,
) -> TournamentMailer:
    if out and options.was_given("smtp"):
        raise click.UsageError("-o saves the mails, and --smtp sends them: choose one.")
    send_options = mail_options.resolve_send_options(
        options.current_home(), smtp, sender, board_url=board_url
    )
    if not (out or send_options.can_send):
        raise click.UsageError("Name a server with --smtp or `corr init`, or a folder with -o.")
    if not out:
        mail_options.check_smtp_url(send_options)
    return TournamentMailer(directory, send_options, now, out, again)


_mailer_options: Final = options.combine(
    shared.directory_argument,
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
    options.bundle(
        "mailer",
        _make_mailer,
        {
            name: name
            for name in ("directory", "smtp", "board_url", "sender", "out", "again", "now")
        },
    ),
)


@click.command()
@_mailer_options
@click.option("--message", metavar="TEXT", help="Send every player this text instead.")
def send(mailer: TournamentMailer, message: str | None) -> None:
    """Mail each player their new games, moves and results.

    One mail has each game whose record differs from theirs, whatever changed it, and all their
    games after a corrected address. Run it as often as you like: nobody gets the same news twice.
    A refereed tournament needs this only to be taken over by another computer.

    \b
    Example:
      corr tournament send league -o outbox
    """
    if message is not None:
        _announce(mailer, message)
    elif not load_tournament(mailer.directory).referee:
        _mail_players(mailer, mail_needs.build_update_digest, "Nobody needs a mail.")
    elif not referee.send_as_referee(mailer):
        click.get_current_context().exit(output.REFUSED)


def _announce(mailer: TournamentMailer, message: str) -> None:
    if not message.strip():
        raise click.BadParameter("the text is empty", param_hint="--message")
    failures = Failures()
    count = 0
    for player, file in mailer.announce(message, failures.report):
        count += 1
        where = f"saved as {file}" if file else f"sent to {player.address}"
        output.echo(f"{player.name}: your message, {where}")
    if count or failures.status:
        output.echo(f"{pluralise(count, 'mail')} {'saved' if mailer.out else 'sent'}.")
    else:
        output.echo("Everybody has had that message today.")
    failures.exit()


@click.command()
@_mailer_options
@click.option(
    "--due",
    "within",
    metavar="TIME",
    default="48h",
    show_default=True,
    callback=options.parse_duration_option,
    help="Also those whose turn is due within this time.",
)
def remind(mailer: TournamentMailer, within: timedelta) -> None:
    """Mail the players who are overdue, or nearly so.

    Nobody is reminded of the same turns twice in a day. It goes by your records, so collect first.

    \b
    Example:
      corr tournament remind league --due 24h -o outbox
    """
    referee.refuse_if_refereed(mailer.directory, "sends its reminders")
    _mail_players(
        mailer,
        partial(mail_needs.build_reminder_digest, within=within),
        "Nobody needs a reminder.",
    )


def _mail_players(mailer: TournamentMailer, build: DigestBuilder, if_none: str) -> None:
    failures = Failures()
    count = 0
    for sent in mailer.run(build, failures.report):
        _report_digest(sent)
        if sent.digest:
            count += 1
    if count or failures.status:
        output.echo(f"{pluralise(count, 'mail')} {'saved' if mailer.out else 'sent'}.")
    else:
        output.echo(if_none)
    failures.exit()


def _report_digest(sent: DigestSent) -> None:
    player = sent.player
    if sent.digest is None:
        again = shlex.join(["--again", player.name])
        output.echo_err(
            f"warning: a run was stopped while it mailed {player.name}. "
            f"If they got nothing, add {again}."
        )
        return
    attached = sent.digest.attached
    contents = pluralise(len(attached), "game")
    if rulings := sum(entry.game.has_ruling for entry in attached):
        contents += f", {rulings} with a ruling"
    if sent.digest.bye:
        contents = f"{contents} and a bye" if attached else "a bye"
    where = f"saved as {sent.file}" if sent.file else f"sent to {player.address}"
    output.echo(f"{player.name}: {contents}, {where}")


@click.command()
@shared.directory_argument
@click.argument("sources", metavar="[SOURCE]...", nargs=-1, type=PATH, callback=expand_paths)
@click.option("--takeback", is_flag=True, help="Let a player replace their last, unanswered turn.")
@click.option(
    "--all", "read_all", is_flag=True, help="Also read the mail that was collected before."
)
@click.option(
    "--take",
    metavar="RECORD",
    multiple=True,
    type=PATH,
    help="Take this game's pending mail, even in place of the record's own moves.",
)
@click.option(
    "--keep",
    metavar="RECORD",
    multiple=True,
    type=PATH,
    help="Keep this game as it is, and dismiss its pending mail.",
)
@options.commit
@options.now()
def collect(
    directory: str,
    sources: tuple[str, ...],
    takeback: bool,
    read_all: bool,
    take: tuple[str, ...],
    keep: tuple[str, ...],
    commit: bool,
    now: datetime,
) -> None:
    """Add moves from mail or scoresheets, and check the games.

    A SOURCE is as for `corr receive`; the default is your inbox. A reply in plain words counts for
    the player whose address it is from. A record with no Id, as typed from a scoresheet, fills the
    game that has its round and players. A game that was not paired here is never saved.
    A mailbox's messages are taken only once.

    \b
    Example:
      corr tournament collect league mail.mbox
    """
    home = options.current_home()
    if not (sources or home.settings.inbox):
        raise click.UsageError("Name a SOURCE, or set your inbox with `corr init`.")
    if not sources:
        referee.refuse_if_refereed(directory, "takes its mail")
    collector = Collector(
        directory,
        sources,
        ReceiveOptions(None, now, options.was_given("now"), takeback),
        mail_options.resolve_send_options(home),
        read_all=read_all,
        take=_find_labels(take, directory, now),
        keep=_find_labels(keep, directory, now),
    )
    if keep:
        output.echo(f"Dismissed {pluralise(len(collector.dismissed), 'mail')}.")
    command = ["corr", "tournament", "collect", directory, *sources]
    if commit:
        command.append("--commit")
    if options.was_given("now"):
        command += ["--at", format_time(now)]
    failures = Failures()
    reporter = MailReporter(failures, CollectAdvice(directory, command), commit=commit)
    reporter.report_all(collector.run(failures.report, show_fetch_progress))
    _print_leftovers(collector)
    shared.print_check(directory, now, failures)
    failures.exit()


def _find_labels(files: tuple[str, ...], directory: str, now: datetime) -> set[str]:
    """Return the labels of some records. Raises `RefusedError` for one that is not paired here."""
    labels = set()
    for file in files:
        game_id = load_game(file, now).require_game().identity.id
        if game_id not in load_tournament(directory).pairings_by_id():
            raise RefusedError(f"{file} is not a game of the tournament in {directory}")
        labels.add(safe_id(game_id))
    return labels


def _print_leftovers(collector: Collector) -> None:
    """Say what is still to be settled, and what was not this tournament's."""
    still_held = collector.list_still_held()
    for sender, file in still_held:
        output.echo(f"Still not settled: the mail from {sender or 'no address'} about {file}.")
    if still_held:
        output.echo_err("To take it, add --take RECORD. To dismiss it, add --keep RECORD.")
    if others := collector.policy.other_games:
        output.echo(f"Left alone: {pluralise(len(others), 'game')} not paired here.")
