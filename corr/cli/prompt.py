"""The prompts at which a player composes a turn, or tries out lines with `corr try`.

The prompts themselves write no file and take no lock.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Final

from corr import notebook
from corr.cli import output
from corr.cli.output import show_waiting
from corr.cli.questions import QuitError, SkipError, read_line
from corr.cli.submit import read_typed_turn
from corr.edit import turns
from corr.edit.turns import NotATurnError
from corr.errors import InvalidError
from corr.model.game import Game, apply_actions
from corr.notebook import Note
from corr.render import board, diagnostics
from corr.render.diagnostics import format_did_you_mean
from corr.render.terminal import pluralise, wrap
from corr.render.text import describe_next_turn, describe_result
from corr.rules.position import IllegalActionError, Position
from corr_pgx.model import Action, Turn

_YES: Final = ("y", "yes")
_NO: Final = ("", "n", "no", "back", "b", "undo")
_NO_BREAK_SPACE: Final = "\xa0"


MakeMove = Callable[..., Game]
"""A function of a game and an `actor`, which returns the changed game."""


class OtherMove(Exception):  # noqa: N818  (a signal, not an error)
    """Leaves a prompt with something other than a turn, such as a resignation."""

    def __init__(self, make_move: MakeMove) -> None:
        self.make_move = make_move


class TurnPrompt:
    """Builds a turn, action by action. A subclass adds commands in `handle_input` and `help`."""

    help = "Type an action, or: moves (list them), back, done (end the turn), hint, rules, quit."

    def __init__(self, game: Game) -> None:
        self._begin_turn(game)

    def _begin_turn(self, game: Game) -> None:
        self.game = game
        self.start = game.position
        self.actions: tuple[Action, ...] = ()
        # Actions that are already in the record cannot be taken back here.
        self._recorded_count = 0

    def reopen_last_turn(self) -> None:
        """Add to the game's last turn, in place of starting the next."""
        self.start = self.game.positions[-2]
        self.actions = self.game.turns[-1].actions
        self._recorded_count = len(self.actions)

    @property
    def turn(self) -> Turn:
        return Turn(self.start.number, self.start.side, self.actions)

    @property
    def position(self) -> Position:
        return apply_actions(self.start, self.turn)

    def read_turn(self) -> str:
        """Return the new actions once they are confirmed. Raises `SkipError` or `QuitError`."""
        while True:
            actions_left = pluralise(self.position.actions_left, "action")
            typed = read_line(f"{self.start.side.title()}, {actions_left} left> ")
            is_finished = self.handle_input(typed)
            if not is_finished:
                continue
            if self.confirm_turn():
                new_actions = self.actions[self._recorded_count :]
                return str(self.turn._replace(actions=new_actions))
            if self._has_turn_passed():
                self.step_back()

    def handle_input(self, typed: str) -> bool:
        """Carry out a typed command or actions, and return whether the turn is now finished."""
        match typed.lower():
            case "" | "help" | "h":
                output.echo(self.help)
            case "moves" | "?":
                self._show_legal_actions()
            case "rules":
                output.echo(self.start.rules.summary)
            case "hint":
                output.echo(f"The computer would play: {self.suggest_turn()}")
            case "back" | "b" | "undo":
                self.step_back()
            case "done" | "d" | "pass":
                return self.try_end_turn()
            case _:
                return self._add_actions(typed)
        return False

    def suggest_turn(self) -> str:
        from corr.computer.search import choose_turn

        if self.position.outcome:
            return "nothing, as it is over"
        with show_waiting("Thinking"):
            return str(choose_turn(self.position))

    def try_end_turn(self) -> bool:
        """Handle `done`: return whether the turn may end here, printing the reason if not."""
        try:
            self.position.end_turn()
        except IllegalActionError as reason:
            output.echo_err(f"{reason}.")
            return False
        return True

    def step_back(self) -> None:
        if len(self.actions) == self._recorded_count:
            output.echo_err("There is no action to take back.")
            return
        output.echo(f"Took back {self.actions[-1]}.")
        self.actions = self.actions[:-1]
        self.show_board()

    def confirm_turn(self) -> bool:
        """Saying no can take back an action, so an unknown answer repeats the question."""
        while True:
            answer = read_line(f"Play {self.turn}? [y/N] ").lower()
            if answer in _YES:
                return True
            if answer in _NO:
                return False
            output.echo_err("Type y to play it, n to go back, or quit.")

    def show_board(self) -> None:
        marks = board.turn_marks(self.start, self.turn)
        lines = board.draw_board(self.position, marks, paint=output.choose_painter())
        output.echo_styled(["", *lines, ""])
        if self.actions:
            losses = [f"  {loss.description}" for loss in marks.losses]
            output.echo(f"So far: {self.turn}", *losses)
        if outcome := self.position.outcome:
            output.echo(f"This wins for {outcome.winner.title()} ({outcome.termination}).")

    def _has_turn_passed(self) -> bool:
        return self.position.side != self.start.side

    def _show_legal_actions(self) -> None:
        # No-break spaces keep an action from being wrapped over two lines.
        actions = [str(action).replace(" ", _NO_BREAK_SPACE) for action in self.position.actions()]
        lines = wrap(", ".join(actions))
        output.echo(*(line.replace(_NO_BREAK_SPACE, " ") for line in lines))

    def _add_actions(self, typed: str) -> bool:
        """Add the typed actions if they are legal, and return whether the turn is now finished."""
        notation, is_offered = read_typed_turn(typed, lambda: self.game)
        try:
            addition, _ = turns.parse_typed_turn(typed if is_offered else notation, self.position)
        except InvalidError as error:
            if isinstance(error, NotATurnError):
                output.echo_err(error.data["reason"], self.help)
            else:
                output.echo_err(diagnostics.explain_problem(error.problems[0]))
            output.echo_err(*format_did_you_mean(error.data["suggestions"], error.problems[0]))
            return False
        if addition.notes or addition.glyphs:
            output.echo_err("Only actions are taken here.", self.help)
            return False
        self.actions += addition.actions
        self.show_board()
        return self._has_turn_passed()


