"""Tells the player what became of each mail, and asks about those that are unclear."""

import os
import shlex
from collections.abc import Iterable

from corr.cli import mail_descriptions, options, output, submit
from corr.cli.output import Failures
from corr.errors import CorrError
from corr.mail.mime.autoreply import Bounce
from corr.mail.receive.extract import Receiver
from corr.mail.receive.outcomes import (
    Applied,
    Asked,
    Automatic,
    EarlierWords,
    NewGame,
    OldNews,
    Receipt,
    Refused,
    Words,
)
from corr.mail.reply.parser import ACCEPT_DRAW, RESIGN
from corr.mail.transport.mailbox import RawMail
from corr.model.game import Game, Player
from corr.render import diagnostics
from corr.render.terminal import counted
from corr.tournament import model
from corr.workflows.receive import Reception
from corr_pgx.dates import write_time


class Teller(Failures):
    shows_boards = True

    def __init__(self, reception: Reception, *, commit: bool) -> None:
        super().__init__()
        self._reception, self._receiver, self._commit = reception, reception.receiver, commit

    def tell(self, receipts: Iterable[Receipt], *, is_one_mail: bool) -> None:
        is_news, earlier = False, 0
        for receipt in receipts:
            if isinstance(receipt.outcome, EarlierWords):
                earlier += 1
                continue
            is_news = True
            self.tell_one(receipt)
            if is_one_mail and _is_no_answer(receipt):
                self.fail()
        if not (is_news or self.status):
            output.say("Nothing new.")
        if earlier:
            output.say(f"Not shown: {counted(earlier, 'earlier mail')} with words.")

    def tell_one(self, receipt: Receipt) -> None:
        match outcome := receipt.outcome:
            case Refused():
                self._refuse(receipt, outcome)
            case Asked():
                self._ask(receipt, outcome)
            case Words():
                output.say(*mail_descriptions.message(receipt, outcome.words))
                output.remark(*outcome.remarks)
            case Automatic():
                output.say(mail_descriptions.automatic(receipt, outcome))
            case Bounce():
                output.say(*mail_descriptions.bounce(receipt, outcome))
            case Applied() | NewGame() | OldNews():
                output.remark(*outcome.remarks)
                self._announce(receipt)

    def _announce(self, receipt: Receipt) -> None:
        output.say(*mail_descriptions.what_came(receipt))
        shows_board = self.shows_boards and receipt.changed
        output.say(*mail_descriptions.what_was_said(receipt, is_board_shown=shows_board))
        if isinstance(receipt.outcome, NewGame) and model.holds_one(self._reception.games.folder):
            _warn_if_not_dealt(receipt.path, receipt.outcome.game)
        if receipt.update:
            submit.note_encoding(receipt.update)
        if receipt.game and shows_board:
            output.say("")
            output.show_game(receipt.game, self._receiver.now)
        if self._commit and receipt.changed:
            author, subject = mail_descriptions.commit_of(receipt)
            try:
                submit.commit(receipt.path, subject, self._receiver.now, author)
            except CorrError as error:
                self.report(error)

    def _refuse(self, receipt: Receipt, outcome: Refused) -> None:
        if receipt.is_our_fault:
            self.report(outcome.error)
        else:
            output.remark(*mail_descriptions.refusal(receipt, outcome, self._receiver.who))
            self.fail()

    def _ask(self, receipt: Receipt, asked: Asked) -> None:
        output.remark(*mail_descriptions.message(receipt, asked.words), *asked.remarks)
        receiver = self._receiver._replace(takeback=self._receiver.takeback or asked.needs_takeback)
        if receiver.who and output.is_interactive() and (reading := choose_reading(asked)):
            self.tell_one(
                self._reception.take(receipt.incoming, receiver._replace(read_as=reading))
            )
            return
        output.remark(
            f"error: their act is not clear, so nothing was guessed. {receipt.path} is unchanged."
        )
        lead = (
            "To take what they meant:",
            "If they meant this, take it:",
            "Take the one that they meant:",
        )
        output.remark(lead[min(len(asked.readings), 2)])
        command = self._command_for(receipt.mail.raw, receiver)
        label = f"Round {receipt.incoming.round}: " if receipt.incoming.round else ""
        readings = [f'"{label}{reading}"' for reading in asked.readings]
        readings = readings or [f'"{label}TURN"' if label else "TURN"]
        output.remark(*(f"  {command} --read-as {reading}" for reading in readings))
        self.fail()

    def _command_for(self, raw: RawMail, receiver: Receiver) -> str:
        path = os.path.join(os.curdir, raw.path) if raw.path[0] == "-" != raw.path else raw.path
        words = ["corr", "receive", path]
        words += [] if isinstance(receiver.who, Player) else ["--as", receiver.who or "WHO"]
        words += ["--into", self._reception.games.folder] if options.was_given("into") else []
        words += ["--message", str(raw.number)] if raw.number else []
        words += ["--at", write_time(receiver.now)] if receiver.now_is_given else []
        words += ["--takeback"] if receiver.takeback else []
        return shlex.join([*words, "--commit"] if self._commit else words)


