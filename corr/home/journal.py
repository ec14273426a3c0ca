"""The journal: one SQLite file of what was sent and what arrived. The record stays the truth."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any, Final, NamedTuple

from corr.errors import CorrError
from corr.model.fingerprints import last_move_key
from corr.model.game import Game, Player
from corr_pgx.dates import format_time, parse_time
from corr_pgx.model import OTHER_SIDE, Side

FORMAT: Final = 2

# `act` and `state` are from `fingerprints.move_keys`, and `side` is whose copy the row is about.
_SCHEMA: Final = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS mailed_games (
    game TEXT, side TEXT, opponent TEXT, address TEXT, PRIMARY KEY (game, side));
CREATE TABLE IF NOT EXISTS passages (
    game TEXT, side TEXT, act TEXT, at TEXT, PRIMARY KEY (game, side, act));
CREATE TABLE IF NOT EXISTS queue (
    game TEXT, side TEXT, act TEXT, file TEXT, post TEXT, PRIMARY KEY (game, side));
CREATE TABLE IF NOT EXISTS words (
    game TEXT, side TEXT, act TEXT, text TEXT, UNIQUE (game, side, act, text));
CREATE TABLE IF NOT EXISTS mails (digest TEXT PRIMARY KEY, origin TEXT, data BLOB, stage TEXT);
CREATE INDEX IF NOT EXISTS mails_by_stage ON mails (stage);
CREATE TABLE IF NOT EXISTS waiting (
    digest TEXT, game TEXT, side TEXT, state TEXT, PRIMARY KEY (digest, game, side));
CREATE TABLE IF NOT EXISTS bookmarks (mailbox TEXT PRIMARY KEY, bookmark TEXT);
CREATE TABLE IF NOT EXISTS seen (
    mailbox TEXT, name BLOB, PRIMARY KEY (mailbox, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS cues (
    game TEXT, side TEXT, since TEXT, act TEXT, hold TEXT, UNIQUE (game, side, since, act, hold));
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class JournalError(CorrError):
    """The journal cannot be read or written."""


class DamagedJournalError(JournalError):
    """The journal is corrupt, and must be replaced."""

    code = "damaged"


class QueuedMail(NamedTuple):
    """A mail that could not be sent."""

    game: str
    side: Side
    move: str
    file: str
    options: str
    """JSON of the options that it was to be sent with."""


class Trigger(NamedTuple):
    """An incoming turn or message in a game with conditional lines."""

    side: Side
    since: str
    """Our last act before it."""
    move: str
    """The opponent's turn; empty for words alone."""
    hold: str
    """Why a person must look before anything is answered; empty if there is no reason."""


