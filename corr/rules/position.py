"""The interface that every game implements: its `Rules`, and a `Position` that plays actions."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import NamedTuple, Protocol

from corr_pgx.diagram import Diagram
from corr_pgx.model import Action, Side, Termination


class IllegalActionError(ValueError):
    """An action that the rules forbid. The message is the reason, in a player's words."""


class BoardOutcome(NamedTuple):
    winner: Side
    termination: Termination


class PieceLoss(NamedTuple):
    """Pieces that an action took off the board, with a description for the player."""

    point: str
    """The last point on which they stood."""
    pieces: str
    """Their letters, as in a diagram."""
    description: str
    push_direction: tuple[int, int] = (0, 0)
    """If they were pushed off the board, the step that took them there, in files and ranks."""


class Position(Protocol):
    """An immutable state of play, at the start of a turn or within one."""

    @property
    def side(self) -> Side:
        """The side on turn. Once the game is decided, the side that did not play last."""

    @property
    def number(self) -> int:
        """The number of the turn being played."""

    @property
    def actions_left(self) -> int:
        """How many more actions the side on turn may take in this turn."""

    @property
    def outcome(self) -> BoardOutcome | None:
        """How the board has decided the game, or None if it has not."""

    def play(self, action: Action) -> tuple[Action, Position]:
        """Play an action, and return its canonical form and the position after it.

        Raise `IllegalActionError` if the rules forbid it. The game must be undecided.
        The turn ends by itself when its actions are used up or the game is decided.
        """

    def end_turn(self) -> Position:
        """Give up the turn's remaining actions, and return the position after that.

        Raise `IllegalActionError` if the game does not allow that.
        """

    def actions(self) -> Iterator[Action]:
        """Yield every legal action in its canonical form, in a fixed order."""

    def losses(self, action: Action) -> list[PieceLoss]:
        """Return the pieces that a legal action would kill or capture."""

    def __hash__(self) -> int: ...

    def repetition_key(self) -> Hashable:
        """Return what must be equal in a repetition: pieces, reserves and the side on turn."""

    def diagram(self) -> Diagram:
        """Return the position as plain data, which can be written as text."""

    def describe_material(self, side: Side) -> str: ...

    @property
    def rules(self) -> Rules: ...


class Rules(NamedTuple):
    """The facts about a game that do not depend on a position."""

    name: str
    points: tuple[str, ...]
    one_action: bool
    """Whether every turn is exactly one action, so that turns need no numbers."""
    summary: str
    """The game in at most ten lines of 72 columns, for someone who is invited to it."""
    opening: Diagram
    build_position: Callable[[Diagram], Position]
    """Builds a position from a diagram. Raises `SetupError` if it is impossible or decided."""
    extra_pieces: Mapping[str, str]
    """The tags that add a piece to the starting position, with that piece's letter."""
    opening_notice: str = ""
    """A notice for a game whose opening is corr's own, so that records must state their setup."""
    expand_setup: Callable[[str], str] = str
    """Expands a short form of the starting position, as `corr new` takes it."""
