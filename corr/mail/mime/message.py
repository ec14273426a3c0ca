"""Reads one message: who sent it and when, its text, and its attachments."""

import html
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from datetime import datetime
from email.message import Message
from email.utils import getaddresses, parseaddr, parsedate_to_datetime
from typing import Final, NamedTuple

from corr.mail import headers
from corr.mail.mime import autoreply, limits
from corr.mail.mime.autoreply import Bounce
from corr.mail.mime.text import PARSER_ERRORS, decode_header_text, html_to_text, join_flowed_lines
from corr.mail.transport.mailbox import RawMail, has_headers
from corr.model.players import address_key, is_same_address
from corr.rules.catalog import RULES
from corr.storage.paths import RECORD_SUFFIX, is_record_name
from corr_pgx import other_formats
from corr_pgx.dates import to_utc_minute
from corr_pgx.decoding import decode_with_replacement
from corr_pgx.model import TAG_ORDER

_ENOUGH_TO_TELL: Final = 1 << 18
_NEVER_A_RECORD: Final = ("image/", "audio/", "video/", "application/ms-tnef", "application/vnd.")


class Attachment(NamedTuple):
    name: str
    data: bytes
    """Empty if it cannot be a record."""


class Mail(NamedTuple):
    """A message, or pasted text, or a record given as a file."""

    raw: RawMail
    text: str = ""
    html: str = ""
    attachments: tuple[Attachment, ...] = ()
    sender: str = ""
    sender_name: str = ""
    recipients: str = ""
    """The `To` and `Cc` headers."""
    subject: str = ""
    date: datetime | None = None
    arrival: datetime | None = None
    """By the topmost `Received`, which our own server wrote, or else by `Date`.

    An enclosed mail has the outermost one's.
    """
    in_reply_to: str = ""
    references: str = ""
    is_automatic: bool = False
    bounce: Bounce | None = None
    is_forward: bool = False
    """Whether it forwards another mail."""
    parse_error: str = ""
    """Why it could not be read whole."""

    @property
    def origin(self) -> str:
        return self.raw.origin

    @property
    def is_bare_record(self) -> bool:
        return any(not attachment.name for attachment in self.attachments)

    @property
    def in_mailbox(self) -> bool:
        return self.raw.in_mailbox

    @property
    def is_digest(self) -> bool:
        """Whether it is a director's mail of several games, as corr wrote it."""
        has_opening = self.text.lstrip().startswith(headers.DIGEST_OPENING)
        return has_opening and bool(self.attachments) and not self.in_reply_to

    def was_sent_to(self, address: str) -> bool:
        return any(is_same_address(one, address) for _, one in getaddresses([self.recipients]))


def parse_mail(raw: RawMail, opponents: Container[str] | None = None) -> list[Mail]:
    """The mail, and after it each one that it forwards. Never raises: see `Mail.fault`.

    With `opponents`, a mailbox's mail gives nothing if it is from none, and has no sign of a game.
    """
    blank = Mail(raw._replace(data=b""))
    try:
        return _parse(raw.data, blank, opponents if raw.in_mailbox else None)
    except limits.LimitError as error:
        is_other_mail = isinstance(error, limits.TooLargeError) and not _may_be_about_a_game(raw)
        return [] if is_other_mail else [blank._replace(parse_error=str(error))]
    except PARSER_ERRORS as error:
        return [blank._replace(parse_error=f"it is not a well-formed mail: {error}")]


def _parse(data: bytes, blank: Mail, opponents: Container[str] | None = None) -> list[Mail]:
    limits.check_size(data)
    if has_headers(data):
        message = limits.parse_within_limits(data)
        is_wanted = opponents is None or looks_like_game_mail(message, opponents)
        return _of_message(message, blank) if is_wanted else []
    if other_format := other_formats.describe_other_format(data):
        return [blank._replace(parse_error=other_format)]
    if is_record_name(blank.raw.path) and not other_formats.looks_like_mail(
        decode_with_replacement(data[:_ENOUGH_TO_TELL])
    ):
        return [blank._replace(attachments=(Attachment("", data),))]
    limits.check_text(data)
    return [blank._replace(text=decode_with_replacement(data))]


