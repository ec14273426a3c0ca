"""One game's text, exactly as it was typed, and the problems found in it."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import Final, Literal, NamedTuple

from notation.model import Span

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


class Flaw(NamedTuple):
    """Why a source's text cannot be read as PGX at all."""

    code: str
    message: str
    offset: int = 0


class PgxError(Exception):
    """Stops the work on one game at its first error."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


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
    flaw: Flaw | None = None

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
        start, end = span
        row = bisect_right(self._line_starts, start) - 1
        line_start = self._line_starts[row]
        column = start - line_start + (1 if row else self.column)
        excerpt = self._excerpt(line_start, start, end)
        return Problem(self.file, self.line + row, column, severity, code, message, excerpt)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in LINE_BREAK.finditer(self.text))]

    def _excerpt(self, line_start: int, start: int, end: int) -> tuple[str, str, str]:
        before = self.text[max(line_start, start - _CONTEXT) : start]
        if start - line_start > _CONTEXT:
            before = "..." + before
        rest = LINE_BREAK.split(self.text[start : start + _CONTEXT + 1], maxsplit=1)[0]
        if len(rest) > _CONTEXT:
            rest = rest[:_CONTEXT] + "..."
        return before, rest[: end - start], rest[end - start :]


def quoted(text: str) -> str:
    """A user's text for a message: in quotes, and cut short if long."""
    return f'"{text}"' if len(text) <= _CONTEXT else f'"{text[:_CONTEXT]}..."'