class Journal:
    """An open journal. Every method raises `JournalError`."""

    def __init__(self, path: str) -> None:
        self.path = path
        with suppress(OSError):  # It holds mail, so only its owner may read it.
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        with self._errors():
            self._connection = sqlite3.connect(path, timeout=10, isolation_level=None)
        try:
            ((version,),) = self.run("PRAGMA user_version")
            if version > FORMAT:
                raise JournalError(f"{path} was written by a newer corr: upgrade this one")
            if version < FORMAT:
                with self._errors():
                    self._connection.executescript(_SCHEMA)
        except JournalError:
            self.close()
            raise

    def close(self) -> None:
        """Close the file."""
        self._connection.close()

    def run(self, statement: str, *values: object) -> list[Any]:
        """Run one SQL statement, and return its rows."""
        with self._errors():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Save the changes in a block together, or not at all."""
        self.run("BEGIN IMMEDIATE")
        with self._errors(), self._connection:
            yield

    def check(self) -> None:
        """Find damage that opening did not, and prove that the file can be written."""
        if self.run("PRAGMA quick_check(1)") != [("ok",)]:
            raise DamagedJournalError(f"{self.path} is damaged")
        self.run(f"PRAGMA user_version = {FORMAT}")

    def mark_played_by_mail(self, game: Game, side: Side) -> None:
        """Record that this side plays the game by mail."""
        opponent = game.player(OTHER_SIDE[side])
        row = (game.identity.id, side, opponent.name, opponent.address)
        self.run("REPLACE INTO mailed_games VALUES (?, ?, ?, ?)", *row)

    def mailed_sides(self, game_id: str) -> list[Side]:
        """Return the sides that play a game by mail from this computer."""
        return [
            side for (side,) in self.run("SELECT side FROM mailed_games WHERE game = ?", game_id)
        ]

    def opponents(self) -> list[Player]:
        """Return everybody who was played by mail, the latest last."""
        rows = self.run("SELECT opponent, address FROM mailed_games ORDER BY rowid")
        return [Player(name, address) for name, address in rows]

    def record_delivery(self, game: Game, side: Side, act: str, at: datetime) -> None:
        """Record when our move was first sent, or the opponent's first arrived."""
        row = (game.identity.id, side, act, format_time(at))
        self.run("INSERT OR IGNORE INTO passages VALUES (?, ?, ?, ?)", *row)

    def forget_delivery(self, game: Game, side: Side, act: str) -> None:
        """Mark a move as not delivered, after a bounce."""
        row = (game.identity.id, side, act)
        self.run("DELETE FROM passages WHERE game = ? AND side = ? AND act = ?", *row)

    def delivery_times(self, game: Game, side: Side) -> dict[str, datetime]:
        """Return the delivery time of each move, by its key."""
        rows = self.run(
            "SELECT act, at FROM passages WHERE game = ? AND side = ?", game.identity.id, side
        )
        return {act: time for act, at in rows if (time := parse_time(at))}

    def enqueue(self, queued: QueuedMail) -> None:
        """Queue a mail, in place of any earlier one for that game and side."""
        row = (queued.game, queued.side, queued.move, os.fsencode(queued.file), queued.options)
        self.run("REPLACE INTO queue VALUES (?, ?, ?, ?, ?)", *row)

    def dequeue(self, game_id: str, side: Side) -> None:
        """Remove a game's mail from the queue."""
        self.run("DELETE FROM queue WHERE game = ? AND side = ?", game_id, side)

    def queue(self) -> list[QueuedMail]:
        """Return the queued mails, oldest first."""
        rows = self.run("SELECT game, side, act, file, post FROM queue ORDER BY rowid")
        return [
            QueuedMail(game, side, act, os.fsdecode(file), send_options)
            for game, side, act, file, send_options in rows
        ]

    def save_message(self, game: Game, side: Side, text: str) -> None:
        """Keep what the opponent wrote, until this side's next move."""
        row = (game.identity.id, side, last_move_key(game, side))
        self.run("DELETE FROM words WHERE game = ? AND side = ? AND act != ?", *row)
        self.run("INSERT OR IGNORE INTO words VALUES (?, ?, ?, ?)", *row, text)

    def messages(self, game: Game, side: Side) -> list[str]:
        """Return what the opponent wrote since this side's last move."""
        row = (game.identity.id, side, last_move_key(game, side))
        query = "SELECT text FROM words WHERE game = ? AND side = ? AND act = ? ORDER BY rowid"
        return [text for (text,) in self.run(query, *row)]

    def add_trigger(self, game_id: str, cue: Trigger) -> None:
        """Record a trigger, unless it is known."""
        self.run("INSERT OR IGNORE INTO cues VALUES (?, ?, ?, ?, ?)", game_id, *cue)

    def triggers(self, game_id: str) -> list[Trigger]:
        """Return a game's triggers, oldest first."""
        query = "SELECT side, since, act, hold FROM cues WHERE game = ? ORDER BY rowid"
        return list(map(Trigger._make, self.run(query, game_id)))

    def remove_trigger(self, game_id: str, cue: Trigger) -> None:
        """Remove a trigger that has been used."""
        where = "game = ? AND side = ? AND since = ? AND act = ? AND hold = ?"
        self.run(f"DELETE FROM cues WHERE {where}", game_id, *cue)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            message = f"cannot use the journal {self.path}: {error}"
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise DamagedJournalError(message) from None
            raise JournalError(message) from None
