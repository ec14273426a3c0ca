"""Read games, public keys, a spreadsheet's CSV, and the files that have a format number."""

import csv
import io
import os
import sys
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any, BinaryIO, Final, NamedTuple, TypeVar

from corr.errors import CorrError, FileError, RefusedError
from corr.storage.paths import STDIN, StrPath, is_record_name, unreadable_error
from corr.verify.checks import verify
from corr.verify.document import Verdict
from corr.verify.tags import parse_public_key
from corr_pgx.decoding import EncodingError, decode_text, decode_with_replacement, is_plain_text
from corr_pgx.reader import parse_tags
from corr_pgx.source import Source
from corr_pgx.splitter import split_games
from corr_pgx.text import collapse_whitespace

_IDENTIFYING_TAGS: Final = ("Id", "Game", "Red", "Blue", "Round")
_MAX_KEY_FILE_BYTES: Final = 1 << 16

# Callers try each, and keep the one that gives their columns. `csv.Sniffer` fails on a title or a
# short row, and splits `Lee, Ann;Ann Park` at its comma.
SEPARATORS: Final = ",;\t|"
_DOS_END_OF_FILE: Final = "\x1a"


class ManyGamesError(RefusedError):
    """A file holds several games, where one was needed."""

    code = "many-games"


# Games


def read_sources(path: StrPath, encoding: str | None = None) -> Iterator[Source]:
    """Yield the text of each game in a file, or in standard input for `-`, as it is read.

    `encoding` is that of the games that are not UTF-8. Raise `FileError` if the file is missing or
    cannot be read.
    """
    try:
        if path == STDIN:
            yield from split_games(sys.stdin.buffer, "<stdin>", encoding)
        else:
            with open(path, "rb") as stream:
                yield from split_games(stream, os.fspath(path), encoding)
    except FileNotFoundError:
        raise FileError(f"there is no file {path}", code="no-file", path=path) from None
    except OSError as error:
        raise unreadable_error(path, error) from None


def load_game(
    path: StrPath, now: datetime, index: int | None = None, *, newest_only: bool = True
) -> Verdict:
    """Read and verify a file's only game, or game number `index`, counted from 1.

    Raise `InvalidError` if the game is invalid. Raise `RefusedError` if there is no such game, or
    if there are several and no `index`. `newest_only` is passed on to `verify`.
    """
    verdict = load_game_even_if_invalid(path, now, index, newest_only=newest_only)
    verdict.require_game()
    return verdict


def load_game_even_if_invalid(
    path: StrPath, now: datetime, index: int | None, *, newest_only: bool = True
) -> Verdict:
    if index is None:
        sources = list(islice(read_sources(path), 2))
    else:
        sources = list(islice(read_sources(path), index - 1, index))
    if not sources:
        wanted = f"game number {index}" if index else "game"
        raise RefusedError(f"{path} holds no {wanted}")
    verdict = verify(sources[0], now, newest_only=newest_only)
    if len(sources) > 1:
        verdict.require_game()  # Its own error says more.
        raise ManyGamesError(f"{path} holds more than one game")
    return verdict


def require_no_game_lost(path: str, replacement: BinaryIO) -> None:
    """Raise `RefusedError` if `path` is a record file with a game that `replacement` lacks.

    This lets a new export replace an older one, but never an unrelated game.
    """
    if not is_record_name(path) or not os.path.isfile(path):
        return
    kept = {_identify_game(source) for source in split_games(replacement, path)}
    if any(_identify_game(source) not in kept for source in read_sources(path)):
        raise RefusedError(
            f"{path} holds a game that would be lost: delete it first, or choose another name"
        )


def _identify_game(source: Source) -> tuple[str, ...]:
    tags = parse_tags(source)
    return tuple(tags.get(name, "").lower() for name in _IDENTIFYING_TAGS)


# Other files


def read_bytes(path: StrPath, limit: int = -1) -> bytes:
    """Raise `FileError` if the file cannot be read."""
    try:
        with open(path, "rb") as stream:
            return stream.read(limit)
    except OSError as error:
        raise unreadable_error(path, error) from None


def read_public_key(path: StrPath) -> str:
    """Raise `FileError` if unreadable, and `RefusedError` for a private SSH key or no key."""
    text = decode_with_replacement(read_bytes(path, _MAX_KEY_FILE_BYTES))
    if "PRIVATE KEY" in text:
        raise RefusedError(
            f"{path} is a private key, which stays with its owner: give the .pub file"
        )
    try:
        return parse_public_key(text)
    except ValueError as error:
        raise RefusedError(f"{path} holds no key: {error}") from None


# Spreadsheets


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_sheet(path: str, encoding: str | None) -> str:
    """Read a file's text, which is UTF-8 unless it has a byte order mark or an `encoding`.

    Raise `FileError` if it cannot be read, and `RefusedError` if it is not text.
    """
    data = read_bytes(path)
    if not is_plain_text(data):
        raise RefusedError(f"{path} is not plain text: save the sheet as CSV (UTF-8)")
    try:
        return decode_text(data, encoding or "utf-8").rstrip(_DOS_END_OF_FILE)
    except EncodingError as error:
        raise RefusedError(f"{path}: {error}", code="sheet-encoding") from None


def split_rows(path: str, text: str, separator: str) -> list[Row]:
    """Split CSV text into rows of tidied cells. Raise `RefusedError` if it is malformed."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        return [Row(reader.line_num, list(map(collapse_whitespace, cells))) for cells in reader]
    except csv.Error as error:
        raise RefusedError(f"{path}:{reader.line_num}: {error}") from None


T = TypeVar("T")

# What a parser, or code that trusts the shape of its result, raises for a damaged file.
DAMAGE: Final = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


def load_versioned(
    path: str,
    parse: Callable[[bytes], Any],
    build: Callable[[dict[str, Any]], T],
    *,
    newest_format: int,
    error_class: type[CorrError],
    describe_damage: Callable[[Exception], str],
) -> T:
    """Read a file, check its `format` key, and return what `build` makes of its contents.

    Raise `error_class` if the file is damaged or from a newer corr, and `FileError` if it cannot
    be read. `build` need not check the shape of its input.
    """
    try:
        stored = parse(read_bytes(path))
        if stored["format"] > newest_format:
            raise error_class(f"{path} is in a newer format than this corr reads: upgrade corr")
        return build(stored)
    except DAMAGE as error:
        raise error_class(describe_damage(error)) from None
