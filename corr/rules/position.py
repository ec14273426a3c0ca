"""What every game offers: a position that lists its actions, and plays one or says why not."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import NamedTuple, Protocol

from corr_pgx.diagram import Diagram
from corr_pgx.model import Action, Side, Termination


class IllegalActionError(ValueError):
    """An action that the rules forbid. The message is the reason, in a player's words."""


class BoardOutcome(NamedTuple):
    """How the board decided a game."""

    winner: Side
    termination: Termination


class PieceLoss(NamedTuple):
    """Pieces that an action took off the board: their last point, and the event in words."""

    point: str
    pieces: str
    description: str
    push_direction: tuple[int, int] = (0, 0)
    """If they were pushed off the board, the step that took them there, in files and ranks."""


class Position(Protocol):
    """An immutable state of play, at the start of a turn or within one."""

    @property
    def side(self) -> Side:
        """The side on turn. After the deciding turn, the side that did not play it."""

    @property
    def number(self) -> int: ...

    @property
    def actions_left(self) -> int: ...

    @property
    def outcome(self) -> BoardOutcome | None: ...

    def play(self, action: Action) -> tuple[Action, Position]:
        """The action in its canonical form, and the position after it.

        The turn ends by itself when its actions are used up or the game is decided.
        The game must be undecided. Raises `IllegalActionError`.
        """

    def end_turn(self) -> Position:
        """Give up the turn's remaining actions. Raises `IllegalActionError` if none may be."""

    def actions(self) -> Iterator[Action]:
        """Every legal action, in its canonical form and a fixed order."""

    def losses(self, action: Action) -> list[PieceLoss]:
        """What a legal action would kill or capture."""

    def __hash__(self) -> int: ...

    def repetition_key(self) -> Hashable:
        """All that counts for a repetition: pieces, reserves and the side on turn."""

    def diagram(self) -> Diagram: ...

    def describe_material(self, side: Side) -> str:
        """What a side has, in words."""

    @property
    def rules(self) -> Rules: ...


class Rules(NamedTuple):
    """What is true of a game as a whole."""

    name: str
    points: tuple[str, ...]
    one_action: bool
    """Whether every turn is exactly one action, so that turns need no numbers."""
    summary: str
    """The game in at most ten lines of 72 columns, for someone who is invited to it."""
    opening: Diagram
    build_position: Callable[[Diagram], Position]
    """Raises `SetupError` for a diagram that is impossible or already decided."""
    extra_pieces: Mapping[str, str]
    """The tags that add a piece to the starting position, with that piece's letter."""
    opening_notice: str = ""
    """If the opening is not the publisher's: why every record must state its position."""
    expand_setup: Callable[[str], str] = str
    """Expands a short form of the starting position, as `corr new` takes it."""
