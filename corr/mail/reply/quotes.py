"""Parts the sender's own words from the mail of ours that they quote."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import groupby
from typing import Final, NamedTuple

from corr.mail import headers
from corr.mail.mime.text import quote_depth, quote_prefix, split_lines, strip_quote_prefix
from corr.mail.reply import patterns
from corr_pgx import tokens
from corr_pgx.text import collapse_whitespace
from corr_pgx.tokens import KNOWN_TAG

_SURELY_OURS: Final = 16
_MOST_SEARCHES: Final = 2000
_TIME_LEFT: Final = re.compile(r"\b(?:\d+[dhm]|left|ago|overdue|by)\b")
_STRAIGHT_QUOTES: Final = str.maketrans("\u201c\u201d\u201e", '"""')
_RECORD_LINE: Final = re.compile(r'\[%(?:at|end|sig)\b|^\W*\[\w+ ".*"\]\W*$')
_CLOSING_RESULT: Final = re.compile(rf"(?:^[\s>|]*+|[}}\]] ){tokens.RESULT}\s*$")


class LineContext(Enum):
    OWN = auto()
    SIGNATURE = auto()
    IN_QUOTE = auto()
    """Not our text, but inside or below a quote that does not show where it ends."""


class ReplyLine(NamedTuple):
    """One line of their words. An empty one parts two paragraphs."""

    text: str
    context: LineContext = LineContext.OWN


def remove_quote(text: str, ours: Iterable[str], known: Sequence[str]) -> list[ReplyLine]:
    """`ours` is each text that the quoted mail may have had. See `introductions` for `known`."""
    lines = split_lines(re.sub(r"(?<=[^\s>|\ufeff]) *(?=corr game \S+ fingerprint)", "\n", text))
    quote, sent = _Quote(lines, known), _SentText(ours)
    found: list[ReplyLine] = []
    doubtful: list[ReplyLine] = []  # in the quote and not in our mail, but perhaps beside it
    place = LineContext.OWN
    for number, line in enumerate(lines):
        words = collapse_whitespace(line)
        if number in quote.introduced:
            words, place = "", LineContext.OWN
        elif quote.is_marked[number] or number in quote.history:
            content, words, place = (
                collapse_whitespace(strip_quote_prefix(line)),
                "",
                LineContext.OWN,
            )
            is_unknown = not sent.follow(content)
            if is_unknown and quote.is_surely_typed_in(number, content):
                words = content
            elif is_unknown and quote.is_near(number) and number > quote.start:
                doubtful += (ReplyLine(content, LineContext.IN_QUOTE), ReplyLine(""))
        elif words == "--" and number < quote.unmarked_from:
            words, place = "", LineContext.SIGNATURE
        elif words and sent.has(line, may_continue=quote.may_continue(number)):
            words = ""
        elif number >= quote.unmarked_from:
            words, place = words if any(map(str.isalnum, words)) else "", LineContext.IN_QUOTE
        if words or (found and found[-1].text):
            is_wedged = sent.was_rewrapped and quote.is_between_marks(number)
            found.append(
                ReplyLine(
                    words, LineContext.IN_QUOTE if is_wedged or quote.is_marked[number] else place
                )
            )
    return found if any(line.text for line in found) else doubtful


def join_paragraphs(lines: Iterable[ReplyLine]) -> tuple[str, ...]:
    groups = groupby((line.text for line in lines), bool)
    return tuple("\n".join(group) for is_filled, group in groups if is_filled)


