"""What stands inside tag values and comments: escaped going in, and the same coming out."""

import re
from typing import Final

from corr_pgx.model import DRAW, RESULTS, Command, Comment
from corr_pgx.tokens import RESULT, TAG_NAME

# A zero-width space between two letters is kept: some scripts part their words with one.
_ZERO_WIDTH: Final = "\u200b\u2060\ufeff"
_VALUE_ESCAPE: Final = r'\\([\\"\[\]])'
_COMMENT_ESCAPE: Final = r"\\([\\{}\[])"
_ESCAPE_OR_COMMAND: Final = r"\\[\\{}\[]|\[%([A-Za-z]\w*+)((?>[^\[\]\\]++|\\[\\{}\[]?)*+)\]"


def collapse_whitespace(text: str) -> str:
    """Make each run of white space one space, with none at the ends."""
    if text.isascii():
        return " ".join(text.split())
    return " ".join(filter(None, (word.strip(_ZERO_WIDTH) for word in text.split())))


def split_fields(text: str) -> list[str]:
    """The words of a value that is data, where a zero-width space is a space like any other."""
    return re.sub(f"[{_ZERO_WIDTH}]", " ", text).split()


def is_tag_name(text: str) -> bool:
    return bool(re.fullmatch(TAG_NAME, text))


def unescape_tag_value(typed: str) -> str:
    return collapse_whitespace(re.sub(_VALUE_ESCAPE, r"\1", typed) if "\\" in typed else typed)


def escape_tag_value(value: str) -> str:
    return re.sub(r'[\\"\[\]]', r"\\\g<0>", collapse_whitespace(value))


def parse_result(typed: str) -> str | None:
    """The canonical spelling of a result; None if it is not one."""
    return canonical_result(typed) if typed in RESULTS or re.fullmatch(RESULT, typed) else None


def canonical_result(typed: str) -> str:
    if typed in RESULTS:
        return typed
    digits = "-".join(filter(str.isdigit, typed))
    return digits if digits in RESULTS else DRAW


def parse_comment(typed: str) -> Comment:
    """Part what stands between a comment's braces into words and commands."""
    if "[%" not in typed:
        return Comment(_read_words(typed))
    commands = []

    def take_command(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        commands.append(Command(found[1], _read_words(found[2])))
        return " "

    return Comment(_read_words(re.sub(_ESCAPE_OR_COMMAND, take_command, typed)), tuple(commands))


def escape_comment_text(words: str) -> str:
    return re.sub(r"[\\{}\[]", r"\\\g<0>", collapse_whitespace(words))


def _read_words(typed: str) -> str:
    return collapse_whitespace(re.sub(_COMMENT_ESCAPE, r"\1", typed) if "\\" in typed else typed)
