"""`corr sync` and `corr next`."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Final

import click

from corr.cli import mail_descriptions, mail_options, options, output, prompt, submit, sync_report
from corr.cli.mail_report import choose_reading
from corr.cli.output import Failures
from corr.edit import endings, turns
from corr.edit.actor import Actor, comments
from corr.errors import CorrError, RefusedError
from corr.exchange.reconcile import ReplacedTurnError
from corr.home.home import Desk
from corr.home.journal import Tray, Waiting
from corr.home.notebook import Notebook
from corr.mail.receive.extract import Receiver
from corr.mail.receive.outcomes import Asked, Receipt, Refused, Unvouched
from corr.model.game import Game
from corr.model.players import Who
from corr.model.transcript import id_label
from corr.render import text
from corr.render.terminal import counted
from corr.storage import read
from corr.storage.index import GameIndex
from corr.workflows import delivery_status
from corr.workflows import sync as workflows_sync
from corr.workflows.delivery_status import Item
from corr.workflows.receive import Reception
from corr.workflows.send_options import Post
from corr.workflows.submit import Change, as_it_is
from corr.workflows.sync import mails_of, must_wait
from corr_pgx.text import squeeze


@click.command()
@click.option("--quiet", "-q", is_flag=True, help="Print only news, as for cron.")
@options.actor()
def sync(quiet: bool, actor: Actor) -> None:
    """Take what came, send what is queued, and pull and push.

    It plays the answers that you gave to `corr if`, and never asks. What it cannot settle waits for
    `corr next`. It changes nothing in your mailbox.

    \b
    Example:
      corr sync --quiet
    """
    desk, failures = options.require_desk(with_games=True), Failures()
    is_news = _sync(
        _receiver(actor.who, actor.at),
        mail_options.post_for(desk, may_ask=False),
        failures,
        actor.key,
        is_next=False,
    )
    if not (quiet or is_news or failures.status):
        output.say("Nothing new.")
    failures.exit(at_most=output.REFUSED)


@click.command(name="next")
@options.actor()
def next_(actor: Actor) -> None:
    """Do the day's play: fetch, then each game that needs you.

    The most urgent comes first. You see the board and their words, and your turn is sent as soon
    as you confirm it.

    \b
    Example:
      corr next
    """

    desk, failures = options.require_desk(with_games=True), Failures()
    receiver, post, folder = (
        _receiver(actor.who, actor.at),
        mail_options.post_for(desk),
        desk.settings.games,
    )
    _sync(receiver, post, failures, actor.key, is_next=True)
    items = delivery_status.of_folder(folder, desk, actor.who, actor.at, failures.report)
    due = [item for item in items if item.needs_player]
    reception = Reception(GameIndex(folder), receiver, desk)
    for count, item in enumerate(due):
        try:
            attend(item, reception, actor, post, failures)
        except CorrError as error:
            failures.report(error)
        except QuitError:
            output.say(f"{counted(len(due) - count, 'game')} left for later.")
            break
    else:
        output.say("\nThat is all for now." if due else "No game needs you now.")
    failures.exit(at_most=output.REFUSED)


def _receiver(who: Who | None, now: datetime) -> Receiver:
    if not who:
        raise RefusedError("this needs to know who you are: run `corr init`")
    return Receiver(who, now, options.was_given("now"))


def _sync(
    receiver: Receiver, post: Post, failures: Failures, key: Path | None, *, is_next: bool
) -> bool:
    """Says whether there was any news."""
    is_news, unattended = False, not (is_next and output.is_interactive())
    for event in workflows_sync.sync(
        receiver, post, failures.report, key=key, unattended=unattended
    ):
        is_news = True
        sync_report.tell(event, receiver.who, is_next=is_next)
    return is_news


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
    item = delivery_status.item_of(item.file, desk, item.side, actor.at)
    if item.standing.unsent:
        output.show_game(item.game, actor.at)
        if _confirm(f"Not sent: {text.last_act(item.game)}. Send it now?"):
            submit.deliver(item.file, as_it_is, actor, post, failures)
    if item.game.awaits(item.side):
        document = read.load(item.file, actor.at).require_document()
        output.show_game(document.game, actor.at)
        if said := desk.recall(lambda journal: journal.words(item.game, item.side), list[str]()):
            output.say("They wrote:", *mail_descriptions.shown(tuple(said)))
        try:
            prompt.show_notes(Notebook(desk).read(item.game, item.file).notes, item.game.position)
        except CorrError as error:
            failures.report(error)
        if change := _Turn(document.game, actor).ask():
            submit.deliver(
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
        part for mail in (mails_of(stored) if stored else ()) for part in reception.parts_of(mail)
    )
    is_settled = True
    for incoming in (part for part in parts if part.label == label):
        receipt = reception.take(incoming, receiver._replace(is_unattended=True))
        consent = None
        if not receipt.changed and must_wait(receipt.outcome):
            output.say(*mail_descriptions.why_it_waits(receipt, item.side))
            if consent := _consent(receipt, receiver):
                receipt = reception.take(incoming, consent)
            if consent and isinstance(receipt.outcome, Unvouched):
                # Accepting a claim does not vouch for the address that it came from.
                output.say(*mail_descriptions.why_it_waits(receipt, item.side))
                if _confirm("Take it?"):
                    receipt = reception.take(incoming, consent._replace(is_unattended=False))
        if receipt.changed:
            output.say(
                *mail_descriptions.what_came(receipt),
                *mail_descriptions.what_was_said(receipt, with_words=False),
            )
        elif must_wait(receipt.outcome):
            if isinstance(receipt.outcome, Refused) and consent:
                output.say(*mail_descriptions.refusal(receipt, receipt.outcome, item.side))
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
            if _confirm(f"{text.ending(ended)}. Are you sure?"):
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
