"""Takes what mails bring into our games, in the order of each game."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Final

from corr.edit.rewrite import rewrite
from corr.errors import CorrError, RefusedError
from corr.exchange.reconcile import same_play
from corr.home.home import Desk
from corr.mail.mime import message
from corr.mail.mime.message import Mail
from corr.mail.receive import digest_reply
from corr.mail.receive.decide import decide
from corr.mail.receive.extract import Incoming, Receiver, by_game, with_text
from corr.mail.receive.outcomes import (
    Applied,
    Asked,
    Automatic,
    NewGame,
    Outcome,
    Receipt,
    Refused,
    Unvouched,
)
from corr.mail.receive.thread import Thread, may_be_ours, still_news
from corr.mail.reply.quotes import own_words, paragraphs
from corr.mail.transport.mailbox import RawMail
from corr.model import players
from corr.model.clocks import Passages
from corr.model.comments import newly_said
from corr.model.game import Game, player_in
from corr.model.players import Who
from corr.storage import read, write
from corr.storage.index import GameIndex
from corr.verify.tags import is_marked_in_play
from corr.workflows import delivery_status
from corr_pgx.model import OTHER

_NOTHING: Final = "it holds no game, and answers no mail of one: a reply must quote the game's mail"


class Reception:
    """The games of one folder, as one receiver's."""

    def __init__(self, games: GameIndex, receiver: Receiver, desk: Desk) -> None:
        self.games, self.receiver, self._desk = games, receiver, desk
        self._arrivals: dict[str, datetime] = {}  # of this run, for someone with no journal
        self._by_opponent = _games_by_opponent(games, receiver.who)

    def mails_in(self, raw: RawMail) -> list[Mail]:
        """Nothing, for a mailbox's mail that cannot concern us."""
        return message.parse(raw, self._by_opponent)

    def parts_of(self, mail: Mail) -> list[Incoming]:
        """What a mail has for each game. One from an opponent that names none goes with theirs."""
        if parts := by_game(mail, self.receiver.now):
            return self._named_round(parts) if self.receiver.read_as else parts
        labels = self._by_opponent.get(players.address_key(mail.sender), [])
        is_wanted = len(labels) == 1 if self.receiver.read_as else mail.in_mailbox and labels
        return [Incoming(with_text(mail), labels[0], is_guess=True)] if is_wanted else []

    def _named_round(self, parts: list[Incoming]) -> list[Incoming]:
        """Of a reply to a cover, the one game that `read_as` is for."""
        if not any(part.round for part in parts):
            return parts
        number, _ = digest_reply.labelled(self.receiver.read_as or "")
        held = [part for part in parts if part.round and self.games.holds(part.label)]
        if len(named := [part for part in held if number in (0, part.round)]) != 1:
            example = f"Round {(held or parts)[0].round}: TURN"
            raise RefusedError(f'this mail answers several games: say which, as in "{example}"')
        return [named[0]._replace(is_aside=False)]

    def receive(self, mails: Iterable[Mail]) -> Iterator[Receipt]:
        """A receipt for each mail that is worth a word, as soon as any change is saved.

        One bad mail stops no other.
        """
        by_label: dict[str, list[Incoming]] = {}
        for mail in mails:
            parts = self.parts_of(mail)
            if mail.fault or not (parts or mail.in_mailbox or mail.encloses):
                yield Receipt(Incoming(mail, ""), _of_no_game(mail))
            for incoming in parts:
                by_label.setdefault(incoming.label, []).append(incoming)
        for label, parts in by_label.items():
            receipts = self._receive_game(label, parts)
            yield from (receipt for receipt in receipts if not receipt.is_empty_aside)

    def take(self, incoming: Incoming, receiver: Receiver, *, only_acts: bool = False) -> Receipt:
        """Decide on one mail, and save what it adds; with `only_acts`, if it adds an act."""
        path, ours = "", None
        try:
            if not (path := self.games.find(incoming.label) or ""):
                return self._add(incoming, receiver)
            with write.editing(path, receiver.now) as (document, save):
                ours = document.game
                side = players.only_side(ours.tags, receiver.who)
                passages = self._arrivals | delivery_status.passages(self._desk, ours, side)
                outcome = self._decide(incoming, ours, receiver, passages)
                if not isinstance(outcome, Applied) or (only_acts and not outcome.joined.has_acts):
                    return Receipt(incoming, outcome, path, ours)
                changed = rewrite(document, outcome.joined.game, receiver.now)
                # First, so that no kill leaves an act in the file whose arrival is not known.
                self._note(incoming, ours, changed.game, receiver)
                return Receipt(incoming, outcome, path, ours, save(changed))
        except CorrError as error:
            return Receipt(incoming, Refused(error), path, ours)

    def _add(self, incoming: Incoming, receiver: Receiver) -> Receipt:
        outcome = self._decide(incoming, None, receiver, {})
        if not isinstance(outcome, NewGame):
            return Receipt(incoming, outcome)
        # A game that the journal knows and the folder lacks was archived or deleted.
        if receiver.is_unattended and delivery_status.is_by_mail(self._desk, outcome.game):
            gone = RefusedError(f"it is about game {incoming.label}, which you have put away")
            said = (one.comment.text for one in newly_said(None, outcome.game)[-1:])
            return Receipt(incoming, Refused(gone, (*said, *outcome.words)))
        if (path := self.games.add(outcome.game, outcome.title)) is None:
            return self.take(incoming, receiver)
        self._note(incoming, None, outcome.game, receiver)
        return Receipt(incoming, outcome, path)

    def _decide(
        self, incoming: Incoming, ours: Game | None, receiver: Receiver, passages: Passages
    ) -> Outcome:
        return decide(incoming, ours, receiver, passages)

    def _note(self, incoming: Incoming, ours: Game | None, after: Game, receiver: Receiver) -> None:
        self._arrivals |= delivery_status.note_received(
            self._desk, incoming.mail, ours, after, receiver
        )

    def _receive_game(self, label: str, parts: list[Incoming]) -> Iterator[Receipt]:
        receiver, ours = self.receiver, self.our_game(label)
        thread, unchanged = Thread(parts, ours), []
        for index, incoming in enumerate(thread.mails):
            later = [other for other in thread.mails[index + 1 :] if not other.is_guess]
            if receiver.who or not thread.is_overtaken(incoming):
                receipt = self._take_in_thread(incoming, later, thread, ours)
                if receipt.changed:
                    yield receipt
                else:
                    unchanged.append((receipt, later))
        ours = self.our_game(label) if unchanged else None
        thread = Thread(parts, ours)
        for receipt, later in unchanged:
            if isinstance(receipt.outcome, Asked | Unvouched) and later:
                receipt = self.take(receipt.incoming, receiver)  # A later mail may have settled it.
            if not receipt.mail.in_mailbox or receipt.changed or receipt.is_our_fault:
                yield receipt
            elif ours is None:
                if self.games.holds(label) or may_be_ours(receipt.incoming, receiver.who):
                    yield receipt
            elif (outcome := still_news(receipt, later, thread, receiver)) is not None:
                yield receipt._replace(outcome=outcome)

    def _take_in_thread(
        self, incoming: Incoming, later: list[Incoming], thread: Thread, ours: Game | None
    ) -> Receipt:
        """A mailbox is read again and again, so its old mails must undo nothing that came since."""
        receiver = self.receiver
        if not (incoming.mail.in_mailbox and ours):
            return self.take(incoming, receiver)
        if thread.is_moved_past(incoming, later):
            receiver = receiver._replace(takeback=False)
        # An old mail could bring back an old address, or a comment since deleted.
        is_current = incoming.game and same_play(ours, incoming.game)
        is_recent = is_current or thread.is_since_our_last_act(
            incoming, players.only_side(ours.tags, receiver.who)
        )
        sender = incoming.mail.sender
        is_outdated = any(
            other.game and not other.is_reply and other.mail.sender == sender for other in later
        )
        only_acts = is_outdated or not (is_recent or receiver.is_unattended)
        return self.take(incoming, receiver, only_acts=only_acts)

    def our_game(self, label: str) -> Game | None:
        try:
            path = self.games.find(label)
            return read.load(path, self.receiver.now).game if path else None
        except CorrError:
            return None  # Each mail that needs the game will report it.


def _games_by_opponent(games: GameIndex, who: Who | None) -> dict[str, list[str]]:
    """The labels of our games in play, by the opponent's address."""
    found = defaultdict(list)
    for label, tags in games.tags.items():
        if (side := players.only_side(tags, who)) and is_marked_in_play(tags):
            theirs, ours = (player_in(tags, one).address for one in (OTHER[side], side))
            if theirs and not players.same_address(theirs, ours):
                found[players.address_key(theirs)].append(label)
    return found


def _of_no_game(mail: Mail) -> Outcome:
    if mail.fault:
        return Refused(RefusedError(mail.fault))
    words = paragraphs(own_words(with_text(mail).text, (), ()))
    if mail.bounce or mail.is_automatic:
        return mail.bounce or Automatic(words)
    return Refused(RefusedError(_NOTHING), words)
