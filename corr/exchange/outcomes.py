"""What a decision on a message rests on, and the four outcomes that it can have."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from corr.errors import CorrError, FileError, InvalidError, Notice, RefusedError
from corr.exchange.journal import Reason
from corr.exchange.peers import LostMovesError
from corr.exchange.reconcile import MergeResult, OwnMoveError
from corr.mail.parse.message import Mail
from corr.mail.proposals import Proposal
from corr.mail.reply.parser import Paragraphs
from corr.model.fingerprints import fingerprints
from corr.model.game import Game
from corr.model.players import is_same_address
from corr.storage.index import DuplicateGameError
from corr.storage.write import GameUpdate
from corr_pgx.model import OTHER_SIDE, Side


class Role(Enum):
    """Whose copy counts, between us and a peer."""

    OPPONENT = auto()
    """Neither's."""
    OUR_PLAYER = auto()
    """Ours: we keep the record for both players."""
    OUR_REFEREE = auto()
    """Theirs: they keep the record, and pass on our opponent's moves."""
    SELF = auto()
    """The peer is the user, on another computer."""


class Peer(NamedTuple):
    """Whom a message is taken to be from."""

    side: Side | None
    """The side whose moves they may add, or None for either."""
    addresses: tuple[str, ...] = ()
    role: Role = Role.OPPONENT
    since: datetime | None = None
    """A mail that they wrote before this time changes no move."""
    has_key: bool = False
    """Whether the message returns the key that only this player of ours has been sent."""
    needs_key: bool = False
    """Whether it has only their address, which proves nothing."""

    def has_address(self, address: str) -> bool:
        return any(is_same_address(each, address) for each in self.addresses)


class Known(NamedTuple):
    """What the clock and the journal add to a decision."""

    now: datetime
    delivery_times: Mapping[str, datetime] = {}
    sent_texts: tuple[str, ...] = ()
    """The text of each mail of ours that the message may quote."""
    dates_pasted_text: bool = False
    """Whether the user has said that `now` is the time of a message that has no date."""
    offered: str = ""
    """The one reading that the answered mail asks about, which "yes" then plays."""
    familiar: Container[str] = ()
    """The lines that the sender has had in earlier mail."""


class Consent(Enum):
    SENDER = auto()
    KEY = auto()
    """To a player's mail that lacks the key which their referee gave them."""
    JUNK = auto()
    TAKEBACK = auto()
    RULING = auto()
    BOTH_SIDES = auto()
    CLAIM = auto()
    READING = auto()
    CORRECTION = auto()
    """To give up moves of our own copy, and follow the sender's."""
    TIMESTAMP = auto()
    """To a signed turn that is dated long before it arrived."""


Consents = Mapping[Consent, str]
"""What the user has agreed to. Only `READING` has a value: the move that they say is meant."""


@dataclass(frozen=True)
class Case:
    """A message about a game that we have, with everything that its decision rests on."""

    ours: Game
    peer: Peer
    proposal: Proposal
    known: Known
    consents: Consents

    @property
    def mail(self) -> Mail:
        return self.proposal.mail

    @property
    def date(self) -> datetime | None:
        """When the sender moved. A referee goes by when the message arrived."""
        if self.peer.role is Role.OUR_PLAYER:
            return self.mail.arrival_by(self.known.now)
        return self.mail.date

    @cached_property
    def answered(self) -> Game | None:
        """Our game as it stood in the mail that this one answers, if that is known."""
        ours = self.ours
        if self.proposal.fingerprint:
            known = fingerprints(ours)
            if self.proposal.fingerprint not in known:
                return None
            count = known.index(self.proposal.fingerprint)
            return ours if count > len(ours.turns) else ours.first_turns(count)
        # It names no position, so it can only be taken to answer the sender's latest.
        is_older = self.date and ours.last_timestamp and self.date < ours.last_timestamp
        if self.proposal.copy or is_older:
            return None
        is_second_thought = ours.turns and ours.last_actor == self.peer.side and not ours.is_over
        return ours.first_turns(len(ours.turns) - 1) if is_second_thought else ours

    def awaits_sender(self, game: Game | None) -> bool:
        return game is not None and game.is_turn_of(self.peer.side or game.position.side)


