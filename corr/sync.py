"""`sync`: fetch, decide, save, run the timers, send, and report. Every step is another part's."""

import os
from collections.abc import Collection, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from corr.edit.actor import Actor
from corr.errors import CorrError, OnError, RefusedError
from corr.exchange import answers
from corr.exchange.fetch import Fetcher, GameRecovered, IsWanted, OnProgress, handle_stored
from corr.exchange.inbox import Inbox
from corr.exchange.journal import DamagedJournalError
from corr.exchange.outbox import Letter, NotSent, Outbox, Sent
from corr.exchange.outcomes import Receipt
from corr.exchange.peers import open_journal
from corr.exchange.routing import Router
from corr.git import sync as git_sync
from corr.git.remote import ChangedGame, TrackingBranch
from corr.git.sync import Pushed
from corr.git.variations import MayShare
from corr.model.players import is_same_address
from corr.model.timecontrol import HOUR
from corr.player import automatic
from corr.player.automatic import ConditionalNews, ConditionalPlayed, play_conditional_moves
from corr.player.games import require_games_folder
from corr.player.notices import Forgotten, Overdue, list_new_notices
from corr.referee import messages, recovery
from corr.referee.event import Event, describe_kept, find_events
from corr.referee.news import RefereeNews
from corr.referee.post import Post
from corr.referee.schedule import Schedule
from corr.render.diagnostics import explain_error
from corr.settings.home import SendOptions
from corr.storage.index import GameIndex
from corr.storage.paths import find_repository_root
from corr.storage.write import make_folder


class JournalReplaced(NamedTuple):
    """The journal was damaged, and a new one has been started."""

    kept_as: str


News = (
    Receipt
    | GameRecovered
    | JournalReplaced
    | Sent
    | Overdue
    | Forgotten
    | ChangedGame
    | Pushed
    | ConditionalNews
    | RefereeNews
)


