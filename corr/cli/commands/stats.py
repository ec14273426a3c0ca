"""The commands that print a table about many games: `ratings`, `openings` and `standings`."""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial, wraps
from typing import Final

import click

from corr.cli import options, output
from corr.cli.batch import Batch, aliases_option, all_filters, annotations_option, tag_filters
from corr.errors import RefusedError
from corr.player.games import require_games_folder
from corr.render.export import FORMAT_BY_SUFFIX
from corr.stats.aliases import Aliases
from corr.stats.copies import unique_games
from corr.stats.openings import count_continuations, extract_opening_step, format_openings
from corr.stats.ratings import compute_ratings, find_end_month, format_ratings
from corr.stats.results import GameResult, find_shared_addresses
from corr.storage.archive import GameFilter, selected_values
from corr.tournament import crosstable
from corr.tournament.standings import collect_table_games, find_mixed_tags, select_for_table
from corr.verify.document import report_to

_FORMAT_BY_SUFFIX: Final = FORMAT_BY_SUFFIX | {".trf": "trf"}


def _table_output(*formats: str) -> options.Decorator:
    """Return --format and -o. Without --format, the extension of OUT may give the format."""

    def choose_by_suffix(command: options.Command) -> options.Command:
        @wraps(command)
        def call_with_format(form: str, out: str | None, **others: object) -> None:
            suffix = os.path.splitext(out or "")[1].lower()
            if _FORMAT_BY_SUFFIX.get(suffix) in formats and not options.was_given("form"):
                form = _FORMAT_BY_SUFFIX[suffix]
            command(form=form, out=out, **others)

        return call_with_format

    return options.combine(options.output_format(*formats), options.out, choose_by_suffix)


def _default_to_games_folder(
    context: click.Context, argument: click.Parameter, typed: Iterable[str]
) -> tuple[str, ...]:
    if typed or context.resilient_parsing:
        return options.expand_paths(context, argument, typed)
    home = options.current_home()
    if not home.settings.games:
        raise click.UsageError("Give a PATH, or set your games folder with `corr init`.")
    require_games_folder(home)
    return (home.settings.games,)


_paths_or_games_folder: Final = click.argument(
    "paths", metavar="[PATH]...", nargs=-1, type=options.PATH, callback=_default_to_games_folder
)


@click.command()
@_paths_or_games_folder
@_table_output("text", "csv", "json", "html")
@aliases_option
@options.jobs
@options.now()
def ratings(
    paths: tuple[str, ...],
    form: str,
    out: str | None,
    aliases: Aliases,
    jobs: int | None,
    now: datetime,
) -> None:
    """Rate the players of verified games, by Glicko-2.

    Each of the two games has its own list, worked out month by month. Copies of one game
    count once, and forfeits do not count. html plots each rating over time. Without --format, the
    extension of OUT gives the format. With no PATH, it rates the games in your games folder.

    \b
    Example:
      corr ratings league -o ratings.html
    """
    batch = Batch(paths, now, jobs, out)
    find_month = partial(find_end_month, aliases=aliases)
    checks = batch.open_checks()
    with checks.read(batch.map, find_month, aliases) as sound:
        games = checks.keep_counted(sound)
        warn_of_shared_addresses([result for result, _ in games])
        histories = compute_ratings(games, batch.warn)
    if histories:
        batch.write_document(format_ratings(histories, form))
    else:
        batch.report(RefusedError("there is no game to rate: none was played to a result"))


@click.command()
@_paths_or_games_folder
@click.option("--after", "line", metavar="LINE", help="Turns from the start, for both sides.")
@_table_output("text", "csv", "json")
@all_filters
@options.jobs
@options.now()
def openings(
    paths: tuple[str, ...],
    line: str | None,
    form: str,
    out: str | None,
    selection: GameFilter,
    jobs: int | None,
    now: datetime,
) -> None:
    """List what was played next, with counts and scores.

    That is the first turn, or the one after LINE, by whatever way a game came to that position.
    Turns that reach one position are one row. Copies with one Id count once. With no PATH, it
    reads your games folder.

    \b
    Example:
      corr openings league --player Ann
    """
    batch = Batch(paths, now, jobs, out)
    extract = partial(extract_opening_step, selection, line)
    report = report_to(batch.report, batch.warn)
    with unique_games(batch.map, extract, batch.report, report, only_by_id=True) as games:
        steps = selected_values((step for _, step in games), selection, batch.warn)
        continuations = count_continuations(steps, batch.warn)
    if continuations:
        batch.write_document(format_openings(continuations, form))
    elif line:
        batch.report(RefusedError("no game has a turn after that line"))
    else:
        batch.report(RefusedError("no game has a turn"))


@click.command()
@options.paths
@_table_output("text", "csv", "json", "html", "trf")
@annotations_option
@aliases_option
@tag_filters
@options.jobs
@options.now()
def standings(
    paths: tuple[str, ...],
    form: str,
    out: str | None,
    annotations: bool,
    aliases: Aliases,
    selection: GameFilter,
    jobs: int | None,
    now: datetime,
) -> None:
    """Print the crosstable of verified games, with tie-breaks.

    The order is by points, wins, Sonneborn-Berger, and the games among the tied; in a Swiss, by
    points, Buchholz Cut-1, Buchholz and Sonneborn-Berger. Copies of one game count once, and in a
    tournament's folder only its paired games count. In html, each result opens its game; trf is
    FIDE's report file. Without --format, the extension of OUT gives the format.

    \b
    Example:
      corr standings league -o league.html
    """
    batch = Batch(paths, now, jobs, out)
    select = partial(select_for_table, selection, aliases=aliases)
    checks = batch.open_checks()
    with checks.read(batch.map, select, aliases) as games:
        table = collect_table_games(games, checks, selection, batch.warn)
        for mixture, option in find_mixed_tags(table.results):
            output.echo_err(
                f"warning: this table adds up {mixture}. To take one alone, use --{option}."
            )
        warn_of_shared_addresses(table.results)
        if form not in ("text", "html"):
            output.echo_err(*(f"note: {note}" for note in table.notes))
        if table.results:
            text = crosstable.format_crosstable(table, form, batch.warn, annotations=annotations)
            batch.write_document(text)
        else:
            batch.report(RefusedError("there is no game to count"))


def warn_of_shared_addresses(results: Sequence[GameResult]) -> None:
    for address, names in find_shared_addresses(results):
        output.echo_err(
            f"warning: {' and '.join(names)} share the address {address}. "
            "If they are one player, say so in a file for --aliases."
        )
