"""`corr validate` and `corr fmt`."""

import codecs
import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Final

import click

from corr.cli import options, output
from corr.cli.batch import Batch
from corr.errors import CorrError, InvalidError
from corr.render import board, diagnostics, validation
from corr.render.terminal import pluralise
from corr.storage.paths import STDIN, empty_file_error, require_records
from corr.storage.read import read_sources
from corr.storage.write import replace_span
from corr.verify import suggestions
from corr.verify.checks import verify
from corr.verify.document import Verdict
from corr.verify.suggestions import Suggestion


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
    Clocks and signatures are checked where a game has them.

    \b
    Example:
      corr validate archive/ --strict
    """
    batch, tally = Batch(paths, now, jobs), validation.ValidationTotals()
    for found in batch.map(partial(validation.summarise_verdict, as_json=form == "json")):
        tally.add(found)
        if found.lines:
            batch.clear_progress_bar()
            output.echo(*found.lines)
    if form == "text" and tally.games:
        output.echo(*tally.summary())
    if not tally.passes(strict=strict):
        batch.fail()
    batch.exit()


@click.command()
@options.paths
@click.option("--check", is_flag=True, help="Change nothing, and fail if a file would change.")
@options.now()
def fmt(paths: tuple[str, ...], check: bool, now: datetime) -> None:
    """Rewrite files in the canonical form.

    No tag, comment or variation is lost. A file with an invalid game is left as it is. The PATH -
    goes from standard input to standard output.

    \b
    Example:
      corr fmt game.pgx
    """
    batch = Batch(paths, now)
    for path in paths:
        for file in require_records(path, batch.report):
            try:
                if _format(file, now, check=check) and check:
                    batch.fail()
            except CorrError as error:
                batch.report(error)
                if isinstance(error, InvalidError):
                    output.echo_err(f"{file} is left as it is.")
    batch.exit()


def _format(file: str, now: datetime, *, check: bool) -> bool:
    from corr.storage.write import format_file, format_in_place

    if check:
        differs, warnings = format_file(file, now, lambda _data, _differs: None)
    elif file == STDIN:
        differs, warnings = format_file(file, now, _print)
    else:
        differs, warnings = format_in_place(file, now)
    if differs:
        output.echo_problems(warnings)
        if check or file != STDIN:
            output.echo(f"{file} is not in the canonical form" if check else f"Rewrote {file}")
    return differs


def _print(data: Iterator[bytes], _differs: bool) -> None:
    output.echo_document(codecs.iterdecode(data, "utf-8"))


_SIGNED: Final = re.compile(r"(?i)\[\s*(?:red|blue)key\b|\[%sig\b")


@click.command()
@options.file
@options.now()
def repair(file: str, now: datetime) -> None:
    """Mend mistyped actions, asking about each.

    It shows each error with the board and with what was probably meant, and writes only what you
    confirm. A signed game is never changed.

    \b
    Example:
      corr repair scoresheets.pgx
    """
    if file == STDIN or not output.is_interactive():
        raise click.UsageError(
            "repair asks before each change, so it needs a file and a terminal. "
            "`corr validate` prints the same suggestions."
        )
    if not (games := list(read_sources(file))):
        raise empty_file_error(file)
    mended = broken = 0
    for source in games:
        verdict = verify(source, now)
        while verdict.game is None and (meant := _ask(verdict)):
            source = replace_span(verdict.source, meant.span, str(meant.action))
            output.echo(f'Line {meant.location.line} now has "{meant.action}".', "")
            verdict, mended = verify(source, now), mended + 1
        broken += verdict.game is None
    if mended and any(source.codec != "utf-8" for source in games):
        output.echo_err(f"note: {file} is now saved as UTF-8.")
    left = f"{pluralise(broken, 'game')} still invalid" if broken else "every game is valid"
    output.echo(f"{pluralise(mended, 'action')} changed, and {left}.")
    click.get_current_context().exit(output.REFUSED if broken else 0)


def _ask(verdict: Verdict) -> Suggestion | None:
    """What the user confirms. Nothing is the default."""
    problem, meant = verdict.errors[0], suggestions.suggest_for_game(verdict)
    position = verdict.board or (meant[0].board if meant else None)
    output.echo(*diagnostics.format_problems([problem], position))
    if _SIGNED.search(verdict.source.text):
        output.echo("This game is signed, so it is left as it is: ask its players for a copy.", "")
        return None
    if not meant:
        output.echo("No near spelling mends this, so it needs an editor.", "")
        return None
    for number, one in enumerate(meant, 1):
        rest = ", and the whole game replays" if one.fixes_whole_game else ""
        output.echo(f"  {number}: {diagnostics.format_suggestion(one, problem)}{rest}")
    choices = {str(number): one for number, one in enumerate(meant, 1)}
    while answer := output.ask("Which was played? (a number, or Enter to leave it) "):
        if (chosen := choices.get(answer)) is None:
            continue
        if chosen.board == position:
            return chosen
        output.echo("", *board.draw_board(chosen.board), "")
        if output.confirm(f'That is the board there. Write "{chosen.action}"?'):
            return chosen
    return None
