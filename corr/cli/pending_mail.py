"""The part of `corr next` that goes through the messages that `sync` has left for the user."""

from contextlib import suppress
from functools import partial

from corr.cli import output, questions
from corr.cli.mail_advice import advise_in_next
from corr.cli.mail_descriptions import describe_for_opponent
from corr.cli.mail_questions import ask_and_apply
from corr.cli.mail_report import MailReporter
from corr.cli.output import Failures
from corr.cli.questions import SkipError
from corr.cli.submit import save_and_report, send_or_print_mail
from corr.edit.actor import Actor
from corr.edit.tags import set_tag
from corr.exchange.reconcile import ReplacedTurnError
from corr.home.journal import Mark
from corr.home.mail_store import HeldMail, HoldReason
from corr.mail.receive.extract import GameMessage
from corr.mail.receive.outcomes import Applied, MailResult, ReceiveOptions, Refused
from corr.mail.receive.sender import is_from_side
from corr.mail.transport.mailbox import FolderRole
from corr.model import players
from corr.model.fingerprints import move_keys
from corr.model.game import Game
from corr.render.terminal import pluralise
from corr.storage.index import GameIndex
from corr.storage.paths import ignore_error
from corr.storage.write import lock_folder
from corr.workflows import answers
from corr.workflows.delivery_status import PlayerGame
from corr.workflows.inbox.memory import JournalMemory, find_hold_reason
from corr.workflows.inbox.pipeline import Pipeline
from corr.workflows.inbox.player import PlayerPolicy
from corr.workflows.referee.outbox import mark_rejected
from corr.workflows.referee.sync_policy import SyncPolicy
from corr.workflows.referee.tournaments import (
    RefereedTournament,
    change_players_address,
    find_refereed_tournaments,
)
from corr.workflows.send_options import SendOptions
from corr.workflows.sync import as_unattended
from corr_pgx.model import OTHER_SIDE, SIDES


