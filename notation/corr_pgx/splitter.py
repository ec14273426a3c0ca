"""Cuts a stream of bytes into games, so that each is decoded and parsed alone.

A tag after a game's turns or result starts the next game, and so does a second `Pgx` tag.
No comment or value may hold an unescaped `[Name "`, so the cut needs no parsing, and a broken
game cannot swallow the next one.
"""

import io
import re
from collections.abc import Iterator
from typing import BinaryIO, Final

from corr_pgx import limits, other_formats, tokens
from corr_pgx.decoding import Decoder
from corr_pgx.source import ReadFailure, Source, line_and_column_after

_BLOCK: Final = 1 << 17
_LOOKBACK: Final = 4096

_OPENING: Final = re.compile(rf"\[({tokens.TAG_NAME}){tokens.GAP}[{tokens.QUOTES}]")
_TAG: Final = re.compile(tokens.TAG + tokens.GAP)
# Tags as corr writes them, up to one that could start a game, are passed over in one step.
_PLAIN_TAGS: Final = re.compile(
    tokens.repeat(r'\[\w+ "[^"\\\[\]]*+"\]\s*+(?=\[(?!pgx|game)[a-z]\w* ")'),
    re.ASCII | re.IGNORECASE,
)
_BLANKS: Final = re.compile(tokens.GAP)
_CERTAINLY_PLAY: Final = re.compile(r"[0-9]+\.+ |\*\s")
_SKIPPED_OR_PLAY: Final = (
    r"\[[^\[\]\r\n]*+\]|\{[^{}]*+\}"
    rf"|(?<![A-Za-z0-9])(?P<play>{tokens.ACTION}|{tokens.PASS}|{tokens.RESULT})"
)
_REST_OF_VALUE: Final = rf"[^\]{tokens.QUOTES}\r\n]*+"
_BRACKET_AFTER_RESULT: Final = rf"{tokens.RESULT}{tokens.GAP}(\[)"


def split_games(stream: BinaryIO, file: str) -> Iterator[Source]:
    """The games of a file, one at a time. Joined, their texts are the file's."""
    head = stream.read(_BLOCK)
    decoder = Decoder(head)
    text = decoder.decode(head[len(decoder.bom) :])
    other_format = other_formats.describe_other_format(head) or (
        other_formats.looks_like_mail(text) and other_formats.MAIL_FILE_MESSAGE
    )
    if other_format:
        yield Source("", file, failure=ReadFailure("syntax", other_format))
        return
    index = line = column = 1
    for piece, opens_game in _pieces(text, stream, decoder):
        if opens_game:
            too_big = decoder.byte_length(piece) > limits.MAX_BYTES
            game, codec, flaw = (
                ("", "utf-8", limits.TOO_BIG) if too_big else decoder.resolve_encoding(piece)
            )
            yield Source(game, file, index, line, column, codec, bool(decoder.bom), flaw)
            index += 1
        line, column = line_and_column_after(piece, line, column)


def split_bytes(data: bytes, file: str) -> Iterator[Source]:
    return split_games(io.BytesIO(data), file)


def _pieces(text: str, stream: BinaryIO, decoder: Decoder) -> Iterator[tuple[str, bool]]:
    """Each game's text. A game past the size limit comes in pieces; only the first opens it."""
    cutter, start, opens_game, more = _Cutter(), 0, True, True
    while True:
        end = cutter.find_end(text, start)
        if end is not None:
            end -= text[end - 1] == "\ufeff"  # In joined files, a BOM is the next game's.
            yield text[start:end], opens_game
            cutter, start, opens_game = _Cutter(), end, True
        elif not more:
            if not _BLANKS.fullmatch(text, start):
                yield text[start:], opens_game
            return
        else:
            if len(text) - start > limits.MAX_BYTES + 2 * _LOOKBACK:
                end = len(text) - _LOOKBACK
                end += text[end - 1 : end + 1] == "\r\n"
                yield text[start:end], opens_game
                cutter.skip_to(end - start)
                start, opens_game = end, False
            block = stream.read(min(max(_BLOCK, len(text) - start), 8 * _BLOCK))
            text, start, more = text[start:] + decoder.decode(block), 0, bool(block)


class _Cutter:
    """Looks for the end of one game, and goes on where it stopped when more text has come."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._broken = False
        self._last_tag: int | None = None  # from the start of the game

    def skip_to(self, offset: int) -> None:
        """The text before `offset` is dropped, and the game now starts there."""
        self._broken = True
        last = self._last_tag
        self._last_tag = last - offset if last is not None and last >= offset else None

    def find_end(self, text: str, start: int) -> int | None:
        last = None if self._last_tag is None else start + self._last_tag
        while opening := _next_opening(text, start if last is None else last + 1):
            here, name = opening.start(), opening[1].lower()
            if last is None and not self._broken:
                end = self._end_of_preamble(text, start, here, name)
            else:
                end = self._end_before_tag(text, start if last is None else last, here, name)
            if end is not None:
                return end
            if name in ("pgx", "game"):
                self._names.add(name)
            plain = _PLAIN_TAGS.match(text, here)
            last = plain.end() if plain else here
            self._last_tag = last - start
        return None

    def _end_of_preamble(self, text: str, start: int, here: int, name: str) -> int | None:
        """A game that lost its tags, or was cut off inside its first, is not the next one's."""
        if here == start:
            return None
        preamble = text[start:here]
        cut_off = name == "pgx" and re.fullmatch(r"\s*\[\w*\s*", preamble)
        return here if cut_off or re.search(tokens.NUMBERED_TURN, preamble) else None

    def _end_before_tag(self, text: str, last: int, here: int, name: str) -> int | None:
        tag = _TAG.match(text, last, here)
        if tag is None or tag.end() < here:
            gap = tag.end() if tag else _after_unclosed_tag(text, last, here)
            if _holds_play(text, gap, here):
                return _first_bracket_after_result(text, gap, here)
            self._broken = True
        # After damage, a second Game tag too is a game that was joined to one cut short.
        return here if name in self._names and (name == "pgx" or self._broken) else None


def _next_opening(text: str, position: int) -> re.Match[str] | None:
    while found := _OPENING.search(text, position):
        before = found.start()
        while before and text[before - 1] == "\\":
            before -= 1
        if (found.start() - before) % 2 == 0:
            return found
        position = found.start() + 1
    return None


def _after_unclosed_tag(text: str, start: int, end: int) -> int:
    opening = _OPENING.match(text, start, end)
    value = opening and re.compile(_REST_OF_VALUE).match(text, opening.end(), end)
    return value.end() if value else start


def _holds_play(text: str, start: int, end: int) -> bool:
    if _CERTAINLY_PLAY.match(text, start, end):
        return True
    return any(found["play"] for found in re.compile(_SKIPPED_OR_PLAY).finditer(text, start, end))


def _first_bracket_after_result(text: str, start: int, end: int) -> int:
    """Where the next game starts: at the tag at `end`, or at a mistyped one before it."""
    start = max(start, text.rfind("}", start, end))
    if text.find("[", start, end) < 0 or text.find("{", start, end) >= 0:
        return end
    found = re.compile(_BRACKET_AFTER_RESULT).search(text, start, end)
    return found.start(1) if found else end
