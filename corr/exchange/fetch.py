"""Read what is new in the user's mailbox into the journal, and hand it to the inbox from there.

A message is stored together with how far its folder is read. It is done for a game only when its
effect is saved and reported, it has none, or a person has dismissed it. Until then every run
decides on it again.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING, Final, NamedTuple

from corr.errors import CorrError, OnError, RefusedError
from corr.exchange.inbox import Inbox
from corr.exchange.journal import DamagedJournalError, JournalError, Pending, to_time
from corr.exchange.outcomes import Ignore, Receipt
from corr.exchange.routing import Router
from corr.exchange.thread import start_time
from corr.mail import local
from corr.mail.local import FolderRole, RawMail
from corr.mail.parse.message import Mail
from corr.mail.proposals import Proposal, dump_mails, load_mails
from corr.model.fingerprints import move_keys
from corr.model.game import Game
from corr.render.terminal import printable
from corr.settings.config import SecretSource
from corr.verify.tags import is_marked_in_play

if TYPE_CHECKING:
    from corr.mail.imap import Unreadable

_FIRST_READ: Final = timedelta(days=60)
_BATCH_SIZE: Final = 500
# A message that is in two folders counts as being in the higher.
_FOLDER_RANKS: Final = {FolderRole.JUNK: 0, FolderRole.INBOX: 1, FolderRole.SENT: 2}

OnProgress = Callable[[str, int, int], None]
"""A callback that is given a folder's name, how many messages are read, and of how many."""
IsWanted = Callable[[str, datetime | None], bool]
"""Picks stored messages by their game and their arrival."""


class GameRecovered(NamedTuple):
    """A game that a run may have changed just before it was killed."""

    file: str
    game: Game


class _Row(NamedTuple):
    """One game's part of a message, as the journal keeps it."""

    hash: str
    game: str
    folder: FolderRole
    sender: str
    arrival: datetime | None
    mails: str


