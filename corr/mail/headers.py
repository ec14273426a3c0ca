"""Write and find the labels that tie a mail to its game and position.

A mail names its game in three places: a line of its text (the marker), its message ids and its
subject. A reply may keep any one of them, so each can be read back on its own.
"""

import hmac
import os
import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from corr.mail.parse.mime import decode_header_text
from corr.mail.parse.text import GAME_NAMES, HEADLINE, quote_depth, strip_quote_prefix
from corr.model.fingerprints import safe_id
from corr.model.game import NO_VALUE, Game
from corr.render.terminal import printable
from corr_pgx.model import SIDES

ID_HEADERS: Final = ("X-Microsoft-Original-Message-ID", "Message-ID")
"""The headers that may hold a mail's own id. Outlook moves it to the first, and makes a new one."""

DOMAIN: Final = "corr.invalid"
"""The domain of every message id that corr makes."""

_KEY: Final = re.compile(r"(?<![0-9a-z])k[0-9a-f]{15}(?![0-9a-z])")
_LABEL: Final = "[A-Za-z0-9_-]++"
_MARKER: Final = re.compile(rf"corr\s+game\s+({_LABEL})\s+fingerprint\s+([0-9a-f]{{16}})")
_MESSAGE_ID: Final = re.compile(rf"<([0-9a-f]{{16}})\.({_LABEL})(?:\.\w+)?@{re.escape(DOMAIN)}>")
_ID_WITH_OPTIONAL_BRACKETS: Final = re.compile(
    rf"<?((?:[0-9a-f]{{16}}|bye)\.{_LABEL}(?:\.\w++)?@{re.escape(DOMAIN)})(?!\.?[\w-])>?"
)
# An id header in the text of a bounce, with the lines that it is folded over.
_RETURNED_ID_HEADER: Final = re.compile(
    rf"(?im)^[> \t]*+(?:{'|'.join(ID_HEADERS)}):"
    r"(.{0,999}+(?>\n(?![> \t]*+[\w-]++:|\r?\n).{1,999}+){0,8}+)"
)
# The id or the first line of a mail with several games, which referees once sent.
_DIGEST: Final = re.compile(rf"\.cover[0-9a-f]+@{re.escape(DOMAIN)}>|corr tournament mail:")
_GAME_SUBJECT: Final = re.compile(rf"(?:{GAME_NAMES}) game ({_LABEL})")
_HEADLINE_LINE: Final = re.compile(rf"\W{{0,8}}{HEADLINE}")
_JOINED: Final = re.compile(rf"(?<=[^\s>|*\ufeff])([ >]*+)(?=corr game \S+ fingerprint|{HEADLINE})")
# Some programs put a name before their quote mark.
_INITIALS: Final = re.compile(r"(?i)[\s>]*+(?!pass$|resign$|yes$)[^\W\d]{1,16}")
_MAX_NAME_LENGTH: Final = 40
_MAX_MARKER_LINES: Final = 6


class GameReference(NamedTuple):
    """The game that a mail is about, and the position that it holds or answers."""

    label: str
    fingerprint: str = ""
    """Empty if the mail names no position."""


class Marker(NamedTuple):
    """The line that names the game in a mail that corr wrote, wherever it is quoted."""

    reference: GameReference
    line: int
    depth: int
    """The number of `>` marks before it."""
    start: int
    """The first line of its mail: the headline, or the marker itself if that is cut off."""


def marker_line(label: str, fingerprint: str, key: str = "") -> str:
    """Return the line of a game mail that names its game and position, and any player's key."""
    return f"corr game {label} fingerprint {fingerprint} {key}".rstrip()


def make_key(seed: str, name: str) -> str:
    """Return a player's key for one tournament, which is in every mail to them and nowhere else."""
    digest = hmac.digest(seed.encode(), name.encode(errors="replace"), "sha256")
    return f"k{digest.hex()[:15]}"


def find_keys(text: str) -> list[str]:
    return _KEY.findall(text)


def remove_keys(text: str) -> str:
    return _KEY.sub("", text)


def break_before_markers(text: str) -> str:
    """Put our headline and marker at the start of a line, where a program has joined them to one.

    What follows is as deep in the quote as that line, or as the marks that were joined too.
    """
    if not _JOINED.search(text):
        return text
    lines = []
    for line in text.split("\n"):
        first, *pieces = _JOINED.split(line)
        if pieces and ">" in pieces[0] and _INITIALS.fullmatch(first):
            lines.append(line)
            continue
        lines.append(first)
        for marks, piece in zip(pieces[::2], pieces[1::2], strict=True):
            lines.append("> " * max(marks.count(">"), quote_depth(first)) + piece)
    return "\n".join(lines)


