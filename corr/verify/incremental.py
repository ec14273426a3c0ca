"""Verifies a record that has only gained turns, at the cost of those turns alone.

It decides nothing of its own: for any other change, and for any fault, it gives way to `verify`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from corr.model.game import Game
from corr.verify import clock
from corr.verify.document import Document
from corr.verify.replay import play_line
from corr_pgx import limits, reader
from corr_pgx.model import IN_PLAY, Record, Turn, turns_with_command
from corr_pgx.reader import Layout, Reading
from corr_pgx.source import PgxError, Source


class Growing(NamedTuple):
    """A valid game in play, with its text up to the closing star, and from there on."""

    game: Game
    head: str
    tail: str
    room: int
    """How many more turns the limit allows."""

    @classmethod
    def of(cls, document: Document) -> "Growing | None":
        layout, text = document.layout, document.text
        if document.game.is_over or not layout.closing or layout.results != [layout.closing]:
            return None
        head, tail = text[: layout.closing[0]], text[layout.closing[0] :]
        room = limits.MAX_TURNS - _counted(document.game.turns)
        return cls(document.game, head, tail, room) if head.endswith("\n") else None

    def grown_to(self, source: Source, now: datetime) -> "Growing | None":
        """None unless `source` is this text with legal turns added, and the game goes on."""
        text = source.text
        if source.flaw or not (text.startswith(self.head) and text.endswith(self.tail)):
            return None
        added = Source(text[len(self.head) : -len(self.tail)])
        if not re.fullmatch(r"(?s)[0-9]+\..*\n", added.text):
            return None
        try:
            game = self._with_turns(added, now)
        except PgxError:
            return None
        if game is None or (room := self.room - _counted(game.turns[len(self.game.turns) :])) < 0:
            return None
        return Growing(game, self.head + added.text, self.tail, room)

    def _with_turns(self, added: Source, now: datetime) -> Game | None:
        old, positions = self.game, [self.game.position]
        new = play_line(added, reader.read_turns(added, one_action=old.rules.one_action), positions)
        game = replace(old, turns=old.turns + new, positions=old.positions + tuple(positions[1:]))
        if game.result != IN_PLAY or turns_with_command(new, "end"):
            return None
        reading = Reading(added, Record({}), Layout())
        clock.check(Document(game.last_turns(len(new) + 1), reading), now, [])
        if game.is_signed:
            from corr.verify import signatures

            signatures.check_beyond(Document(game, reading), old)
        return game


def _counted(turns: Sequence[Turn]) -> int:
    """With those in variations."""
    lines = (variation.turns for turn in turns if turn.notes for variation in turn.variations)
    return len(turns) + sum(map(_counted, lines))
