"""`corr status`."""

import os
from datetime import datetime, timedelta
from functools import partial

import click

from corr.cli import options, output
from corr.cli.batch import Batch
from corr.cli.options import PATH, expand_paths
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
    if not paths and (folder := home.settings.games):
        if not any(walk_records(folder, ignore_error)) or not os.path.exists(folder):
            output.echo(
                *[]
                if due is not None or form == "json"
                else ["No games yet: `corr invite` starts one."]
            )
            return
        paths = (folder,)

    def with_standing(verdict: Verdict) -> StatusRow:
        standing, delivery_times = DeliveryStatus(), {}
        if game := verdict.game:
            # Without a player, a shared desk shows what either side has not sent.
            side = players.find_unique_side(game.tags, who) if who else game.last_actor
            standing = delivery_status.get_delivery_status(home, verdict.source.file, game, side)
            delivery_times = delivery_status.get_delivery_times(
                home, game, players.find_unique_side(game.tags, who)
            )
        return build_status_row(
            verdict,
            who,
            now,
            unsent=standing.unsent,
            waiting=standing.waiting,
            delivery_times=delivery_times,
        )

    # The journal cannot be shared with workers.
    batch = Batch(paths or ["."], now, 1 if home.exists else None)
    entries = list(
        batch.map(with_standing if home.exists else partial(build_status_row, who=who, now=now))
    )
    if not all(entry.data["valid"] for entry in entries):
        batch.fail()
    if due is not None:
        entries = [entry for entry in entries if _is_due(entry, now + due)]
    if form == "json":
        for entry in entries:
            output.echo_json(entry.data)
    else:
        output.echo(
            *align_columns([entry.cells for entry in sorted(entries, key=lambda e: e.urgency)])
        )
    batch.exit()


def _is_due(entry: StatusRow, by: datetime) -> bool:
    """An invalid game is listed too, as it might be."""
    facts = entry.data
    return not facts["valid"] or bool(
        facts["your_turn"] and facts["due"] and facts["due"] <= format_time(by)
    )