def _may_be_about_a_game(raw: RawMail) -> bool:
    """For one that is too large to read. Outside a mailbox, the player has said that it is."""
    marks = (b"corr game ", b"@corr.invalid", b'[Game "', RECORD_SUFFIX.encode() + b'"')
    if not raw.in_mailbox or any(mark in raw.data for mark in marks):
        return True
    for size in (_ENOUGH_TO_TELL, _ENOUGH_TO_TELL >> 6):
        with suppress(limits.LimitError, *PARSER_ERRORS):
            first, *_ = _parse(raw.data[:size], Mail(raw))
            text = first.text + first.html
            return bool(headers.find_game_in_subject(first.subject)) or any(
                mark.decode() in text for mark in marks
            )
    return True


def _of_message(message: Message, blank: Mail, *, is_enclosed: bool = False) -> list[Mail]:
    texts: dict[str, list[str]] = {"plain": [], "html": []}
    attachments: list[Attachment] = []
    enclosed: list[Mail] = []
    date = _date(_header(message, "Date"))
    received = _date(_header(message, "Received").rpartition(";")[2])
    if not is_enclosed:
        blank = blank._replace(arrival=received or date)
    for part, has_twin in _leaves(message):
        try:
            if part.get_content_type() == "message/delivery-status":
                continue
            if part.is_multipart():
                enclosed += (
                    mail
                    for inner in _children(part)
                    for mail in _of_message(inner, blank, is_enclosed=True)
                )
            elif _is_body(part):
                _add_text(texts, part, has_twin=has_twin)
            else:
                attachments.append(_attachment(part))
        except PARSER_ERRORS:
            if part is message:
                raise
            attachments.append(Attachment("a part that cannot be read", b""))
    name, address = parseaddr(_header(message, "From"))
    text = "\n".join(texts["plain"])
    if len(texts["plain"]) > 1:
        limits.check_text(text.encode(errors="replace"))
    mail = blank._replace(
        text=text,
        html="\n".join(texts["html"]),
        attachments=tuple(attachments),
        sender=address,
        sender_name=decode_header_text(name),
        recipients=", ".join(filter(None, [_header(message, "To"), _header(message, "Cc")])),
        subject=decode_header_text(_header(message, "Subject")),
        date=date,
        in_reply_to=_header(message, "In-Reply-To"),
        references=_header(message, "References"),
        is_automatic=autoreply.is_automatic(message),
        bounce=autoreply.parse_bounce(message, text),
        is_forward=bool(enclosed),
    )
    if not (mail.bounce or mail.is_automatic):
        return [mail, *enclosed]
    # What such a mail encloses is our own, and only says which game it is about.
    returned = [str(part.get("Message-ID", "")) for part in message.walk()]
    returned += (file.data[:_ENOUGH_TO_TELL].decode("ascii", "ignore") for file in attachments)
    ids = (*returned, text[:_ENOUGH_TO_TELL])
    own_id = next(filter(None, map(headers.find_returned_id, ids)), mail.in_reply_to)
    text = "\n".join([text, *(inner.text for inner in enclosed)])
    return [mail._replace(text=text, in_reply_to=own_id, attachments=(), is_forward=False)]


