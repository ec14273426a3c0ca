"""The grammar's one shortcut, for text exactly as corr writes it.

Most of an archive is in this form, and one pattern reads a run of it many times faster than an
element for each word. It adds nothing to the language: a property test requires the same records
and problems with it and without it.
"""

import re
import sys
from datetime import datetime
from functools import cache
from itertools import accumulate, repeat
from operator import add, sub
from typing import Final

from corr_pgx import nodes, tokens
from corr_pgx.dates import parse_time
from corr_pgx.model import KNOWN_TAGS, Action, Command, Comment, Turn
from corr_pgx.nodes import (
    ACTION_KINDS,
    AnnotatedTurns,
    Header,
    Lexeme,
    Movetext,
    ResultNode,
    Tag,
    Turns,
)
from corr_pgx.text import collapse_whitespace, unescape_tag_value

_VALUE: Final = tokens.repeat(r'[^"\[\]\\]++|\\["\[\]\\]')
_PLAIN_VALUE: Final = r"[!#-Z^-~]++" + tokens.repeat(" [!#-Z^-~]++")  # needs no decoding
_TAG: Final = re.compile(rf'(\[({tokens.TAG_NAME}) "({_PLAIN_VALUE}|({_VALUE}))"\])\s*+')
_NO_MORE_TAGS: Final = re.compile("[0-9*{]")

_ACTION: Final = "(?:[a-i][1-9][-x]|[RO] |[PT] [a-i][1-9][-x])[a-i][1-9]"
_ACTIONS: Final = f"{_ACTION}{tokens.repeat(', ' + _ACTION)}|pass"
_SPACE: Final = r"(?: |\r?\n)"
_BASE64: Final = "[A-Za-z0-9+/=]++"
# Only times that exist. The 29th of February is left to the grammar.
_DAY: Final = "(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8]|(?<!02-)(?:29|30)|(?<!0[2469]-)(?<!11-)31)"
_TIME: Final = f"[1-9][0-9]{{3}}-{_DAY}T(?:[01][0-9]|2[0-3]):[0-5][0-9]Z"
_COMMENT: Final = (
    rf"\{{(?:\[%at ({_TIME})\])?+(?:\}}|"
    rf"({_SPACE}?\[%draw\])?+"
    rf"(?:{_SPACE}?\[%sig ({_BASE64}{tokens.repeat(_SPACE + _BASE64)})\])?+"
    rf"((?:{_SPACE}?\[%computer\])?+[^{{}}\[\\]*+)\}})"
)
# Without a comment, the next line shows that no further action belongs to the turn.
_TURN: Final = (
    rf"({tokens.DIGITS})(\.(?:\.\.)?+) ({_ACTIONS})(?:{_SPACE}{_COMMENT}|(?=\r?\n[0-9*{{]))"
)
# The second choice takes all the rest, so that `findall` skips nothing between two turns.
_TURN_OR_REST: Final = re.compile(rf"(\s*+)({_TURN})|(?s:.++)")
_END_NOTE: Final = r"\{\[%end [^{}\[\\]*+(?:\[%sig [^{}\[\\]*+)?+\}"
_END: Final = re.compile(rf"(?:\s*+({_END_NOTE}))?+\s*+(\*|1-0|0-1|0-0|1/2-1/2)\s*+\Z")

_COMPUTER: Final = (Command("computer"),)
_SIDES: Final = {".": "red", "...": "blue"}
_new: Final = tuple.__new__  # Twice as fast as a named tuple's own constructor.


@cache  # There are only some 40,000 actions that corr can write.
def _action(text: str) -> Action:
    verb, _, points = text.rpartition(" ")
    origin, target = sys.intern(points[:-3]), sys.intern(points[-2:])
    return Action(ACTION_KINDS.get(verb.lower(), "move"), origin, target, "x" in points)


class _Actions(dict[str, tuple[Action, ...]]):
    """A turn's actions by their text. Only turns of one action are few enough to keep."""

    def __missing__(self, text: str) -> tuple[Action, ...]:
        if "," in text:
            return tuple(map(_action, text.split(", ")))
        return self.setdefault(text, (_action(text),))


_actions: Final = _Actions({"pass": ()}).__getitem__


def match_header(text: str) -> tuple[Header, int] | None:
    """Like the others here, gives a node and where it stopped; or None, for the grammar to read."""
    tags, offset = [], 0
    while found := _TAG.match(text, offset):
        _, name, value, is_odd = found.groups()
        name = KNOWN_TAGS.get(name.lower(), name)
        value = unescape_tag_value(value) if is_odd else value
        tags.append(_new(Tag, (name, value, found.span(1), found.span(3))))
        offset = found.end()
    return (Header("", tags), offset) if tags and _NO_MORE_TAGS.match(text, offset) else None


def match_turns(text: str, offset: int) -> tuple[Turns, int] | None:
    """Each field is converted for all the turns at once, which is twice as fast as a loop."""
    rows = _TURN_OR_REST.findall(text, offset)
    if rows and not rows[-1][1]:
        rows.pop()
    if not rows:
        return None
    gaps, wholes, numbers, dots, actions, stamps, offers, signatures, said = zip(*rows, strict=True)
    lengths = list(map(len, wholes))
    ends = list(accumulate(map(add, map(len, gaps), lengths), initial=offset))[1:]
    fields = zip(
        map(int, numbers),
        map(_SIDES.get, dots),
        map(_actions, actions),
        map(datetime.fromisoformat if all(stamps) else parse_time, stamps),
        map(bool, offers),
        map("".join, map(str.split, signatures)) if any(signatures) else signatures,
        repeat(()),
        map(_notes, said) if any(said) else repeat(()),
        zip(map(sub, ends, lengths), ends, strict=True),
        strict=False,
    )
    return Turns(list(map(_new, repeat(Turn), fields))), ends[-1]


def _notes(said: str) -> tuple[Comment, ...]:
    _, mark, words = said.rpartition("[%computer]")
    words = collapse_whitespace(words)
    return (_new(Comment, (words, _COMPUTER if mark else ())),) if words or mark else ()


def match_movetext(text: str, offset: int) -> tuple[Movetext, int] | None:
    run, offset = match_turns(text, offset) or (None, offset)
    if not (run and (end := _END.match(text, offset))):
        return None
    notes = [nodes.build_comment(Lexeme(end[1], end.span(1)))] if end[1] else []
    return Movetext(
        [], [AnnotatedTurns(run.turns, notes, None), ResultNode(end[2], end.span(2))]
    ), end.end()
