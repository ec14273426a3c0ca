"""Fetch the new mail from an IMAP account, and store sent mail in it.

Folders are opened read-only, so no flag changes. One message that the server cannot give blocks no
other: its UID is kept, and it is tried again.
"""

import json
import re
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import Any, Final, NamedTuple

from corr.errors import RefusedError
from corr.mail.imap_session import SERVER_ERRORS, Folder, LoginError, Session, make_fetch_error
from corr.mail.local import MAX_BYTES, FolderRole, RawMail, hash_message
from corr.mail.server import Server, describe_cause
from corr.settings.config import SecretSource
from corr.storage.read import DAMAGE
from corr_pgx.dates import format_time

_BATCH_SIZE: Final = 100
# A message up to this size is fetched whole. Of a larger one, a preview is fetched first.
_SMALL_MESSAGE_BYTES: Final = 128 * 1024
_PREVIEW_BYTES: Final = 32 * 1024
# One search covers at most this many messages, since imaplib refuses a line of over a megabyte.
_SEARCH_WINDOW: Final = 20_000
# This many new messages at once are old ones that were moved in, so they are chosen by date.
_BULK_MOVE: Final = 1_000
# After this many new failures in a folder, the fault is the server's, and the rest can wait.
_MAX_NEW_FAILURES: Final = 50
_RETRY_PERIOD: Final = timedelta(days=7)
_IDENTITY: Final = ["INTERNALDATE", "RFC822.SIZE"]

_BOOKMARK_FORMAT: Final = 2
_LANDMARKS: Final = 20
_MAX_UID: Final = 2**32 - 1


class FetchRequest(NamedTuple):
    bookmarks: Mapping[str, str]
    """By folder key: the folder's name, or an empty string for the configured folder."""
    first_date: Callable[[], date]
    """Returns how far back to read a folder that has no bookmark."""
    new_folders_date: date
    """No folder that is new to us is read further back than this."""
    since: date | None
    """If given, every folder is read again from this day on."""
    now: datetime
    is_wanted: Callable[[RawMail], bool]
    """Says from the start of a large message whether to fetch the rest."""
    read: Callable[[RawMail], list[Any]]
    """Returns what to keep of a message. It is called at once, so that photos do not pile up."""
    on_progress: Callable[[str, int, int], None] | None = None


class Unreadable(NamedTuple):
    """A message that the server could not give in this run."""

    folder: str
    uid: int
    sender: str
    reason: str
    is_new: bool
    is_given_up: bool


class FetchedBatch(NamedTuple):
    """Some messages of one folder, and the bookmark from which to go on after them."""

    key: str
    bookmark: str
    found: list[Any]
    """What the request's `read` has returned for them."""
    unreadable: list[Unreadable]


@dataclass
class Bookmark:
    """The state of reading one folder. UIDNEXT has no part in it, as servers get that wrong."""

    validity: str
    """The folder's UIDVALIDITY. With another, the UIDs here mean nothing."""
    since: date
    """Of the messages up to `backlog`, only those from this day on are read."""
    backlog: int = 0
    """The highest UID that was in the folder before we began to follow it."""
    last: int = 0
    """Every message up to this UID has been read, skipped as old, or put in `failed`."""
    landmarks: dict[int, str] = field(default_factory=dict)
    """The time and size of the last few messages, which show whether their UIDs were reused."""
    failed: dict[int, datetime] = field(default_factory=dict)
    """When each message that the server cannot give first failed."""
    given_up: set[int] = field(default_factory=set)

    def add_landmark(self, uid: int, identity: str) -> None:
        self.landmarks[uid] = identity
        if len(self.landmarks) > _LANDMARKS:
            del self.landmarks[min(self.landmarks)]

    def to_text(self) -> str:
        converted = {
            "since": self.since.isoformat(),
            "failed": {uid: format_time(time) for uid, time in self.failed.items()},
            "given_up": sorted(self.given_up),
        }
        return json.dumps({"format": _BOOKMARK_FORMAT} | vars(self) | converted)


def check_login(server: Server, secret: SecretSource) -> None:
    """Log in and open the folder, but fetch nothing. Raises `RefusedError` if that fails."""
    with closing(Session(server, secret)) as session:
        try:
            session.select(server.folder or "INBOX")
        except SERVER_ERRORS as error:
            raise make_fetch_error(server, error) from None


