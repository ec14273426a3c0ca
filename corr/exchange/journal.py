"""The journal: one SQLite file of who has what, and what is still to be read, sent or told.

The game's file stays the truth. A `game` is a label, and a `move` a key from `move_keys`. Three
modules query a table of their own: `outbox`, `fetch` for messages, and `peers` for kept records.
"""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from enum import StrEnum
from typing import Any, Final, NamedTuple

from corr.errors import CorrError
from corr_pgx.dates import format_time
from corr_pgx.model import Side

FORMAT: Final = 5
IN_MEMORY: Final = ":memory:"
_TABLES: Final = (
    # The tournaments whose records are kept here, and each record, as corr last saved them.
    """CREATE TABLE tournaments (
        token TEXT PRIMARY KEY, seed TEXT NOT NULL, mailbox TEXT NOT NULL, file TEXT NOT NULL
    ) STRICT""",
    "CREATE TABLE games (game TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT",
    """CREATE TABLE peers (
        game TEXT, side TEXT CHECK (side IN ('red', 'blue')), name TEXT NOT NULL,
        address TEXT NOT NULL, fingerprint TEXT NOT NULL, extras TEXT NOT NULL,
        message_id TEXT NOT NULL, since TEXT CHECK (since IS NULL OR julianday(since) IS NOT NULL),
        bounced TEXT CHECK (bounced IS NULL OR julianday(bounced) IS NOT NULL),
        PRIMARY KEY (game, side)
    ) STRICT""",
    """CREATE TABLE moves (
        game TEXT, move TEXT, sent TEXT CHECK (sent IS NULL OR julianday(sent) IS NOT NULL),
        arrived TEXT CHECK (arrived IS NULL OR julianday(arrived) IS NOT NULL),
        PRIMARY KEY (game, move)
    ) STRICT""",
    """CREATE TABLE inbox (
        hash TEXT, game TEXT, folder TEXT NOT NULL CHECK (folder IN ('inbox', 'junk', 'sent')),
        state TEXT NOT NULL CHECK (state IN ('new', 'asking', 'done')), sender TEXT NOT NULL,
        arrival TEXT CHECK (arrival IS NULL OR julianday(arrival) IS NOT NULL), move TEXT NOT NULL,
        reason TEXT NOT NULL, is_answered INT NOT NULL,
        mails TEXT CHECK (iif(mails IS NULL, state = 'done', json_type(mails) = 'array')),
        PRIMARY KEY (hash, game)
    ) STRICT""",
    "CREATE INDEX open_inbox ON inbox (game) WHERE state != 'done'",
    """CREATE TABLE outbox (
        key TEXT PRIMARY KEY, game TEXT NOT NULL, letter TEXT NOT NULL CHECK (json_valid(letter)),
        message_id TEXT NOT NULL DEFAULT '', fingerprint TEXT NOT NULL DEFAULT '',
        text TEXT NOT NULL DEFAULT '', html TEXT NOT NULL DEFAULT '',
        sent TEXT CHECK (sent IS NULL OR julianday(sent) IS NOT NULL), copy BLOB
    ) STRICT""",
    "CREATE INDEX outbox_by_game ON outbox (game, fingerprint)",
    "CREATE INDEX outbox_by_id ON outbox (message_id)",
    "CREATE INDEX outbox_by_time ON outbox (sent) WHERE sent IS NULL OR text != ''",
    "CREATE INDEX outbox_to_store ON outbox (key) WHERE copy IS NOT NULL",
    # An IMAP folder has one row, with its bookmark. A local mailbox has one for each message.
    """CREATE TABLE cursors (
        mailbox TEXT, name BLOB, bookmark TEXT NOT NULL, PRIMARY KEY (mailbox, name)
    ) STRICT, WITHOUT ROWID""",
    """CREATE TABLE notices (
        subject TEXT, kind TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (subject, kind, name)
    ) STRICT""",
)
_SQLITE_ERRORS: Final = (sqlite3.Error, UnicodeDecodeError)
# These errors say that the file cannot be used just now. Any other means that it is damaged.
_PASSING_ERROR: Final = "SQLITE_(BUSY|CANTOPEN|FULL|IOERR|LOCKED|NOMEM|PERM|PROTOCOL|READONLY)"


class JournalError(CorrError):
    """The journal cannot be read or written."""


class DamagedJournalError(JournalError):
    code = "damaged"


