"""A tournament's folder: `tournament.json`, and a record for each game that it deals."""

import json
import os
from contextlib import suppress
from typing import Any, Final, NamedTuple

from corr.edit.new_game import Terms
from corr.errors import CorrError, FileError, RefusedError
from corr.model.game import Game, Player
from corr.model.players import parse_player
from corr.storage.paths import TOURNAMENT_FILE, unreadable_error
from corr.storage.write import write_under_lock
from corr_pgx.model import Side
from corr_pgx.source import quoted

TOURNAMENT_FORMAT: Final = 3
"""The lowest that can hold a tournament is written, so that an earlier corr reads what it can."""


class Pairing(NamedTuple):
    round: int
    red: str
    blue: str
    file: str
    identity: dict[str, str]
    """The terms of the game as it was dealt."""

    @property
    def id(self) -> str:
        return self.identity["Id"]

    def side_of(self, name: str) -> Side | None:
        return "red" if name == self.red else "blue" if name == self.blue else None

    def require_same_terms(self, game: Game, file: str) -> None:
        """Raises `RefusedError` unless a game has the terms that it was dealt with."""
        for name, term in game.identity.terms().items():
            if term != (dealt := self.identity.get(name, "")):
                raise RefusedError(
                    f"{file}: its identity is not the one dealt for {self}: "
                    f"{name} is {quoted(term)}, not {quoted(dealt)}"
                )

    def __str__(self) -> str:
        return f"round {self.round}, {self.red} v {self.blue}"


class Swiss(NamedTuple):
    rounds: int
    terms: dict[str, str]
    """The fields of `Terms` with which each round is dealt."""
    byes: tuple[str, ...] = ()
    """For each round that is dealt, who had the bye; empty if nobody did."""
    withdrawn: tuple[str, ...] = ()


class Tournament(NamedTuple):
    players: list[Player]
    """A player's number is their place here, so one who leaves stays in the list."""
    pairings: list[Pairing]
    annulled: tuple[str, ...] = ()
    """The names of those whose games are out of the table."""
    replaced: tuple[Pairing, ...] = ()
    """Games that were dealt anew, each with the file in which it is kept."""
    swiss: Swiss | None = None

    def pairings_by_id(self) -> dict[str, Pairing]:
        return {pairing.id: pairing for pairing in self.pairings}

    def is_annulled(self, pairing: Pairing) -> bool:
        return pairing.red in self.annulled or pairing.blue in self.annulled

    def find_player(self, who: str) -> Player:
        wanted = parse_player(who).name
        named = [player for player in self.players if player.is_called(wanted)]
        if len(named) != 1:
            names = ", ".join(player.name for player in self.players)
            raise RefusedError(f"{quoted(who)} is not one player of {names}")
        return named[0]


def is_tournament_folder(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, TOURNAMENT_FILE))


def is_tournament_game(file: str, game: Game) -> bool:
    """Whether the game in a file is one of the tournament in that file's folder."""
    directory = os.path.dirname(file) or os.curdir
    with suppress(CorrError):
        return (
            is_tournament_folder(directory)
            and game.identity.id in load_tournament(directory).pairings_by_id()
        )
    return False


def save_tournament(folder: str, tournament: Tournament) -> None:
    """The folder's lock must be held."""
    write_under_lock(os.path.join(folder, TOURNAMENT_FILE), [_as_json(tournament).encode()])


def load_tournament(folder: str) -> Tournament:
    path = os.path.join(folder, TOURNAMENT_FILE)
    try:
        with open(path, "rb") as stream:
            stored = json.load(stream)
        if stored["format"] > TOURNAMENT_FORMAT:
            raise RefusedError(f"{path} is in a newer format than this corr reads: upgrade corr")
        players = [
            Player(*(str(player[field]) for field in Player._fields))
            for player in stored["players"]
        ]
        tournament = Tournament(
            players,
            list(map(_pairing, stored["pairings"])),
            tuple(map(str, stored.get("annulled", ()))),
            tuple(map(_pairing, stored.get("replaced", ()))),
        )
        return _with_swiss(tournament, stored["swiss"]) if stored["format"] == 3 else tournament
    except FileNotFoundError:
        raise FileError(
            f"{folder} has no {TOURNAMENT_FILE}: `corr tournament new` makes a tournament"
        ) from None
    except OSError as error:
        raise unreadable_error(path, error) from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise RefusedError(f"{path} is damaged{_place(error)}: restore it from a copy") from None


def _place(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f" at line {error.lineno}"
    return f", and lacks {error}" if isinstance(error, KeyError) else ""


def _pairing(stored: dict[str, object]) -> Pairing:
    pairing = Pairing(**stored)  # type: ignore[arg-type]
    identity = {name: str(term) for name, term in pairing.identity.items()}
    return pairing._replace(
        round=int(pairing.round),
        file=os.path.basename(pairing.file),
        red=str(pairing.red),
        blue=str(pairing.blue),
        identity={**identity, "Id": identity["Id"]},
    )


def _with_swiss(tournament: Tournament, stored: dict[str, Any]) -> Tournament:
    swiss = Swiss(
        int(stored["rounds"]),
        {name: str(term) for name, term in stored["terms"].items()},
        tuple(map(str, stored["byes"])),
        tuple(map(str, stored["withdrawn"])),
    )
    seats = [(one.round, name) for one in tournament.pairings for name in (one.red, one.blue)]
    seats += ((number, name) for number, name in enumerate(swiss.byes, 1) if name)
    names, dealt = {player.name for player in tournament.players}, range(1, len(swiss.byes) + 1)
    fits = all(number in dealt and name in names for number, name in seats)
    if (
        not fits
        or len(set(seats)) < len(seats)
        or not swiss.terms.keys() <= {*Terms._fields} - {"start"}
    ):
        raise ValueError
    return tournament._replace(swiss=swiss)


def _as_json(tournament: Tournament) -> str:
    stored = {
        "format": 1,
        "players": [player._asdict() for player in tournament.players],
        "pairings": [pairing._asdict() for pairing in tournament.pairings],
    }
    if tournament.annulled or tournament.replaced:
        replaced = [pairing._asdict() for pairing in tournament.replaced]
        stored |= {"format": 2, "annulled": tournament.annulled, "replaced": replaced}
    if tournament.swiss:
        stored |= {"format": 3, "swiss": tournament.swiss._asdict()}
    return json.dumps(stored, indent=2, ensure_ascii=False) + "\n"
