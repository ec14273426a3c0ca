"""`corr show`, `corr moves` and `corr log`."""

from datetime import datetime

import click

from corr import edit
from corr.cli import options, output
from corr.errors import RefusedError
from corr.game import Game, within_turn
from corr.render import data, text, words
from corr.render.plain import counted


@click.command()
@options.file
@click.option("--turn", metavar="N", type=click.IntRange(0), help="After N turns; 0 is the start.")
@click.option("--all", "every", is_flag=True, help="The start, and after each turn.")
@click.option("--flip", is_flag=True, help="From Blue's side.")
@options.output_format("text", "position", "json")
@options.index
@options.now()
def show(
    file: str,
    turn: int | None,
    every: bool,
    flip: bool,
    form: str,
    index: int | None,
    now: datetime,
) -> None:
    """Show the board.

    \b
    Example:
      corr show game.pgx --turn 4 --flip
    """
    verdict = options.load(file, now, index)
    game = verdict.require_game()
    last = turns_shown(game, turn)
    if form == "json":
        whole = data.of_game(verdict) | data.of_state(game, now)
        output.say_json(whole | {"position": str(game.positions[last].diagram()), "shown": last})
        return
    for count in range(0 if every else last, last + 1):
        if form == "position":
            output.say(str(game.positions[count].diagram()))
        else:
            output.show_game(game, now, count, flip=flip)
            output.say(*[""] * (count < last))


def turns_shown(game: Game, turn: int | None) -> int:
    if turn is not None and turn > len(game.turns):
        raise RefusedError(
            f"there is no turn {turn}: this game has {counted(len(game.turns), 'turn')}"
        )
    return len(game.turns) if turn is None else turn


@click.command()
@options.file
@click.argument("actions", metavar="[ACTION]...", nargs=-1)
@options.index
@options.now()
def moves(file: str, actions: tuple[str, ...], index: int | None, now: datetime) -> None:
    """List the legal actions.

    With actions given, list those that can follow them in this turn.

    \b
    Example:
      corr moves game.pgx "R c4"
    """
    game = options.load(file, now, index).require_game()
    if game.is_over and not actions:
        output.remark(f"The game is over. {words.outcome(game)}.")
        return
    position = edit.position_to_act(game, edit.Actor(now))
    if actions:
        turn, _ = edit.read_turn(game, " ".join(actions), position)
        position = within_turn(position, turn)
        if not turn.actions or position.side != turn.side:
            output.remark("That is a whole turn: no action can follow.")
            return
    output.say(*map(str, position.actions()))


@click.command()
@options.file
@options.index
@options.now()
def log(file: str, index: int | None, now: datetime) -> None:
    """List the turns, with what each killed or captured.

    \b
    Example:
      corr log game.pgx
    """
    output.say(*text.log(options.load(file, now, index).require_game()))
