"""Undoes what mail does to text, which the `email` package leaves to its caller."""

import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from html.parser import HTMLParser
from typing import Final

from corr_pgx.text import collapse_whitespace

PARSER_ERRORS: Final = (ValueError, LookupError, TypeError, AssertionError, RecursionError)
"""The standard parsers raise these for some malformed parameters and markup."""

_QUOTE: Final = re.compile(r"(?:[ \t\xa0]*+>)*+")
_LINE_TAGS: Final = frozenset({"div", "tr", "li", "pre", "h1", "h2", "h3", "h4", "table", "p"})
STRIKETHROUGH_MARK: Final = "~"
"""Stands around what is struck out in HTML, which must not read as part of a turn."""
_STRUCK_TAGS: Final = frozenset({"s", "strike", "del"})
_HIDDEN_TAGS: Final = frozenset({"style", "script", "title"})
# Besides `>`, programs quote with a bar, or with the sender's initials before the `>`.
_ANY_MARKS: Final = re.compile(r"(?:[\s\ufeff]*+(?:[>|\u2502]|[^\W\d]\w{0,15}+>))*+")
_LINKED: Final = r"[^\s<>\"\[\]]{1,254}+"
_LINK: Final = re.compile(rf" ?[<\[](?:mailto:|https?://)({_LINKED})[>\]]( ?)")


def decode_header_text(header: str) -> str:
    """Without the encoding of RFC 2047."""
    if "=?" in header:
        with suppress(HeaderParseError, *PARSER_ERRORS):
            return collapse_whitespace(str(make_header(decode_header(header))))
    return header


def split_lines(text: str) -> list[str]:
    """Lines, less the `>` that an mbox puts before `From `."""
    return [
        line.removeprefix(">") if line.startswith(">From ") else line
        for line in re.split(r"\r\n?|\n", text)
    ]


def quote_depth(line: str) -> int:
    found = _QUOTE.match(line)
    return found[0].count(">") if found else 0


def quote_prefix(line: str) -> str:
    """The quote marks, of any kind, that a line starts with."""
    found = _ANY_MARKS.match(line)
    return found[0] if found else ""


def strip_quote_prefix(line: str) -> str:
    return line[len(quote_prefix(line)) :]


def remove_outlook_links(text: str) -> str:
    """Undo Outlook's links: `a@example.org<mailto:a@example.org>` was `a@example.org`."""

    def without_link(link: re.Match[str]) -> str:
        target = link[1].rstrip("/").lower()
        before = text[max(0, link.start() - len(target) - 1) : link.start()]
        if before.lower().rstrip("/").endswith(target):
            return link[2]
        # Outlook 2007 puts the link first.
        if text[link.end() : link.end() + len(target)].lower() == target:
            return "" if before.endswith(('"', "<")) else " "
        return link[0]

    return _LINK.sub(without_link, text)


def strip_quote_levels(line: str, depth: int) -> str:
    """Take off up to `depth` quote marks. A line that was wrapped in a quote may have fewer."""
    marks = min(depth, quote_depth(line))
    return line.split(">", marks)[-1] if marks else line


def join_flowed_lines(text: str, *, delete_space: bool) -> str:
    """Join the lines of `format=flowed` (RFC 3676): a trailing space is a soft break."""
    paragraphs: list[tuple[int, list[str]]] = []
    flowing = False
    for line in split_lines(text):
        content = line.lstrip(">")
        depth, content = len(line) - len(content), content.removeprefix(" ")
        soft = content.endswith(" ") and content != "-- "
        if not (flowing and paragraphs[-1][0] == depth and content not in ("", "-- ")):
            paragraphs.append((depth, []))
        paragraphs[-1][1].append(content[:-1] if soft and delete_space else content)
        flowing = soft
    return "\n".join("> " * depth + "".join(pieces) for depth, pieces in paragraphs)


def html_to_text(page: str) -> str:
    reader = _HtmlText()
    # Not `close`, which rereads the rest of the page for each tag that was never finished.
    reader.feed(f"{page}<div>")
    return "\n".join(reader.lines)


class _HtmlText(HTMLParser):
    """What a page shows, with a blockquote as `>`."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._line: list[str] = []
        self._depth = 0
        self._struck_by = ""
        self._hidden = self._preformatted = self._spaced = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "p":
            # Outlook makes a paragraph of every line, and sets them without a gap.
            self._spaced = not any("Mso" in (value or "") for _, value in attrs)
        self._meet(tag, opening=True)
        is_struck = tag in _STRUCK_TAGS or any(
            "line-through" in (value or "") for _, value in attrs
        )
        if is_struck and not self._struck_by:
            self._struck_by = tag

    def handle_endtag(self, tag: str) -> None:
        if tag == self._struck_by:
            self._struck_by = ""
        if tag != "br":
            self._meet(tag, opening=False)

    def handle_data(self, data: str) -> None:
        if self._hidden:
            return
        first, *others = (
            data.split("\n") if self._preformatted else [re.sub(r"[ \t\r\n]+", " ", data)]
        )
        self._add(first)
        for line in others:
            self._break(always=True)
            self._add(line)

    def _add(self, text: str) -> None:
        self._line.append(
            f"{STRIKETHROUGH_MARK}{text}{STRIKETHROUGH_MARK}"
            if self._struck_by and text.strip()
            else text
        )

    def _meet(self, tag: str, *, opening: bool) -> None:
        if tag in _HIDDEN_TAGS:
            self._hidden = opening
        elif tag in ("td", "th"):
            self._line.append(" ")
        elif tag in _LINE_TAGS or tag in ("br", "hr", "blockquote"):
            self._break(always=tag == "br")
        if tag == "hr" or (tag == "p" and self._spaced):
            self._break(always=True)
        elif tag == "pre":
            self._preformatted = opening
        elif tag == "blockquote":
            self._depth = max(0, self._depth + (1 if opening else -1))

    def _break(self, *, always: bool = False) -> None:
        line = "".join(self._line).strip(" ")
        if line or always:
            self.lines.append("> " * min(self._depth, 32) + line)
        self._line = []


def choose_body(plain: str, page: str) -> str:
    """A mail's plain text, or its HTML where that has kept line breaks or a crossing out."""
    if not page:
        return plain
    shown = html_to_text(page)
    ours, theirs = (_own_lines(text) for text in (plain, shown))
    is_struck = "".join(theirs).count(STRIKETHROUGH_MARK) > "".join(ours).count(STRIKETHROUGH_MARK)
    return shown if not plain.strip() or is_struck or len(theirs) > len(ours) else plain


def _own_lines(text: str) -> list[str]:
    above = re.split(r"corr\s+game\s", text, maxsplit=1)[0]
    return [line for line in split_lines(above) if line.strip() and not quote_depth(line)]
