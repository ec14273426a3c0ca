"""Format errors as rustc does: the place, the cause, the line with a caret, and a hint."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Final

from corr.edit.turns import COMMANDS_NOT_ALLOWED
from corr.errors import CorrError, InvalidError, Notice
from corr.render import board
from corr.render.terminal import display_width, printable
from corr.rules.position import Position
from corr.storage.paths import is_record_name
from corr.system import quote_command
from corr_pgx.decoding import NOT_UTF8
from corr_pgx.model import turn_label
from corr_pgx.source import Problem
from corr_pgx.syntax_errors import DRAW_IS_NOT_A_TURN, UNMERGED

if TYPE_CHECKING:
    from corr.verify.suggestions import Suggestion

_OR_SET_TAGS: Final = ", or set RedEmail and BlueEmail with `corr tag`"
_OR_BOTH_SIDES: Final = ". If you play both sides, give --as {side}"
_REMOVE_OR_SHARE: Final = (
    "Take them out of the file (`corr note` keeps a line in private), "
    "or allow them with `corr git share {path}`"
)
# Message templates by error code. `{error}` is the message, and other fields come from its data.
_HINTS: Final = {
    "already-paired": "{error}: `corr tournament pair --undo` takes the round back",
    "bad-address": "{error}: correct it with `corr tag`, or give one with --from or --to",
    "bad-extension": "--extend adds actions to a turn: give one or more, and no variation",
    "by-hand": "{error}.\nOnly a referee runs an event by mail. Without one, players finish "
    "their games with each other, and hand in the records for `corr tournament collect`.",
    "could-extend": "{error}; to add to your last turn, use --extend",
    "could-extend-or-swap": "{error}; to add to your last turn, use --extend" + _OR_BOTH_SIDES,
    "could-swap": "{error}" + _OR_BOTH_SIDES,
    "derived-tag": "{error}: to end one, use `corr resign`, `draw`, `claim` or `adjudicate`",
    "either-side": "{error}: to add to the last turn use --extend, and for the next --as {side}",
    "invalid-committed": "{error}\nUndo those commits, which keeps your files as they are:\n"
    "  {command}\n"
    "Then correct the record, and commit again.",
    "many-games": "{error}: --index N picks one to read, "
    "and a game in play needs a file of its own",
    "meant-extension": "{error}. It is {on_turn}'s turn now: to add to {last} use --extend",
    "no-addresses": "{error}: give --from and --to" + _OR_SET_TAGS,
    "referee-settings": "{error}: see `corr init`",
    "unknown-provider": "{error}. Or give --inbox and --smtp",
    "no-carrier": "{error}: set one with `corr config mail.smtp URL`",
    "no-file": "{error}: to start a game, run `corr new {path} GAME`",
    "no-key": "{error} with --key or $CORR_KEY",
    "has-bye": "{error}: `corr tournament bye` with --cancel takes that back",
    "needs-ruling": "{error}: see `corr adjudicate`",
    "no-offer": "{error}: offer one with your turn, by `corr move --offer-draw`",
    "no-read-back": "{error}: run `corr fmt` on it first",
    "no-director": "{error}: give --from",
    "no-recipient": "{error}: give --to" + _OR_SET_TAGS,
    "no-sender": "{error}: give --from" + _OR_SET_TAGS,
    "not-passed-on": "{error}. Send it with `corr tournament send {path}`",
    "not-sent": "{error}. Send it with `corr send {path}`, "
    "or say when you did with --mark-sent --at",
    "sheet-encoding": "{error}: save it as CSV (UTF-8), or name its encoding, as in "
    "--encoding windows-1252 (Western Europe) or windows-1250 (Central Europe)",
    "pause-tag": "{error}: `corr pause` gives your opponent time",
    "lost-moves": "{error}: `corr next` offers to put them back",
    "damaged": "{error}: `corr sync` starts a new one",
    "slow-clock": "{error}. Moves are taken, but this run sends and judges nothing. Set the clock.",
    "director-pauses": "{error}, with `corr tournament pause`",
    "signed": "{error}. A director's ruling is `corr adjudicate`",
    "lost-move": "{error}. `corr receive` on its mail, or a pull, puts it back",
    "stranger-committed": "{error}\nIf you are the director, you and each player run "
    "`git config --add corr.director ADDRESS`. If git's user.email is wrong, correct it, undo "
    "those commits, which keeps your files as they are, and commit again:\n"
    "  {command}",
    "their-address": "{error}. To correct a slip in your own copy, give --as {side}",
    "timely-mail": "{error}: settle it with `corr next` first",
    "unknown-director": "{error}\nThe games name {address} as their director. If you trust that "
    "address, say so in `corr next`, or set `git config corr.director`:\n  {command}",
    "unseen-moves": "{error}: `corr next` shows it, and asks",
    "variations-committed": "{error}.\nTo push them, run `corr sync --annotations`. To keep them "
    "private, undo those commits, which keeps your files as they are:\n"
    "  {command}\n"
    "Then take the variations out, and commit again.",
    "variations-saved": "{error}.\n" + _REMOVE_OR_SHARE + ", as --annotations does. Then run:\n"
    "  {command}",
    "variations-staged": "{error}.\n" + _REMOVE_OR_SHARE + ". Then `git add` it again.",
    "worker-killed": "{error}: try --jobs 1",
}
# These are keyed by message, because `Problem` is public and has no field that identifies them.
_PROBLEM_HINTS: Final = {
    DRAW_IS_NOT_A_TURN: ": offer one with `corr move --offer-draw`, accept with `corr draw`",
    COMMANDS_NOT_ALLOWED: ": use --at, --offer-draw and --comment",
}


def format_error(error: CorrError) -> list[str]:
    if isinstance(error, InvalidError):
        suggestions = error.data.get("suggestions", ())
        return format_problems(problems_with_hint(error), error.board, suggestions)
    return [f"error: {explain_error(error)}"]


def format_problems(
    problems: Sequence[Problem],
    position: Position | None = None,
    suggestions: Sequence[Suggestion] = (),
) -> list[str]:
    """Return printable lines that report the problems.

    The suggestions follow the first error. `position` is where an action was refused, and is
    drawn at the end.
    """
    lines = []
    for problem in problems:
        lines += _format_problem(problem)
        if suggestions and problem.severity == "error":
            lines += format_did_you_mean(suggestions, problem)
            suggestions = ()
    if position:
        lines += ["", *board.draw_board(position), ""]
    return lines


def _format_problem(problem: Problem) -> list[str]:
    headline = printable(str(problem._replace(message=explain_problem(problem))))
    before, fault, after = (printable(part.replace("\t", " ")) for part in problem.excerpt)
    source_line = before + fault + after
    if not source_line.strip():
        return [headline]
    gutter = f"{problem.line:>5} | "
    blank_gutter = "| ".rjust(len(gutter))
    indent = " " * display_width(before)
    carets = "^" * max(display_width(fault.rstrip()), 1)
    return [headline, (gutter + source_line).rstrip(), blank_gutter + indent + carets]


def format_did_you_mean(suggestions: Sequence[Suggestion], problem: Problem) -> list[str]:
    if not suggestions:
        return []
    first, *others = (format_suggestion(suggestion, problem) for suggestion in suggestions)
    lines = [f"did you mean {first}", *(f"          or {other}" for other in others)]
    lines[-1] += "?"
    if suggestions[0].fixes_whole_game:
        which = "each" if others else "that"
        lines.append(f"With {which}, the whole game replays.")
    return lines


def format_suggestion(suggestion: Suggestion, problem: Problem) -> str:
    """Quote the suggested action, and say what it replaces if that is not at the problem."""
    location = suggestion.location
    if (location.line, location.column) == (problem.line, problem.column):
        return f'"{suggestion.action}"'
    typed = printable(location.excerpt[1])
    replacement = f'"{suggestion.action}" for "{typed}"'
    if location.file in ("<turn>", "<line>"):
        return replacement
    turn = turn_label(suggestion.board.number, suggestion.board.side)
    return f"{replacement} in turn {turn} (line {location.line}, column {location.column})"


def format_notice(notice: Notice) -> str:
    return f"{notice.level}: {notice.message}" if notice.level else notice.message


def explain_error(error: CorrError) -> str:
    """Return the error's message, with a hint if there is one."""
    return _add_hint(str(error), error)


def explain_problem(problem: Problem) -> str:
    """Return the problem's message, with a hint if there is one."""
    if problem.message == NOT_UTF8:
        file = quote_command(problem.file) if is_record_name(problem.file) else "FILE"
        return (
            f"{NOT_UTF8}: convert it by naming its encoding, as in "
            f"`corr fmt --encoding windows-1252 {file}` (Central Europe has windows-1250)"
        )
    if problem.message == UNMERGED:
        file = quote_command(os.path.basename(problem.file))
        return (
            f"{UNMERGED}, so delete neither. To have corr merge them, run this in the file's "
            f"folder: `corr git setup && git checkout --merge -- {file}`"
        )
    return problem.message + _PROBLEM_HINTS.get(problem.message, "")


def problems_with_hint(error: InvalidError) -> list[Problem]:
    """Return the error's problems, with its hint added to the first."""
    first, *others = error.problems
    return [first._replace(message=_add_hint(first.message, error)), *others]


def _add_hint(message: str, error: CorrError) -> str:
    template = _HINTS.get(error.code, "{error}")
    fields = dict(error.data)
    if "path" in fields:  # It is a word of the advised command.
        fields["path"] = quote_command(str(fields["path"]))
    return template.format(error=message, **fields)
