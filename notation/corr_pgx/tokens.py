"""The words of PGX, as named pieces of regular expressions.

Every spelling that the reader tolerates is defined here and nowhere else. The text is never
normalised before it is matched, so an offset is always a place in the player's own file.

The grammar is built from the smallest of them. The compound ones, such as `TAG`, `ACTION` and
`turn`, are for code that scans a text without parsing it: the splitter, the limits and the slips.
"""

import re
from typing import Final

from corr_pgx.model import TAG_ORDER


def repeat(pattern: str) -> str:
    """Any number of `pattern`, never given back: matching takes linear time and no stack."""
    # The inner group works around possessive repeats that misplace a failure before Python 3.11.5.
    return f"(?>{pattern})*+"


def ignore_case(alternatives: str) -> str:
    """In any letter case, but no lookalikes from outside ASCII."""
    return f"(?ai:{alternatives})"


# The splitter sees text before its encoding is known. There a Windows-1252 byte is a lone
# surrogate, so the no-break space and the curly quotes are listed in that form too.
BLANK: Final = r"[\s\u200b-\u200f\u2060\ufeff\udca0]"
QUOTES: Final = r'"\u201c-\u201e\udc84\udc93\udc94'
GAP: Final = f"{BLANK}*+"
DASH: Final = r"[-\u2010-\u2015\u2212\ufe58\ufe63\uff0d]"
WORD_END: Final = r"(?![A-Za-z0-9])"

# Tags
TAG_NAME: Final = r"[A-Za-z][A-Za-z0-9_]*+"
_NAME_AND_QUOTE: Final = f"{TAG_NAME}{GAP}[{QUOTES}]"
TAG_OPENING: Final = rf"\[{_NAME_AND_QUOTE}"
_HARMLESS_BRACKET: Final = rf"\[(?!{_NAME_AND_QUOTE})"
TAG_VALUE: Final = repeat(rf"[^{QUOTES}\[\\]++|[{QUOTES}](?!{GAP}\])|\\[\\\[]?|{_HARMLESS_BRACKET}")
TAG: Final = rf"\[({TAG_NAME}){GAP}[{QUOTES}]({TAG_VALUE})[{QUOTES}]{GAP}\]"

# Actions
POINT: Final = r"[A-Za-z][0-9]++"
CAPTURE: Final = r"[xX\u00d7]"
POINT_SEPARATOR: Final = f"{GAP}(?:{DASH}|{CAPTURE}|{ignore_case('to')}){GAP}"
PLACE_VERB: Final = ignore_case("reinforce|reenforce|r|o")
MOVE_VERB: Final = ignore_case("move|push|top|m|p|t")
_STEP: Final = f"{POINT}(?:{POINT_SEPARATOR})?{POINT}"
_NO_STEP: Final = f"(?!{POINT_SEPARATOR}{POINT})"
ACTION: Final = f"(?:{_STEP}|{PLACE_VERB}{GAP}{POINT}{_NO_STEP}|{MOVE_VERB}{GAP}{_STEP}){WORD_END}"
PASS: Final = f"{ignore_case('pass')}{WORD_END}"
COMMA: Final = f"{GAP}[,;]"

# Turn numbers: `1.` or `1)` for Red. Any more dots make it Blue's.
DIGITS: Final = "[1-9][0-9]{0,8}+"
NUMBER_MARK: Final = rf"(?:{GAP}[.)]|(?={GAP}\u2026))"
MORE_DOTS: Final = repeat(rf"{GAP}[.\u2026]")
NUMBER: Final = f"{DIGITS}{NUMBER_MARK}{MORE_DOTS}"
NUMBERED_TURN: Final = f"(?<![0-9]){NUMBER}{GAP}(?:{ACTION}|{PASS})"

# What may follow a turn
GLYPH_BY_SIGN: Final = {
    "=": "$10",
    "+=": "$14",
    "+/=": "$14",
    "=+": "$15",
    "=/+": "$15",
    "+/-": "$16",
    "-/+": "$17",
    "+-": "$18",
    "-+": "$19",
    "\u25a1": "$7",
    "\u221e": "$13",
    "\u2a72": "$14",
    "\u2a71": "$15",
    "\u00b1": "$16",
    "\u2213": "$17",
    "\u2a00": "$22",
    "\u21c6": "$132",
    "\u203c": "!!",
    "\u2047": "??",
    "\u2049": "!?",
    "\u2048": "?!",
}
"""Chess's signs, each with the annotation that PGN gives it. Any dash does for the minus."""
_SYMBOL: Final = f"[{''.join(sign for sign in GLYPH_BY_SIGN if not sign.isascii())}]"
# At the very end, such a sign may as well be a forfeit, a draw or an offer.
_SIGN: Final = rf"(?:\+/?(?:=|{DASH})|(?:=|{DASH})/?\+|=)(?![+=/:A-Za-z0-9]|{DASH}|{GAP}\Z)"
GLYPH: Final = rf"(?:[!?]{{1,2}}+(?![!?])|\$[0-9]++|{_SYMBOL}|{_SIGN})"
COMMENT: Final = r"\{" + repeat(rf"[^{{}}\[\\]++|\\[\\{{}}\[]?|{_HARMLESS_BRACKET}") + r"\}"

_BARE_STAMP: Final = r"\{\[%at [-0-9]{10}T[0-9:]{5}Z\]\}"

_HALF: Final = r"(?:1/2|\u00bd|0[.,]5)"
_VERSUS: Final = f"{GAP}(?:{DASH}|:){GAP}"
RESULT: Final = rf"(?:\*|(?:{_HALF}{_VERSUS}{_HALF}|1{_VERSUS}0|0{_VERSUS}[01]){WORD_END})"


def turn_pattern(*, one_action: bool) -> str:
    """A whole turn, with its stamp if that stands alone."""
    between = COMMA if one_action else f"(?:{COMMA})?"
    actions = ACTION + repeat(f"{between}{GAP}{ACTION}")
    return f"(?:{NUMBER}{GAP})?(?:{actions}|{PASS})(?:{COMMA})?(?:{GAP}{_BARE_STAMP})?"


KNOWN_TAG: Final = re.compile(
    rf"(?<!\\)\[{ignore_case('|'.join(TAG_ORDER))}(?:{BLANK}|>)*+[{QUOTES}]"
)
