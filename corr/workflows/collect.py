"""`tournament collect`: take a director's mail into the games, and remember what is done."""

import hashlib
import json
import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Final

from corr.errors import CorrError, OnError, RefusedError
from corr.home.mail_store import HeldMail, parse_hold_reason
from corr.mail.receive.extract import GameMessage
from corr.mail.receive.outcomes import MailResult, ReceiveOptions
from corr.mail.transport.imap_bookmark import fetch_again
from corr.mail.transport.mailbox import FolderRole, RawMail
from corr.storage.index import GameIndex
from corr.storage.versioned import load_versioned
from corr.storage.write import write_file
from corr.workflows.inbox.director import DirectorPolicy
from corr.workflows.inbox.fetch import Fetcher, OnProgress
from corr.workflows.inbox.memory import Batch, FetchedMail, process_stored_mail
from corr.workflows.inbox.pipeline import Pipeline
from corr.workflows.send_options import SendOptions

MEMORY_FILE: Final = "collected.json"
MEMORY_FORMAT: Final = 1


class Collector:
    """One run of `collect`. With `read_all`, mail that is done is read again.

    `take` and `keep` are labels of games whose pending mail the director has decided on. It is
    taken in place of whatever it contradicts, or it is dismissed.
    """

    def __init__(
        self,
        directory: str,
        sources: Sequence[str],
        options: ReceiveOptions,
        send_options: SendOptions,
        *,
        read_all: bool = False,
        take: Container[str] = (),
        keep: Container[str] = (),
    ) -> None:
        games = GameIndex(directory, sources)
        self.memory = TournamentMemory(directory, read_all=read_all)
        self.dismissed = [held for held in self.memory.list_held() if held.label in keep]
        chosen = {(held.hash, held.label) for held in self.memory.list_held() if held.label in take}

        def is_chosen(message: GameMessage) -> bool:
            mail_hash = message.mail.raw.hash
            return (mail_hash, message.label) in chosen if mail_hash else message.label in take

        options = options._replace(is_first_sight=not read_all)
        home = send_options.home
        self.policy = DirectorPolicy(games, options, home, self.memory.taken_moves, is_chosen)
        self.has_read_everything = False
        self._pipeline = Pipeline(games, self.policy)
        self._sources = sources
        self._send_options = send_options
        self._read_all = read_all

    def run(
        self,
        on_error: OnError,
        on_progress: OnProgress | None,
        is_wanted: Callable[[Pipeline, RawMail], bool] = lambda _pipeline, _raw: True,
    ) -> Iterator[MailResult]:
        """Read the sources, or else the inbox, and yield each result that is news."""
        for held in self.dismissed:
            self.memory.release(held)
        fetcher = Fetcher(self._pipeline, self.memory, on_error, on_progress=on_progress)
        if self._read_all and self.policy.start:
            fetcher.since = self.policy.start.date()
        named: list[RawMail] = []
        for source in self._sources:
            named += fetcher.fetch_local(source)
        if not self._sources:
            fetcher.fetch_inbox(self._send_options.home.settings.inbox, self._send_options.secret)
        self.has_read_everything = fetcher.is_complete
        yield from process_stored_mail(
            self._pipeline,
            self.memory,
            named=named,
            is_wanted=lambda raw: is_wanted(self._pipeline, raw),
        )

    def list_still_held(self) -> list[tuple[str, str]]:
        """Return the sender and the game's file of each message that an earlier run held too."""
        found = []
        for held in self.memory.still_held:
            file = f"game {held.label}"
            with suppress(CorrError):
                file = self._pipeline.games.find(held.label) or file
            found.append((held.sender, file))
        return found


@dataclass(frozen=True)
class _HashedNames:
    """A set of names that is stored as their short hashes."""

    hashes: set[str]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, bytes) and _short_hash(name) in self.hashes


