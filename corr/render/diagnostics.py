"""A problem as rustc would put it: the place, the cause, and the line with a caret."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Final

from corr.edit.turns import COMMANDS_NOT_ALLOWED
from corr.errors import CorrError, InvalidError
from corr.render import board
from corr.render.terminal import display_width, printable
from corr.rules.position import Position
from corr_pgx.model import turn_label
from corr_pgx.source import Problem
from corr_pgx.syntax_errors import DRAW_IS_NOT_A_TURN

if TYPE_CHECKING:
    from corr.verify.suggestions import Suggestion


def format_problems(
    problems: Sequence[Problem], position: Position | None = None, meant: Sequence[Suggestion] = ()
) -> list[str]:
    """Printable lines for some problems, and for the board on which an action was refused.

    What was `meant` is for the first error.
    """
    lines = []
    for problem in problems:
        lines += _with_caret(problem)
        if meant and problem.severity == "error":
            lines += format_did_you_mean(meant, problem)
            meant = ()
    return [*lines, "", *board.draw_board(position), ""] if position else lines


def format_error(error: CorrError) -> list[str]:
    """Printable lines for any error."""
    if isinstance(error, InvalidError):
        return format_problems(
            problems_with_hint(error), error.board, error.data.get("suggestions", ())
        )
    return [f"error: {explain_error(error)}"]


def format_suggestion(meant: Suggestion, problem: Problem) -> str:
    """The action, and where it goes if that is not where the problem is."""
    place, typed = meant.location, printable(meant.location.excerpt[1])
    if (place.line, place.column) == (problem.line, problem.column):
        return f'"{meant.action}"'
    if place.file in ("<turn>", "<line>"):
        return f'"{meant.action}" for "{typed}"'
    turn = turn_label(meant.board.number, meant.board.side)
    return (
        f'"{meant.action}" for "{typed}" in turn {turn} (line {place.line}, column {place.column})'
    )


def format_did_you_mean(meant: Sequence[Suggestion], problem: Problem) -> list[str]:
    if not meant:
        return []
    first, *others = (format_suggestion(one, problem) for one in meant)
    lines = [f"did you mean {first}", *(f"          or {other}" for other in others)]
    lines[-1] += "?"
    which = "each" if others else "that"
    return (
        [*lines, f"With {which}, the whole game replays."] if meant[0].fixes_whole_game else lines
    )


def _with_caret(problem: Problem) -> list[str]:
    headline = printable(str(problem._replace(message=explain_problem(problem))))
    before, culprit, after = (printable(part.replace("\t", " ")) for part in problem.excerpt)
    if not (before + culprit + after).strip():
        return [headline]
    gutter = f"{problem.line:>5} | "
    caret = " " * display_width(before) + "^" * max(display_width(culprit.rstrip()), 1)
    return [headline, f"{gutter}{before}{culprit}{after}".rstrip(), "| ".rjust(len(gutter)) + caret]


_OR_TAG: Final = ", or set RedEmail and BlueEmail with `corr tag`"
# By an error's code. `{error}` is its message, and the other fields are its data.
_HINTS: Final = {
    "bad-address": "{error}: correct it with `corr tag`, or give one with --from or --to",
    "bad-extension": "--extend adds actions to a turn: give one or more, and no variation",
    "could-extend": "{error}; to add to your last turn, use --extend",
    "derived-tag": "{error}: to end one, use `corr resign`, `draw`, `claim` or `adjudicate`",
    "game-not-here": "{error}: choose its folder with --into",
    "many-games": "{error}: --index N picks one to read, "
    "and a game in play needs a file of its own",
    "meant-extension": "{error}. It is {on_turn}'s turn now: to add to {last} use --extend",
    "no-addresses": "{error}: give --from and --to" + _OR_TAG,
    "no-carrier": "{error}: set one with `corr config mail.smtp URL`",
    "no-date": "{error}: give the mail's time with --at",
    "no-file": "{error}: to start a game, run `corr new {path} GAME`",
    "no-key": "{error} with --key or $CORR_KEY",
    "no-offer": "{error}: offer one with your turn, by `corr move --offer-draw`",
    "no-read-back": "{error}: run `corr fmt` on it first",
    "no-director": "{error}: give --from",
    "no-receiver": "{error}, so it needs --as",
    "no-recipient": "{error}: give --to" + _OR_TAG,
    "no-sender": "{error}: give --from" + _OR_TAG,
    "not-sent": "{error}. Send it with `corr send {path}`, "
    "or say when you did with --mark-sent --at",
    "own-mail": "{error}: only `corr receive --catch-up` takes it",
    "two-files": "{error}, or choose a folder with --into",
    "worker-killed": "{error}: try --jobs 1",
}
# A `Problem` is public and has no field for this, so these go by its message.
_PROBLEM_HINTS: Final = {
    DRAW_IS_NOT_A_TURN: ": offer one with `corr move --offer-draw`, accept with `corr draw`",
    COMMANDS_NOT_ALLOWED: ": use --at, --offer-draw and --comment",
}


def explain_error(error: CorrError) -> str:
    """An error's message, with any advice."""
    return _advised(str(error), error)


def explain_problem(problem: Problem) -> str:
    return problem.message + _PROBLEM_HINTS.get(problem.message, "")


def problems_with_hint(error: InvalidError) -> list[Problem]:
    """An error's problems, with its advice on the first."""
    first, *others = error.problems
    return [first._replace(message=_advised(first.message, error)), *others]


def _advised(message: str, error: CorrError) -> str:
    return _HINTS.get(error.code, "{error}").format(error=message, **error.data)
