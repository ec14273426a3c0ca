"""Checks a record's tags, and gives them their canonical values."""

import binascii
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Final, NamedTuple

from corr.model.identity import Identity, name_key
from corr.model.timecontrol import parse_time_control
from corr.rules.catalog import EXTRA_PIECE_TAGS, RULES
from corr.rules.position import Position, Rules
from corr_pgx import syntax_errors
from corr_pgx.dates import format_time, parse_date, parse_time
from corr_pgx.diagram import Diagram, SetupError, parse_diagram, point_name
from corr_pgx.model import FORMAT_VERSION, IN_PLAY, KNOWN_TAGS, Termination
from corr_pgx.reader import ParsedRecord
from corr_pgx.source import PgxError, Problem, quoted
from corr_pgx.text import parse_result, split_fields

DERIVED_TAGS: Final = ("Pgx", "Result", "Termination")
"""The tags that follow from the rest of a game."""
_TERMINATIONS: Final = frozenset(kind.value for kind in Termination)
_CHANGE_THE_GAME: Final = ("Setup", *EXTRA_PIECE_TAGS, "TimeControl")


class CheckedTags(NamedTuple):
    rules: Rules
    identity: Identity
    tags: dict[str, str]
    result: str | None
    termination: Termination | None


def check_tags(reading: ParsedRecord, warnings: list[Problem]) -> CheckedTags:
    """Raises `PgxError` at the first tag that is wrong."""
    tags = drop_placeholder_tags(reading.record.tags)
    for name, canonical in _CANONICAL.items():
        if name in tags:
            try:
                tags[name] = canonical(tags[name])
            except ValueError as error:
                raise _error(reading, name, f"{name} is {quoted(tags[name])}: {error}") from None
    rules = RULES[tags["Game"].lower()]
    _check_pairs(reading, tags)
    identity = Identity(
        tags.get("Id", ""),
        rules.name,
        build_starting_position(reading, rules, tags, warnings),
        name_key(tags.get("Red", "")),
        name_key(tags.get("Blue", "")),
        parse_time_control(tags["TimeControl"]) if "TimeControl" in tags else None,
        parse_time(tags["Start"]) if "Start" in tags else None,
        tags.get("RedKey", ""),
        tags.get("BlueKey", ""),
    )
    _read_date(reading, tags, warnings)
    _warn_of_misspellings(reading, tags, warnings)
    tags.pop("Pgx", None)
    result, termination = tags.pop("Result", None), tags.pop("Termination", None)
    return CheckedTags(
        rules, identity, tags, result, Termination(termination) if termination else None
    )


def parse_public_key(typed: str) -> str:
    """An SSH public key without its comment."""
    kind, blob, *_ = [*split_fields(typed), "", ""]
    try:
        data = binascii.a2b_base64(blob, strict_mode=True)
    except ValueError:
        data = b""
    named = len(kind).to_bytes(4) + kind.encode()
    if not (re.fullmatch(r"[a-z0-9@.-]+", kind) and data.startswith(named) and data != named):
        raise ValueError("an SSH public key is its type and its data, as in a .pub file")
    return f"{kind} {blob}"


def _format(typed: str) -> str:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", typed):
        raise ValueError(f"the format's version is a number, and this corr writes {FORMAT_VERSION}")
    if int(typed) > FORMAT_VERSION:
        raise ValueError(
            f"this corr reads formats up to {FORMAT_VERSION}, so upgrade it to open this game"
        )
    return typed


def _game(typed: str) -> str:
    if typed.lower() not in RULES:
        raise ValueError("the games are " + " and ".join(rules.name for rules in RULES.values()))
    return RULES[typed.lower()].name


def _result(typed: str) -> str:
    if result := parse_result(typed):
        return result
    if re.fullmatch(syntax_errors.FORFEIT_SIGNS, typed):
        raise ValueError(syntax_errors.FORFEIT_ADVICE)
    raise ValueError("a result is 1-0, 0-1, 1/2-1/2, 0-0, or * for a game in play")


def _termination(typed: str) -> str:
    if typed.lower() in _TERMINATIONS:
        return typed.lower()
    if kind := parse_pgn_termination(typed):
        return kind.value
    raise ValueError("it must be one of " + ", ".join(Termination))


def _start(typed: str) -> str:
    if time := parse_time(typed):
        return format_time(time)
    raise ValueError("a time looks like 2026-12-25T10:00Z")


# Pgx comes first: in a newer format, the other tags may mean something else.
_CANONICAL: Final[Mapping[str, Callable[[str], str]]] = {
    "Pgx": _format,
    "Game": _game,
    "Result": _result,
    "Termination": _termination,
    "TimeControl": lambda typed: str(parse_time_control(typed)),
    "Start": _start,
    "RedKey": parse_public_key,
    "BlueKey": parse_public_key,
}


def _error(reading: ParsedRecord, tag: str, message: str) -> PgxError:
    return reading.source.error("tag", message, reading.layout.tag_span(tag))


def _check_pairs(reading: ParsedRecord, tags: Mapping[str, str]) -> None:
    if tags.get("Setup") == "1":
        message = "PGN's SetUp and FEN are one tag here: put the position itself in Setup"
        raise _error(reading, "Setup", message)
    if "TimeControl" in tags and "Start" not in tags:
        message = "a timed game needs a Start tag, for the time at which its clock starts"
        raise _error(reading, "TimeControl", message)
    if ("RedKey" in tags) != ("BlueKey" in tags):
        message = "a signed game needs both RedKey and BlueKey"
        raise _error(reading, "RedKey" if "RedKey" in tags else "BlueKey", message)


