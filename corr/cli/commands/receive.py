"""`corr receive`."""

import os
import sys
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from itertools import chain, islice

import click

from corr.cli import options, output
from corr.cli.mail_advice import FLAGS, ReceiveAdvice
from corr.cli.mail_report import MailReporter
from corr.cli.options import PATH, expand_paths
from corr.cli.pending_mail import ask_and_apply
from corr.cli.questions import QuitError, SkipError
from corr.exchange.inbox import Inbox
from corr.exchange.outcomes import Ask, Consent, Ignore, Receipt
from corr.exchange.peers import open_journal
from corr.exchange.routing import Router
from corr.mail.local import RawMail, read_mailbox
from corr.model.players import PlayerRef
from corr.player.games import require_games_folder
from corr.render.terminal import pluralise
from corr.settings.home import Home
from corr.storage.index import GameIndex
from corr.storage.paths import STDIN, is_record_name
from corr.system import is_windows


@click.command()
@click.argument(
    "sources", metavar="SOURCE...", nargs=-1, required=True, type=PATH, callback=expand_paths
)
@options.who
@click.option(
    "--catch-up", is_flag=True, help="Take either player's moves, as a director or onlooker."
)
@click.option(
    "--into",
    metavar="DIR",
    type=PATH,
    help="Where your games are. Default: here; or with no game here, your games folder.",
)
@click.option(
    "--takeback", is_flag=True, help="Let the sender replace their last, unanswered turn."
)
@click.option(
    "--accept-ruling", is_flag=True, help="Take a director's ruling, but no changed turn with it."
)
@click.option(
    "--any-sender", is_flag=True, help="Take a move that is not from your opponent's address."
)
@click.option(
    "--read-as", metavar="TEXT", help="Take one mail as if its text were this turn or ending."
)
@click.option(
    "--message", metavar="N", type=click.IntRange(1), help="Only the Nth mail of an mbox."
)
@options.commit
@options.annotations
@options.now()
def receive(
    sources: tuple[str, ...],
    who: PlayerRef | None,
    catch_up: bool,
    into: str | None,
    takeback: bool,
    accept_ruling: bool,
    any_sender: bool,
    read_as: str | None,
    message: int | None,
    commit: bool,
    now: datetime,
) -> None:
    """Add the opponent's move from a mail to your game.

    Each SOURCE is an .eml file, an mbox, a Maildir, pasted text, a .pgx file, a folder of such
    files, or - for standard input. The game is found by its Id. A reply in plain words is taken if
    it holds one clear move, asked about if it is unclear, and always shown.

    \b
    Example:
      corr receive turn.eml --as Bob
    """
    if catch_up and options.was_given("who"):
        raise click.UsageError(
            "--as takes only the opponent's moves, and --catch-up anyone's: choose one."
        )
    if not catch_up:
        who = who or next(options.list_git_users(into or os.curdir), None)
    if not (catch_up or who):
        raise click.UsageError(
            "Say whose copy this is with --as WHO, or take any moves with --catch-up."
        )
    if takeback and accept_ruling:
        raise click.UsageError("A ruling never comes with a changed turn: leave out --takeback.")
    if STDIN in sources and sys.stdin.isatty():
        keys = "Ctrl-Z and Enter" if is_windows() else "Ctrl-D"
        output.echo_err(f"Paste the mail, then press {keys} on a line of its own.")
    given = {
        "--takeback": takeback,
        "--accept-ruling": accept_ruling,
        "--any-sender": any_sender,
        "--catch-up": catch_up,
    }
    consents = {consent: "" for consent, flag in FLAGS.items() if given[flag]}
    if read_as is not None:
        consents[Consent.READING] = read_as
    who = None if catch_up else who
    home = options.current_home()
    files = [path for path in sources if path != STDIN]
    games = GameIndex(into or _choose_folder(home, files), files)
    router = Router(games, open_journal(home), who, home.owner, now)
    inbox = Inbox(router, consents, dates_pasted_text=options.was_given("now"))
    advice = ReceiveAdvice(
        who, games.folder, options.was_given("into"), inbox.dates_pasted_text, commit
    )
    reporter = MailReporter(advice, commit=commit)
    if output.is_interactive():
        reporter.ask = partial(_ask_if_unsure, inbox, reporter)

    raws, is_single_mail = _read_sources(sources, message, is_for_one=read_as is not None)
    receipts: Iterable[Receipt] = inbox.receive(raws)
    if is_single_mail:
        receipts = list(receipts)
        if any(map(_lacks_answer, receipts)):
            output.mark_failed()
    _report_all(receipts, reporter)


def _read_sources(
    sources: tuple[str, ...], number: int | None, *, is_for_one: bool
) -> tuple[Iterable[RawMail], bool]:
    """Return the messages to process, and whether that is a single one that the user chose."""
    everything = (raw for source in sources for raw in read_mailbox(source, output.report_failure))
    raws = (raw for raw in everything if number in (None, raw.number))
    first_two = list(islice(raws, 2))
    if is_for_one and len(first_two) > 1:
        raise click.UsageError("--read-as is for one mail: name its file, or add --message N.")
    if number and not first_two:
        raise click.UsageError(f"There is no mbox here with a message {number}.")
    if is_for_one:
        first_two = [raw._replace(in_mailbox=False) for raw in first_two]
    return chain(first_two, raws), len(first_two) == 1 and not first_two[0].in_mailbox


def _report_all(receipts: Iterable[Receipt], reporter: MailReporter) -> None:
    has_news = False
    old_count = 0
    for receipt in receipts:
        if receipt.is_old:
            old_count += 1
        else:
            has_news = True
            reporter.report(receipt)
    if not (has_news or output.list_failures()):
        output.echo("Nothing new.")
    if old_count:
        output.echo(f"Not shown: {pluralise(old_count, 'earlier mail')} with words.")


def _choose_folder(home: Home, incoming: list[str]) -> str:
    """Return the current folder if it has games, and otherwise the user's games folder."""
    if not home.settings.games:
        return os.curdir
    here = {os.path.realpath(name) for name in os.listdir() if is_record_name(name)}
    if here - set(map(os.path.realpath, incoming)):
        return os.curdir
    require_games_folder(home)
    return home.settings.games


def _ask_if_unsure(inbox: Inbox, reporter: MailReporter, receipt: Receipt) -> list[Receipt]:
    """Ask about an unclear or doubtful message. One that breaks a rule is left to the flags."""
    try:
        if isinstance(receipt.outcome, Ask) and not receipt.error:
            return ask_and_apply(inbox, receipt)
    except SkipError:
        pass
    except QuitError:
        reporter.ask = None
    return []


def _lacks_answer(receipt: Receipt) -> bool:
    """Return whether a message that should have held the opponent's move did not."""
    if bounce := receipt.mail.bounce:
        return bounce.is_final
    return isinstance(receipt.outcome, Ignore) and receipt.outcome.lacks_move