@dataclass
class Fetcher:
    router: Router
    on_error: OnError
    on_unreadable: Callable[[], None]
    """Called before a message that cannot be read is marked as read."""
    since: date | None = None
    """Also read again the mail from this day on, however far a folder has been read."""
    on_progress: OnProgress | None = None
    is_complete: bool = True
    """Whether all has been read: no server failed, and no message is left unreadable."""
    newest: datetime | None = None
    """The latest time at which our own server says that it received a message for us."""

    def fetch(self, inbox: str, secret: SecretSource) -> None:
        """Fetch from the inbox in the settings. What came before a failure is still stored."""
        try:
            if "://" in inbox:
                self._fetch_from_server(inbox, secret)
            elif inbox:
                for path in local.list_mailboxes(inbox):
                    self._fetch_local(path, inbox)
        except JournalError:
            raise
        except CorrError as error:
            self._report_failure(error)

    def _read(self, raw: RawMail, since: date = date.min) -> list[_Row]:
        """Return a row for each of our games that a message is about."""
        raw = raw._replace(in_mailbox=True, is_fetched=True)
        by_label: dict[str, list[Mail]] = {}
        for mail, label, *_ in self.router.route_raw(raw):
            if not mail.arrival or mail.arrival.date() >= since:
                by_label.setdefault(label, []).append(mail)
                if mail.parse_error:
                    self.on_unreadable()
                self.newest = max(filter(None, (self.newest, mail.received)), default=None)
        mail_hash = local.hash_message(raw.data) if by_label else ""
        rows = []
        for label, mails in by_label.items():
            sender, arrival = printable(mails[0].sender), mails[0].arrival
            rows.append(_Row(mail_hash, label, raw.folder, sender, arrival, dump_mails(mails)))
        return rows

    def _fetch_local(self, path: str, inbox: str) -> None:
        mailbox = printable(path)
        query = "SELECT name FROM cursors WHERE mailbox = ?"
        seen = {name for (name,) in self.router.journal.run(query, mailbox)}
        since = date.min if path == inbox else self.since or self._find_upgrade_date()
        rows: list[_Row] = []
        cursors: dict[bytes, str] = {}
        for name, raw in local.read_new_mail(path, inbox, seen, self._report_failure):
            cursors[name] = ""
            rows += self._read(raw, since)
            if len(cursors) == _BATCH_SIZE or sum(len(row.mails) for row in rows) > local.MAX_BYTES:
                self._store(rows, mailbox, cursors)
                rows, cursors = [], {}
        if cursors:
            self._store(rows, mailbox, cursors)

    def _fetch_from_server(self, url: str, secret: SecretSource) -> None:
        from corr.mail import imap
        from corr.mail.server import parse_server_url

        query = "SELECT name, bookmark FROM cursors WHERE mailbox = ?"
        request = imap.FetchRequest(
            bookmarks={name.decode(): mark for name, mark in self.router.journal.run(query, url)},
            first_date=cache(self._find_first_date),
            new_folders_date=self._find_upgrade_date(),
            since=self.since,
            now=self.router.now,
            is_wanted=self._names_game,
            read=self._read,
            on_progress=self.on_progress,
        )
        server = parse_server_url(url, "imap")
        with closing(imap.fetch_new_mail(server, secret, request)) as batches:
            for batch in batches:
                # Report first. After a crash in between, it is better said twice than never.
                for message in batch.unreadable:
                    self._report_unreadable(message)
                self._store(batch.found, url, {batch.key.encode(): batch.bookmark})

    def _store(self, rows: list[_Row], mailbox: str, cursors: dict[bytes, str]) -> None:
        """Keep each message, unless it is known from a folder that counts as much."""
        journal = self.router.journal
        query = "SELECT folder FROM inbox WHERE hash = ? AND game IN (?, '*')"
        statement = "REPLACE INTO inbox VALUES (?, ?, ?, 'new', ?, ?, '', '', 0, ?)"
        with journal.transaction():
            for row in rows:
                known = journal.run(query, row.hash, row.game)
                if all(_FOLDER_RANKS[folder] < _FOLDER_RANKS[row.folder] for (folder,) in known):
                    journal.run(statement, *row)
            for name, bookmark in cursors.items():
                journal.run("REPLACE INTO cursors VALUES (?, ?, ?)", mailbox, name, bookmark)

    def _report_failure(self, error: CorrError) -> None:
        self.is_complete = False
        self.on_error(error)

    def _names_game(self, raw: RawMail) -> bool:
        return any(not each.is_matched_by_sender for each in self.router.route_raw(raw))

    def _find_first_date(self) -> date:
        """Return how far back to read a new folder: 60 days, or to the stalest game's last move."""
        now = self.router.now
        times = [now - _FIRST_READ]
        for label, tags in self.router.games.tags.items():
            if is_marked_in_play(tags):
                game = self.router.load(label)
                times.append((game.last_timestamp if game else None) or start_time(tags) or now)
        return min(times).date()

    def _find_upgrade_date(self) -> date:
        """Return the day of the last run of a release that read only some folders, if any."""
        time = to_time(self.router.journal.find_notice("", "upgraded", ""))
        return time.date() if time else date.min

    def _report_unreadable(self, message: "Unreadable") -> None:
        which = f"a message in {message.folder} (UID {message.uid})"
        if message.sender:
            which = f"a message from {message.sender} in {message.folder}"
        advice = "corr will try again"
        if message.is_given_up:
            advice = "corr has tried for a week, and gives up: look at it in your mail program"
        else:
            self.is_complete = False
        if message.is_new or message.is_given_up:
            self.on_unreadable()
            problem = f"the server cannot give {which}: {message.reason}. {advice}."
            self.on_error(RefusedError(problem))


def load_proposals(router: Router, mail_hash: str, label: str) -> list[Proposal]:
    """Return what a stored message proposes for one game."""
    query = "SELECT folder, mails FROM inbox WHERE hash = ? AND game = ? AND mails IS NOT NULL"
    proposals = []
    for folder, stored in router.journal.run(query, mail_hash, label):
        try:
            mails = load_mails(stored, mail_hash, FolderRole(folder))
        except (TypeError, ValueError, LookupError):
            raise DamagedJournalError("the journal has a message that cannot be read") from None
        for mail in mails:
            proposals += _route_again(router, mail, label)
    return proposals