class Topic(StrEnum):
    """The kinds of notice about a player's game. Each is named by a move. The values are stored."""

    MESSAGE = "message"
    """What the opponent has written since this move of ours."""
    MESSAGE_UNSEEN = "message-unseen"
    """The opponent has written in this position, and `next` has not shown it."""
    DRAFT = "draft"
    """Since when something is not sent, until that is reported. Its name covers messages too."""
    INVITATION = "invitation"
    """The game came as an invitation that is not accepted yet. This is on the start."""
    DECLINE_SEEN = "decline-seen"
    END_UNSEEN = "end-unseen"
    FINAL_BOARD_DUE = "final-board-due"
    """It ended the game in a typed reply, whose sender has not been mailed the result."""
    OVERDUE_REPORTED = "overdue-reported"
    REMINDED = "reminded"
    ANSWERED = "answered"
    """The opponent has replied to its mail, which therefore did not bounce."""
    TRIGGER = "trigger"
    """`sync` has taken this turn, so a conditional line may answer it."""
    HOLD = "hold"
    """Why no conditional line may answer, since this move of ours."""


class KeptTournament(NamedTuple):
    token: str
    seed: str = ""
    """What its players' keys are made from. Empty if it is not refereed here."""
    mailbox: str = ""
    file: str = ""
    """Its `tournament.json`, as the referee last acted on it."""


class PeerState(NamedTuple):
    """What one remote player is known to have of one game."""

    game: str
    side: Side
    name: str = ""
    address: str = ""
    fingerprint: str = ""
    extras: str = ""
    """The words of `peers.list_extras` for what they have besides the moves."""
    message_id: str = ""
    """That of their last mail, which our next one answers."""
    since: datetime | None = None
    """A mail that they wrote before this time changes no move."""
    bounced: datetime | None = None


class Reason(StrEnum):
    """Why a message is not done with. The values are stored."""

    MOVE = "move"
    """It may hold a move, which a consent would take."""
    OWN_MOVES = "own-moves"
    REFUSED = "refused"
    OTHER = "other"
    """It asks about something that is no move, such as a new address."""
    REQUEST = "request"
    """It is a claim on time, for the referee to check."""
    MISSING_FILE = "missing-file"
    UNUSABLE_FILE = "unusable-file"


class Pending(NamedTuple):
    """A message that one game is not done with."""

    hash: str
    game: str
    sender: str
    arrival: datetime | None
    move: str
    """The game's last move when it was held. Empty if the game could not be read."""
    reason: str
    is_answered: bool

    @property
    def waits_for_file(self) -> bool:
        return self.reason in (Reason.MISSING_FILE, Reason.UNUSABLE_FILE)

    @property
    def needs_user(self) -> bool:
        is_settled_by_answer = self.is_answered and self.reason == Reason.REFUSED
        return not (is_settled_by_answer or self.reason == Reason.REQUEST)

    def may_be_move_by(self, deadline: datetime | None) -> bool:
        """Return whether it could turn out to be a move that arrived in time."""
        is_late = self.arrival and deadline and self.arrival > deadline
        return self.needs_user and self.reason != Reason.OTHER and not is_late


