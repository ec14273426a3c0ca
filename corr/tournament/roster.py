"""Tells from a roster's headings which columns hold a player's name, address and key."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Final, NamedTuple

from corr.errors import CorrError, RefusedError
from corr.model import players
from corr.model.game import Player
from corr.model.identity import name_key
from corr.storage.paths import unreadable_error
from corr.storage.read import read_public_key
from corr.verify.tags import parse_public_key
from corr_pgx import other_formats
from corr_pgx.decoding import decode_text
from corr_pgx.source import LINE_BREAK, quoted
from corr_pgx.text import collapse_whitespace

# A form asks a question where a sheet has one word.
_FILLERS: Final = r"\(.*?\)|\b(?:what|is|s|your|the|please|enter|of|preferred|contact)\b"
# For each part, headings that surely mean it; and others, which count only if there is no such.
_HEADINGS: Final = {
    "name": ("name fullname nameandsurname firstandlastname", "player participant entrant"),
    "first": ("firstname firstnames givenname givennames forename vorname prenom", "first nombre"),
    "middle": ("middlename middlenames", ""),
    "last": ("lastname surname familyname nachname apellido apellidos", "last secondname nom"),
    "email": (
        "email emailaddress emailadresse",
        "mail mailaddress address username courriel correo",
    ),
    "key": ("key", "publickey sshkey sshpublickey"),
}
_RATING: Final = r"rating$|^(?:elo|glicko|rtg)$"
_NO_ANSWER: Final = ("", "anonymous")  # as Microsoft Forms fills its own Name and Email

Cells = Sequence[str]


class RosterColumns(NamedTuple):
    """Where each part stands in a row."""

    heading: Cells
    indexes: dict[str, int]

    def cell(self, row: Cells, part: str) -> str:
        return _cell(row, self.indexes[part]) if part in self.indexes else ""

    def name(self, row: Cells) -> str:
        """Beside a first or a last name, `Name` is the other one; unless it is the whole."""
        first, middle, name, last = (self.cell(row, part) for part in _NAME_PARTS)
        words = f" {name_key(name)} "
        if first and last:
            return name or " ".join(filter(None, (first, middle, last)))
        if name_key(name) != name_key(first or last) and f" {name_key(first or last)} " in words:
            return name
        parts = (first, middle, name) if first else (name, middle, last) if last else (name,)
        return " ".join(filter(None, parts))

    def describe(self) -> list[str]:
        def headed(*parts: str) -> str:
            return " and ".join(
                quoted(self.heading[self.indexes[p]]) for p in parts if p in self.indexes
            )

        used = {
            "names": headed(*_NAME_PARTS),
            "addresses": headed("email"),
            "keys": headed("key"),
            "ratings": headed("rating"),
        }
        unread = [
            quoted(one)
            for n, one in enumerate(self.heading)
            if one and n not in self.indexes.values()
        ]
        lines = [f"The {what} are from {where}." for what, where in used.items() if where]
        return lines + ([f"Not read: {', '.join(unread)}."] if unread else [])


_NAME_PARTS: Final = ("first", "middle", "name", "last")


def recognise_headings(row: Cells) -> set[str]:
    return {meaning[0] for cell in row if (meaning := _meaning(cell))}


def identify_columns(heading: Cells, rows: Sequence[Cells]) -> RosterColumns:
    """Raises `RefusedError` where a column would have to be guessed."""
    candidates: dict[str, list[tuple[bool, int, int]]] = {}
    for place, cell in enumerate(heading):
        if meaning := _meaning(cell):
            is_unused = all(_cell(row, place).lower() in _NO_ANSWER for row in rows)
            candidates.setdefault(meaning[0], []).append((is_unused, meaning[1], place))
    places = {}
    for part, found in candidates.items():
        best, *others = (one[2] for one in sorted(found) if one[:2] == min(found)[:2])
        if any(_cell(row, best).lower() != _cell(row, n).lower() for n in others for row in rows):
            raise RefusedError(f"two columns could each be the {part}, and they differ")
        places[part] = best
    if "email" not in places:
        raise RefusedError("no column can be told to be the players' email")
    if not ("name" in places or {"first", "last"} <= places.keys()):
        raise RefusedError("no column can be told to be the name, nor two the first and last name")
    return RosterColumns(heading, places)


def add_rating_column(columns: RosterColumns) -> RosterColumns:
    """Only a Swiss reads this column, so it can never stop a round robin."""
    letters = [re.sub("[^a-z]", "", _without_fillers(cell)) for cell in columns.heading]
    exact = [place for place, one in enumerate(letters) if one == "rating"]
    found = exact or [place for place, one in enumerate(letters) if re.search(_RATING, one)]
    if len(found) > 1:
        named = " and ".join(quoted(columns.heading[place]) for place in found)
        raise RefusedError(f'{named} could each be the rating: head one column "Rating"')
    return columns._replace(indexes={**columns.indexes, "rating": found[0]}) if found else columns


def _without_fillers(cell: str) -> str:
    return re.sub(_FILLERS, " ", unicodedata.normalize("NFKD", cell[:200].lower()))


def _cell(row: Cells, place: int) -> str:
    return row[place] if place < len(row) else ""


def _meaning(cell: str) -> tuple[str, int] | None:
    """The part that a heading names, and how much doubt there is of that."""
    letters = re.sub("[^a-z0-9]", "", _without_fillers(cell))
    bare = re.sub(r"^(?:player|participant)(?=.)|(?<=.)player$|[0-9]+$", "", letters)
    for part, (sure, likely) in _HEADINGS.items():
        if bare in sure.split() or bare in likely.split():
            is_plain = letters == re.sub("[^a-z0-9]", "", cell.lower()) == bare
            return part, 2 * (bare not in sure.split()) + (not is_plain)
    return None


_SEPARATORS: Final = ",;\t|"
_UNRATED: Final = ("", "-", "?", "n/a", "none", "unrated")
_NUMBER: Final = r"([0-9][,.' ][0-9]{3}|[0-9]{1,5})(?:[,.]([0-9]+))?"
_FORMS: Final = (
    "a roster is lines of Name <address>, or a table headed name, email and optionally key"
)


NumberedRow = tuple[int, list[str]]
"""A line's number, and its cells."""