class TournamentMemory:
    """A director's memory: `collected.json` in the tournament's folder.

    The folder may be shared or published, so the file holds hashes, and no text or address. A held
    message therefore stays in its mailbox, and is fetched again by each run.
    """

    def __init__(self, directory: str, *, read_all: bool = False) -> None:
        self.taken_moves: set[str] = set()
        self.still_held: list[HeldMail] = []
        """After `finish`, the messages that were held before this run, and still are."""
        self._path = os.path.join(directory, MEMORY_FILE)
        self._read_all = read_all
        self._done: set[str] = set()
        self._seen: set[str] = set()
        self._bookmarks: dict[str, dict[str, str]] = {}
        self._held: dict[tuple[str, str], HeldMail] = {}
        self._fetched: dict[str, tuple[str, FetchedMail]] = {}
        if os.path.exists(self._path):
            self._load()
        self._saved_text = self._to_json()

    def bookmarks(self, mailbox: str) -> Mapping[str, str]:
        """Return how far each folder of an IMAP mailbox has been read."""
        return dict(self._bookmarks.get(_short_hash(mailbox.encode()), {}))

    def seen(self, mailbox: str) -> Container[bytes]:
        """Return the names of the messages that have been read from any local mailbox."""
        return _HashedNames(set() if self._read_all else set(self._seen))

    def store(self, batch: Batch) -> None:
        """Keep a batch for this run. Nothing is saved until `finish`."""
        mailbox = _short_hash(batch.mailbox.encode())
        for mail in batch.mails:
            known = self._fetched.get(mail.raw.hash)
            if known is None or known[1].raw.folder is FolderRole.JUNK:
                self._fetched[mail.raw.hash] = (mailbox, mail)
        if batch.bookmarks:
            self._bookmarks.setdefault(mailbox, {}).update(batch.bookmarks)
        self._seen.update(map(_short_hash, batch.names))

    def list_new(self) -> list[RawMail]:
        """Return the fetched messages that no earlier run has processed."""
        raws = [mail.raw for _, mail in self._fetched.values()]
        return [raw for raw in raws if self._read_all or _shorten(raw.hash) not in self._done]

    def list_held(self) -> list[HeldMail]:
        """Return the messages that some game is not done with."""
        return list(self._held.values())

    def find_held_mail(self, held: HeldMail) -> RawMail | None:
        """Return a held message, if this run has fetched it."""
        if held.hash not in self._fetched:
            return None
        _, mail = self._fetched[held.hash]
        return mail.raw

    def begin(self, mails: Iterable[RawMail]) -> None:
        """Do nothing. After a crash, the messages are simply fetched again."""

    def hold(self, held: HeldMail) -> None:
        """Hold a message for a game."""
        self._held[held.hash, held.label] = held

    def release(self, held: HeldMail) -> None:
        """Stop holding a message for a game."""
        del self._held[held.hash, held.label]

    def finish(self, mails: Iterable[RawMail], released: Iterable[HeldMail]) -> None:
        """Save what is done, and leave each held message to be fetched again."""
        new_hashes = {raw.hash for raw in mails}
        self._done.update(map(_shorten, new_hashes))
        for held in released:
            self.release(held)
        for mail_hash, fetched in self._fetched.items():
            if _shorten(mail_hash) not in self._done:
                self._fetch_again(*fetched)  # This run did not want it.
        for held in self._held.values():
            if held.hash in self._fetched:
                self._fetch_again(*self._fetched[held.hash])
                if held.hash not in new_hashes:
                    self.still_held.append(held)
        text = self._to_json()
        if text != self._saved_text:
            write_file(self._path, [text.encode()])

    def _fetch_again(self, mailbox: str, mail: FetchedMail) -> None:
        if isinstance(mail.place, bytes):
            self._seen.discard(_short_hash(mail.place))
            return
        folder, uid = mail.place
        bookmarks = self._bookmarks[mailbox]
        bookmarks[folder] = fetch_again(bookmarks[folder], uid)

    def _load(self) -> None:
        damaged = f"{self._path} is damaged: restore it, or delete it to read all mail again"
        load_versioned(
            self._path,
            json.loads,
            self._restore,
            newest_format=MEMORY_FORMAT,
            error_class=RefusedError,
            describe_damage=lambda _error: damaged,
        )

    def _restore(self, stored: dict[str, Any]) -> None:
        self._done = set(map(str, stored["done"]))
        self._seen = set(map(str, stored["seen"]))
        self.taken_moves.update(map(str, stored["moves"]))
        for mailbox, folders in stored["bookmarks"].items():
            self._bookmarks[mailbox] = {key: str(bookmark) for key, bookmark in folders.items()}
        for entry in stored["held"]:
            mail_hash, label, state = (str(entry[key]) for key in ("mail", "game", "state"))
            self.hold(HeldMail(mail_hash, label, "", state, parse_hold_reason(entry["reason"]), ""))

    def _to_json(self) -> str:
        stored = {
            "format": MEMORY_FORMAT,
            "held": [
                {"mail": held.hash, "game": held.label, "state": held.state, "reason": held.reason}
                for held in self._held.values()
            ],
            "bookmarks": self._bookmarks,
            "moves": sorted(self.taken_moves),
            "done": sorted(self._done),
            "seen": sorted(self._seen),
        }
        return json.dumps(stored, indent=1) + "\n"


def _short_hash(name: bytes) -> str:
    return _shorten(hashlib.sha256(name).hexdigest())


def _shorten(digest: str) -> str:
    return digest[:16]