class _Quote:
    """Where in a mail the quote is."""

    def __init__(self, lines: Sequence[str], known: Sequence[str]) -> None:
        self._lines = lines
        markers = headers.find_markers(lines)
        tags = (number for number, line in enumerate(lines) if KNOWN_TAG.search(line))
        self.start = markers[0].line if markers else next(tags, len(lines))
        marks = quote_prefix(lines[self.start]).strip() if lines[self.start :] else ""
        self._depth = marks.count(">")
        opening = (">", marks.split()[0]) if marks.strip("\ufeff") else (">",)
        self.is_marked = [line.lstrip(" \t\xa0").startswith(opening) for line in lines]
        starts = {marker.line for marker in markers}
        quoted = [marked or number in starts for number, marked in enumerate(self.is_marked)]
        # Lines of our own mail, such as its deadline, can look like a header block.
        self._ours = range(
            self.start, self._first_result(range(self.start, len(lines)), self.start)
        )
        is_marked_quote = self._is_marked_from(self.start)
        found = [
            one
            for one in find_attributions(lines, quoted, known)
            if one.start not in self._ours and (one.is_sure or not is_marked_quote)
        ]
        self.introduced = {
            line for one in found if one.is_sure for line in range(one.start, one.end)
        }
        unmarked = [one.start for one in found if not self._is_marked_from(one.end)]
        self.unmarked_from = min(
            unmarked + ([] if is_marked_quote else [self.start]), default=len(lines)
        )
        # An introduction may stand inside the quote, too.
        bare = [strip_quote_prefix(line) for line in lines]
        inside = find_attributions(bare, [number in starts for number in range(len(lines))], known)
        later = sorted(
            {one.start for one in (*found, *inside) if one.start not in self._ours} | starts
        )
        self._top = min(later, default=len(lines))
        self._bottom = min((n for n in later if n > self.start), default=len(lines))
        self._has_introduction = self._top < self.start
        self.history = self._history_from(self._bottom)

    def _history_from(self, start: int) -> range:
        """Below the mail that is answered, a quote without marks goes on with the older ones."""
        if start < self.unmarked_from:
            return range(0)
        last = len(self._lines) - 1
        return range(start, self._first_result(range(last, start, -1), last) + 1)

    def _first_result(self, lines: range, otherwise: int) -> int:
        """The first of some lines that could close a record."""
        return next((n for n in lines if _CLOSING_RESULT.search(self._lines[n])), otherwise)

    def _is_marked_from(self, line: int) -> bool:
        filled = (n for n in range(line, len(self._lines)) if self._lines[n].strip())
        return next((self.is_marked[n] for n in filled), False)

    def may_continue(self, line: int) -> bool:
        """Whether a line without marks may be a piece that was wrapped off the quote's last."""
        return line >= self.unmarked_from or (line > 0 and bool(self._lines[line - 1].strip()))

    def is_between_marks(self, line: int) -> bool:
        return line > 0 and self.is_marked[line - 1] and any(self.is_marked[line + 1 : line + 2])

    def is_surely_typed_in(self, line: int, content: str) -> bool:
        """Whether a marked line that is not in our mail is theirs, and not ours from beside it.

        Programs mark an indented line, and put the cursor inside a quote.
        """
        if line in self.history or not self.is_near(line) or _RECORD_LINE.search(content):
            return False
        if line in self._ours or (self._has_introduction and line < self._top):
            return True
        is_below = self._ours.stop <= line < self._bottom or self.start == len(self._lines)
        return is_below and patterns.mentions_move(content)

    def is_near(self, line: int) -> bool:
        """Whether a line is quoted no more deeply than the mail that is answered."""
        return quote_depth(self._lines[line]) <= max(self._depth, 1)