class Journal:
    """An open journal. Every method raises `JournalError`.

    Outside `transaction`, each change is saved at once.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.is_stored = path != IN_MEMORY
        if self.is_stored:
            with suppress(OSError):  # It holds mail, so only its owner may read it.
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        try:
            self._connection = sqlite3.connect(path, timeout=10, isolation_level=None)
        except _SQLITE_ERRORS as error:
            raise self._translate(error) from None

    def close(self) -> None:
        self._connection.close()

    def run(self, statement: str, *values: object) -> list[Any]:
        stored = [format_time(each) if isinstance(each, datetime) else each for each in values]
        try:
            return self._connection.execute(statement, stored).fetchall()
        except _SQLITE_ERRORS as error:
            raise self._translate(error) from None

    def find(self, query: str, *values: object) -> Any:
        """Return the first value that a query finds, or None."""
        rows = self.run(query, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Save the changes in a block together, or not at all. Blocks may be nested."""
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            with self._connection:
                yield
        except _SQLITE_ERRORS as error:
            raise self._translate(error) from None

    def create_tables(self) -> None:
        for statement in _TABLES:
            self.run(statement)
        self.run(f"PRAGMA user_version = {FORMAT}")

    def read_format(self) -> int:
        version: int = self.find("PRAGMA user_version")
        if version > FORMAT:
            raise JournalError(f"{self.path} was written by a newer corr: upgrade this one")
        if version < 0:
            raise DamagedJournalError(f"{self.path} is damaged")
        return version

    def check(self) -> None:
        """Look for the damage that opening does not find, and prove that the file is writable."""
        if self.run("PRAGMA quick_check(1)") != [("ok",)]:
            raise DamagedJournalError(f"{self.path} is damaged")
        for table in ("tournaments", "games", "peers", "moves", "inbox", "outbox", "notices"):
            self.run(f"SELECT * FROM {table} LIMIT 1")
        self.run("SELECT bookmark FROM cursors LIMIT 1")
        self.run("BEGIN IMMEDIATE")
        try:
            self.run(f"PRAGMA user_version = {FORMAT}")
        finally:
            self._connection.rollback()

    # Tournaments that are refereed here

    def add_tournament(self, token: str, mailbox: str) -> None:
        row = (token, os.urandom(16).hex(), mailbox)
        self.run("INSERT INTO tournaments VALUES (?, ?, ?, '')", *row)

    def find_tournament(self, token: str) -> KeptTournament:
        rows = self.run("SELECT * FROM tournaments WHERE token = ?", token)
        return KeptTournament._make(rows[0]) if rows else KeptTournament(token)

    def is_refereed_here(self, token: str) -> bool:
        return bool(self.find_tournament(token).seed)

    def save_tournament(self, kept: KeptTournament) -> None:
        self.run("REPLACE INTO tournaments VALUES (?, ?, ?, ?)", *kept)

    # Peers

    def find_peer(self, game: str, side: Side) -> PeerState | None:
        rows = self.run("SELECT * FROM peers WHERE game = ? AND side = ?", game, side)
        return _to_peer(rows[0]) if rows else None

    def list_peers(self, name: str | None = None) -> list[PeerState]:
        """Return the peers of every game, or those with one name, the latest last."""
        query = "SELECT * FROM peers WHERE name = ifnull(?, name) ORDER BY rowid"
        return list(map(_to_peer, self.run(query, name)))

    def list_opponents(self) -> list[tuple[str, str]]:
        """Return the name and address of each peer who is no referee, nor a player of ours."""
        return self.run(
            "SELECT name, address FROM peers "
            "WHERE since IS NULL AND game NOT IN (SELECT game FROM games) ORDER BY rowid"
        )

    def save_peer(self, peer: PeerState) -> None:
        self.run("REPLACE INTO peers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *peer)

    def ignore_moves_before(self, game: str, time: datetime | str) -> None:
        """Let no mail that a game's peers wrote before this time change a move."""
        self.run("UPDATE peers SET since = ? WHERE game = ?", time, game)

    def forget_peers(self, game: str) -> None:
        self.run("DELETE FROM peers WHERE game = ?", game)

    def rewind_mailboxes(self) -> None:
        """Have the next run read every mailbox again."""
        self.run("DELETE FROM cursors")

    def has_any_game(self) -> bool:
        return bool(self.run("SELECT 1 FROM peers UNION ALL SELECT 1 FROM moves LIMIT 1"))

    def is_played_by_mail(self, game: str) -> bool:
        return bool(self.run("SELECT 1 FROM peers WHERE game = ?", game))

    def is_queued(self, game: str, move: str) -> bool:
        query = (
            "SELECT 1 FROM outbox WHERE game = ? AND sent IS NULL "
            "AND json_extract(letter, '$.move') = ?"
        )
        return bool(self.run(query, game, move))

    # Moves. A row with no time is of a move that was here, and was dismissed or has bounced.

    def record_move(
        self, game: str, move: str, *, sent: datetime | None = None, arrived: datetime | None = None
    ) -> None:
        """Record that a move has been here. Of several times, the first is kept."""
        self.run(
            "INSERT INTO moves VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
            "sent = ifnull(sent, excluded.sent), arrived = ifnull(arrived, excluded.arrived)",
            *(game, move, sent, arrived),
        )

    def forget_sending(self, game: str, move: str) -> None:
        self.run("UPDATE moves SET sent = NULL WHERE game = ? AND move = ?", game, move)

    def has_seen(self, game: str, move: str) -> bool:
        return bool(self.run("SELECT 1 FROM moves WHERE game = ? AND move = ?", game, move))

    def has_seen_game(self, game: str) -> bool:
        return bool(self.run("SELECT 1 FROM moves WHERE game = ? LIMIT 1", game))

    def find_sending_time(self, game: str, move: str) -> datetime | None:
        return to_time(self.find("SELECT sent FROM moves WHERE game = ? AND move = ?", game, move))

    def list_games_sent_after(self, time: datetime) -> set[str]:
        return {game for (game,) in self.run("SELECT game FROM moves WHERE sent > ?", time)}

    def list_later_arrivals(self, game: str, move: str) -> set[str]:
        """Return the moves that arrived after this one had been here."""
        query = (
            "SELECT later.move FROM moves JOIN moves AS later USING (game) WHERE game = ? "
            "AND moves.move = ? AND later.rowid > moves.rowid AND later.arrived IS NOT NULL"
        )
        return {later for (later,) in self.run(query, game, move)}

    def list_delivery_times(self, game: str) -> dict[str, datetime]:
        """Return when each move was first sent or first arrived, whichever was later."""
        query = "SELECT move, max(ifnull(sent, ''), ifnull(arrived, '')) FROM moves WHERE game = ?"
        return {move: time for move, at in self.run(query, game) if (time := to_time(at))}

    # Messages that are not done with

    def list_pending(self, game: str | None = None) -> list[Pending]:
        """Return the messages that one game, or any, is not done with, the oldest first."""
        query = (
            "SELECT hash, game, sender, arrival, move, reason, is_answered FROM inbox "
            "INDEXED BY open_inbox WHERE state != 'done' AND state = 'asking'"
        )
        if game is None:
            rows = self.run(f"{query} ORDER BY rowid")
        else:
            rows = self.run(f"{query} AND game = ? ORDER BY rowid", game)
        return [Pending._make(row)._replace(arrival=to_time(row[3])) for row in rows]

    def list_current(self, game: str, last_move: str) -> list[Pending]:
        """Return a game's pending messages, but none that was only about an earlier position."""
        return [
            each
            for each in self.list_pending(game)
            if each.move == last_move or not (each.is_answered or each.reason == Reason.OWN_MOVES)
        ]

    def mark_saving(self, mail_hash: str, game: str, move: str) -> None:
        """Record that a new message is changing its game, in case the run is killed unreported."""
        statement = "UPDATE inbox SET move = ? WHERE hash = ? AND game = ? AND state = 'new'"
        self.run(statement, move, mail_hash, game)

    def hold(self, pending: Pending) -> None:
        self.run(
            "UPDATE inbox SET state = 'asking', move = ?, reason = ?, is_answered = ? "
            "WHERE hash = ? AND game = ?",
            *(pending.move, pending.reason, pending.is_answered, pending.hash, pending.game),
        )

    def finish(self, mail_hash: str, game: str) -> None:
        """Be done with a message for one game. Only its hash is kept."""
        statement = "UPDATE inbox SET state = 'done', mails = NULL WHERE hash = ? AND game = ?"
        self.run(statement, mail_hash, game)

    def has_new_mail(self) -> bool:
        return bool(self.run("SELECT 1 FROM inbox WHERE state != 'done' AND state = 'new' LIMIT 1"))

    # Notices. The subject is a game, a tournament's token or a mailbox.

    def set_notice(self, subject: str, kind: str, name: str, value: str | datetime = "") -> None:
        self.run("REPLACE INTO notices VALUES (?, ?, ?, ?)", subject, kind, name, value)

    def find_notice(self, subject: str, kind: str, name: str) -> str | None:
        query = "SELECT value FROM notices WHERE subject = ? AND kind = ? AND name = ?"
        rows = self.run(query, subject, kind, name)
        return str(rows[0][0]) if rows else None

    def list_notices(self, subject: str, kind: str) -> dict[str, str]:
        query = "SELECT name, value FROM notices WHERE subject = ? AND kind = ? ORDER BY rowid"
        return dict(self.run(query, subject, kind))

    def count_notices(self, subject: str, kind: str, value: str) -> int:
        query = "SELECT count(*) FROM notices WHERE subject = ? AND kind = ? AND value = ?"
        return int(self.find(query, subject, kind, value))

    def has_notice_anywhere(self, kind: str, value: str) -> bool:
        return bool(self.run("SELECT 1 FROM notices WHERE kind = ? AND value = ?", kind, value))

    def list_subjects(self, kind: str) -> list[str]:
        rows = self.run("SELECT DISTINCT subject FROM notices WHERE kind = ?", kind)
        return [subject for (subject,) in rows]

    def remove_notices(self, subject: str, kind: str) -> None:
        self.run("DELETE FROM notices WHERE subject = ? AND kind = ?", subject, kind)

    def remove_notice(self, subject: str, kind: str, name: str) -> None:
        statement = "DELETE FROM notices WHERE subject = ? AND kind = ? AND name = ?"
        self.run(statement, subject, kind, name)

    def _translate(self, error: Exception) -> JournalError:
        message = f"cannot use the journal {self.path}: {error}"
        if re.match(_PASSING_ERROR, getattr(error, "sqlite_errorname", "")):
            return JournalError(message)
        return DamagedJournalError(message)


def to_time(stored: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(stored) if stored else None
    except ValueError:
        raise DamagedJournalError("the journal has a time that cannot be read") from None


def _to_peer(row: Any) -> PeerState:
    *fields, since, bounced = row
    return PeerState._make((*fields, to_time(since), to_time(bounced)))
