"""What the referee does in each `sync`, once the mail is taken. It all follows from the state.

It reminds players, records their losses on time, mails what they are owed, and pairs each round.
"""

import os
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from itertools import product
from typing import Final

from corr.edit import endings
from corr.edit.actor import Actor
from corr.errors import CorrError, RefusedError
from corr.exchange import peers
from corr.exchange.fetch import load_proposals
from corr.exchange.inbox import Inbox
from corr.exchange.journal import JournalError, Reason, to_time
from corr.exchange.outbox import NotSent, Outbox
from corr.exchange.outcomes import Consent
from corr.exchange.peers import LostMovesError
from corr.mail.layout import sentence
from corr.mail.smtp import ServerDownError
from corr.model import clocks
from corr.model.fingerprints import fingerprint, hash_parts, label_of, move_keys, safe_id
from corr.model.game import Game
from corr.model.localtime import format_local
from corr.model.timecontrol import DAY, HOUR
from corr.referee import recovery
from corr.referee.event import Event, list_all_texts, list_missing_settings
from corr.referee.news import (
    LossRecorded,
    Obstacle,
    OwnGameNews,
    PlayerWrote,
    Recovering,
    RefereeNews,
    RoundPaired,
    Trouble,
)
from corr.referee.post import Post
from corr.render.diagnostics import explain_error
from corr.render.terminal import printable
from corr.storage.paths import TOURNAMENT_FILE
from corr.storage.read import load_game
from corr.storage.write import change_game
from corr.tournament import rounds
from corr.tournament.director import require_valid_record
from corr.tournament.swiss import plan_next_swiss_round
from corr.verify.document import Document
from corr_pgx.model import OTHER_SIDE, SIDES

_WAIT_BEFORE_PAIRING: Final = DAY
_LONGEST_HOLD: Final = 3 * DAY
_LONGEST_NOTICE: Final = 48 * HOUR
_LONGEST_GRACE: Final = 12 * HOUR