def fetch_new_mail(
    server: Server, secret: SecretSource, request: FetchRequest
) -> Generator[FetchedBatch, None, None]:
    """Yield in batches what is new in every folder but Drafts.

    If a folder cannot be read, the others still are, and `RefusedError` is raised at the end.
    """
    configured = Folder(server.folder or "INBOX", FolderRole.INBOX)
    errors: list[RefusedError] = []
    with closing(Session(server, secret)) as session:
        try:
            listed = session.list_folders()
        except SERVER_ERRORS as error:
            session.drop()
            errors.append(make_fetch_error(server, error))
            listed = []
        others = {folder.name: folder for folder in listed if folder.name != configured.name}
        in_junk: set[str] = set()
        for key, folder in {"": configured, **others}.items():
            try:
                yield from _FolderReader(session, key, folder, request, in_junk).read()
            except LoginError:
                raise
            except (RefusedError, *SERVER_ERRORS) as error:
                session.drop()
                errors.append(make_fetch_error(server, error, folder.name))
    if errors:
        raise errors[0]


def store_in_sent(server: Server, secret: SecretSource, data: bytes, message_id: str) -> None:
    """Add a message to the Sent folder, unless it is there already. Raises `RefusedError`."""
    with closing(Session(server, secret)) as session:
        try:
            folder = _find_or_create_sent(session)
            _, count = session.select(folder)
            if not (count and session.client.search(["HEADER", "Message-ID", message_id])):
                session.client.append(folder, data, flags=[b"\\Seen"])
        except SERVER_ERRORS as error:
            cause = describe_cause(error)
            raise RefusedError(f"cannot store sent mail at {server}: {cause}") from None


