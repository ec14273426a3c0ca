"""Read the CSV files that people save from a spreadsheet: rosters and lists of aliases."""

import csv
import io
from typing import Final, NamedTuple

from corr.errors import RefusedError
from corr.storage.paths import unreadable_error
from corr_pgx import other_formats
from corr_pgx.decoding import Decoder
from corr_pgx.source import LINE_BREAK
from corr_pgx.text import collapse_whitespace

SEPARATORS: Final = ",;\t|"
_DOS_END_OF_FILE: Final = "\x1a"


class SheetText(NamedTuple):
    """A file's text, and the codec that it was read with."""

    text: str
    codec: str

    @property
    def is_unicode(self) -> bool:
        """Whether the file is UTF-8 or UTF-16, in which no letter can be mistaken for another."""
        return self.codec.startswith("utf")


class Row(NamedTuple):
    """A row's cells, and its line in the file."""

    line: int
    cells: list[str]


class UnknownEncodingError(RefusedError):
    """A file's bytes do not fit the encoding that it was read with."""


def read_sheet(path: str, codec: str | None = None) -> SheetText:
    """Read a file's text with `codec`, or by default in the same way as a game.

    Raises `FileError` if it cannot be read, and `RefusedError` if it is not text.
    """
    try:
        with open(path, "rb") as stream:
            data = stream.read()
    except OSError as error:
        raise unreadable_error(path, error) from None
    if other_formats.describe_other_format(data):
        raise RefusedError(f"{path} is not plain text: save the sheet as CSV (UTF-8)")
    sheet = _decode_as(path, data, codec) if codec else _decode_like_game(path, data)
    return sheet._replace(text=sheet.text.removeprefix("\ufeff").rstrip(_DOS_END_OF_FILE))


def _decode_as(path: str, data: bytes, codec: str) -> SheetText:
    try:
        return SheetText(data.decode(codec), codec)
    except UnicodeError:
        raise UnknownEncodingError(f"{path} is not in {codec}: save it as UTF-8") from None


def _decode_like_game(path: str, data: bytes) -> SheetText:
    decoder = Decoder(data)
    text, codec, problem = decoder.resolve_encoding(decoder.decode(data) + decoder.decode(b""))
    if problem:
        line = len(LINE_BREAK.findall(text, 0, problem.offset)) + 1
        raise UnknownEncodingError(
            f"{path}:{line}: this text's encoding cannot be told: save it as UTF-8"
        )
    return SheetText(text, codec)


def split_rows(path: str, text: str, separator: str) -> list[Row]:
    """Split CSV text into rows of tidied cells. Raises `RefusedError` if it is malformed."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        return [Row(reader.line_num, list(map(collapse_whitespace, cells))) for cells in reader]
    except csv.Error as error:
        raise RefusedError(f"{path}:{reader.line_num}: {error}") from None
