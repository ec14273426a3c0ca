"""Finds the messages in whatever `receive` is given. It changes none of them."""

import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import BinaryIO, Final, NamedTuple

from corr.errors import OnError, RefusedError
from corr.storage.paths import RECORD_SUFFIX, STDIN, unreadable_error

MAX_BYTES: Final = 25 * 1024 * 1024

_HEAD: Final = 1 << 16
_HEADER_BLOCK: Final = rb"(?:From .*\n)?((?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)++)"
_MAIL_HEADER: Final = rb"(?im)^(?:from|subject|mime-version|content-type):"
_FLAG_HEADER: Final = (
    rb"(?im)^(?:(?:x-)?status|x-(?:uid|keywords|imap\w*|mozilla-\w+)|content-length|lines):.*\n"
)
# Apple Mail puts a message's length before it, and a property list after it.
_EMLX: Final = rb"([0-9]{1,12}) *\r?\n(?=[!-9;-~]+:)"
_SAVED_MAIL: Final = (".eml", ".emlx", ".mbox", ".txt", RECORD_SUFFIX)


class RawMail(NamedTuple):
    """One message, or pasted text, or a record. `data` is cut just past the size limit."""

    path: str
    data: bytes
    in_mailbox: bool = False
    number: int = 0
    """Its place in an mbox, or its UID."""
    hash: str = ""
    """What `sync` knows it by."""

    @property
    def origin(self) -> str:
        name = "<stdin>" if self.path == STDIN else self.path
        return f"{name}, message {self.number}" if self.number else name


def hash_message(data: bytes) -> str:
    """A hash of a message, without what a mailbox changes in it when it is read or moved."""
    head, _, body = data.replace(b"\r\n", b"\n").partition(b"\n\n")
    return hashlib.sha256(
        re.sub(_FLAG_HEADER, b"", head + b"\n") + b"\n" + body.rstrip()
    ).hexdigest()


def has_headers(data: bytes) -> bool:
    block = re.match(_HEADER_BLOCK, data[: 4 * _HEAD])
    return bool(block and re.search(_MAIL_HEADER, block[1]))


def read_mailbox(
    path: str, on_error: OnError, skip: Callable[[str], bool] = lambda _file: False
) -> Iterator[RawMail]:
    """The messages of a file, a pipe, a folder or `-`. Whatever is not read goes to `on_error`.

    `skip` is asked about each file of a Maildir, before it is opened.
    """
    try:
        if path == STDIN:
            yield from _of_stream(path, sys.stdin.buffer)
        elif os.path.isdir(path):
            yield from _of_folder(path, on_error, skip)
        else:
            with open(path, "rb") as stream:
                yield from _of_stream(path, stream)
    except OSError as error:
        on_error(unreadable_error(path, error))


def _of_stream(
    path: str, stream: BinaryIO, *, in_mailbox: bool = False, only_mail: bool = False
) -> Iterator[RawMail]:
    """With `only_mail`, a file that is no mail or mailbox gives nothing."""
    head = stream.read(_HEAD)
    if is_mbox(head):
        for number, data in enumerate(split_mbox(head, stream, MAX_BYTES + 1), 1):
            yield RawMail(path, data, in_mailbox=True, number=number)
        return
    most = MAX_BYTES + 1
    if emlx := re.match(_EMLX, head):
        head, most = head[emlx.end() :], min(most, int(emlx[1]))
    if has_headers(head) or not only_mail:
        rest = stream.read(most - len(head)) if len(head) < most else b""
        yield RawMail(path, (head + rest)[:most], in_mailbox)


def _of_folder(top: str, on_error: OnError, skip: Callable[[str], bool]) -> Iterator[RawMail]:
    """Saved mails and records in the folder itself, and every mailbox in it or below it."""
    is_empty = True
    for folder, files in _walk(top, on_error):
        in_maildir = os.path.basename(folder) in ("new", "cur")
        is_empty &= not in_maildir
        for file in files:
            if in_maildir and skip(file):
                continue
            is_saved = folder == top and not in_maildir and file.lower().endswith(_SAVED_MAIL)
            in_mailbox = not is_saved or file.lower().endswith(".emlx")
            try:
                with open(file, "rb") as stream:
                    only_mail = not (is_saved or in_maildir)
                    for raw in _of_stream(file, stream, in_mailbox=in_mailbox, only_mail=only_mail):
                        is_empty = False
                        yield raw
            except OSError as error:
                on_error(unreadable_error(file, error))
    if is_empty and not top.rstrip(os.sep).endswith(".mbox"):
        on_error(RefusedError(f"{top} is no Maildir, and has no {', '.join(_SAVED_MAIL)} file"))


def _walk(top: str, on_error: OnError) -> Iterator[tuple[str, list[str]]]:
    """Each folder with its files, once however it is linked. A Maildir's `tmp` is not yet mail."""
    waiting, seen = [top], set[str]()
    while waiting:
        folder = waiting.pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=attrgetter("name"))
            folders = [entry for entry in entries if entry.is_dir()]
            files = [entry.path for entry in entries if entry.is_file() and entry.name[0] != "."]
        except OSError as error:
            on_error(unreadable_error(folder, error))
            continue
        is_maildir = any(entry.name in ("new", "cur") for entry in folders)
        unread = (".git", "tmp") if is_maildir else (".git",)
        # Taken from the end, so `new` is listed before `cur`, to which mail may move meanwhile.
        waiting += (entry.path for entry in folders if entry.name not in unread)
        yield folder, files


_BLOCK: Final = 1 << 20
_LOOKAHEAD: Final = 1 << 13
_FROM_LINE: Final = re.compile(rb"From (.*)\n((?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)++)")
# Thunderbird can write nothing after the word. Others write a sender and a date.
_ENVELOPE: Final = re.compile(rb"[\s-]*$|.{0,200}(?:\d:\d\d.{0,20}\d{4}|\d{4}.{0,9}\d:\d\d)")
_USUAL_HEADER: Final = re.compile(
    rb"(?im)^(from|to|date|subject|received|return-path|message-id|content-type|x-[\w-]+):"
)


def is_mbox(head: bytes) -> bool:
    return bool(re.match(rb"\s*From .*\n[!-9;-~]+:", head))


def split_mbox(head: bytes, stream: BinaryIO, most: int) -> Iterator[bytes]:
    """Each message of `head` and then `stream`, without its `From ` line, cut at `most` bytes."""
    buffer, message = head.lstrip(), bytearray()

    def keep(piece: bytes) -> None:
        if len(message) < most + _LOOKAHEAD:
            message.extend(piece)

    def finished() -> bytes:
        start = message.find(b"\n") + 1
        data = bytes(message[start : start + most])
        message.clear()
        return data

    more = True
    while more:
        more = bool(block := stream.read(_BLOCK))
        buffer += block
        start, sure = 0, max(len(buffer) - _LOOKAHEAD, 0) if more else len(buffer)
        for found in re.finditer(rb"\nFrom ", buffer):
            if (line := found.start() + 1) <= sure and _starts_message(buffer, line):
                keep(buffer[start:line])
                yield finished()
                start = line
        keep(buffer[start:sure])
        buffer = buffer[sure:]
    yield finished()


def _starts_message(buffer: bytes, offset: int) -> bool:
    found = _FROM_LINE.match(buffer, offset, offset + _LOOKAHEAD)
    if found is None:
        return False
    return bool(_ENVELOPE.match(found[1])) or len(set(_USUAL_HEADER.findall(found[2]))) > 1