def _route_again(router: Router, mail: Mail, label: str) -> list[Proposal]:
    """A mail that names no game stays with the game that it was given, whatever has changed."""
    proposals = router.route(mail)
    if all(each.is_matched_by_sender for each in proposals) and not router.is_from_user(mail):
        return [Proposal(mail, label, is_matched_by_sender=True)]
    return [each for each in proposals if each.label == label]


def handle_stored(
    inbox: Inbox, respond: Callable[[Receipt], bool], is_wanted: IsWanted
) -> Iterator[Receipt | GameRecovered]:
    """Handle the new and the pending messages, a game at a time, and yield what is news.

    The caller must print each result before it asks for the next. `respond` is given each receipt,
    and says whether it has told the sender why their message was not played.
    """
    router = inbox.router
    query = (
        "SELECT game, hash, arrival, state, move FROM inbox WHERE state != 'done' ORDER BY rowid"
    )
    by_game: dict[str, list[str]] = {}
    interrupted = set()
    for label, mail_hash, arrival, state, move in router.journal.run(query):
        if is_wanted(label, to_time(arrival)):
            by_game.setdefault(label, []).append(mail_hash)
            if state == "new" and move:
                interrupted.add(label)
    shown: set[str] = set()
    for label, hashes in by_game.items():
        if label in interrupted and label not in router.kept and (game := router.load(label)):
            yield GameRecovered(router.games.find(label) or label, game)
        for receipt in _handle_game(inbox, label, hashes, respond):
            # A message that names no game may go to several. Its text is shown only once.
            if receipt.proposal.is_matched_by_sender and isinstance(receipt.outcome, Ignore):
                if receipt.mail.raw.hash in shown:
                    continue
                shown.add(receipt.mail.raw.hash)
            yield receipt


def _handle_game(
    inbox: Inbox, label: str, hashes: list[str], respond: Callable[[Receipt], bool]
) -> Iterator[Receipt]:
    journal = inbox.router.journal
    earlier = {pending.hash: pending for pending in journal.list_pending(label)}
    proposals = [each for name in hashes for each in load_proposals(inbox.router, name, label)]
    held = set()
    for receipt in inbox.handle(label, proposals):
        before = earlier.get(receipt.mail.raw.hash)
        pending = _make_pending(receipt, before)
        is_answered = False
        is_first_reading = before is None or before.waits_for_file
        if is_first_reading or receipt.changed or (pending and not pending.is_answered):
            is_answered = respond(receipt)
        if pending:
            held.add(pending.hash)
            pending = pending._replace(is_answered=pending.is_answered or is_answered)
        if is_answered or _is_news(receipt, before, pending):
            yield replace(receipt, is_answered=is_answered)
        if pending and pending != before:
            journal.hold(pending)
    with journal.transaction():
        for mail_hash in set(hashes) - held:
            journal.finish(mail_hash, label)


def _make_pending(receipt: Receipt, before: Pending | None) -> Pending | None:
    reason = receipt.reason
    if reason is None:
        return None
    mail = receipt.mail
    move = move_keys(receipt.game)[-1] if receipt.game and not receipt.is_local_failure else ""
    if before and before.is_answered and receipt.game and move:
        return before if before.move == move and not receipt.game.is_over else None
    if before and before.move not in (move, "") and receipt.is_outdated:
        return None  # The user was told of this contradiction, and has played on.
    sender = printable(mail.sender)
    return Pending(mail.raw.hash, receipt.proposal.label, sender, mail.arrival, move, reason, False)


def _is_news(receipt: Receipt, before: Pending | None, pending: Pending | None) -> bool:
    if before is None or receipt.changed or receipt.is_local_failure:
        return True
    return before.waits_for_file and (pending is None or pending.reason != before.reason)
