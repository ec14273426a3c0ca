"""What one mail can mean for one of our games."""

from typing import NamedTuple

from corr.errors import CorrError, FileError, InvalidError
from corr.exchange.reconcile import MergeResult
from corr.mail.mime.autoreply import Bounce
from corr.mail.mime.message import Mail
from corr.mail.receive.extract import GameMessage
from corr.model import players
from corr.model.game import Game
from corr.storage.write import GameUpdate
from corr_pgx.model import SIDES

Paragraphs = tuple[str, ...]
"""What the sender wrote, which is shown and not recorded."""


class Applied(NamedTuple):
    """Our game with what the mail adds: acts, or only comments and an address, or nothing."""

    merged: MergeResult
    notices: tuple[str, ...] = ()
    text: Paragraphs = ()
    is_plain_reply: bool = False
    """Whether the act was read from plain words, and not from a record."""
    withholds_address: bool = False
    """Whether a signed act is taken, but not the new address that came with it from a stranger."""


class UnknownSender(NamedTuple):
    """It would be taken, but it is not from the opponent's address, and nobody is watching."""

    applied: Applied


class NewGame(NamedTuple):
    game: Game
    title: str
    notices: tuple[str, ...] = ()
    text: Paragraphs = ()


class NothingNew(NamedTuple):
    """There is nothing in it to take or show."""

    notices: tuple[str, ...] = ()


class TextOnly(NamedTuple):
    """A message with no act in it."""

    text: Paragraphs
    lacks_expected_move: bool = False
    notices: tuple[str, ...] = ()


class OldMessage(NamedTuple):
    """A message in a mailbox from before our last act, which is only counted."""


class Ambiguous(NamedTuple):
    """It has an act, but not clearly one. Only the receiver can say which."""

    text: Paragraphs
    readings: tuple[str, ...]
    """Those that are legal, the best first, each as `Receiver.read_as` takes it."""
    needs_takeback: bool = False
    notices: tuple[str, ...] = ()


class AutoReply(NamedTuple):
    text: Paragraphs


class Refused(NamedTuple):
    error: CorrError
    text: Paragraphs = ()
    text_without_move: Paragraphs = ()
    """Without the act that is refused."""
    is_ending: bool = False
    """Whether their words are a resignation, or accept a draw."""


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
    return (
        ()
        if isinstance(outcome, UnknownSender | NothingNew | OldMessage | Bounce)
        else outcome.text
    )


class MailResult(NamedTuple):
    """An outcome, and what was done about it."""

    message: GameMessage
    outcome: Outcome
    path: str = ""
    ours: Game | None = None
    """Our game before the mail."""
    update: GameUpdate | None = None

    @property
    def mail(self) -> Mail:
        return self.message.mail

    @property
    def game(self) -> Game | None:
        """Our game after the mail."""
        if isinstance(self.outcome, NewGame):
            return self.outcome.game
        return self.update.after.game if self.update else self.ours

    @property
    def changed(self) -> bool:
        return isinstance(self.outcome, NewGame) or bool(self.update and self.update.changed)

    @property
    def is_unanswered_quote(self) -> bool:
        """Whether it is for a game that a mail only quotes, and there is nothing to say of it."""
        if not self.message.is_only_quoted or isinstance(self.outcome, Ambiguous | UnknownSender):
            return False
        return not (self.changed or sender_text(self.outcome))

    @property
    def is_local_failure(self) -> bool:
        """Whether the mail failed only because our own file is invalid, or cannot be written."""
        error = self.outcome.error if isinstance(self.outcome, Refused) else None
        if isinstance(error, InvalidError):
            return error.problems[0].file == self.path != self.mail.origin
        return isinstance(error, FileError) or bool(error and error.code == "two-files")


def is_directors_bounce(receipt: MailResult, outcome: Bounce) -> bool:
    """Whether only the director's copy failed, so that the opponent has the mail."""
    if not (receipt.ours and (director := players.director_of(receipt.ours))):
        return False
    said = f"{outcome.reason} {outcome.recipients}".lower()
    addresses = (director.address, *(receipt.ours.player(side).address for side in SIDES))
    is_named, *others = (bool(address) and address.lower() in said for address in addresses)
    return is_named and not any(others)
