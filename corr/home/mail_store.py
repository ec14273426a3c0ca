"""The journal's incoming mail: how far each mailbox is read, and which messages are held."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Final, Literal, NamedTuple

from corr.home.journal import Journal
from corr.model.fingerprints import move_keys, safe_id
from corr.model.game import Game
from corr_pgx.model import Side

# A message that is in two folders counts as being in the later of them in this list.
_FOLDER_ORDER: Final = ("junk", "inbox", "sent")


class Stage(StrEnum):
    """How far a stored message has been processed."""

    FETCHED = "fetched"
    BEGUN = "begun"
    """Its effect may have been saved without being reported, if `sync` was killed."""
    HANDLED = "handled"


class HoldReason(StrEnum):
    """Why a message is not done with. The values are stored."""

    UNCLEAR = "unclear"
    REFUSED = "refused"
    UNKNOWN_SENDER = "unknown-sender"
    NEW_ADDRESS = "new-address"
    JUNK = "junk"
    BOUNCE_IN_JUNK = "bounce-in-junk"
    OWN_MOVES = "own-moves"
    MISSING_FILE = "missing-file"
    UNUSABLE_FILE = "unusable-file"
    CORRECTION = "correction"
    ANSWERED_ILLEGAL = "answered-illegal"
    ANSWERED_UNCLEAR = "answered-unclear"
    CLAIM = "claim"
    """A claim on time, which waits until the referee may record the loss."""


class StoredMail(NamedTuple):
    """A message that is kept in the journal."""

    hash: str
    origin: str
    data: bytes
    folder: str
    """The role of the mail folder that it was found in."""


class HeldMail(NamedTuple):
    """A message that one game is not done with. It is pending, or waits for the game's file."""

    hash: str
    label: str
    side: Side | Literal[""]
    state: str
    """The key of the game's last move when it was held. Empty if the game could not be read."""
    reason: HoldReason
    sender: str

    @property
    def waits_for_file(self) -> bool:
        """Return whether it needs no decision, but only a game file that can be used."""
        return self.reason in (HoldReason.MISSING_FILE, HoldReason.UNUSABLE_FILE)

    @property
    def may_hold_move(self) -> bool:
        """Return whether it could turn out to be the opponent's move."""
        return self.reason not in (
            HoldReason.NEW_ADDRESS,
            HoldReason.BOUNCE_IN_JUNK,
            HoldReason.ANSWERED_ILLEGAL,
            HoldReason.CLAIM,
        )

    @property
    def is_answered(self) -> bool:
        """Return whether its sender has been told why it was not played."""
        return self.reason in (HoldReason.ANSWERED_ILLEGAL, HoldReason.ANSWERED_UNCLEAR)

    @property
    def needs_user(self) -> bool:
        """Return whether the user has anything to decide about it."""
        return self.reason not in (HoldReason.ANSWERED_ILLEGAL, HoldReason.CLAIM)

    def as_answered(self) -> "HeldMail":
        """Return this hold as it is once the sender has been told why."""
        if self.reason is HoldReason.UNCLEAR:
            return self._replace(reason=HoldReason.ANSWERED_UNCLEAR)
        return self._replace(reason=HoldReason.ANSWERED_ILLEGAL)


