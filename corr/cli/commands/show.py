"""`corr show`, `corr moves` and `corr log`."""

import os
from datetime import datetime

import click

from corr.cli import options, output
from corr.edit import turns
from corr.errors import InvalidError
from corr.model import players
from corr.model.game import Game
from corr.render import json_output
from corr.render.terminal import pluralise, wrap
from corr.render.text import describe_mail_delay, describe_result, format_log
from corr.storage.read import load_game_even_if_invalid
from corr.verify.document import Verdict
from corr.workflows import delivery_status


def _load(file: str, now: datetime, index: int | None, turn: int | None) -> tuple[Verdict, Verdict]:
    """The file's verdict, and a valid one: of a broken record, on the turns before its fault."""
    verdict = load_game_even_if_invalid(file, now, index)
    if verdict.game:
        output.echo_problems(verdict.problems)
        return verdict, verdict
    from corr.verify.checks import salvage_valid_part

    sound = salvage_valid_part(verdict, now)
    count = len(sound.require_game().turns) if sound else -1
    if sound and turn is not None and turn <= count:
        output.echo_err(f"warning: {file} is sound only for its first {pluralise(count, 'turn')}.")
        return verdict, sound
    output.report_error(InvalidError(verdict.errors, verdict.board))
    if sound:
        output.echo_err(f"It is sound as far as --turn {count}, which you can still ask for.")
    raise click.exceptions.Exit(output.REFUSED)


def _game_at(file: str, now: datetime, index: int | None, turn: int | None) -> Game:
    game = _load(file, now, index, turn)[1].require_game()
    count = game.resolve_turn_count(turn)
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
    last = game.resolve_turn_count(turn)
    if form == "json":
        whole = json_output.game_to_json(verdict) | json_output.state_to_json(game, now)
        judged = json_output.verdict_to_json(of_file)
        whole |= {key: judged[key] for key in ("valid", "problems")}
        output.echo_json(whole | {"position": str(game.positions[last].diagram()), "shown": last})
        return
    for count in range(0 if every else last, last + 1):
        if form == "position":
            output.echo(str(game.positions[count].diagram()))
        else:
            output.show_game(game, now, count, flip=flip)
            if count < last:
                output.echo("")
    if form == "text" and last == len(game.turns) and game.identity.time_control:
        home = options.current_home()
        side = players.find_unique_side(game.tags, os.environ.get("CORR_PLAYER") or home.owner)
        if grounds := describe_mail_delay(
            game, delivery_status.get_delivery_times(home, game, side)
        ):
            output.echo(*wrap(f"Note: {grounds}."))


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
    output.echo(*map(str, listed))
    if not listed:
        output.echo_err(
            f"The game is over. {describe_result(game)}."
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
    output.echo(*format_log(_game_at(file, now, index, turn)))
