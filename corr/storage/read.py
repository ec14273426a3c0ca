"""Reads the games of a file."""

import os
import sys
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import BinaryIO

from corr.errors import FileError, RefusedError
from corr.storage.paths import STDIN, StrPath, is_record_name, unreadable_error
from corr.verify.checks import verify
from corr.verify.document import Verdict
from corr.verify.tags import parse_public_key
from corr_pgx.decoding import decode_with_replacement
from corr_pgx.reader import parse_tags
from corr_pgx.source import Source
from corr_pgx.splitter import split_games


def read_sources(path: StrPath) -> Iterator[Source]:
    """The games of one file, streamed."""
    try:
        if path == STDIN:
            yield from split_games(sys.stdin.buffer, "<stdin>")
        else:
            with open(path, "rb") as stream:
                yield from split_games(stream, os.fspath(path))
    except FileNotFoundError:
        raise FileError(f"there is no file {path}", code="no-file", path=path) from None
    except OSError as error:
        raise unreadable_error(path, error) from None


def load_game(
    path: StrPath, now: datetime, index: int | None = None, *, newest_only: bool = True
) -> Verdict:
    """The verdict on a file's only game, or on the one at `index`. The game is valid."""
    verdict, has_more = _verdict_on(path, now, index, newest_only=newest_only)
    verdict.require_game()
    return _alone(verdict, path, has_more=has_more)


def load_game_even_if_invalid(path: StrPath, now: datetime, index: int | None) -> Verdict:
    verdict, has_more = _verdict_on(path, now, index, newest_only=True)
    if has_more:
        verdict.require_game()
    return _alone(verdict, path, has_more=has_more)


def _verdict_on(
    path: StrPath, now: datetime, index: int | None, *, newest_only: bool
) -> tuple[Verdict, bool]:
    if index is None:
        found = list(islice(read_sources(path), 2))
    else:
        found = list(islice(read_sources(path), index - 1, index))
    if not found:
        raise RefusedError(f"{path} holds no game" + (f" number {index}" if index else ""))
    return verify(found[0], now, newest_only=newest_only), len(found) > 1


def _alone(verdict: Verdict, path: StrPath, *, has_more: bool) -> Verdict:
    if has_more:
        raise RefusedError(f"{path} holds more than one game", code="many-games")
    return verdict


def require_no_game_lost(path: str, replacement: BinaryIO) -> None:
    """A record may be replaced only by a text that holds its games too, as a new export does."""
    if not (is_record_name(path) and os.path.isfile(path)):
        return
    kept = set(map(_which_game, split_games(replacement, path)))
    if any(_which_game(source) not in kept for source in read_sources(path)):
        raise RefusedError(
            f"{path} holds a game that would be lost: delete it first, or choose another name"
        )


def _which_game(source: Source) -> tuple[str, ...]:
    tags = parse_tags(source)
    return tuple(tags.get(name, "").lower() for name in ("Id", "Game", "Red", "Blue", "Round"))


def read_public_key(path: StrPath) -> str:
    try:
        with open(path, "rb") as stream:
            text = decode_with_replacement(stream.read(1 << 16))
    except OSError as error:
        raise unreadable_error(path, error) from None
    if "PRIVATE KEY" in text:
        raise RefusedError(
            f"{path} is a private key, which stays with its owner: give the .pub file"
        )
    try:
        return parse_public_key(text)
    except ValueError as error:
        raise RefusedError(f"{path} holds no key: {error}") from None
