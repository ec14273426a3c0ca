"""What was sent and what arrived, and when: one SQLite file. The record stays the truth."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from enum import StrEnum
from typing import Any, Final, NamedTuple

from corr.errors import CorrError
from corr.model.fingerprints import last_move_key, move_keys
from corr.model.game import Game, Player
from corr_pgx.dates import format_time, parse_time
from corr_pgx.model import OTHER_SIDE, Side

FORMAT: Final = 2

# `act` and `state` are from `transcript.act_keys`, and `side` is whose copy the row is about.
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
    """The journal cannot be read or written. Its code is "damaged" if it never will be."""


class QueuedMail(NamedTuple):
    """A mail that could not be sent."""

    game: str
    side: Side
    move: str
    file: str
    options: str
    """JSON of the options that it was to be sent with."""


class Trigger(NamedTuple):
    """Something that `sync` took, in a game with conditional lines."""

    side: Side
    since: str
    """Our last act before it."""
    move: str
    """The opponent's turn; empty for words alone."""
    hold: str
    """Why a person must look before anything is answered; empty if there is no reason."""


class Journal:
    """Every method raises `JournalError`. Outside `transaction`, each change is saved at once."""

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
        self._connection.close()

    def run(self, statement: str, *values: object) -> list[Any]:
        with self._errors():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.run("BEGIN IMMEDIATE")
        with self._errors(), self._connection:
            yield

    def check(self) -> None:
        """Find damage that opening did not, and prove that the file can be written."""
        if self.run("PRAGMA quick_check(1)") != [("ok",)]:
            raise JournalError(f"{self.path} is damaged", code="damaged")
        self.run(f"PRAGMA user_version = {FORMAT}")

    def mark_played_by_mail(self, game: Game, side: Side) -> None:
        """From now on this side plays the game by mail."""
        opponent = game.player(OTHER_SIDE[side])
        row = (game.identity.id, side, opponent.name, opponent.address)
        self.run("REPLACE INTO mailed_games VALUES (?, ?, ?, ?)", *row)

    def mailed_sides(self, game_id: str) -> list[Side]:
        return [
            side for (side,) in self.run("SELECT side FROM mailed_games WHERE game = ?", game_id)
        ]

    def opponents(self) -> list[Player]:
        """The latest last."""
        rows = self.run("SELECT opponent, address FROM mailed_games ORDER BY rowid")
        return [Player(name, address) for name, address in rows]

    def record_delivery(self, game: Game, side: Side, act: str, at: datetime) -> None:
        """When an act of ours was first sent, or one of the opponent's first arrived."""
        row = (game.identity.id, side, act, format_time(at))
        self.run("INSERT OR IGNORE INTO passages VALUES (?, ?, ?, ?)", *row)

    def forget_delivery(self, game: Game, side: Side, act: str) -> None:
        row = (game.identity.id, side, act)
        self.run("DELETE FROM passages WHERE game = ? AND side = ? AND act = ?", *row)

    def delivery_times(self, game: Game, side: Side) -> dict[str, datetime]:
        rows = self.run(
            "SELECT act, at FROM passages WHERE game = ? AND side = ?", game.identity.id, side
        )
        return {act: time for act, at in rows if (time := parse_time(at))}

    def enqueue(self, queued: QueuedMail) -> None:
        row = (queued.game, queued.side, queued.move, os.fsencode(queued.file), queued.options)
        self.run("REPLACE INTO queue VALUES (?, ?, ?, ?, ?)", *row)

    def dequeue(self, game_id: str, side: Side) -> None:
        self.run("DELETE FROM queue WHERE game = ? AND side = ?", game_id, side)

    def queue(self) -> list[QueuedMail]:
        rows = self.run("SELECT game, side, act, file, post FROM queue ORDER BY rowid")
        return [
            QueuedMail(game, side, act, os.fsdecode(file), send_options)
            for game, side, act, file, send_options in rows
        ]

    def save_message(self, game: Game, side: Side, text: str) -> None:
        """Keep what the opponent wrote until this side's next act."""
        row = (game.identity.id, side, last_move_key(game, side))
        self.run("DELETE FROM words WHERE game = ? AND side = ? AND act != ?", *row)
        self.run("INSERT OR IGNORE INTO words VALUES (?, ?, ?, ?)", *row, text)

    def messages(self, game: Game, side: Side) -> list[str]:
        row = (game.identity.id, side, last_move_key(game, side))
        query = "SELECT text FROM words WHERE game = ? AND side = ? AND act = ? ORDER BY rowid"
        return [text for (text,) in self.run(query, *row)]

    def add_trigger(self, game_id: str, cue: Trigger) -> None:
        self.run("INSERT OR IGNORE INTO cues VALUES (?, ?, ?, ?, ?)", game_id, *cue)

    def triggers(self, game_id: str) -> list[Trigger]:
        query = "SELECT side, since, act, hold FROM cues WHERE game = ? ORDER BY rowid"
        return list(map(Trigger._make, self.run(query, game_id)))

    def remove_trigger(self, game_id: str, cue: Trigger) -> None:
        where = "game = ? AND side = ? AND since = ? AND act = ? AND hold = ?"
        self.run(f"DELETE FROM cues WHERE {where}", game_id, *cue)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            code = "damaged" if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) else ""
            raise JournalError(f"cannot use the journal {self.path}: {error}", code=code) from None


