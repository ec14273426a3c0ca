"""The one canonical form of a game, which every feature works on."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import NamedTuple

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


class Ending(NamedTuple):
    """An end that the board did not decide. `side` is whose act it is; a ruling is nobody's."""

    kind: Termination
    result: str
    side: Side | None
    at: datetime | None = None
    signature: str = ""
    comments: tuple[Comment, ...] = ()

    def is_same_move(self, other: Ending) -> bool:
        """Whatever their stamps, signatures and comments."""
        return (self.kind, self.result, self.side) == (other.kind, other.result, other.side)


class Player(NamedTuple):
    name: str = ""
    address: str = ""
    key: str = ""

    def is_called(self, who: str, fold: Callable[[str], str] = name_key) -> bool:
        """Whether `who` is this player's name or address, in any case and spacing."""
        key = fold(who)
        return bool(key) and key in (fold(self.name), fold(self.address))


@dataclass(frozen=True)
class Game:
    """A game whose turns are legal, numbered and canonical. It knows nothing of any text.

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

    @property
    def position(self) -> Position:
        return self.positions[-1]

    @property
    def result(self) -> str:
        if self.ending:
            return self.ending.result
        return WIN_RESULT[self.position.outcome.winner] if self.position.outcome else IN_PLAY

    @property
    def termination(self) -> Termination | None:
        if self.ending:
            return self.ending.kind
        return self.position.outcome.termination if self.position.outcome else None

    @property
    def is_over(self) -> bool:
        return self.result != IN_PLAY

    @property
    def has_ruling(self) -> bool:
        return self.ending is not None and self.ending.kind.is_ruling

    @property
    def is_signed(self) -> bool:
        return bool(self.identity.red_key)

    @property
    def progress(self) -> tuple[int, bool]:
        """Of two copies of a game, the one that goes further has the greater."""
        return len(self.turns), self.ending is not None

    @property
    def has_open_offer(self) -> bool:
        return bool(self.turns) and self.turns[-1].offer and not self.is_over

    @property
    def last_actor(self) -> Side | None:
        if self.ending and self.ending.side:
            return self.ending.side
        return self.turns[-1].side if self.turns else None

    @property
    def moves(self) -> list[Turn | Ending]:
        """The turns, and after them any ending."""
        return [*self.turns, self.ending] if self.ending else list(self.turns)

    def count_moves_through_last_by(self, side: Side | None) -> int:
        """How many acts there are up to a side's last; without a side, up to anyone's."""
        return max(
            (n for n, act in enumerate(self.moves, 1) if side in (None, act.side)), default=0
        )

    def is_turn_of(self, side: Side | None) -> bool:
        """Whether the game is in play, with this side on turn."""
        return not self.is_over and self.position.side == side

    @property
    def last_timestamp(self) -> datetime | None:
        """When the game last changed, as far as its stamps tell."""
        if self.ending and self.ending.at:
            return self.ending.at
        return next((turn.at for turn in reversed(self.turns) if turn.at), None)

    @property
    def last_date_range(self) -> tuple[date, date] | None:
        """The day of its last stamp; or else the first and last that its Date could mean."""
        if stamp := self.last_timestamp:
            return stamp.date(), stamp.date()
        return possible_date_range(self.tags.get("Date", ""))

    @property
    def repetitions(self) -> int:
        """How often the present position has stood at the start of a turn."""
        present = self.position.repetition_key()
        return sum(position.repetition_key() == present for position in self.positions)

    def resolve_turn_count(self, wanted: int | None) -> int:
        """How many turns to show: all, or as many as are wanted and have been played."""
        if wanted is not None and wanted > len(self.turns):
            raise RefusedError(
                f"there is no turn {wanted}: this game's turns end at {len(self.turns)}"
            )
        return len(self.turns) if wanted is None else wanted

    def with_turn(self, turn: Turn, after: Position) -> Game:
        return replace(self, turns=(*self.turns, turn), positions=(*self.positions, after))

    def first_turns(self, count: int) -> Game:
        """The game as it stood after `count` turns."""
        return replace(
            self, turns=self.turns[:count], positions=self.positions[: count + 1], ending=None
        )

    def last_turns(self, count: int) -> Game:
        """The game as if it had started `count` turns ago, for work that needs no more of it."""
        return replace(self, turns=self.turns[-count:], positions=self.positions[-count - 1 :])

    def player(self, side: Side) -> Player:
        return player_from_tags(self.tags, side)

    def name_of(self, side: Side) -> str:
        """`Ann (Red)`, or just `Red`."""
        name = self.player(side).name
        return f"{name} ({side.title()})" if name else side.title()

    def to_record(self, title: str = "") -> Record:
        tags = {"Pgx": str(FORMAT_VERSION), **self.tags, "Result": self.result}
        if self.termination:
            tags["Termination"] = self.termination.value
        note = None
        if (ending := self.ending) and (ending.at or ending.signature or ending.comments):
            note = EndNote(ending.at, ending.signature, ending.comments)
        return Record(sort_tags(tags), self.preface, self.turns, note, self.result, title)


def player_from_tags(tags: Mapping[str, str], side: Side) -> Player:
    tag = side.title()
    return Player(tags.get(tag, ""), tags.get(f"{tag}Email", ""), tags.get(f"{tag}Key", ""))


def iter_action_steps(
    position: Position, turn: Turn
) -> Iterator[tuple[Position, Action, Position]]:
    """Each action of a legal turn, between the positions before and after it."""
    for action in turn.actions:
        after = position.play(action)[1]
        yield position, action, after
        position = after


def apply_actions(position: Position, turn: Turn) -> Position:
    """The position after a legal turn's actions, still in that turn if it has actions left."""
    for action in turn.actions:
        position = position.play(action)[1]
    return position


def position_after_turn(position: Position, turn: Turn) -> Position:
    """The position once a legal turn has ended."""
    position = apply_actions(position, turn)
    return position.end_turn() if position.side == turn.side else position