class _Timer:
    """The running clock of the player on turn, who was sent the position at `sent_at`."""

    def __init__(
        self, post: Post, document: Document, clock: clocks.Clock, sent_at: datetime
    ) -> None:
        self.file = document.file
        self.game = game = document.game
        self.label = label_of(game)
        self._post = post
        self._journal = post.event.journal
        self._now = post.outbox.now
        self._sent_at = sent_at
        self._side = side = game.position.side
        self._player = post.event.player(self.label, side)
        self._deadline = clock.deadline(side)
        self._grace = min(clock.turn_time(side) / 6, _LONGEST_GRACE)

        notice = min(clock.turn_time(side) / 3, _LONGEST_NOTICE)
        is_last_call = self._deadline - self._now <= notice or not clock.has_time(side)
        due = self._deadline if is_last_call else clock.due(side)
        # Each time that is due has a reminder of its own: with leave there are two.
        self._reminder = f"reminder {self.label} {move_keys(game)[-1]} {due.isoformat()}"
        self._reminded_at = post.outbox.find_sending_time(self._reminder)
        if self._reminded_at and not sent_at <= self._reminded_at <= self._now + HOUR:
            post.outbox.allow_again(self._reminder, self._reminded_at)
            self._reminded_at = None
        self.needs_reminder = not self._reminded_at and due - self._now <= notice

    def remind(self) -> Iterator[OwnGameNews]:
        post = self._post
        is_overdue = self._now > self._deadline
        news = sentence("overdue" if is_overdue else "time_is_short")
        if post.event.is_director(self._player):
            yield OwnGameNews(self.file, self.game, (news,), is_reminder=True)
            post.outbox.add_told(self._reminder)
        else:
            warning = sentence("lost_soon" if is_overdue else "lost_after")
            letter = post.write_board(self.file, self.game, self._side, "a reminder", news, warning)
            post.outbox.add(self._reminder, letter._replace(is_automatic=True))

    def has_run_out(self) -> bool:
        """Return whether the player's time is over for good, as far as waiting can show.

        They must have had the grace since the reminder, and since any move of theirs was turned
        down. And two runs an hour apart must agree, so that one with a wrong clock decides nothing.
        """
        journal = self._journal
        now = self._now
        first_found = to_time(journal.find_notice(self.label, "run-out", self._reminder))
        has_had_grace = self._reminded_at and now - self._reminded_at >= self._grace
        if now <= self._deadline or not has_had_grace:
            if first_found:
                journal.remove_notice(self.label, "run-out", self._reminder)
            return False
        if first_found is None or first_found > now:
            journal.set_notice(self.label, "run-out", self._reminder, now)
            return False
        turn = (clocks.find_turn_start(self.game) or self._sent_at, self._deadline)
        was_just_told = self._post.outbox.has_fresh_refusal(
            self._post.event.token, self._player.name, arrived=turn, since=now - self._grace
        )
        return now - first_found >= HOUR and not was_just_told

    def record_loss(self, inbox: Inbox) -> Game:
        """Return the game, saved as lost. Raises `CorrError` if the director must decide.

        A doubt lasts until she decides or the deadline changes, even once she has read the message.
        """
        journal = self._journal
        if doubt := journal.find_notice(self.label, "doubt", self._reminder) or self._find_doubt():
            journal.set_notice(self.label, "doubt", self._reminder, doubt)
            raise RefusedError(doubt)
        if not self.game.is_signed:
            return change_game(self.file, self._claim, self._now).after.game
        for pending in journal.list_pending(self.label):
            if pending.reason == Reason.REQUEST and not pending.is_answered:
                for proposal in load_proposals(inbox.router, pending.hash, self.label):
                    receipt = inbox.apply(proposal, {Consent.CLAIM: ""})
                    if receipt.changed and receipt.game:
                        return receipt.game
        raise RefusedError("the game is signed, so only their opponent can claim it")

    def _claim(self, game: Game) -> Game:
        if game != self.game:
            raise RefusedError("the record has just changed")
        return endings.claim_time(game, Actor(self._now, OTHER_SIDE[self._side]))

    def _find_doubt(self) -> str:
        event = self._post.event
        name = self._player.name
        unreadable_at = to_time(self._journal.find_notice(event.token, "unreadable", ""))
        if unreadable_at and unreadable_at >= self._sent_at:
            return "a message that came since their clock started could not be read"
        start = clocks.find_turn_start(self.game) or self._sent_at
        for pending in event.list_pending():
            writer = event.find_writer(pending)
            is_theirs = writer == name or (pending.game == self.label and not writer)
            if is_theirs and start <= (pending.arrival or start) <= self._deadline:
                sender = pending.sender or "no address"
                return f"a mail from {sender} came in time, and may hold their move"
        for text in list_all_texts(self._journal):
            arrival = to_time(text.waits_since)
            if text.player == name and arrival and start <= arrival <= self._deadline:
                return "they wrote to you in time"
        if self._journal.find_notice(self.label, "corrected", self._side) is not None:
            return "the game was corrected, and their copy may still differ"
        return ""


def _read_timer(post: Post, document: Document) -> _Timer | None:
    """Return the clock of the player on turn in a game in play, or None if none is running."""
    game = document.game
    clock = clocks.read_clock(game)
    if clock is None:
        return None
    peer = peers.find_peer(post.event.journal, game, game.position.side)
    sent_at = post.event.journal.find_sending_time(peer.game, move_keys(game)[-1])
    if not sent_at or peer.bounced or peer.fingerprint != fingerprint(game):
        return None
    return _Timer(post, document, clock, sent_at)