class _SentText:
    """Follows a quote through the text that we sent, whatever was done to its spaces and marks."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._text = "\0".join(map(_letters, texts))
        self._offset: int | None = None
        self._searches = 0
        self.was_rewrapped = False

    def follow(self, line: str) -> bool:
        """Whether a line that is marked as quoted is ours."""
        letters = _letters(line)
        if not letters or self._continues(letters):
            return True
        self._offset = self._find(letters)
        return self._offset is not None and not patterns.is_only_a_move(line)

    def has(self, line: str, *, may_continue: bool) -> bool:
        """Whether a line without marks is ours. A short one is, only if it is what comes next."""
        letters = _letters(strip_quote_prefix(line))
        if not letters:  # such as a piece of the board's frame
            return may_continue and self.was_rewrapped and line.isascii()
        if may_continue and self._continues(letters):
            self.was_rewrapped = True
            return True
        is_long = len(letters) >= _SURELY_OURS and not patterns.is_only_a_move(line)
        if is_long and (offset := self._find(letters)):
            self._offset = offset
            return True
        return bool(_RECORD_LINE.search(line))

    def _continues(self, letters: str) -> bool:
        if self._offset is None:
            return False
        if self._text.startswith(letters, self._offset):
            self._offset += len(letters)
            return True
        # The texts share passages, so the quote may be of another than the one followed so far.
        before = self._text[max(0, self._offset - _SURELY_OURS) : self._offset]
        offset = self._find(before + letters)
        self._offset = offset or self._offset
        return offset is not None

    def _find(self, letters: str) -> int | None:
        """The offset after some letters. A hostile mail cannot make this search for ever."""
        self._searches += 1
        start = self._text.find(letters) if self._searches < _MOST_SEARCHES else -1
        return start + len(letters) if start >= 0 else None


def _letters(text: str) -> str:
    """Quotation marks stay, so that their turn cannot be taken for the example in our mail."""
    text = _TIME_LEFT.sub("", text).casefold().translate(_STRAIGHT_QUOTES)
    return re.sub(r'[^\w"]|_', "", text)


_DATE: Final = re.compile(r"(?<!\d)(?:(?:19|20)\d\d(?!\d)|\d{1,2}[./-]\d{1,2}[./-]\d\d)")
_TIME: Final = re.compile(r"\d[:.h]\d\d(?!\d)")
_ADDRESS: Final = re.compile(r"\w@[\w-]")
_DASHES: Final = r"[-_=\u2014\u2015*]{3,}"
_RULE: Final = re.compile(rf"\s*{_DASHES}(?:[^@:]{{0,60}}?{_DASHES})?\s*")
_FIELD: Final = re.compile(
    r"[\s*|]*(?!(?i:p\.?s|n\.?b)\b)(?P<label>[^\W\d]+(?:[ -][^\W\d]+){0,2})\*?\s?[:\uff1a|]"
)
_LONGEST_LINE: Final = 400
_MOST_HEADER_LINES: Final = 24


class Attribution(NamedTuple):
    start: int
    end: int
    """The line after its last."""
    is_sure: bool = True
    """If not, it could be the sender's own line: it has no address, and no quote right below."""


def starts_quote(lines: Sequence[str], marker: int) -> bool:
    """Whether the mail that starts at a line is marked or introduced as a quote."""
    first = max(0, marker - 2 * _MOST_HEADER_LINES)
    return not lines[marker].lstrip(" \t\xa0\ufeff").startswith("corr") or any(
        find_attributions(lines[first:marker], [False] * (marker - first) + [True], ())
    )


def find_attributions(
    lines: Sequence[str], quoted: Sequence[bool], known: Sequence[str]
) -> Iterator[Attribution]:
    """The introductions among the lines that are not `quoted`, which may name one line more.

    `known` is text of ours that one may repeat: our subject, then the players' names.
    """
    finder, line = _AttributionFinder(lines, quoted, known), 0
    while line < len(lines):
        below_rule = line + 1 if _RULE.fullmatch(lines[line]) and not quoted[line] else line
        end = finder.header_block(line) or finder.attribution(below_rule)
        if end:
            has_address = any(map(_ADDRESS.search, lines[line:end]))
            is_sure = has_address or end > line + 2 or finder.is_above_quote(end)
            yield Attribution(line, end, is_sure)
        line = end or line + 1


