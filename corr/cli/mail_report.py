"""Tells the player what became of each mail, and asks about those that are unclear."""

import os
import shlex
from collections.abc import Iterable
from dataclasses import replace

from corr.cli import mail_descriptions, options, output
from corr.cli.output import Failures
from corr.cli.submit import commit_and_report, report_encoding_change
from corr.errors import CorrError
from corr.mail.mime.autoreply import Bounce
from corr.mail.receive.outcomes import (
    Ambiguous,
    Applied,
    AutoReply,
    MailResult,
    NewGame,
    NothingNew,
    OldMessage,
    ReceiveOptions,
    Refused,
    TextOnly,
)
from corr.mail.reply.parser import ACCEPT_DRAW, RESIGN
from corr.mail.transport.mailbox import RawMail
from corr.model.game import Game, Player
from corr.render import diagnostics
from corr.render.diagnostics import format_notice
from corr.render.terminal import pluralise
from corr.tournament.model import is_tournament_folder, is_tournament_game
from corr.workflows.collect import ReplacedGameError
from corr.workflows.receive import MailProcessor
from corr_pgx.dates import format_time


class MailReporter(Failures):
    """Prints the result of each message, and asks about unclear ones."""

    shows_boards = True

    def __init__(self, processor: MailProcessor, *, commit: bool) -> None:
        super().__init__()
        self._processor, self._receiver, self._commit = processor, processor.options, commit

    def report_all(self, receipts: Iterable[MailResult], *, is_one_mail: bool) -> None:
        """Print every result, and a summary if there is none."""
        is_news, earlier = False, 0
        for receipt in receipts:
            if isinstance(receipt.outcome, OldMessage):
                earlier += 1
                continue
            is_news = True
            self.report_result(receipt)
            if is_one_mail and _is_no_answer(receipt):
                self.fail()
        if not (is_news or self.status):
            output.echo("Nothing new.")
        if earlier:
            output.echo(f"Not shown: {pluralise(earlier, 'earlier mail')} with words.")

    def report_result(self, receipt: MailResult) -> None:
        """Print one result."""
        match outcome := receipt.outcome:
            case Refused():
                self._refuse(receipt, outcome)
            case Ambiguous():
                self._ask(receipt, outcome)
            case TextOnly():
                output.echo(*mail_descriptions.describe_message(receipt, outcome.text))
                output.echo_notices(*outcome.notices)
            case AutoReply():
                output.echo(mail_descriptions.describe_auto_reply(receipt, outcome))
            case Bounce():
                output.echo(*mail_descriptions.describe_bounce(receipt, outcome))
            case Applied() | NewGame() | NothingNew():
                output.echo_notices(*outcome.notices)
                self._announce(receipt)

    def _announce(self, receipt: MailResult) -> None:
        output.echo(*mail_descriptions.describe_update(receipt))
        shows_board = self.shows_boards and receipt.changed
        output.echo(*mail_descriptions.describe_new_comments(receipt, is_board_shown=shows_board))
        if isinstance(receipt.outcome, NewGame) and is_tournament_folder(
            self._processor.games.folder
        ):
            _warn_if_not_dealt(receipt.path, receipt.outcome.game)
        if receipt.update:
            report_encoding_change(receipt.update)
        if receipt.game and shows_board:
            output.echo("")
            output.show_game(receipt.game, self._receiver.now)
        if self._commit and receipt.changed:
            author, subject = mail_descriptions.commit_details(receipt)
            try:
                commit_and_report(receipt.path, subject, self._receiver.now, author)
            except CorrError as error:
                self.report(error)

    def _refuse(self, receipt: MailResult, outcome: Refused) -> None:
        if receipt.is_local_failure:
            self.report(outcome.error)
        else:
            output.echo_err(
                *mail_descriptions.describe_refusal(receipt, outcome, self._receiver.who)
            )
            self.fail()

    def _ask(self, receipt: MailResult, asked: Ambiguous) -> None:
        output.echo_err(
            *mail_descriptions.describe_message(receipt, asked.text),
            *map(format_notice, asked.notices),
        )
        receiver = self._receiver._replace(takeback=self._receiver.takeback or asked.needs_takeback)
        if receiver.who and output.is_interactive() and (reading := choose_reading(asked)):
            self.report_result(
                self._processor.apply(receipt.message, receiver._replace(read_as=reading))
            )
            return
        output.echo_err(
            f"error: their act is not clear, so nothing was guessed. {receipt.path} is unchanged."
        )
        lead = (
            "To take what they meant:",
            "If they meant this, take it:",
            "Take the one that they meant:",
        )
        output.echo_err(lead[min(len(asked.readings), 2)])
        command = self._command_for(receipt.mail.raw, receiver)
        label = f"Round {receipt.message.round}: " if receipt.message.round else ""
        readings = [f'"{label}{reading}"' for reading in asked.readings]
        readings = readings or [f'"{label}TURN"' if label else "TURN"]
        output.echo_err(*(f"  {command} --read-as {reading}" for reading in readings))
        self.fail()

    def _command_for(self, raw: RawMail, receiver: ReceiveOptions) -> str:
        path = os.path.join(os.curdir, raw.path) if raw.path[0] == "-" != raw.path else raw.path
        words = ["corr", "receive", path]
        words += [] if isinstance(receiver.who, Player) else ["--as", receiver.who or "WHO"]
        words += ["--into", self._processor.games.folder] if options.was_given("into") else []
        words += ["--message", str(raw.number)] if raw.number else []
        words += ["--at", format_time(receiver.now)] if receiver.now_is_given else []
        words += ["--takeback"] if receiver.takeback else []
        return shlex.join([*words, "--commit"] if self._commit else words)


