"""Read a tournament's players from a roster: lines of `Name <address>`, or a CSV table."""

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Final, NamedTuple

from corr.errors import CorrError, Notice, RefusedError
from corr.model.game import Player
from corr.model.identity import name_key
from corr.model.players import (
    address_key,
    is_address,
    is_same_address,
    parse_player,
    validate_address,
)
from corr.storage.paths import unreadable_error
from corr.storage.read import read_public_key
from corr.tournament.roster_columns import (
    RosterColumns,
    add_rating_column,
    identify_columns,
    recognise_headings,
)
from corr.verify.tags import parse_public_key
from corr_pgx import other_formats
from corr_pgx.decoding import decode_text
from corr_pgx.source import LINE_BREAK, quoted
from corr_pgx.text import collapse_whitespace

_SEPARATORS: Final = ",;\t|"
_DOS_END_OF_FILE: Final = "\x1a"
_UNRATED: Final = ("", "-", "?", "n/a", "none", "unrated")
# The whole part, perhaps with a thousands separator, and then any decimals.
_RATING: Final = r"([0-9][,.' ][0-9]{3}|[0-9]{1,5})(?:[,.]([0-9]+))?"
_FORMAT_HINT: Final = (
    "a roster is lines of Name <address>, or a table headed name, email and optionally key"
)


class Roster(NamedTuple):
    """The players in a roster file, and what to tell the director about reading it."""

    players: list[Player]
    notices: list[Notice]
    """A note for each player who is listed twice."""
    columns: list[str]
    """Sentences that say how a table's columns were read."""


class _Row(NamedTuple):
    line: int
    cells: list[str]


class _Table(NamedTuple):
    columns: RosterColumns
    rows: list[_Row]


class _Entrant(NamedTuple):
    line: int
    player: Player


def read_roster(path: str, *, by_rating: bool = False) -> Roster:
    """Read the players in a roster file, in the order in which it lists them.

    With `by_rating`, a table that has ratings is sorted with the highest first and the unrated
    last. Raises `RefusedError` if a player or a column cannot be read with certainty.
    """
    text = _read_text(path)
    columns = None
    if table := _find_table(path, text):
        columns, rows = table
        if by_rating:
            columns = add_rating_column(columns)
    else:
        rows = _split_lines(text)

    entrants: dict[str, _Entrant] = {}
    ratings: dict[str, float] = {}
    notices = []
    for row in rows:
        player, rating = _parse_row(path, row, columns)
        key = name_key(player.name)
        if rating:
            ratings[key] = rating
        first = entrants.setdefault(key, _Entrant(row.line, player))
        if first.line != row.line:
            duplicate = f"{path}: {quoted(player.name)} is on lines {first.line} and {row.line}"
            _require_same_player(first.player, player, duplicate, columns)
            notices.append(Notice.note(f"{duplicate}, and is entered once."))

    order = sorted(entrants, key=lambda key: -ratings.get(key, 0))
    players = [entrants[key].player for key in order]
    return Roster(players, notices, columns.describe() if columns else [])


def _require_same_player(
    first: Player, second: Player, headline: str, columns: RosterColumns | None
) -> None:
    """Raise `RefusedError` unless two entries with one name have the same key and address."""
    if first.key != second.key:
        difference = "keys"
    elif not is_same_address(first.address, second.address):
        difference = f"addresses, {first.address} and {second.address}"
    else:
        return
    message = f"{headline}, with two {difference}: delete one, or tell the names apart"
    if columns:
        message += f". {_describe_heading(columns.heading)}"
    raise RefusedError(message)


def shared_address_warnings(players: Sequence[Player]) -> Iterator[Notice]:
    """Yield a warning for each address that several players share.

    They may be a family, or one person who entered under two names.
    """
    by_address: dict[str, list[Player]] = {}
    for player in players:
        by_address.setdefault(address_key(player.address), []).append(player)
    for group in by_address.values():
        address = group[0].address
        if address and len(group) > 1:
            names = " and ".join(player.name for player in group)
            yield Notice.warning(f"{names} have one address, {address}: are they two players?")


def _read_text(path: str) -> str:
    try:
        with open(path, "rb") as stream:
            data = stream.read()
    except OSError as error:
        raise unreadable_error(path, error) from None
    if other_formats.describe_other_format(data):
        raise RefusedError(f"{path} is not plain text: save the sheet as CSV (UTF-8)")
    text, problem = decode_text(data)
    if problem:
        line = len(LINE_BREAK.findall(text, 0, problem.offset)) + 1
        raise RefusedError(f"{path}:{line}: this text's encoding cannot be told: save it as UTF-8")
    return text.rstrip(_DOS_END_OF_FILE)