class Schedule:
    """One run of the referee in one tournament. It only adds to the outbox, which `sync` sends."""

    def __init__(self, event: Event, outbox: Outbox) -> None:
        self.event = event
        self.post = Post(event, outbox)
        self.obstacles: dict[str, Obstacle] = {}
        self.may_send = False
        self._journal = event.journal
        self._now = outbox.now
        self._records: dict[str, Document] = {}
        """The records that can be refereed, by label."""

    def run(
        self, inbox: Inbox, again: Collection[str], *, has_read_everything: bool
    ) -> Iterator[RefereeNews]:
        """Do all that is due. The players in `again` are sent their games once more."""
        event = self.event
        missing = list_missing_settings(event.folder, self.post.outbox.options)
        if not event.is_refereed_here:
            self._add_obstacle(Trouble.OTHER_COMPUTER)
        elif missing:
            self._add_obstacle(Trouble.SETTINGS, ", and ".join(missing))
        elif self._confirm_changes():
            self.may_send = True
            yield from self._load_records()
            for name in again:
                recovery.forget_bounces(event, event.tournament.get_player(name), self._now)
            if has_read_everything:  # Otherwise a player who seems to be late may have moved.
                yield from self._run_timers(inbox)
            yield from self._add_owed_mail(again)
            if self._close_round() and has_read_everything:
                yield from self._pair_next_round()

    def _confirm_changes(self) -> bool:
        """Tell the players of changes in `tournament.json`. Return false if it has lost games."""
        event = self.event
        before = recovery.recall_tournament(event)
        if before and recovery.has_lost_pairings(event, before):
            file = os.path.join(event.folder, TOURNAMENT_FILE)
            self._add_obstacle(Trouble.LOST, f"{file} has lost games that were paired")
            return False
        if before != event.tournament:
            with self._journal.transaction():
                self.post.confirm_changes(before or event.tournament)
                recovery.remember_tournament(event)
        return True

    def is_stopped(self, label: str) -> bool:
        """Return whether a game's record cannot be refereed, so that its mail must wait."""
        return label in self.event.pairings and label not in self._records

    def record_failure(self, failure: NotSent) -> None:
        letter, error = failure
        if isinstance(error, ServerDownError):
            self._add_obstacle(Trouble.SERVER, str(error))
        else:
            detail = f"{letter.name} cannot be mailed: {explain_error(error)}"
            self._add_obstacle(Trouble.ADDRESS, detail, letter.name)

    def report(self) -> Iterator[RefereeNews]:
        """Yield each new text for the director, and then each obstacle that stands."""
        event = self.event
        for name, text in event.list_texts().items():
            if not text.is_reported:
                yield PlayerWrote(
                    event.place(text.label), text.writer, text.text, bool(text.waits_since)
                )
                event.save_text(name, text._replace(is_reported=True))
        for peer in event.list_peers():
            if peer.bounced:
                self._add_obstacle(Trouble.BOUNCE, peer.name, peer.name)
        reported = self._journal.list_notices(event.token, "problem")
        for name, obstacle in self.obstacles.items():
            yield obstacle._replace(is_new=name not in reported)
        if reported.keys() != self.obstacles.keys():
            with self._journal.transaction():
                self._journal.remove_notices(event.token, "problem")
                for name in self.obstacles:
                    self._journal.set_notice(event.token, "problem", name)

    def _add_obstacle(
        self, kind: Trouble, detail: str = "", subject: str = "", label: str = ""
    ) -> None:
        obstacle = Obstacle(kind, self.event.place(label), detail, printable(subject))
        self.obstacles.setdefault(obstacle.name, obstacle)

    def _load_records(self) -> Iterator[Recovering]:
        event = self.event
        records = event.load_records(self._now)
        # A move for one of these could not be saved in the record yet.
        unsaved = {each.game for each in self._journal.list_pending() if each.waits_for_file}
        kept = peers.list_kept_records(self._journal)
        doubtful = recovery.list_doubtful_games(event, self._now)
        for label, pairing in event.pairings.items():
            path = event.place(label)
            try:
                if pairing in event.tournament.replaced:
                    if os.path.exists(path):
                        self._records[label] = load_game(path, self._now).require_document()
                    continue
                if pairing.id not in records and label in kept and not os.path.exists(path):
                    raise LostMovesError(f"{path} is missing")
                document = require_valid_record(records, pairing)
                if document.text != kept.get(label):
                    peers.require_nothing_lost(self._journal, document)
                if label in unsaved:
                    continue
                document = recovery.update_address_tags(event, document, self._now)
                if label in doubtful and recovery.doubt_sending_time(event, document, self._now):
                    document = load_game(document.file, self._now).require_document()
                    yield Recovering(document.file, "this computer's clock has been wrong")
                if document.text != kept.get(label):
                    peers.keep_record(self._journal, document)
                self._records[label] = document
            except JournalError:
                raise
            except LostMovesError as error:
                self._add_obstacle(Trouble.LOST, str(error), label, label)
            except CorrError as error:
                self._add_obstacle(Trouble.BAD_RECORD, explain_error(error), str(error))

    def _list_paired(self) -> list[Document]:
        records = (self._records.get(safe_id(each.id)) for each in self.event.tournament.pairings)
        return list(filter(None, records))

    def _list_running(self) -> list[Document]:
        event = self.event
        return [
            document
            for label, document in self._records.items()
            if not (document.game.is_over or event.tournament.is_annulled(event.pairings[label]))
        ]

    def _run_timers(self, inbox: Inbox) -> Iterator[RefereeNews]:
        with self._journal.transaction():  # Outside one, each query locks the file anew.
            running = [_read_timer(self.post, each) for each in self._list_running()]
        for timer in filter(None, running):
            if timer.needs_reminder:
                yield from timer.remind()
            elif timer.has_run_out():
                yield from self._record_loss(inbox, timer)

    def _record_loss(self, inbox: Inbox, timer: _Timer) -> Iterator[LossRecorded]:
        try:
            yield LossRecorded(timer.file, timer.record_loss(inbox))
            self._records[timer.label] = load_game(timer.file, self._now).require_document()
            peers.keep_record(self._journal, self._records[timer.label])
        except JournalError:
            raise
        except CorrError as doubt:
            game = timer.game
            detail = f"{game.name_of(game.position.side)} is out of time, but {doubt}"
            self._add_obstacle(Trouble.LOSS_ON_TIME, detail, move_keys(game)[-1], timer.label)

    def _add_owed_mail(self, again: Collection[str]) -> Iterator[RefereeNews]:
        games = [document.game for document in self._list_paired()]
        updates = []
        with self._journal.transaction():
            self.post.announce_pairings(games, again)
            known = {(peer.game, peer.side): peer for peer in self.event.list_peers()}
            for (label, document), side in product(self._records.items(), SIDES):
                game = document.game
                peer = known.get((label, side)) or peers.find_peer(self._journal, game, side)
                is_asked_for = self.event.player(label, side).name in again
                if is_asked_for or self.post.has_update(game, peer):
                    updates.append((document, peer, is_asked_for))
        for document, peer, is_asked_for in updates:
            yield from self.post.add_update(document, peer, is_asked_for=is_asked_for)

    def _close_round(self) -> bool:
        """Once every game is over, mail the standings. Return whether the next round is due."""
        event = self.event
        tournament = event.tournament
        documents = self._list_paired()
        if not documents or len(documents) < len(tournament.pairings) or self._list_running():
            return False
        number = tournament.pairings[-1].round
        is_last = tournament.swiss is None or number >= tournament.swiss.rounds
        results = " ".join([*(each.game.result for each in documents), *tournament.annulled])
        state = f"{number} {hash_parts(results)}"
        completed_at = to_time(self._journal.find_notice(event.token, "complete", state))
        if completed_at is None or completed_at > self._now:
            completed_at = self._now
            with self._journal.transaction():
                readers = event.list_remaining_players()
                for letter in self.post.write_standings(documents, readers):
                    self.post.add(event.name_mail(f"standings {state}", letter.name), letter)
                self._journal.set_notice(event.token, "complete", state, completed_at)
        delay = self._now - completed_at - _WAIT_BEFORE_PAIRING
        if is_last or delay < timedelta():
            return False
        texts = event.list_texts().values()
        has_request = any(each.waits_since and not each.may_be_private for each in texts)
        if (has_request or event.list_pending()) and delay < _LONGEST_HOLD:
            until = format_local(self._now - delay + _LONGEST_HOLD, self._now)
            self._add_obstacle(Trouble.MESSAGE, until, f"{number} {delay.days}")
            return False
        return True

    def _pair_next_round(self) -> Iterator[RefereeNews]:
        event = self.event
        try:
            plan = plan_next_swiss_round(event.folder, event.tournament, self._now)
            rounds.write_games(event.folder, plan, replacing=event.tournament)
        except CorrError as error:
            self._add_obstacle(Trouble.PAIRING, explain_error(error))
            return
        yield RoundPaired(event.folder, plan.tournament.pairings[-1].round)
        event.update(plan.tournament)
        recovery.remember_tournament(event)
        yield from self._load_records()
        yield from self._add_owed_mail(())