def choose_reading(asked: Ambiguous) -> str:
    """What the player says that a mail means; empty to leave it. Nothing is the default."""
    readings = asked.readings
    if asked.needs_takeback:
        output.echo("This would replace the turn that you have from them.")
    if len(readings) == 1:
        question = f'Take it as "{readings[0]}"? (y, another turn, or Enter to leave it) '
    else:
        output.echo(*(f"  {number}: {reading}" for number, reading in enumerate(readings, 1)))
        question = (
            f"What did they mean? ({'a number, ' if readings else ''}a turn, or Enter to leave it) "
        )
    typed = output.ask(question)
    numbered = {str(number): reading for number, reading in enumerate(readings, 1)}
    numbered |= dict.fromkeys(["y", "yes"], readings[0]) if len(readings) == 1 else {}
    return "" if typed.lower() in ("n", "no") else numbered.get(typed.lower(), typed)


def _warn_if_not_dealt(file: str, game: Game) -> None:
    if not is_tournament_game(file, game):
        output.echo_err(f"warning: {file} is not a game of this tournament, and will not count.")


def _is_no_answer(receipt: MailResult) -> bool:
    outcome = receipt.outcome
    return (isinstance(outcome, TextOnly) and outcome.lacks_expected_move) or (
        isinstance(outcome, Bounce) and outcome.is_final
    )


class DirectorReporter(MailReporter):
    """Prints results for a director, without boards."""

    shows_boards = False

    def report_result(self, receipt: MailResult) -> None:
        """Print one result."""
        outcome, is_ruled = receipt.outcome, receipt.ours and receipt.ours.has_ruling
        if isinstance(outcome, Ambiguous) and not receipt.message.is_matched_by_sender:
            self._leave(receipt, outcome)
        elif isinstance(outcome, TextOnly):
            output.echo(*mail_descriptions.describe_message(receipt, outcome.text))
            if receipt.message.is_matched_by_sender and outcome.notices:
                output.echo_err(
                    "note: this names no game. If it holds a turn, `corr move` enters it."
                )
        elif isinstance(outcome, Bounce):
            output.echo(*mail_descriptions.describe_bounce(replace(receipt, path=""), outcome))
            if outcome.is_final:
                output.echo(
                    f"Check the address {outcome.recipients}".strip() + ", then send with --again."
                )
        elif isinstance(outcome, Refused) and (
            is_ruled or isinstance(outcome.error, ReplacedGameError)
        ):
            # Nothing can follow a ruling, and a mailbox keeps such a mail for ever.
            cause = (
                f"{receipt.path} has a ruling"
                if is_ruled
                else diagnostics.explain_error(outcome.error)
            )
            output.echo_err(f"note: {receipt.mail.origin} is not taken: {cause}.")
            output.echo_err(*mail_descriptions.indent_text(outcome.text))
        else:
            super().report_result(receipt)

    def _leave(self, receipt: MailResult, asked: Ambiguous) -> None:
        date = receipt.mail.date
        output.echo_err(
            *mail_descriptions.describe_message(receipt, asked.text),
            *map(format_notice, asked.notices),
            f"error: their act is not clear, so nothing was guessed. {receipt.path} is unchanged.",
            "Ask them, or enter what they meant"
            + (", after `corr undo`:" if asked.needs_takeback else ":"),
        )
        for reading in asked.readings or ["TURN"]:
            words = _command_for(reading, receipt)
            words += ["--at", format_time(date)] if date else []
            output.echo_err(f"  {shlex.join(words)}")
        self.fail()


def _command_for(reading: str, receipt: MailResult) -> list[str]:
    if reading == RESIGN:
        return ["corr", "resign", receipt.path, "--as", receipt.mail.sender or "WHO"]
    if reading == ACCEPT_DRAW:
        return ["corr", "draw", receipt.path]
    turn, offer, _ = reading.partition(", offer draw")
    return ["corr", "move", receipt.path, turn, *["--offer-draw"] * bool(offer)]
