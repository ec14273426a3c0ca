"""What the referee reports to the director."""

from enum import StrEnum, auto
from typing import NamedTuple

from corr.model.game import Game


class ProblemKind(StrEnum):
    """The things that stop the referee, and that only the director can settle."""

    OTHER_COMPUTER = auto()
    LOG_LOST = auto()
    SETTINGS = auto()
    BAD_RECORD = auto()
    SERVER = auto()
    ADDRESS = auto()
    BOUNCE = auto()
    LOSS_ON_TIME = auto()
    """Time has run out, but the loss is not certain."""
    PAIRING = auto()


class Problem(NamedTuple):
    """Something that needs the director, for as long as it lasts."""

    kind: ProblemKind
    place: str
    """The tournament's folder, or a game's file."""
    detail: str = ""
    subject: str = ""
    """What tells it from others of its kind in that place, however `detail` changes."""
    is_new: bool = True

    @property
    def name(self) -> str:
        """What the journal knows it by."""
        return f"{self.kind} {self.subject}"


class PlayerWrote(NamedTuple):
    """A player's text that was not passed on, for the director to read."""

    place: str
    writer: str
    text: str


class OwnGameNews(NamedTuple):
    """What a director who plays would have been mailed about her own game."""

    file: str
    game: Game
    lines: tuple[str, ...] = ()
    is_reminder: bool = False


class PlayerMailed(NamedTuple):
    """The referee has sent one mail."""

    place: str
    player: str
    contents: str


class LossRecorded(NamedTuple):
    """The referee has ended a game on time."""

    file: str
    game: Game


class RoundPaired(NamedTuple):
    """The referee has paired the next round of a Swiss."""

    folder: str
    round: int


RefereeEvent = Problem | PlayerWrote | OwnGameNews | PlayerMailed | LossRecorded | RoundPaired
