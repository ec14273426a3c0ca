"""One game's text, exactly as it was typed, and the problems found in it."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import Final, Literal, NamedTuple

from corr_pgx.model import Span

Severity = Literal["error", "warning"]

LINE_BREAK: Final = re.compile(r"\r\n|\r|\n")
_CONTEXT: Final = 40


class Problem(NamedTuple):
    """A fault or a doubt, and where it starts. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    severity: Severity
    code: str
    message: str
    excerpt: tuple[str, str, str] = ("", "", "")
    """The line, cut short if long: what stands before the culprit, the culprit, and the rest."""

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}"
        return f"{place}: {self.severity}[{self.code}]: {self.message}"


class ReadFailure(NamedTuple):
    """Why a source's text cannot be read as PGX at all."""

    code: str
    message: str
    offset: int = 0


class PgxError(Exception):
    """Stops the work on one game at its first error."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


class StrayTextError(PgxError):
    """Text that is not PGX, and may be meant as a comment. `reason` is without that advice."""

    def __init__(self, source: Source, reason: str, span: Span) -> None:
        super().__init__(
            source.problem("error", "syntax", f"{reason}; words go in {{braces}}", span)
        )
        self.reason = reason


@dataclass(frozen=True)
class Source:
    """The decoded text of one game, and where in its file that text starts."""

    text: str
    file: str = "<text>"
    index: int = 1
    line: int = 1
    column: int = 1
    codec: str = "utf-8"
    bom: bool = False
    failure: ReadFailure | None = None

    @property
    def newline(self) -> str:
        found = LINE_BREAK.search(self.text)
        return found[0] if found else "\n"

    def to_utf8(self) -> bytes:
        """The bytes to save. A UTF-16 file keeps a BOM, for the editor that chose UTF-16."""
        return self.text.encode("utf-8-sig" if self.bom else "utf-8")

    def error(self, code: str, message: str, span: Span) -> PgxError:
        return PgxError(self.problem("error", code, message, span))

    def warning(self, code: str, message: str, span: Span) -> Problem:
        return self.problem("warning", code, message, span)

    def problem(self, severity: Severity, code: str, message: str, span: Span) -> Problem:
        line, column = self._place(span[0])
        return Problem(self.file, line, column, severity, code, message, self._excerpt(*span))

    def offset_of(self, problem: Problem) -> int:
        """Where in the text one of its problems starts."""
        if problem.line == self.line:
            return problem.column - self.column
        breaks = islice(LINE_BREAK.finditer(self.text), problem.line - self.line - 1, None)
        return next(breaks).end() + problem.column - 1

    @cached_property
    def _places(self) -> list[tuple[int, int, int]]:
        """Offsets whose line and column are known, so that no text is counted through twice."""
        return [(0, self.line, self.column)]

    def _place(self, offset: int) -> tuple[int, int]:
        index = bisect_right(self._places, offset, key=itemgetter(0))
        known, line, column = self._places[index - 1]
        line, column = line_and_column_after(self.text[known:offset], line, column)
        self._places.insert(index, (offset, line, column))
        return line, column

    def _excerpt(self, start: int, end: int) -> tuple[str, str, str]:
        before = LINE_BREAK.split(self.text[max(0, start - _CONTEXT - 1) : start])[-1]
        if len(before) > _CONTEXT:
            before = "..." + before[1:]
        rest = LINE_BREAK.split(self.text[start : start + _CONTEXT + 1], maxsplit=1)[0]
        if len(rest) > _CONTEXT:
            rest = rest[:_CONTEXT] + "..."
        return before, rest[: end - start], rest[end - start :]


def line_and_column_after(text: str, line: int, column: int) -> tuple[int, int]:
    """The line and column at the end of a text that starts at these."""
    breaks = text.count("\n")
    if "\r" in text:
        breaks += text.count("\r") - text.count("\r\n")
    if not breaks:
        return line, column + len(text)
    last_line_feed = text.rfind("\n")
    return line + breaks, len(text) - max(last_line_feed, text.rfind("\r", last_line_feed + 1))


def quoted(text: str) -> str:
    """A user's text for a message: in quotes, and cut short if long."""
    return f'"{text}"' if len(text) <= _CONTEXT else f'"{text[:_CONTEXT]}..."'
