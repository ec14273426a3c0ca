"""Copies what is new and about games from the player's mailbox into the journal.

A message is stored in the same transaction that marks it as read, so a kill loses none.
"""

import os
from contextlib import closing
from typing import Final

from corr.errors import OnError
from corr.home.config import SecretSource
from corr.home.home import Home
from corr.home.journal import Journal
from corr.home.mail_store import MailStore
from corr.mail.transport.mailbox import RawMail, hash_message, read_mailbox
from corr.render.terminal import printable
from corr.workflows.receive import MailProcessor

_BATCH: Final = 500


def fetch_new_mail(
    home: Home, processor: MailProcessor, secret: SecretSource, on_error: OnError
) -> None:
    """Copy the inbox's new game mail into the journal."""
    inbox = home.settings.inbox
    if "://" in inbox:
        _from_server(home.journal(), inbox, processor, secret)
    elif inbox:
        _from_files(home.journal(), inbox, processor, on_error)


def _from_server(
    journal: Journal, url: str, processor: MailProcessor, secret: SecretSource
) -> None:
    from corr.mail.transport import imap
    from corr.mail.transport.server import parse_server_url

    def names_a_game(raw: RawMail) -> bool:
        parts = (part for mail in processor.parse(raw) for part in processor.split_by_game(mail))
        return any(not part.is_matched_by_sender for part in parts)

    store, server = MailStore(journal), parse_server_url(url, "imap")
    with closing(
        imap.fetch_since_bookmark(server, secret, store.bookmark(url), names_a_game)
    ) as batches:
        for batch in batches:
            wanted = [raw for raw in batch.mails if _is_for_us(raw, processor)]
            with journal.transaction():
                for raw in wanted:
                    _keep(store, raw)
                store.set_bookmark(url, batch.bookmark)


def _from_files(journal: Journal, path: str, processor: MailProcessor, on_error: OnError) -> None:
    """A Maildir's message is known by its file's name, less its flags; any other by its digest."""
    store, mailbox = MailStore(journal), printable(path)
    seen = store.seen(mailbox)

    def name_of(file: str) -> bytes:
        return os.fsencode(file[file.rfind(os.sep) + 1 :].partition(":")[0])

    names, wanted = list[bytes](), list[RawMail]()

    def save() -> None:
        with journal.transaction():
            for raw in wanted:
                _keep(store, raw)
            for name in names:
                store.mark_seen(mailbox, name)
        names.clear()
        wanted.clear()

    for raw in read_mailbox(path, on_error, lambda file: name_of(file) in seen):
        in_maildir = not raw.number and os.path.basename(os.path.dirname(raw.path)) in (
            "new",
            "cur",
        )
        name = name_of(raw.path) if in_maildir else hash_message(raw.data).encode()
        if name in seen or not raw.data:
            continue
        names.append(name)
        wanted += [raw] if _is_for_us(raw._replace(in_mailbox=True), processor) else []
        if len(names) == _BATCH:
            save()
    if names:
        save()


def _is_for_us(raw: RawMail, processor: MailProcessor) -> bool:
    return any(mail.parse_error or processor.split_by_game(mail) for mail in processor.parse(raw))


def _keep(store: MailStore, raw: RawMail) -> None:
    store.add(hash_message(raw.data), printable(raw.origin), raw.data)