def _split_lines(text: str) -> list[_Row]:
    """Split a roster that is not a table into rows of one cell, skipping blanks and comments."""
    rows = []
    for number, line in enumerate(LINE_BREAK.split(text), 1):
        # A spreadsheet saves a single column with quotes, and perhaps with empty cells after it.
        cell = collapse_whitespace(line).rstrip(_SEPARATORS + " ")
        if cell.startswith('"') and cell.endswith('"'):
            cell = cell[1:-1].replace('""', '"')
        is_comment = cell.startswith("#") and "@" not in cell
        if cell and not is_comment:
            rows.append(_Row(number, [cell]))
    return rows


def _find_table(path: str, text: str) -> _Table | None:
    """Read the text as a table, with whichever separator gives a heading. None if none does."""
    candidates = [_split_csv(path, text, separator) for separator in _SEPARATORS]
    for rows in candidates:
        for index, row in enumerate(rows):
            fields = recognise_headings(row.cells)
            has_name = bool(fields - {"email", "key"})
            if "email" in fields and has_name:
                return _build_table(path, rows[:index], row, rows[index + 1 :])
    # Look for unknown headings above a player's row, so that the error can list them.
    for rows in candidates:
        wide_rows = [row for row in rows if sum(1 for cell in row.cells if cell) > 1]
        for above, below in pairwise(wide_rows):
            if "@" not in "".join(above.cells) and any(map(is_address, below.cells)):
                return _build_table(path, [], above, [below])
    return None


def _split_csv(path: str, text: str, separator: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        return [_Row(reader.line_num, list(map(collapse_whitespace, cells))) for cells in reader]
    except csv.Error as error:
        raise RefusedError(f"{path}:{reader.line_num}: {error}") from None


def _build_table(path: str, above: list[_Row], heading: _Row, below: list[_Row]) -> _Table:
    """Check the rows around a heading, and identify the columns."""
    for row in above:
        if any(map(is_address, row.cells)):
            raise RefusedError(f"{path}:{row.line}: this player stands above the heading")
    rows = [row for row in below if any(row.cells) and row.cells != heading.cells]
    if not rows:
        raise RefusedError(f"{path} has a heading and no players")
    for row in rows:
        if any(row.cells[len(heading.cells) :]):
            raise RefusedError(f"{path}:{row.line}: this row has more cells than the heading")
    try:
        columns = identify_columns(heading.cells, [row.cells for row in rows])
    except RefusedError as error:
        raise RefusedError(
            f"{path}:{heading.line}: {error}. {_describe_heading(heading.cells)}. "
            'Head one column "Name" and one "Email"'
        ) from None
    return _Table(columns, rows)


def _describe_heading(heading: Sequence[str]) -> str:
    names = ", ".join(quoted(cell) for cell in heading if cell)
    return f"The headings are {names}"


def _parse_row(path: str, row: _Row, columns: RosterColumns | None) -> tuple[Player, float]:
    """Return a row's player and rating, which is 0 if there is none. Errors give the line."""
    try:
        if not columns:
            return _parse_player_line(row.cells[0]), 0
        player = _parse_player_cells(row.cells, columns, os.path.dirname(path))
        return player, _parse_rating(columns.read_field(row.cells, "rating"))
    except CorrError as error:
        raise RefusedError(f"{path}:{row.line}: {error}") from None


def _parse_player_line(line: str) -> Player:
    player = parse_player(line)
    has_second_address = "@" in player.name and player.name != player.address
    if not player.address or has_second_address or line.startswith("#"):
        raise RefusedError(f"{quoted(line)} is not one player with an address: {_FORMAT_HINT}")
    return player


def _parse_player_cells(cells: list[str], columns: RosterColumns, folder: str) -> Player:
    name = columns.read_name(cells)
    address = columns.read_field(cells, "email")
    if not name_key(name) or not address:
        shown = next((text for text in (name, address, *cells) if text), "")
        raise RefusedError(f"{quoted(shown)} needs both a name and an email, or its row deleted")
    address = validate_address(address)
    key = _parse_key(columns.read_field(cells, "key"), folder)
    return Player(name, address, key)


def _parse_rating(cell: str) -> float:
    """Parse a rating, or return 0 if unrated. 1850.5 may be written as 1,850.5 or 1.850,5."""
    if cell.lower() in _UNRATED:
        return 0
    match = re.fullmatch(_RATING, cell)
    if not match:
        raise RefusedError(f"{quoted(cell)} is no rating: give a number, or leave it empty")
    whole = re.sub("[^0-9]", "", match[1])
    decimals = match[2] or "0"
    return float(f"{whole}.{decimals}")


def _parse_key(cell: str, folder: str) -> str:
    """Read a cell that is empty, or holds a public key, or names a key file beside the roster."""
    if not cell:
        return ""
    if cell.endswith(".pub"):
        return read_public_key(os.path.join(folder, cell))
    try:
        return parse_public_key(cell)
    except ValueError as error:
        raise RefusedError(f"{quoted(cell)} is not a key: {error}") from None
