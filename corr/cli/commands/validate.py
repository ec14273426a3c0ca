"""`corr validate`, `fmt` and `repair`: checking, formatting and correcting records."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from typing import Final, TypeVar

import click

from corr.cli import options, output, questions
from corr.cli.batch import Batch
from corr.errors import CorrError, InvalidError
from corr.model.game import NO_VALUE
from corr.render import board, diagnostics
from corr.render.terminal import pluralise
from corr.render.validation import GameSummary, ValidationReport, summarise_verdict
from corr.storage.archive import open_spool
from corr.storage.paths import STDIN, empty_file_error, require_records
from corr.storage.read import read_sources
from corr.storage.write import format_file, lock_for_writing, replace_span
from corr.verify import suggestions
from corr.verify.checks import verify
from corr.verify.document import Verdict
from corr.verify.suggestions import Suggestion
from corr_pgx import reader
from corr_pgx.source import Source

T = TypeVar("T")

# A key tag or a signature. The raw text is searched, because a broken record may not parse.
_SIGNED_GAME: Final = re.compile(r"(?i)\[\s*(?:red|blue)key\b|\[%sig\b")


@click.command()
@options.paths
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@options.jobs
@options.output_format("text", "json")
@options.now()
def validate(
    paths: tuple[str, ...], strict: bool, jobs: int | None, form: str, now: datetime
) -> None:
    """Replay games, and report every one that is wrong.

    Each PATH is a file of one or many games, a folder of .pgx files, or - for standard input.
    Clocks and signatures are checked where a game has them. The records are also checked
    together: copies against each other, and each event or tournament as a whole.

    \b
    Example:
      corr validate archive/ --strict
    """
    from corr.tournament.checks import Checks

    batch = Batch(paths, now, jobs)

    def report_unless_invalid(error: CorrError) -> None:
        if not isinstance(error, InvalidError):  # That is in the game's own lines.
            batch.report(error)

    with open_spool() as spool:
        report = ValidationReport(spool, as_json=form == "json")
        checks = Checks(paths, report_unless_invalid, report.add_finding)
        checks.run(partial(_map_and_report, batch, report))
        for line in report.finish():
            output.echo(line)
    if not report.passes(strict=strict):
        output.mark_failed()


def _map_and_report(
    batch: Batch, report: ValidationReport, function: Callable[[Verdict], T]
) -> Iterator[tuple[Source, T]]:
    """Give `Checks` what it wants of each game, and report on the game in the same pass."""
    for source, (summary, value) in batch.map(partial(_examine, function, report.as_json)):
        if lines := report.add_game(summary):
            batch.clear_progress_bar()
            output.echo(*lines)
        if value:
            yield source, value


def _examine(
    function: Callable[[Verdict], T], as_json: bool, verdict: Verdict
) -> tuple[GameSummary, T | None]:
    """Apply `function` to a game, unless nothing in it says which game it is."""
    summary = summarise_verdict(verdict, as_json=as_json)
    for name in ("Id", "Event", "Round"):
        if verdict.tags.get(name, "") not in NO_VALUE:
            return summary, function(verdict)
    return summary, None


@click.command()
@options.paths
@click.option("--check", is_flag=True, help="Change nothing, and fail if a file would change.")
@options.encoding("a game")
@options.now()
def fmt(paths: tuple[str, ...], check: bool, encoding: str | None, now: datetime) -> None:
    """Rewrite files in the canonical form.

    No tag, comment or variation is lost. A file with an invalid game is left as it is. The PATH -
    goes from standard input to standard output. With --encoding, games that are not UTF-8 are
    converted.

    \b
    Example:
      corr fmt game.pgx
    """
    for path in paths:
        for file in require_records(path, output.report_failure):
            try:
                if check:
                    _check_format(file, now, encoding)
                elif file == STDIN:
                    _print_formatted(now, encoding)
                else:
                    _format_in_place(file, now, encoding)
            except CorrError as error:
                output.report_failure(error)
                if isinstance(error, InvalidError):
                    output.echo_err(f"{file} is left as it is.")


def _check_format(file: str, now: datetime, encoding: str | None) -> None:
    with format_file(file, now, encoding) as formatted:
        if formatted.differs:
            output.echo_problems(formatted.warnings)
            output.echo(f"{file} is not in the canonical form")
            output.mark_failed()


def _print_formatted(now: datetime, encoding: str | None) -> None:
    with format_file(STDIN, now, encoding) as formatted:
        output.echo_document(line.decode() for line in formatted.content)
        if formatted.differs:
            output.echo_problems(formatted.warnings)


def _format_in_place(file: str, now: datetime, encoding: str | None) -> None:
    with lock_for_writing(file) as write, format_file(file, now, encoding) as formatted:
        if not formatted.differs:
            return
        write(formatted.content)
    output.echo_problems(formatted.warnings)
    output.echo(f"Rewrote {file}")


@click.command()
@options.file
@click.option(
    "--tournament",
    metavar="DIR",
    type=options.PATH,
    help="These are its scoresheets: take the game and the opening position from it.",
)
@options.now()
def repair(file: str, tournament: str | None, now: datetime) -> None:
    """Correct mistyped actions, asking about each.

    It shows each error with the board and with what was probably meant, and writes only what you
    confirm. A scoresheet needs no Game tag. A signed game is never changed.

    \b
    Example:
      corr repair scoresheets.pgx
    """
    if file == STDIN or not output.is_interactive():
        raise click.UsageError(
            "repair asks before each change, so it needs a file and a terminal. "
            "`corr validate` prints the same suggestions."
        )
    sources = list(read_sources(file))
    if not sources:
        raise empty_file_error(file)

    changed_actions = invalid_games = 0
    for source in sources:
        check = _choose_check(source, tournament, now)
        verdict = check(source)
        while verdict.game is None:
            correction = _ask_for_correction(verdict)
            if correction is None:
                invalid_games += 1
                break
            added = len(verdict.source.text) - len(source.text)
            start, end = correction.span
            source = replace_span(source, (start - added, end - added), str(correction.action))
            output.echo(f'Line {correction.location.line} now has "{correction.action}".', "")
            verdict = check(source)
            changed_actions += 1

    if changed_actions and any(source.codec != "utf-8" for source in sources):
        output.echo_err(f"note: {file} is now saved as UTF-8.")
    if invalid_games:
        state = f"{pluralise(invalid_games, 'game')} still invalid"
        output.mark_failed()
    else:
        state = "every game is valid"
    output.echo(f"{pluralise(changed_actions, 'action')} changed, and {state}.")


def _choose_check(
    source: Source, tournament: str | None, now: datetime
) -> Callable[[Source], Verdict]:
    """Return the function that verifies a record, supplying the tags that a scoresheet lacks."""
    from corr.tournament import scoresheet
    from corr.tournament.model import load_tournament

    tags = reader.parse_tags(source)
    pairings = load_tournament(tournament).pairings if tournament else []
    if pairings and "Id" not in tags:
        return partial(scoresheet.verify_scoresheet, terms=pairings[0].identity, now=now)
    if "Game" not in tags and not source.failure:
        terms = scoresheet.guess_terms(source, now)
        output.echo(f"This record has no Game tag, and is read as {terms['Game']}.")
        return partial(scoresheet.verify_scoresheet, terms=terms, now=now)
    return partial(verify, now=now)


def _ask_for_correction(verdict: Verdict) -> Suggestion | None:
    """Show a game's first error, and return the correction that the user picks, if any."""
    problem = verdict.errors[0]
    candidates = suggestions.suggest_for_game(verdict)
    position = verdict.board
    if position is None and candidates:
        position = candidates[0].board
    output.echo(*diagnostics.format_problems([problem], position))

    if _SIGNED_GAME.search(verdict.source.text):
        output.echo("This game is signed, so it is left as it is: ask its players for a copy.", "")
        return None
    if not candidates:
        output.echo("No similar spelling corrects this, so it needs an editor.", "")
        return None

    choices = {str(number): candidate for number, candidate in enumerate(candidates, 1)}
    for number, candidate in choices.items():
        line = f"  {number}: {diagnostics.format_suggestion(candidate, problem)}"
        if candidate.fixes_whole_game:
            line += ", and the whole game replays"
        output.echo(line)
    question = "Which was played? (a number, or Enter to leave it) "
    while chosen := questions.choose_number(question, choices):
        if chosen.board == position:
            return chosen
        # It is for another position than the one shown, so it is confirmed on its own board.
        output.echo("", *board.draw_board(chosen.board), "")
        if questions.agrees(f'That is the board there. Write "{chosen.action}"?'):
            return chosen
    return None