class Roster(NamedTuple):
    players: list[Player]
    notices: list[str]
    columns: list[str]
    """How a table's columns were read, in words."""


def read_roster(path: str, *, by_rating: bool = False) -> Roster:
    """`by_rating` puts the highest first and the unrated last, if there is such a column."""
    text, folder = _text(path), os.path.dirname(path)
    columns, rows = _table(path, text) or (None, list(_lines(text)))
    if columns and by_rating:
        columns = add_rating_column(columns)
    entries: dict[str, tuple[int, Player]] = {}
    notices, ratings = [], dict[str, float]()
    for line, cells in rows:
        try:
            player = _of_row(cells, columns, folder) if columns else _of_line(cells[0])
            if columns and (rating := _rating(columns.cell(cells, "rating"))):
                ratings[name_key(player.name)] = rating
        except CorrError as error:
            raise RefusedError(f"{path}:{line}: {error}") from None
        first_line, first = entries.setdefault(name_key(player.name), (line, player))
        if first_line == line:
            continue
        twice = f"{path}: {quoted(player.name)} is on lines {first_line} and {line}"
        if not players.is_same_address(first.address, player.address) or first.key != player.key:
            what = (
                "keys"
                if first.key != player.key
                else f"addresses, {first.address} and {player.address}"
            )
            seen = f". {_seen(columns.heading)}" if columns else ""
            raise RefusedError(
                f"{twice}, with two {what}: delete one, or tell the names apart{seen}"
            )
        notices.append(f"note: {twice}, and is entered once.")
    found = [entries[name][1] for name in sorted(entries, key=lambda name: -ratings.get(name, 0))]
    return Roster(found, notices, columns.describe() if columns else [])


def shared_address_warnings(field: Sequence[Player]) -> Iterator[str]:
    """A family may share one, and so may one person who entered under two names."""
    by_address: dict[str, list[Player]] = {}
    for player in field:
        by_address.setdefault(players.address_key(player.address), []).append(player)
    for first, *others in by_address.values():
        if others and first.address:
            names = " and ".join(player.name for player in (first, *others))
            yield f"warning: {names} have one address, {first.address}: are they two players?"


def _text(path: str) -> str:
    try:
        with open(path, "rb") as stream:
            data = stream.read()
    except OSError as error:
        raise unreadable_error(path, error) from None
    if other_formats.describe_other_format(data):
        raise RefusedError(f"{path} is not plain text: save the sheet as CSV (UTF-8)")
    text, flaw = decode_text(data)
    if flaw:
        line = len(LINE_BREAK.findall(text, 0, flaw.offset)) + 1
        raise RefusedError(f"{path}:{line}: this text's encoding cannot be told: save it as UTF-8")
    return text.rstrip("\x1a")