def choose_reading(asked: Asked) -> str:
    """What the player says that a mail means; empty to leave it. Nothing is the default."""
    readings = asked.readings
    if asked.needs_takeback:
        output.say("This would replace the turn that you have from them.")
    if len(readings) == 1:
        question = f'Take it as "{readings[0]}"? (y, another turn, or Enter to leave it) '
    else:
        output.say(*(f"  {number}: {reading}" for number, reading in enumerate(readings, 1)))
        question = (
            f"What did they mean? ({'a number, ' if readings else ''}a turn, or Enter to leave it) "
        )
    typed = output.answer(question)
    numbered = {str(number): reading for number, reading in enumerate(readings, 1)}
    numbered |= dict.fromkeys(["y", "yes"], readings[0]) if len(readings) == 1 else {}
    return "" if typed.lower() in ("n", "no") else numbered.get(typed.lower(), typed)


def _warn_if_not_dealt(file: str, game: Game) -> None:
    if not model.has_dealt(file, game):
        output.remark(f"warning: {file} is not a game of this tournament, and will not count.")


def _is_no_answer(receipt: Receipt) -> bool:
    outcome = receipt.outcome
    return (isinstance(outcome, Words) and outcome.is_owed_a_turn) or (
        isinstance(outcome, Bounce) and outcome.is_final
    )


class Registrar(Teller):
    shows_boards = False

    def tell_one(self, receipt: Receipt) -> None:
        outcome, is_ruled = receipt.outcome, receipt.ours and receipt.ours.has_ruling
        if isinstance(outcome, Asked) and not receipt.incoming.is_guess:
            self._leave(receipt, outcome)
        elif isinstance(outcome, Words):
            output.say(*mail_descriptions.message(receipt, outcome.words))
            if receipt.incoming.is_guess and outcome.remarks:
                output.remark(
                    "note: this names no game. If it holds a turn, `corr move` enters it."
                )
        elif isinstance(outcome, Bounce):
            output.say(*mail_descriptions.bounce(receipt._replace(path=""), outcome))
            if outcome.is_final:
                output.say(
                    f"Check the address {outcome.recipients}".strip() + ", then send with --again."
                )
        elif isinstance(outcome, Refused) and (is_ruled or outcome.error.code == "replaced"):
            # Nothing can follow a ruling, and a mailbox keeps such a mail for ever.
            cause = (
                f"{receipt.path} has a ruling" if is_ruled else diagnostics.of_error(outcome.error)
            )
            output.remark(f"note: {receipt.mail.origin} is not taken: {cause}.")
            output.remark(*mail_descriptions.shown(outcome.words))
        else:
            super().tell_one(receipt)

    def _leave(self, receipt: Receipt, asked: Asked) -> None:
        date = receipt.mail.date
        output.remark(
            *mail_descriptions.message(receipt, asked.words),
            *asked.remarks,
            f"error: their act is not clear, so nothing was guessed. {receipt.path} is unchanged.",
            "Ask them, or enter what they meant"
            + (", after `corr undo`:" if asked.needs_takeback else ":"),
        )
        for reading in asked.readings or ["TURN"]:
            words = _command_for(reading, receipt)
            words += ["--at", write_time(date)] if date else []
            output.remark(f"  {shlex.join(words)}")
        self.fail()


def _command_for(reading: str, receipt: Receipt) -> list[str]:
    if reading == RESIGN:
        return ["corr", "resign", receipt.path, "--as", receipt.mail.sender or "WHO"]
    if reading == ACCEPT_DRAW:
        return ["corr", "draw", receipt.path]
    turn, offer, _ = reading.partition(", offer draw")
    return ["corr", "move", receipt.path, turn, *["--offer-draw"] * bool(offer)]
