"""Verifies a record that has only gained turns, at the cost of those turns alone.

It decides nothing of its own: for any other change, and for any fault, it gives way to `verify`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from corr.model.game import Game
from corr.verify import timestamps
from corr.verify.document import Document
from corr.verify.replay import play_line
from corr_pgx import limits, reader
from corr_pgx.model import IN_PLAY, Record, Turn, turns_with_command
from corr_pgx.reader import Layout, ParsedRecord
from corr_pgx.source import PgxError, Source


class IncrementalVerifier(NamedTuple):
    """A valid game in play, with its text up to the closing star, and from there on."""

    game: Game
    head: str
    tail: str
    turns_left: int
    """How many more turns the limit allows."""

    @classmethod
    def from_document(cls, document: Document) -> "IncrementalVerifier | None":
        layout, text = document.layout, document.text
        if (
            document.game.is_over
            or not layout.closing_result
            or layout.results != [layout.closing_result]
        ):
            return None
        head, tail = text[: layout.closing_result[0]], text[layout.closing_result[0] :]
        room = limits.MAX_TURNS - _counted(document.game.turns)
        return cls(document.game, head, tail, room) if head.endswith("\n") else None

    def extend_to(self, source: Source, now: datetime) -> "IncrementalVerifier | None":
        """None unless `source` is this text with legal turns added, and the game goes on."""
        text = source.text
        if source.failure or not (text.startswith(self.head) and text.endswith(self.tail)):
            return None
        added = Source(text[len(self.head) : -len(self.tail)])
        if not re.fullmatch(r"(?s)[0-9]+\..*\n", added.text):
            return None
        try:
            game = self._with_turns(added, now)
        except PgxError:
            return None
        if (
            game is None
            or (room := self.turns_left - _counted(game.turns[len(self.game.turns) :])) < 0
        ):
            return None
        return IncrementalVerifier(game, self.head + added.text, self.tail, room)

    def _with_turns(self, added: Source, now: datetime) -> Game | None:
        old, positions = self.game, [self.game.position]
        new = play_line(
            added, reader.parse_turns(added, one_action=old.rules.one_action), positions
        )
        game = replace(old, turns=old.turns + new, positions=old.positions + tuple(positions[1:]))
        if game.result != IN_PLAY or turns_with_command(new, "end"):
            return None
        reading = ParsedRecord(added, Record({}), Layout())
        timestamps.check_timestamps(Document(game.last_turns(len(new) + 1), reading), now, [])
        if game.is_signed:
            from corr.verify import signatures

            signatures.check_new_signatures(Document(game, reading), old)
        return game


def _counted(turns: Sequence[Turn]) -> int:
    """With those in variations."""
    lines = (variation.turns for turn in turns if turn.notes for variation in turn.variations)
    return len(turns) + sum(map(_counted, lines))
