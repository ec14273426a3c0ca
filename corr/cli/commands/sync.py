"""`corr sync` and `corr next`."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Final

import click

from corr.cli import mail_descriptions, mail_options, options, output, prompt, sync_report
from corr.cli.mail_report import choose_reading
from corr.cli.output import Failures
from corr.cli.submit import submit_by_usual_route
from corr.edit import endings, turns
from corr.edit.actor import Actor, make_comments
from corr.errors import CorrError, RefusedError
from corr.exchange.reconcile import ReplacedTurnError, RulingError
from corr.exchange.timing import TimeClaimError
from corr.home.home import Home
from corr.home.mail_store import MailStore, PendingMail
from corr.home.notebook import Notebook
from corr.mail.receive.outcomes import Ambiguous, MailResult, ReceiveOptions, Refused, UnknownSender
from corr.model.fingerprints import safe_id
from corr.model.game import Game
from corr.model.players import PlayerRef
from corr.render.terminal import pluralise
from corr.render.text import describe_ending, describe_last_move
from corr.storage.index import GameIndex
from corr.storage.read import load_game
from corr.workflows import delivery_status
from corr.workflows.delivery_status import PlayerGame
from corr.workflows.receive import MailProcessor
from corr.workflows.send_options import SendOptions
from corr.workflows.submit import Change, no_change
from corr.workflows.sync import needs_decision, parse_stored_mail, run_sync
from corr_pgx.text import collapse_whitespace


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
    home, failures = options.require_home(with_games=True), Failures()
    is_news = _sync(
        _receiver(actor.who, actor.at),
        mail_options.resolve_send_options(home, may_ask=False),
        failures,
        actor.key,
        is_next=False,
    )
    if not (quiet or is_news or failures.status):
        output.echo("Nothing new.")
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

    home, failures = options.require_home(with_games=True), Failures()
    receiver, send_options, folder = (
        _receiver(actor.who, actor.at),
        mail_options.resolve_send_options(home),
        home.settings.games,
    )
    _sync(receiver, send_options, failures, actor.key, is_next=True)
    items = delivery_status.list_player_games(folder, home, actor.who, actor.at, failures.report)
    due = [item for item in items if item.needs_player]
    processor = MailProcessor(GameIndex(folder), receiver, home)
    for count, item in enumerate(due):
        try:
            play_next_game(item, processor, actor, send_options, failures)
        except CorrError as error:
            failures.report(error)
        except QuitError:
            output.echo(f"{pluralise(len(due) - count, 'game')} left for later.")
            break
    else:
        output.echo("\nThat is all for now." if due else "No game needs you now.")
    failures.exit(at_most=output.REFUSED)


def _receiver(who: PlayerRef | None, now: datetime) -> ReceiveOptions:
    if not who:
        raise RefusedError("this needs to know who you are: run `corr init`")
    return ReceiveOptions(who, now, options.was_given("now"))


def _sync(
    receiver: ReceiveOptions,
    send_options: SendOptions,
    failures: Failures,
    key: Path | None,
    *,
    is_next: bool,
) -> bool:
    """Says whether there was any news."""
    is_news, unattended = False, not (is_next and output.is_interactive())
    for event in run_sync(receiver, send_options, failures.report, key=key, unattended=unattended):
        is_news = True
        sync_report.report_sync_event(event, receiver.who, is_next=is_next)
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


def play_next_game(
    item: PlayerGame,
    processor: MailProcessor,
    actor: Actor,
    send_options: SendOptions,
    failures: Failures,
) -> None:
    """Raises `QuitError`."""
    home, actor = send_options.home, options.with_current_time(actor._replace(who=item.side))
    output.echo("", f"=== {item.file}")
    if item.delivery.waiting:
        for waiting in MailStore(home.journal()).pending(item.game, item.side):
            _settle(waiting, item, processor, home)
    item = delivery_status.load_player_game(item.file, home, item.side, actor.at)
    if item.delivery.unsent:
        output.show_game(item.game, actor.at)
        if _confirm(f"Not sent: {describe_last_move(item.game)}. Send it now?"):
            submit_by_usual_route(item.file, no_change, actor, send_options, failures)
    if item.game.is_turn_of(item.side):
        document = load_game(item.file, actor.at).require_document()
        output.show_game(document.game, actor.at)
        if said := home.read_journal(
            lambda journal: journal.messages(item.game, item.side), list[str]()
        ):
            output.echo("They wrote:", *mail_descriptions.indent_text(tuple(said)))
        try:
            prompt.show_notes(Notebook(home).read(item.game, item.file).notes, item.game.position)
        except CorrError as error:
            failures.report(error)
        if change := _Turn(document.game, actor).ask():
            submit_by_usual_route(
                item.file,
                change,
                options.with_current_time(actor),
                send_options,
                failures,
                document,
            )


def _answer(question: str) -> str:
    try:
        return input(question).strip().lower()
    except EOFError:
        raise QuitError from None


def _confirm(question: str) -> bool:
    return _answer(f"{question} [y/N] ") in ("y", "yes")


def _settle(waiting: PendingMail, item: PlayerGame, processor: MailProcessor, home: Home) -> None:
    """Show a mail that waits, and take it, dismiss it or leave it, as the player says."""
    store, receiver = MailStore(home.journal()), processor.options
    stored, label = store.mail(waiting.hash), safe_id(waiting.game)
    parts = (
        part
        for mail in (parse_stored_mail(stored) if stored else ())
        for part in processor.split_by_game(mail)
    )
    is_settled = True
    for incoming in (part for part in parts if part.label == label):
        receipt = processor.apply(incoming, receiver._replace(is_unattended=True))
        consent = None
        if not receipt.changed and needs_decision(receipt.outcome):
            output.echo(*mail_descriptions.describe_pending(receipt, item.side))
            if consent := _consent(receipt, receiver):
                receipt = processor.apply(incoming, consent)
            if consent and isinstance(receipt.outcome, UnknownSender):
                # Accepting a claim does not vouch for the address that it came from.
                output.echo(*mail_descriptions.describe_pending(receipt, item.side))
                if _confirm("Take it?"):
                    receipt = processor.apply(incoming, consent._replace(is_unattended=False))
        if receipt.changed:
            output.echo(
                *mail_descriptions.describe_update(receipt),
                *mail_descriptions.describe_new_comments(receipt, with_text=False),
            )
        elif needs_decision(receipt.outcome):
            if isinstance(receipt.outcome, Refused) and consent:
                output.echo(
                    *mail_descriptions.describe_refusal(receipt, receipt.outcome, item.side)
                )
            is_settled &= _confirm("Dismiss this mail? If not, it goes on waiting.")
    if is_settled:
        store.dismiss(waiting)
        store.forget_bodies()


def _consent(receipt: MailResult, receiver: ReceiveOptions) -> ReceiveOptions | None:
    """The receiver who takes the mail, if the player agrees to what that needs."""
    match outcome := receipt.outcome:
        case Ambiguous():
            reading = choose_reading(outcome)
            return (
                receiver._replace(read_as=reading, takeback=outcome.needs_takeback)
                if reading
                else None
            )
        case UnknownSender():
            return receiver if _confirm("Take it?") else None
        case Refused(ReplacedTurnError()):
            return receiver._replace(takeback=True) if _confirm("Allow the takeback?") else None
        case Refused(TimeClaimError()):
            if _confirm("Accept the claim all the same?"):
                return receiver._replace(accept_claim=True, is_unattended=True)
        case Refused(RulingError()):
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
            typed = prompt.prompt_for_turn(
                self._game, handle_command=self._obey, more_help=_MORE_HELP
            )
        except _LeaveError as leave:
            return leave.ending and partial(
                leave.ending,
                actor=options.with_current_time(self._actor),
                notes=make_comments(self._words),
            )
        if typed is None:
            raise QuitError
        actor, notes = options.with_current_time(self._actor), make_comments(self._words)
        return partial(turns.play_turn, typed=typed, actor=actor, notes=notes, offer=self._offer)

    def _obey(self, typed: str) -> bool:
        ways = {
            "resign": endings.resign,
            "accept draw": endings.accept_draw,
            "claim": endings.claim_repetition,
        }
        command, _, rest = typed.partition(" ")
        if typed.lower() in ("skip", "s"):
            raise _LeaveError
        if end := ways.get(collapse_whitespace(typed).lower()):
            try:
                # Tried without keys, so that nothing is signed before it is confirmed.
                ended = end(
                    replace(self._game, identity=self._game.identity._replace(red_key="")),
                    self._actor,
                )
            except RefusedError as error:
                output.echo_err(f"{error}.")
                return True
            if _confirm(f"{describe_ending(ended)}. Are you sure?"):
                raise _LeaveError(end)
        elif command.lower() == "say":
            self._words = rest
            output.echo(
                "Those words will go with your turn." if rest else "No words will go with it."
            )
        elif collapse_whitespace(typed).lower() == "offer draw":
            self._offer = not self._offer
            output.echo(
                "Your turn will offer a draw." if self._offer else "The offer is off again."
            )
        else:
            return False
        return True
