"""A record as plain data: what a PGX text says, before any rule is applied to it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime
from enum import StrEnum
from operator import attrgetter
from typing import Final, Literal, NamedTuple

Side = Literal["red", "blue"]
ActionKind = Literal["reinforce", "rogue", "move", "push", "top"]
Span = tuple[int, int]
"""Start and end offsets in a source's text."""

FORMAT_VERSION: Final = 1
SIDES: Final[tuple[Side, Side]] = ("red", "blue")
OTHER_SIDE: Final[Mapping[Side, Side]] = {"red": "blue", "blue": "red"}

IN_PLAY: Final = "*"
DRAW: Final = "1/2-1/2"
BOTH_LOSE: Final = "0-0"
WIN_RESULT: Final[Mapping[Side, str]] = {"red": "1-0", "blue": "0-1"}
WINNER: Final[Mapping[str, Side]] = {"1-0": "red", "0-1": "blue"}
RESULTS: Final = frozenset({IN_PLAY, DRAW, BOTH_LOSE, *WINNER})

TAG_ORDER: Final = (
    *("Pgx", "Game", "Id", "Event", "Site", "Date", "Round"),
    *("Red", "Blue", "RedEmail", "BlueEmail", "Result", "Termination"),
    *("Setup", "Monument", "Rogue", "TimeControl", "Start", "RedKey", "BlueKey"),
)
KNOWN_TAGS: Final = {name.lower(): name for name in TAG_ORDER}

_PREFIX: Final = {"reinforce": "R ", "rogue": "O ", "move": "", "push": "P ", "top": "T "}


class Termination(StrEnum):
    """How a game ended: the values of the `Termination` tag."""

    GOAL = "goal"
    ELIMINATION = "elimination"
    CAPTURE = "capture"
    BLOCKED = "blocked"
    RESIGNATION = "resignation"
    TIME = "time"
    AGREEMENT = "agreement"
    REPETITION = "repetition"
    ADJUDICATION = "adjudication"
    FORFEIT = "forfeit"

    @property
    def is_on_board(self) -> bool:
        return self in (self.GOAL, self.ELIMINATION, self.CAPTURE, self.BLOCKED)

    @property
    def is_ruling(self) -> bool:
        """Whether a director ended the game, and neither a player nor the board."""
        return self in (self.ADJUDICATION, self.FORFEIT)


class Action(NamedTuple):
    """One action. Points are written as `c4`; a piece from the reserve has no origin."""

    kind: ActionKind
    origin: str
    target: str
    capture: bool = False

    def __str__(self) -> str:
        joint = ("x" if self.capture else "-") if self.origin else ""
        return f"{_PREFIX[self.kind]}{self.origin}{joint}{self.target}"


class Command(NamedTuple):
    """A `[%name value]` inside a comment."""

    name: str
    value: str = ""


class Comment(NamedTuple):
    """A player's words, and the commands that have no field of their own in a turn."""

    text: str
    commands: tuple[Command, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.commands)


class Variation(NamedTuple):
    """Turns that replace the turn which they follow."""

    turns: tuple[Turn, ...]
    preface: tuple[Comment, ...] = ()


class Turn(NamedTuple):
    """One turn with all that is written after it. A pass has no actions.

    A turn typed without a number has number 0, and then its side means nothing.
    """

    number: int
    side: Side
    actions: tuple[Action, ...]
    at: datetime | None = None
    offer: bool = False
    signature: str = ""
    glyphs: tuple[str, ...] = ()
    notes: tuple[Comment | Variation, ...] = ()
    span: Span = (0, 0)

    @property
    def comments(self) -> tuple[Comment, ...]:
        return tuple(note for note in self.notes if isinstance(note, Comment))

    @property
    def variations(self) -> tuple[Variation, ...]:
        return tuple(note for note in self.notes if isinstance(note, Variation))

    @property
    def actions_text(self) -> str:
        return ", ".join(map(str, self.actions)) or "pass"

    def without_annotations(self) -> Turn:
        """Its number and actions, and nothing that was written beside them."""
        return Turn(self.number, self.side, self.actions)

    def __str__(self) -> str:
        actions = self.actions_text
        return f"{turn_label(self.number, self.side)} {actions}" if self.number else actions

    # Where a turn stands in its file is no part of what it says.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Turn) and _what_it_says(self) == _what_it_says(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(_what_it_says(self))


_what_it_says: Final = attrgetter(*(field for field in Turn._fields if field != "span"))


class EndNote(NamedTuple):
    """The `{[%end TIME]}` comment, with any that follow it."""

    at: datetime | None
    signature: str = ""
    comments: tuple[Comment, ...] = ()


class Record(NamedTuple):
    """One game's text as data. `result` is the closing one, or None if the text has none."""

    tags: Mapping[str, str]
    preface: tuple[Comment, ...] = ()
    turns: tuple[Turn, ...] = ()
    end_note: EndNote | None = None
    result: str | None = None
    title: str = ""


def turn_label(number: int, side: Side) -> str:
    """`7.` for Red's seventh turn, and `7...` for Blue's."""
    return f"{number}." if side == "red" else f"{number}..."


def has_command(comments: Iterable[Comment], name: str) -> bool:
    return any(command.name == name for comment in comments for command in comment.commands)


def turns_with_command(turns: Iterable[Turn], name: str) -> list[Turn]:
    return [
        turn
        for turn in turns
        if turn.notes
        for note in turn.notes
        if isinstance(note, Comment) and note.commands and has_command([note], name)
    ]


def join_comment_text(comments: tuple[Comment, ...]) -> str:
    """What some comments say, without their commands."""
    return " ".join(comment.text for comment in comments if comment.text)
