"""The immutable `Game` that every feature works on, with its players and its ending.

An *action* is one step on the board, and a *turn* is the actions that one side plays at a time.
A *move* is a turn, or an ending off the board such as a resignation.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from typing import Final, NamedTuple

from corr.errors import RefusedError
from corr.model.identity import Identity, name_key
from corr.rules.position import Position, Rules
from corr_pgx.dates import possible_date_range
from corr_pgx.model import (
    FORMAT_VERSION,
    IN_PLAY,
    WIN_RESULT,
    Action,
    Comment,
    EndNote,
    Record,
    Side,
    Termination,
    Turn,
)
from corr_pgx.writer import sort_tags

NO_VALUE: Final = ("", "?", "-")
"""As in PGN, a tag with one of these says nothing."""


class Ending(NamedTuple):
    """An end of the game that the board did not decide, such as a resignation.

    `side` is the player who made it, or None for a director's ruling.
    """

    kind: Termination
    result: str
    side: Side | None
    at: datetime | None = None
    signature: str = ""
    comments: tuple[Comment, ...] = ()

    def is_same_move(self, other: Ending) -> bool:
        """Return whether two endings are equal, apart from timestamps, signatures and comments."""
        return (self.kind, self.result, self.side) == (other.kind, other.result, other.side)


class Player(NamedTuple):
    """A player's name, mail address and public SSH key. Any of them may be empty."""

    name: str = ""
    address: str = ""
    key: str = ""

    def is_called(self, who: str, fold: Callable[[str], str] = name_key) -> bool:
        """Return whether `who` is this player's name or address, once `fold` normalizes both."""
        key = fold(who)
        return bool(key) and key in (fold(self.name), fold(self.address))


