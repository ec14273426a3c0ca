"""The pyparsing elements that PGX needs and pyparsing lacks."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import pyparsing as pp

from corr_pgx import tokens
from corr_pgx.nodes import Lexeme

_Element = TypeVar("_Element", bound=pp.ParserElement)


class Terminal(pp.Token):
    """One match of a pattern, as a `Word` that knows its place.

    It skips PGX's blanks, which are more than pyparsing's, unless it is `adjacent` to the word
    before it.
    """

    def __init__(self, pattern: str, *, adjacent: bool = False) -> None:
        super().__init__()
        self._pattern = f"({pattern})" if adjacent else f"{tokens.GAP}({pattern})"
        self.leave_whitespace()

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        """Compiled on first use, as most commands never meet most words."""
        return re.compile(self._pattern)

    def parseImpl(self, instring: str, loc: int, do_actions: bool = True) -> tuple[int, Any]:  # noqa: N802
        found = self._regex.match(instring, loc)
        if found is None:
            raise pp.ParseException(instring, loc, self.errmsg, self)
        return found.end(), [Lexeme(found[1], found.span(1))]


class FirstOf(pp.MatchFirst):
    """pyparsing's `|`, without keeping the failures for an error message.

    A kept failure is a reference cycle that holds the whole game until the garbage collector
    comes. `opening` is a pattern for the first character, which saves trying each alternative.
    """

    def __init__(self, *alternatives: pp.ParserElement, opening: str = "") -> None:
        super().__init__(alternatives)
        self._can_open = re.compile(tokens.GAP + opening).match

    def parseImpl(self, instring: str, loc: int, do_actions: bool = True) -> tuple[int, Any]:  # noqa: N802
        if self._can_open(instring, loc):
            for alternative in self.exprs:
                try:
                    return alternative._parse(instring, loc, do_actions)
                except pp.ParseException:
                    continue
        raise pp.ParseException(instring, loc, self.errmsg, self)


class Shortcut(pp.Token):
    """`read` gives a node and where it stopped, or None to leave the text to the grammar."""

    def __init__(self, read: Callable[[str, int], tuple[object, int] | None]) -> None:
        super().__init__()
        self._read = read
        self.leave_whitespace()

    def parseImpl(self, instring: str, loc: int, do_actions: bool = True) -> tuple[int, Any]:  # noqa: N802
        if (found := self._read(instring, loc)) is None:
            raise pp.ParseException(instring, loc, self.errmsg, self)
        node, stop = found
        return stop, [node]


def build_with(element: _Element, build: Callable[..., object]) -> _Element:
    """Make `element` give one node, which `build` makes of its parts."""
    element.set_parse_action(lambda _text, _offset, parts: [build(*parts)])
    return element
