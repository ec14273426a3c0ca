"""Tells mail that no person wrote: automatic replies, and bounces."""

import re
from email.message import Message
from typing import Final, NamedTuple

from corr_pgx.text import collapse_whitespace

_FLAGS: Final = ("X-Autoreply", "X-Autorespond", "X-Auto-Reply", "X-Vacation")
_SUBJECT: Final = (
    r"(?i)(?:auto(?:matic)?[ -]?(?:reply|response)|out of (?:the )?office[\w ]*|auto):"
)
_DAEMON: Final = r"(?i)\b(?:mailer-daemon|postmaster)\b"
_LONGEST_REASON: Final = 300


class Bounce(NamedTuple):
    reason: str
    is_final: bool
    """If not, the server is still trying."""
    recipients: str = ""
    """Those whom it did not reach, if the server says."""


def is_automatic(message: Message) -> bool:
    """By RFC 3834, and by what programs that ignore it write."""

    def header(name: str) -> str:
        return str(message.get(name, "")).strip().lower()

    precedence = header("Precedence") or header("X-Precedence")
    return (
        header("Auto-Submitted").partition(";")[0].strip() not in ("", "no")
        or any(header(name) not in ("", "no") for name in _FLAGS)
        or precedence in ("auto_reply", "junk")
        or (precedence == "bulk" and "List-Id" not in message)
        or message.get_content_type() == "multipart/report"
        or bool(re.match(_SUBJECT, header("Subject")))
    )


def parse_bounce(message: Message, text: str) -> Bounce | None:
    """By the report of RFC 3464, or else by the sender and a line that has an SMTP code."""
    fields = [
        block
        for part in message.walk()
        if part.get_content_type() == "message/delivery-status" and part.is_multipart()
        for block in part.get_payload()
        if isinstance(block, Message) and "Action" in block
    ]
    for block in fields:
        if (action := str(block["Action"]).strip().lower()).startswith(("failed", "delayed")):
            code = str(block.get("Diagnostic-Code", "")).split(";", 1)[-1]
            reason = code or _coded_line(text) or f"status {block.get('Status', 'unknown')}"
            recipients = " ".join(
                str(one.get("Final-Recipient", "")).split(";")[-1].strip()
                for one in fields
                if str(one["Action"]).strip().lower() == action
            )
            return Bounce(
                collapse_whitespace(reason)[:_LONGEST_REASON],
                action.startswith("failed"),
                recipients,
            )
    is_daemon = "X-Failed-Recipients" in message or re.search(_DAEMON, str(message.get("From", "")))
    if fields or not is_daemon:
        return None
    is_final = not re.search(r"(?i)delay|warning", str(message.get("Subject", "")))
    reason = collapse_whitespace(_coded_line(text) or text[: 4 * _LONGEST_REASON])[:_LONGEST_REASON]
    return Bounce(
        reason, is_final, collapse_whitespace(str(message.get("X-Failed-Recipients", "")))
    )


def _coded_line(text: str) -> str:
    found = re.search(r"\b[45][0-9]{2}[ -](?:#?[45]\.[0-9]|[A-Za-z<]).*", text)
    return found[0] if found else ""
