"""Print results and errors, and keep track of the exit status.

Results go to stdout, and everything else to stderr. Control characters are made harmless, so that
text from a game or a mail cannot drive the terminal.
"""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Final

import click

from corr.errors import CorrError, FileError, Notice
from corr.model.game import Game
from corr.model.players import PlayerRef, find_unique_side
from corr.render import board, diagnostics
from corr.render.terminal import printable
from corr.render.text import format_game
from corr_pgx.source import Problem

# The exit statuses for a refused request and for a file that cannot be read or written.
REFUSED: Final = 1
UNREADABLE: Final = 2

CLEAR_LINE: Final = "\r\033[K"
_TICK_SECONDS: Final = 1.0

_STYLES: Final[dict[str, dict[str, Any]]] = {
    "red": {"fg": "bright_red", "bold": True},
    "blue": {"fg": "bright_blue", "bold": True},
    "red-goal": {"fg": "red"},
    "blue-goal": {"fg": "blue"},
    "marble": {"fg": "green", "bold": True},
    "mark": {"fg": "yellow"},
    "faint": {"dim": True},
}


def echo(*lines: str) -> None:
    sys.stdout.write(printable("".join(f"{line}\n" for line in lines)))


def echo_json(value: object) -> None:
    import json

    sys.stdout.write(json.dumps(value) + "\n")


def echo_document(pieces: Iterable[str]) -> None:
    """Print a file's content: as exact UTF-8 when redirected, or made harmless on a terminal."""
    sys.stdout.flush()
    is_terminal = sys.stdout.isatty()
    for piece in pieces:
        if is_terminal:
            sys.stdout.write(printable(piece.replace("\r\n", "\n")))
        else:
            sys.stdout.buffer.write(piece.encode(errors="backslashreplace"))


def echo_err(*lines: str) -> None:
    """Flushes stdout first, so that the two stay in order."""
    sys.stdout.flush()
    sys.stderr.write(printable("".join(f"{line}\n" for line in lines)))
    sys.stderr.flush()


def echo_problems(problems: Sequence[Problem]) -> None:
    echo_err(*diagnostics.format_problems(problems))


def echo_notices(*notices: Notice) -> None:
    echo_err(*map(diagnostics.format_notice, notices))


def report_error(error: CorrError) -> None:
    echo_err(*diagnostics.format_error(error))


def choose_painter() -> board.Painter:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not sys.stdout.isatty():
        return board.no_paint
    return lambda text, style: click.style(text, **_STYLES[style])


def echo_styled(lines: Iterable[str]) -> None:
    """Keeps escape sequences, so use it only for lines from `corr.render`."""
    click.echo("\n".join(lines), file=sys.stdout)


def show_game(
    game: Game,
    now: datetime,
    turns: int | None = None,
    *,
    flip: bool = False,
    who: PlayerRef | None = None,
) -> None:
    """Print the game and its board after `turns` turns, or all of them, as `who` sees it."""
    viewer = find_unique_side(game.tags, who)
    paint = choose_painter()
    echo_styled(format_game(game, now, turns, flip=flip, paint=paint, viewer=viewer))


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def report_failure(error: CorrError) -> None:
    """Print an error after which the command goes on. It then ends with that error's status."""
    report_error(error)
    list_failures().append(UNREADABLE if isinstance(error, FileError) else REFUSED)


def mark_failed() -> None:
    """Make the command end as refused, for a failure that the caller has already printed."""
    list_failures().append(REFUSED)


def list_failures() -> list[int]:
    """Return the exit status of each failure in this command so far. The highest counts."""
    failures: list[int] = click.get_current_context().meta.setdefault("failures", [])
    return failures


def exit_if_failed() -> None:
    """Exit with `REFUSED` if anything has failed, even something with a higher status."""
    if list_failures():
        click.get_current_context().exit(REFUSED)


@contextmanager
def show_waiting(label: str) -> Iterator[None]:
    """Count the seconds on stderr while the block runs, if that is a terminal.

    Nothing is shown in the first second, and the line is erased at the end.
    """
    if not sys.stderr.isatty():
        yield
        return
    from threading import Event, Thread

    done = Event()

    def count_seconds() -> None:
        seconds = 0
        while not done.wait(_TICK_SECONDS):
            seconds += 1
            print(f"{CLEAR_LINE}{label}... {seconds} s", end="", file=sys.stderr, flush=True)
        if seconds:
            print(CLEAR_LINE, end="", file=sys.stderr, flush=True)

    counter = Thread(target=count_seconds, daemon=True)
    counter.start()
    try:
        yield
    finally:
        done.set()
        counter.join()
