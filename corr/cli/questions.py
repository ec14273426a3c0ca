"""Ask the user a question. Each takes `skip`, `quit` and `help`, and asks again after a typo."""

from collections.abc import Mapping
from typing import Final

from corr.cli import output

QUIT_WORDS: Final = ("quit", "q", "exit")
SKIP_WORDS: Final = ("skip", "s")
_HELP_WORDS: Final = ("help", "h", "?")
_GENERAL_HELP: Final = "skip leaves this for later, and quit leaves everything for later."


class SkipError(Exception):
    """The user leaves the present matter for later."""


class QuitError(Exception):
    """The user has had enough for now."""


def ask(question: str, help_text: str) -> str:
    """Return the user's answer, which is empty at the end of the input.

    Raises `SkipError` or `QuitError` if they type those words.
    """
    while True:
        answer = output.ask(question)
        if answer.lower() in QUIT_WORDS:
            raise QuitError
        if answer.lower() in SKIP_WORDS:
            raise SkipError
        if answer.lower() not in _HELP_WORDS:
            return answer
        output.echo(help_text, _GENERAL_HELP)


def confirm(question: str, help_text: str = "") -> bool:
    """Ask a yes-or-no question, to which Enter is no. Raises as `ask` does."""
    help_text = f"Type y for yes, or n for no. {help_text}".strip()
    while True:
        answer = ask(f"{question} [y/N] ", help_text).lower()
        if answer in ("y", "yes"):
            return True
        if answer in ("", "n", "no"):
            return False
        output.echo("Type y or n, or skip, quit or help.")


def choose_word(question: str, choices: Mapping[str, str]) -> str:
    """Return one of the keys of `choices`, whose values explain them. Enter is the same as skip."""
    help_text = "\n".join(f"{word} {meaning}." for word, meaning in choices.items())
    words = ", ".join(choices)
    while True:
        answer = ask(f"{question} ({words} or skip) ", help_text).lower()
        if not answer:
            raise SkipError
        matches = [word for word in choices if word.startswith(answer)]
        if len(matches) == 1:
            return matches[0]
        output.echo(f"Type {words}, skip, quit or help.")
