"""What the commands show of the notebook."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Final

import click

from corr.cli import options, output, prompt
from corr.edit import lines
from corr.edit.actor import Actor, require_in_play
from corr.errors import RefusedError
from corr.home import notebook
from corr.home.notebook import Note, Notebook, followed, name_of, new, places
from corr.model.game import Game
from corr.render.terminal import counted, wrap
from corr.storage.paths import STDIN
from corr.verify.document import Verdict
from corr_pgx.model import OTHER
from corr_pgx.text import squeeze

option: Final = click.option(
    "--notes", is_flag=True, help="Add your private notes, as comments and variations."
)


def with_notes(verdict: Verdict) -> Verdict:
    if verdict.game is None:
        return verdict
    page = Notebook(options.desk()).read(verdict.game, verdict.source.file)
    return replace(verdict, game=notebook.with_notes(verdict.game, page.notes))


def _game(file: str, now: datetime) -> Game:
    if file == STDIN:
        raise click.UsageError("The notebook goes by a game's file, and not by standard input.")
    return options.load(file, now).require_game()


def _keep(game: Game, file: str, text: str, line: str) -> None:
    """On the game's last position."""
    line = line and lines.write_line(lines.read_line(line, game.position)[0])
    text = squeeze(text).encode(errors="replace").decode()
    with Notebook(options.desk()).editing(game, file) as page:
        page.notes.append(Note(name_of(game.position), text, line))
    output.say(f"Kept as note {len(page.notes)}, in your notebook alone.")


@click.command(name="try")
@options.file
@click.argument("line", metavar="[LINE]", nargs=-1)
@options.turn
@options.now()
def try_(file: str, line: tuple[str, ...], turn: int | None, now: datetime) -> None:
    """Play a line for both sides, and change nothing.

    A LINE is numbered turns. With none, on a terminal, you get a prompt.

    \b
    Example:
      corr try game.pgx "1... R g6 2. R c5"
    """

    game = _game(file, now)
    notes = Notebook(options.desk()).read(game, file).notes
    start = game.first_turns(game.turn_count(turn))
    if line:
        prompt.show(lines.with_line(start, " ".join(line)), len(start.turns), ())
        prompt.show_notes(notes, start.position)
    elif output.is_interactive():
        prompt.explore(start, notes, partial(_keep, start, file))
    else:
        prompt.show(start, len(start.turns), notes)


@click.command()
@options.file
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--line", metavar="LINE", help='Numbered turns, as in "1... R g6 2. R c5".')
@options.turn
@click.option("--delete", metavar="N", type=click.IntRange(1), help="Remove the Nth note.")
@options.now()
def note(
    file: str,
    words: tuple[str, ...],
    line: str | None,
    turn: int | None,
    delete: int | None,
    now: datetime,
) -> None:
    """Keep a private note on a position, or list your notes.

    It is in no record, mail or commit. `corr next` and `corr try` show it in its position, and
    only `export --notes` and `board --notes` put it anywhere else.

    \b
    Example:
      corr note game.pgx "Watch the h file." --line "1... R g6 2. R c5"
    """
    game, notebook, text = _game(file, now), Notebook(options.desk()), squeeze(" ".join(words))
    if delete and (words or line or turn is not None):
        raise click.UsageError("--delete takes only a note's number.")
    if delete:
        with notebook.editing(game, file) as page:
            if delete > len(page.notes):
                raise RefusedError(f"there is no note {delete}: this game has {len(page.notes)}")
            gone = page.notes.pop(delete - 1)
        output.say(*wrap(squeeze(f"Deleted: {gone.text} {gone.line}")))
    elif text or line:
        _keep(game.first_turns(game.turn_count(turn)), file, text, line or "")
    elif words:
        raise click.UsageError("The note is empty.")
    else:
        _list_notes(game, notebook.read(game, file).notes, turn)


def _list_notes(game: Game, notes: list[Note], turn: int | None) -> None:
    counts, wanted, listed = places(game), game.turn_count(turn), []
    for number, one in enumerate(notes, 1):
        if (count := counts.get(one.position)) is None:
            where = f"At {one.position}, which the game has left"
        else:
            where = f"After {game.turns[count - 1]}" if count else "At the start"
        if turn is None or count == wanted:
            listed += wrap(squeeze(f"{number}) {where}: {one.text} {one.line}"), "", "   ")
    output.say(*listed or ["No notes."])


@click.command(name="if")
@options.file
@click.argument("line", metavar="[LINE]", nargs=-1)
@click.option("--clear", is_flag=True, help="Remove all of this game's lines.")
@options.actor(signs=False)
def if_(file: str, line: tuple[str, ...], clear: bool, actor: Actor) -> None:
    """Answer a turn in advance, or list your answers.

    A LINE starts with your opponent's turn and ends with yours. When `corr sync` takes a turn that
    reaches its position, it plays and sends your answer, unless words, a draw offer or a warning
    came too. Your opponent never sees the line.

    \b
    Example:
      corr if game.pgx "1... R g6 2. R c5"
    """
    if clear and line:
        raise click.UsageError("--clear takes no LINE.")
    game, notebook = _game(file, actor.at), Notebook(options.desk())
    if clear:
        with notebook.editing(game, file) as page:
            count, page.conditions[:] = len(page.conditions), []
        output.say(f"Removed {counted(count, 'conditional line')}.")
        return
    if line:
        _add_condition(game, file, " ".join(line), actor)
    plans = followed(game, notebook.read(game, file).conditions)
    ahead = [plan.condition.line for plan in plans if plan.is_ahead_of(game)]
    listed = [piece for one in ahead for piece in wrap(f"If {one}", "", "   ")]
    output.say(*listed or ["No conditional lines."])


def _add_condition(game: Game, file: str, typed: str, actor: Actor) -> None:
    require_in_play(game)
    if not game.identity.id:
        raise RefusedError("this game has no Id to be found by: `corr send` gives it one")
    side, desk = actor.side(game, OTHER[game.position.side]), options.desk()
    with Notebook(desk).editing(game, file) as page:
        plans = followed(game, page.conditions)
        if (condition := new(game, side, typed, plans)) not in page.conditions:
            page.conditions.append(condition)
    folder = desk.settings.games
    if not (folder and Path(file).resolve().is_relative_to(Path(folder).resolve())):
        output.remark(
            "warning: `corr sync` answers only in your games folder, and this is not in it."
        )
