"""The canonical lines that fingerprints and signatures are made from. Part of format 1."""

import hashlib
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Final

from corr.model.game import Game
from corr.model.identity import Identity
from corr_pgx.dates import format_time
from corr_pgx.model import Side

_FINGERPRINT_DIGITS: Final = 16


def fingerprint(game: Game) -> str:
    """A short hash of the identity, the turns and the ending, without stamps or offers."""
    return fingerprints(game)[-1]


def fingerprints(game: Game) -> list[str]:
    """The fingerprint at the start, after each turn, and after an ending off the board."""
    lines = [str(turn) for turn in game.turns]
    if game.ending:
        lines.append(f"end {game.ending.result} {game.ending.kind}")
    return [digest[:_FINGERPRINT_DIGITS] for digest in _digests(game.identity, lines)]


def signed_messages(game: Game) -> list[bytes]:
    """What the signature of each turn, and then of the ending, is made over."""
    return [f"{key}\n".encode() for key in move_keys(game)[1:]]


def move_keys(game: Game) -> list[str]:
    """As `fingerprints`, but whole, and a turn that is played again gets another."""
    lines = [f"{turn}{_stamp(turn.at)}{' draw' if turn.offer else ''}" for turn in game.turns]
    if ending := game.ending:
        lines.append(f"end {ending.result} {ending.kind}{_stamp(ending.at)}")
    return list(_digests(game.identity, lines))


def last_move_key(game: Game, side: Side) -> str:
    """The key of a side's last act; or of the game's start, if it has made none."""
    return move_keys(game)[game.count_moves_through_last_by(side)]


def safe_id(game_id: str) -> str:
    """An Id in a form that is safe in a header or a file's name. corr's own Ids already are."""
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,23}", game_id):
        return game_id
    return hashlib.sha256(game_id.encode()).hexdigest()[:24]


def _stamp(at: datetime | None) -> str:
    return f" @{format_time(at)}" if at else ""


def _digests(identity: Identity, lines: list[str]) -> Iterator[str]:
    head = "".join(f"{name}: {value}\n" for name, value in identity.terms().items() if value)
    running = hashlib.sha256(f"PGX 1\n{head}".encode())
    yield running.hexdigest()
    for line in lines:
        running.update(f"{line}\n".encode())
        yield running.hexdigest()
