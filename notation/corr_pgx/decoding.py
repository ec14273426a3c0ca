"""Turn the bytes of a file into text.

A byte order mark (BOM) tells UTF-16 from UTF-8 for the whole file. Unless the file is UTF-16, each
game is judged separately: it is UTF-8 if it can be, and otherwise Windows-1252.
"""

import codecs
import re
from typing import Final, NamedTuple

from corr_pgx.source import ReadFailure

_CODEC_BY_BOM: Final = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# A lone surrogate, which stands for bytes that did not decode.
_UNDECODED: Final = "[\ud800-\udfff]"
_ASCII_OR_UNDECODED: Final = "[\0-\x7f\ud800-\udfff]+"


class DecodedText(NamedTuple):
    """The final text of one game, its codec, and the reason if it could not be decoded."""

    text: str
    codec: str
    failure: ReadFailure | None


class Decoder:
    """Decodes a file block by block, given the first bytes of that file.

    Bytes that do not decode become lone surrogates, until `resolve_encoding` deals with them.
    """

    def __init__(self, head: bytes) -> None:
        self.bom = next((bom for bom in _CODEC_BY_BOM if head.startswith(bom)), b"")
        self.codec = _CODEC_BY_BOM.get(self.bom, "utf-8")
        self._errors = "surrogateescape" if self.codec == "utf-8" else "surrogatepass"
        self._decoder = codecs.getincrementaldecoder(self.codec)(self._errors)

    def decode(self, block: bytes) -> str:
        """Decode the next block. An empty block marks the end of the file."""
        try:
            return self._decoder.decode(block, final=not block)
        except UnicodeDecodeError:  # The file is UTF-16, and ends in half a character.
            return "\udc00"

    def byte_length(self, text: str) -> int:
        """Return how many bytes this text took up in the file."""
        if text.isascii() and self.codec == "utf-8":
            return len(text)
        return len(text.encode(self.codec, self._errors))

    def resolve_encoding(self, text: str) -> DecodedText:
        """Settle the encoding of one game's text, falling back to Windows-1252.

        If no encoding fits, the result has a failure, and U+FFFD for each undecoded character.
        """
        undecoded = None if text.isascii() else re.search(_UNDECODED, text)
        if undecoded is None:
            return DecodedText(text, self.codec, None)
        if self.codec != "utf-8":
            cause = "this UTF-16 text is damaged here, or goes on in another encoding"
        elif _is_partly_utf8(text):
            cause = "this game is UTF-8, but this character is in another encoding: type it again"
        else:
            try:
                original_bytes = text.encode("utf-8", self._errors)
                return DecodedText(original_bytes.decode("cp1252"), "cp1252", None)
            except UnicodeDecodeError:
                cause = "this text is neither UTF-8 nor Windows-1252: save it as UTF-8"
        failure = ReadFailure("syntax", cause, undecoded.start())
        return DecodedText(re.sub(_UNDECODED, "\ufffd", text), self.codec, failure)


def _is_partly_utf8(text: str) -> bool:
    """Return whether the non-ASCII characters that did decode were really meant as UTF-8.

    Windows-1252 can be valid UTF-8 by chance, as with a sharp s before a curly quote. But such
    accidents are few, and they seldom decode to a Western character.
    """
    decoded = re.sub(_ASCII_OR_UNDECODED, "", text)
    ascii_count = len(text.encode("ascii", "ignore"))
    undecoded_count = len(text) - len(decoded) - ascii_count
    if len(decoded) > undecoded_count:
        return True
    western_characters = decoded.encode("cp1252", "ignore")
    return bool(western_characters)


def decode_text(data: bytes) -> tuple[str, ReadFailure | None]:
    """Decode bytes with no declared encoding, such as a paste, in the same way as a game.

    Return the text, and the reason if part of it could not be decoded.
    """
    decoder = Decoder(data)
    text = decoder.decode(data[len(decoder.bom) :]) + decoder.decode(b"")
    decoded = decoder.resolve_encoding(text)
    return decoded.text, decoded.failure


def decode_with_replacement(data: bytes) -> str:
    """Decode like `decode_text`, but accept U+FFFD for whatever does not decode."""
    text, _ = decode_text(data)
    return text
