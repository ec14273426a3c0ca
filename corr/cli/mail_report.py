"""Print what became of each incoming message, for every command that takes mail."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from corr.cli import mail_descriptions as descriptions
from corr.cli import output
from corr.cli.save_report import (
    allow_received_variations,
    commit_and_report,
    report_encoding_change,
)
from corr.errors import CorrError
from corr.exchange.outcomes import Ask, Ignore, Receipt, Refuse, Take
from corr.exchange.reconcile import MergeResult
from corr.model.game import Player
from corr.render.diagnostics import format_notice
from corr.render.text import describe_last_move, game_title
from corr_pgx.model import SIDES


@dataclass
class MailReporter:
    """Prints receipts. The fields say how one command differs from the others."""

    advise: Callable[[Receipt], list[str]]
    ask: Callable[[Receipt], list[Receipt]] | None = None
    """Asks about a message that was not taken, and returns what follows from a yes."""
    keeps_mail: bool = False
    """Whether a message that is not taken waits in the journal, and so is news, not a failure.

    Boards are then left to `next`.
    """
    defers_to_next: bool = False
    """Whether to leave out what `next` is about to show with the game."""
    commit: bool = False

    def report(self, receipt: Receipt) -> list[Receipt]:
        """Print one receipt. Return it, or those that asking about it has led to."""
        outcome = receipt.outcome
        if receipt.error and receipt.is_local_failure:
            output.report_failure(receipt.error)
            output.echo_err(*self.advise(receipt))
        elif isinstance(outcome, Ask | Refuse):
            if answered := self._report_problem(receipt):
                return [last for each in answered for last in self.report(each)]
        elif isinstance(outcome, Ignore) and not (outcome.is_repeat and receipt.game):
            if not (outcome.text and self._is_deferred(receipt)):
                output.echo(*descriptions.describe_message(receipt))
            self._echo_notes([*map(format_notice, outcome.notices), *self.advise(receipt)])
        else:
            self._report_update(receipt)
        sys.stdout.flush()  # From here on, the message counts as reported.
        return [receipt]

    def _report_problem(self, receipt: Receipt) -> list[Receipt]:
        if self.defers_to_next and self.advise(receipt) and not receipt.is_answered:
            return []
        if receipt.is_remainder and receipt.error and not self.keeps_mail:
            self._echo_notes(self.advise(receipt))  # A warning has said what is left out.
            return []
        self._echo_notes(descriptions.describe_problem(receipt))
        if self.ask and (answered := self.ask(receipt)):
            return answered
        self._echo_notes(self.advise(receipt))
        if not (self.keeps_mail or receipt.is_remainder):
            output.mark_failed()
        return []

    def _report_update(self, receipt: Receipt) -> None:
        before = receipt.before
        game = receipt.game
        assert game
        shows_board = receipt.changed and not self.keeps_mail
        is_deferred = self._is_deferred(receipt)

        output.echo(*descriptions.describe_update(receipt))
        if not shows_board:
            output.echo(*descriptions.describe_new_state(before, game))
        self._echo_notes(map(format_notice, receipt.outcome.notices))
        has_board = shows_board or is_deferred
        output.echo(*descriptions.describe_new_comments(before, game, is_board_shown=has_board))
        if not is_deferred:
            output.echo(*descriptions.describe_extra_text(receipt.outcome.text))
        self._echo_notes(self.advise(receipt))
        if receipt.update:
            report_encoding_change(receipt.update)
        if shows_board:
            output.echo("")
            output.show_game(game, receipt.now, who=receipt.side)
        if isinstance(receipt.outcome, Take):
            try:
                allow_received_variations(receipt.path, before, game)
                if self.commit:
                    _commit(receipt, receipt.outcome.merged)
            except CorrError as error:
                output.report_failure(error)

    def _is_deferred(self, receipt: Receipt) -> bool:
        """Return whether `next` is about to show this message's text with the board."""
        mail = receipt.mail
        if mail.is_junk or mail.bounce or mail.is_autoreply:
            return False
        if not (self.defers_to_next and receipt.game and receipt.side):
            return False
        is_message = isinstance(receipt.outcome, Ignore) and receipt.is_from_peer
        return receipt.game.is_turn_of(receipt.side) or (
            is_message and not receipt.proposal.is_matched_by_sender
        )

    def _echo_notes(self, lines: Iterable[str]) -> None:
        """Print warnings and advice: on stderr, unless they are part of the day's news."""
        if self.keeps_mail:
            output.echo(*lines)
        else:
            output.echo_err(*lines)


def _commit(receipt: Receipt, merged: MergeResult) -> None:
    """Commit as the one player who made the change, under the address that the audit knows."""
    game = merged.game
    before = receipt.before or game
    subject = f"Receive {game_title(game)}"
    if receipt.before is None:
        sides = {turn.side for turn in game.turns}
    elif merged.has_moves:
        sides = {move.side for move in (*merged.turns, merged.ending) if move and move.side}
        subject = describe_last_move(game)
    else:
        sides = {side for side in SIDES if game.player(side) != before.player(side)}
    author = None
    if len(sides) == 1:
        side = sides.pop()
        player = game.player(side)
        author = Player(player.name or side.title(), before.player(side).address or player.address)
    commit_and_report(receipt.path, subject, receipt.now, author)
