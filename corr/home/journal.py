"""The journal: one SQLite file of what was sent and what arrived. The record stays the truth."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from enum import StrEnum
from typing import Any, Final, NamedTuple

from corr.errors import CorrError
from corr.home.journal_schema import FORMAT, UPGRADES, VALID_ROW, is_queued_options
from corr.model.fingerprints import last_move_key, safe_id
from corr.model.game import Game, Player
from corr.model.players import find_player_without_referee
from corr_pgx.dates import format_time, parse_time
from corr_pgx.model import OTHER_SIDE, Side

# These errors say that the file cannot be used just now. Any other means that it is damaged.
_PASSING_ERRORS: Final = (
    "SQLITE_BUSY",
    "SQLITE_CANTOPEN",
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_LOCKED",
    "SQLITE_NOMEM",
    "SQLITE_PERM",
    "SQLITE_PROTOCOL",
    "SQLITE_READONLY",
)
_SENT_TEXTS_PER_GAME: Final = 10


class JournalError(CorrError):
    """The journal cannot be read or written."""


class DamagedJournalError(JournalError):
    """The journal is corrupt, and must be replaced."""

    code = "damaged"


class Mark(StrEnum):
    """A fact about one move, which the record cannot hold. The values are stored."""

    DISMISSED = "dismissed"
    """The user has rejected a copy that ends with it."""
    ANSWERED = "answered"
    """The opponent has replied to its mail, which therefore arrived."""
    BOUNCED = "bounced"
    """Its mail has bounced. The value is when it was sent."""
    END_UNSEEN = "end-unseen"
    """It ended the game during a `sync`, and `next` has not shown that yet."""
    FINAL_BOARD_DUE = "final-board-due"
    """It ended the game in a plain reply, whose sender has not been mailed the final board."""
    OVERDUE_REPORTED = "overdue-reported"
    """`sync` has said that the answer to it is overdue."""
    REMINDED = "reminded"
    """The opponent was reminded to answer it. The value is when."""
    INVITATION = "invitation"
    """The game came as an invitation that the user has not accepted. This is on the start."""
    DECLINE_SEEN = "decline-seen"
    """The user knows that their invitation was declined, and keeps the game."""
    REFEREE_DATE = "referee-date"
    """The value is the date of the referee's newest mail about the game. This is on the start."""


class MailedGame(NamedTuple):
    """A game that one side plays by mail."""

    game: str
    side: Side
    opponent: str
    address: str


class QueuedMail(NamedTuple):
    """A mail that is still to be sent."""

    game: str
    side: Side
    move: str
    file: str
    options: str
    """The JSON of the options that it is to be sent with."""


class SentText(NamedTuple):
    """The text of a mail that was sent about a game, kept so that a quote of it is recognised."""

    fingerprint: str
    message_id: str
    text: str
    html: str


class Trigger(NamedTuple):
    """An incoming turn or message, in a game with conditional lines."""

    side: Side
    since: str
    """The key of our last move before it."""
    move: str
    """The key of the opponent's turn. Empty for a message without one."""
    hold: str
    """Why the user must look before anything is answered. Empty if there is no reason."""


