"""How big one game may be, checked before it is parsed so that the refusal is quick."""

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
    """Refuse the turns from `start` on if they are too many, or nested too deep."""
    text = source.text
    if len(text) <= MAX_TURNS * _SHORTEST_TURN and text.count("(") <= MAX_DEPTH:
        return
    uncounted = tokens.repeat(rf"{tokens.COMMENT}|{tokens.GLYPH}|[\s*]++")
    counted = rf"(?P<turn>{tokens.turn_pattern(one_action=one_action)})|(?P<open>\()|(?P<close>\))"
    turns = variations = depth = 0
    for found in re.compile(rf"(?s){uncounted}(?:{counted}|.|\Z)").finditer(text, start):
        kind = found.lastgroup
        if kind is None:
            continue
        turns += kind == "turn"
        variations += kind == "open"  # Each needs a turn, though a broken one may lack it.
        depth += (kind == "open") - (kind == "close")
        if max(turns, variations) > MAX_TURNS:
            message = f"one game may hold {MAX_TURNS:,} turns with its variations, and no more"
            raise source.error("limit", message, found.span(kind))
        if depth > MAX_DEPTH:
            message = f"variations may be nested {MAX_DEPTH} deep, and no deeper"
            raise source.error("limit", message, found.span(kind))
