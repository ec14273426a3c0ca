"""`corr board`: opening a game as an interactive web page."""

import os
import shlex
import tempfile
import webbrowser
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import click

from corr.cli import options, output
from corr.cli.batch import Batch
from corr.cli.commands.notes import add_private_notes, notes_option
from corr.cli.options import PATH
from corr.render import web
from corr.storage.paths import STDIN
from corr.system import is_windows


@click.command()
@options.optional_file
@click.option(
    "-o", "--output", "out", metavar="OUT", type=PATH, help="Only save the page, as this file."
)
@notes_option
@options.index
@options.now()
def board(file: str | None, out: str | None, notes: bool, index: int | None, now: datetime) -> None:
    """Open a board that you can move on, in your browser.

    The page is one file that needs no network. It changes no game: it gives you the turn to copy,
    and the command that plays it. With no FILE it is the page that mails link to, for any static
    host: see --board-url in `corr send`.

    \b
    Example:
      corr board game.pgx -o game.html
    """
    batch = Batch((file,) if file else (), now)
    batch.refuse_overwriting_input(out)
    if file:
        page = _render_game_page(file, now, index, with_notes=notes)
    else:
        page = web.render_page([], "board.html")

    # The browser reads the page after corr has exited, so it is left in a private folder.
    path = out or os.path.join(tempfile.mkdtemp(prefix="corr-"), "board.html")
    batch.write_document(page, path)
    if out is not None:
        return
    if webbrowser.open(Path(path).as_uri()):
        output.echo(f"Opened {path}")
    else:
        output.echo(f"No browser was found. The page is {path}")


def _render_game_page(
    file: str, now: datetime, index: int | None, *, with_notes: bool
) -> Iterable[str]:
    verdict = options.load_with_warnings(file, now, index)
    if with_notes:
        verdict = add_private_notes(verdict)
    page_data = web.game_page_data(verdict.require_game())
    # Only a game that has a file to itself can be played on.
    if file != STDIN and index is None:
        page_data["command"] = [_format_command(verb, file) for verb in ("move", "draw", "resign")]
    return web.render_page([page_data])


def _format_command(verb: str, file: str) -> str:
    """Return `corr VERB FILE`, quoted for the user's shell."""
    if file.startswith("-"):
        file = os.path.join(os.curdir, file)  # It would otherwise be read as an option.
    if is_windows():
        # Windows shells know only double quotes, which no Windows file name can contain.
        return f'corr {verb} "{file}"'
    return shlex.join(["corr", verb, file])
