"""Composes a turn at the terminal, action by action. Nothing is written, and nothing is locked."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Final

from corr.cli import output
from corr.edit import turns, variations
from corr.errors import InvalidError
from corr.home import notebook
from corr.home.notebook import Note
from corr.model.game import Game, apply_actions
from corr.render import board, diagnostics
from corr.render.diagnostics import format_did_you_mean
from corr.render.terminal import pluralise, wrap
from corr.render.text import describe_next_turn, describe_result
from corr.rules.position import IllegalActionError, Position
from corr_pgx.model import Action, Turn

_HELP: Final = (
    "Type an action, or: moves (list them), back, done (end the turn), {hint}rules, quit."
)
_QUIT: Final = ("quit", "q", "exit")
_YES: Final = ("y", "yes")
_NO: Final = ("", "n", "no", "back", "b", "undo")


def prompt_for_turn(
    game: Game,
    *,
    extend: bool = False,
    handle_command: Callable[[str], bool] = lambda _: False,
    more_help: str = "",
    suggest: Callable[[Position], str] | None = None,
) -> str | None:
    """The actions that the player has confirmed, or None if they gave up.

    `obey` sees each line first, and says whether it was a command of the caller's own.
    `suggest` answers `hint`, where the computer's help is fair.
    """
    help_text = f"{_HELP.format(hint='hint, ' if suggest else '')}\n{more_help}".strip()
    composer = TurnPrompt(game, help_text, suggest, extend=extend)
    output.echo(composer.help)
    return composer.run(handle_command)


class TurnPrompt:
    def __init__(
        self, game: Game, help_text: str, suggest: Callable[[Position], str] | None, *, extend: bool
    ) -> None:
        self.help, self._suggest = help_text, suggest
        self._start = game.positions[-2 if extend else -1]
        self._actions = game.turns[-1].actions if extend else ()
        self._already_played = len(self._actions)

    @property
    def _turn(self) -> Turn:
        return Turn(self._start.number, self._start.side, self._actions)

    @property
    def _position(self) -> Position:
        return apply_actions(self._start, self._turn)

    def run(self, obey: Callable[[str], bool] = lambda _: False) -> str | None:
        with suppress(ImportError):
            import readline  # noqa: F401  (gives `input` line editing, where the system has it)
        try:
            return self._run(obey)
        except EOFError:
            output.echo("")
            return None

    def _run(self, obey: Callable[[str], bool]) -> str | None:
        while True:
            left = pluralise(self._position.actions_left, "action")
            typed = input(f"{self._start.side.title()}, {left} left> ").strip()
            if typed.lower() in _QUIT:
                return None
            if not obey(typed) and self._obey(typed):
                if (answer := self._confirm()) in _QUIT:
                    return None
                if answer in _YES:
                    return str(self._turn._replace(actions=self._actions[self._already_played :]))
                if self._position.side != self._start.side:
                    self._step_back()

    def _confirm(self) -> str:
        """A no takes back an action, so no other word counts as one."""
        while (
            answer := input(f"Play {self._turn}? [y/N] ").strip().lower()
        ) not in _YES + _NO + _QUIT:
            output.echo_err("Type y to play it, n to go back, or quit.")
        return answer

    def _obey(self, typed: str) -> bool:
        """Whether the turn is now whole."""
        match typed.lower():
            case "" | "help" | "h":
                output.echo(self.help)
            case "moves" | "?":
                listed = (str(action).replace(" ", "\xa0") for action in self._position.actions())
                output.echo(*(line.replace("\xa0", " ") for line in wrap(", ".join(listed))))
            case "rules":
                output.echo(self._start.rules.summary)
            case "hint" if self._suggest:
                output.echo(f"The computer would play: {self._suggest(self._position)}")
            case "back" | "b" | "undo":
                self._step_back()
            case "done" | "d" | "pass":
                return self._may_end()
            case _:
                return self._add(typed)
        return False

    def _may_end(self) -> bool:
        try:
            self._position.end_turn()
        except IllegalActionError as reason:
            output.echo_err(f"{reason}.")
            return False
        return True

    def _add(self, typed: str) -> bool:
        try:
            more, _ = turns.parse_typed_turn(typed, self._position)
        except InvalidError as error:
            if error.code == "stray-words":
                output.echo_err(error.data["reason"], self.help)
            else:
                output.echo_err(diagnostics.explain_problem(error.problems[0]))
            output.echo_err(*format_did_you_mean(error.data["suggestions"], error.problems[0]))
            return False
        if more.notes or more.glyphs:
            output.echo_err("Only actions are taken here: give words with --comment.")
            return False
        self._actions += more.actions
        self._draw()
        return self._position.side != self._start.side

    def _step_back(self) -> None:
        if len(self._actions) == self._already_played:
            output.echo_err("There is no action to take back.")
            return
        output.echo(f"Took back {self._actions[-1]}.")
        self._actions = self._actions[:-1]
        self._draw()

    def _draw(self) -> None:
        marked = board.turn_marks(self._start, self._turn)
        output.echo_styled(
            ["", *board.draw_board(self._position, marked, paint=output.choose_painter()), ""]
        )
        if self._actions:
            output.echo(
                f"So far: {self._turn}", *(f"  {loss.description}" for loss in marked.losses)
            )
        if outcome := self._position.outcome:
            output.echo(f"This wins for {outcome.winner.title()} ({outcome.termination}).")


_TRY_HELP: Final = (
    "Type an action, or: moves (list them), back, done (end the turn), hint, rules, quit.\n"
    "keep [WORDS] puts the line in your notebook. The record is never changed."
)


class _BackError(Exception):
    """Leaves a turn that has no action yet, for the one before it."""


def show_trial_line(game: Game, start: int, notes: Sequence[Note]) -> None:
    """The board after a line that began after `start` turns."""
    marked = board.last_turn_marks(game, len(game.turns))
    output.echo_styled(
        [*board.draw_board(game.position, marked, paint=output.choose_painter()), ""]
    )
    if line := game.turns[start:]:
        output.echo(*wrap(f"Trying: {variations.format_variation(line)}", "", "  "))
        output.echo(*(f"  {loss.description}" for loss in marked.losses))
    state = describe_result(game) if game.is_over else describe_next_turn(game, game.position)
    output.echo(f"{state}.")
    show_notes(notes, game.position)


def explore_lines(game: Game, notes: Sequence[Note], keep: Callable[[str, str], None]) -> None:
    """`keep` is given words and a line."""
    start = len(game.turns)
    reopened: tuple[Action, ...] | None = None
    show_trial_line(game, start, notes)
    output.echo(_TRY_HELP)
    while True:
        try:
            typed = _Trial(game, start, reopened, keep).run()
        except _BackError:
            actions = game.turns[-1].actions
            output.echo(f"Took back {actions[-1] if actions else 'the pass'}.")
            game, reopened = game.first_turns(len(game.turns) - 1), actions[:-1]
            continue
        if typed is None:
            return
        game, reopened = variations.play_variation(game, typed), None
        output.echo(*wrap(f"Trying: {variations.format_variation(game.turns[start:])}", "", "  "))
        show_notes(notes, game.position)


def _hint(position: Position) -> str:
    from corr.computer.levels import choose_turn

    return "nothing, as it is over" if position.outcome else str(choose_turn(position))


class _Trial(TurnPrompt):
    def __init__(
        self,
        game: Game,
        start: int,
        reopened: tuple[Action, ...] | None,
        keep: Callable[[str, str], None],
    ) -> None:
        super().__init__(game, _TRY_HELP, _hint, extend=False)
        self._line, self._keep = game.turns[start:], keep
        if reopened is not None:
            self._actions = reopened
            self._draw()

    def _confirm(self) -> str:
        return "y"

    def _obey(self, typed: str) -> bool:
        command, _, words = typed.partition(" ")
        if command.lower() != "keep":
            return super()._obey(typed)
        if line := variations.format_variation([*self._line, *[self._turn] * bool(self._actions)]):
            self._keep(words, line)
        else:
            output.echo_err("There is no line to keep yet.")
        return False

    def _may_end(self) -> bool:
        return not self._start.outcome and super()._may_end()

    def _step_back(self) -> None:
        if self._line and not self._actions:
            raise _BackError
        super()._step_back()


def show_notes(notes: Sequence[Note], position: Position) -> None:
    for note in notes:
        if note.position == notebook.position_key(position):
            output.echo(*wrap(f"Your note: {note.text} {note.line}".replace("  ", " "), "", "  "))
