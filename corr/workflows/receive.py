"""Takes what mails bring into our games, in the order of each game."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Final

from corr.edit.rewrite import rewrite_document
from corr.errors import CorrError, RefusedError
from corr.exchange.reconcile import has_same_moves
from corr.home.home import Home
from corr.mail.mime.message import Mail, parse_mail
from corr.mail.receive import digest_reply
from corr.mail.receive.decide import decide_outcome
from corr.mail.receive.extract import (
    GameMessage,
    extract_game_messages,
    normalise_body,
)
from corr.mail.receive.outcomes import (
    Ambiguous,
    Applied,
    AutoReply,
    MailResult,
    NewGame,
    Outcome,
    ReceiveOptions,
    Refused,
    UnknownSender,
)
from corr.mail.receive.thread import Thread, may_be_ours, outcome_to_report
from corr.mail.reply.quotes import join_paragraphs, remove_quote
from corr.mail.transport.mailbox import RawMail
from corr.model import players
from corr.model.clocks import DeliveryTimes
from corr.model.comments import find_new_comments
from corr.model.game import Game, player_from_tags
from corr.model.players import PlayerRef
from corr.storage.index import GameIndex
from corr.storage.read import load_game
from corr.storage.write import open_for_edit
from corr.verify.tags import is_marked_in_play
from corr.workflows import delivery_status
from corr_pgx.model import OTHER_SIDE

_NOTHING: Final = "it holds no game, and answers no mail of one: a reply must quote the game's mail"


class MailProcessor:
    """The games of one folder, as one receiver's."""

    def __init__(self, games: GameIndex, receiver: ReceiveOptions, home: Home) -> None:
        self.games, self.options, self._home = games, receiver, home
        self._arrivals: dict[str, datetime] = {}  # of this run, for someone with no journal
        self._by_opponent = _games_by_opponent(games, receiver.who)

    def parse(self, raw: RawMail) -> list[Mail]:
        """Nothing, for a mailbox's mail that cannot concern us."""
        return parse_mail(raw, self._by_opponent)

    def split_by_game(self, mail: Mail) -> list[GameMessage]:
        """What a mail has for each game. One from an opponent that names none goes with theirs."""
        if parts := extract_game_messages(mail, self.options.now):
            return self._named_round(parts) if self.options.read_as else parts
        labels = self._by_opponent.get(players.address_key(mail.sender), [])
        is_wanted = len(labels) == 1 if self.options.read_as else mail.in_mailbox and labels
        return (
            [GameMessage(normalise_body(mail), labels[0], is_matched_by_sender=True)]
            if is_wanted
            else []
        )

    def _named_round(self, parts: list[GameMessage]) -> list[GameMessage]:
        """Of a reply to a cover, the one game that `read_as` is for."""
        if not any(part.round for part in parts):
            return parts
        number, _ = digest_reply.split_round_label(self.options.read_as or "")
        held = [part for part in parts if part.round and self.games.has_game(part.label)]
        if len(named := [part for part in held if number in (0, part.round)]) != 1:
            example = f"Round {(held or parts)[0].round}: TURN"
            raise RefusedError(f'this mail answers several games: say which, as in "{example}"')
        return [named[0]._replace(is_only_quoted=False)]

    def receive(self, mails: Iterable[Mail]) -> Iterator[MailResult]:
        """A receipt for each mail that is worth a word, as soon as any change is saved.

        One bad mail stops no other.
        """
        by_label: dict[str, list[GameMessage]] = {}
        for mail in mails:
            parts = self.split_by_game(mail)
            if mail.parse_error or not (parts or mail.in_mailbox or mail.is_forward):
                yield MailResult(GameMessage(mail, ""), _of_no_game(mail))
            for incoming in parts:
                by_label.setdefault(incoming.label, []).append(incoming)
        for label, parts in by_label.items():
            receipts = self._receive_game(label, parts)
            yield from (receipt for receipt in receipts if not receipt.is_unanswered_quote)

    def apply(
        self, incoming: GameMessage, receiver: ReceiveOptions, *, only_moves: bool = False
    ) -> MailResult:
        """Decide on one mail, and save what it adds; with `only_acts`, if it adds an act."""
        path, ours = "", None
        try:
            if not (path := self.games.find(incoming.label) or ""):
                return self._add(incoming, receiver)
            with open_for_edit(path, receiver.now) as (document, save):
                ours = document.game
                side = players.find_unique_side(ours.tags, receiver.who)
                delivery_times = self._arrivals | delivery_status.get_delivery_times(
                    self._home, ours, side
                )
                outcome = self._decide(incoming, ours, receiver, delivery_times)
                if not isinstance(outcome, Applied) or (
                    only_moves and not outcome.merged.has_moves
                ):
                    return MailResult(incoming, outcome, path, ours)
                changed = rewrite_document(document, outcome.merged.game, receiver.now)
                # First, so that no kill leaves an act in the file whose arrival is not known.
                self._note(incoming, ours, changed.game, receiver)
                return MailResult(incoming, outcome, path, ours, save(changed))
        except CorrError as error:
            return MailResult(incoming, Refused(error), path, ours)

    def _add(self, incoming: GameMessage, receiver: ReceiveOptions) -> MailResult:
        outcome = self._decide(incoming, None, receiver, {})
        if not isinstance(outcome, NewGame):
            return MailResult(incoming, outcome)
        # A game that the journal knows and the folder lacks was archived or deleted.
        if receiver.is_unattended and delivery_status.was_played_by_mail(self._home, outcome.game):
            gone = RefusedError(f"it is about game {incoming.label}, which you have put away")
            said = (one.comment.text for one in find_new_comments(None, outcome.game)[-1:])
            return MailResult(incoming, Refused(gone, (*said, *outcome.text)))
        if (path := self.games.add(outcome.game, outcome.title)) is None:
            return self.apply(incoming, receiver)
        self._note(incoming, None, outcome.game, receiver)
        return MailResult(incoming, outcome, path)

    def _decide(
        self,
        incoming: GameMessage,
        ours: Game | None,
        receiver: ReceiveOptions,
        delivery_times: DeliveryTimes,
    ) -> Outcome:
        return decide_outcome(incoming, ours, receiver, delivery_times)

    def _note(
        self, incoming: GameMessage, ours: Game | None, after: Game, receiver: ReceiveOptions
    ) -> None:
        self._arrivals |= delivery_status.record_received(
            self._home, incoming.mail, ours, after, receiver
        )

    def _receive_game(self, label: str, parts: list[GameMessage]) -> Iterator[MailResult]:
        receiver, ours = self.options, self.load_our_game(label)
        thread, unchanged = Thread(parts, ours), []
        for index, incoming in enumerate(thread.messages):
            later = [
                other for other in thread.messages[index + 1 :] if not other.is_matched_by_sender
            ]
            if receiver.who or not thread.was_taken_back(incoming):
                receipt = self._take_in_thread(incoming, later, thread, ours)
                if receipt.changed:
                    yield receipt
                else:
                    unchanged.append((receipt, later))
        ours = self.load_our_game(label) if unchanged else None
        thread = Thread(parts, ours)
        for receipt, later in unchanged:
            if isinstance(receipt.outcome, Ambiguous | UnknownSender) and later:
                receipt = self.apply(receipt.message, receiver)  # A later mail may have settled it.
            if not receipt.mail.in_mailbox or receipt.changed or receipt.is_local_failure:
                yield receipt
            elif ours is None:
                if self.games.has_game(label) or may_be_ours(receipt.message, receiver.who):
                    yield receipt
            elif (outcome := outcome_to_report(receipt, later, thread, receiver)) is not None:
                yield replace(receipt, outcome=outcome)

    def _take_in_thread(
        self, incoming: GameMessage, later: list[GameMessage], thread: Thread, ours: Game | None
    ) -> MailResult:
        """A mailbox is read again and again, so its old mails must undo nothing that came since."""
        receiver = self.options
        if not (incoming.mail.in_mailbox and ours):
            return self.apply(incoming, receiver)
        if thread.is_outdated(incoming, later):
            receiver = receiver._replace(takeback=False)
        # An old mail could bring back an old address, or a comment since deleted.
        is_current = incoming.game and has_same_moves(ours, incoming.game)
        is_recent = is_current or thread.is_after_our_last_move(
            incoming, players.find_unique_side(ours.tags, receiver.who)
        )
        sender = incoming.mail.sender
        is_outdated = any(
            other.game and not other.is_reply and other.mail.sender == sender for other in later
        )
        only_acts = is_outdated or not (is_recent or receiver.is_unattended)
        return self.apply(incoming, receiver, only_moves=only_acts)

    def load_our_game(self, label: str) -> Game | None:
        """Return our copy of a game, or None if it cannot be used."""
        try:
            path = self.games.find(label)
            return load_game(path, self.options.now).game if path else None
        except CorrError:
            return None  # Each mail that needs the game will report it.


def _games_by_opponent(games: GameIndex, who: PlayerRef | None) -> dict[str, list[str]]:
    """The labels of our games in play, by the opponent's address."""
    found = defaultdict(list)
    for label, tags in games.tags.items():
        if (side := players.find_unique_side(tags, who)) and is_marked_in_play(tags):
            theirs, ours = (player_from_tags(tags, one).address for one in (OTHER_SIDE[side], side))
            if theirs and not players.is_same_address(theirs, ours):
                found[players.address_key(theirs)].append(label)
    return found


def _of_no_game(mail: Mail) -> Outcome:
    if mail.parse_error:
        return Refused(RefusedError(mail.parse_error))
    words = join_paragraphs(remove_quote(normalise_body(mail).text, (), ()))
    if mail.bounce or mail.is_automatic:
        return mail.bounce or AutoReply(words)
    return Refused(RefusedError(_NOTHING), words)
