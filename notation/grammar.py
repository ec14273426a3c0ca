"""The structure of PGX. The words that it is made of are in `tokens`.

The grammar never fails: it reads as far as the text is PGX, and says where it stopped. So the
turns before a slip can still be replayed, and `slips` can name the cause in a player's words.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, Final

import pyparsing as pp

from notation import items, tokens


class Terminal(pp.Token):
    """One match of a pattern after any blanks, as the item that `build` makes of it."""

    def __init__(self, name: str, pattern: str, build: Callable[[re.Match[str]], object]) -> None:
        super().__init__()
        self._match = re.compile(f"{tokens.GAP}({pattern})").match
        self._build = build
        self.set_name(name)

    def parseImpl(self, instring: str, loc: int, do_actions: bool = True) -> tuple[int, Any]:  # noqa: N802
        found = self._match(instring, loc)
        if found is None:
            raise pp.ParseException(instring, loc, self.errmsg, self)
        return found.end(), [self._build(found)]


class Run(Terminal):
    """One or more matches, as one list: many times faster than an element for each."""

    def parseImpl(self, instring: str, loc: int, do_actions: bool = True) -> tuple[int, Any]:  # noqa: N802
        match, build, run = self._match, self._build, []
        while found := match(instring, loc):
            run.append(build(found))
            loc = found.end()
        if not run:
            raise pp.ParseException(instring, loc, self.errmsg, self)
        return loc, [run]


_TITLE: Final = Terminal("title", rf"[^\[]++(?={tokens.TAG_OPENING})", items.title)
_TAGS: Final = Run("tags", tokens.TAG, items.tag)
_WRITTEN_TURNS: Final = Run("turns", tokens.WRITTEN_TURN, items.turn)
_COMMENTS: Final = Run("comments", tokens.COMMENT, items.comment)
_GLYPHS: Final = Run("annotations", tokens.GLYPH, items.glyph)
_OPEN: Final = Terminal("(", r"\(", items.mark)
_CLOSE: Final = Terminal(")", r"\)", items.mark)
_RESULT: Final = Terminal("result", tokens.RESULT, items.result)
_STOP: Final = Terminal("stop", "", items.mark)

HEADER: Final = (pp.Opt(_TITLE) + pp.Opt(_TAGS) + _STOP).parse_with_tabs()


@cache
def movetext(*, one_action: bool) -> pp.ParserElement:
    """All that follows the tags, for a game whose turns are one action, or several."""
    turns = _WRITTEN_TURNS | Run("turns", tokens.turn(one_action=one_action), items.turn)
    line = pp.Forward()
    # A missing bracket is an error too, but one that is reported where the variation opens.
    variation = _OPEN + pp.Opt(_COMMENTS) + line + pp.Opt(_CLOSE)
    variation.set_parse_action(lambda parts: items.variation(list(parts)))
    played = turns + pp.ZeroOrMore(_COMMENTS | variation | _GLYPHS)
    line <<= pp.ZeroOrMore(played)
    # Turns may follow a closing `*`, as `echo ... >> game.pgx` leaves them.
    appended = pp.ZeroOrMore(played + pp.Opt(_RESULT))
    body = pp.Opt(_COMMENTS) + line + pp.Opt(_RESULT + appended) + _STOP
    return body.streamline().parse_with_tabs()


def parse(element: pp.ParserElement, text: str, start: int = 0) -> tuple[list[Any], int]:
    """The items that `element` reads from `start` on, and the offset at which it stopped."""
    _, (*parts, stop) = element.parseImpl(text, start)
    return parts, stop.span[0]
