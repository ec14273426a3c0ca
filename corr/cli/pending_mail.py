"""The part of `corr next` that goes through the messages that `sync` has left for the user."""

from functools import partial

from corr.cli import output
from corr.cli.mail_advice import advise_in_next
from corr.cli.mail_questions import ask_and_apply
from corr.cli.mail_report import MailReporter
from corr.cli.output import Failures
from corr.home.home import Home
from corr.home.journal import Mark
from corr.home.mail_store import HeldMail, HoldReason
from corr.mail.receive.extract import GameMessage
from corr.mail.receive.outcomes import MailResult, ReceiveOptions
from corr.model.fingerprints import move_keys
from corr.model.game import Game
from corr.render.terminal import pluralise
from corr.storage.index import GameIndex
from corr.workflows.delivery_status import PlayerGame
from corr.workflows.inbox.memory import JournalMemory, find_hold_reason
from corr.workflows.inbox.pipeline import Pipeline
from corr.workflows.inbox.player import PlayerPolicy
from corr.workflows.sync import as_unattended


class PendingMail:
    """Shows the messages that `sync` holds, and takes or dismisses each as the user says."""

    def __init__(self, home: Home, options: ReceiveOptions, failures: Failures) -> None:
        games = GameIndex(home.settings.games)
        self._home = home
        self._pipeline = Pipeline(games, PlayerPolicy(games, as_unattended(options), home))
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
            # The newest comes first, since it has the most of the game.
            for held in reversed(mails):
                if held.reason is not HoldReason.MISSING_FILE:
                    self._settle(held)
            missing = [held for held in mails if held.reason is HoldReason.MISSING_FILE]
            if missing and not self._pipeline.games.has_game(label):
                self._offer_to_dismiss(missing)
        return bool(by_label)

    def settle_game(self, game: PlayerGame) -> bool:
        """Ask about one game's mail. Return whether it is then safe to offer a move."""
        if self._memory is None:
            return True
        left = [
            held
            for held in self._memory.list_held_for(game.game, game.side)
            if not self._settle(held)
        ]
        # If the user may have moved on another computer, a move here would be a second one.
        return all(held.reason is not HoldReason.OWN_MOVES for held in left)

    def _settle(self, held: HeldMail) -> bool:
        """Take, dismiss or leave one message, and return whether it is done."""
        results = [self._take(message) for message in self._list_messages(held)]
        left = [result for result in results if find_hold_reason(result)]
        if any(result.is_local_failure for result in left):
            return False
        if left and not output.confirm("Dismiss this mail? If not, it goes on waiting."):
            return False
        for result in left:
            self._record_dismissal(result.message.game)
        assert self._memory
        released = [held]
        if any(result.changed and result.message.is_matched_by_sender for result in results):
            # It named no game, so it may be pending in others. Now it is known which it was for.
            released = [other for other in self._memory.list_held() if other.hash == held.hash]
        self._memory.finish([], released)
        return True

    def _take(self, message: GameMessage) -> MailResult:
        result = self._pipeline.apply(message, self._pipeline.policy.options)
        while result.changed or find_hold_reason(result):
            result = self._reporter.report(result)
            is_partly_taken = result.options.accept_own_moves or find_hold_reason(result)
            if not (result.changed and is_partly_taken):
                break
            result = self._pipeline.apply(message, result.options._replace(accept_own_moves=False))
        return result

    def _offer_to_dismiss(self, mails: list[HeldMail]) -> None:
        for held in mails:
            for message in self._list_messages(held):
                self._reporter.report(self._pipeline.apply(message, self._pipeline.policy.options))
        count = pluralise(len(mails), "mail")
        if output.confirm(f"This game is not in your games folder. Dismiss {count} about it?"):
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