class MailStore:
    """The journal's tables of incoming mail."""

    def __init__(self, journal: Journal) -> None:
        self._run = journal.run

    def bookmarks(self, mailbox: str) -> dict[str, str]:
        """Return how far each folder of an IMAP mailbox has been read, by the folder's key."""
        found = {}
        for name, bookmark in self._run("SELECT mailbox, bookmark FROM bookmarks"):
            url, _, folder = name.partition("\n")
            if url == mailbox:
                found[folder] = bookmark
        return found

    def set_bookmarks(self, mailbox: str, bookmarks: Mapping[str, str]) -> None:
        """Record how far some folders of an IMAP mailbox have been read."""
        for folder, bookmark in bookmarks.items():
            name = f"{mailbox}\n{folder}" if folder else mailbox
            self._run("REPLACE INTO bookmarks VALUES (?, ?)", name, bookmark)

    def seen(self, mailbox: str) -> set[bytes]:
        """Return the names of the messages that have been read from a local mailbox."""
        rows = self._run("SELECT CAST(name AS BLOB) FROM seen WHERE mailbox = ?", mailbox)
        return {name for (name,) in rows}

    def mark_seen(self, mailbox: str, names: Iterable[bytes]) -> None:
        """Record that some messages of a local mailbox have been read."""
        for name in names:
            self._run("INSERT OR IGNORE INTO seen VALUES (?, ?)", mailbox, name)

    def forget_progress(self) -> None:
        """Have every mailbox read again. The messages that are handled stay so."""
        self._run("DELETE FROM bookmarks")
        self._run("DELETE FROM seen")

    def add(self, mail: StoredMail) -> None:
        """Keep a message to be processed, unless it is known from a folder that counts as much."""
        known = self._run("SELECT folder FROM mails WHERE digest = ?", mail.hash)
        if known and _FOLDER_ORDER.index(known[0][0]) >= _FOLDER_ORDER.index(mail.folder):
            return
        statement = (
            "REPLACE INTO mails (digest, origin, data, folder, stage) VALUES (?, ?, ?, ?, ?)"
        )
        self._run(statement, *mail, Stage.FETCHED)

    def at_stage(self, stage: Stage) -> list[StoredMail]:
        """Return the messages at an unfinished stage, oldest first."""
        return self._select_mails("stage = ?", stage)

    def has_unhandled(self) -> bool:
        """Return whether any message is fetched and not yet processed."""
        query = "SELECT 1 FROM mails WHERE stage IN (?, ?) LIMIT 1"
        return bool(self._run(query, Stage.FETCHED, Stage.BEGUN))

    def mail(self, mail_hash: str) -> StoredMail | None:
        """Return a message by its hash, if its body is still kept."""
        found = self._select_mails("digest = ? AND data IS NOT NULL", mail_hash)
        return found[0] if found else None

    def set_stage(self, mail_hash: str, stage: Stage) -> None:
        """Record how far a message has been processed."""
        self._run("UPDATE mails SET stage = ? WHERE digest = ?", stage, mail_hash)

    def forget_bodies(self) -> None:
        """Keep only the hash of each message that is handled and not held."""
        self._run(
            "UPDATE mails SET data = NULL WHERE stage = ? AND data IS NOT NULL "
            "AND digest NOT IN (SELECT digest FROM waiting)",
            Stage.HANDLED,
        )

    def hold(self, held: HeldMail) -> None:
        """Hold a message for a game, in place of any earlier hold on it. Use a transaction."""
        self.release(held)
        self._run("INSERT INTO waiting VALUES (?, ?, ?, ?, ?, ?)", *held)

    def release(self, held: HeldMail) -> None:
        """Stop holding a message for a game."""
        self._run("DELETE FROM waiting WHERE digest = ? AND game = ?", held.hash, held.label)

    def all_held(self) -> list[HeldMail]:
        """Return every held message, oldest first."""
        query = "SELECT digest, game, side, state, reason, sender FROM waiting ORDER BY rowid"
        return [
            HeldMail(mail_hash, label, side, state, parse_hold_reason(reason), sender)
            for mail_hash, label, side, state, reason, sender in self._run(query)
        ]

    def held_for(self, game: Game, side: Side | None) -> list[HeldMail]:
        """Return a game's held messages, without those that it has moved past."""
        label = safe_id(game.identity.id)
        of_game = [held for held in self.all_held() if held.label == label]
        if not of_game:
            return []
        state = move_keys(game)[-1]
        return [held for held in of_game if held.side in (side, "") and held.state in (state, "")]

    def _select_mails(self, condition: str, *values: object) -> list[StoredMail]:
        query = f"SELECT digest, origin, data, folder FROM mails WHERE {condition} ORDER BY rowid"
        return list(map(StoredMail._make, self._run(query, *values)))


def parse_hold_reason(stored: str) -> HoldReason:
    """Return a stored reason. An unknown one does no harm, as each run decides the mail anew."""
    try:
        return HoldReason(stored)
    except ValueError:
        return HoldReason.REFUSED
