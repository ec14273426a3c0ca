"""Hash a game's identity and moves, for fingerprints, move keys and signatures.

The text that is hashed is part of format 1, so it must never change.
"""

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
    """Return a short hash of the identity, turns and ending, without timestamps or offers."""
    return fingerprints(game)[-1]


def fingerprints(game: Game) -> list[str]:
    """Return the fingerprint at the start, after each turn, and after any ending off the board."""
    if "fingerprints" not in game.hashes:
        lines = _format_turns(game)
        if game.ending:
            lines.append(f"end {game.ending.result} {game.ending.kind}")
        digests = _iter_hashes(game.identity, lines)
        game.hashes["fingerprints"] = [digest[:_FINGERPRINT_DIGITS] for digest in digests]
    return game.hashes["fingerprints"].copy()


def move_keys(game: Game) -> list[str]:
    """Return a key for the start of the game, and one for each move.

    Unlike a fingerprint, a key is a whole hash that covers timestamps and offers too. So a turn
    that is taken back and played again gets a new key.
    """
    if "keys" not in game.hashes:
        lines = [
            f"{text}{_format_timestamp(turn.at)}{' draw' if turn.offer else ''}"
            for text, turn in zip(_format_turns(game), game.turns, strict=True)
        ]
        if ending := game.ending:
            lines.append(f"end {ending.result} {ending.kind}{_format_timestamp(ending.at)}")
        game.hashes["keys"] = list(_iter_hashes(game.identity, lines))
    return game.hashes["keys"].copy()


def last_move_key(game: Game, side: Side) -> str:
    """Return the key of a side's last move, or of the game's start if it has not moved."""
    return move_keys(game)[game.count_moves_through_last_by(side)]


def signed_messages(game: Game) -> list[bytes]:
    """Return the bytes that are signed for each turn, and then for any ending."""
    return [f"{key}\n".encode() for key in move_keys(game)[1:]]


def _format_turns(game: Game) -> list[str]:
    if "turns" not in game.hashes:
        game.hashes["turns"] = [str(turn) for turn in game.turns]
    return game.hashes["turns"].copy()


def _format_timestamp(at: datetime | None) -> str:
    return f" @{format_time(at)}" if at else ""


def _iter_hashes(identity: Identity, lines: list[str]) -> Iterator[str]:
    """Yield the hash of the identity, and then the running hash after each line."""
    header = "".join(f"{name}: {value}\n" for name, value in identity.terms().items() if value)
    running = hashlib.sha256(f"PGX 1\n{header}".encode())
    yield running.hexdigest()
    for line in lines:
        running.update(f"{line}\n".encode())
        yield running.hexdigest()


def hash_parts(*parts: str) -> str:
    """Return a short name for some texts. Such names are stored, so this must never change."""
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:16]


def safe_id(game_id: str) -> str:
    """Return a form of the Id that is safe in a mail header or a file name.

    The Ids that corr makes are safe already, and are returned unchanged.
    """
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,23}", game_id):
        return game_id
    return hashlib.sha256(game_id.encode()).hexdigest()[:24]


def label_of(game: Game) -> str:
    """Return what the journal and the mail know a game by."""
    return safe_id(game.identity.id)
