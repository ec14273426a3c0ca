"""Support for commands that read many games: a progress bar, output, and filter options."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import wraps
from typing import TYPE_CHECKING, Final, TypeVar

import click

from corr.cli import options, output
from corr.cli.output import CLEAR_LINE
from corr.errors import CorrError, Notice
from corr.storage.archive import GameFilter, PositionFilter, parse_position_filter
from corr.storage.paths import STDIN, ignore_error, walk_records
from corr.storage.read import require_no_game_lost
from corr.storage.scan import map_verdicts
from corr.storage.write import write_file
from corr.verify.document import Verdict
from corr_pgx.dates import possible_date_range
from corr_pgx.diagram import SetupError
from corr_pgx.source import Source
from corr_pgx.text import parse_result

if TYPE_CHECKING:
    from corr.tournament.checks import Checks

T = TypeVar("T")

_MIN_BYTES_FOR_PROGRESS_BAR: Final = 1 << 20
_SHOW_CURSOR: Final = "\033[?25h"


class Batch:
    """One run of a command over the games in some files and folders.

    A path that cannot be read is reported, and does not stop the others. `out` is the file for
    `write_document`, and may not be one of the inputs.
    """

    def __init__(
        self, paths: Sequence[str], now: datetime, jobs: int | None = None, out: str | None = None
    ) -> None:
        self._paths = paths
        self._now = now
        self._jobs = jobs
        self._out = out
        self._bar_is_drawn = False
        if out is not None:
            _refuse_overwriting_input(paths, out)

    def map(
        self, function: Callable[[Verdict], T], index: int | None = None
    ) -> Iterator[tuple[Source, T]]:
        """Verify each game, and yield its text with the result of `function` for its verdict.

        With `index`, take only the game that has that number in its file. A large input gets a
        progress bar if stderr is a terminal.
        """
        size = _count_bytes(self._paths) if sys.stderr.isatty() else 0
        hidden = size < _MIN_BYTES_FOR_PROGRESS_BAR
        bar = click.progressbar(length=size, label="Verifying", file=sys.stderr, hidden=hidden)

        def advance(characters: int) -> None:
            bar.update(characters)
            self._bar_is_drawn = not hidden

        results = map_verdicts(
            function,
            self._paths,
            self._now,
            self.report,
            jobs=self._jobs,
            progress=advance,
            index=index,
        )
        try:
            yield from results
        finally:
            self.clear_progress_bar()
            if not hidden:
                sys.stderr.write(_SHOW_CURSOR)  # The bar hides the cursor.

    def write_document(self, document: Iterable[str]) -> None:
        """Raises `RefusedError` if it would replace a record that holds a game which it lacks."""
        out = self._out
        if out is None or out == STDIN:
            output.echo_document(self._clear_bar_before_each(document))
            return
        # Generate all of it before saving, so that the folder is locked only briefly.
        with tempfile.TemporaryFile() as spool:
            spool.writelines(piece.encode(errors="backslashreplace") for piece in document)
            spool.seek(0)
            require_no_game_lost(out, spool)
            spool.seek(0)
            write_file(out, spool)

    def _clear_bar_before_each(self, pieces: Iterable[str]) -> Iterator[str]:
        for piece in pieces:
            if self._bar_is_drawn and sys.stdout.isatty():
                self.clear_progress_bar()
            yield piece

    def clear_progress_bar(self) -> None:
        if self._bar_is_drawn:
            sys.stderr.write(CLEAR_LINE)
            sys.stderr.flush()
            self._bar_is_drawn = False

    def report(self, error: CorrError) -> None:
        self.clear_progress_bar()
        output.report_failure(error)

    def open_checks(self) -> "Checks":
        """Return the checks of these records as a whole, which print what they find."""
        from corr.tournament.checks import Checks
        from corr.verify.document import report_to

        return Checks(self._paths, self.report, report_to(self.report, self.warn))

    def warn(self, notice: Notice) -> None:
        self.clear_progress_bar()
        output.echo_notices(notice)


def _refuse_overwriting_input(paths: Sequence[str], out: str) -> None:
    if not os.path.exists(out):
        return
    out_stat = os.stat(out)
    for file in _walk_files(paths):
        path_or_descriptor = 0 if file == STDIN else file
        with suppress(OSError):
            if os.path.samestat(out_stat, os.stat(path_or_descriptor)):
                raise click.UsageError(f"-o would overwrite {out}, which is an input.")


def _walk_files(paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        yield from walk_records(path, ignore_error)


def _count_bytes(paths: Sequence[str]) -> int:
    return sum(os.path.getsize(file) for file in _walk_files(paths) if os.path.isfile(file))


def _parse_result(typed: str) -> str | None:
    if not typed:
        return None
    result = parse_result(typed)
    if not result:
        raise click.BadParameter("a result is 1-0, 0-1, 1/2-1/2, 0-0 or *")
    return result


def _parse_position(typed: str) -> PositionFilter:
    try:
        return parse_position_filter(typed)
    except SetupError as error:
        raise click.BadParameter(str(error)) from None


def _parse_period(typed: str) -> tuple[date, date]:
    """Return the first and last day of a day, a month or a year."""
    for unknown_parts in ("", "-??", "-??-??"):
        if period := possible_date_range(typed + unknown_parts):
            return period
    raise click.BadParameter("give a day, a month or a year: 2026-03-31, 2026-03 or 2026")


def aliases_option(command: Callable[..., None]) -> Callable[..., None]:
    """Add --aliases and its --encoding to a command, which is given the `aliases` as read."""

    @click.option(
        "--aliases",
        "alias_file",
        metavar="FILE",
        type=options.PATH,
        help="A CSV file of alias,name, for players who have used several names.",
    )
    @options.encoding("the --aliases file")
    @wraps(command)
    def with_aliases(alias_file: str | None, encoding: str | None, **others: object) -> None:
        from corr.stats.aliases import NO_ALIASES, read_aliases  # `fmt` does not load it.

        if alias_file is not None:
            command(aliases=read_aliases(alias_file, encoding), **others)
        elif encoding:
            raise click.UsageError(
                "--encoding is that of the --aliases file. `corr fmt --encoding` converts a record."
            )
        else:
            command(aliases=NO_ALIASES, **others)

    return with_aliases


annotations_option: Final = click.option(
    "--annotations",
    is_flag=True,
    help="On a site or a table's page, publish the comments and variations of finished games.",
)
_TAG_OPTIONS: Final = (
    click.option("--player", metavar="WHO", help="Only games of this name or address."),
    click.option("--game", metavar="GAME", type=options.GAME, help="Only games of this kind."),
    click.option(
        "--result",
        metavar="RESULT",
        type=_parse_result,
        help="Only games with this result; * is in play.",
    ),
    click.option("--event", metavar="TEXT", help="Only games of this event."),
)
_PLAY_OPTIONS: Final = (
    click.option(
        "--position",
        metavar="POSITION",
        type=_parse_position,
        help="Only games that reach it, at any move number.",
    ),
    click.option(
        "--since",
        metavar="DATE",
        type=lambda typed: _parse_period(typed)[0],
        help="Only games last played then or later.",
    ),
    click.option(
        "--until",
        metavar="DATE",
        type=lambda typed: _parse_period(typed)[1],
        help="Only games last played then or earlier.",
    ),
)
_as_selection: Final = options.bundle("selection", GameFilter, GameFilter._fields)

# Each of these adds filter options to a command, which receives them as one `selection` parameter.
tag_filters: Final = options.combine(*_TAG_OPTIONS, _as_selection)
all_filters: Final = options.combine(*_TAG_OPTIONS, *_PLAY_OPTIONS, _as_selection)
