"""`sync`: fetch, take what came, send what is queued, and exchange commits. It never asks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from corr.edit.actor import Actor
from corr.errors import CorrError, OnError, RefusedError
from corr.git.remote import TrackingBranch
from corr.home.home import Home
from corr.home.journal import DamagedJournalError, Journal
from corr.home.mail_store import MailStore, PendingMail, Stage, StoredMail
from corr.mail.compose.game import Draft
from corr.mail.mime.autoreply import Bounce
from corr.mail.mime.message import Mail, parse_mail
from corr.mail.receive import outcomes
from corr.mail.receive.extract import GameMessage
from corr.mail.receive.outcomes import (
    Ambiguous,
    Applied,
    MailResult,
    NewGame,
    OldMessage,
    Outcome,
    ReceiveOptions,
    Refused,
    TextOnly,
    UnknownSender,
)
from corr.mail.reply.parser import is_more_than_greeting
from corr.mail.transport.mailbox import RawMail
from corr.model import players
from corr.model.clocks import DeliveryTimes
from corr.model.fingerprints import fingerprint, last_move_key, move_keys, safe_id
from corr.model.game import Game
from corr.model.players import PlayerRef
from corr.model.timecontrol import HOUR
from corr.render import diagnostics
from corr.storage.index import GameIndex
from corr.storage.paths import find_repository_root
from corr.storage.read import load_game
from corr.storage.write import lock_folder, make_folder
from corr.workflows import conditional, git_sync
from corr.workflows.conditional import ConditionalHeld, ConditionalPlayed, ConditionalsExpired
from corr.workflows.fetch import fetch_new_mail
from corr.workflows.git_sync import Pulled, Pushed
from corr.workflows.receive import MailProcessor
from corr.workflows.send import build_draft, send_draft
from corr.workflows.send_options import SendOptions


class MailProcessed(NamedTuple):
    """What became of a mail. Whoever gets this must have printed it before asking for more."""

    receipt: MailResult
    is_pending: bool = False


class GameRecovered(NamedTuple):
    """A game that a `sync` may have changed just before it was killed."""

    file: str
    game: Game


class MailSent(NamedTuple):
    """A queued mail was sent."""

    file: str
    mail: Draft


class JournalReplaced(NamedTuple):
    """The journal was damaged, and a new one is begun."""

    kept_as: str


SyncEvent = (
    MailProcessed
    | GameRecovered
    | MailSent
    | JournalReplaced
    | Pulled
    | Pushed
    | ConditionalPlayed
    | ConditionalHeld
    | ConditionalsExpired
)


class _CueingReception(MailProcessor):
    def _decide(
        self,
        incoming: GameMessage,
        ours: Game | None,
        receiver: ReceiveOptions,
        delivery_times: DeliveryTimes,
    ) -> Outcome:
        outcome = super()._decide(incoming, ours, receiver, delivery_times)
        if ours and isinstance(outcome, Applied | TextOnly):
            hold = "words" if is_more_than_greeting(outcome.text, ours, incoming.mail) else ""
            after = outcome.merged.game if isinstance(outcome, Applied) else ours
            if isinstance(outcome, Applied) and outcome.merged.has_moves and outcome.notices:
                hold = "a warning"
            conditional.record_trigger(self._home, receiver.who, ours, after, hold)
        return outcome


def run_sync(
    receiver: ReceiveOptions,
    send_options: SendOptions,
    on_error: OnError,
    *,
    key: Path | None = None,
    unattended: bool = True,
) -> Iterator[SyncEvent]:
    """One failing server, repository or game stops no other. Two at once take turns."""
    home = send_options.home
    folder = home.settings.games
    make_folder(folder)

    def exchange(branch: TrackingBranch) -> Iterator[SyncEvent]:
        with _reported(on_error):
            yield from git_sync.sync_repository(
                branch, home, receiver.who, receiver.now, unattended=unattended
            )

    with sync_lock(home):
        processor = None
        with _reported(on_error):
            yield from _open_journal(home)
            as_unattended = receiver._replace(is_unattended=True)
            processor = _CueingReception(GameIndex(folder), as_unattended, home)
            with _reported(on_error):
                fetch_new_mail(home, processor, send_options.secret, on_error)
            yield from _handle(home, processor, on_error)
        for branch in (branches := git_sync.find_repositories(folder)):
            yield from exchange(branch)
        if processor is None:
            return
        answered, actor = set(), Actor(receiver.now, receiver.who, key)
        with _reported(on_error):
            for event in conditional.play_conditional_moves(
                processor.games, actor, send_options, on_error
            ):
                answered |= (
                    {find_repository_root(event.file)}
                    if isinstance(event, ConditionalPlayed)
                    else set()
                )
                yield event
            yield from _send_queue(processor, send_options, on_error)
        for branch in branches:
            yield from exchange(branch) if branch.top in answered else ()


@contextmanager
def sync_lock(home: Home) -> Iterator[None]:
    """Keep any other `sync` waiting."""
    # A folder of its own, as a lock is on a folder, and the games may be kept beside the journal.
    folder = os.path.join(os.path.dirname(home.journal_file), "lock")
    make_folder(os.path.dirname(folder), private=True)
    make_folder(folder)
    with lock_folder(folder):
        yield


def parse_stored_mail(stored: StoredMail) -> list[Mail]:
    """Parse a message from the journal."""
    return parse_mail(RawMail(stored.origin, stored.data, in_mailbox=True, hash=stored.hash))


def needs_decision(outcome: Outcome) -> bool:
    """Whether only the player can settle it."""
    is_half_taken = isinstance(outcome, Applied) and outcome.withholds_address
    return is_half_taken or isinstance(outcome, Ambiguous | UnknownSender | Refused)


@contextmanager
def _reported(on_error: OnError) -> Iterator[None]:
    try:
        yield
    except CorrError as error:
        on_error(error)


def _open_journal(home: Home) -> Iterator[JournalReplaced]:
    try:
        home.journal().check()
    except DamagedJournalError:
        home.close()
        os.replace(home.journal_file, kept := f"{home.journal_file}.damaged")
        yield JournalReplaced(kept)


def _handle(
    home: Home, processor: MailProcessor, on_error: OnError
) -> Iterator[MailProcessed | GameRecovered]:
    """A mail counts as handled only once its effect is saved and its news is given."""
    journal = home.journal()
    store = MailStore(journal)
    fresh, lapsed = store.unhandled(), list(_lapsed(store, processor))
    again = {one.hash: mail for one in lapsed if (mail := store.mail(one.hash))}
    stored = {**again, **{mail.hash: mail for mail in fresh}}
    if not (stored or lapsed):
        return
    with journal.transaction():
        for mail in fresh:
            store.set_stage(mail.hash, Stage.BEGUN)
    yield from _recovered(processor, [mail for mail in fresh if mail.stage is Stage.BEGUN])
    failed = set()
    for receipt in processor.receive(
        mail for one in stored.values() for mail in parse_stored_mail(one)
    ):
        digest, outcome = receipt.mail.raw.hash, receipt.outcome
        if isinstance(outcome, Refused) and receipt.is_local_failure:
            failed.add(digest)
            on_error(outcome.error)
            continue
        waits = _note(journal, receipt, processor.options.who)
        if receipt.changed or not (digest in again or isinstance(outcome, OldMessage)):
            yield MailProcessed(receipt, waits)
    with journal.transaction():
        for digest in stored:
            store.set_stage(digest, Stage.FETCHED if digest in failed else Stage.HANDLED)
        for waiting in lapsed:
            store.dismiss(waiting)
        store.forget_bodies()


def _lapsed(store: MailStore, processor: MailProcessor) -> Iterator[PendingMail]:
    """The waiting mails whose game has changed. They are read again, as one may now fit."""
    for waiting in store.all_pending():
        label = safe_id(waiting.game)
        game = processor.load_our_game(label)
        if move_keys(game)[-1] != waiting.state if game else not processor.games.has_game(label):
            yield waiting


def _recovered(processor: MailProcessor, begun: list[StoredMail]) -> Iterator[GameRecovered]:
    parts = (
        part
        for one in begun
        for mail in parse_stored_mail(one)
        for part in processor.split_by_game(mail)
    )
    for label in dict.fromkeys(part.label for part in parts):
        if game := processor.load_our_game(label):
            yield GameRecovered(processor.games.find(label) or label, game)


def _note(journal: Journal, receipt: MailResult, who: PlayerRef | None) -> bool:
    """Keep what `status` and `next` need of a mail. Says whether it now waits."""
    game, outcome = receipt.game, receipt.outcome
    if game is None or (side := players.find_unique_side(game.tags, who)) is None:
        return False
    if isinstance(outcome, TextOnly | Applied | NewGame) and outcome.text:
        journal.save_message(game, side, "\n".join(outcome.text))
    is_last_mail = receipt.message.fingerprint == fingerprint(game)
    if (
        isinstance(outcome, Bounce)
        and outcome.is_final
        and is_last_mail
        and not outcomes.is_directors_bounce(receipt, outcome)
    ):
        act, arrival = last_move_key(game, side), receipt.mail.arrival
        sent = journal.delivery_times(game, side).get(act)
        if sent and (arrival is None or arrival >= sent - HOUR):
            journal.forget_delivery(game, side, act)
    if waits := needs_decision(outcome):
        MailStore(journal).add_pending(receipt.mail.raw.hash, game, side)
    return waits


def _send_queue(
    processor: MailProcessor, send_options: SendOptions, on_error: OnError
) -> Iterator[MailSent]:
    journal, now = send_options.home.journal(), processor.options.now
    for queued in journal.queue():
        with _reported(on_error):
            is_there = os.path.isfile(queued.file)
            file = queued.file if is_there else processor.games.find(safe_id(queued.game))
            game = load_game(file, now).game if file else None
            if not (file and game and last_move_key(game, queued.side) == queued.move):
                journal.dequeue(queued.game, queued.side)
                continue
            try:
                own_options = send_options.with_queued_options(queued.options)
                draft = send_draft(
                    build_draft(game, Actor(now, queued.side), own_options), own_options
                )
            except RefusedError as error:
                raise RefusedError(
                    f"{file} is still not sent: {diagnostics.explain_error(error)}"
                ) from None
            yield MailSent(file, draft)
