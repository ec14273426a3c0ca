"""Mailboxes and messages that several test modules build."""

import email
import email.policy
import mailbox

from tests.helpers import read, run

RECEIVE = ("receive", "in.eml", "--as", "Ann", "--into", "ann")


def make_box(kind, mails):
    box = {"mbox": mailbox.mbox, "maildir": mailbox.Maildir}[kind]("box")
    for data in mails:
        box.add(data.replace(b"\r\n", b"\n"))
    box.close()


SEPARATORS = [
    b"From bob@example.org Mon Mar  2 10:15:00 2026\n",
    b"From - Mon Mar 02 10:15:00 2026\n",
    b"From \n",
    b"From \r\n",
]


def as_mbox(*mails, separator=SEPARATORS[0]):
    return b"".join(separator + data + b"\n" for data in mails)


def message(path="game.pgx", *options):
    run("send", path, "-o", "out.eml", *options)
    return email.message_from_string(read("out.eml"), policy=email.policy.default)
