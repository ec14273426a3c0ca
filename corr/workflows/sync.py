"""`sync`: fetch, take what came, send what is queued, and exchange commits. It never asks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from corr.edit.actor import Actor
from corr.errors import CorrError, OnError, RefusedError
from corr.git.remote import Branch
from corr.home.home import Desk
from corr.home.journal import Journal, JournalError, Stage, Stored, Tray, Waiting
from corr.mail.compose.game import Draft
from corr.mail.mime import message
from corr.mail.mime.autoreply import Bounce
from corr.mail.mime.message import Mail
from corr.mail.receive import outcomes
from corr.mail.receive.extract import Incoming, Receiver
from corr.mail.receive.outcomes import (
    Applied,
    Asked,
    EarlierWords,
    NewGame,
    Outcome,
    Receipt,
    Refused,
    Unvouched,
    Words,
)
from corr.mail.reply.parser import says_something
from corr.mail.transport.mailbox import RawMail
from corr.model import players
from corr.model.clocks import Passages
from corr.model.game import Game
from corr.model.players import Who
from corr.model.timecontrol import HOUR
from corr.model.transcript import act_keys, fingerprint, id_label, last_act_key
from corr.render import diagnostics
from corr.storage import read, write
from corr.storage.index import GameIndex
from corr.storage.paths import repository_of
from corr.workflows import conditional, git_sync, send
from corr.workflows.conditional import Answered, Held, Lapsed
from corr.workflows.fetch import fetch
from corr.workflows.git_sync import Pulled, Pushed
from corr.workflows.receive import Reception
from corr.workflows.send_options import Post


class Heard(NamedTuple):
    """What became of a mail. Whoever gets this must have printed it before asking for more."""

    receipt: Receipt
    waits: bool = False


class Recovered(NamedTuple):
    """A game that a `sync` may have changed just before it was killed."""

    file: str
    game: Game


class Sent(NamedTuple):
    file: str
    mail: Draft


class Restarted(NamedTuple):
    """The journal was damaged, and a new one is begun."""

    kept_as: str


Event = Heard | Recovered | Sent | Restarted | Pulled | Pushed | Answered | Held | Lapsed


class _CueingReception(Reception):
    def _decide(
        self, incoming: Incoming, ours: Game | None, receiver: Receiver, passages: Passages
    ) -> Outcome:
        outcome = super()._decide(incoming, ours, receiver, passages)
        if ours and isinstance(outcome, Applied | Words):
            hold = "words" if says_something(outcome.words, ours, incoming.mail) else ""
            after = outcome.joined.game if isinstance(outcome, Applied) else ours
            if isinstance(outcome, Applied) and outcome.joined.has_acts and outcome.remarks:
                hold = "a warning"
            conditional.note(self._desk, receiver.who, ours, after, hold)
        return outcome


def sync(
    receiver: Receiver,
    post: Post,
    on_error: OnError,
    *,
    key: Path | None = None,
    unattended: bool = True,
) -> Iterator[Event]:
    """One failing server, repository or game stops no other. Two at once take turns."""
    desk = post.desk
    folder = desk.settings.games
    write.make_folder(folder)

    def exchange(branch: Branch) -> Iterator[Event]:
        with _reported(on_error):
            yield from git_sync.exchange(
                branch, desk, receiver.who, receiver.now, unattended=unattended
            )

    with one_at_a_time(desk):
        reception = None
        with _reported(on_error):
            yield from _open_journal(desk)
            as_unattended = receiver._replace(is_unattended=True)
            reception = _CueingReception(GameIndex(folder), as_unattended, desk)
            with _reported(on_error):
                fetch(desk, reception, post.secret, on_error)
            yield from _handle(desk, reception, on_error)
        for branch in (branches := git_sync.repositories(folder)):
            yield from exchange(branch)
        if reception is None:
            return
        answered, actor = set(), Actor(receiver.now, receiver.who, key)
        with _reported(on_error):
            for event in conditional.answer_all(reception.games, actor, post, on_error):
                answered |= {repository_of(event.file)} if isinstance(event, Answered) else set()
                yield event
            yield from _send_queue(reception, post, on_error)
        for branch in branches:
            yield from exchange(branch) if branch.top in answered else ()


@contextmanager
def one_at_a_time(desk: Desk) -> Iterator[None]:
    # A folder of its own, as a lock is on a folder, and the games may be kept beside the journal.
    folder = os.path.join(os.path.dirname(desk.journal_file), "lock")
    write.make_folder(os.path.dirname(folder), private=True)
    write.make_folder(folder)
    with write.folder_locked(folder):
        yield


def mails_of(stored: Stored) -> list[Mail]:
    return message.parse(RawMail(stored.origin, stored.data, in_mailbox=True, digest=stored.digest))


def must_wait(outcome: Outcome) -> bool:
    """Whether only the player can settle it."""
    is_half_taken = isinstance(outcome, Applied) and outcome.withholds_address
    return is_half_taken or isinstance(outcome, Asked | Unvouched | Refused)


@contextmanager
def _reported(on_error: OnError) -> Iterator[None]:
    try:
        yield
    except CorrError as error:
        on_error(error)


def _open_journal(desk: Desk) -> Iterator[Restarted]:
    try:
        desk.journal().check()
    except JournalError as error:
        if error.code != "damaged":
            raise
        desk.close()
        os.replace(desk.journal_file, kept := f"{desk.journal_file}.damaged")
        yield Restarted(kept)


def _handle(desk: Desk, reception: Reception, on_error: OnError) -> Iterator[Heard | Recovered]:
    """A mail counts as handled only once its effect is saved and its news is given."""
    journal = desk.journal()
    tray = Tray(journal)
    fresh, lapsed = tray.unhandled(), list(_lapsed(tray, reception))
    again = {one.digest: mail for one in lapsed if (mail := tray.mail(one.digest))}
    stored = {**again, **{mail.digest: mail for mail in fresh}}
    if not (stored or lapsed):
        return
    with journal.transaction():
        for mail in fresh:
            tray.set_stage(mail.digest, Stage.BEGUN)
    yield from _recovered(reception, [mail for mail in fresh if mail.stage is Stage.BEGUN])
    failed = set()
    for receipt in reception.receive(mail for one in stored.values() for mail in mails_of(one)):
        digest, outcome = receipt.mail.raw.digest, receipt.outcome
        if isinstance(outcome, Refused) and receipt.is_our_fault:
            failed.add(digest)
            on_error(outcome.error)
            continue
        waits = _note(journal, receipt, reception.receiver.who)
        if receipt.changed or not (digest in again or isinstance(outcome, EarlierWords)):
            yield Heard(receipt, waits)
    with journal.transaction():
        for digest in stored:
            tray.set_stage(digest, Stage.FETCHED if digest in failed else Stage.HANDLED)
        for waiting in lapsed:
            tray.dismiss(waiting)
        tray.forget_bodies()


def _lapsed(tray: Tray, reception: Reception) -> Iterator[Waiting]:
    """The waiting mails whose game has changed. They are read again, as one may now fit."""
    for waiting in tray.all_waiting():
        label = id_label(waiting.game)
        game = reception.our_game(label)
        if act_keys(game)[-1] != waiting.state if game else not reception.games.holds(label):
            yield waiting


def _recovered(reception: Reception, begun: list[Stored]) -> Iterator[Recovered]:
    parts = (part for one in begun for mail in mails_of(one) for part in reception.parts_of(mail))
    for label in dict.fromkeys(part.label for part in parts):
        if game := reception.our_game(label):
            yield Recovered(reception.games.find(label) or label, game)


def _note(journal: Journal, receipt: Receipt, who: Who | None) -> bool:
    """Keep what `status` and `next` need of a mail. Says whether it now waits."""
    game, outcome = receipt.game, receipt.outcome
    if game is None or (side := players.only_side(game.tags, who)) is None:
        return False
    if isinstance(outcome, Words | Applied | NewGame) and outcome.words:
        journal.keep_words(game, side, "\n".join(outcome.words))
    is_last_mail = receipt.incoming.fingerprint == fingerprint(game)
    if (
        isinstance(outcome, Bounce)
        and outcome.is_final
        and is_last_mail
        and not outcomes.is_directors_bounce(receipt, outcome)
    ):
        act, arrival = last_act_key(game, side), receipt.mail.arrival
        sent = journal.passages(game, side).get(act)
        if sent and (arrival is None or arrival >= sent - HOUR):
            journal.forget_passage(game, side, act)
    if waits := must_wait(outcome):
        Tray(journal).set_aside(receipt.mail.raw.digest, game, side)
    return waits


def _send_queue(reception: Reception, post: Post, on_error: OnError) -> Iterator[Sent]:
    journal, now = post.desk.journal(), reception.receiver.now
    for queued in journal.queue():
        with _reported(on_error):
            is_there = os.path.isfile(queued.file)
            file = queued.file if is_there else reception.games.find(id_label(queued.game))
            game = read.load(file, now).game if file else None
            if not (file and game and last_act_key(game, queued.side) == queued.act):
                journal.dequeue(queued.game, queued.side)
                continue
            try:
                own_post = post.as_queued(queued.post)
                draft = send.transmit(
                    send.draft_of(game, Actor(now, queued.side), own_post), own_post
                )
            except RefusedError as error:
                raise RefusedError(
                    f"{file} is still not sent: {diagnostics.of_error(error)}"
                ) from None
            yield Sent(file, draft)
