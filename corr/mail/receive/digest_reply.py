"""Takes a reply to a cover apart, into a reply of the usual kind for each game."""

import re
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from corr.mail import headers
from corr.mail.compose.wording import CLOSING, END_OF_SECTION, FIXED_TEXT, SECTION
from corr.mail.mime.message import Mail
from corr.mail.mime.text import split_lines, strip_quote_prefix
from corr.mail.reply import patterns
from corr.mail.reply.quotes import starts_quote
from corr_pgx.text import collapse_whitespace

_LABEL: Final = re.compile(
    r"(?i)[\s*_-]*+(?:round|rd\.?) ?([0-9]{1,6})[*_]*+(?:\s*[:.,)=\u2013-]|\s|$)[\s*_]*+"
)
_SECTION: Final = re.compile(SECTION.format("([0-9]{1,6})"))
_END_OF_SECTION: Final = re.compile(END_OF_SECTION.format("[0-9]+"))
_ROW: Final = re.compile(r"[0-9]+ (?:Red|Blue) ")
_END_OF_ROW: Final = re.compile(r"(?:(?:your|their) )?(?:turn, )?(?:due )?[0-9-]+T[0-9:]+Z")
_FIXED: Final = f" {' '.join(FIXED_TEXT)} "


class RoundReply(NamedTuple):
    mail: Mail
    round: int
    """0 for the words that go with no game."""
    is_named: bool = True
    """If not, it is only quoted, though something may be typed into the quote."""


def is_about_digest(mail: Mail) -> bool:
    """Whether a mail is a cover, or quotes or answers one."""
    if mail.bounce or mail.is_automatic:
        return False
    texts = (mail.text, mail.html)
    return headers.has_digest_id(mail.in_reply_to) or any(
        sign in text for text in texts for sign in (headers.DIGEST_OPENING, CLOSING)
    )


def split_round_label(line: str) -> tuple[int, str]:
    """The round that a line names at its start, or else 0, and the rest of it."""
    label = _LABEL.match(line)
    return (int(label[1]), line[label.end() :]) if label else (0, line)


def split_digest_reply(mail: Mail) -> list[RoundReply]:
    """No word of the sender's is left out, and none that names no game goes to one of several."""
    lines = split_lines(mail.text)
    above, sections, below = _layout(lines)
    ids = headers.find_round_ids(mail.references)
    is_reply = bool(mail.in_reply_to) or (
        len(above) < len(lines) and starts_quote(lines, len(above))
    )
    blank = mail._replace(
        subject=headers.remove_digest_subject(mail.subject),
        attachments=tuple(file._replace(data=b"") for file in mail.attachments),
        in_reply_to="",
        references="",
    )
    known = sorted(sections.keys() | ids.keys())
    named = {number for number, _ in _by_round(above) + _by_round(below)} - {0}
    if len(known) == 1 and not named:
        named = {*known}
    pieces = []
    for number in known:
        section, piece = sections.get(number, []), blank._replace(subject="", attachments=())
        if marker := next(iter(headers.find_markers(section)), None):
            ids[number] = headers.thread_id(*marker.reference)
        if number in named:
            piece, section = blank, [*_for(number, above), *section, *_for(number, below)]
        piece = piece._replace(text="\n".join(section), in_reply_to=ids.get(number, "") * is_reply)
        pieces.append(RoundReply(piece, number, number in named))
    if not named or named - set(known):
        own = [line for line in (*above, *below) if split_round_label(line)[0] not in known]
        pieces.append(RoundReply(blank._replace(text="\n".join(own)), 0))
    return pieces


def _layout(lines: Sequence[str]) -> tuple[list[str], dict[int, list[str]], list[str]]:
    """What is above the cover, each game's letter, and all else that the cover did not say."""
    above, sections, below = list[str](), dict[int, list[str]](), list[str]()
    current, is_inside = above, False
    for line in lines:
        words = collapse_whitespace(strip_quote_prefix(line))
        bare = words.strip("*")  # Bold type, as some programs put it into plain text.
        if start := _SECTION.fullmatch(bare):
            current, is_inside = sections.setdefault(int(start[1]), []), True
        elif bare in (headers.DIGEST_OPENING, CLOSING) or _END_OF_SECTION.fullmatch(bare):
            current, is_inside = below, bare != CLOSING
        elif current is not above and current is not below and _is_labelled_answer(line):
            below.append(line)
        elif not (current is below and is_inside and _is_the_covers(words)):
            current.append(line)
    return above, sections, below


def _is_the_covers(words: str) -> bool:
    return (
        f" {words} " in _FIXED
        or not words
        or bool(_ROW.match(words) or _END_OF_ROW.fullmatch(words))
    )


def _is_labelled_answer(line: str) -> bool:
    number, rest = split_round_label(line)
    return bool(number) and patterns.mentions_move(rest)


def _by_round(lines: Sequence[str]) -> list[tuple[int, str]]:
    """Each line with its round. A label that stands alone also takes the next line."""
    found, open_label = [], 0
    for line in lines:
        number, rest = split_round_label(line)
        found.append((number or open_label, rest))
        open_label = 0 if rest.strip() else number or open_label
    return found


def _for(number: int, lines: Sequence[str]) -> Iterator[str]:
    for label, rest in _by_round(lines):
        if label == 0:
            yield rest
        else:
            yield from ("", rest, "") if label == number else ("",)
