"""Runs a command over many games: progress on a terminal, and an exit status for the whole."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Final, TypeVar

import click

from corr import archive, files
from corr.cli import output
from corr.errors import CorrError
from corr.replay import Verdict

T = TypeVar("T")

_WORTH_A_BAR: Final = 1 << 20


class Run:
    """A path that cannot be read is reported, and does not stop the others."""

    def __init__(self, paths: Sequence[str], now: datetime, jobs: int | None = None) -> None:
        self._paths, self._now, self._jobs = paths, now, jobs
        self._bar_is_drawn = False
        self.status = 0

    def map(self, function: Callable[[Verdict], T]) -> Iterator[T]:
        size = _size(self._paths) if sys.stderr.isatty() else 0
        hidden = size < _WORTH_A_BAR
        bar = click.progressbar(length=size, label="Verifying", file=sys.stderr, hidden=hidden)

        def advance(characters: int) -> None:
            bar.update(characters)
            self._bar_is_drawn = not hidden

        try:
            for result in archive.map_verdicts(
                function, self._paths, self._now, jobs=self._jobs, progress=advance
            ):
                if isinstance(result, CorrError):
                    self.report(result)
                else:
                    yield result
        finally:
            self.make_room()
            if not hidden:
                sys.stderr.write("\033[?25h")  # the cursor, which the bar hides

    def make_room(self) -> None:
        """Wipe the bar, before something is printed on its line."""
        if self._bar_is_drawn:
            sys.stderr.write("\r\033[K")
            sys.stderr.flush()
            self._bar_is_drawn = False

    def report(self, error: CorrError) -> None:
        self.make_room()
        self.status = max(self.status, output.report(error))

    def fail(self) -> None:
        self.status = max(self.status, output.REFUSED)

    def exit(self) -> None:
        click.get_current_context().exit(self.status)


def _size(paths: Sequence[str]) -> int:
    found = (file for path in paths for file in files.expand(path) if isinstance(file, str))
    return sum(os.path.getsize(file) for file in found if os.path.isfile(file))
