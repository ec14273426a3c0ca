"""`corr receive`."""

import os
import sys
from datetime import datetime
from itertools import chain, islice

import click

from corr.cli import options, output
from corr.cli.mail_report import MailReporter
from corr.cli.options import PATH, expand_paths
from corr.home.home import Home
from corr.mail.receive.outcomes import ReceiveOptions
from corr.mail.transport.mailbox import read_mailbox
from corr.model.players import PlayerRef
from corr.storage.index import GameIndex
from corr.storage.paths import STDIN, is_record_name
from corr.system import is_windows
from corr.workflows.receive import MailProcessor


@click.command()
@click.argument(
    "sources", metavar="SOURCE...", nargs=-1, required=True, type=PATH, callback=expand_paths
)
@options.who
@click.option(
    "--catch-up", is_flag=True, help="Take either player's acts, as a director or onlooker."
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
    "--read-as", metavar="TEXT", help="Take one mail as if its own words were this turn or ending."
)
@click.option(
    "--message", metavar="N", type=click.IntRange(1), help="Only the Nth mail of an mbox."
)
@options.commit
@options.now()
def receive(
    sources: tuple[str, ...],
    who: PlayerRef | None,
    catch_up: bool,
    into: str | None,
    takeback: bool,
    accept_ruling: bool,
    read_as: str | None,
    message: int | None,
    commit: bool,
    now: datetime,
) -> None:
    """Take the opponent's turn from a mail, and refuse anything more.

    Each SOURCE is an .eml file, an mbox, a Maildir, pasted text, a .pgx file, a folder of such
    files, or - for standard input. The game is found by its Id. A reply in plain words is taken if
    it holds one clear act, asked about if it is unclear, and always shown.

    \b
    Example:
      corr receive turn.eml --as Bob
    """
    if catch_up and options.was_given("who"):
        raise click.UsageError(
            "--as takes only the opponent's acts, and --catch-up anyone's: choose one."
        )
    if not (catch_up or who):
        raise click.UsageError(
            "Say whose copy this is with --as WHO, or take any acts with --catch-up."
        )
    if takeback and accept_ruling:
        raise click.UsageError("A ruling never comes with a changed turn: leave out --takeback.")
    if STDIN in sources and sys.stdin.isatty():
        keys = "Ctrl-Z and Enter" if is_windows() else "Ctrl-D"
        output.echo_err(f"Paste the mail, then press {keys} on a line of its own.")
    receiver = ReceiveOptions(
        None if catch_up else who, now, options.was_given("now"), takeback, read_as, accept_ruling
    )
    home, given = options.current_home(), [path for path in sources if path != STDIN]
    games = GameIndex(into or _usual_folder(home, given), given)
    processor = MailProcessor(games, receiver, home)
    teller = MailReporter(processor, commit=commit)
    raws = (raw for source in sources for raw in read_mailbox(source, teller.report))
    chosen = (raw for raw in raws if message in (None, raw.number))
    head = list(islice(chosen, 2))
    if read_as is not None and len(head) > 1:
        raise click.UsageError("--read-as is for one mail: name its file, or add --message N.")
    if message and not head:
        raise click.UsageError(f"There is no mbox here with a message {message}.")
    if read_as is not None:
        head = [raw._replace(in_mailbox=False) for raw in head]
    mails = (mail for raw in chain(head, chosen) for mail in processor.parse(raw))
    teller.report_all(
        processor.receive(mails),
        is_one_mail=len(head) == 1 and not head[0].in_mailbox,
    )
    teller.exit()


def _usual_folder(home: Home, incoming: list[str]) -> str:
    if not home.settings.games:
        return os.curdir
    here = {os.path.realpath(name) for name in os.listdir() if is_record_name(name)}
    return os.curdir if here - set(map(os.path.realpath, incoming)) else home.settings.games
