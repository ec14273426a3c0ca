"""The options under which a message is decided, and the outcomes that it can have."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from corr.errors import CorrError, FileError, InvalidError, Notice
from corr.exchange.reconcile import MergeResult
from corr.mail.mime.autoreply import Bounce
from corr.mail.mime.message import Mail
from corr.mail.receive.extract import GameMessage
from corr.model import players
from corr.model.game import Game
from corr.model.players import PlayerRef
from corr.storage.index import DuplicateGameError
from corr.storage.write import GameUpdate
from corr_pgx.model import SIDES

Paragraphs = tuple[str, ...]
"""What the sender wrote. It is shown to the user, and never put in the record."""


class ReceiveOptions(NamedTuple):
    """Who is receiving, and what they have agreed to."""

    who: PlayerRef | None
    """Whose copy ours is. Without it, either player's moves are taken."""
    now: datetime
    now_is_given: bool = False
    takeback: bool = False
    read_as: str | None = None
    """A move to take in place of the sender's own text."""
    accept_ruling: bool = False
    is_unattended: bool = False
    """Whether this is `sync`, which sees each message once and has nobody to warn."""
    accept_claim: bool = False
    """Whether to take a claim on time that holds by the record, whenever its turns arrived."""


class Applied(NamedTuple):
    """Our game with what the message adds: moves, comments, an address, or nothing."""

    merged: MergeResult
    notices: tuple[Notice, ...] = ()
    text: Paragraphs = ()
    is_plain_reply: bool = False
    """Whether the move was read from the text of a reply, rather than from a record."""
    withholds_address: bool = False
    """Whether a signed move is taken, but not the new address that an unknown sender gave."""


class UnknownSender(NamedTuple):
    """A valid change from an unknown address. `sync` holds it for confirmation."""

    applied: Applied


class NewGame(NamedTuple):
    """A game that we do not have yet, such as an invitation."""

    game: Game
    title: str
    notices: tuple[Notice, ...] = ()
    text: Paragraphs = ()


class NothingNew(NamedTuple):
    """A message with nothing to take or to show."""

    notices: tuple[Notice, ...] = ()


class TextOnly(NamedTuple):
    """A message with no move in it."""

    text: Paragraphs
    lacks_expected_move: bool = False
    notices: tuple[Notice, ...] = ()


class OldMessage(NamedTuple):
    """A message in a mailbox from before our last move. It is counted, and not shown."""


class Ambiguous(NamedTuple):
    """A message that mentions a move, but not exactly one. The user must say which."""

    text: Paragraphs
    readings: tuple[str, ...]
    """The legal readings, best first, each in the form that `ReceiveOptions.read_as` takes."""
    needs_takeback: bool = False
    notices: tuple[Notice, ...] = ()


class AutoReply(NamedTuple):
    """An out-of-office reply or the like, which is never a move."""

    text: Paragraphs


class Refused(NamedTuple):
    """A message that breaks the rules, or that could not be applied."""

    error: CorrError
    text: Paragraphs = ()
    text_without_move: Paragraphs = ()
    is_ending: bool = False
    """Whether the text is a resignation, or accepts a draw."""


Outcome = (
    Applied
    | UnknownSender
    | NewGame
    | NothingNew
    | TextOnly
    | OldMessage
    | Ambiguous
    | AutoReply
    | Bounce
    | Refused
)


def sender_text(outcome: Outcome) -> Paragraphs:
    """Return what the sender wrote, for the outcomes that show it."""
    if isinstance(outcome, UnknownSender | NothingNew | OldMessage | Bounce):
        return ()
    return outcome.text


@dataclass(frozen=True)
class MailResult:
    """The outcome of a message for one game, and what was saved because of it."""

    message: GameMessage
    outcome: Outcome
    path: str = ""
    ours: Game | None = None
    """Our game as it was before the message."""
    update: GameUpdate | None = None

    @property
    def mail(self) -> Mail:
        """Return the message that this is the result of."""
        return self.message.mail

    @property
    def game(self) -> Game | None:
        """Return our game as it is after the message."""
        if isinstance(self.outcome, NewGame):
            return self.outcome.game
        if self.update:
            return self.update.after.game
        return self.ours

    @property
    def changed(self) -> bool:
        """Return whether a file was written."""
        return isinstance(self.outcome, NewGame) or bool(self.update and self.update.changed)

    @property
    def is_unanswered_quote(self) -> bool:
        """Return whether the message only quotes this game, and says nothing about it."""
        if not self.message.is_only_quoted or isinstance(self.outcome, Ambiguous | UnknownSender):
            return False
        return not (self.changed or sender_text(self.outcome))

    @property
    def is_local_failure(self) -> bool:
        """Return whether the message failed only because our own file cannot be used."""
        if not isinstance(self.outcome, Refused):
            return False
        error = self.outcome.error
        if isinstance(error, InvalidError):
            return error.problems[0].file == self.path and self.path != self.mail.origin
        return isinstance(error, FileError | DuplicateGameError)


def is_directors_bounce(result: MailResult, bounce: Bounce) -> bool:
    """Return whether only the director's copy bounced, so that the opponent has the mail."""
    game = result.ours
    director = players.director_of(game) if game else None
    if not (game and director):
        return False
    report = f"{bounce.reason} {bounce.recipients}".lower()
    player_addresses = [game.player(side).address.lower() for side in SIDES]
    names_player = any(address and address in report for address in player_addresses)
    return director.address.lower() in report and not names_player