class PendingMail:
    """Shows the messages that `sync` holds, and takes or dismisses each as the user says."""

    def __init__(
        self, send_options: SendOptions, options: ReceiveOptions, failures: Failures
    ) -> None:
        home = send_options.home
        self._send_options = send_options
        games = GameIndex(home.settings.games)
        self._home = home
        self.tournaments = find_refereed_tournaments(games, home, ignore_error)
        player = PlayerPolicy(games, as_unattended(options), home)
        self._policy = SyncPolicy(player, self.tournaments, games, home)
        self._pipeline = Pipeline(games, self._policy)
        self._memory = home.read_journal(JournalMemory, None)
        ask = partial(ask_and_apply, self._pipeline)
        self._reporter = MailReporter(failures, advise_in_next, ask, keeps_mail=True)

    def settle_mail_without_game(self) -> bool:
        """Ask about the mail of games that are not in the folder. Return whether there was any."""
        by_label: dict[str, list[HeldMail]] = {}
        for held in self._memory.list_held() if self._memory else ():
            if not self._pipeline.games.has_game(held.label):
                by_label.setdefault(held.label, []).append(held)
        for label, mails in by_label.items():
            output.echo("", f"=== game {label}")
            with suppress(SkipError):
                self._settle_without_game(label, mails)
        return bool(by_label)

    def settle_game(self, game: PlayerGame) -> bool:
        """Ask about one game's mail. Return whether it is then safe to offer a move."""
        if self._memory is None or game.delivery.is_refereed_here:
            return True
        left = [
            held
            for held in self._memory.list_held_for(game.game, game.side)
            if held.needs_user and not self.settle(held)
        ]
        # If the user may have moved on another computer, a move here would be a second one.
        return all(held.reason is not HoldReason.OWN_MOVES for held in left)

    def _settle_without_game(self, label: str, mails: list[HeldMail]) -> None:
        # The newest comes first, since it has the most of the game.
        for held in reversed(mails):
            if held.reason is not HoldReason.MISSING_FILE:
                self.settle(held)
        missing = [held for held in mails if held.reason is HoldReason.MISSING_FILE]
        if missing and not self._pipeline.games.has_game(label):
            self._offer_to_dismiss(missing)

    def settle(self, held: HeldMail) -> bool:
        """Take, answer, dismiss or leave one message, and return whether it is done."""
        assert self._memory
        results = [self._take(message) for message in self._list_messages(held)]
        left = [result for result in results if find_hold_reason(result)]
        if any(result.is_local_failure for result in left):
            return False
        if left and not self._answer_or_dismiss(held, left[0]):
            return False
        for result in left:
            self._record_dismissal(result.message.game)
        released = [held]
        if any(result.changed and result.message.is_matched_by_sender for result in results):
            # It named no game, so it may be pending in others. Now it is known which it was for.
            released = [other for other in self._memory.list_held() if other.hash == held.hash]
        self._memory.finish([], released)
        for result in results:
            self._offer_new_address(result)
        return True

    def _answer_or_dismiss(self, held: HeldMail, result: MailResult) -> bool:
        """Offer to tell the sender why a message was not taken. Return whether it is dismissed."""
        assert self._memory
        sender = result.mail.sender
        if event := self._policy.find_tournament(held.label):
            return _dismiss_refereed_mail(event, result)
        if held.is_answered:
            output.echo(f"{sender} has been told, and asked to reply again.")
        elif answer := answers.write_answer(result, self._send_options):
            help_text = "The mail gives the reason, any legal readings and the board."
            if questions.confirm(f"Tell {sender}, and ask for another reply?", help_text):
                send_or_print_mail(answer, self._send_options)
                self._memory.hold(held.as_answered())
                return False
        elif _is_takeback_request(result):
            if questions.confirm(f"Decline it, and tell {sender}?", "No leaves it waiting."):
                assert result.ours
                actor = Actor(result.options.now, result.options.who)
                draft = answers.write_takeback_refusal(result.ours, actor, self._send_options)
                send_or_print_mail(draft, self._send_options)
                return True
            return False
        elif isinstance(result.outcome, Refused):
            output.echo(*describe_for_opponent(result, result.outcome))
        return questions.confirm("Dismiss this mail? If not, it goes on waiting.")

    def _offer_new_address(self, result: MailResult) -> None:
        """Ask whether to write to the unknown address from which a message was just taken."""
        game = result.game
        address = result.mail.sender
        if not (game and result.changed and isinstance(result.outcome, Applied)):
            return
        if game.is_over or not players.is_address(address):
            return
        if event := self._policy.find_tournament(result.message.label):
            _offer_players_new_address(event, result.message.label, result.outcome, address)
            return
        known = [self._home.settings.address, *(game.player(side).address for side in SIDES)]
        if director := players.director_of(game):
            known.append(director.address)
        if any(players.is_same_address(address, other) for other in known):
            return
        opponent = OTHER_SIDE[players.side_of(game, result.options.who or "")]
        question = f"Write to {game.name_of(opponent)} at {address} from now on?"
        if questions.confirm(question, "No keeps the old address, and asks about each such reply."):
            now = result.options.now
            tag = f"{opponent.title()}Email"
            change = partial(set_tag, name=tag, value=address, actor=Actor(now))
            save_and_report(result.path, change, now, assign_id=False)

    def _take(self, message: GameMessage) -> MailResult:
        result = self._pipeline.apply_as_usual(message)
        while result.changed or find_hold_reason(result):
            result = self._reporter.report(result)
            options = result.options
            is_partly_taken = options.accept_own_moves or options.accept_correction
            if not (result.changed and (is_partly_taken or find_hold_reason(result))):
                break
            options = options._replace(accept_own_moves=False, accept_correction=False)
            result = self._pipeline.apply(message, options)
        return result

    def _offer_to_dismiss(self, mails: list[HeldMail]) -> None:
        for held in mails:
            for message in self._list_messages(held):
                self._reporter.report(self._pipeline.apply_as_usual(message))
        count = pluralise(len(mails), "mail")
        if questions.confirm(f"This game is not in your games folder. Dismiss {count} about it?"):
            assert self._memory
            self._memory.finish([], mails)

    def _list_messages(self, held: HeldMail) -> list[GameMessage]:
        raw = self._memory.find_held_mail(held) if self._memory else None
        messages = self._pipeline.route(raw) if raw else []
        return [message for message in messages if message.label == held.label]

    def _record_dismissal(self, line: Game | None) -> None:
        if line:
            key = move_keys(line)[-1]
            self._home.write_journal(lambda journal: journal.set_mark(line, key, Mark.DISMISSED))


def _dismiss_refereed_mail(event: RefereedTournament, result: MailResult) -> bool:
    """Ask the director whether to dismiss a player's mail, and return whether she does."""
    if not questions.confirm("Dismiss this mail? If not, it goes on waiting."):
        return False
    side = event.find_author(result.message.label, result.mail.sender)
    has_move = result.other_line or result.message.has_attached_copy
    is_junk = result.mail.raw.folder is FolderRole.JUNK
    if side and has_move and result.ours and event.log and not is_junk:
        with lock_folder(event.folder), event.edit_log() as log:
            mark_rejected(log.games[result.ours.identity.id], side)
    return True


def _offer_players_new_address(
    event: RefereedTournament, label: str, applied: Applied, address: str
) -> None:
    known = [event.address, *(player.address for player in event.tournament.players)]
    if any(players.is_same_address(address, other) for other in known):
        return
    for side in applied.merged.actors:
        name = event.player(label, side).name
        question = f"Write to {name} at {address} from now on?"
        if questions.confirm(question, "No keeps the old address, and asks about each such reply."):
            change_players_address(event.folder, name, address)


def _is_takeback_request(result: MailResult) -> bool:
    """Return whether the opponent asks to replace their last turn."""
    game = result.ours
    outcome = result.outcome
    if not (game and isinstance(outcome, Refused) and isinstance(outcome.error, ReplacedTurnError)):
        return False
    opponent = OTHER_SIDE[players.side_of(game, result.options.who or "")]
    return game.last_actor == opponent and is_from_side(result.mail, game, opponent)