class Take(NamedTuple):
    merged: MergeResult
    text: Paragraphs = ()
    """What the sender wrote beside the move. It is shown, and never put in the record."""
    notices: tuple[Notice, ...] = ()
    is_typed: bool = False
    """Whether the move was read from the text of a reply, and not from a record."""
    is_partial: bool = False
    """Whether the message has more, so that it must be decided again."""


class Ask(NamedTuple):
    """The message could be taken with one more consent."""

    consent: Consent
    text: Paragraphs = ()
    notices: tuple[Notice, ...] = ()
    preview: MergeResult | None = None
    """What it would add, if that is known."""
    error: CorrError | None = None
    """Why it is refused without that consent, if it breaks a rule."""
    readings: tuple[str, ...] = ()
    """The legal readings of its text, best first."""
    needs_takeback: bool = False
    obstacle: str = ""
    """The line of its text that kept it from being clear."""


class Refuse(NamedTuple):
    error: CorrError
    text: Paragraphs = ()
    notices: tuple[Notice, ...] = ()


class Ignore(NamedTuple):
    """The message is a repeat, or adds nothing to the game."""

    text: Paragraphs = ()
    notices: tuple[Notice, ...] = ()
    is_repeat: bool = False
    lacks_move: bool = False
    """Whether it is the sender's turn, and they wrote something else."""


Outcome = Take | Ask | Refuse | Ignore


class MissingGameError(RefusedError):
    """A message is about a game that we do not have."""


class ClaimRequestError(RefusedError):
    """A player claims on time in a record that we keep. That only asks us to check."""


class MissingKeyError(RefusedError):
    """A change comes from a player's address, which anybody can forge, and without their key."""


class OverlookedMoveError(RefusedError):
    """A move that arrived in time has turned up after its player's loss was recorded."""


class GameOverError(RefusedError):
    """A move came after a result was put in a record that we keep."""


@dataclass(frozen=True)
class Receipt:
    """What was decided on one message for one game, and what was saved because of it."""

    proposal: Proposal
    outcome: Outcome
    peer: Peer
    consents: Consents
    now: datetime
    path: str = ""
    before: Game | None = None
    update: GameUpdate | None = None
    is_old: bool = False
    """Whether it is from before our last move, and so is only counted."""
    is_outdated: bool = False
    """Whether it contradicts our game at a point that the game has long passed."""
    is_remainder: bool = False
    """Whether it is about what was left when the rest of the message had been taken."""
    is_answered: bool = False
    """Whether its sender has been told why it was not played."""

    @property
    def mail(self) -> Mail:
        return self.proposal.mail

    @property
    def game(self) -> Game | None:
        """Our game as it is after the message."""
        return self.outcome.merged.game if isinstance(self.outcome, Take) else self.before

    @property
    def side(self) -> Side | None:
        """The user's own side, if the message is from their opponent."""
        is_opponents = self.peer.role in (Role.OPPONENT, Role.OUR_REFEREE)
        return OTHER_SIDE[self.peer.side] if self.peer.side and is_opponents else None

    @property
    def is_from_peer(self) -> bool:
        return self.peer.has_address(self.mail.sender)

    @property
    def changed(self) -> bool:
        return isinstance(self.outcome, Take)

    @property
    def error(self) -> CorrError | None:
        return self.outcome.error if isinstance(self.outcome, Ask | Refuse) else None

    @property
    def is_local_failure(self) -> bool:
        """Whether it failed only because our own file cannot be used."""
        error = self.error
        if isinstance(error, InvalidError):
            return error.problems[0].file == self.path and self.path != self.mail.origin
        return isinstance(error, FileError | DuplicateGameError | LostMovesError)

    @property
    def reason(self) -> Reason | None:
        """Why the game is not done with the message, or None if it is."""
        if self.is_local_failure:
            return Reason.UNUSABLE_FILE
        match self.outcome:
            case Ask(Consent.BOTH_SIDES) | Refuse(OwnMoveError()):
                return Reason.OWN_MOVES
            case Ask(preview=preview) if self.mail.bounce or (preview and not preview.has_moves):
                return Reason.OTHER
            case Ask():
                return Reason.MOVE
            case Refuse(MissingGameError()):
                # A reply to several people that names no player may be meant for a director.
                is_for_us = self.proposal.game or self.mail.recipients.count("@") <= 1
                return Reason.MISSING_FILE if is_for_us else None
            case Refuse(ClaimRequestError()):
                return Reason.REQUEST
            case Refuse() if self.before and self.peer.side:
                return Reason.REFUSED
        return None