class TrialPrompt(TurnPrompt):
    """Tries turns for both sides. `keep` is called with a note's text and the line so far."""

    help = (
        f"{TurnPrompt.help}\n"
        "keep [WORDS] puts the line in your notebook. The record is never changed."
    )

    def __init__(self, game: Game, keep: Callable[[str, str], None]) -> None:
        super().__init__(game)
        self._start_count = len(game.turns)
        self._keep = keep

    @property
    def _tried_turns(self) -> tuple[Turn, ...]:
        return self.game.turns[self._start_count :]

    def explore(self, notes: Sequence[Note]) -> None:
        """Take turns until the player quits."""
        show_trial_line(self.game, self._start_count, notes)
        output.echo(self.help)
        with suppress(SkipError, QuitError):
            while True:
                typed = self.read_turn()
                self._begin_turn(turns.play_variation(self.game, typed))
                _show_tried_turns(self._tried_turns)
                show_notes(notes, self.game.position)

    def handle_input(self, typed: str) -> bool:
        command, _, text = typed.partition(" ")
        if command.lower() != "keep":
            return super().handle_input(typed)

        tried_turns = list(self._tried_turns)
        if self.actions:
            tried_turns.append(self.turn)
        if line := turns.format_variation(tried_turns):
            self._keep(text, line)
        else:
            output.echo_err("There is no line to keep yet.")
        return False

    def try_end_turn(self) -> bool:
        return not self.start.outcome and super().try_end_turn()

    def step_back(self) -> None:
        """Take back the last action, even if it belongs to an earlier turn of the line."""
        if self.actions or not self._tried_turns:
            super().step_back()
            return
        actions = self._tried_turns[-1].actions
        taken_back = actions[-1] if actions else "the pass"
        output.echo(f"Took back {taken_back}.")
        self._begin_turn(self.game.first_turns(len(self.game.turns) - 1))
        self.actions = actions[:-1]
        self.show_board()

    def confirm_turn(self) -> bool:
        return True  # A trial changes nothing.


def show_trial_line(game: Game, start_count: int, notes: Sequence[Note]) -> None:
    """Print the board and the notes at the end of a line that began after `start_count` turns."""
    marks = board.last_turn_marks(game, len(game.turns))
    lines = board.draw_board(game.position, marks, paint=output.choose_painter())
    output.echo_styled([*lines, ""])
    if tried_turns := game.turns[start_count:]:
        _show_tried_turns(tried_turns)
        output.echo(*(f"  {loss.description}" for loss in marks.losses))
    if game.is_over:
        output.echo(f"{describe_result(game)}.")
    else:
        output.echo(f"{describe_next_turn(game, game.position)}.")
    show_notes(notes, game.position)


def _show_tried_turns(tried_turns: Sequence[Turn]) -> None:
    output.echo(*wrap(f"Trying: {turns.format_variation(tried_turns)}", "", "  "))


def show_notes(notes: Sequence[Note], position: Position) -> None:
    for note in notes:
        if note.position == notebook.position_key(position):
            # A note with no text would leave a double space.
            message = f"Your note: {note.text} {note.line}".replace("  ", " ")
            output.echo(*wrap(message, "", "  "))
