"""Ask the user a question. Each takes `skip`, `quit` and `help`, and asks again after a typo."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Final, TypeVar

from corr.cli import output
from corr.model.timecontrol import DAY, parse_duration
from corr.render.terminal import printable
from corr_pgx.dates import parse_time

T = TypeVar("T")

YES_OR_NO: Final = {"y": True, "yes": True, "n": False, "no": False}
_GENERAL_HELP: Final = "skip leaves this for later, and quit leaves everything for later."


class SkipError(Exception):
    """The user leaves the present matter for later."""


class QuitError(Exception):
    """The user has had enough for now."""


class _EndOfInputError(QuitError):
    """The user has pressed Ctrl-D, or piped input has run out."""


def ask(question: str, help_text: str) -> str:
    """Return the user's answer. Raises as `read_line` does."""
    while True:
        answer = _read_answer(question)
        if answer.lower() not in ("help", "h", "?"):
            return answer
        output.echo(help_text, _GENERAL_HELP)


def _read_answer(question: str) -> str:
    """Once piped input has run out, each question is still shown, and is answered as by Enter."""
    try:
        return read_line(question)
    except _EndOfInputError:
        if sys.stdin.isatty():
            raise
        return ""


def read_line(question: str) -> str:
    """Raises `SkipError` or `QuitError` for those words, and the latter at the end of the input."""
    with suppress(ImportError):
        import readline  # noqa: F401  (gives `input` line editing, where the system has it)
    try:
        answer = input(printable(question)).strip()
    except EOFError:
        output.echo("")
        raise _EndOfInputError from None
    if answer.lower() in ("quit", "q", "exit"):
        raise QuitError
    if answer.lower() in ("skip", "s"):
        raise SkipError
    return answer


def ask_for(question: str, help_text: str, read: Callable[[str], T | None], advice: str) -> T:
    """Ask until `read` takes the answer, which it gets in lower case. Enter is otherwise skip."""
    while True:
        answer = ask(question, help_text).lower()
        value = read(answer)
        if value is not None:
            return value
        if not answer:
            raise SkipError
        output.echo(advice)


def confirm(question: str, help_text: str = "") -> bool:
    """Ask a yes-or-no question, to which Enter is no. Raises as `ask` does."""
    help_text = f"Type y for yes, or n for no. {help_text}".strip()
    read = (YES_OR_NO | {"": False}).get
    return ask_for(f"{question} [y/N] ", help_text, read, "Type y or n, or skip, quit or help.")


def agrees(question: str) -> bool:
    """Ask a command's only yes-or-no question, to which `skip` and `quit` are also no."""
    with suppress(SkipError, QuitError):
        return confirm(question)
    return False


def choose_number(question: str, choices: Mapping[str, T]) -> T | None:
    """Return the choice whose number is typed, or None for Enter, `skip` or `quit`."""
    help_text = "Type one of the numbers."
    with suppress(SkipError, QuitError):
        return ask_for(question, help_text, choices.get, help_text)
    return None


def choose(choices: Mapping[str, str]) -> str | None:
    """Print the values as a numbered list, and return the key of the one chosen, if any."""
    keys = {str(number): key for number, key in enumerate(choices, 1)}
    output.echo(*(f"  {number}: {choices[key]}" for number, key in keys.items()))
    return choose_number(f"Which one? (1 to {len(keys)}, or Enter for none) ", keys)


def choose_word(question: str, choices: Mapping[str, str]) -> str:
    """Return one of the keys of `choices`, whose values explain them. Enter is the same as skip."""

    def complete(answer: str) -> str | None:
        matches = [word for word in choices if answer and word.startswith(answer)]
        return matches[0] if len(matches) == 1 else None

    help_text = "\n".join(f"{word} {meaning}." for word, meaning in choices.items())
    words = ", ".join(choices)
    advice = f"Type {words}, skip, quit or help."
    return ask_for(f"{question} ({words} or skip) ", help_text, complete, advice)


def ask_for_end_of_pause(now: datetime, help_text: str = "") -> datetime:
    def read(answer: str) -> datetime | None:
        length = parse_duration(answer)
        until = now + length if length else parse_time(answer)
        return until if until and until > now else None

    question = f"Until when? (such as {now + 7 * DAY:%Y-%m-%d}, or 7d) "
    advice = "Type a date that is still to come, or a length of time."
    return ask_for(question, f"A date is in UTC. {help_text}".strip(), read, advice)