def find_markers(lines: Sequence[str]) -> list[Marker]:
    markers = []
    headlines: dict[int, int] = {}  # The latest since the last marker, by its quote depth.
    for number, line in enumerate(lines):
        if is_headline(line):
            headlines[quote_depth(line)] = number
        elif "corr" in line:
            # A narrow quote wraps the marker over several lines.
            first, *rest = map(strip_quote_prefix, lines[number : number + _MAX_MARKER_LINES])
            match = _MARKER.search(" ".join([first, *rest]))
            if match and match.start() < len(first):
                depth = quote_depth(line)
                start = headlines.get(depth, number)
                markers.append(Marker(GameReference(match[1], match[2]), number, depth, start))
                headlines.clear()
    return markers


def is_headline(line: str) -> bool:
    """Return whether a line, quoted or not, is the first of a game mail."""
    return ": " in line and bool(_HEADLINE_LINE.match(strip_quote_prefix(line)))


def thread_id(label: str, fingerprint: str) -> str:
    """Return the id that stands for every mail of one position in `References`."""
    return f"<{fingerprint}.{label}@{DOMAIN}>"


def new_message_id(label: str, fingerprint: str, key: str = "") -> str:
    """Return a `Message-ID` that names a game and position.

    It has a random part, because servers drop a mail whose id they have seen before.
    """
    return f"<{fingerprint}.{label}.{_make_unique(key)}@{DOMAIN}>"


def new_announcement_id(key: str = "") -> str:
    """Return a `Message-ID` for a director's mail that names no game, as that of a bye does."""
    return f"<bye.{_make_unique(key)}@{DOMAIN}>"


def _make_unique(key: str) -> str:
    return f"{os.urandom(6).hex()}_{key}".rstrip("_")


def normalise_ids(header: str) -> str:
    """Return a header of message ids with each of ours as we wrote it, for the `find_` functions.

    Mail programs turn ids into encoded words, fold them in the middle, and drop their brackets.
    """
    header = decode_header_text(header)
    header = re.sub(r"<[^<>@]*+@[^<>@]*+>", lambda match: "".join(match[0].split()), header)
    return _ID_WITH_OPTIONAL_BRACKETS.sub(r"<\1>", header)


def names_digest(text: str) -> bool:
    """Return whether a header or a quote is of a digest, and so of no one game."""
    return bool(_DIGEST.search(text))


def plain_id(header: str) -> str:
    """Return somebody's `Message-ID` if it is safe to repeat in a header, or else ""."""
    is_plain = re.fullmatch(r"<(?!.*=\?)[A-Za-z0-9._$%+=/-]{1,200}@[A-Za-z0-9.-]{1,200}>", header)
    return header if is_plain else ""


def has_own_id(header: str) -> bool:
    """Return whether a header has the id of any mail that corr wrote."""
    return f"@{DOMAIN}" in header


def find_game_in_ids(header: str) -> GameReference | None:
    """Return the game and position that the last of our ids in a header names, if any."""
    ids = _MESSAGE_ID.findall(header)
    if not ids:
        return None
    fingerprint, label = ids[-1]
    return GameReference(label, fingerprint)


def list_fingerprints(header: str) -> list[str]:
    """Return each position that our ids in a header name."""
    return [fingerprint for fingerprint, _ in _MESSAGE_ID.findall(header)]


def find_returned_id(text: str) -> str:
    """Return our `Message-ID` from the headers that a bounce sends back, or an empty string."""
    for header in _RETURNED_ID_HEADER.finditer(text):
        value = " ".join(map(strip_quote_prefix, header[1].splitlines()))
        if match := _ID_WITH_OPTIONAL_BRACKETS.search(normalise_ids(value)):
            return match[0]
    return ""


def game_subject(game: Game) -> str:
    """Return the subject of a game mail, which names the game, its players and its event."""
    red, blue = (_sanitise_name(game.player(side).name) or side.title() for side in SIDES)
    subject = f"{game.rules.name} game {safe_id(game.identity.id)}: {red} v {blue}"
    event = clean_event_name(game.tags.get("Event", ""))
    return f"{subject}, {event}" if event else subject


def find_game_in_subject(header: str) -> GameReference | None:
    """Return the game that a subject names, if any. A subject never names a position."""
    match = _GAME_SUBJECT.search(header)
    return GameReference(match[1]) if match else None


def clean_event_name(event: str) -> str:
    """Return a tournament's name as a header can hold it, or "" if it has none."""
    name = _sanitise_name(event)
    return "" if name in NO_VALUE else name


def append_event(subject: str, event: str) -> str:
    """Return a subject with a `clean_event_name`, if that is not empty."""
    return f'{subject} in "{event}"' if event else subject


def names_event(text: str, event: str) -> bool:
    """A name that was cut short may end in the middle of a word."""
    end = "" if event.endswith("...") else r"(?!\w)"
    pattern = rf"(?i)(?<!\w){re.escape(event.removesuffix('...'))}{end}"
    return bool(event and re.search(pattern, text))


def _sanitise_name(name: str) -> str:
    """Drop a name that is unprintable, or that a mail program could take for an encoding."""
    name = " ".join(name.split())
    if "=?" in name or printable(name) != name:
        return ""
    return shorten(name, _MAX_NAME_LENGTH)


def shorten(name: str, length: int) -> str:
    return name if len(name) <= length else f"{name[: length - 3].rstrip()}..."
