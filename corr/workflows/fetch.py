"""Copies what is new and about games from the player's mailbox into the journal.

A message is stored in the same transaction that marks it as read, so a kill loses none.
"""

import os
from contextlib import closing
from typing import Final

from corr.errors import OnError
from corr.home.config import SecretSource
from corr.home.home import Desk
from corr.home.journal import Journal, Tray
from corr.mail.transport.mailbox import RawMail, digest_of, raw_mails
from corr.render.terminal import printable
from corr.workflows.receive import Reception

_BATCH: Final = 500


def fetch(desk: Desk, reception: Reception, secret: SecretSource, on_error: OnError) -> None:
    inbox = desk.settings.inbox
    if "://" in inbox:
        _from_server(desk.journal(), inbox, reception, secret)
    elif inbox:
        _from_files(desk.journal(), inbox, reception, on_error)


def _from_server(journal: Journal, url: str, reception: Reception, secret: SecretSource) -> None:
    from corr.mail.transport import imap
    from corr.mail.transport.server import read_url

    def names_a_game(raw: RawMail) -> bool:
        parts = (part for mail in reception.mails_in(raw) for part in reception.parts_of(mail))
        return any(not part.is_guess for part in parts)

    tray, server = Tray(journal), read_url(url, "imap")
    with closing(imap.new_mail(server, secret, tray.bookmark(url), names_a_game)) as batches:
        for batch in batches:
            wanted = [raw for raw in batch.mails if _is_for_us(raw, reception)]
            with journal.transaction():
                for raw in wanted:
                    _keep(tray, raw)
                tray.set_bookmark(url, batch.bookmark)


def _from_files(journal: Journal, path: str, reception: Reception, on_error: OnError) -> None:
    """A Maildir's message is known by its file's name, less its flags; any other by its digest."""
    tray, mailbox = Tray(journal), printable(path)
    seen = tray.seen(mailbox)

    def name_of(file: str) -> bytes:
        return os.fsencode(file[file.rfind(os.sep) + 1 :].partition(":")[0])

    names, wanted = list[bytes](), list[RawMail]()

    def save() -> None:
        with journal.transaction():
            for raw in wanted:
                _keep(tray, raw)
            for name in names:
                tray.note_seen(mailbox, name)
        names.clear()
        wanted.clear()

    for raw in raw_mails(path, on_error, lambda file: name_of(file) in seen):
        in_maildir = not raw.number and os.path.basename(os.path.dirname(raw.path)) in (
            "new",
            "cur",
        )
        name = name_of(raw.path) if in_maildir else digest_of(raw.data).encode()
        if name in seen or not raw.data:
            continue
        names.append(name)
        wanted += [raw] if _is_for_us(raw._replace(in_mailbox=True), reception) else []
        if len(names) == _BATCH:
            save()
    if names:
        save()


def _is_for_us(raw: RawMail, reception: Reception) -> bool:
    return any(mail.fault or reception.parts_of(mail) for mail in reception.mails_in(raw))


def _keep(tray: Tray, raw: RawMail) -> None:
    tray.add(digest_of(raw.data), printable(raw.origin), raw.data)
