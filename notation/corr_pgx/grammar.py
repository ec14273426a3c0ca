"""The definition of PGX. Its words are spelled in `tokens`, and its output is `nodes`.

The grammar never fails: it reads as far as the text is PGX, and says where it stopped. So the
turns before a slip can still be replayed, and `slips` can name the cause in a player's words.
"""

import re
from functools import cache
from typing import Final

import pyparsing as pp
from pyparsing import Forward, Opt, ZeroOrMore

from corr_pgx import fast_path, nodes, tokens
from corr_pgx.elements import FirstOf, Shortcut, Terminal, build_with

_BLANKS: Final = re.compile(tokens.GAP)


@cache
def _header() -> pp.ParserElement:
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
    title = Terminal(rf"[^\[]++(?={tokens.TAG_OPENING})")
    return build_with(Opt(title, None) + ZeroOrMore(tag), nodes.build_header).streamline()


def _comments() -> pp.ParserElement:
    return build_with(
        ZeroOrMore(build_with(Terminal(tokens.COMMENT), nodes.build_comment)), nodes.build_preface
    )


def _turn(*, one_action: bool) -> pp.ParserElement:
    point, joint = Terminal(tokens.POINT), Terminal(tokens.POINT_SEPARATOR)
    step = point + FirstOf(joint + point, Terminal(tokens.POINT, adjacent=True))
    word_end = Terminal(tokens.WORD_END, adjacent=True).suppress()
    action = FirstOf(
        build_with(step + word_end, nodes.build_bare_move),
        build_with(
            Terminal(tokens.PLACE_VERB) + point + ~(joint + point) + word_end, nodes.build_placement
        ),
        build_with(Terminal(tokens.MOVE_VERB) + step + word_end, nodes.build_named_move),
        opening="[A-Za-z]",
    )
    comma = Terminal("[,;]")
    # Where a turn is one action, the next action starts the next turn, unless a comma joins them.
    between = (comma if one_action else Opt(comma)).suppress()
    actions = FirstOf(
        build_with(action + ZeroOrMore(between + action), nodes.build_actions),
        build_with(Terminal(tokens.PASS), nodes.build_pass),
    )
    number = build_with(
        Terminal(tokens.DIGITS)
        + Terminal(tokens.NUMBER_MARK, adjacent=True).suppress()
        + Terminal(tokens.MORE_DOTS, adjacent=True),
        nodes.build_number,
    )
    numbered = build_with(number + _comments(), nodes.build_commented_number)
    return build_with(Opt(numbered, None) + actions + Opt(comma, None), nodes.build_turn)


@cache
def _movetext(*, one_action: bool, shortcut: bool) -> pp.ParserElement:
    turn = _turn(one_action=one_action)
    if shortcut:
        turn = FirstOf(Shortcut(fast_path.match_turns), turn, opening="[0-9A-Za-z]")
    comment = build_with(Terminal(tokens.COMMENT), nodes.build_comment)
    glyph = build_with(Terminal(tokens.GLYPH), nodes.build_glyph)
    result = build_with(Terminal(tokens.RESULT), nodes.build_result)
    preface = _comments()
    played = Forward()
    # A missing ) is an error too, but one that is reported where its variation opens.
    variation = build_with(
        Terminal(r"\(") + preface + ZeroOrMore(played) + Opt(Terminal(r"\)")), nodes.build_variation
    )
    note = FirstOf(comment, glyph, variation, opening="[^*)0-9A-Za-z]")
    played <<= build_with(turn + ZeroOrMore(note), nodes.build_annotated_turns)
    # Turns may follow a closing `*`, as `echo ... >> game.pgx` leaves them.
    whole = preface + Opt(result) + ZeroOrMore(played + Opt(result)) + _comments()
    return build_with(whole, nodes.build_movetext).streamline()


def parse_header(text: str) -> tuple[nodes.Header, int]:
    """A game's title and tags, and the offset of what follows them."""
    stop, (header,) = _header()._parse(text, 0)
    return header, _after_blanks(text, stop)


def parse_movetext(
    text: str, start: int, *, one_action: bool, shortcut: bool = True
) -> tuple[nodes.Movetext, int]:
    """All that follows the tags, and the offset of what was left unread."""
    # Unlike `parse_string`, `_parse` can start anywhere, and leaves tabs as they are.
    stop, (movetext,) = _movetext(one_action=one_action, shortcut=shortcut)._parse(text, start)
    return movetext, _after_blanks(text, stop)


def _after_blanks(text: str, offset: int) -> int:
    blanks = _BLANKS.match(text, offset)
    return blanks.end() if blanks else offset
