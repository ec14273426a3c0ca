"""Results go to stdout and remarks to stderr, and no text in either can drive a terminal."""

import os
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Final

import click

from corr.errors import CorrError, FileError
from corr.model.game import Game
from corr.render import board, diagnostics
from corr.render.terminal import printable
from corr.render.text import format_game
from corr_pgx.source import Problem

REFUSED: Final = 1
UNREADABLE: Final = 2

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
    """A file's content: exact UTF-8 when redirected, and made harmless on a terminal."""
    sys.stdout.flush()
    terminal = sys.stdout.isatty()
    for piece in pieces:
        if terminal:
            sys.stdout.write(printable(piece.replace("\r\n", "\n")))
        else:
            sys.stdout.buffer.write(piece.encode(errors="backslashreplace"))


def echo_err(*lines: str) -> None:
    sys.stdout.flush()
    sys.stderr.write(printable("".join(f"{line}\n" for line in lines)))
    sys.stderr.flush()


def echo_problems(found: Sequence[Problem]) -> None:
    echo_err(*diagnostics.format_problems(found))


def report_error(error: CorrError) -> int:
    """Print an error, and give the exit status that it calls for."""
    echo_err(*diagnostics.format_error(error))
    return UNREADABLE if isinstance(error, FileError) else REFUSED


def choose_painter() -> board.Painter:
    plain = (
        os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not sys.stdout.isatty()
    )
    return board.no_paint if plain else lambda text, style: click.style(text, **_STYLES[style])


def echo_styled(lines: Iterable[str]) -> None:
    """Lines from `corr.render`, in which only our own colours are escapes."""
    click.echo("\n".join(lines), file=sys.stdout)


def show_game(game: Game, now: datetime, turns: int | None = None, *, flip: bool = False) -> None:
    echo_styled(format_game(game, now, turns, flip=flip, paint=choose_painter()))


def ask(question: str) -> str:
    """What the user types; empty at the end of the input."""
    try:
        return input(question).strip()
    except EOFError:
        return ""


def confirm(question: str) -> bool:
    return ask(f"{question} [y/N] ").lower() in ("y", "yes")


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


class Failures:
    def __init__(self) -> None:
        self.status = 0
        self.count = 0

    def report(self, error: CorrError) -> None:
        self.status = max(self.status, report_error(error))
        self.count += 1

    def fail(self) -> None:
        """For a failure that has been printed in some other way."""
        self.status = max(self.status, REFUSED)

    def exit(self, at_most: int = UNREADABLE) -> None:
        click.get_current_context().exit(min(self.status, at_most))
