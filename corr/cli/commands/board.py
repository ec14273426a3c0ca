"""`corr board`."""

import os
import shlex
import tempfile
import webbrowser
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
        verdict = options.load_with_warnings(file, now, index)
        game = web.game_page_data((add_private_notes(verdict) if notes else verdict).require_game())
        if file != STDIN and index is None:
            game["command"] = [_command(verb, file) for verb in ("move", "draw", "resign")]
        document = web.render_page([game])
    else:
        document = web.render_page([], "board.html")
    # The browser reads it after corr has ended, so it is left in a folder of the user's own.
    path = out or os.path.join(tempfile.mkdtemp(prefix="corr-"), "board.html")
    batch.write_document(document, path)
    if out is None:
        is_open = webbrowser.open(Path(path).as_uri())
        output.echo(f"Opened {path}" if is_open else f"No browser was found. The page is {path}")


def _command(verb: str, file: str) -> str:
    words = ["corr", verb, os.path.join(os.curdir, file) if file.startswith("-") else file]
    # No file's name on Windows holds a double quote, and its shells know no other kind.
    return f'corr {verb} "{words[-1]}"' if is_windows() else shlex.join(words)
