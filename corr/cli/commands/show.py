"""`corr show`, `corr moves` and `corr log`."""

import os
from datetime import datetime

import click

from corr.cli import options, output
from corr.edit import turns
from corr.errors import InvalidError
from corr.model import players
from corr.model.game import Game
from corr.render import json_output, text
from corr.render.terminal import counted, wrap
from corr.storage import read
from corr.verify.document import Verdict
from corr.workflows import delivery_status


def _load(file: str, now: datetime, index: int | None, turn: int | None) -> tuple[Verdict, Verdict]:
    """The file's verdict, and a valid one: of a broken record, on the turns before its fault."""
    verdict = read.load_even_if_broken(file, now, index)
    if verdict.game:
        output.warn(verdict.problems)
        return verdict, verdict
    from corr.verify.checks import sound_part

    sound = sound_part(verdict, now)
    count = len(sound.require_game().turns) if sound else -1
    if sound and turn is not None and turn <= count:
        output.remark(f"warning: {file} is sound only for its first {counted(count, 'turn')}.")
        return verdict, sound
    output.report(InvalidError(verdict.errors, verdict.board))
    if sound:
        output.remark(f"It is sound as far as --turn {count}, which you can still ask for.")
    raise click.exceptions.Exit(output.REFUSED)


def _game_at(file: str, now: datetime, index: int | None, turn: int | None) -> Game:
    game = _load(file, now, index, turn)[1].require_game()
    count = game.turn_count(turn)
    return game.first_turns(count) if count < len(game.turns) else game


@click.command()
@options.file
@options.turn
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
    of_file, verdict = _load(file, now, index, turn)
    game = verdict.require_game()
    last = game.turn_count(turn)
    if form == "json":
        whole = json_output.of_game(verdict) | json_output.of_state(game, now)
        judged = json_output.of_verdict(of_file)
        whole |= {key: judged[key] for key in ("valid", "problems")}
        output.say_json(whole | {"position": str(game.positions[last].diagram()), "shown": last})
        return
    for count in range(0 if every else last, last + 1):
        if form == "position":
            output.say(str(game.positions[count].diagram()))
        else:
            output.show_game(game, now, count, flip=flip)
            if count < last:
                output.say("")
    if form == "text" and last == len(game.turns) and game.identity.time_control:
        desk = options.desk()
        side = players.only_side(game.tags, os.environ.get("CORR_PLAYER") or desk.owner)
        if grounds := text.grounds_to_dispute(game, delivery_status.passages(desk, game, side)):
            output.say(*wrap(f"Note: {grounds}."))


@click.command()
@options.file
@click.argument("actions", metavar="[ACTION]...", nargs=-1)
@options.turn
@options.index
@options.now()
def moves(
    file: str, actions: tuple[str, ...], turn: int | None, index: int | None, now: datetime
) -> None:
    """List the legal actions.

    With actions given, list those that can follow them in this turn.

    \b
    Example:
      corr moves game.pgx "R c4"
    """
    game = _game_at(file, now, index, turn)
    listed = turns.legal_actions(game, " ".join(actions))
    output.say(*map(str, listed))
    if not listed:
        output.remark(
            f"The game is over. {text.outcome(game)}."
            if game.is_over
            else "No action can follow in this turn."
        )


@click.command()
@options.file
@options.turn
@options.index
@options.now()
def log(file: str, turn: int | None, index: int | None, now: datetime) -> None:
    """List the turns, with what each killed or captured.

    \b
    Example:
      corr log game.pgx
    """
    output.say(*text.log(_game_at(file, now, index, turn)))
