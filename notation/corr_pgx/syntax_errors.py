"""Says why the grammar stopped where it did, and what to type instead."""

import re
import unicodedata
from typing import Final

from corr_pgx import other_formats
from corr_pgx.source import PgxError, Source, StrayTextError, quoted
from corr_pgx.tokens import (
    ACTION,
    BLANK,
    COMMENT,
    DASH,
    GAP,
    NUMBER,
    POINT,
    POINT_SEPARATOR,
    QUOTES,
    RESULT,
    TAG,
    TAG_NAME,
    TAG_OPENING,
    WORD_END,
    repeat,
)

_CONFLICT_MARKER: Final = r"(?:^|(?<=[\r\n]))(?:<{7,}|>{7,}) [^\r\n]*"
_FROM_TO: Final = f"(?P<a>{POINT})(?:{POINT_SEPARATOR})?(?P<b>{POINT}){WORD_END}"

DRAW_IS_NOT_A_TURN: Final = "a draw is not a turn"
_OFFER_MARK: Final = "a draw is offered with the comment {[%draw]}, after the turn"
_STRAY_BRACKET: Final = "a variation stands after the turn that it replaces"
_NO_TAG: Final = 'this is not a tag, which looks like [Red "Ann"]'
_SEMICOLON: Final = (
    "PGN's ; comment is not read here, since mail joins lines: put the words in {braces}"
)
_NO_ACTION: Final = "this is not an action, which looks like R c4, b2-d3 or P c3-c4"
_POINT_ALONE: Final = (
    "a point alone is no action: type R {a} to reinforce there, or FROM-{a} to move there"
)
_R_FOR_RED: Final = "R stands for reinforce, not for Red, so both sides use it: type R {a}"
_ROGUE_MOVES: Final = "O only brings the Rogue from the reserve; to move it, type {a}-{b}"
_SPACE_IN_POINT: Final = "a point has no space in it, visible or not: type {verb} {a}{b}"
_NO_PIECE: Final = "a move names no piece or side: type {a}-{b}"
_NO_MOVE: Final = "this is not a move, which looks like b2-b3, b2xc3 or T b2-c3"
# A game whose turns are one action has no reserve, and no push.
_FOR_ONE_ACTION: Final = {
    _NO_ACTION: _NO_MOVE,
    _POINT_ALONE: "a point alone is no move: type FROM-{a}, with the point that the piece leaves",
    _R_FOR_RED: _NO_MOVE,
    _ROGUE_MOVES: _NO_PIECE,
    _SPACE_IN_POINT: _NO_MOVE,
}
FORFEIT_SIGNS: Final = rf"(?:\+|{DASH})(?:[/:]|{DASH})?(?:\+|{DASH})|(?i:[01]f?{DASH}[01]{GAP}ff?)"
FORFEIT_ADVICE: Final = 'a forfeit is 1-0, 0-1 or 0-0, with the tag [Termination "forfeit"]'

# The first pattern that matches where the grammar stopped gives the message.
_SLIPS: Final = (
    (
        r"\{",
        "this comment is never closed: end it with }}, and inside it write {{ as \\{{ and [ as \\[",
    ),
    (r"\}", "this }} closes no comment: to have one in a comment, write \\}}"),
    (r"\)", "this ) closes no variation"),
    (r"\(", _STRAY_BRACKET),
    (
        r"(?<![^\r\n])%",
        "PGN's % line is not read here, since mail joins lines: put the words in {{braces}}",
    ),
    (
        rf"(?:{DASH}{{2}}|Z0|0000|@@@@|(?i:null))(?![-+A-Za-z0-9])",
        "PGN's null move is written pass, where the rules allow one",
    ),
    (FORFEIT_SIGNS, FORFEIT_ADVICE),
    (r"\+\+?|#", "there is no mark for a check or a win: leave it out"),
    (rf"[Oo0]{DASH}[Oo](?:{DASH}[Oo])?{WORD_END}", "there is no castling in this game"),
    (rf"(?:\.{{2,3}}|\u2026)(?={GAP}{ACTION})", "Blue's turn needs its number before the dots"),
    (rf"(?={TAG}){TAG_OPENING}", "tags go before the first turn, with only spaces between them"),
    (TAG_OPENING, 'this tag is never closed: end it with "]'),
    (r"\[%[a-z]+", "a command goes inside a comment's braces, such as {{[%draw]}}"),
    (
        rf"\[(?P<a>{TAG_NAME})[ :=\t]+['\u2018\u2019]?(?P<b>[^\]\[{QUOTES}\r\n]{{1,80}}?)"
        rf"['\u2018\u2019{QUOTES}]?\]",
        'a tag\'s value needs double quotes: type [{a} "{b}"]',
    ),
    (rf"\[{BLANK}+(?P<a>{TAG_NAME})", "a tag's name follows its bracket with no space: type [{a}"),
    (r"\[", _NO_TAG),
    (r">", other_formats.MAIL_FILE_MESSAGE),
    (rf"(?i:b){GAP}(?P<a>{POINT})(?!{POINT_SEPARATOR}{POINT}){WORD_END}", _R_FOR_RED),
    (rf"(?i:o){GAP}{_FROM_TO}", _ROGUE_MOVES),
    (rf"(?i:[rbdsknq]){GAP}{_FROM_TO}", _NO_PIECE),
    (
        rf"(?P<verb>(?i:push|top|move|[ptm]){BLANK}+)?(?P<a>{POINT}){BLANK}+"
        rf"(?P<b>{POINT})(?!{POINT_SEPARATOR}{POINT}){WORD_END}",
        "the two points of a move are joined by a dash: type {verb}{a}-{b}",
    ),
    (rf"(?P<a>{POINT})(?!{POINT_SEPARATOR}){WORD_END}", _POINT_ALONE),
    (
        rf"(?P<verb>(?i:[ro])){GAP}(?P<a>[A-Za-z]){BLANK}+(?P<b>[0-9]{{1,2}}){WORD_END}",
        _SPACE_IN_POINT,
    ),
    (
        rf"(?i:(?:i |red |blue )?resign(?:s|ed)?){WORD_END}",
        "a resignation is not a turn: run `corr resign`, or end the record with 1-0 or 0-1",
    ),
    (
        rf"(?i:(?:offers? |accepts? )?draw){WORD_END}",
        DRAW_IS_NOT_A_TURN,
    ),
    (rf"[0-9]+(?={BLANK}+{ACTION})", "a turn's number ends in a dot for Red, and three for Blue"),
    (r"0+(?P<a>[1-9][0-9]*\.+)", "a turn's number has no leading zero: type {a}"),
    (r"1/2|\u00bd|0\.5|=", "a draw is written 1/2-1/2, and offered with {{[%draw]}}"),
    (r"[!?$]+", "an annotation is one of ! ? !! ?? !? ?! or $n, and follows a whole turn"),
    (r"[,;]", "a comma joins two actions of one turn; annotations and comments follow the last"),
    (
        rf"(?:[A-Za-z]{GAP})?{POINT}[^\s,;{{}}()]{{0,20}}|[RrOoPpTtMm]{WORD_END}"
        rf"|[0-9][a-i]?{POINT_SEPARATOR}{POINT}",
        _NO_ACTION,
    ),
)


