"""Split a reply to a tournament digest into one ordinary reply for each game."""

import re
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from corr.mail import headers
from corr.mail.compose.wording import CLOSING, END_OF_SECTION, FIXED_TEXT, RESULT_SECTION, SECTION
from corr.mail.mime.message import Mail
from corr.mail.mime.text import split_lines, strip_quote_prefix
from corr.mail.reply import patterns
from corr.mail.reply.quotes import starts_quote
from corr_pgx.text import collapse_whitespace

# "Round 2:", "*Round 2*", "Rd 2)" and the like, at the start of a line.
_ROUND_LABEL: Final = re.compile(
    r"(?i)[\s*_-]*+(?:round|rd\.?) ?([0-9]{1,6})[*_]*+(?:\s*[:.,)=\u2013-]|\s|$)[\s*_]*+"
)
_SECTION: Final = re.compile(SECTION.format("([0-9]{1,6})"))
_RESULT_SECTION: Final = re.compile(RESULT_SECTION.format("([0-9]{1,6})"))
_END_OF_SECTION: Final = re.compile(END_OF_SECTION.format("[0-9]+"))
# A row of the digest's table, and the end of one that was wrapped.
_ROW: Final = re.compile(r"[0-9]+ (?:Red|Blue) ")
_END_OF_ROW: Final = re.compile(r"(?:your|their|no|turn|from|you|due|[ ,])*")
# The round in the digest's example, wherever its line is broken.
_EXAMPLE_NUMBER: Final = re.compile(r'(?<="Round )[0-9]+(?=:)|^[0-9]+(?=: YOUR)')
_FIXED_TEXT: Final = f" {' '.join(FIXED_TEXT)} "


class RoundReply(NamedTuple):
    """The part of a reply that is about one round."""

    mail: Mail
    round: int
    """0 for text that belongs to no game."""
    is_named: bool = True
    """If false, the game is only quoted, though something may be typed into the quote."""


class _Layout(NamedTuple):
    above: list[str]
    """The lines above the quoted digest."""
    sections: dict[int, list[str]]
    """The quoted lines of each game, by round."""
    below: list[str]
    """Every other line that the digest did not have."""
    results: dict[int, list[str]]
    """The quoted lines of each finished game, which awaits no answer."""


def is_about_digest(mail: Mail) -> bool:
    """Return whether a message is a digest, or quotes or answers one."""
    if mail.bounce or mail.is_automatic:
        return False
    if headers.has_digest_id(mail.in_reply_to):
        return True
    return any(headers.DIGEST_OPENING in body or CLOSING in body for body in (mail.text, mail.html))


def split_round_label(line: str) -> tuple[int, str]:
    """Return the round that a line starts with (0 if none), and the rest of the line."""
    label = _ROUND_LABEL.match(line)
    if label is None:
        return 0, line
    return int(label[1]), line[label.end() :]


def split_digest_reply(mail: Mail) -> list[RoundReply]:
    """Return a reply for each game in the quoted digest, and one for any text left over.

    None of the sender's text is dropped. Text that names no round goes to a game only if the
    digest had just one.
    """
    lines = split_lines(mail.text)
    above, sections, below, results = _find_layout(lines)
    message_ids = headers.find_round_ids(mail.references)
    is_reply = bool(mail.in_reply_to) or (
        len(above) < len(lines) and starts_quote(lines, len(above))
    )
    template = mail._replace(
        subject=headers.remove_digest_subject(mail.subject),
        attachments=tuple(attachment._replace(data=b"") for attachment in mail.attachments),
        in_reply_to="",
        references="",
    )
    rounds = sorted(sections.keys() | message_ids.keys())
    named = {number for number, _ in _label_lines(above) + _label_lines(below) if number}
    if len(rounds) == 1 and not named:
        named = set(rounds)

    replies = []
    for number in rounds:
        section = sections.get(number, [])
        if markers := headers.find_markers(section):
            message_ids[number] = headers.thread_id(*markers[0].reference)
        if number in named:
            text = [*_lines_for_round(number, above), *section, *_lines_for_round(number, below)]
            part = template._replace(text="\n".join(text))
        else:
            part = template._replace(text="\n".join(section), subject="", attachments=())
        if is_reply:
            part = part._replace(in_reply_to=message_ids.get(number, ""))
        replies.append(RoundReply(part, number, number in named))

    for number, section in results.items():
        part = template._replace(text="\n".join(section), subject="", attachments=())
        replies.append(RoundReply(part, number, is_named=False))

    if not named or named - set(rounds):
        rest = [line for line in above + below if split_round_label(line)[0] not in rounds]
        replies.append(RoundReply(template._replace(text="\n".join(rest)), 0))
    return replies


def _find_layout(lines: Sequence[str]) -> _Layout:
    layout = _Layout([], {}, [], {})
    current = layout.above
    is_inside_digest = False
    for line in lines:
        content = collapse_whitespace(strip_quote_prefix(line))
        heading = content.strip("*")  # Some programs write bold type as *text*.
        is_in_section = current is not layout.above and current is not layout.below
        if start := _SECTION.fullmatch(heading):
            current = layout.sections.setdefault(int(start[1]), [])
            is_inside_digest = True
        elif start := _RESULT_SECTION.fullmatch(heading):
            current = layout.results.setdefault(int(start[1]), [])
            is_inside_digest = True
        elif heading in (headers.DIGEST_OPENING, CLOSING) or _END_OF_SECTION.fullmatch(heading):
            current = layout.below
            is_inside_digest = heading != CLOSING
        elif is_in_section and _is_labelled_move(line):
            layout.below.append(line)
        elif not (current is layout.below and is_inside_digest and _is_digest_text(content)):
            current.append(line)
    return layout


def _is_digest_text(content: str) -> bool:
    with_released_example = _EXAMPLE_NUMBER.sub("2", content)
    if not content or f" {with_released_example} " in _FIXED_TEXT:
        return True
    without_time = patterns.remove_times(content)
    is_end_of_row = without_time != content and _END_OF_ROW.fullmatch(without_time)
    return bool(_ROW.match(content) or is_end_of_row)


def _is_labelled_move(line: str) -> bool:
    number, rest = split_round_label(line)
    return bool(number) and patterns.mentions_move(rest)


def _label_lines(lines: Sequence[str]) -> list[tuple[int, str]]:
    """Pair each line with its round. A label that stands alone also covers the next line."""
    labelled = []
    open_round = 0
    for line in lines:
        number, rest = split_round_label(line)
        number = number or open_round
        labelled.append((number, rest))
        open_round = 0 if rest.strip() else number
    return labelled


def _lines_for_round(wanted: int, lines: Sequence[str]) -> Iterator[str]:
    """Yield the unlabelled lines, and this round's as paragraphs of their own."""
    for number, rest in _label_lines(lines):
        if number == 0:
            yield rest
        elif number == wanted:
            yield from ("", rest, "")
        else:
            yield ""