class _FolderReader:
    """Reads what is new in one folder, and moves its bookmark on."""

    def __init__(
        self, session: Session, key: str, folder: Folder, request: FetchRequest, in_junk: set[str]
    ) -> None:
        self._session = session
        self._in_junk = in_junk
        self._key = key
        self._folder = folder
        self._request = request
        validity, self._count = session.select(folder.name)
        self._highest = max(self._search(f"{self._count}:*")) if self._count else 0
        self._bookmark = self._check_bookmark(validity)

    def read(self) -> Iterator[FetchedBatch]:
        """Yield the new messages, and then those that are to be tried again."""
        bookmark = self._bookmark
        new = self._find_new_uids()
        retries = sorted(bookmark.failed.keys() - set(new))
        new_failures = 0
        for done in range(0, len(new), _BATCH_SIZE):
            if new_failures >= _MAX_NEW_FAILURES:
                raise RefusedError("it fails on one message after another")
            uids = new[done : done + _BATCH_SIZE]
            bookmark.last = uids[-1]
            batch = self._read_batch(uids)
            new_failures += sum(message.is_new for message in batch.unreadable)
            yield batch
            if self._request.on_progress and len(new) > _BATCH_SIZE:
                self._request.on_progress(self._folder.name, done + len(uids), len(new))
        for done in range(0, len(retries), _BATCH_SIZE):
            yield self._read_batch(retries[done : done + _BATCH_SIZE])
        self._move_to_end()
        if bookmark.to_text() != self._request.bookmarks.get(self._key):
            yield FetchedBatch(self._key, bookmark.to_text(), [], [])

    def _check_bookmark(self, validity: str) -> Bookmark:
        """Return the stored bookmark if its UIDs still hold, and otherwise one for a first read."""
        request = self._request
        bookmark = parse_bookmark(request.bookmarks.get(self._key, ""))
        if not (bookmark and bookmark.validity == validity and self._follow_landmarks(bookmark)):
            since = request.first_date()
            if self._key and self._key not in request.bookmarks:
                since = max(since, request.new_folders_date)
            bookmark = Bookmark(validity, since, backlog=self._highest)
        if request.since:
            bookmark.since = min(request.since, request.first_date())
            bookmark.backlog = max(bookmark.backlog, bookmark.last)
            bookmark.last = 0
            bookmark.landmarks.clear()
            bookmark.given_up.clear()
        return bookmark

    def _follow_landmarks(self, bookmark: Bookmark) -> bool:
        """Return whether the UIDs still mean the same, as some servers restart them unannounced.

        If the newest messages are gone, their UIDs may be used again, so the bookmark goes back.
        """
        if not bookmark.landmarks:
            return bookmark.last <= self._highest
        present = self._read_identities(list(bookmark.landmarks))
        if not present or any(bookmark.landmarks[uid] != present[uid] for uid in present):
            return False
        if max(present) < max(bookmark.landmarks):
            bookmark.backlog = max(bookmark.backlog, bookmark.last)
            bookmark.last = max(present)
        bookmark.landmarks = present
        return True

    def _find_new_uids(self) -> list[int]:
        bookmark = self._bookmark
        since = ["SINCE", bookmark.since]
        uids = self._search_uids(bookmark.last, bookmark.backlog, since)
        start = max(bookmark.last, bookmark.backlog)
        arrivals = self._search_uids(start, self._highest, [])
        if len(arrivals) > _BULK_MOVE:
            bookmark.backlog = self._highest
            arrivals = self._search_uids(start, self._highest, since)
        return [uid for uid in uids + arrivals if uid not in bookmark.given_up]

    def _search_uids(self, after: int, until: int, criteria: list[Any]) -> list[int]:
        """Return the matching UIDs above `after` and up to `until`, a window at a time."""
        until = min(until, self._highest)
        if until <= after:
            return []
        edges = []
        if min(until - after, self._count) > _SEARCH_WINDOW:
            # UIDs can be far apart, so the windows are measured in messages.
            numbers = range(_SEARCH_WINDOW, self._count, _SEARCH_WINDOW)
            edges = [
                uid for uid in self._search(",".join(map(str, numbers))) if after < uid < until
            ]
        uids = []
        for low, high in pairwise([after, *edges, until]):
            found = self._search("UID", f"{low + 1}:{high}", *criteria)
            uids += [uid for uid in found if low < uid <= high]
        return uids

    def _move_to_end(self) -> None:
        bookmark = self._bookmark
        top = self._highest
        is_unreadable = top in bookmark.failed or top in bookmark.given_up
        if top and top not in bookmark.landmarks and not is_unreadable:
            for uid, identity in self._read_identities([top]).items():
                bookmark.add_landmark(uid, identity)
        bookmark.last = top
        bookmark.backlog = min(bookmark.backlog, top)
        oldest = min(bookmark.landmarks, default=0)
        bookmark.given_up = {uid for uid in bookmark.given_up if oldest < uid <= top}

    def _read_batch(self, uids: list[int]) -> FetchedBatch:
        bookmark = self._bookmark
        bodies, reasons = self._fetch_or_isolate(uids)
        missing = [uid for uid in uids if uid not in bodies]
        # A message that has been deleted meanwhile is no failure.
        failing = set(self._search("UID", ",".join(map(str, missing)))) if missing else set()
        unreadable = []
        for uid in uids:
            if uid in failing:
                unreadable.append(self._record_failure(uid, reasons.get(uid, "it sent no text")))
            else:
                bookmark.failed.pop(uid, None)
        found = [each for uid in sorted(bodies) for each in bodies[uid]]
        return FetchedBatch(self._key, bookmark.to_text(), found, unreadable)

    def _fetch_or_isolate(self, uids: list[int]) -> tuple[dict[int, list[Any]], dict[int, str]]:
        """Return the messages that can be fetched, and why each of the others cannot."""
        try:
            return self._fetch(uids), {}
        except SERVER_ERRORS as error:
            self._session.drop()
            if len(uids) == 1:
                return {}, {uids[0]: describe_cause(error)}
        middle = len(uids) // 2
        bodies, reasons = self._fetch_or_isolate(uids[:middle])
        more_bodies, more_reasons = self._fetch_or_isolate(uids[middle:])
        return bodies | more_bodies, reasons | more_reasons

    def _fetch(self, uids: list[int]) -> dict[int, list[Any]]:
        client = self._session.client
        facts = client.fetch(uids, _IDENTITY)
        sizes = {uid: facts[uid].get(b"RFC822.SIZE") or 0 for uid in facts}
        small = client.fetch(
            [uid for uid in sizes if sizes[uid] <= _SMALL_MESSAGE_BYTES], ["BODY.PEEK[]"]
        )
        bodies = {}
        for uid, size in sizes.items():
            body = _get_body(small.get(uid, {}))  # This also lets go of the last large one.
            if size > _SMALL_MESSAGE_BYTES:
                body = self._fetch_large(uid)
            # An empty answer is the whole message only if that is its size.
            if body or (body is not None and size == 0):
                bodies[uid] = self._read_message(uid, body)
                self._bookmark.add_landmark(uid, _identify(facts[uid]))
        return bodies

    def _read_message(self, uid: int, data: bytes) -> list[Any]:
        """Junk must not pass as trusted mail, on a server whose view of all mail includes it."""
        if self._folder.role is FolderRole.JUNK:
            self._in_junk.add(hash_message(data))
        elif self._folder.is_view and hash_message(data) in self._in_junk:
            return []
        return self._request.read(self._to_raw(uid, data)) if data else []

    def _fetch_large(self, uid: int) -> bytes | None:
        """Return a large message if it is wanted or has a record attached, and else its start."""
        client = self._session.client
        preview = client.fetch([uid], [f"BODY.PEEK[]<0.{_PREVIEW_BYTES}>", "BODYSTRUCTURE"])
        response = preview.get(uid, {})
        start = _get_body(response)
        has_record = "pgx" in repr(response.get(b"BODYSTRUCTURE")).lower()
        if start and (has_record or self._request.is_wanted(self._to_raw(uid, start))):
            return _get_body(client.fetch([uid], [f"BODY.PEEK[]<0.{MAX_BYTES + 1}>"]).get(uid, {}))
        return start

    def _record_failure(self, uid: int, reason: str) -> Unreadable:
        bookmark = self._bookmark
        now = self._request.now
        is_new = uid not in bookmark.failed
        is_given_up = now - bookmark.failed.setdefault(uid, now) >= _RETRY_PERIOD
        if is_given_up:
            del bookmark.failed[uid]
            bookmark.given_up.add(uid)
        sender = self._find_sender(uid) if is_new or is_given_up else ""
        return Unreadable(self._folder.name, uid, sender, reason, is_new, is_given_up)

    def _find_sender(self, uid: int) -> str:
        with suppress(AttributeError, *SERVER_ERRORS):
            address = self._session.client.fetch([uid], ["ENVELOPE"])[uid][b"ENVELOPE"].from_[0]
            return f"{address.mailbox.decode()}@{address.host.decode()}"
        self._session.drop()
        return ""

    def _read_identities(self, uids: list[int]) -> dict[int, str]:
        """Return the time and size of those of some messages that the server can give."""
        if not self._count:
            return {}
        try:
            facts = self._session.client.fetch(uids, _IDENTITY)
        except SERVER_ERRORS:
            self._session.drop()
            return {}
        return {uid: _identify(facts[uid]) for uid in facts}

    def _search(self, *criteria: Any) -> list[int]:
        return sorted(self._session.client.search(list(criteria)))

    def _to_raw(self, uid: int, data: bytes) -> RawMail:
        folder = self._folder
        return RawMail(folder.name, data, in_mailbox=True, number=uid, folder=folder.role)


