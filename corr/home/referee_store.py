"""The journal's part of a refereed tournament: what must not be in a folder that may be shared."""

from collections.abc import Collection
from datetime import datetime
from enum import StrEnum
from typing import Final, NamedTuple

from corr.home.journal import Journal
from corr_pgx.dates import format_time, parse_time

DIRECTOR: Final = "director"
"""The `reader` of a text that is not passed on."""


class TextStage(StrEnum):
    """How far a player's text has got. The values are stored."""

    NEW = "new"
    REPORTED = "reported"
    """`sync` has printed it for the director, and `next` has not shown it yet."""
    DONE = "done"


class PlayerText(NamedTuple):
    """Something that a player wrote, on its way to their opponent or to the director."""

    hash: str
    label: str
    """The game that it is about. Empty if it names none."""
    reader: str
    """The opponent's side, or `DIRECTOR`."""
    writer: str
    text: str
    stage: str = TextStage.NEW


class RefereeStore:
    """The journal's rows for the tournament with one token."""

    def __init__(self, journal: Journal, token: str) -> None:
        self._journal = journal
        self._run = journal.run
        self._token = token

    def is_refereed_here(self) -> bool:
        """Return whether this computer is the tournament's referee."""
        return bool(self._run("SELECT 1 FROM refereed WHERE token = ?", self._token))

    def start_refereeing(self) -> None:
        """Make this computer the tournament's referee."""
        self._run("INSERT OR IGNORE INTO refereed VALUES (?, '')", self._token)

    def record_unreadable_mail(self, at: datetime) -> None:
        """Record that a message could not be read, and so may hold anybody's move."""
        statement = "UPDATE refereed SET unreadable_at = ? WHERE token = ?"
        self._run(statement, format_time(at), self._token)

    def last_unreadable_mail(self) -> datetime | None:
        """Return when a message was last found to be unreadable."""
        rows = self._run("SELECT unreadable_at FROM refereed WHERE token = ?", self._token)
        return parse_time(rows[0][0]) if rows else None

    def add_text(self, text: PlayerText) -> None:
        """Keep a text, unless one with its hash was ever kept."""
        statement = (
            "INSERT OR IGNORE INTO player_texts (token, hash, game, reader, writer, text, stage) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)"
        )
        self._run(statement, self._token, *text)

    def list_texts(self) -> list[PlayerText]:
        """Return the texts that have not reached their reader, oldest first."""
        query = (
            "SELECT hash, game, reader, writer, text, stage FROM player_texts "
            "WHERE token = ? AND stage != ? ORDER BY rowid"
        )
        return list(map(PlayerText._make, self._run(query, self._token, TextStage.DONE)))

    def set_stage(self, text: PlayerText, stage: TextStage) -> None:
        """Record how far a text has got. Of one that is done, only the hash is kept."""
        kept = "" if stage is TextStage.DONE else text.text
        statement = "UPDATE player_texts SET stage = ?, text = ? WHERE token = ? AND hash = ?"
        self._run(statement, stage, kept, self._token, text.hash)

    def list_problems(self) -> set[str]:
        """Return the names of the problems that the director was last told of."""
        rows = self._run("SELECT name FROM problems WHERE token = ?", self._token)
        return {name for (name,) in rows}

    def set_problems(self, names: Collection[str]) -> None:
        """Record which problems stand. One that ends and comes back is news again."""
        with self._journal.transaction():
            self._run("DELETE FROM problems WHERE token = ?", self._token)
            for name in names:
                self._run("INSERT OR IGNORE INTO problems VALUES (?, ?)", self._token, name)
