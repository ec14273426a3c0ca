"""`corr move`: playing a turn that is typed, composed at a prompt, or chosen by the computer."""

from dataclasses import dataclass
from functools import partial
from typing import Final

import click

from corr.cli import options, output, questions
from corr.cli.questions import QuitError, SkipError
from corr.cli.submit import (
    read_typed_turn,
    submit_and_report,
    warn_if_already_sent,
)
from corr.edit import turns
from corr.edit.actor import Actor, make_comments
from corr.edit.rewrite import rewrite_document
from corr.errors import RefusedError
from corr.model.game import Game
from corr.player.games import has_unseen_moves, is_last_move_sent
from corr.player.submit import Change
from corr.render.text import describe_unused_actions
from corr.settings.home import SendOptions
from corr.storage.paths import STDIN
from corr.storage.read import load_game
from corr_pgx.model import Command

_NOT_PLAYED: Final = "no turn was played, and nothing was written"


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
    With no TURN, on a terminal, compose it at the prompt of `corr next`.

    \b
    Example:
      corr move game.pgx "R c4, R d4, b2-e4" --comment "Your move."
    """
    if computer and (turn or extend):
        raise click.UsageError("--computer chooses a whole turn, so it takes no TURN or --extend.")
    if not (turn or computer or output.is_interactive()):
        raise click.UsageError('Give the turn, as in: corr move game.pgx "R c4, R d4"')

    # The record that the turn is chosen or confirmed for, in case the file changes meanwhile.
    seen = None
    prompt = None
    play: Change
    if turn:
        typed = _TypedTurn(file, " ".join(turn), actor, comment, offer_draw, extend)
        if output.is_interactive() and file != STDIN:
            seen = load_game(file, actor.at).require_document()
            typed.confirm(seen.game, is_sent=send and not dry_run)
        play, actor, extend = typed.play, typed.actor, typed.extend
    elif computer:
        seen = load_game(file, actor.at).require_document()
        chosen = _choose_computer_turn(seen.game, actor, level, seed)
        actor = options.with_current_time(actor)
        notes = make_comments(comment, Command("computer"))
        play = partial(turns.play_turn, typed=chosen, actor=actor, notes=notes, offer=offer_draw)
    else:
        from corr.cli.move_prompt import MovePrompt

        seen = load_game(file, actor.at).require_document()
        _show_position(seen.game, actor, extend=extend)
        prompt = MovePrompt(
            seen.game, file, actor, comment=comment, offers_draw=offer_draw, extend=extend
        )
        try:
            play = prompt.ask()
        except (SkipError, QuitError):
            raise RefusedError(_NOT_PLAYED) from None
        actor = options.with_current_time(actor)

    change = partial(_play_unless_played_elsewhere, play)
    if dry_run:
        before = load_game(file, actor.at).require_document()
        output.show_game(rewrite_document(before, change(before.game), actor.at).game, actor.at)
        output.echo_err("This was a dry run: nothing was written.")
        return

    submission = submit_and_report(
        file, change, actor, commit=commit, send_options=send_options if send else None, seen=seen
    )
    if extend and not submission.update.after.game.ending:
        warn_if_already_sent(file, submission.update.before.game)
    if prompt:
        prompt.save_conditional_lines(file)
    if not (computer or output.list_failures()):
        _report_unused_actions(submission.update.after.game, is_sent=send)


@dataclass
class _TypedTurn:
    """The turn in the arguments, with its options."""

    file: str
    text: str
    actor: Actor
    comment: str | None
    offers_draw: bool
    extend: bool

    def __post_init__(self) -> None:
        if self.file != STDIN:  # It cannot be read twice.
            self.text, is_offered = read_typed_turn(
                self.text, lambda: load_game(self.file, self.actor.at).require_game()
            )
            self.offers_draw |= is_offered

    def confirm(self, game: Game, *, is_sent: bool) -> None:
        """Ask whose it is if that is unclear, and whether to send it with actions left over."""
        if self._is_player_unclear(game):
            last = game.turns[-1]
            output.echo(f"Either player could play {self.text}.")
            adds = f"{game.name_of(last.side)} adds it to {last}"
            answers = f"{game.name_of(game.position.side)} plays it as the next turn"
            side = questions.choose({last.side: adds, game.position.side: answers})
            if side is None:
                raise RefusedError(_NOT_PLAYED)
            self.actor = options.with_current_time(self.actor._replace(who=side))
            self.extend = side == last.side
        if not is_sent:
            return
        position = turns.position_for_next_action(game, self.actor, extend=self.extend)
        turn, position_after = turns.parse_typed_turn(self.text, position)
        actions_left = position.actions_left - len(turn.actions)
        if not actions_left or position_after.outcome:
            return
        if not questions.agrees(f"{describe_unused_actions(turn, actions_left)}. Send it so?"):
            raise RefusedError("nothing was played or sent")

    def play(self, game: Game) -> Game:
        if self._is_player_unclear(game):
            raise RefusedError(
                f"this could be more of {game.turns[-1]} by {game.name_of(game.turns[-1].side)}, "
                f"or the next turn, by {game.name_of(game.position.side)}",
                code="either-side",
                side=game.position.side,
            )
        play = turns.extend_turn if self.extend else turns.play_turn
        notes = make_comments(self.comment)
        return play(game, self.text, self.actor, notes, offer=self.offers_draw)

    def _is_player_unclear(self, game: Game) -> bool:
        """Return whether the user may be typing a turn action by action, or playing the next."""
        if self.extend or self.actor.named_side(game):
            return False
        fits_either = turns.fits_either_side(game, self.text)
        return fits_either and not is_last_move_sent(options.current_home(), self.file, game)


def _play_unless_played_elsewhere(play: Change, game: Game) -> Game:
    if has_unseen_moves(options.current_home(), game):
        message = "a mail says that you have already played this turn on another computer"
        raise RefusedError(message, code="unseen-moves")
    return play(game)


def _choose_computer_turn(game: Game, actor: Actor, level: str, seed: int | None) -> str:
    from corr.computer.search import choose_turn

    position = turns.position_for_next_action(game, actor)
    with output.show_waiting("Thinking"):
        return str(choose_turn(position, level, seed))


def _show_position(game: Game, actor: Actor, *, extend: bool) -> None:
    """Show the board for a turn. Raises `RefusedError` if the actor cannot play one."""
    position = turns.position_for_next_action(game, actor, extend=extend)
    output.show_game(game, actor.at, who=actor.who)
    if extend:
        last_turn = game.turns[-1]
        unused = describe_unused_actions(last_turn, position.actions_left)
        output.echo(f"Adding to {last_turn}: {unused}.")


def _report_unused_actions(game: Game, *, is_sent: bool) -> None:
    position = turns.unfinished_turn_position(game)
    if not position:
        return
    message = f"note: {describe_unused_actions(game.turns[-1], position.actions_left)}."
    if not is_sent:
        message += " Until you send it, `corr move --extend` adds to it."
    output.echo_err(message)