def _identify(facts: dict[bytes, Any]) -> str:
    time = facts.get(b"INTERNALDATE")
    return f"{int(time.timestamp()) if time else ''} {facts.get(b'RFC822.SIZE')}"


def _get_body(response: dict[bytes, Any]) -> bytes | None:
    """Return the message in the answer to a whole or a partial fetch, or None for NIL."""
    body = response.get(b"BODY[]", response.get(b"BODY[]<0>"))
    return body if isinstance(body, bytes) else None


def _find_or_create_sent(session: Session) -> str:
    for folder in session.list_folders():
        if folder.role is FolderRole.SENT:
            return folder.name
    prefix = ""
    if session.client.has_capability("NAMESPACE"):
        prefix, _ = session.client.namespace().personal[0]
    session.client.create_folder(f"{prefix}Sent")
    return f"{prefix}Sent"


def parse_bookmark(text: str) -> Bookmark | None:
    """Return a stored bookmark. A damaged one gives None, so that its folder is read anew."""
    try:
        if first_format := re.fullmatch(r"([0-9]+) ([0-9]+)", text):
            # It was written by a release that read every message, however old.
            return Bookmark(first_format[1], date(1970, 1, 1), last=_parse_uid(first_format[2]))
        stored = json.loads(text)
        if stored["format"] != _BOOKMARK_FORMAT:
            return None
        return Bookmark(
            str(stored["validity"]),
            date.fromisoformat(stored["since"]),
            _parse_uid(stored["backlog"]),
            _parse_uid(stored["last"]),
            {_parse_uid(uid): str(identity) for uid, identity in stored["landmarks"].items()},
            {_parse_uid(uid): _parse_time(time) for uid, time in stored["failed"].items()},
            set(map(_parse_uid, stored["given_up"])),
        )
    except DAMAGE:
        return None


def _parse_uid(stored: Any) -> int:
    uid = int(stored)
    if not 0 <= uid <= _MAX_UID:
        raise ValueError(stored)
    return uid


def _parse_time(stored: str) -> datetime:
    time = datetime.fromisoformat(stored)
    if time.tzinfo is None:
        raise ValueError(stored)
    return time