def _read_date(reading: ParsedRecord, tags: dict[str, str], warnings: list[Problem]) -> None:
    if "Date" not in tags:
        return
    if date := parse_date(tags["Date"]):
        tags["Date"] = date
    else:
        message = (
            f"the date {quoted(tags['Date'])} cannot be told, and is kept: type it like 2026.12.25"
        )
        warnings.append(reading.source.warning("date", message, reading.layout.tag_span("Date")))


def _warn_of_misspellings(
    reading: ParsedRecord, tags: Mapping[str, str], warnings: list[Problem]
) -> None:
    """An unknown tag is kept and ignored, which for `Rouge` would quietly change the game."""
    unknown = {
        name.lower(): name for name in tags if name.lower() not in KNOWN_TAGS and name != "Director"
    }
    if not unknown:
        return
    for name, advice in find_ignored_pgn_tags(tags):
        message = f"{name} is a tag of PGN, and has no effect: {advice}"
        warnings.append(reading.source.warning("tag", message, reading.layout.tag_span(name)))
    from difflib import get_close_matches

    for meant in _CHANGE_THE_GAME:
        for close in get_close_matches(meant.lower(), unknown, n=1, cutoff=0.8):
            message = f"{unknown[close]} is no tag of PGX, and has no effect: is it {meant}?"
            warnings.append(
                reading.source.warning("tag", message, reading.layout.tag_span(unknown[close]))
            )


_NOTHING_KNOWN: Final = {
    "Result": ("", "?"),
    "Termination": ("", "?", "-", "normal", "unterminated"),
    "TimeControl": ("", "?", "-"),
    "Setup": ("0",),
}
_PGN_TERMINATIONS: Final = {
    "time forfeit": Termination.TIME,
    ".+ won on time": Termination.TIME,
    ".+ won by resignation": Termination.RESIGNATION,
    "game drawn by agreement": Termination.AGREEMENT,
    "game drawn by repetition": Termination.REPETITION,
}
_FOR_A_DIRECTOR: Final = ("abandoned", "rules infraction", "death", "emergency")
_PLAYERS: Final = {"white": "Red", "black": "Blue"}


def drop_placeholder_tags(tags: Mapping[str, str]) -> dict[str, str]:
    """Less those whose value is PGN's way to say nothing."""
    known = dict(tags)
    for name, values in _NOTHING_KNOWN.items():
        if name in known and known[name].lower() in values:
            del known[name]
    return known


def is_marked_in_play(tags: Mapping[str, str]) -> bool:
    return tags.get("Result", "") in (IN_PLAY, *_NOTHING_KNOWN["Result"])


def parse_pgn_termination(typed: str) -> Termination | None:
    """Raises `ValueError` for one that only a director could put into our terms."""
    if typed.lower() in _FOR_A_DIRECTOR:
        raise ValueError("that is PGN's word for a ruling, which here is forfeit or adjudication")
    found = (
        kind for words, kind in _PGN_TERMINATIONS.items() if re.fullmatch(words, typed.lower())
    )
    return next(found, None)


def find_ignored_pgn_tags(tags: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each tag of PGN's that is kept and ignored, with what to type instead."""
    for name in tags:
        if name.lower() == "fen":
            yield name, "the starting position goes in a Setup tag"
        elif (ours := _PLAYERS.get(name.lower())) and ours not in tags:
            yield name, f"that player is {ours} here"


class _BadTagError(Exception):
    def __init__(self, tag: str, message: str) -> None:
        super().__init__(message)
        self.tag = tag


def build_starting_position(
    reading: ParsedRecord, rules: Rules, tags: dict[str, str], warnings: list[Problem]
) -> Position:
    """Also gives those tags their canonical values. Raises `PgxError`."""
    if rules.opening_notice and "Setup" not in tags:
        tags["Setup"] = str(rules.opening)
        message = f"no Setup tag, so {rules.opening} is assumed: {rules.opening_notice}"
        warnings.append(reading.source.warning("setup", message, reading.layout.tag_span("Game")))
    marbles = tuple((tag, tags[tag]) for tag in EXTRA_PIECE_TAGS if tag in tags)
    try:
        canonical, position = _set_up(rules.name, tags.get("Setup"), marbles)
    except _BadTagError as error:
        raise reading.source.error(
            "setup", str(error), reading.layout.tag_span(error.tag)
        ) from None
    tags.update(canonical)
    return position


@lru_cache(maxsize=16)
def _set_up(
    game: str, setup: str | None, marbles: tuple[tuple[str, str], ...]
) -> tuple[Mapping[str, str], Position]:
    """The canonical tags and the position. Most games of an archive start from the same one."""
    rules = RULES[game.lower()]
    try:
        diagram = rules.opening if setup is None else parse_diagram(setup, rules.opening.size)
        canonical = {} if setup is None else {"Setup": str(diagram)}
        for tag, point in marbles:
            canonical[tag] = point.lower()
            diagram = _with_marble(rules, diagram, tag, point.lower())
        return canonical, rules.build_position(diagram)
    except SetupError as error:
        culprit = next(reversed(dict(marbles))) if setup is None else "Setup"
        raise _BadTagError(culprit, str(error)) from None


def _with_marble(rules: Rules, diagram: Diagram, tag: str, point: str) -> Diagram:
    size = diagram.size
    if tag not in rules.extra_pieces:
        raise _BadTagError(tag, f"{rules.name} has no {tag}")
    if point not in {point_name(file, rank + 1) for file in range(size) for rank in range(size)}:
        raise _BadTagError(
            tag, f"the {tag} goes on a point such as e5, and {quoted(point)} is none"
        )
    if point in diagram.cells:
        raise _BadTagError(tag, f"the {tag} goes on an empty point, and {point} is taken")
    return diagram._replace(cells={**diagram.cells, point: rules.extra_pieces[tag]})
