"""Parses a message within limits, so that a refusal takes little time and memory."""

from collections.abc import Iterable, Iterator
from email.message import Message
from email.parser import BytesFeedParser
from itertools import count
from typing import Final

from corr.mail.transport.mailbox import MAX_BYTES

MAX_DEPTH: Final = 32
MAX_PARTS: Final = 1_000
MAX_HEADERS: Final = 5_000
MAX_LINES: Final = 500_000
"""More than 25 MiB of base64 has."""
MAX_TEXT: Final = 9 * 1024 * 1024
"""Room for the longest game, and a letter around it."""
MAX_TEXT_LINES: Final = 150_000

_LONGEST_HEADER: Final = 2000
_BLOCK: Final = 1 << 16
_START_OF_PART: Final = 1 << 12
_LARGE: Final = 1 << 20


class LimitError(Exception):
    """The message says which limit."""


class TooLargeError(LimitError):
    """A limit that honest mail about other things can pass."""


def parse_within_limits(data: bytes) -> Message:
    """Raises `LimitError`."""
    if len(data) > _LARGE:
        # The parser holds each line against every open boundary, so the shape is judged first.
        _parse(_starts_of_parts(data))
        if _lines(data) > MAX_LINES:
            raise TooLargeError(f"it has more than {MAX_LINES:,} lines, the limit for one message")
    return _parse(data[start : start + _BLOCK] for start in range(0, len(data), _BLOCK))


def check_size(data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise TooLargeError("it is larger than 25 MiB, the limit for one message")


def check_text(text: bytes, *, is_html: bool = False) -> None:
    if len(text) > MAX_TEXT:
        raise TooLargeError("its text is longer than 9 MiB, the limit for the text of a message")
    if _lines(text) > MAX_TEXT_LINES or (is_html and text.count(b"<") > MAX_TEXT_LINES):
        raise TooLargeError(f"its text has more than {MAX_TEXT_LINES:,} lines or tags, the limit")


def _lines(data: bytes) -> int:
    return max(data.count(b"\n"), data.count(b"\r")) if len(data) > MAX_TEXT_LINES else 0


def _starts_of_parts(data: bytes) -> Iterator[bytes]:
    start = 0
    for _ in range(MAX_TEXT_LINES):
        end = data.find(b"\n--", start) + 1 or len(data)
        yield data[start : min(end, start + _START_OF_PART)].removesuffix(b"\n") + b"\n"
        if (start := end) == len(data):
            return


def _parse(blocks: Iterable[bytes]) -> Message:
    parser = BytesFeedParser(_Part)
    for block in blocks:
        parser.feed(block)
    return parser.close()


class _Part(Message):
    """Stops the parser as soon as a limit is passed."""

    depth = 0
    numbers: Iterator[int] | None = None
    """One count for all the parts of a message."""

    def attach(self, payload: "Message | str") -> None:
        if isinstance(payload, _Part):
            payload.depth = self.depth + 1
            payload.numbers = self.numbers = self.numbers or count(1)
            if payload.depth > MAX_DEPTH:
                raise LimitError(f"its parts are nested more than {MAX_DEPTH} deep, the limit")
            if next(self.numbers) > MAX_PARTS:
                raise TooLargeError(f"it has more than {MAX_PARTS:,} parts, the limit")
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        """The standard parsers take quadratic time over a header, so no long one is kept."""
        if len(self) == MAX_HEADERS:
            raise TooLargeError(f"it has more than {MAX_HEADERS:,} headers, the limit")
        is_at_the_end = name.lower() in ("received", "references")  # the date; the latest id
        super().set_raw(
            name, value[-_LONGEST_HEADER:] if is_at_the_end else value[:_LONGEST_HEADER]
        )