class Stage(StrEnum):
    FETCHED = "fetched"
    BEGUN = "begun"
    """Its effect may be saved without having been reported, if `sync` was killed."""
    HANDLED = "handled"


class StoredMail(NamedTuple):
    hash: str
    origin: str
    data: bytes
    stage: Stage


class PendingMail(NamedTuple):
    hash: str
    game: str
    side: Side
    state: str
    """The key of the game's last act when the mail was set aside."""


class MailStore:
    def __init__(self, journal: Journal) -> None:
        self._run = journal.run

    def bookmark(self, mailbox: str) -> str:
        rows = self._run("SELECT bookmark FROM bookmarks WHERE mailbox = ?", mailbox)
        return str(rows[0][0]) if rows else ""

    def set_bookmark(self, mailbox: str, bookmark: str) -> None:
        self._run("REPLACE INTO bookmarks VALUES (?, ?)", mailbox, bookmark)

    def seen(self, mailbox: str) -> set[bytes]:
        """The names of the messages that are read, in a mailbox that has no order."""
        return {name for (name,) in self._run("SELECT name FROM seen WHERE mailbox = ?", mailbox)}

    def mark_seen(self, mailbox: str, name: bytes) -> None:
        self._run("INSERT OR IGNORE INTO seen VALUES (?, ?)", mailbox, name)

    def add(self, digest: str, origin: str, data: bytes) -> None:
        """Keep a message to be handled, unless it is known."""
        self._run(
            "INSERT OR IGNORE INTO mails VALUES (?, ?, ?, ?)", digest, origin, data, Stage.FETCHED
        )

    def unhandled(self) -> list[StoredMail]:
        return self._mails("stage IN (?, ?)", Stage.FETCHED, Stage.BEGUN)

    def mail(self, digest: str) -> StoredMail | None:
        return next(iter(self._mails("digest = ? AND data IS NOT NULL", digest)), None)

    def set_stage(self, digest: str, stage: Stage) -> None:
        self._run("UPDATE mails SET stage = ? WHERE digest = ?", stage, digest)

    def forget_bodies(self) -> None:
        """Of a message that is handled and does not wait, only the digest is kept."""
        self._run(
            "UPDATE mails SET data = NULL WHERE stage = ? AND data IS NOT NULL "
            "AND digest NOT IN (SELECT digest FROM waiting)",
            Stage.HANDLED,
        )

    def add_pending(self, digest: str, game: Game, side: Side) -> None:
        row = (digest, game.identity.id, side, move_keys(game)[-1])
        self._run("REPLACE INTO waiting VALUES (?, ?, ?, ?)", *row)

    def dismiss(self, waiting: PendingMail) -> None:
        row = (waiting.hash, waiting.game, waiting.side, waiting.state)
        self._run(
            "DELETE FROM waiting WHERE digest = ? AND game = ? AND side = ? AND state = ?", *row
        )

    def all_pending(self) -> list[PendingMail]:
        rows = self._run("SELECT digest, game, side, state FROM waiting ORDER BY rowid")
        return list(map(PendingMail._make, rows))

    def pending(self, game: Game, side: Side) -> list[PendingMail]:
        """The mails that wait, and that the game has not moved past."""
        ours = [
            one for one in self.all_pending() if (one.game, one.side) == (game.identity.id, side)
        ]
        return [one for one in ours if one.state == move_keys(game)[-1]]

    def _mails(self, condition: str, *values: object) -> list[StoredMail]:
        query = f"SELECT digest, origin, data, stage FROM mails WHERE {condition} ORDER BY rowid"
        return [
            StoredMail(digest, origin, data, Stage(stage))
            for digest, origin, data, stage in self._run(query, *values)
        ]
