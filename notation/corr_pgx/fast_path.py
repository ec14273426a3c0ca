"""Parse turns that are exactly as corr writes them, without the grammar.

Most of an archive is in this form, and one regular expression reads it many times faster than
pyparsing does. Each `match_` function returns None to leave the text to the grammar.

This module adds nothing to the language: a property test requires the same records and problems
with it and without it. See `tokens` for the possessive repeats (`*+`, `++`, `?+`) used here.
"""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import cache, lru_cache
from itertools import repeat
from typing import Final

from corr_pgx import tokens
from corr_pgx.dates import parse_time
from corr_pgx.model import Action, Command, Comment, Side, Turn, new_tuple
from corr_pgx.nodes import Node, PlacedNote, Result
from corr_pgx.text import collapse_whitespace, parse_action, parse_comment

_NUMBER: Final = rf"({tokens.DIGITS})(\.\.\.|\.)"
# b2-d3, b2xc3, R c4 or P c3-c4
_ACTION: Final = "(?:[a-i][1-9][-x]|[RO] |[PT] [a-i][1-9][-x])[a-i][1-9]"
_ACTIONS: Final = f"{_ACTION}{tokens.repeat(', ' + _ACTION)}|pass"

# Only times that exist match, so converting one cannot fail. February 29 is left to the grammar.
_MONTH_AND_DAY: Final = (
    "(?:0[1-9]|1[0-2])-"
    "(?:0[1-9]|1[0-9]|2[0-8]"  # Every month has the days up to 28.
    "|(?<!02-)(?:29|30)"  # All but February have 29 and 30.
    "|(?<!0[2469]-)(?<!11-)31)"  # February, April, June, September and November lack 31.
)
_TIME: Final = f"[1-9][0-9][0-9][0-9]-{_MONTH_AND_DAY}T(?:[01][0-9]|2[0-3]):[0-5][0-9]Z"

_SPACE: Final = r"(?: |\r?\n)"
_BASE64: Final = "[A-Za-z0-9+/=]++"
# {[%at TIME] [%draw] [%sig BASE64] [%computer] text}, in which every part is optional.
_COMMENT: Final = (
    rf"\{{(?:\[%at ({_TIME})\]|)"
    r"(?:\}|"  # Most comments end right after the timestamp.
    rf"(?>({_SPACE}?\[%draw\]))?+"
    rf"(?>{_SPACE}?\[%sig ({_BASE64}{tokens.repeat(_SPACE + _BASE64)})\])?+"
    rf"((?>{_SPACE}?\[%computer\])?+[^{{}}\[\\]*+)\}})"
)
_TURN: Final = (
    rf"{_NUMBER} ({_ACTIONS})"
    # Without a comment, the next line must show that no further action belongs to the turn.
    rf"(?:{_SPACE}{_COMMENT}|(?=\r?\n[0-9*{{]))"
)
# Groups: the whole turn, its number, dots and actions, and its comment's timestamp, draw offer,
# signature and remainder. Where no turn matches, the second alternative takes all the remaining
# text, so `finditer` never skips anything between two turns.
_TURN_OR_REST: Final = re.compile(rf"\s*+({_TURN})|(?s:.++)")

# One turn as it is typed on a command line. Groups: its number and dots, if any, and its actions.
_TYPED_TURN: Final = rf"(?>{_NUMBER} )?+({_ACTIONS})"

# {[%end TIME] [%sig BASE64] text}
_END_NOTE: Final = r"\{\[%end [^{}\[\\]*+(?>\[%sig [^{}\[\\]*+)?+\}"
# Groups: the end note, if there is one, and the result. Only white space may follow.
_ENDING: Final = re.compile(rf"(?>\s*+({_END_NOTE}))?+\s*+(\*|1-0|0-1|0-0|1/2-1/2)\s*+\Z")

_COMPUTER_COMMANDS: Final = (Command("computer"),)
_SIDE_BY_DOTS: Final[dict[str, Side]] = {".": "red", "...": "blue"}


def match_movetext(text: str, offset: int) -> list[Node] | None:
    """Match everything after the tags: any turns, an optional end note, and the result."""
    nodes: list[Node] = []
    if matched := match_turns(text, offset):
        turns, offset = matched
        nodes.append(turns)
    ending = _ENDING.match(text, offset)
    if ending is None:
        return None
    if ending[1]:
        nodes.append(PlacedNote(parse_comment(ending[1]), ending.span(1)))
    return [*nodes, Result(ending[2], ending.span(2))]


def match_turns(text: str, offset: int) -> tuple[list[Turn], int] | None:
    """Match as many consecutive turns as possible, and return them with the offset after them.

    The matches are turned into columns, one for each group, and each column is converted with
    `map`. That is twice as fast as a loop over the turns.
    """
    matches = list(_TURN_OR_REST.finditer(text, offset))
    if matches and not matches[-1][1]:  # The last match is the rest of the text, and not a turn.
        matches.pop()
    if not matches:
        return None
    rows = map(re.Match.groups, matches, repeat(""))
    _, numbers, dots, actions, timestamps, offers, signatures, remainders = zip(*rows, strict=True)

    # `fromisoformat` is faster, but only `parse_time` accepts the "" of a missing timestamp.
    to_time = datetime.fromisoformat if all(timestamps) else parse_time
    unwrapped_signatures: Iterable[str] = signatures
    if any(signatures):
        unwrapped_signatures = map("".join, map(str.split, signatures))
    notes = map(_parse_notes, remainders) if any(remainders) else repeat(())

    turn_fields = zip(
        map(_parse_number, numbers),
        map(_SIDE_BY_DOTS.get, dots),
        map(_look_up_actions, actions),
        map(to_time, timestamps),
        map(bool, offers),
        unwrapped_signatures,
        repeat(()),  # A turn with glyphs is left to the grammar.
        notes,
        map(re.Match.span, matches, repeat(1)),
        strict=False,
    )
    return list(map(new_tuple, repeat(Turn), turn_fields)), matches[-1].end()


def match_typed_turn(text: str) -> Turn | None:
    """Match a text that is one turn and nothing else."""
    match = re.fullmatch(_TYPED_TURN, text)
    if match is None:
        return None
    number, dots, actions = match.groups("")
    side = _SIDE_BY_DOTS.get(dots, "red")
    return Turn(int(number or 0), side, _look_up_actions(actions), span=match.span())


def _parse_notes(remainder: str) -> tuple[Comment, ...]:
    """Parse what is left of a comment after its timestamp, draw offer and signature."""
    _, computer_mark, text = remainder.rpartition("[%computer]")
    text = collapse_whitespace(text)
    if computer_mark:
        return (new_tuple(Comment, (text, _COMPUTER_COMMANDS)),)
    if text:
        return (new_tuple(Comment, (text, ())),)
    return ()


_parse_number: Final = lru_cache(maxsize=1024)(int)
# The cache is bounded, because corr can write only some 40,000 different actions.
_parse_action: Final = cache(parse_action)


class _ActionsCache(dict[str, tuple[Action, ...]]):
    """Maps the text of a turn's actions to those actions, parsing it on a miss.

    Only turns of one action are stored, because there are too many longer ones.
    """

    def __missing__(self, text: str) -> tuple[Action, ...]:
        if "," in text:
            return tuple(map(_parse_action, text.split(", ")))
        return self.setdefault(text, (_parse_action(text),))


_look_up_actions: Final = _ActionsCache({"pass": ()}).__getitem__
