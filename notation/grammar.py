"""The structure of PGX. The words that it is made of are in `tokens`.

The grammar never fails: it reads as far as the text is PGX, and says where it stopped. So the
turns before a slip can still be replayed, and `slips` can name the cause in a player's words.

There is no `|` between elements here. A failed one keeps its exception in a reference cycle,
and with it the whole game, until the garbage collector comes: that took half of a replay's time.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, Final

import pyparsing as pp

from notation import items, tokens

_Build = Callable[[re.Match[str]], object]


def _after_blanks(pattern: str) -> Callable[[str, int], re.Match[str] | None]:
    return re.compile(f"{tokens.GAP}({pattern})").match


class Terminal(pp.Token):
    """One match of a pattern, as the item that `build` makes of it."""

    def __init__(self, pattern: str, build: _Build) -> None:
        super().__init__()
        self._match, self._build = _after_blanks(pattern), build

    def parseImpl(self, instring: str, loc: int, do_actions: bool = True) -> tuple[int, Any]:  # noqa: N802
        found = self._match(instring, loc)
        if found is None:
            raise pp.ParseException(instring, loc, self.errmsg, self)
        return found.end(), [self._build(found)]


class Run(Terminal):
    """One or more matches, as one list: many times faster than an element for each.

    `usual` is a quicker pattern, tried first, for the commonest of the same texts.
    """

    def __init__(self, pattern: str, build: _Build, usual: str = "") -> None:
        super().__init__(pattern, build)
        self._match_usual = _after_blanks(usual) if usual else None

    def parseImpl(self, instring: str, loc: int, do_actions: bool = True) -> tuple[int, Any]:  # noqa: N802
        usual, match, build, run = self._match_usual, self._match, self._build, []
        while found := (usual and usual(instring, loc)) or match(instring, loc):
            run.append(build(found))
            loc = found.end()
        if not run:
            raise pp.ParseException(instring, loc, self.errmsg, self)
        return loc, [run]


_TITLE: Final = Terminal(rf"[^\[]++(?={tokens.TAG_OPENING})", items.title)
_TAGS: Final = Run(tokens.TAG, items.tag)
_COMMENTS: Final = Run(tokens.COMMENT, items.note)
_NOTES: Final = Run(f"{tokens.COMMENT}|{tokens.GLYPH}", items.note)
_OPEN: Final = Terminal(r"\(", items.mark)
_CLOSE: Final = Terminal(r"\)", items.mark)
_RESULT: Final = Terminal(tokens.RESULT, items.result)
_STOP: Final = Terminal("", items.mark)

HEADER: Final = (pp.Opt(_TITLE) + pp.Opt(_TAGS) + _STOP).streamline()


@cache
def movetext(*, one_action: bool) -> pp.ParserElement:
    """All that follows the tags, for a game whose turns are one action, or several."""
    turns = Run(tokens.turn(one_action=one_action), items.turn, usual=tokens.WRITTEN_TURN)
    line = pp.Forward()
    # A missing bracket is an error too, but one that is reported where the variation opens.
    variation = _OPEN + pp.Opt(_COMMENTS) + line + pp.Opt(_CLOSE)
    variation.set_parse_action(lambda parts: items.variation(list(parts)))
    played = turns + pp.Opt(_NOTES) + pp.ZeroOrMore(variation + pp.Opt(_NOTES))
    line <<= pp.ZeroOrMore(played)
    # Turns may follow a closing `*`, as `echo ... >> game.pgx` leaves them.
    appended = pp.ZeroOrMore(played + pp.Opt(_RESULT))
    return (pp.Opt(_COMMENTS) + line + pp.Opt(_RESULT + appended) + _STOP).streamline()


def parse(element: pp.ParserElement, text: str, start: int = 0) -> tuple[list[Any], int]:
    """The items that `element` reads from `start` on, and the offset at which it stopped."""
    # Unlike `parse_string`, this can start anywhere, and leaves tabs as they are.
    _, (*parts, stop) = element.parseImpl(text, start)
    return parts, stop.span[0]
