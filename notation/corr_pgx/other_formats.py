"""Recognise files that are not PGX, so that an error can say what they are."""

import re
from typing import Final

from corr_pgx.tokens import GAP, QUOTES, TAG_OPENING

MAIL_MARKER: Final = rf"corr{GAP}game{GAP}([A-Za-z0-9_-]++)[\s>]*fingerprint[\s>]*([0-9a-f]{{16}})"
"""The first line of every mail that corr writes. Its groups are the Id and the fingerprint."""

_SAVE_AS_TEXT: Final = "save it as plain text (UTF-8)"
# The bytes that a file starts with, and what to tell the user about such a file.
_MAGIC_NUMBERS: Final = (
    (b"PK\x03\x04", f"a word processor's file (.docx, .odt) or a zip archive: {_SAVE_AS_TEXT}"),
    (b"\xd0\xcf\x11\xe0", f"a Word file (.doc) or an Outlook message (.msg): {_SAVE_AS_TEXT}"),
    (b"{\\rtf", f"a word processor's rich text (RTF): {_SAVE_AS_TEXT}"),
    (b"%PDF-", "a PDF: copy the record out of it into a text file"),
    (b"\x1f\x8b", "compressed with gzip: unpack it first"),
    ((b"\x89PNG", b"\xff\xd8\xff", b"GIF8"), "a picture, and a record is text"),
    ((b"\xff\xfe\0\0", b"\0\0\xfe\xff"), f"UTF-32 text: {_SAVE_AS_TEXT}"),
    ((b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"), f"a web page or XML: {_SAVE_AS_TEXT}"),
    (b"(;", "an SGF record, which is for Go and other games"),
)
# Four characters in which every second byte is zero, in either byte order.
_UTF16_WITHOUT_BOM: Final = rb"(?:[^\0]\0){4}|(?:\0[^\0]){4}"
_MAIL_HEADER: Final = r"(?im)^(from|to|subject|received|message-id|mime-version|content-type):"
# A line such as `> [Game "`.
_QUOTED_TAG: Final = rf"(?m)^[ \t]*>[> \t]*\[[A-Za-z]+ [{QUOTES}]"

MAIL_FILE_MESSAGE: Final = "this is a saved or quoted mail, not a record: give it to `corr receive`"
CHESS_FILE_MESSAGE: Final = (
    "this is a chess game (PGN): corr reads Phalanx and Egalicon, written in PGX"
)


def describe_other_format(head: bytes) -> str | None:
    """Return an error message if a file's first bytes show another format, and otherwise None."""
    for magic_number, description in _MAGIC_NUMBERS:
        if head.startswith(magic_number):
            return f"this file is not PGX but {description}"
    if re.match(_UTF16_WITHOUT_BOM, head):
        return f"this file seems to be UTF-16 without a byte order mark: {_SAVE_AS_TEXT}"
    return None


def looks_like_mail(text: str) -> bool:
    """Return whether the text is a saved or quoted mail, judging by what precedes its first tag.

    The signs are two different mail headers, corr's `MAIL_MARKER`, or a `>` before the tag.
    """
    if text.startswith("["):
        return False
    first_tag = re.search(TAG_OPENING, text)
    head = text[: first_tag.end()] if first_tag else text
    headers = {name.lower() for name in re.findall(_MAIL_HEADER, head)}
    if len(headers) > 1:
        return True
    return bool(re.search(MAIL_MARKER, head) or re.search(_QUOTED_TAG, head))
