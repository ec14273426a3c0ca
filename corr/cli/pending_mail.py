"""Ask the user about a message that was not taken, and take, answer or dismiss it as they say."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Final

from corr.cli import output, questions
from corr.cli.mail_advice import advise_in_next
from corr.cli.mail_descriptions import describe_for_opponent, list_own_moves
from corr.cli.mail_report import MailReporter
from corr.cli.questions import SkipError
from corr.cli.submit import save_and_report, send_or_print_mail
from corr.edit.actor import Actor
from corr.edit.tags import set_tag
from corr.errors import InvalidError
from corr.exchange.fetch import load_proposals
from corr.exchange.inbox import Inbox
from corr.exchange.journal import Pending, Reason
from corr.exchange.outbox import Outbox, write_letter
from corr.exchange.outcomes import Ask, Consent, Consents, Receipt, Refuse, Role, Take
from corr.mail.layout import sentence
from corr.model import players
from corr.model.fingerprints import label_of, move_keys
from corr.player import automatic
from corr.player.games import PlayerGame
from corr.referee import messages
from corr.referee.event import Event, change_players_address
from corr.referee.post import Post
from corr.render.diagnostics import explain_error, explain_problem
from corr.render.terminal import pluralise
from corr.storage.index import GameIndex
from corr.sync import Sync
from corr_pgx.model import SIDES

_DOUBTS: Final = (Consent.SENDER, Consent.KEY, Consent.JUNK)
_QUESTIONS: Final = {
    Consent.TAKEBACK: "Allow the takeback?",
    Consent.RULING: "Accept the ruling?",
    Consent.CLAIM: "Accept the claim all the same?",
    Consent.CORRECTION: "Follow the referee?",
    Consent.TIMESTAMP: "Take it all the same?",
}
# The question about each of these has already said who sent the mail, and where it is.
_COVERING: Final = (*_DOUBTS, Consent.READING, Consent.RULING, Consent.CORRECTION)
_DISMISS: Final = "Dismiss this mail? If not, it goes on waiting."


def ask_and_apply(inbox: Inbox, receipt: Receipt) -> list[Receipt]:
    """Ask for the consent that a message needs, and decide again. A no returns nothing.

    A yes lifts one check only. If the message then fails another, that is a new question.
    """
    ask = receipt.outcome
    if not isinstance(ask, Ask):
        return []
    consents = {**receipt.consents, ask.consent: ""}
    if ask.consent in _COVERING:
        consents |= {Consent.SENDER: "", Consent.JUNK: ""}
    if ask.consent is Consent.READING:
        reading = _choose_reading(inbox, receipt, ask, consents) if receipt.peer.side else ""
        if not reading:
            return []
        consents[Consent.READING] = reading
        if ask.needs_takeback:
            consents[Consent.TAKEBACK] = ""
    elif not questions.confirm(_word_question(receipt, ask), "No leaves your game as it is."):
        return []
    return list(inbox.apply_fully(receipt.proposal, consents))


def _word_question(receipt: Receipt, ask: Ask) -> str:
    if ask.consent is Consent.BOTH_SIDES:
        count = len(list_own_moves(receipt))
        return ("Did you start it?", "Did you play it?", "Did you play them?")[min(count, 2)]
    if ask.consent is Consent.CORRECTION and ask.preview and receipt.peer.role is Role.OPPONENT:
        return f"Restore {ask.preview.game.turns[-1]}?"
    if ask.consent is Consent.TAKEBACK and receipt.proposal.is_own:
        return "Replace the turn on this computer with the one that you sent?"
    return "Take it?" if ask.consent in _DOUBTS else _QUESTIONS[ask.consent]


def _choose_reading(inbox: Inbox, receipt: Receipt, ask: Ask, consents: Consents) -> str:
    """Return the move that the user says a message means, or an empty string to leave it."""
    readings = ask.readings
    choices = {str(number): reading for number, reading in enumerate(readings, 1)}
    if ask.needs_takeback:
        output.echo("This would replace the turn that you have from them.")
    if len(readings) == 1:
        choices["y"] = choices["yes"] = readings[0]
        question = f'Take it as "{readings[0]}"? (y, another turn, or Enter to leave it) '
    elif readings:
        output.echo(*(f"  {number}: {reading}" for number, reading in choices.items()))
        question = "What did they mean? (a number, a turn, or Enter to leave it) "
    else:
        question = "What did they mean? (a turn, or Enter to leave it) "

    while True:
        typed = questions.ask(question, "What you choose or type is played as their move.")
        if typed.lower() in ("", "n", "no"):
            return ""
        if typed.lower() in choices:
            return choices[typed.lower()]
        trial = replace(
            receipt, consents={**consents, Consent.READING: typed, Consent.TAKEBACK: ""}
        )
        outcome = replace(inbox, dates_pasted_text=True).foresee(trial).outcome
        if not isinstance(outcome, Refuse):
            return typed
        mistake = explain_error(outcome.error)
        if isinstance(outcome.error, InvalidError):
            mistake = explain_problem(outcome.error.problems[0])
        output.echo(f"What you typed cannot be played: {mistake}.")


class PendingMail:
    """The part of `next` that goes through the messages that `sync` has left for the user."""

    def __init__(self, sync: Sync) -> None:
        self._options = sync.options
        self._events = [event for event in sync.events if event.is_refereed_here]
        self._inbox = sync.open_inbox(GameIndex(sync.options.home.settings.games))
        self._router = self._inbox.router
        self._journal = self._router.journal
        ask = partial(ask_and_apply, self._inbox)
        self._reporter = MailReporter(advise_in_next, ask, keeps_mail=True)

    def settle_mail_without_game(self) -> bool:
        """Ask about the mail of games that are not in the folder. Return whether there was any."""
        by_label: dict[str, list[Pending]] = {}
        for pending in self._journal.list_pending():
            if not (self._router.games.has_game(pending.game) or pending.game in self._router.kept):
                by_label.setdefault(pending.game, []).append(pending)
        for label, mails in by_label.items():
            output.echo("", f"=== game {label}")
            with suppress(SkipError):
                self._settle_without_game(label, mails)
        return bool(by_label)

    def settle_game(self, entry: PlayerGame) -> bool:
        """Ask about one game's mail. Return whether it is then safe to offer a move."""
        if entry.delivery.is_kept_here:
            return True
        mails = self._journal.list_pending(label_of(entry.game))
        left = [pending for pending in mails if pending.needs_user and not self.settle(pending)]
        # If the user may have moved on another computer, a move here would be a second one.
        return all(pending.reason != Reason.OWN_MOVES for pending in left)

    def settle(self, pending: Pending) -> bool:
        """Take, answer, dismiss or leave one message, and return whether it is done."""
        receipts = self._decide_and_ask(pending)
        left = [receipt for receipt in receipts if receipt.reason]
        if any(receipt.is_local_failure for receipt in left):
            return False
        if left and not self._answer_or_dismiss(pending, left[0]):
            return False
        for line in filter(None, (receipt.proposal.game for receipt in left)):
            self._journal.record_move(pending.game, move_keys(line)[-1])
        # If it named no game, it may be pending in others. Now it is known which it was for.
        is_placed = any(each.changed and each.proposal.is_matched_by_sender for each in receipts)
        for other in self._journal.list_pending() if is_placed else [pending]:
            if other.hash == pending.hash:
                self._journal.finish(other.hash, other.game)
        for receipt in receipts:
            self._offer_new_address(receipt)
        return True

    def _decide_and_ask(self, pending: Pending) -> list[Receipt]:
        receipts = []
        for proposal in load_proposals(self._router, pending.hash, pending.game):
            for receipt in self._inbox.apply_fully(proposal, {}):
                if receipt.changed or receipt.reason:
                    receipts += self._reporter.report(receipt)
        return receipts

    def _settle_without_game(self, label: str, mails: list[Pending]) -> None:
        # The newest comes first, since it has the most of the game.
        for pending in reversed(mails):
            if pending.reason != Reason.MISSING_FILE:
                self.settle(pending)
        missing = [pending for pending in mails if pending.reason == Reason.MISSING_FILE]
        if not missing or self._router.games.has_game(label):
            return
        for pending in missing:
            self._decide_and_ask(pending)
        count = pluralise(len(missing), "mail")
        if questions.confirm(f"This game is not in your games folder. Dismiss {count} about it?"):
            for pending in missing:
                self._journal.finish(pending.hash, label)

    def _find_event(self, label: str) -> Event | None:
        return next((event for event in self._events if label in event.pairings), None)

    def _answer_or_dismiss(self, pending: Pending, receipt: Receipt) -> bool:
        """Offer to tell the sender why a message was not taken. Return whether it is dismissed."""
        sender = receipt.mail.sender
        game = receipt.before
        if event := self._find_event(pending.game):
            is_dismissed = questions.confirm(_DISMISS)
            if is_dismissed:
                messages.dismiss(Post(event, Outbox(self._options, receipt.now)), receipt)
            return is_dismissed
        if pending.is_answered:
            output.echo(f"{sender} has been told, and asked to reply again.")
        elif game and (letter := automatic.write_auto_reply(receipt, self._options)):
            help_text = "The mail gives the reason, any legal readings and the board."
            if questions.confirm(f"Tell {sender}, and ask for another reply?", help_text):
                send_or_print_mail(letter, game, self._options, receipt.now)
                self._journal.hold(pending._replace(is_answered=True))
                return False
        elif game and _is_takeback_request(receipt):
            if not questions.confirm(f"Decline it, and tell {sender}?", "No leaves it waiting."):
                return False
            letter = write_letter(game, receipt.path, receipt.side, self._options)
            letter = letter._replace(news=sentence("takeback_declined"))
            send_or_print_mail(letter, game, self._options, receipt.now)
            return True
        else:
            output.echo(*describe_for_opponent(receipt))
        return questions.confirm(_DISMISS)

    def _offer_new_address(self, receipt: Receipt) -> None:
        """Ask whether to write to the unknown address from which a message was just taken."""
        game = receipt.game
        side = receipt.peer.side
        address = receipt.mail.sender
        if not (game and side and receipt.before and isinstance(receipt.outcome, Take)):
            return
        event = self._find_event(receipt.proposal.label)
        people = [*map(game.player, SIDES), players.director_of(game)]
        people += event.tournament.players if event else []
        known = [self._options.home.settings.address, *(each.address for each in people if each)]
        is_known = any(players.is_same_address(address, other) for other in known)
        if is_known or game.is_over or not players.is_address(address):
            return
        question = f"Write to {game.name_of(side)} at {address} from now on?"
        help_text = "No keeps the old address, and asks about each such reply."
        if not questions.confirm(question, help_text):
            return
        if event:
            change_players_address(event.folder, event.player(label_of(game), side).name, address)
        else:
            tag = f"{side.title()}Email"
            change = partial(set_tag, name=tag, value=address, actor=Actor(receipt.now))
            save_and_report(receipt.path, change, receipt.now)


def _is_takeback_request(receipt: Receipt) -> bool:
    ask = receipt.outcome
    if not (isinstance(ask, Ask) and ask.consent is Consent.TAKEBACK and receipt.before):
        return False
    return bool(receipt.side) and receipt.is_from_peer and receipt.before.last_actor != receipt.side
