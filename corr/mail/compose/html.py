"""The pieces of HTML, and the escaping, that all our mail shares."""

import re
from html import escape
from itertools import pairwise
from typing import Final

from corr_pgx import tokens
from corr_pgx.writer import WIDTH

SMALL_PRINT_STYLE: Final = "font:12px monospace;white-space:pre-wrap;overflow-wrap:anywhere"
_QUOTED_TURN: Final = r'"\w[\w ,-]{0,30}[a-i][1-9]"'


def wrap_html_page(blocks: list[str]) -> str:
    """Return a whole HTML page that holds the given blocks."""
    return "\n".join(
        [
            '<html><head><meta name="viewport" content="width=device-width">',
            '<meta name="color-scheme" content="light dark"></head>',
            '<body><div style="font:15px/1.4 sans-serif;max-width:40em;word-wrap:break-word">',
            *blocks,
            "</div></body></html>\n",
        ]
    )


def break_tag_lookalikes(text: str) -> str:
    """Put a space after each `[` that could be mistaken for the first tag of the record."""
    return re.sub(f"(?={tokens.TAG_OPENING})\\[", "[ ", text)


def escape_html(text: str) -> str:
    """Escape text for HTML, and break up anything in it that looks like a record's tag."""
    return escape(break_tag_lookalikes(text), quote=False)


def keep_moves_together(html: str) -> str:
    """Stop a phone from breaking the line inside a turn that is in quotation marks."""
    return re.sub(_QUOTED_TURN, r'<span style="white-space:nowrap">\g<0></span>', html)


def unwrap_lines(lines: list[str]) -> list[str]:
    """Join the lines that were broken only to fit 72 columns, since a phone wraps them itself."""
    joined = lines[:1]
    for above, line in pairwise(lines):
        first_word = line.split()[0]
        if len(f"{above} {first_word}") > WIDTH:
            joined[-1] += f" {line.strip()}"
        else:
            joined.append(line)
    return joined
