"""`corr move`."""

from functools import partial

import click

from corr.cli import options, output, submit
from corr.edit import turns
from corr.edit.actor import Actor, comments
from corr.edit.rewrite import rewrite
from corr.errors import RefusedError
from corr.model.game import Game
from corr.render import text
from corr.storage import read
from corr.workflows.send_options import Post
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
    post: Post,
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
        seen = read.load(file, actor.at).require_document()
        game = seen.game
        typed = (
            _think(game, actor, level, seed) if computer else _compose(game, actor, extend=extend)
        )
        actor = options.after_thinking(actor)
    notes = comments(comment, Command("computer")) if computer else comments(comment)
    play = turns.extend if extend else turns.move
    change = partial(play, typed=typed, actor=actor, notes=notes, offer=offer_draw)
    if dry_run:
        document = read.load(file, actor.at).require_document()
        output.show_game(rewrite(document, change(document.game), actor.at).game, actor.at)
        output.remark("This was a dry run: nothing was written.")
        return
    if send and turn and output.is_interactive():
        seen = read.load(file, actor.at).require_document()
        _confirm_left_over(seen.game, typed, actor, extend=extend)
    done = submit.submit(file, change, actor, commit=commit, post=post if send else None, seen=seen)
    game = done.update.after.game
    if extend:
        submit.note_if_sent(file, done.update.before.game)
    submit.exit_unless_whole(done)
    if (position := turns.unfinished_turn(game)) and not computer:
        more = "" if send else " Until you send it, `corr move --extend` adds to it."
        output.remark(f"note: {text.left_over(game.turns[-1], position.actions_left)}.{more}")


def _think(game: Game, actor: Actor, level: str, seed: int | None) -> str:
    from corr.computer.levels import choose_turn

    return str(choose_turn(turns.position_to_act(game, actor), level, seed))


def _compose(game: Game, actor: Actor, *, extend: bool) -> str:
    from corr.cli import prompt

    position = turns.position_to_act(game, actor, extend=extend)
    output.show_game(game, actor.at)
    if extend:
        last = game.turns[-1]
        output.say(f"Adding to {last}: {text.left_over(last, position.actions_left)}.")
    typed = prompt.compose(game, extend=extend)
    if typed is None:
        raise RefusedError("no turn was played, and nothing was written")
    return typed


def _confirm_left_over(game: Game, typed: str, actor: Actor, *, extend: bool) -> None:
    position = turns.position_to_act(game, actor, extend=extend)
    turn, after = turns.read_turn(typed, position)
    left = position.actions_left - len(turn.actions)
    if (
        left
        and not after.outcome
        and not click.confirm(f"{text.left_over(turn, left)}. Send it so?")
    ):
        raise RefusedError("nothing was played or sent")
