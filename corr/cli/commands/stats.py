"""`corr ratings` and `corr openings`."""

from datetime import datetime
from functools import partial

import click

from corr.cli import batch, options, output
from corr.cli.batch import Batch
from corr.errors import RefusedError
from corr.stats import openings as stats_openings
from corr.stats import results
from corr.stats.openings import branches, step
from corr.stats.ratings import careers, document, month_of
from corr.storage.filters import Selection, picked
from corr.storage.spool import open_shelf
from corr.tournament import crosstable
from corr.tournament import standings as tournament_standings
from corr.tournament.standings import entry, mixtures


@click.command()
@options.paths
@options.output_format("text", "csv", "json", "html")
@options.out
@options.jobs
@options.now()
def ratings(
    paths: tuple[str, ...], form: str, out: str | None, jobs: int | None, now: datetime
) -> None:
    """Rate the players of verified games, by Glicko-2.

    Each of the two games has its own list, worked out afresh, month by month. Copies of one game
    count once, and forfeits do not count. html plots each rating over time. Without --format, the
    extension of OUT gives the format.

    \b
    Example:
      corr ratings league -o ratings.html
    """
    form = options.form_by_suffix(form, out, "csv", "json", "html")
    batch = Batch(paths, now, jobs)
    batch.protect_inputs(out)
    found = batch.map(partial(results.with_result, month_of))
    with open_shelf() as shelf:
        rated = careers(results.counted_once(found, shelf, batch.report, batch.warn), batch.warn)
    if rated:
        batch.publish(document(rated, form), out)
    else:
        batch.report(RefusedError("there is no game to rate: it must be finished, and no forfeit"))
    batch.exit()


@click.command()
@options.paths
@click.option("--after", "line", metavar="LINE", help="Turns from the start, for both sides.")
@options.output_format("text", "csv", "json")
@options.out
@batch.by_tags_and_play
@options.jobs
@options.now()
def openings(
    paths: tuple[str, ...],
    line: str | None,
    form: str,
    out: str | None,
    selection: Selection,
    jobs: int | None,
    now: datetime,
) -> None:
    """List what was played next, with counts and scores.

    That is the first turn, or the one after LINE, by whatever way a game came to that position.
    Turns that reach one position are one row. Copies with one Id count once.

    \b
    Example:
      corr openings league --player Ann
    """
    form = options.form_by_suffix(form, out, "csv", "json")
    batch = Batch(paths, now, jobs)
    batch.protect_inputs(out)
    found = batch.map(partial(results.with_result, partial(step, selection, line)))
    with open_shelf() as shelf:
        once = results.counted_by_id(found, shelf, batch.report, batch.warn)
        played = branches(picked(once, selection, batch.warn), batch.warn)
    if played:
        batch.publish(stats_openings.document(played, form), out)
    else:
        batch.report(RefusedError("no game has a turn" + " after that line" * bool(line)))
    batch.exit()


@click.command()
@options.paths
@options.output_format("text", "csv", "json", "html", "trf")
@options.out
@batch.by_tags
@options.jobs
@options.now()
def standings(
    paths: tuple[str, ...],
    form: str,
    out: str | None,
    selection: Selection,
    jobs: int | None,
    now: datetime,
) -> None:
    """Print the crosstable of verified games, with tie-breaks.

    The order is by points, wins, Sonneborn-Berger, and the games among the tied; in a Swiss, by
    points, Buchholz Cut-1, Buchholz and Sonneborn-Berger. Copies of one game count once, and in a
    tournament's folder only its dealt games count. In html, each result opens its game; trf is
    FIDE's report file. Without --format, the extension of OUT gives the format.

    \b
    Example:
      corr standings league -o league.html
    """
    form = options.form_by_suffix(form, out, "csv", "json", "html", "trf")
    batch = Batch(paths, now, jobs)
    batch.protect_inputs(out)
    found = batch.map(partial(results.with_result, partial(entry, selection)))
    with open_shelf() as shelf:
        once = results.counted_once(found, shelf, batch.report, batch.warn)
        league = tournament_standings.league(once, paths, selection, batch.report, batch.warn)
        for what, option in mixtures(league.results):
            output.remark(f"warning: this table adds up {what}. To take one alone, use --{option}.")
        if form not in ("text", "html"):
            output.remark(*(f"note: {note}" for note in league.notes))
        if league.results:
            batch.publish(crosstable.document(league, form, batch.warn), out)
        else:
            batch.report(RefusedError("there is no game to count"))
    batch.exit()
