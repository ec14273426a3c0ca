"""Fetch the new messages in an IMAP folder. It is opened read-only, so no flag changes."""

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
_BATCH_SIZE: Final = 200
# A message up to this size is fetched whole. Of a larger one, a preview is fetched first.
_SMALL_MESSAGE_BYTES: Final = 128 * 1024
_PREVIEW_BYTES: Final = 32 * 1024


class FetchedBatch(NamedTuple):
    """Some fetched messages, and where to resume after them."""

    mails: list[RawMail]
    bookmark: str
    """`UIDVALIDITY UID`: every message up to that one has now been yielded."""


def check_login(server: Server, secret: SecretSource) -> None:
    """Log in and open the folder, but fetch nothing. Raises `RefusedError` if that fails."""
    with _open_session(server, secret) as client:
        client.select_folder(server.folder or "INBOX", readonly=True)


def fetch_since_bookmark(
    server: Server, secret: SecretSource, bookmark: str, is_wanted: Callable[[RawMail], bool]
) -> Generator[FetchedBatch, None, None]:
    """Yield the messages after `bookmark` in batches, or all of them if it is empty.

    A large message is cut to its start, unless it has a game record attached or `is_wanted`
    accepts that start. Raises `RefusedError` if the server cannot be read.
    """
    folder = server.folder or "INBOX"
    with _open_session(server, secret) as client:
        status = client.select_folder(folder, readonly=True)
        validity = str(status.get(b"UIDVALIDITY"))
        last_validity, _, last_uid = bookmark.partition(" ")
        # With a new UIDVALIDITY the old numbers mean nothing, so everything is read again.
        first_uid = int(last_uid) + 1 if last_validity == validity else 1
        if not status.get(b"EXISTS") or status.get(b"UIDNEXT", first_uid + 1) <= first_uid:
            return
        # The range N:* always includes the last message, even if its UID is below N.
        uids = sorted(uid for uid in client.search(["UID", f"{first_uid}:*"]) if uid >= first_uid)
        for start in range(0, len(uids), _BATCH_SIZE):
            batch = uids[start : start + _BATCH_SIZE]
            mails = list(_fetch_batch(client, batch, folder, is_wanted))
            yield FetchedBatch(mails, f"{validity} {batch[-1]}")


def _fetch_batch(
    client: Any, uids: list[int], folder: str, is_wanted: Callable[[RawMail], bool]
) -> Iterator[RawMail]:
    """Yield the messages with these UIDs, leaving out any that are deleted meanwhile."""
    sizes = {
        uid: response.get(b"RFC822.SIZE", 0)
        for uid, response in client.fetch(uids, ["RFC822.SIZE"]).items()
    }
    small_uids = [uid for uid in sizes if sizes[uid] <= _SMALL_MESSAGE_BYTES]
    small_responses = client.fetch(small_uids, ["BODY.PEEK[]"])
    for uid in sorted(sizes):
        make_mail = partial(RawMail, folder, in_mailbox=True, number=uid)
        response = small_responses.get(uid, {})
        if sizes[uid] > _SMALL_MESSAGE_BYTES:
            preview = [f"BODY.PEEK[]<0.{_PREVIEW_BYTES}>", "BODYSTRUCTURE"]
            response = client.fetch([uid], preview).get(uid, {})
            has_record = "pgx" in repr(response.get(b"BODYSTRUCTURE")).lower()
            if has_record or is_wanted(make_mail(_get_body(response))):
                response = client.fetch([uid], [f"BODY.PEEK[]<0.{MAX_BYTES + 1}>"]).get(uid, {})
        if data := _get_body(response):
            yield make_mail(data)


def _get_body(response: dict[bytes, Any]) -> bytes:
    """Return the message in the response to a whole or a partial fetch."""
    return bytes(response.get(b"BODY[]") or response.get(b"BODY[]<0>") or b"")


@contextmanager
def _open_session(server: Server, secret: SecretSource) -> Iterator[Any]:
    """Connect and log in. Any network or IMAP error in the block becomes a `RefusedError`."""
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
        cause = str(getattr(error, "strerror", None) or error)
        cause = re.sub(r"\bb'(.*)'", r"\1", cause)  # imaplib shows the server's text as b'...'.
        raise RefusedError(f"cannot fetch mail from {server}: {cause}") from None


def _log_in(client: Any, user: str, secret: Secret) -> None:
    if secret.is_token:
        client.oauth2_login(user, secret.text)
    elif (user + secret.text).isascii():
        client.login(user, secret.text)
    else:
        client.plain_login(user, secret.text)  # LOGIN carries only ASCII.