class _AttributionFinder(NamedTuple):
    lines: Sequence[str]
    quoted: Sequence[bool]
    known: Sequence[str]

    def header_block(self, start: int) -> int | None:
        """The end of a block of `From:` and its like that starts here, with any rule above it."""
        if not self._may_be_part(start):
            return None
        rule = _RULE.match(self.lines[start])
        rest = self.lines[start][rule.end() :] if rule else ""
        fields, end = [rest] if rest.strip() else [], start + bool(rule)
        gaps: list[bool] = []
        for line in range(end, min(start + _MOST_HEADER_LINES, len(self.lines))):
            if not (text := self.lines[line].strip()):
                continue
            is_wrapped = fields and line == end and self._is_part_of_field(text)
            if not (self._may_be_part(line) and (_FIELD.match(text) or is_wrapped)):
                break
            # A block is double-spaced from its start or not at all, unlike a signature above one.
            gaps += [line > end] if fields else []
            if len(gaps) == 2 and gaps[0] != gaps[1]:
                return None
            fields.append(text)
            end = line + 1
        if not (fields and self._is_first_field(fields[0], is_alone=not (rule or fields[1:]))):
            return None
        is_whole = bool(rule or fields[2:]) and _DATE.search(" ".join(fields))
        return end if is_whole or self.is_above_quote(end) else None

    def _is_first_field(self, text: str, *, is_alone: bool) -> bool:
        """A header's value is a person or a date. A line such as "Sorry: I meant" is their own."""
        field = _FIELD.match(text)
        if field is None or self._is_known(field["label"]):
            return False
        value = text[field.end() :].strip(" *|")
        if _ADDRESS.search(value):
            return bool(re.search(r"[<\[]", value) or len(value.split()) < 4)
        is_date = _DATE.search(value) and _TIME.search(value) and len(value.split()) < 9
        is_name = self._is_known(value) and all(
            word[0].isupper() or not word[0].islower() for word in value.split()
        )
        return bool(is_name or (is_date and not is_alone))

    def _is_part_of_field(self, text: str) -> bool:
        is_recipient = _ADDRESS.search(text) and not text.endswith(":")
        return bool(is_recipient) or any(text in known for known in self.known)

    def attribution(self, start: int) -> int | None:
        """The end of one to three lines such as "On DATE, NAME wrote:" that start here."""
        for end in range(start + 1, start + 4):
            if end > len(self.lines) or not self._may_be_part(end - 1):
                return None
            first, text = self.lines[start].strip(), " ".join(self.lines[start:end]).strip()
            if end > start + 1 and not self._opens(first, " ".join(self.lines[start + 1 : end])):
                return None
            has_address, has_date = _ADDRESS.search(text), _DATE.search(text)
            names_us = has_address or self._is_known(text)
            if text.endswith((":", "\uff1a", "--")):
                if names_us and has_date and (has_address or _TIME.search(text)):
                    return end
                is_short = names_us and len(text.split()) < 5
                if (has_address or has_date or is_short) and self.is_above_quote(end):
                    return end
            elif self.is_above_quote(end) and names_us:
                is_dated = has_date and (has_address or _TIME.search(text))
                return end if is_dated or text.endswith(">") else None
        return None

    def _opens(self, first: str, rest: str) -> bool:
        """Whether a line is the start of an attribution that goes on below, and not their words."""
        is_a_remark = re.search(r"[^\W\d]{3}[.!?]$", first) or _FIELD.match(first)
        if is_a_remark or (_DATE.search(first) and _DATE.search(rest)):
            return False
        is_timed = _TIME.search(first) or _TIME.search(rest)
        has_address = _ADDRESS.search(first) and not _ADDRESS.search(rest)
        return bool(has_address or first.endswith("<") or (_DATE.search(first) and is_timed))

    def _may_be_part(self, line: int) -> bool:
        text = self.lines[line]
        if self.quoted[line] or not text.strip() or len(text) > _LONGEST_LINE:
            return False
        for known in self.known:
            text = text.replace(known, " ")
        return not patterns.mentions_move(text)

    def _is_known(self, text: str) -> bool:
        names = (rf"(?<![a-z]){re.escape(known.casefold())}(?![a-z])" for known in self.known)
        return any(re.search(name, text.casefold()) for name in names)

    def is_above_quote(self, line: int) -> bool:
        last = min(line + _MOST_HEADER_LINES, len(self.lines))
        filled = (below for below in range(line, last) if self.lines[below].strip())
        first = next(filled, last)
        return any(self.quoted[first : first + 1])
