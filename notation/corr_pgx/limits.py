"""Limits on the size of one game. They are checked before parsing, so a refusal is quick."""

import re
from typing import Final

from corr_pgx import tokens
from corr_pgx.source import ReadFailure, Source

MAX_BYTES: Final = 8 * 1024 * 1024
MAX_TURNS: Final = 20_000
MAX_DEPTH: Final = 32

TOO_BIG: Final = ReadFailure("limit", "this game is longer than 8 MiB, the limit for one game")
_SHORTEST_TURN: Final = len("pass")


def check_game_size(source: Source, start: int, *, one_action: bool) -> None:
    """Raise `PgxError` if the text from `start` has too many turns, or nests them too deep."""
    text = source.text
    is_shallow = "(" not in text or text.count("(") <= MAX_DEPTH  # Searching is much faster.
    if is_shallow and len(text) <= MAX_TURNS * _SHORTEST_TURN:
        return
    turns = variations = depth = 0
    for match in _compile_scanner(one_action=one_action).finditer(text, start):
        kind = match.lastgroup
        if kind is None:
            continue
        if kind == "turn":
            turns += 1
        elif kind == "open":
            variations += 1
            depth += 1
        else:
            depth -= 1
        # Variations are counted too, because a broken one may hold no turn.
        if turns > MAX_TURNS or variations > MAX_TURNS:
            message = f"one game may hold {MAX_TURNS:,} turns with its variations, and no more"
            raise source.error("limit", message, match.span(kind))
        if depth > MAX_DEPTH:
            message = f"variations may be nested {MAX_DEPTH} deep, and no deeper"
            raise source.error("limit", message, match.span(kind))


def _compile_scanner(*, one_action: bool) -> re.Pattern[str]:
    """Return a pattern that skips notes, and then takes a turn, a bracket or any one character."""
    skipped = tokens.repeat(rf"{tokens.COMMENT}|{tokens.GLYPH}|[\s*]++")
    turn = tokens.turn_pattern(one_action=one_action)
    return re.compile(rf"(?s){skipped}(?:(?P<turn>{turn})|(?P<open>\()|(?P<close>\))|.|\Z)")
