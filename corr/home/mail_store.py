"""The journal's incoming mail: how far each mailbox is read, and what is handled or pending."""

from enum import StrEnum
from typing import NamedTuple

from corr.home.journal import Journal
from corr.model.fingerprints import move_keys
from corr.model.game import Game
from corr_pgx.model import Side


class Stage(StrEnum):
    """How far a stored message has been processed."""

    FETCHED = "fetched"
    BEGUN = "begun"
    """Its effect may be saved without having been reported, if `sync` was killed."""
    HANDLED = "handled"


class StoredMail(NamedTuple):
    """A message that is kept in the journal."""

    hash: str
    origin: str
    data: bytes
    stage: Stage


class PendingMail(NamedTuple):
    """A message that waits for the user's decision in one game."""

    hash: str
    game: str
    side: Side
    state: str
    """The key of the game's last act when the mail was set aside."""


class MailStore:
    """The journal's tables of incoming mail."""

    def __init__(self, journal: Journal) -> None:
        self._run = journal.run

    def bookmark(self, mailbox: str) -> str:
        """Return how far an IMAP folder has been read."""
        rows = self._run("SELECT bookmark FROM bookmarks WHERE mailbox = ?", mailbox)
        return str(rows[0][0]) if rows else ""

    def set_bookmark(self, mailbox: str, bookmark: str) -> None:
        """Record how far an IMAP folder has been read."""
        self._run("REPLACE INTO bookmarks VALUES (?, ?)", mailbox, bookmark)

    def seen(self, mailbox: str) -> set[bytes]:
        """Return the names of the messages that were read from a local mailbox."""
        return {name for (name,) in self._run("SELECT name FROM seen WHERE mailbox = ?", mailbox)}

    def mark_seen(self, mailbox: str, name: bytes) -> None:
        """Record that a message of a local mailbox was read."""
        self._run("INSERT OR IGNORE INTO seen VALUES (?, ?)", mailbox, name)

    def add(self, digest: str, origin: str, data: bytes) -> None:
        """Keep a message to be handled, unless it is known."""
        self._run(
            "INSERT OR IGNORE INTO mails VALUES (?, ?, ?, ?)", digest, origin, data, Stage.FETCHED
        )

    def unhandled(self) -> list[StoredMail]:
        """Return the messages that are still to be processed."""
        return self._mails("stage IN (?, ?)", Stage.FETCHED, Stage.BEGUN)

    def mail(self, digest: str) -> StoredMail | None:
        """Return a message by its hash, if its body is still kept."""
        return next(iter(self._mails("digest = ? AND data IS NOT NULL", digest)), None)

    def set_stage(self, digest: str, stage: Stage) -> None:
        """Record how far a message has been processed."""
        self._run("UPDATE mails SET stage = ? WHERE digest = ?", stage, digest)

    def forget_bodies(self) -> None:
        """Keep only the hash of each message that is handled and not pending."""
        self._run(
            "UPDATE mails SET data = NULL WHERE stage = ? AND data IS NOT NULL "
            "AND digest NOT IN (SELECT digest FROM waiting)",
            Stage.HANDLED,
        )

    def add_pending(self, digest: str, game: Game, side: Side) -> None:
        """Hold a message for the user's decision."""
        row = (digest, game.identity.id, side, move_keys(game)[-1])
        self._run("REPLACE INTO waiting VALUES (?, ?, ?, ?)", *row)

    def dismiss(self, waiting: PendingMail) -> None:
        """Stop holding a message."""
        row = (waiting.hash, waiting.game, waiting.side, waiting.state)
        self._run(
            "DELETE FROM waiting WHERE digest = ? AND game = ? AND side = ? AND state = ?", *row
        )

    def all_pending(self) -> list[PendingMail]:
        """Return every pending message, oldest first."""
        rows = self._run("SELECT digest, game, side, state FROM waiting ORDER BY rowid")
        return list(map(PendingMail._make, rows))

    def pending(self, game: Game, side: Side) -> list[PendingMail]:
        """Return a game's pending messages that it has not moved past."""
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