class Journal:
    """An open journal. Every method raises `JournalError`.

    Its rows are checked when it is opened, so the code that reads them can trust their types.
    Outside `transaction`, each change is saved at once.
    """

    def __init__(self, path: str, list_games: Callable[[], Iterable[MailedGame]] = tuple) -> None:
        """Open or create a journal. A new one starts with the games that `list_games` gives."""
        self.path = path
        with suppress(OSError):  # It holds mail, so only its owner may read it.
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        with self._translate_errors():
            self._connection = sqlite3.connect(path, timeout=10, isolation_level=None)
        self._connection.create_function("safe_id", 1, safe_id)
        self._connection.create_function("is_queued_options", 1, is_queued_options)
        try:
            if self._read_format() < FORMAT:
                self._upgrade(list_games)
            self._check_rows()
        except JournalError:
            self.close()
            raise

    def close(self) -> None:
        """Close the file."""
        self._connection.close()

    def run(self, statement: str, *values: object) -> list[Any]:
        """Run one SQL statement, and return its rows."""
        with self._translate_errors():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Save the changes in a block together, or not at all."""
        self.run("BEGIN IMMEDIATE")
        with self._translate_errors(), self._connection:
            yield

    def check(self) -> None:
        """Look for the damage that opening does not find, and prove that the file is writable."""
        if self.run("PRAGMA quick_check(1)") != [("ok",)]:
            raise DamagedJournalError(f"{self.path} is damaged")
        # Reading a row finds text that is not UTF-8.
        for table in VALID_ROW.keys() - {"mails"}:
            self.run(f"SELECT * FROM {table}")
        self.run("SELECT digest, origin FROM mails WHERE data IS NOT NULL")
        self.run("BEGIN IMMEDIATE")
        try:
            self.run(f"PRAGMA user_version = {FORMAT}")
        finally:
            self._connection.rollback()

    def knows_games(self) -> bool:
        """Return whether any game has been played with this journal."""
        return bool(self.run("SELECT 1 FROM mailed_games UNION ALL SELECT 1 FROM passages LIMIT 1"))

    def mark_played_by_mail(self, game: Game, side: Side) -> None:
        """Record that this side plays the game by mail."""
        opponent = find_player_without_referee(game.tags, OTHER_SIDE[side])
        self._add_mailed_game(MailedGame(game.identity.id, side, opponent.name, opponent.address))

    def mailed_sides(self, game_id: str) -> list[Side]:
        """Return the sides that play a game by mail from this computer."""
        rows = self.run("SELECT side FROM mailed_games WHERE game = ?", game_id)
        return [side for (side,) in rows]

    def opponents(self) -> list[Player]:
        """Return everybody who was played by mail, the latest last."""
        rows = self.run("SELECT opponent, address FROM mailed_games ORDER BY rowid")
        return [Player(name, address) for name, address in rows]

    def record_delivery(self, game: Game, side: Side, move: str, at: datetime) -> None:
        """Record when a move of this side's was first sent, or the opponent's first arrived."""
        row = (game.identity.id, side, move, format_time(at))
        self.run("INSERT OR IGNORE INTO passages VALUES (?, ?, ?, ?)", *row)

    def forget_delivery(self, game: Game, side: Side, move: str) -> None:
        """Mark a move as not delivered, after a bounce."""
        row = (game.identity.id, side, move)
        self.run("DELETE FROM passages WHERE game = ? AND side = ? AND act = ?", *row)

    def delivery_times(self, game: Game, side: Side) -> dict[str, datetime]:
        """Return the delivery time of each move, by its key."""
        query = "SELECT act, at FROM passages WHERE game = ? AND side = ?"
        rows = self.run(query, game.identity.id, side)
        return {move: time for move, at in rows if (time := parse_time(at))}

    def set_mark(self, game: Game, move: str, mark: Mark, value: str = "") -> None:
        """Record a fact about the move with this key."""
        self.run("REPLACE INTO marks VALUES (?, ?, ?, ?)", game.identity.id, move, mark, value)

    def get_mark(self, game: Game, move: str, mark: Mark) -> str | None:
        """Return the value of a mark on a move, or None if it is not set."""
        query = "SELECT value FROM marks WHERE game = ? AND act = ? AND kind = ?"
        rows = self.run(query, game.identity.id, move, mark)
        return rows[0][0] if rows else None

    def remove_mark(self, game: Game, move: str, mark: Mark) -> None:
        """Remove a mark from a move."""
        statement = "DELETE FROM marks WHERE game = ? AND act = ? AND kind = ?"
        self.run(statement, game.identity.id, move, mark)

    def marked_games(self, mark: Mark) -> list[str]:
        """Return the Id of each game that has this mark on any move."""
        rows = self.run("SELECT DISTINCT game FROM marks WHERE kind = ?", mark)
        return [game_id for (game_id,) in rows]

    def has_seen_move(self, game: Game, move: str) -> bool:
        """Return whether a move was ever sent from here, taken here, or dismissed."""
        if self.run("SELECT 1 FROM passages WHERE game = ? AND act = ?", game.identity.id, move):
            return True
        return self.get_mark(game, move, Mark.DISMISSED) is not None

    def enqueue(self, mail: QueuedMail) -> None:
        """Queue a mail, in place of any earlier one for that game and side."""
        row = (mail.game, mail.side, mail.move, os.fsencode(mail.file), mail.options)
        self.run("REPLACE INTO queue VALUES (?, ?, ?, ?, ?)", *row)

    def dequeue(self, game_id: str, side: Side) -> None:
        """Remove a game's mail from the queue."""
        self.run("DELETE FROM queue WHERE game = ? AND side = ?", game_id, side)

    def queue(self) -> list[QueuedMail]:
        """Return the queued mails, oldest first."""
        rows = self.run(
            "SELECT game, side, act, CAST(file AS BLOB), post FROM queue ORDER BY rowid"
        )
        return [
            QueuedMail(game, side, move, os.fsdecode(file), options)
            for game, side, move, file, options in rows
        ]

    def keep_sent_text(self, label: str, sent: SentText) -> None:
        """Keep the text of a mail about a game, and forget all but that game's last few."""
        self.run("REPLACE INTO sent VALUES (?, ?, ?, ?, ?)", label, *sent)
        newest = "SELECT rowid FROM sent WHERE game = ? ORDER BY rowid DESC LIMIT ?"
        statement = f"DELETE FROM sent WHERE game = ? AND rowid NOT IN ({newest})"
        self.run(statement, label, label, _SENT_TEXTS_PER_GAME)

    def sent_texts(self, label: str) -> list[SentText]:
        """Return the texts of the last few mails about a game, oldest first."""
        query = "SELECT fingerprint, message_id, text, html FROM sent WHERE game = ? ORDER BY rowid"
        return list(map(SentText._make, self.run(query, label)))

    def add_sent_copy(self, message_id: str, data: bytes) -> None:
        """Keep a sent message until it has been stored in the Sent folder."""
        self.run("REPLACE INTO sent_copies VALUES (?, ?)", message_id, data)

    def sent_copies(self) -> dict[str, bytes]:
        """Return the messages that are still to be stored in the Sent folder, by their ids."""
        return dict(self.run("SELECT message_id, data FROM sent_copies ORDER BY rowid"))

    def remove_sent_copy(self, message_id: str) -> None:
        """Forget a message that is now in the Sent folder."""
        self.run("DELETE FROM sent_copies WHERE message_id = ?", message_id)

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

    def add_trigger(self, game_id: str, trigger: Trigger) -> None:
        """Record a trigger, unless it is known."""
        self.run("INSERT OR IGNORE INTO cues VALUES (?, ?, ?, ?, ?)", game_id, *trigger)

    def triggers(self, game_id: str) -> list[Trigger]:
        """Return a game's triggers, oldest first."""
        query = "SELECT side, since, act, hold FROM cues WHERE game = ? ORDER BY rowid"
        return list(map(Trigger._make, self.run(query, game_id)))

    def remove_trigger(self, game_id: str, trigger: Trigger) -> None:
        """Remove a trigger that has been used."""
        where = "game = ? AND side = ? AND since = ? AND act = ? AND hold = ?"
        self.run(f"DELETE FROM cues WHERE {where}", game_id, *trigger)

    def _add_mailed_game(self, game: MailedGame) -> None:
        self.run("REPLACE INTO mailed_games VALUES (?, ?, ?, ?)", *game)

    def _read_format(self) -> int:
        ((version,),) = self.run("PRAGMA user_version")
        if version > FORMAT:
            raise JournalError(f"{self.path} was written by a newer corr: upgrade this one")
        if version < 0:
            raise DamagedJournalError(f"{self.path} is damaged")
        return int(version)

    def _upgrade(self, list_games: Callable[[], Iterable[MailedGame]]) -> None:
        with self.transaction():
            version = self._read_format()  # Another corr may have upgraded it meanwhile.
            for statements in UPGRADES[version:]:
                for statement in statements:
                    self.run(statement)
            if version == 0:
                for game in list_games():
                    self._add_mailed_game(game)
            self.run(f"PRAGMA user_version = {FORMAT}")

    def _check_rows(self) -> None:
        self.run("SELECT mailbox, name FROM seen LIMIT 0")
        for table, condition in VALID_ROW.items():
            if self.run(f"SELECT 1 FROM {table} WHERE ({condition}) IS NOT 1 LIMIT 1"):
                raise DamagedJournalError(f"{self.path} is damaged")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            message = f"cannot use the journal {self.path}: {error}"
            if getattr(error, "sqlite_errorname", "").startswith(_PASSING_ERRORS):
                raise JournalError(message) from None
            raise DamagedJournalError(message) from None
