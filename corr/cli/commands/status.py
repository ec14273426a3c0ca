"""`corr status`: listing games by how urgently they need the player."""

import os
from datetime import datetime, timedelta
from functools import partial

import click

from corr.cli import options, output
from corr.cli.batch import Batch
from corr.cli.options import PATH, expand_paths
from corr.home.home import Home
from corr.model import players
from corr.model.players import PlayerRef
from corr.render.status import StatusRow, build_status_row
from corr.render.terminal import align_columns
from corr.storage.paths import ignore_error, walk_records
from corr.verify.document import Verdict
from corr.workflows import delivery_status
from corr.workflows.delivery_status import DeliveryStatus
from corr_pgx.dates import format_time


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=PATH, callback=expand_paths)
@click.option(
    "--due",
    metavar="TIME",
    callback=options.parse_duration_option,
    help="Only your turns due this soon, as in 24h.",
)
@options.output_format("text", "json")
@options.who
@options.now()
def status(
    paths: tuple[str, ...], due: timedelta | None, form: str, who: PlayerRef | None, now: datetime
) -> None:
    """List games with whose turn it is, the most urgent first.

    What you have not sent leads the list, and then your turns. With no PATH, the games in your
    games folder, or else below this one.

    \b
    Example:
      corr status --due 24h
    """
    home = options.current_home()
    if due is not None and not who:
        raise click.UsageError("--due is about your own turns: give --as, or run `corr init`.")
    if not paths and home.settings.games:
        home.require_games_folder()
        if not _has_records(home.settings.games):
            if not _print_mail_without_game(home, form) and due is None and form != "json":
                output.echo("No games yet: `corr invite` starts one.")
            return
        paths = (home.settings.games,)

    if home.exists:
        jobs = 1  # The journal cannot be shared with worker processes.
        build_row = partial(_build_row_from_journal, home=home, who=who, now=now)
    else:
        jobs = None
        build_row = partial(build_status_row, who=who, now=now)
    batch = Batch(paths or ["."], now, jobs)
    rows = list(batch.map(build_row))

    if not all(row.data["valid"] for row in rows):
        batch.fail()
    if due is not None:
        rows = [row for row in rows if _may_be_due(row, now + due)]
    _print_rows(rows, form)
    if paths == (home.settings.games,):
        _print_mail_without_game(home, form)
    batch.exit()


def _has_records(folder: str) -> bool:
    return any(walk_records(folder, ignore_error)) and os.path.exists(folder)


def _build_row_from_journal(
    verdict: Verdict, home: Home, who: PlayerRef | None, now: datetime
) -> StatusRow:
    """Build a game's row, including what the journal knows about its mail."""
    delivery = DeliveryStatus()
    delivery_times = {}
    if game := verdict.game:
        own_side = players.find_unique_side(game.tags, who)
        # With no player named, both sides may share this home: show what either has not sent.
        sending_side = own_side if who else game.last_actor
        file = verdict.source.file
        delivery = delivery_status.get_delivery_status(home, file, game, sending_side)
        delivery_times = delivery_status.get_delivery_times(home, game, own_side)
    return build_status_row(
        verdict,
        who,
        now,
        unsent=delivery.unsent,
        waiting=delivery.waiting,
        delivery_times=delivery_times,
    )


def _may_be_due(row: StatusRow, deadline: datetime) -> bool:
    """Return whether the player must move by `deadline`. In an invalid game, they might."""
    data = row.data
    if not data["valid"]:
        return True
    return bool(data["your_turn"] and data["due"] and data["due"] <= format_time(deadline))


def _print_rows(rows: list[StatusRow], form: str) -> None:
    """Print the rows as JSON in the order given, or as a table with the most urgent first."""
    if form == "json":
        for row in rows:
            output.echo_json(row.data)
    else:
        by_urgency = sorted(rows, key=lambda row: row.urgency)
        output.echo(*align_columns([row.cells for row in by_urgency]))


def _print_mail_without_game(home: Home, form: str) -> bool:
    """Print a line for each held message that has no usable game. Return whether there is any."""
    from corr.home.mail_store import HeldMail, HoldReason, MailStore

    explanations = {
        HoldReason.MISSING_FILE: "whose file is missing: put it back, or run `corr next`",
        HoldReason.UNUSABLE_FILE: "whose file cannot be changed: `corr sync` says why",
    }
    held = home.read_journal(lambda journal: MailStore(journal).all_held(), list[HeldMail]())
    lines = []
    for mail in held:
        if not mail.state:
            explanation = explanations.get(mail.reason, "which is new: run `corr next`")
            sender = mail.sender or "no address"
            lines.append(f"A mail from {sender} waits for game {mail.label}, {explanation}.")
    echo = output.echo_err if form == "json" else output.echo
    echo(*dict.fromkeys(lines))
    return bool(lines)