def explain_syntax_error(
    source: Source, offset: int, *, one_action: bool = False, after_result: bool = False
) -> PgxError:
    """The error for text at `offset` that is not PGX."""
    text = source.text
    if marker := re.search(_CONFLICT_MARKER, text):
        message = "git left conflict markers here: keep one side's lines, and delete the markers"
        return source.error("syntax", message, marker.span())
    if after_result and re.compile(rf"{COMMENT}|\((?!(?i:ff?|forfeit)\))").match(text, offset):
        message = (
            "a variation, a command, or a comment between turns goes before the closing result"
        )
        return source.error("syntax", message, (offset, offset + 1))
    if (semicolon := _opens_comment(text, offset)) is not None:
        return source.error("syntax", _SEMICOLON, (semicolon, semicolon + 1))
    if offer := re.compile(r"\( ?= ?\)").search(text, max(0, offset - 4), offset + 1):
        return source.error("syntax", _OFFER_MARK, offer.span())
    if after_result and (
        mark := re.compile(rf"\(?(?i:ff?|forfeit|w/?o){WORD_END}").match(text, offset)
    ):
        return source.error("syntax", FORFEIT_ADVICE, mark.span())
    if after_result and (result := re.compile(RESULT).match(text, offset)):
        return source.error("result", "a game has one closing result", result.span())
    if number := re.compile(NUMBER + GAP).match(text, offset):
        comments = re.compile(repeat(COMMENT + GAP)).match(text, number.end())
        offset = comments.end() if comments else number.end()
        if re.compile(rf"\(|{NUMBER}|{RESULT}|\Z").match(text, offset):
            return source.error("syntax", "no turn follows this number", number.span())
    for pattern, advice in _SLIPS:
        if slip := re.compile(pattern).match(text, offset):
            if advice in (_STRAY_BRACKET, _NO_TAG):
                return StrayTextError(source, advice, slip.span())
            parts = {name: part[:80] for name, part in slip.groupdict("").items()}
            advice = _FOR_ONE_ACTION.get(advice, advice) if one_action else advice
            return source.error("syntax", advice.format(**parts), slip.span())
    return _stray_text(source, offset)


def _opens_comment(text: str, offset: int) -> int | None:
    """The semicolon of PGN's that a slip is in. One between two actions is a comma."""
    if text.startswith(";", offset):
        return None if re.compile(f";{GAP}{ACTION}").match(text, offset) else offset
    start = max(0, offset - 200)
    found = re.compile(r";[^;{}\r\n]*\Z").search(text, start, offset)
    if found is None:
        return None
    is_set_apart = text[found.start() - 1].isspace()
    is_prose = re.compile(r"[^\W\d]{2}|[AaI] ").match(text, offset)
    return found.start() if is_set_apart or is_prose else None


def _stray_text(source: Source, offset: int) -> PgxError:
    stray = source.text[offset : offset + 60].split()[0]
    odd = next((char for char in stray if not (char.isascii() and char.isprintable())), None)
    if odd and (len(stray) < 7 or not odd.isalpha()) and not stray.isalpha():
        name = unicodedata.name(odd, "a control character").lower()
        message = f"U+{ord(odd):04X} ({name}) has no meaning here"
    else:
        message = f"{quoted(stray)} is not a turn"
    return StrayTextError(source, message, (offset, offset + len(stray)))
