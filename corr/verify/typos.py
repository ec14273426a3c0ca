"""List the actions that are one typo away from a piece of text, whether or not they are legal."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import Final

from corr_pgx import tokens
from corr_pgx.model import Action
from corr_pgx.nodes import ACTION_KINDS

_MOVE_CHARACTERS: Final = "abcdefghi123456789-"
_VERB_LETTERS: Final = "prto"
_MAX_LENGTH: Final = 8
# An action in lower case and without spaces: either a placement or a move between two points.
_ACTION: Final = re.compile(
    r"(?P<placement>[ro])(?P<point>[a-i][1-9])"
    r"|(?P<verb>[pt]?)(?P<origin>[a-i][1-9])(?P<joint>[-x]?)(?P<target>[a-i][1-9])"
)


class TypoKind(IntEnum):
    """The kinds of typo, likeliest first.

    A character can be changed in many ways, so each single change is rare.
    """

    SPACING = 0
    VERB_MISSING = 1
    REVERSED = 2
    SWAPPED = 3
    DROPPED = 4
    CHANGED = 5
    ADDED = 6


@lru_cache(maxsize=4096)
def find_similar_actions(typed: str) -> tuple[tuple[Action, TypoKind], ...]:
    """Return each action that the text may have meant, with the likeliest typo that explains it."""
    text = re.sub(tokens.BLANK, "", typed)
    text = re.sub(tokens.DASH, "-", text).lower()
    if len(text) > _MAX_LENGTH:
        return ()
    found: dict[Action, TypoKind] = {}
    for spelling, typo in _iter_corrections(text):
        if action := _parse_action(spelling):
            found.setdefault(action, typo)
    return tuple(found.items())


def _iter_corrections(text: str) -> Iterator[tuple[str, TypoKind]]:
    """Yield each text that one typo would turn into `text`, likeliest first."""
    yield text, TypoKind.SPACING
    for verb in _VERB_LETTERS:
        yield verb + text, TypoKind.VERB_MISSING
    move = _ACTION.fullmatch(text)
    if move and move["origin"]:
        yield move["verb"] + move["target"] + move["joint"] + move["origin"], TypoKind.REVERSED

    splits = [(text[:index], text[index:]) for index in range(len(text) + 1)]
    for head, tail in splits[:-2]:
        yield head + tail[1] + tail[0] + tail[2:], TypoKind.SWAPPED
    for head, tail in splits:
        for character in _MOVE_CHARACTERS:
            yield head + character + tail, TypoKind.DROPPED
    for head, tail in splits[:-1]:
        for character in _MOVE_CHARACTERS + _VERB_LETTERS:
            yield head + character + tail[1:], TypoKind.CHANGED
    for head, tail in splits[:-1]:
        yield head + tail[1:], TypoKind.ADDED


def _parse_action(spelling: str) -> Action | None:
    match = _ACTION.fullmatch(spelling)
    if match is None:
        return None
    if match["placement"]:
        return Action(ACTION_KINDS[match["placement"]], "", match["point"])
    kind = ACTION_KINDS.get(match["verb"], "move")
    return Action(kind, match["origin"], match["target"], match["joint"] == "x")
