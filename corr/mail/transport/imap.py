"""Reads what is new in an IMAP folder. The folder is opened read-only, so no flag changes."""

import imaplib
import re
import ssl
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Final, NamedTuple

from imapclient import IMAPClient

from corr.errors import RefusedError
from corr.home.config import Secret, SecretSource
from corr.mail.transport.mailbox import MAX_BYTES, RawMail
from corr.mail.transport.server import Server, certificate_error, get_secret

_TIMEOUT_SECONDS: Final = 60
_BATCH: Final = 200
_SMALL: Final = 128 * 1024
_START: Final = 32 * 1024


class FetchedBatch(NamedTuple):
    mails: list[RawMail]
    bookmark: str
    """`UIDVALIDITY UID`: all up to that message has now been given."""


def check_login(server: Server, secret: SecretSource) -> None:
    with _session(server, secret) as client:
        client.select_folder(server.folder or "INBOX", readonly=True)


def fetch_since_bookmark(
    server: Server, secret: SecretSource, bookmark: str, is_wanted: Callable[[RawMail], bool]
) -> Generator[FetchedBatch, None, None]:
    """Of a large message only the start is given, unless that `is_wanted` or it has a record."""
    folder = server.folder or "INBOX"
    with _session(server, secret) as client:
        state = client.select_folder(folder, readonly=True)
        validity, (known, _, last) = str(state.get(b"UIDVALIDITY")), bookmark.partition(" ")
        # With a new UIDVALIDITY the old numbers mean nothing, so all is read again.
        first = int(last) + 1 if known == validity else 1
        if not state.get(b"EXISTS") or state.get(b"UIDNEXT", first + 1) <= first:
            return
        # N:* always holds the last message, even if that is below N.
        uids = sorted(uid for uid in client.search(["UID", f"{first}:*"]) if uid >= first)
        for start in range(0, len(uids), _BATCH):
            batch = uids[start : start + _BATCH]
            yield FetchedBatch(
                list(_fetch(client, batch, folder, is_wanted)), f"{validity} {batch[-1]}"
            )


def _fetch(
    client: Any, uids: list[int], folder: str, is_wanted: Callable[[RawMail], bool]
) -> Iterator[RawMail]:
    """A message that is deleted meanwhile is missing from the answers, and is left out."""
    sizes = {
        uid: item.get(b"RFC822.SIZE", 0)
        for uid, item in client.fetch(uids, ["RFC822.SIZE"]).items()
    }
    small = client.fetch([uid for uid in sizes if sizes[uid] <= _SMALL], ["BODY.PEEK[]"])
    for uid in sorted(sizes):
        raw = partial(RawMail, folder, in_mailbox=True, number=uid)
        item = small.get(uid, {})
        if sizes[uid] > _SMALL:
            item = client.fetch([uid], [f"BODY.PEEK[]<0.{_START}>", "BODYSTRUCTURE"]).get(uid, {})
            if "pgx" in repr(item.get(b"BODYSTRUCTURE")).lower() or is_wanted(raw(_body(item))):
                item = client.fetch([uid], [f"BODY.PEEK[]<0.{MAX_BYTES + 1}>"]).get(uid, {})
        if data := _body(item):
            yield raw(data)


def _body(item: dict[bytes, Any]) -> bytes:
    return bytes(item.get(b"BODY[]") or item.get(b"BODY[]<0>") or b"")


@contextmanager
def _session(server: Server, secret: SecretSource) -> Iterator[Any]:
    tls = ssl.create_default_context()
    try:
        options = {"ssl": server.implicit_tls, "ssl_context": tls, "timeout": _TIMEOUT_SECONDS}
        with IMAPClient(server.host, server.port, **options) as client:
            if not server.implicit_tls and client.has_capability("STARTTLS"):
                client.starttls(tls)
            _log_in(client, server.user, get_secret(server, client.socket(), secret))
            yield client
    except ssl.SSLCertVerificationError as error:
        raise certificate_error(server, error) from None
    except (OSError, imaplib.IMAP4.error, ValueError) as error:
        cause = re.sub(r"\bb'(.*)'", r"\1", str(getattr(error, "strerror", None) or error))
        raise RefusedError(f"cannot fetch mail from {server}: {cause}") from None


def _log_in(client: Any, user: str, secret: Secret) -> None:
    if secret.is_token:
        client.oauth2_login(user, secret.text)
    elif (user + secret.text).isascii():
        client.login(user, secret.text)
    else:
        client.plain_login(user, secret.text)  # LOGIN carries only ASCII.
