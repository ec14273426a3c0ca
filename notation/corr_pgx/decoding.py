"""Bytes to text. A BOM speaks for a whole file; otherwise each game is judged alone."""

import codecs
import re
from typing import Final

from corr_pgx.source import ReadFailure

BOMS: Final = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_UNDECODED: Final = "[\ud800-\udfff]"


class Decoder:
    """Decodes a file block by block. What does not decode becomes lone surrogates."""

    def __init__(self, head: bytes) -> None:
        self.bom = next((bom for bom in BOMS if head.startswith(bom)), b"")
        self.codec = BOMS.get(self.bom, "utf-8")
        self._errors = "surrogateescape" if self.codec == "utf-8" else "surrogatepass"
        self._decoder = codecs.getincrementaldecoder(self.codec)(self._errors)

    def decode(self, block: bytes) -> str:
        """The text of the next block. An empty block is the end of the file."""
        try:
            return self._decoder.decode(block, final=not block)
        except UnicodeDecodeError:  # UTF-16 that ends in half a character
            return "\udc00"

    def byte_length(self, text: str) -> int:
        """How many bytes of the file this text was."""
        if text.isascii() and self.codec == "utf-8":
            return len(text)
        return len(text.encode(self.codec, self._errors))

    def resolve_encoding(self, text: str) -> tuple[str, str, ReadFailure | None]:
        """One game's final text and codec, and why it has none if that is so."""
        undecoded = None if text.isascii() else re.search(_UNDECODED, text)
        if undecoded is None:
            return text, self.codec, None
        if self.codec != "utf-8":
            cause = "this UTF-16 text is damaged here, or goes on in another encoding"
        elif _holds_real_utf8(text):
            cause = "this game is UTF-8, but this character is in another encoding: type it again"
        else:
            try:
                return text.encode("utf-8", self._errors).decode("cp1252"), "cp1252", None
            except UnicodeDecodeError:
                cause = "this text is neither UTF-8 nor Windows-1252: save it as UTF-8"
        return (
            re.sub(_UNDECODED, "\ufffd", text),
            self.codec,
            ReadFailure("syntax", cause, undecoded.start()),
        )


def decode_text(data: bytes) -> tuple[str, ReadFailure | None]:
    """Text of no declared encoding, such as a paste, by the same judgement as a game's."""
    decoder = Decoder(data)
    text, _, flaw = decoder.resolve_encoding(
        decoder.decode(data[len(decoder.bom) :]) + decoder.decode(b"")
    )
    return text, flaw


def decode_with_replacement(data: bytes) -> str:
    """As `decode_whole`, with a replacement character for whatever does not decode."""
    return decode_text(data)[0]


def _holds_real_utf8(text: str) -> bool:
    """Windows-1252 can be valid UTF-8 by chance (a sharp s and a quote), but seldom Western."""
    decoded = re.sub("[\0-\x7f\ud800-\udfff]+", "", text)
    undecoded = len(text) - len(decoded) - len(text.encode("ascii", "ignore"))
    return len(decoded) > undecoded or bool(decoded.encode("cp1252", "ignore"))
