"""`corr status`."""

import os
from datetime import datetime, timedelta
from functools import partial

import click

from corr.cli import options, output
from corr.cli.batch import Batch
from corr.cli.options import PATH, expand_each
from corr.model import players
from corr.model.players import Who
from corr.render.status import Entry, entry_of
from corr.render.terminal import columns
from corr.storage.paths import files_below, ignore
from corr.verify.document import Verdict
from corr.workflows import delivery_status
from corr.workflows.delivery_status import Standing
from corr_pgx.dates import write_time


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=PATH, callback=expand_each)
@click.option(
    "--due",
    metavar="TIME",
    callback=options.length,
    help="Only your turns due this soon, as in 24h.",
)
@options.output_format("text", "json")
@options.who
@options.now()
def status(
    paths: tuple[str, ...], due: timedelta | None, form: str, who: Who | None, now: datetime
) -> None:
    """List games with whose turn it is, the most urgent first.

    What you have not sent leads the list, and then your turns. With no PATH, the games in your
    games folder, or else below this one.

    \b
    Example:
      corr status --due 24h
    """
    desk = options.desk()
    if due is not None and not who:
        raise click.UsageError("--due is about your own turns: give --as, or run `corr init`.")
    if not paths and (folder := desk.settings.games):
        if not any(files_below(folder, ignore)) or not os.path.exists(folder):
            output.say(
                *[]
                if due is not None or form == "json"
                else ["No games yet: `corr invite` starts one."]
            )
            return
        paths = (folder,)

    def with_standing(verdict: Verdict) -> Entry:
        standing, passages = Standing(), {}
        if game := verdict.game:
            # Without a player, a shared desk shows what either side has not sent.
            side = players.only_side(game.tags, who) if who else game.last_actor
            standing = delivery_status.standing(desk, verdict.source.file, game, side)
            passages = delivery_status.passages(desk, game, players.only_side(game.tags, who))
        return entry_of(
            verdict, who, now, unsent=standing.unsent, waiting=standing.waiting, passages=passages
        )

    # The journal cannot be shared with workers.
    batch = Batch(paths or ["."], now, 1 if desk.exists else None)
    entries = list(batch.map(with_standing if desk.exists else partial(entry_of, who=who, now=now)))
    if not all(entry.data["valid"] for entry in entries):
        batch.fail()
    if due is not None:
        entries = [entry for entry in entries if _is_due(entry, now + due)]
    if form == "json":
        for entry in entries:
            output.say_json(entry.data)
    else:
        output.say(*columns([entry.cells for entry in sorted(entries, key=lambda e: e.urgency)]))
    batch.exit()


def _is_due(entry: Entry, by: datetime) -> bool:
    """An invalid game is listed too, as it might be."""
    facts = entry.data
    return not facts["valid"] or bool(
        facts["your_turn"] and facts["due"] and facts["due"] <= write_time(by)
    )
