"""Summarise a game as the result that a table needs."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Final

from corr.errors import RefusedError
from corr.exchange.reconcile import count_common_turns
from corr.model.fingerprints import fingerprint
from corr.model.game import NO_VALUE, Game
from corr.model.identity import Identity, name_key
from corr.model.players import address_key
from corr.stats.aliases import NO_ALIASES, Aliases
from corr.storage.archive import Spool, Spooled
from corr.verify.document import Document, Place, Verdict
from corr.verify.replay import replay
from corr_pgx.dates import possible_date_range
from corr_pgx.model import BOTH_LOSE, IN_PLAY, WINNER, Termination
from corr_pgx.source import Source

POINTS: Final = {"1-0": (1.0, 0.0), "0-1": (0.0, 1.0), "1/2-1/2": (0.5, 0.5), "0-0": (0.0, 0.0)}
"""Red's and Blue's points for each result of a finished game."""

_MOST_ROUND_DIGITS: Final = 4
_NO_TEXT: Final = Source("")


@dataclass(slots=True, eq=False)
class GameResult:
    """The facts that a table needs about one record of a verified game."""

    file: str
    index_in_file: int
    id: str
    game: str
    event: str
    round: str
    red: str
    blue: str
    players: tuple[str, str]
    """The `name_key` of Red and of Blue."""
    addresses: tuple[str, str]
    """The `address_key` of Red and of Blue, each empty if the record does not tell it."""
    days: tuple[date, date] | None
    """The first and last day that its Date tag could mean."""
    result: str
    termination: Termination | None
    is_contested: bool
    turns: int
    last_turn: tuple[object, ...]
    """Its number, side and actions, or nothing."""
    identity: Identity
    fingerprint: str
    """Empty if the game has two names. Without them, only its moves can tell it from another."""
    source: Source | Spooled[Source] = _NO_TEXT
    """The record's text, which only `read_results` adds."""
    aliases: Aliases = NO_ALIASES
    """The aliases that the names have been through."""

    @property
    def key(self) -> tuple[str, ...]:
        """What identifies the game when a copy has no Id."""
        tags = (self.game, name_key(self.event), self.round, *self.players)
        return (*tags, self.fingerprint) if self.fingerprint else tags

    @property
    def main_round(self) -> str:
        """The round without its board: 3.2 is in round 3."""
        return self.round.partition(".")[0]

    @property
    def round_number(self) -> int:
        """0 if the round is missing, or not a number."""
        digits = self.main_round
        return int(digits) if digits.isdecimal() and len(digits) <= _MOST_ROUND_DIGITS else 0

    @property
    def location(self) -> str:
        return describe_location(self.file, self.index_in_file)

    @property
    def place(self) -> Place:
        return Place(self.file, self.index_in_file, name_key(self.event), self.days)

    @property
    def has_names(self) -> bool:
        return _are_two_names(*self.players)

    def has_same_turns(self, other: "GameResult") -> bool:
        """Return whether two records have the same turns, and at least one."""
        if not self.turns or (self.turns, self.last_turn) != (other.turns, other.last_turn):
            return False
        games = (self.load_document().game, other.load_document().game)
        return count_common_turns(*games) == self.turns

    def spool_source(self, spool: Spool) -> None:
        """Move the record's text out of memory. It can be loaded while the spool is open."""
        self.source = spool.add(self.load_source())

    def load_source(self) -> Source:
        return self.source if isinstance(self.source, Source) else self.source.load()

    def load_document(self) -> Document:
        return replay(self.load_source()).require_document()

    def load_renamed_game(self) -> Game:
        """Replay the game, and give its players the names that they have in a table."""
        return self.aliases.rename_players(self.load_document().game)


def summarise_game(document: Document) -> GameResult:
    game, source = document.game, document.source
    identity, tags = game.identity, game.tags
    # A player's copy of a refereed game has the referee's address for the opponent.
    referee = address_key(tags.get("Referee", ""))
    red_address = address_key(tags.get("RedEmail", ""))
    blue_address = address_key(tags.get("BlueEmail", ""))
    last = game.turns[-1] if game.turns else None
    return GameResult(
        file=source.file,
        index_in_file=source.index,
        id=identity.id,
        game=identity.game,
        # Names repeat throughout an archive, so one string serves for all that are equal.
        event=sys.intern(_read_optional_tag(game, "Event")),
        round=name_key(_read_optional_tag(game, "Round")).lstrip("0"),
        red=sys.intern(tags.get("Red", "")),
        blue=sys.intern(tags.get("Blue", "")),
        players=(identity.red, identity.blue),
        addresses=(
            "" if red_address == referee else red_address,
            "" if blue_address == referee else blue_address,
        ),
        days=possible_date_range(tags.get("Date", "")),
        result=game.result,
        termination=game.termination,
        is_contested=is_contested(game),
        turns=len(game.turns),
        last_turn=(last.number, last.side, last.actions) if last else (),
        identity=identity,
        fingerprint="" if has_names(game) else fingerprint(game),
    )


def _read_optional_tag(game: Game, name: str) -> str:
    value = game.tags.get(name, "")
    return "" if value in NO_VALUE else value


def require_names(verdict: Verdict, aliases: Aliases) -> Game:
    """Return a game with its players renamed. Raise `RefusedError` unless it has two names."""
    game = aliases.apply(verdict).require_game()
    if not has_names(game):
        raise RefusedError(
            f"{describe_location(verdict.source.file, verdict.source.index)} is left out: "
            "it needs two different names, in its Red and Blue tags"
        )
    return game


def has_names(game: Game) -> bool:
    return _are_two_names(game.identity.red, game.identity.blue)


def _are_two_names(red: str, blue: str) -> bool:
    return red != blue and red not in ("", "?") and blue not in ("", "?")


def is_contested(game: Game) -> bool:
    """Return whether an outcome says anything about how well the two players played."""
    if game.termination is Termination.TIME:
        return any(turn.side != WINNER.get(game.result) for turn in game.turns)
    return game.result not in (IN_PLAY, BOTH_LOSE) and game.termination is not Termination.FORFEIT


def describe_location(file: str, index: int) -> str:
    return file if index == 1 else f"{file} (game {index})"


def preferred_spellings(results: Iterable[GameResult]) -> dict[str, str]:
    """Choose one spelling of each player's name, keyed by `name_key`.

    A spelling from a game that corr created is best. After that, usual capitalisation wins.
    """
    candidates = {
        (not result.id, name.isupper(), not name.istitle(), name)
        for result in results
        for name in (result.red, result.blue)
    }
    # The best spelling sorts last, so it overwrites the others.
    return {name_key(name): name for *_, name in sorted(candidates, reverse=True)}


def find_shared_addresses(results: Sequence[GameResult]) -> Iterator[tuple[str, list[str]]]:
    """Yield each address that is used under several names, with those names."""
    spellings = preferred_spellings(results)
    by_address: dict[str, set[str]] = defaultdict(set)
    for result in results:
        for player, address in zip(result.players, result.addresses, strict=True):
            by_address[address].add(spellings[player])
    for address, names in by_address.items():
        if address and len(names) > 1:
            yield address, sorted(names)
