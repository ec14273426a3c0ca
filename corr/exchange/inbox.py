"""Decide on each message, and save what it adds to its game."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Final

from corr.edit.rewrite import rewrite_document
from corr.errors import CorrError
from corr.exchange import peers
from corr.exchange.decide import decide
from corr.exchange.journal import Journal, JournalError
from corr.exchange.outbox import find_offered_reading, list_sent_texts
from corr.exchange.outcomes import (
    Ask,
    Consent,
    Consents,
    Ignore,
    Known,
    MissingGameError,
    Peer,
    Receipt,
    Refuse,
    Role,
    Take,
)
from corr.exchange.reconcile import ConflictError, has_same_moves
from corr.exchange.recording import record_receipt
from corr.exchange.routing import Router
from corr.exchange.thread import Thread, sort_newest_first
from corr.mail.local import RawMail
from corr.mail.proposals import Proposal
from corr.mail.reply.parser import Paragraphs
from corr.model import players
from corr.model.comments import find_new_comments
from corr.model.fingerprints import hash_parts, label_of, last_move_key, move_keys
from corr.model.game import Game
from corr.storage.write import open_for_edit

_MAX_LINES_KEPT: Final = 60
# The user's own copy may have whatever they took on another computer.
_OWN_CONSENTS: Final = {Consent.RULING: "", Consent.CLAIM: ""}


class _EarlierLines:
    """The lines that a sender has had in an earlier message. The journal keeps only hashes."""

    def __init__(self, journal: Journal, proposal: Proposal) -> None:
        self._journal = journal
        self._sender = players.address_key(proposal.mail.sender)
        self._message = hash_parts(proposal.mail.message_id or proposal.mail.text)

    def __contains__(self, line: object) -> bool:
        return self._find_first_message(str(line)) not in (None, self._message)

    def add(self, text: Paragraphs) -> None:
        if not (text and self._sender):
            return
        with self._journal.transaction():
            for line in "\n".join(text).splitlines()[:_MAX_LINES_KEPT]:
                if self._find_first_message(line) is None:
                    self._journal.set_notice(self._sender, "line", hash_parts(line), self._message)

    def _find_first_message(self, line: str) -> str | None:
        return self._journal.find_notice(self._sender, "line", hash_parts(line))


@dataclass
class Inbox:
    """Takes messages into the games that a router knows. Raises only `JournalError`."""

    router: Router
    consents: Consents = field(default_factory=dict)
    dates_pasted_text: bool = False

    def receive(self, raws: Iterable[RawMail]) -> Iterator[Receipt]:
        """Handle messages that are not kept in the journal."""
        by_label: dict[str, list[Proposal]] = {}
        for raw in raws:
            for proposal in self.router.route_raw(raw):
                by_label.setdefault(proposal.label, []).append(proposal)
        for label, proposals in by_label.items():
            yield from self.handle(label, proposals)

    def handle(self, label: str, proposals: list[Proposal]) -> Iterator[Receipt]:
        """Apply one game's messages in the order of play, and yield each receipt worth reporting.

        A receipt is yielded as soon as its change is saved. One bad message stops no other.
        """
        if not label or label in self.router.kept:
            now = self.router.now
            for proposal in sorted(proposals, key=lambda each: each.mail.arrival or now):
                receipts = self.apply_fully(proposal, self.consents)
                yield from (each for each in receipts if not self._is_history(each))
            return
        own_copies = [each for each in proposals if each.is_own and each.game and not each.is_reply]
        # The newest comes first, since it has settled any takebacks in those before it.
        for index, proposal in enumerate(sort_newest_first(own_copies)):
            receipt = self.apply(proposal, self.consents)
            if receipt.changed or receipt.is_local_failure or (receipt.error and index == 0):
                yield receipt
        copied = set(map(id, own_copies))
        if others := [each for each in proposals if id(each) not in copied]:
            yield from self._handle_thread(label, others)

    def apply_fully(self, proposal: Proposal, consents: Consents) -> Iterator[Receipt]:
        """Apply a message, and then whatever of it is left over."""
        receipt = self.apply(proposal, consents)
        yield receipt
        if isinstance(receipt.outcome, Take) and receipt.outcome.is_partial:
            used = (Consent.BOTH_SIDES, Consent.CORRECTION)
            rest = self.apply(proposal, {key: consents[key] for key in consents if key not in used})
            if rest.changed or isinstance(rest.outcome, Ask):
                yield replace(rest, is_remainder=True)

    def apply(self, proposal: Proposal, consents: Consents, *, only_moves: bool = False) -> Receipt:
        """Decide on one message, and save what it adds: with `only_moves`, only a move."""
        router = self.router
        receipt = Receipt(proposal, Ignore(), Peer(None), consents, router.now)
        try:
            receipt = replace(receipt, path=router.games.find(proposal.label) or "")
            if not receipt.path:
                return self._add_game(self._decide(receipt))
            with open_for_edit(receipt.path, router.now) as (document, save):
                if proposal.label in router.kept:
                    peers.require_nothing_lost(router.journal, document)
                receipt = replace(receipt, before=document.game)  # A refusal has it too.
                receipt = self._decide(receipt)
                outcome = receipt.outcome
                if isinstance(outcome, Take) and only_moves and not outcome.merged.has_moves:
                    receipt = replace(receipt, outcome=Ignore(outcome.text, is_repeat=True))
                if not isinstance(receipt.outcome, Take):
                    return record_receipt(self.router, receipt)
                changed = rewrite_document(document, receipt.outcome.merged.game, router.now)
                # Record first, so that no crash leaves a move in the file with no arrival time.
                receipt = replace(record_receipt(self.router, receipt), update=save(changed))
                if proposal.label in router.kept:
                    peers.keep_record(router.journal, changed)
                return receipt
        except JournalError:
            raise
        except CorrError as error:
            return replace(receipt, outcome=Refuse(error))

    def _decide(self, receipt: Receipt) -> Receipt:
        receipt = self.foresee(receipt)
        _EarlierLines(self.router.journal, receipt.proposal).add(receipt.outcome.text)
        return receipt

    def foresee(self, receipt: Receipt) -> Receipt:
        """Return a receipt with the peer and the outcome of its message. Nothing is written."""
        router = self.router
        proposal = receipt.proposal
        peer = router.find_peer(proposal, receipt.before)
        consents = {**receipt.consents, **(_OWN_CONSENTS if peer.role is Role.SELF else {})}
        known = Known(
            router.now,
            router.journal.list_delivery_times(proposal.label),
            list_sent_texts(router.journal, proposal),
            self.dates_pasted_text,
            find_offered_reading(router.journal, proposal) if proposal.is_reply else "",
            _EarlierLines(router.journal, proposal),
        )
        outcome = decide(receipt.before, peer, proposal, known, consents)
        receipt = replace(receipt, peer=peer, outcome=outcome)
        if peer.role is Role.SELF and not self._is_new_to_this_computer(receipt):
            return replace(receipt, outcome=Ignore(is_repeat=True))
        return receipt

    def _is_history(self, receipt: Receipt) -> bool:
        """Return whether whoever kept the record before this journal has dealt with a message."""
        arrival = receipt.mail.arrival
        if receipt.changed or not (receipt.before and arrival):
            return False
        kept_since = self.router.kept[receipt.proposal.label].since
        last_move = receipt.before.last_timestamp
        return bool(last_move and arrival <= last_move and arrival < kept_since)

    def _is_new_to_this_computer(self, receipt: Receipt) -> bool:
        """Only what the user wrote counts, and a move that was undone here does not come back."""
        outcome = receipt.outcome
        line = receipt.proposal.game
        if receipt.proposal.is_reply and not (isinstance(outcome, Take) and outcome.is_typed):
            return False
        if isinstance(outcome, Take):
            if receipt.before and not outcome.merged.has_moves:
                return True
            line = outcome.merged.game
        elif not isinstance(receipt.error, ConflictError):
            return False
        assert line
        side = players.side_of(line, self.router.who or "")
        return not self.router.journal.has_seen(label_of(line), last_move_key(line, side))

    def _add_game(self, receipt: Receipt) -> Receipt:
        proposal = receipt.proposal
        is_put_away = self.router.journal.is_played_by_mail(proposal.label)
        if proposal.game and proposal.mail.raw.is_fetched and is_put_away:
            if isinstance(receipt.outcome, Ignore):
                return receipt
            # The user has archived or deleted the game, so `sync` does not bring it back.
            error = MissingGameError(f"it is about game {proposal.label}, which you have put away")
            comments = [each.comment.text for each in find_new_comments(None, proposal.game)]
            return replace(receipt, outcome=Refuse(error, (*comments[-1:], *receipt.outcome.text)))
        if not (isinstance(receipt.outcome, Take) and proposal.copy):
            return receipt
        title = proposal.copy.verdict.parsed.record.title
        path = self.router.games.add(receipt.outcome.merged.game, title)
        if path is None:  # Another process has just saved it.
            return self.apply(proposal, receipt.consents)
        return record_receipt(self.router, replace(receipt, path=path))

    # The order of one game's messages

    def _handle_thread(self, label: str, proposals: list[Proposal]) -> Iterator[Receipt]:
        ours = self.router.load(label)
        thread = Thread(proposals, ours)
        ordered = thread.messages
        if not self.router.who:
            # An onlooker has no turns of their own to show which of two lines was played on.
            ordered = sorted(ordered, key=thread.was_taken_back)
        unchanged = []
        for proposal in ordered:
            for receipt in self._apply_in_thread(proposal, thread, ours):
                if receipt.changed:
                    yield receipt
                elif not proposal.is_own or receipt.is_local_failure:
                    unchanged.append(receipt)
        if not unchanged:
            return
        final_thread = Thread(proposals, self.router.load(label))
        for receipt in unchanged:
            later = thread.list_later(receipt.proposal)
            if isinstance(receipt.outcome, Ask) and not receipt.error and later:
                receipt = self.apply(receipt.proposal, self.consents)  # That may have settled it.
            if reported := self._choose_report(receipt, final_thread, later):
                yield reported

    def _apply_in_thread(
        self, proposal: Proposal, thread: Thread, ours: Game | None
    ) -> Iterable[Receipt]:
        """Apply a message so that an old one in a mailbox undoes nothing that came after it."""
        consents = dict(self.consents)
        if not (proposal.mail.in_mailbox and ours):
            return self.apply_fully(proposal, consents)
        later = thread.list_later(proposal)
        if thread.is_outdated(proposal, later):
            consents.pop(Consent.TAKEBACK, None)
            consents.pop(Consent.CORRECTION, None)
        # An old message could bring back an old address, or a comment that was since deleted.
        side = players.find_unique_side(ours.tags, self.router.who)
        is_current = proposal.game is not None and has_same_moves(ours, proposal.game)
        is_recent = is_current or thread.is_after_our_last_move(proposal, side)
        has_newer_copy = any(
            other.game and not other.is_reply and other.mail.sender == proposal.mail.sender
            for other in later
        )
        if has_newer_copy or not (is_recent or proposal.mail.raw.is_fetched):
            return [self.apply(proposal, consents, only_moves=True)]
        return self.apply_fully(proposal, consents)

    def _choose_report(
        self, receipt: Receipt, thread: Thread, later: list[Proposal]
    ) -> Receipt | None:
        proposal = receipt.proposal
        if not proposal.mail.in_mailbox or receipt.changed or receipt.is_local_failure:
            return receipt
        if receipt.before is None:
            return receipt if self._may_be_ours(proposal) else None
        if receipt.error and proposal.game and thread.contradicts_ours(proposal):
            line = proposal.game
            # A quoted record ends with our own move, so it says nothing of what was settled.
            is_settled = self.router.journal.has_seen(proposal.label, move_keys(line)[-1])
            if not (thread.is_withdrawn(proposal, line) or (is_settled and not proposal.is_quote)):
                return replace(receipt, is_outdated=thread.is_outdated(proposal, later))
            text = receipt.outcome.text
            is_shown = text and proposal.mail.raw.is_fetched
            return replace(receipt, outcome=Ignore(text)) if is_shown else None
        return thread.choose_report(receipt, later)

    def _may_be_ours(self, proposal: Proposal) -> bool:
        """Return whether a message about a game that we do not have could be meant for us."""
        if self.router.games.has_game(proposal.label):
            return True
        if proposal.mail.bounce or proposal.mail.is_autoreply:
            return False
        if proposal.copy is None:
            return bool(proposal.fingerprint)
        tags = proposal.copy.verdict.tags
        who = self.router.who
        is_others = who and proposal.game and not players.matching_sides(tags, who)
        return "Id" in tags and not is_others
