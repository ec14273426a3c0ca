"""`corr move`."""

from functools import partial

import click

from corr.cli import options, output
from corr.cli.submit import exit_if_incomplete, submit_and_report, warn_if_already_sent
from corr.edit import turns
from corr.edit.actor import Actor, make_comments
from corr.edit.rewrite import rewrite_document
from corr.errors import RefusedError
from corr.model.game import Game
from corr.render.text import describe_unused_actions
from corr.storage.read import load_game
from corr.workflows.send_options import SendOptions
from corr_pgx.model import Command


@click.command()
@options.file
@click.argument("turn", nargs=-1)
@options.comment
@click.option("--offer-draw", is_flag=True, help="Offer a draw with this turn.")
@click.option("--extend", is_flag=True, help="Add these actions to your last turn, if unsent.")
@click.option("--dry-run", is_flag=True, help="Show the result, and write nothing.")
@click.option("--computer", is_flag=True, help="Let the computer choose the turn.")
@options.strength
@options.actor()
@options.commit
@options.send
def move(
    file: str,
    turn: tuple[str, ...],
    comment: str | None,
    offer_draw: bool,
    extend: bool,
    dry_run: bool,
    computer: bool,
    level: str,
    seed: int | None,
    actor: Actor,
    commit: bool,
    send: bool,
    send_options: SendOptions,
) -> None:
    """Play one whole turn, and show the board.

    Quotes and commas are optional. A leading number, as in "7... b5-b4", must be the one due.
    With no TURN, on a terminal, compose it action by action.

    \b
    Example:
      corr move game.pgx "R c4, R d4, b2-e4" --comment "Your move."
    """
    if computer and (turn or extend):
        raise click.UsageError("--computer chooses a whole turn, so it takes no TURN or --extend.")
    if not (turn or computer or output.is_interactive()):
        raise click.UsageError('Give the turn, as in: corr move game.pgx "R c4, R d4"')
    typed, seen = " ".join(turn), None
    if not turn:
        seen = load_game(file, actor.at).require_document()
        game = seen.game
        typed = (
            _think(game, actor, level, seed) if computer else _compose(game, actor, extend=extend)
        )
        actor = options.with_current_time(actor)
    notes = make_comments(comment, Command("computer")) if computer else make_comments(comment)
    play = turns.extend_turn if extend else turns.play_move
    change = partial(play, typed=typed, actor=actor, notes=notes, offer=offer_draw)
    if dry_run:
        document = load_game(file, actor.at).require_document()
        output.show_game(rewrite_document(document, change(document.game), actor.at).game, actor.at)
        output.echo_err("This was a dry run: nothing was written.")
        return
    if send and turn and output.is_interactive():
        seen = load_game(file, actor.at).require_document()
        _confirm_left_over(seen.game, typed, actor, extend=extend)
    done = submit_and_report(
        file, change, actor, commit=commit, send_options=send_options if send else None, seen=seen
    )
    game = done.update.after.game
    if extend:
        warn_if_already_sent(file, done.update.before.game)
    exit_if_incomplete(done)
    if (position := turns.unfinished_turn_position(game)) and not computer:
        more = "" if send else " Until you send it, `corr move --extend` adds to it."
        output.echo_err(
            f"note: {describe_unused_actions(game.turns[-1], position.actions_left)}.{more}"
        )


def _think(game: Game, actor: Actor, level: str, seed: int | None) -> str:
    from corr.computer.levels import choose_turn

    return str(choose_turn(turns.position_for_next_action(game, actor), level, seed))


def _compose(game: Game, actor: Actor, *, extend: bool) -> str:
    from corr.cli import prompt

    position = turns.position_for_next_action(game, actor, extend=extend)
    output.show_game(game, actor.at)
    if extend:
        last = game.turns[-1]
        output.echo(f"Adding to {last}: {describe_unused_actions(last, position.actions_left)}.")
    typed = prompt.prompt_for_turn(game, extend=extend)
    if typed is None:
        raise RefusedError("no turn was played, and nothing was written")
    return typed


def _confirm_left_over(game: Game, typed: str, actor: Actor, *, extend: bool) -> None:
    position = turns.position_for_next_action(game, actor, extend=extend)
    turn, after = turns.parse_typed_turn(typed, position)
    left = position.actions_left - len(turn.actions)
    if (
        left
        and not after.outcome
        and not click.confirm(f"{describe_unused_actions(turn, left)}. Send it so?")
    ):
        raise RefusedError("nothing was played or sent")
