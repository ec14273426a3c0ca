"""How a mail names its game and position: by its first line, its message ids and its subject."""

import os
import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from corr.mail.mime.text import quote_depth, strip_quote_prefix
from corr.model.fingerprints import safe_id
from corr.model.game import Game
from corr.render.terminal import printable
from corr.rules.catalog import RULES
from corr_pgx.model import SIDES

DIGEST_OPENING: Final = "corr tournament mail: these are your games."
_DOMAIN: Final = "corr.invalid"
_LABEL: Final = "[A-Za-z0-9_-]++"
_MARKER: Final = re.compile(rf"corr\s+game\s+({_LABEL})\s+fingerprint\s+([0-9a-f]{{16}})")
_MESSAGE_ID: Final = re.compile(rf"<([0-9a-f]{{16}})\.({_LABEL})(?:\.\w+)?@{re.escape(_DOMAIN)}>")
_ROUND_ID: Final = re.compile(
    rf"<[0-9a-f]{{16}}\.{_LABEL}\.round([0-9]{{1,6}})@{re.escape(_DOMAIN)}>"
)
_COVER_ID: Final = re.compile(rf"\.cover[0-9a-f]+@{re.escape(_DOMAIN)}>")
_COVER_SUBJECT: Final = re.compile(r'(?:Your games|Your turn is due)(?: in ".*")?')
_SUBJECT: Final = re.compile(rf"(?:{'|'.join(r.name for r in RULES.values())}) game ({_LABEL})")
_LONGEST_NAME: Final = 40


class GameReference(NamedTuple):
    """The game that a mail is about, and the position that it holds or answers."""

    label: str
    fingerprint: str = ""
    """Empty if the mail names no position."""


class Marker(NamedTuple):
    """The first line of a mail that corr wrote, wherever it is quoted."""

    reference: GameReference
    line: int
    depth: int


def marker_line(label: str, fingerprint: str) -> str:
    return f"corr game {label} fingerprint {fingerprint}"


def thread_id(label: str, fingerprint: str) -> str:
    """Stands for every mail of one position, in `References`."""
    return f"<{fingerprint}.{label}@{_DOMAIN}>"


def new_message_id(label: str, fingerprint: str, *, is_digest: bool = False) -> str:
    """Servers drop a mail whose id they have seen, so each is new."""
    return f"<{fingerprint}.{label}.{'cover' * is_digest}{os.urandom(6).hex()}@{_DOMAIN}>"


def new_bye_id() -> str:
    return f"<bye.{os.urandom(6).hex()}@{_DOMAIN}>"


def round_id(label: str, fingerprint: str, number: int) -> str:
    """Stands for one game of a cover, in `References`, for a reply that quotes nothing."""
    return f"<{fingerprint}.{label}.round{number}@{_DOMAIN}>"


def find_round_ids(header: str) -> dict[int, str]:
    return {int(found[1]): found[0] for found in _ROUND_ID.finditer(header)}


def has_digest_id(header: str) -> bool:
    return bool(_COVER_ID.search(header))


def digest_subject(game: Game, *, is_reminder: bool) -> str:
    return _in_event(
        "Your turn is due" if is_reminder else "Your games", game.tags.get("Event", "")
    )


def bye_subject(event: str) -> str:
    return _in_event("You have a bye", event)


def _in_event(words: str, event: str) -> str:
    event = _for_header(event)
    return f'{words} in "{event}"' if event not in ("", "?", "-") else words


def remove_digest_subject(header: str) -> str:
    return _COVER_SUBJECT.sub("", header)


def game_subject(game: Game) -> str:
    red, blue = (_for_header(game.player(side).name) or side.title() for side in SIDES)
    event = _for_header(game.tags.get("Event", ""))
    players = f"{red} v {blue}, {event}" if event not in ("", "?", "-") else f"{red} v {blue}"
    return f"{game.rules.name} game {safe_id(game.identity.id)}: {players}"


def find_markers(lines: Sequence[str]) -> list[Marker]:
    found = []
    for number, line in enumerate(lines):
        if "corr" in line:
            # A narrow quote wraps it over several lines.
            first, *more = (strip_quote_prefix(piece) for piece in lines[number : number + 6])
            match = _MARKER.search(" ".join([first, *more]))
            if match and match.start() < len(first):
                found.append(Marker(GameReference(match[1], match[2]), number, quote_depth(line)))
    return found


def find_game_in_ids(header: str) -> GameReference | None:
    """By the last of our ids in a header."""
    found = _MESSAGE_ID.findall(header)
    return GameReference(found[-1][1], found[-1][0]) if found else None


def find_returned_id(text: str) -> str:
    """The id of a mail of ours whose headers are returned in a text; empty if there is none."""
    found = re.search(rf"(?im)(?:\A|^Message-ID:)\s*({_MESSAGE_ID.pattern})", text)
    return found[1] if found else ""


def find_game_in_subject(header: str) -> GameReference | None:
    found = _SUBJECT.search(header)
    return GameReference(found[1]) if found else None


def _for_header(text: str) -> str:
    """A user's text, or nothing if a mail program could take it for more than text."""
    if "=?" in text or printable(text) != text:
        return ""
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 3].rstrip()}..."