def _lines(text: str) -> Iterator[NumberedRow]:
    for number, line in enumerate(map(collapse_whitespace, LINE_BREAK.split(text)), 1):
        # A sheet of one column is saved with quotes, and perhaps with empty cells after it.
        cell = line.rstrip(_SEPARATORS + " ")
        cell = cell[1:-1].replace('""', '"') if cell[:1] == cell[-1:] == '"' else cell
        if cell and not (cell.startswith("#") and "@" not in cell):
            yield number, [cell]


def _table(path: str, text: str) -> tuple[RosterColumns, list[NumberedRow]] | None:
    """The rows below the heading, with whichever separator gives one; None if none does."""
    tables = [_rows(path, text, separator) for separator in _SEPARATORS]
    for rows in tables:
        for index, (_, row) in enumerate(rows):
            if "email" in (parts := recognise_headings(row)) and parts - {"email", "key"}:
                return _below_heading(path, rows[:index], rows[index], rows[index + 1 :])
    for rows in tables:
        # Headings that we do not know, above a row that is a player's.
        for above, below in pairwise(row for row in rows if sum(map(bool, row[1])) > 1):
            if "@" not in "".join(above[1]) and any(map(players.is_address, below[1])):
                return _below_heading(path, [], above, [below])
    return None


def _rows(path: str, text: str, separator: str) -> list[NumberedRow]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        return [(reader.line_num, [collapse_whitespace(cell) for cell in row]) for row in reader]
    except csv.Error as error:
        raise RefusedError(f"{path}:{reader.line_num}: {error}") from None


def _below_heading(
    path: str, above: list[NumberedRow], top: NumberedRow, below: list[NumberedRow]
) -> tuple[RosterColumns, list[NumberedRow]]:
    top_line, heading = top
    for line, row in above:
        if any(map(players.is_address, row)):
            raise RefusedError(f"{path}:{line}: this player stands above the heading")
    rows = [(line, row) for line, row in below if any(row) and row != heading]
    if not rows:
        raise RefusedError(f"{path} has a heading and no players")
    for line, row in rows:
        if any(row[len(heading) :]):
            raise RefusedError(f"{path}:{line}: this row has more cells than the heading")
    try:
        return identify_columns(heading, [row for _, row in rows]), rows
    except RefusedError as error:
        advice = 'Head one column "Name" and one "Email"'
        raise RefusedError(f"{path}:{top_line}: {error}. {_seen(heading)}. {advice}") from None


def _seen(heading: Sequence[str]) -> str:
    return f"The headings are {', '.join(map(quoted, filter(None, heading)))}"


def _of_line(line: str) -> Player:
    player = players.parse_player(line)
    holds_more = "@" in player.name and player.name != player.address
    if not player.address or holds_more or line.startswith("#"):
        raise RefusedError(f"{quoted(line)} is not one player with an address: {_FORMS}")
    return player


def _of_row(row: list[str], columns: RosterColumns, folder: str) -> Player:
    name, address, key = columns.name(row), columns.cell(row, "email"), columns.cell(row, "key")
    if not (name_key(name) and address):
        shown = name or address or next(filter(None, row), "")
        raise RefusedError(f"{quoted(shown)} needs both a name and an email, or its row deleted")
    return Player(name, players.validate_address(address), key and _key(key, folder))


def _rating(cell: str) -> float:
    """0 for the unrated. A spreadsheet may write 1850.5 as 1,850.5 or as 1.850,5."""
    if cell.lower() in _UNRATED:
        return 0
    if not (found := re.fullmatch(_NUMBER, cell)):
        raise RefusedError(f"{quoted(cell)} is no rating: give a number, or leave it empty")
    return float(f"{re.sub('[^0-9]', '', found[1])}.{found[2] or 0}")


def _key(cell: str, folder: str) -> str:
    """The public key itself, or the name of its file beside the roster."""
    if cell.endswith(".pub"):
        return read_public_key(os.path.join(folder, cell))
    try:
        return parse_public_key(cell)
    except ValueError as error:
        raise RefusedError(f"{quoted(cell)} is not a key: {error}") from None