@dataclass
class Sync:
    """One run of `sync`. It never asks, and one failing server, repository or game stops no other.

    The caller must print each piece of news before it asks for the next.
    """

    actor: Actor
    options: SendOptions
    on_error: OnError
    dates_pasted_text: bool = False
    since: date | None = None
    """Also read again the mail from this day on."""
    on_progress: OnProgress | None = None
    is_at_terminal: bool = False
    """Whether git may ask for a password."""
    answers_unasked: bool = True
    """False if the caller will ask the user about each reply that is not played."""
    may_share: MayShare = lambda _variations: False
    has_read_everything: bool = False
    """Set once every folder of the inbox has been read, with no message left unreadable."""
    schedules: list[Schedule] = field(default_factory=list)
    _is_clock_slow: bool = False

    def run(self) -> Iterator[News]:
        """Do everything. Raises `FileError` if the games are missing."""
        home = self.options.home
        folder = home.settings.games
        with home.lock("sync"):
            try:
                yield from self._check_journal()
            except CorrError as error:
                self.on_error(error)
                return
            require_games_folder(home)
            make_folder(folder)
            games = GameIndex(folder)
            with self._errors_reported():
                yield from self._run_steps(games)

    def _run_steps(self, games: GameIndex) -> Iterator[News]:
        inbox = yield from self._find_tournaments(games)
        yield from self._take_mail(inbox, lambda _label, _arrival: True)
        if self._is_clock_slow:
            return
        branches = git_sync.find_repositories(games.folder)
        for branch in branches:
            yield from self.sync_repository(branch)
        yield from self._play_conditional_moves(games, branches)
        if self._has_auto_reply:
            automatic.add_final_boards(self._outbox, inbox.router)
        yield from self._send(inbox)
        yield from list_new_notices(
            games, self.options.home, self.actor, has_read_everything=self.has_read_everything
        )

    def take_some_mail(self, games: GameIndex, is_wanted: IsWanted) -> Iterator[News]:
        """Fetch everything, but handle only some of it. The rest is left for the next run."""
        with self.options.home.lock("sync"), self._errors_reported():
            yield from self._check_journal()
            inbox = yield from self._find_tournaments(games)
            yield from self._take_mail(inbox, is_wanted)

    def run_referee(self, again: Collection[str] = ()) -> Iterator[News]:
        """Do only the referee's part of a run. The players in `again` get their games once more."""
        home = self.options.home
        with home.lock("sync"), self._errors_reported():
            yield from self._check_journal()
            inbox = yield from self._find_tournaments(GameIndex(home.settings.games))
            kept = {"", *inbox.router.kept}
            yield from self._take_mail(inbox, lambda label, _arrival: label in kept)
            if not self._is_clock_slow:
                yield from self._send(inbox, again, only_referees=True)

    def sync_repository(self, branch: TrackingBranch) -> Iterator[News]:
        """Pull and push one branch. A failure goes to `on_error`."""
        with self._errors_reported():
            journal = open_journal(self.options.home)
            yield from git_sync.sync_repository(
                branch, journal, self.actor, self.may_share, unattended=not self.is_at_terminal
            )

    @property
    def events(self) -> list[Event]:
        return [schedule.event for schedule in self.schedules]

    @property
    def _outbox(self) -> Outbox:
        return Outbox(self.options, self.actor.at)

    @property
    def _has_auto_reply(self) -> bool:
        return bool(self.options.home.settings.auto_reply) and self.options.can_send

    def open_inbox(self, games: GameIndex) -> Inbox:
        home = self.options.home
        kept = describe_kept(self.events, games)
        router = Router(games, open_journal(home), self.actor.who, home.owner, self.actor.at, kept)
        return Inbox(router, dates_pasted_text=self.dates_pasted_text)

    def _check_journal(self) -> Iterator[JournalReplaced]:
        home = self.options.home
        try:
            open_journal(home).check()
        except DamagedJournalError:
            home.close()
            kept_as = f"{home.journal_file}.damaged"
            os.replace(home.journal_file, kept_as)
            yield JournalReplaced(kept_as)

    def _find_tournaments(self, games: GameIndex) -> Generator[News, None, Inbox]:
        """Give each of the user's tournaments a schedule, and return an inbox that knows them."""
        home = self.options.home
        self.schedules = []
        for event in find_events(games, open_journal(home), self.on_error):
            if event.is_refereed_here:
                yield from recovery.follow_addresses(event, home.settings, self.actor.at)
            if event.is_refereed_here or is_same_address(event.address, home.settings.address):
                self.schedules.append(Schedule(event, self._outbox))
        return self.open_inbox(games)

    def _take_mail(self, inbox: Inbox, is_wanted: IsWanted) -> Iterator[News]:
        router = inbox.router
        self.has_read_everything = False

        def note_unreadable() -> None:
            for event in self.events:
                router.journal.set_notice(event.token, "unreadable", "", router.now)

        fetcher = Fetcher(router, self.on_error, note_unreadable, self.since, self.on_progress)
        fetcher.fetch(self.options.home.settings.inbox, self.options.secret)
        if fetcher.newest and fetcher.newest - router.now > HOUR:
            self._is_clock_slow = True
            router.now = fetcher.newest
            problem = "this computer's clock is behind the mail that has arrived"
            self.on_error(RefusedError(problem, code="slow-clock"))
        yield from handle_stored(inbox, self._respond, is_wanted)
        self.has_read_everything = fetcher.is_complete and not self._is_clock_slow

    def _respond(self, receipt: Receipt) -> bool:
        """Act on a decided message. Return whether its sender is told why it was not played."""
        kept = [event for event in self.events if event.is_refereed_here]
        if event := messages.find_event(kept, receipt):
            return messages.respond(Post(event, Outbox(self.options, receipt.now)), receipt)
        if not (self._has_auto_reply and self.answers_unasked):
            return False
        letter = automatic.write_auto_reply(receipt, self.options)
        return letter is not None and answers.add_answer(self._outbox, receipt, letter)

    def _play_conditional_moves(
        self, games: GameIndex, branches: list[TrackingBranch]
    ) -> Iterator[News]:
        answered_in = set()
        for news in play_conditional_moves(games, self.actor, self._outbox, self.on_error):
            if isinstance(news, ConditionalPlayed):
                answered_in.add(find_repository_root(news.file))
            yield news
        for branch in branches:
            if branch.top in answered_in:
                yield from self.sync_repository(branch)

    def _send(
        self, inbox: Inbox, again: Collection[str] = (), *, only_referees: bool = False
    ) -> Iterator[News]:
        """Run each referee's schedule, and send all that is then in the outbox."""
        for schedule in self.schedules:
            yield from schedule.run(inbox, again, has_read_everything=self.has_read_everything)
        senders = {each.event.token: each for each in self.schedules if each.may_send}

        def may_go(letter: Letter) -> bool:
            if not letter.tournament:
                return not only_referees
            schedule = senders.get(letter.tournament)
            return schedule is not None and not schedule.is_stopped(letter.game)

        for result in self._outbox.send_all(may_go, inbox.router.games):
            if isinstance(result, Sent):
                yield result
            elif result.letter.tournament:
                senders[result.letter.tournament].record_failure(result)
            else:
                self.on_error(_explain_failure(result))
        for schedule in self.schedules:
            yield from schedule.report()
        self._outbox.forget_old_texts(inbox.router.games)
        self._outbox.store_copies()

    @contextmanager
    def _errors_reported(self) -> Iterator[None]:
        try:
            yield
        except CorrError as error:
            self.on_error(error)


def _explain_failure(failure: NotSent) -> RefusedError:
    letter, error = failure
    if letter.is_automatic:
        return RefusedError(f"{letter.file}: no answer is sent yet: {explain_error(error)}")
    what = f"the mail to {letter.name}" if letter.name else letter.file
    return RefusedError(f"{what} is still not sent: {explain_error(error)}")
