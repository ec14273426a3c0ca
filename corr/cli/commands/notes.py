"""What the commands show of the notebook."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Final

import click

from corr.cli import options, output, prompt
from corr.edit import variations
from corr.edit.actor import Actor, require_in_play
from corr.errors import RefusedError
from corr.home import notebook
from corr.home.notebook import (
    Note,
    Notebook,
    create_condition,
    find_active_lines,
    index_positions,
    position_key,
)
from corr.model.game import Game
from corr.render.terminal import pluralise, wrap
from corr.storage.paths import STDIN
from corr.verify.document import Verdict
from corr_pgx.model import OTHER_SIDE
from corr_pgx.text import collapse_whitespace

notes_option: Final = click.option(
    "--notes", is_flag=True, help="Add your private notes, as comments and variations."
)


def add_private_notes(verdict: Verdict) -> Verdict:
    if verdict.game is None:
        return verdict
    page = Notebook(options.current_home()).read(verdict.game, verdict.source.file)
    return replace(verdict, game=notebook.embed_notes(verdict.game, page.notes))


def _game(file: str, now: datetime) -> Game:
    if file == STDIN:
        raise click.UsageError("The notebook goes by a game's file, and not by standard input.")
    return options.load_with_warnings(file, now).require_game()


def _keep(game: Game, file: str, text: str, line: str) -> None:
    """On the game's last position."""
    line = line and variations.format_variation(variations.parse_variation(line, game.position)[0])
    text = collapse_whitespace(text).encode(errors="replace").decode()
    with Notebook(options.current_home()).editing(game, file) as page:
        page.notes.append(Note(position_key(game.position), text, line))
    output.echo(f"Kept as note {len(page.notes)}, in your notebook alone.")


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
    notes = Notebook(options.current_home()).read(game, file).notes
    start = game.first_turns(game.resolve_turn_count(turn))
    if line:
        prompt.show_trial_line(
            variations.play_variation(start, " ".join(line)), len(start.turns), ()
        )
        prompt.show_notes(notes, start.position)
    elif output.is_interactive():
        prompt.explore_lines(start, notes, partial(_keep, start, file))
    else:
        prompt.show_trial_line(start, len(start.turns), notes)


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
    game, notebook, text = (
        _game(file, now),
        Notebook(options.current_home()),
        collapse_whitespace(" ".join(words)),
    )
    if delete and (words or line or turn is not None):
        raise click.UsageError("--delete takes only a note's number.")
    if delete:
        with notebook.editing(game, file) as page:
            if delete > len(page.notes):
                raise RefusedError(f"there is no note {delete}: this game has {len(page.notes)}")
            gone = page.notes.pop(delete - 1)
        output.echo(*wrap(collapse_whitespace(f"Deleted: {gone.text} {gone.line}")))
    elif text or line:
        _keep(game.first_turns(game.resolve_turn_count(turn)), file, text, line or "")
    elif words:
        raise click.UsageError("The note is empty.")
    else:
        _list_notes(game, notebook.read(game, file).notes, turn)


def _list_notes(game: Game, notes: list[Note], turn: int | None) -> None:
    counts, wanted, listed = index_positions(game), game.resolve_turn_count(turn), []
    for number, one in enumerate(notes, 1):
        if (count := counts.get(one.position)) is None:
            where = f"At {one.position}, which the game has left"
        else:
            where = f"After {game.turns[count - 1]}" if count else "At the start"
        if turn is None or count == wanted:
            listed += wrap(
                collapse_whitespace(f"{number}) {where}: {one.text} {one.line}"), "", "   "
            )
    output.echo(*listed or ["No notes."])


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
    game, notebook = _game(file, actor.at), Notebook(options.current_home())
    if clear:
        with notebook.editing(game, file) as page:
            count, page.conditions[:] = len(page.conditions), []
        output.echo(f"Removed {pluralise(count, 'conditional line')}.")
        return
    if line:
        _add_condition(game, file, " ".join(line), actor)
    plans = find_active_lines(game, notebook.read(game, file).conditions)
    ahead = [plan.condition.line for plan in plans if plan.is_ahead_of(game)]
    listed = [piece for one in ahead for piece in wrap(f"If {one}", "", "   ")]
    output.echo(*listed or ["No conditional lines."])


def _add_condition(game: Game, file: str, typed: str, actor: Actor) -> None:
    require_in_play(game)
    if not game.identity.id:
        raise RefusedError("this game has no Id to be found by: `corr send` gives it one")
    side, home = actor.side(game, OTHER_SIDE[game.position.side]), options.current_home()
    with Notebook(home).editing(game, file) as page:
        plans = find_active_lines(game, page.conditions)
        if (condition := create_condition(game, side, typed, plans)) not in page.conditions:
            page.conditions.append(condition)
    folder = home.settings.games
    if not (folder and Path(file).resolve().is_relative_to(Path(folder).resolve())):
        output.echo_err(
            "warning: `corr sync` answers only in your games folder, and this is not in it."
        )
