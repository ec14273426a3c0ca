"""The pyparsing grammar that defines PGX. It matches `tokens` and builds `nodes`.

The grammar never fails: it reads as far as the text is PGX, and reports where it stopped. So the
turns before a typo can still be replayed, and `syntax_errors` can explain what went wrong.
"""

import re
from functools import cache
from typing import Final

import pyparsing as pp
from pyparsing import Forward, Opt, ZeroOrMore

from corr_pgx import fast_path, nodes, tokens
from corr_pgx.elements import FirstOf, Shortcut, Terminal, build_with

_BLANKS: Final = re.compile(tokens.GAP)


def parse_header(text: str) -> tuple[nodes.Header, int]:
    """Parse a game's title and tags. Return them with the offset of whatever follows."""
    stop, (header,) = _define_header()._parse(text, 0)
    return header, _skip_blanks(text, stop)


def parse_movetext(
    text: str, start: int, *, one_action: bool, shortcut: bool = True
) -> tuple[nodes.Movetext, int]:
    """Parse what follows the tags. Return it with the offset of whatever could not be parsed.

    `one_action` says that each turn is a single action. `shortcut` enables `fast_path`.
    """
    element = _define_movetext(one_action=one_action, shortcut=shortcut)
    # Unlike `parse_string`, `_parse` can start at any offset, and does not expand tabs.
    stop, (movetext,) = element._parse(text, start)
    return movetext, _skip_blanks(text, stop)


def _skip_blanks(text: str, offset: int) -> int:
    blanks = _BLANKS.match(text, offset)
    return blanks.end() if blanks else offset


@cache
def _define_header() -> pp.ParserElement:
    quote = f"[{tokens.QUOTES}]"
    tag = build_with(
        Terminal(r"\[")
        + Terminal(tokens.TAG_NAME, adjacent=True)
        + Terminal(quote).suppress()
        + Terminal(tokens.TAG_VALUE, adjacent=True)
        + Terminal(quote, adjacent=True).suppress()
        + Terminal(r"\]"),
        nodes.build_tag,
    )
    # The title is any text without a bracket that stands before the first tag.
    title = Terminal(rf"[^\[]++(?={tokens.TAG_OPENING})")
    return build_with(Opt(title, None) + ZeroOrMore(tag), nodes.build_header).streamline()


@cache
def _define_movetext(*, one_action: bool, shortcut: bool) -> pp.ParserElement:
    turn = _define_turn(one_action=one_action)
    if shortcut:
        turn = FirstOf(Shortcut(fast_path.match_turns), turn, opening="[0-9A-Za-z]")
    comment = build_with(Terminal(tokens.COMMENT), nodes.build_comment)
    glyph = build_with(Terminal(tokens.GLYPH), nodes.build_glyph)
    result = build_with(Terminal(tokens.RESULT), nodes.build_result)
    preface = _define_comments()
    annotated_turn = Forward()
    # The ) is optional here, so that a missing one can be reported where its variation opens.
    variation = build_with(
        Terminal(r"\(") + preface + ZeroOrMore(annotated_turn) + Opt(Terminal(r"\)")),
        nodes.build_variation,
    )
    note = FirstOf(comment, glyph, variation, opening="[^*)0-9A-Za-z]")
    annotated_turn <<= build_with(turn + ZeroOrMore(note), nodes.build_annotated_turns)
    # Turns may follow a closing `*`, because that is where `echo ... >> game.pgx` puts them.
    movetext = preface + Opt(result) + ZeroOrMore(annotated_turn + Opt(result)) + _define_comments()
    return build_with(movetext, nodes.build_movetext).streamline()


def _define_turn(*, one_action: bool) -> pp.ParserElement:
    action = _define_action()
    comma = Terminal("[,;]")
    # In a one-action game, a second action starts the next turn unless a comma joins the two.
    between = comma if one_action else Opt(comma)
    actions = FirstOf(
        build_with(action + ZeroOrMore(between.suppress() + action), nodes.build_actions),
        build_with(Terminal(tokens.PASS), nodes.build_pass),
    )
    number = build_with(
        Terminal(tokens.DIGITS)
        + Terminal(tokens.NUMBER_MARK, adjacent=True).suppress()
        + Terminal(tokens.MORE_DOTS, adjacent=True),
        nodes.build_number,
    )
    commented_number = build_with(number + _define_comments(), nodes.build_commented_number)
    return build_with(Opt(commented_number, None) + actions + Opt(comma, None), nodes.build_turn)


def _define_action() -> pp.ParserElement:
    point = Terminal(tokens.POINT)
    separator = Terminal(tokens.POINT_SEPARATOR)
    word_end = Terminal(tokens.WORD_END, adjacent=True).suppress()

    step = point + FirstOf(separator + point, Terminal(tokens.POINT, adjacent=True))  # b2-d3, b2d3
    placement = Terminal(tokens.PLACE_VERB) + point + ~(separator + point)  # R c4, but not R c4-d4
    named_move = Terminal(tokens.MOVE_VERB) + step  # P c3-c4
    return FirstOf(
        build_with(step + word_end, nodes.build_bare_move),
        build_with(placement + word_end, nodes.build_placement),
        build_with(named_move + word_end, nodes.build_named_move),
        opening="[A-Za-z]",
    )


def _define_comments() -> pp.ParserElement:
    comment = build_with(Terminal(tokens.COMMENT), nodes.build_comment)
    return build_with(ZeroOrMore(comment), nodes.build_preface)
