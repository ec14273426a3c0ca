"""Turn the bytes of a body, an attachment or a header into text, by their declared charset.

A label means what it means to a browser, because mail programs use labels in the same loose way:
`shift_jis` is Windows code page 932, for example, and `iso-8859-1` is Windows-1252.
"""

import codecs
import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from typing import Final

import webencodings

from corr_pgx.decoding import decode_with_replacement
from corr_pgx.text import collapse_whitespace

# Programs give these labels by default, to bytes that they have not looked at.
_DEFAULT_LABELS: Final = ("", "us-ascii", "ascii", "ansi_x3.4-1968", "utf-8", "utf8")
# The Python codec that covers what is sent under a name, where `webencodings` picks a narrower one.
_WIDER_CODECS: Final = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}
# What `webencodings` gives for charsets that browsers refuse, such as ISO-2022-KR.
_REFUSED_BY_BROWSERS: Final = "replacement"

_ENCODED_WORD: Final = r"=\?[^?\s]++\?[BbQq]\?[^?]*+\?="
# Adjacent words are decoded together, since a character may be split between two of them.
_ENCODED_WORDS: Final = re.compile(rf"{_ENCODED_WORD}(?> ?{_ENCODED_WORD})*+")


def is_default_charset(label: str) -> bool:
    """Return whether text with this label is decoded in the same way as a game file."""
    return label in _DEFAULT_LABELS


def is_windows_1252(label: str) -> bool:
    """Return whether a label means Windows-1252, as `iso-8859-1` does."""
    return bool(webencodings.LABELS.get(label) == "windows-1252")


def decode_bytes(data: bytes, label: str) -> str:
    """Decode bytes by a charset's label, in lower case. A byte order mark overrides the label.

    Bytes that do not fit the charset become U+FFFD. With an unknown or a default label, the data is
    decoded like a game file.
    """
    if not is_default_charset(label):
        with suppress(LookupError, ValueError):
            text = _decode_by_label(data, label)
            text.encode()  # Raises if the codec produced lone surrogates.
            return text
    return data.decode() if data.isascii() else decode_with_replacement(data)


def _decode_by_label(data: bytes, label: str) -> str:
    encoding = webencodings.lookup(label)
    if encoding is None or encoding.name == _REFUSED_BY_BROWSERS:
        return data.decode(label, "replace")
    if encoding.name in _WIDER_CODECS:
        encoding = webencodings.Encoding(encoding.name, codecs.lookup(_WIDER_CODECS[encoding.name]))
    text, _ = webencodings.decode(data, encoding)
    return str(text)


def decode_raw_header(value: str) -> str:
    """Return a header as one line, given its value as the `email` parser stores it."""
    if not value.isascii():
        value = decode_with_replacement(value.encode(errors="surrogateescape"))
    return " ".join(value.split())


def decode_header_text(header: str) -> str:
    """Decode the encoded words (RFC 2047) in a header. A malformed one is left as it is."""
    if "=?" not in header:
        return header
    return collapse_whitespace(_ENCODED_WORDS.sub(_decode_words, collapse_whitespace(header)))


def _decode_words(words: re.Match[str]) -> str:
    try:
        pieces = decode_header(words[0])
    except (HeaderParseError, ValueError):
        return words[0]
    text = ""
    for data, charset in pieces:
        label, _, _language = (charset or "").partition("*")
        text += decode_bytes(data, label)
    return text


def decode_filename(part: Message) -> str:
    """Return the name of an attachment, or an empty string if it has none."""
    name = part.get_param("filename", header="Content-Disposition") or part.get_param("name")
    if isinstance(name, tuple):
        # RFC 2231. The parser gives each byte as the character with that number.
        charset, _language, characters = name
        return decode_bytes(characters.encode("latin-1", "replace"), (charset or "").lower())
    return decode_header_text(part.get_filename(""))
