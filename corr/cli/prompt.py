"""Composes a turn at the terminal, action by action. Nothing is written, and nothing is locked."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Final

from corr.cli import output
from corr.edit import lines, turns
from corr.errors import InvalidError
from corr.home import notebook
from corr.home.notebook import Note
from corr.model.game import Game, within_turn
from corr.render import board, diagnostics, text
from corr.render.diagnostics import did_you_mean
from corr.render.terminal import counted, wrap
from corr.rules.position import IllegalActionError, Position
from corr_pgx.model import Action, Turn

_HELP: Final = (
    "Type an action, or: moves (list them), back, done (end the turn), {hint}rules, quit."
)
_QUIT: Final = ("quit", "q", "exit")
_YES: Final = ("y", "yes")
_NO: Final = ("", "n", "no", "back", "b", "undo")


def compose(
    game: Game,
    *,
    extend: bool = False,
    obey: Callable[[str], bool] = lambda _: False,
    more_help: str = "",
    suggest: Callable[[Position], str] | None = None,
) -> str | None:
    """The actions that the player has confirmed, or None if they gave up.

    `obey` sees each line first, and says whether it was a command of the caller's own.
    `suggest` answers `hint`, where the computer's help is fair.
    """
    help_text = f"{_HELP.format(hint='hint, ' if suggest else '')}\n{more_help}".strip()
    composer = Composer(game, help_text, suggest, extend=extend)
    output.say(composer.help)
    return composer.run(obey)


class Composer:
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
        return within_turn(self._start, self._turn)

    def run(self, obey: Callable[[str], bool] = lambda _: False) -> str | None:
        with suppress(ImportError):
            import readline  # noqa: F401  (gives `input` line editing, where the system has it)
        try:
            return self._run(obey)
        except EOFError:
            output.say("")
            return None

    def _run(self, obey: Callable[[str], bool]) -> str | None:
        while True:
            left = counted(self._position.actions_left, "action")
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
            output.remark("Type y to play it, n to go back, or quit.")
        return answer

    def _obey(self, typed: str) -> bool:
        """Whether the turn is now whole."""
        match typed.lower():
            case "" | "help" | "h":
                output.say(self.help)
            case "moves" | "?":
                listed = (str(action).replace(" ", "\xa0") for action in self._position.actions())
                output.say(*(line.replace("\xa0", " ") for line in wrap(", ".join(listed))))
            case "rules":
                output.say(self._start.rules.summary)
            case "hint" if self._suggest:
                output.say(f"The computer would play: {self._suggest(self._position)}")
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
            output.remark(f"{reason}.")
            return False
        return True

    def _add(self, typed: str) -> bool:
        try:
            more, _ = turns.read_turn(typed, self._position)
        except InvalidError as error:
            if error.code == "stray-words":
                output.remark(error.data["reason"], self.help)
            else:
                output.remark(diagnostics.of_problem(error.problems[0]))
            output.remark(*did_you_mean(error.data["suggestions"], error.problems[0]))
            return False
        if more.notes or more.glyphs:
            output.remark("Only actions are taken here: give words with --comment.")
            return False
        self._actions += more.actions
        self._draw()
        return self._position.side != self._start.side

    def _step_back(self) -> None:
        if len(self._actions) == self._already_played:
            output.remark("There is no action to take back.")
            return
        output.say(f"Took back {self._actions[-1]}.")
        self._actions = self._actions[:-1]
        self._draw()

    def _draw(self) -> None:
        marked = board.of_turn(self._start, self._turn)
        output.say_painted(["", *board.draw(self._position, marked, paint=output.paint()), ""])
        if self._actions:
            output.say(
                f"So far: {self._turn}", *(f"  {loss.description}" for loss in marked.losses)
            )
        if outcome := self._position.outcome:
            output.say(f"This wins for {outcome.winner.title()} ({outcome.termination}).")


_TRY_HELP: Final = (
    "Type an action, or: moves (list them), back, done (end the turn), hint, rules, quit.\n"
    "keep [WORDS] puts the line in your notebook. The record is never changed."
)


class _BackError(Exception):
    """Leaves a turn that has no action yet, for the one before it."""


def show(game: Game, start: int, notes: Sequence[Note]) -> None:
    """The board after a line that began after `start` turns."""
    marked = board.after_turns(game, len(game.turns))
    output.say_painted([*board.draw(game.position, marked, paint=output.paint()), ""])
    if line := game.turns[start:]:
        output.say(*wrap(f"Trying: {lines.write_line(line)}", "", "  "))
        output.say(*(f"  {loss.description}" for loss in marked.losses))
    state = text.outcome(game) if game.is_over else text.to_play(game, game.position)
    output.say(f"{state}.")
    show_notes(notes, game.position)


def explore(game: Game, notes: Sequence[Note], keep: Callable[[str, str], None]) -> None:
    """`keep` is given words and a line."""
    start = len(game.turns)
    reopened: tuple[Action, ...] | None = None
    show(game, start, notes)
    output.say(_TRY_HELP)
    while True:
        try:
            typed = _Trial(game, start, reopened, keep).run()
        except _BackError:
            actions = game.turns[-1].actions
            output.say(f"Took back {actions[-1] if actions else 'the pass'}.")
            game, reopened = game.first_turns(len(game.turns) - 1), actions[:-1]
            continue
        if typed is None:
            return
        game, reopened = lines.with_line(game, typed), None
        output.say(*wrap(f"Trying: {lines.write_line(game.turns[start:])}", "", "  "))
        show_notes(notes, game.position)


def _hint(position: Position) -> str:
    from corr.computer.levels import choose_turn

    return "nothing, as it is over" if position.outcome else str(choose_turn(position))


class _Trial(Composer):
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
        if line := lines.write_line([*self._line, *[self._turn] * bool(self._actions)]):
            self._keep(words, line)
        else:
            output.remark("There is no line to keep yet.")
        return False

    def _may_end(self) -> bool:
        return not self._start.outcome and super()._may_end()

    def _step_back(self) -> None:
        if self._line and not self._actions:
            raise _BackError
        super()._step_back()


def show_notes(notes: Sequence[Note], position: Position) -> None:
    for note in notes:
        if note.position == notebook.name_of(position):
            output.say(*wrap(f"Your note: {note.text} {note.line}".replace("  ", " "), "", "  "))
