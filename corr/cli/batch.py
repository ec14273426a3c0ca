"""Runs a command over many games: progress on a terminal, and an exit status for the whole."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Final, TypeVar

import click

from corr.cli import options, output
from corr.cli.output import Failures
from corr.errors import CorrError
from corr.storage.filters import GameFilter, PositionFilter, parse_position_filter
from corr.storage.paths import STDIN, ignore_error, walk_records
from corr.storage.read import require_no_game_lost
from corr.storage.scan import map_verdicts
from corr.storage.write import write_file
from corr.verify.document import Verdict
from corr_pgx.dates import possible_date_range
from corr_pgx.diagram import SetupError
from corr_pgx.text import parse_result

T = TypeVar("T")

_WORTH_A_BAR: Final = 1 << 20


class Batch(Failures):
    """A path that cannot be read is reported, and does not stop the others."""

    def __init__(self, paths: Sequence[str], now: datetime, jobs: int | None = None) -> None:
        super().__init__()
        self._paths, self._now, self._jobs = paths, now, jobs
        self._bar_is_drawn = False

    def map(self, function: Callable[[Verdict], T], index: int | None = None) -> Iterator[T]:
        """With `index`, only of the game that has that place in its file."""
        size = _size(self._paths) if sys.stderr.isatty() else 0
        hidden = size < _WORTH_A_BAR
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
                sys.stderr.write("\033[?25h")  # the cursor, which the bar hides

    def refuse_overwriting_input(self, out: str | None) -> None:
        if out is None or not os.path.exists(out):
            return
        target = os.stat(out)
        for file in _files(self._paths):
            with suppress(OSError):
                if os.path.samestat(target, os.stat(0 if file == STDIN else file)):
                    raise click.UsageError(f"-o would overwrite {out}, which is an input.")

    def write_document(self, document: Iterable[str], out: str | None) -> None:
        if out is None or out == STDIN:
            output.echo_document(self._beside_bar(document))
            return
        # Made first and saved after, so that the folder is not locked all the while.
        with tempfile.TemporaryFile() as spool:
            spool.writelines(piece.encode(errors="backslashreplace") for piece in document)
            spool.seek(0)
            require_no_game_lost(out, spool)
            spool.seek(0)
            write_file(out, spool)

    def _beside_bar(self, document: Iterable[str]) -> Iterator[str]:
        for piece in document:
            if self._bar_is_drawn and sys.stdout.isatty():
                self.clear_progress_bar()
            yield piece

    def clear_progress_bar(self) -> None:
        """Wipe the bar, before something is printed on its line."""
        if self._bar_is_drawn:
            sys.stderr.write("\r\033[K")
            sys.stderr.flush()
            self._bar_is_drawn = False

    def report(self, error: CorrError) -> None:
        self.clear_progress_bar()
        super().report(error)

    def warn(self, line: str) -> None:
        self.clear_progress_bar()
        output.echo_err(line)


def _files(paths: Sequence[str]) -> Iterator[str]:
    return (file for path in paths for file in walk_records(path, ignore_error))


def _size(paths: Sequence[str]) -> int:
    return sum(os.path.getsize(file) for file in _files(paths) if os.path.isfile(file))


def _result(_context: click.Context, _option: click.Parameter, typed: str | None) -> str | None:
    if typed and not parse_result(typed):
        raise click.BadParameter("a result is 1-0, 0-1, 1/2-1/2, 0-0 or *")
    return parse_result(typed) if typed else None


def _position(
    _context: click.Context, _option: click.Parameter, typed: str | None
) -> PositionFilter | None:
    try:
        return None if typed is None else parse_position_filter(typed)
    except SetupError as error:
        raise click.BadParameter(str(error)) from None


def _day(_context: click.Context, option: click.Parameter, typed: str | None) -> date | None:
    if typed is None:
        return None
    if not (
        days := possible_date_range(typed)
        or possible_date_range(f"{typed}-??")
        or possible_date_range(f"{typed}-??-??")
    ):
        raise click.BadParameter("give a day, a month or a year: 2026-03-31, 2026-03 or 2026")
    return days[option.name == "until"]


_BY_TAGS: Final = (
    click.option("--player", metavar="WHO", help="Only games of this name or address."),
    click.option("--game", metavar="GAME", type=options.GAME, help="Only games of this kind."),
    click.option(
        "--result",
        metavar="RESULT",
        callback=_result,
        help="Only games with this result; * is in play.",
    ),
    click.option("--event", metavar="TEXT", help="Only games of this event."),
)
_BY_PLAY: Final = (
    click.option(
        "--position",
        metavar="POSITION",
        callback=_position,
        help="Only games that reach it, at any move number.",
    ),
    click.option(
        "--since", metavar="DATE", callback=_day, help="Only games last played then or later."
    ),
    click.option(
        "--until", metavar="DATE", callback=_day, help="Only games last played then or earlier."
    ),
)
_bundled: Final = options.bundle("selection", GameFilter, {one: one for one in GameFilter._fields})

tag_filters: Final = options.combine(*_BY_TAGS, _bundled)
all_filters: Final = options.combine(*_BY_TAGS, *_BY_PLAY, _bundled)
