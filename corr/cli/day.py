"""`corr next` at the terminal: one game that needs the player, from its mail to its sending."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Final

from corr.cli import delivery, noting, options, output, prompt
from corr.cli.failures import Failures
from corr.cli.receipts import choose_reading
from corr.desk.desk import Desk
from corr.desk.notebook import Notebook
from corr.desk.tray import Tray, Waiting
from corr.edit import endings, turns
from corr.edit.actor import Actor, comments
from corr.errors import CorrError, RefusedError
from corr.exchange.mail import reports
from corr.exchange.mail.incoming import Receiver
from corr.exchange.mail.outcomes import Asked, Receipt, Refused, Unvouched
from corr.exchange.reconcile import ReplacedTurnError
from corr.model.game import Game
from corr.model.transcript import id_label
from corr.play import agenda, sync
from corr.play.agenda import Item
from corr.play.post import Post
from corr.play.receive import Reception
from corr.play.submit import Change, as_it_is
from corr.render import sentences
from corr.storage import loading
from corr_pgx.text import squeeze

_MORE_HELP: Final = (
    "Or: say WORDS, offer draw (both go with your turn), accept draw, resign, claim, skip."
)


class QuitError(Exception):
    """The player has had enough for now."""


class _LeaveError(Exception):
    """Leaves the prompt with an ending, or with nothing to skip the game."""

    def __init__(self, ending: Callable[..., Game] | None = None) -> None:
        self.ending = ending


def attend(item: Item, reception: Reception, actor: Actor, post: Post, failures: Failures) -> None:
    """Raises `QuitError`."""
    desk, actor = post.desk, options.after_thinking(actor._replace(who=item.side))
    output.say("", f"=== {item.file}")
    if item.standing.waiting:
        for waiting in Tray(desk.journal()).waiting(item.game, item.side):
            _settle(waiting, item, reception, desk)
    item = agenda.item_of(item.file, desk, item.side, actor.at)
    if item.standing.unsent:
        output.show_game(item.game, actor.at)
        if _confirm(f"Not sent: {sentences.last_act(item.game)}. Send it now?"):
            delivery.deliver(item.file, as_it_is, actor, post, failures)
    if item.game.awaits(item.side):
        document = loading.load(item.file, actor.at).require_document()
        output.show_game(document.game, actor.at)
        if said := desk.recall(lambda journal: journal.words(item.game, item.side), list[str]()):
            output.say("They wrote:", *reports.shown(tuple(said)))
        try:
            noting.show_notes(Notebook(desk).read(item.game, item.file).notes, item.game.position)
        except CorrError as error:
            failures.report(error)
        if change := _Turn(document.game, actor).ask():
            delivery.deliver(
                item.file, change, options.after_thinking(actor), post, failures, document
            )


def _answer(question: str) -> str:
    try:
        return input(question).strip().lower()
    except EOFError:
        raise QuitError from None


def _confirm(question: str) -> bool:
    return _answer(f"{question} [y/N] ") in ("y", "yes")


def _settle(waiting: Waiting, item: Item, reception: Reception, desk: Desk) -> None:
    """Show a mail that waits, and take it, dismiss it or leave it, as the player says."""
    tray, receiver = Tray(desk.journal()), reception.receiver
    stored, label = tray.mail(waiting.digest), id_label(waiting.game)
    parts = (
        part
        for mail in (sync.mails_of(stored) if stored else ())
        for part in reception.parts_of(mail)
    )
    is_settled = True
    for incoming in (part for part in parts if part.label == label):
        receipt = reception.take(incoming, receiver._replace(is_unattended=True))
        consent = None
        if not receipt.changed and sync.must_wait(receipt.outcome):
            output.say(*reports.why_it_waits(receipt, item.side))
            if consent := _consent(receipt, receiver):
                receipt = reception.take(incoming, consent)
            if consent and isinstance(receipt.outcome, Unvouched):
                # Accepting a claim does not vouch for the address that it came from.
                output.say(*reports.why_it_waits(receipt, item.side))
                if _confirm("Take it?"):
                    receipt = reception.take(incoming, consent._replace(is_unattended=False))
        if receipt.changed:
            output.say(
                *reports.what_came(receipt), *reports.what_was_said(receipt, with_words=False)
            )
        elif sync.must_wait(receipt.outcome):
            if isinstance(receipt.outcome, Refused) and consent:
                output.say(*reports.refusal(receipt, receipt.outcome, item.side))
            is_settled &= _confirm("Dismiss this mail? If not, it goes on waiting.")
    if is_settled:
        tray.dismiss(waiting)
        tray.forget_bodies()


def _consent(receipt: Receipt, receiver: Receiver) -> Receiver | None:
    """The receiver who takes the mail, if the player agrees to what that needs."""
    match outcome := receipt.outcome:
        case Asked():
            reading = choose_reading(outcome)
            return (
                receiver._replace(read_as=reading, takeback=outcome.needs_takeback)
                if reading
                else None
            )
        case Unvouched():
            return receiver if _confirm("Take it?") else None
        case Refused(ReplacedTurnError()):
            return receiver._replace(takeback=True) if _confirm("Allow the takeback?") else None
        case Refused(error) if error.code == "claim":
            if _confirm("Accept the claim all the same?"):
                return receiver._replace(accept_claim=True, is_unattended=True)
        case Refused(error) if error.code == "ruling":
            return receiver._replace(accept_ruling=True) if _confirm("Accept the ruling?") else None
    return None


class _Turn:
    """The usual prompt, with the words that a day's play needs beside a turn."""

    def __init__(self, game: Game, actor: Actor) -> None:
        self._game, self._actor = game, actor
        self._words, self._offer = "", False

    def ask(self) -> Change | None:
        """None to skip this game."""
        try:
            typed = prompt.compose(self._game, obey=self._obey, more_help=_MORE_HELP)
        except _LeaveError as leave:
            return leave.ending and partial(
                leave.ending, actor=options.after_thinking(self._actor), notes=comments(self._words)
            )
        if typed is None:
            raise QuitError
        actor, notes = options.after_thinking(self._actor), comments(self._words)
        return partial(turns.move, typed=typed, actor=actor, notes=notes, offer=self._offer)

    def _obey(self, typed: str) -> bool:
        ways = {
            "resign": endings.resign,
            "accept draw": endings.accept_draw,
            "claim": endings.claim_repetition,
        }
        command, _, rest = typed.partition(" ")
        if typed.lower() in ("skip", "s"):
            raise _LeaveError
        if end := ways.get(squeeze(typed).lower()):
            try:
                # Tried without keys, so that nothing is signed before it is confirmed.
                ended = end(
                    replace(self._game, identity=self._game.identity._replace(red_key="")),
                    self._actor,
                )
            except RefusedError as error:
                output.remark(f"{error}.")
                return True
            if _confirm(f"{sentences.ending(ended)}. Are you sure?"):
                raise _LeaveError(end)
        elif command.lower() == "say":
            self._words = rest
            output.say(
                "Those words will go with your turn." if rest else "No words will go with it."
            )
        elif squeeze(typed).lower() == "offer draw":
            self._offer = not self._offer
            output.say("Your turn will offer a draw." if self._offer else "The offer is off again.")
        else:
            return False
        return True