def _leaves(part: Message, *, has_twin: bool = False) -> Iterator[tuple[Message, bool]]:
    """Every part with content, however nested, and whether it is one of two forms of a text."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part, has_twin
        return
    has_twin |= part.get_content_subtype() == "alternative"
    for child in _children(part):
        yield from _leaves(child, has_twin=has_twin)


def _add_text(texts: dict[str, list[str]], part: Message, *, has_twin: bool) -> None:
    """A text that comes in only one form is added to both, so that neither lacks it."""
    data, form = _payload(part), part.get_content_subtype()
    limits.check_text(data, is_html=form == "html")
    text = _text_of(part, data)
    texts[form].append(text)
    if has_twin:
        return
    if form == "html" and texts["plain"]:
        texts["plain"].append(html_to_text(text))
    elif form == "plain":
        texts["html"] += [f"<pre>{html.escape(text)}</pre>"] if texts["html"] else []


def _attachment(part: Message) -> Attachment:
    name = decode_header_text(part.get_filename() or part.get_content_type())
    if part.get_content_type().startswith(_NEVER_A_RECORD) and not is_record_name(name):
        return Attachment(name, b"")
    data = _payload(part)
    data = _text_of(part, data).encode() if _has_charset(part, data) else data
    if part.get_content_type() == "text/html":
        limits.check_text(data, is_html=True)
        data = html_to_text(decode_with_replacement(data)).encode()
    return Attachment(name, data)


def _children(part: Message) -> list[Message]:
    return [child for child in part.get_payload() if isinstance(child, Message)]


def _is_body(part: Message) -> bool:
    is_attached = part.get_filename() or part.get_content_disposition() == "attachment"
    return part.get_content_type() in ("text/plain", "text/html") and not is_attached


def _has_charset(part: Message, data: bytes) -> bool:
    """Whether a mail program has recoded an attachment. One that it only labelled has a BOM."""
    unchanged = (None, "us-ascii", "utf-8")
    return part.get_content_charset() not in unchanged and not _is_utf8(data)


def _is_utf8(data: bytes) -> bool:
    return not data.isascii() and data.decode(errors="ignore").encode() == data


def _payload(part: Message) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _date(header: str) -> datetime | None:
    """A date in the zone -0000 comes back with no zone, and is UTC."""
    with suppress(ValueError, OverflowError, TypeError):
        return to_utc_minute(parsedate_to_datetime(header))
    return None


def _text_of(part: Message, data: bytes) -> str:
    charset = part.get_content_charset("us-ascii")
    try:
        # Mail programs say Latin-1 when they mean Windows-1252, as browsers also assume.
        text = data.decode("cp1252" if charset == "iso-8859-1" else charset)
        text.encode()
    except (LookupError, ValueError):
        text = decode_with_replacement(data)
    if str(part.get_param("format", "")).lower() == "flowed":
        return join_flowed_lines(
            text, delete_space=str(part.get_param("delsp", "")).lower() == "yes"
        )
    return text


def _header(message: Message, name: str) -> str:
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    return " ".join(decode_with_replacement(str(raw).encode(errors="surrogateescape")).split())


_TAG: Final = re.compile(rf"\[(?:{'|'.join(TAG_ORDER)})\b".lower().encode())
# A NUL is UTF-16, in which none of the others would be seen.
_IN_CONTENT: Final = (b"fingerprint", b"corr.invalid", b"\0")
_IN_HEADER: Final = ("corr.invalid", *RULES)
_ADDRESS: Final = re.compile(r"""[^\s<>"(),:;@]*+@[^\s<>"(),:;]++""")
_NEVER_TEXT: Final = ("image/", "audio/", "video/")


def looks_like_game_mail(message: Message, opponents: Container[str]) -> bool:
    """`opponents` are in the form of `address_key`."""
    for part in message.walk():
        for name, value in part.raw_items():
            if (name := name.lower()) == "from":
                found = (address_key(address) for address in _ADDRESS.findall(value))
                if not value.isascii() or any(address in opponents for address in found):
                    return True
            elif name in ("subject", "references", "in-reply-to", "message-id"):
                text = decode_header_text(value).lower()
                if any(sign in text for sign in _IN_HEADER):
                    return True
        if not part.is_multipart() and _is_in_content(part):
            return True
    return False


def _is_in_content(part: Message) -> bool:
    if part.get_content_type().startswith(_NEVER_TEXT):
        return is_record_name(decode_header_text(part.get_filename() or ""))
    data = part.get_payload(decode=True)
    text = data.lower() if isinstance(data, bytes) else b""
    return any(sign in text for sign in _IN_CONTENT) or bool(_TAG.search(text))
