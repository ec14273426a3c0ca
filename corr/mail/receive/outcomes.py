"""What one mail can mean for one of our games."""

from typing import NamedTuple

from corr.errors import CorrError, FileError, InvalidError
from corr.exchange.reconcile import Joined
from corr.mail.mime.autoreply import Bounce
from corr.mail.mime.message import Mail
from corr.mail.receive.extract import Incoming
from corr.model import players
from corr.model.game import Game
from corr.storage.write import Update
from corr_pgx.model import SIDES

Paragraphs = tuple[str, ...]
"""What the sender wrote, which is shown and not recorded."""


class Applied(NamedTuple):
    """Our game with what the mail adds: acts, or only comments and an address, or nothing."""

    joined: Joined
    remarks: tuple[str, ...] = ()
    words: Paragraphs = ()
    from_words: bool = False
    """Whether the act was read from plain words, and not from a record."""
    withholds_address: bool = False
    """Whether a signed act is taken, but not the new address that came with it from a stranger."""


class Unvouched(NamedTuple):
    """It would be taken, but it is not from the opponent's address, and nobody is watching."""

    applied: Applied


class NewGame(NamedTuple):
    game: Game
    title: str
    remarks: tuple[str, ...] = ()
    words: Paragraphs = ()


class OldNews(NamedTuple):
    """There is nothing in it to take or show."""

    remarks: tuple[str, ...] = ()


class Words(NamedTuple):
    """A message with no act in it."""

    words: Paragraphs
    is_owed_a_turn: bool = False
    remarks: tuple[str, ...] = ()


class EarlierWords(NamedTuple):
    """A message in a mailbox from before our last act, which is only counted."""


class Asked(NamedTuple):
    """It has an act, but not clearly one. Only the receiver can say which."""

    words: Paragraphs
    readings: tuple[str, ...]
    """Those that are legal, the best first, each as `Receiver.read_as` takes it."""
    needs_takeback: bool = False
    remarks: tuple[str, ...] = ()


class Automatic(NamedTuple):
    words: Paragraphs


class Refused(NamedTuple):
    error: CorrError
    words: Paragraphs = ()
    other_words: Paragraphs = ()
    """Without the act that is refused."""
    is_ending: bool = False
    """Whether their words are a resignation, or accept a draw."""


Outcome = (
    Applied
    | Unvouched
    | NewGame
    | OldNews
    | Words
    | EarlierWords
    | Asked
    | Automatic
    | Bounce
    | Refused
)


def words_in(outcome: Outcome) -> Paragraphs:
    return () if isinstance(outcome, Unvouched | OldNews | EarlierWords | Bounce) else outcome.words


class Receipt(NamedTuple):
    """An outcome, and what was done about it."""

    incoming: Incoming
    outcome: Outcome
    path: str = ""
    ours: Game | None = None
    """Our game before the mail."""
    update: Update | None = None

    @property
    def mail(self) -> Mail:
        return self.incoming.mail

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
    def is_empty_aside(self) -> bool:
        """Whether it is for a game that a mail only quotes, and there is nothing to say of it."""
        if not self.incoming.is_aside or isinstance(self.outcome, Asked | Unvouched):
            return False
        return not (self.changed or words_in(self.outcome))

    @property
    def is_our_fault(self) -> bool:
        """Whether the mail failed only because our own file is invalid, or cannot be written."""
        error = self.outcome.error if isinstance(self.outcome, Refused) else None
        if isinstance(error, InvalidError):
            return error.problems[0].file == self.path != self.mail.origin
        return isinstance(error, FileError) or bool(error and error.code == "two-files")


def is_directors_bounce(receipt: Receipt, outcome: Bounce) -> bool:
    """Whether only the director's copy failed, so that the opponent has the mail."""
    if not (receipt.ours and (director := players.director_of(receipt.ours))):
        return False
    said = f"{outcome.reason} {outcome.recipients}".lower()
    addresses = (director.address, *(receipt.ours.player(side).address for side in SIDES))
    is_named, *others = (bool(address) and address.lower() in said for address in addresses)
    return is_named and not any(others)
