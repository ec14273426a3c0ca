"""`mailed.json`: what the director has mailed, and which turns reached only the director.

The file is in the tournament's folder, so that a new director does not mail anybody twice.
"""

import json
import os
from datetime import datetime
from typing import Any, Final, NamedTuple

from corr.errors import RefusedError
from corr.storage.versioned import load_versioned
from corr.storage.write import write_under_lock
from corr_pgx.dates import format_time, parse_time

MAIL_LOG_FILE: Final = "mailed.json"
MAIL_LOG_FORMAT: Final = 1


class MailLogEntry(NamedTuple):
    """One mail to one player. The fields are stored keys."""

    to: str
    """The player's name."""
    at: datetime
    games: dict[str, str]
    """The fingerprint of each attached game, by its Id. See also `bye_key`."""
    reminder: bool
    saved: bool
    """Whether it was only written to a file."""
    confirmed: bool
    """If false, corr was stopped while sending it, and it may or may not have gone."""


class MailLog(NamedTuple):
    """The contents of `mailed.json`."""

    mails: list[MailLogEntry]
    relays: dict[str, str]
    """By a game's Id, the fingerprint after a move that the opponent was not sent."""


def bye_key(round_number: int) -> str:
    """Return the key that stands for a bye among the games of a log entry."""
    return f"bye-{round_number}"


def load_mail_log(folder: str) -> MailLog:
    """Read a tournament's log, which is empty at first. Raises `CorrError` if it is damaged."""
    path = os.path.join(folder, MAIL_LOG_FILE)
    if not os.path.exists(path):
        return MailLog([], {})
    damaged = f"{path} is damaged: restore it from a copy, or delete it to mail everybody again"
    return load_versioned(
        path,
        json.loads,
        _build_log,
        newest_format=MAIL_LOG_FORMAT,
        error_class=RefusedError,
        describe_damage=lambda _error: damaged,
    )


def save_mail_log(folder: str, log: MailLog) -> None:
    """Write a tournament's log. The folder's lock must be held."""
    mails = [entry._asdict() | {"at": format_time(entry.at)} for entry in log.mails]
    stored = {"format": MAIL_LOG_FORMAT, "mails": mails, "relays": log.relays}
    text = json.dumps(stored, indent=2, ensure_ascii=False) + "\n"
    write_under_lock(os.path.join(folder, MAIL_LOG_FILE), [text.encode()])


def _build_log(stored: dict[str, Any]) -> MailLog:
    return MailLog([_build_entry(entry) for entry in stored["mails"]], {**stored["relays"]})


def _build_entry(stored: dict[str, Any]) -> MailLogEntry:
    at = parse_time(stored["at"])
    if at is None:
        raise ValueError(stored["at"])
    return MailLogEntry(**stored)._replace(at=at, games={**stored["games"]})