@dataclass(frozen=True)
class Game:
    """A game whose turns are legal, numbered and canonical. It is independent of any text.

    `tags` leaves out Pgx, Result and Termination, which follow from the rest.
    `positions[n]` is the position after `n` turns.
    """

    rules: Rules
    identity: Identity
    tags: Mapping[str, str]
    preface: tuple[Comment, ...]
    turns: tuple[Turn, ...]
    ending: Ending | None
    positions: tuple[Position, ...] = field(compare=False, repr=False)

    @cached_property
    def hashes(self) -> dict[str, list[str]]:
        """Where `fingerprints` keeps what it has worked out for this game."""
        return {}

    @property
    def position(self) -> Position:
        return self.positions[-1]

    @property
    def result(self) -> str:
        """The result, such as `1-0`, or `*` while the game is in play."""
        if self.ending:
            return self.ending.result
        outcome = self.position.outcome
        return WIN_RESULT[outcome.winner] if outcome else IN_PLAY

    @property
    def termination(self) -> Termination | None:
        if self.ending:
            return self.ending.kind
        outcome = self.position.outcome
        return outcome.termination if outcome else None

    @property
    def is_over(self) -> bool:
        return self.result != IN_PLAY

    @property
    def has_ruling(self) -> bool:
        return self.ending is not None and self.ending.kind.is_ruling

    @property
    def is_signed(self) -> bool:
        """Whether the game has keys, so that the players must sign their moves."""
        return bool(self.identity.red_key)

    @property
    def progress(self) -> tuple[int, bool]:
        """A sort key that is greater for the copy of a game that goes further."""
        return len(self.turns), self.ending is not None

    @property
    def has_open_offer(self) -> bool:
        return bool(self.turns) and self.turns[-1].offer and not self.is_over

    @property
    def last_actor(self) -> Side | None:
        """The side that moved last. A ruling is nobody's move."""
        if self.ending and self.ending.side:
            return self.ending.side
        return self.turns[-1].side if self.turns else None

    @property
    def moves(self) -> list[Turn | Ending]:
        if self.ending:
            return [*self.turns, self.ending]
        return list(self.turns)

    @property
    def last_timestamp(self) -> datetime | None:
        if self.ending and self.ending.at:
            return self.ending.at
        for turn in reversed(self.turns):
            if turn.at:
                return turn.at
        return None

    @property
    def last_date_range(self) -> tuple[date, date] | None:
        """The first and last day on which the game could have last changed, if that is known.

        Both are the day of the last timestamp. Without one, they come from the Date tag.
        """
        if timestamp := self.last_timestamp:
            return timestamp.date(), timestamp.date()
        return possible_date_range(self.tags.get("Date", ""))

    @property
    def repetitions(self) -> int:
        """How many times the current position has occurred at the start of a turn."""
        current = self.position.repetition_key()
        return sum(position.repetition_key() == current for position in self.positions)

    def is_turn_of(self, side: Side | None) -> bool:
        return not self.is_over and self.position.side == side

    def count_moves_through_last_by(self, side: Side | None) -> int:
        """Count the moves up to and including this side's last. With no side, count them all."""
        count = 0
        for number, move in enumerate(self.moves, 1):
            if side is None or move.side == side:
                count = number
        return count

    def resolve_turn_count(self, wanted: int | None) -> int:
        """Return `wanted`, or the number of turns played if it is None.

        Raises `RefusedError` if fewer turns have been played than are wanted.
        """
        played = len(self.turns)
        if wanted is None:
            return played
        if wanted > played:
            raise RefusedError(f"there is no turn {wanted}: this game's turns end at {played}")
        return wanted

    def with_turn(self, turn: Turn, after: Position) -> Game:
        """Return the game with one more turn, which must be legal and lead to `after`."""
        return self.with_turns([turn], [after])

    def with_turns(self, turns: Sequence[Turn], after: Sequence[Position]) -> Game:
        # Every replay comes here, and `replace` takes three times as long.
        turns = (*self.turns, *turns)
        positions = (*self.positions, *after)
        return Game(
            self.rules, self.identity, self.tags, self.preface, turns, self.ending, positions
        )

    def first_turns(self, count: int) -> Game:
        """Return the game as it stood after `count` turns, without any ending."""
        return replace(
            self, turns=self.turns[:count], positions=self.positions[: count + 1], ending=None
        )

    def last_turns(self, count: int) -> Game:
        """Return the game as if it had started `count` turns ago, for work that needs no more."""
        return replace(self, turns=self.turns[-count:], positions=self.positions[-count - 1 :])

    def player(self, side: Side) -> Player:
        return player_from_tags(self.tags, side)

    def name_of(self, side: Side) -> str:
        """Return a label such as `Ann (Red)`, or just `Red` if the player has no name."""
        name = self.player(side).name
        return f"{name} ({side.title()})" if name else side.title()

    def to_record(self, title: str = "") -> Record:
        tags = {"Pgx": str(FORMAT_VERSION), **self.tags, "Result": self.result}
        if self.termination:
            tags["Termination"] = self.termination.value
        ending = self.ending
        end_note = None
        if ending and (ending.at or ending.signature or ending.comments):
            end_note = EndNote(ending.at, ending.signature, ending.comments)
        return Record(sort_tags(tags), self.preface, self.turns, end_note, self.result, title)


def player_from_tags(tags: Mapping[str, str], side: Side) -> Player:
    tag = side.title()
    return Player(tags.get(tag, ""), tags.get(f"{tag}Email", ""), tags.get(f"{tag}Key", ""))


def iter_action_steps(
    position: Position, turn: Turn
) -> Iterator[tuple[Position, Action, Position]]:
    """Yield `(position before, action, position after)` for each action of a legal turn."""
    for action in turn.actions:
        _, after = position.play(action)
        yield position, action, after
        position = after


def apply_actions(position: Position, turn: Turn) -> Position:
    """Return the position after a turn's actions. The turn stays open if it has actions left.

    Raises `IllegalActionError` if an action cannot be played.
    """
    for action in turn.actions:
        _, position = position.play(action)
    return position


def position_after_turn(position: Position, turn: Turn) -> Position:
    """Return the position after a legal turn has been played and ended."""
    position = apply_actions(position, turn)
    if position.side == turn.side:
        return position.end_turn()
    return position
