"""The library: read games, play, write, rank and rate. `corr` exports exactly this."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Literal, NoReturn, TypeVar

from corr.edit import turns
from corr.edit.actor import Actor, make_comments, next_timestamp
from corr.edit.new_game import Terms, new_game
from corr.edit.rewrite import rewrite_document
from corr.errors import CorrError, OnError, RefusedError
from corr.exchange.reconcile import reconcile
from corr.model import clocks, fingerprints
from corr.model.comments import own_comment_text
from corr.model.players import parse_player
from corr.render.text import format_game
from corr.stats import results
from corr.stats.ratings import compute_ratings, find_end_month, rating_row
from corr.storage.filters import GameFilter
from corr.storage.read import load_game, read_sources
from corr.storage.scan import map_verdicts
from corr.storage.spool import Spool, open_spool
from corr.storage.write import create_file, open_for_edit, write_file
from corr.tournament.standings import collect_table_games, select_for_table
from corr.verify.checks import verify
from corr.verify.document import Document, Verdict
from corr_pgx.dates import to_utc_minute
from corr_pgx.source import Problem, Source
from corr_pgx.splitter import split_bytes

T = TypeVar("T")


@dataclass(frozen=True)
class Turn:
    """One turn of the main line. A pass has no actions."""

    number: int
    side: Literal["red", "blue"]
    actions: tuple[str, ...]
    comment: str
    at: datetime | None
    position: str


@dataclass(frozen=True)
class Standing:
    """A row of `corr standings`. Only a Swiss has the last two."""

    rank: int
    player: str
    played: int
    points: float
    wins: int
    sonneborn_berger: float
    buchholz: float | None
    buchholz_cut_1: float | None


@dataclass(frozen=True)
class Rating:
    """A row of `corr ratings`."""

    game: str
    player: str
    rating: float
    deviation: float
    played: int


class Game:
    """A verified game. It never changes: playing gives a new one."""

    def __init__(self, document: Document) -> None:
        """Not for direct use: see `new`, `read` and `loads`."""
        self._document, self._game = document, document.game

    @property
    def tags(self) -> Mapping[str, str]:
        return MappingProxyType(dict(self._game.to_record().tags))

    @property
    def turns(self) -> tuple[Turn, ...]:
        return tuple(
            Turn(
                t.number,
                t.side,
                tuple(map(str, t.actions)),
                own_comment_text(t.comments, t.side),
                t.at,
                str(after.diagram()),
            )
            for t, after in zip(self._game.turns, self._game.positions[1:], strict=True)
        )

    @property
    def position(self) -> str:
        return str(self._game.position.diagram())

    @property
    def to_move(self) -> Literal["red", "blue"] | None:
        """None once the game is over."""
        return None if self._game.is_over else self._game.position.side

    @property
    def result(self) -> str:
        return self._game.result

    @property
    def termination(self) -> str | None:
        termination = self._game.termination
        return termination.value if termination else None

    @property
    def fingerprint(self) -> str:
        return fingerprints.fingerprint(self._game)

    def legal_actions(self, after: str = "") -> list[str]:
        """The actions open to the side on turn, or those that can follow `after` in its turn."""
        return list(map(str, turns.legal_actions(self._game, after)))

    def play(
        self,
        turn: str,
        *,
        comment: str = "",
        offer_draw: bool = False,
        at: datetime | None = None,
        key: str | os.PathLike[str] | None = None,
    ) -> Game:
        """The game with one more whole turn. `key` signs it, if the game has keys."""
        actor = Actor(_now(at), key=Path(key) if key else None)
        played = turns.play_move(self._game, turn, actor, make_comments(comment), offer=offer_draw)
        return Game(rewrite_document(self._document, played, actor.at))

    def undo(self) -> Game:
        """The game without its last turn or ending."""
        actor = Actor(next_timestamp(self._game, clocks.current_time()))
        return Game(
            rewrite_document(self._document, turns.undo_last_move(self._game, actor), actor.at)
        )

    def __str__(self) -> str:
        return "\n".join(format_game(self._game, clocks.current_time()))

    def __repr__(self) -> str:
        return f"<corr.Game {self._game.rules.name} {self.position!r} {self.result}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self._game == other._game

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def _repr_svg_(self) -> str:
        from corr.render import web

        return web.draw_svg(self._game)


_Stored = str | os.PathLike[str] | Game


def new(
    game: str,
    *,
    red: str = "",
    blue: str = "",
    event: str | None = None,
    setup: str | None = None,
    monument: str | None = None,
    rogue: str | None = None,
    time_control: str | None = None,
    at: datetime | None = None,
) -> Game:
    """A game of "phalanx" or "egalicon". A player is a name, or "Name <address>"."""
    terms = Terms(
        game, event, setup=setup, monument=monument, rogue=rogue, time_control=time_control
    )
    return Game(new_game(terms, parse_player(red), parse_player(blue), _now(at)))


def read(path: str | os.PathLike[str], *, at: datetime | None = None) -> Game:
    """A file's only game. Raises `InvalidError` unless it passes every check of `corr validate`."""
    return Game(load_game(path, _now(at), newest_only=False).require_document())


def read_all(
    path: str | os.PathLike[str], *, at: datetime | None = None, on_error: OnError | None = None
) -> Iterator[Game]:
    """A file's games, streamed. An invalid one raises `InvalidError`, or gives it to `on_error`."""
    return _valid(read_sources(path), _now(at), on_error or _raise)


def _valid(sources: Iterable[Source], now: datetime, on_error: OnError) -> Iterator[Game]:
    for source in sources:
        try:
            document = verify(source, now).require_document()
        except CorrError as error:
            on_error(error)
        else:
            yield Game(document)


def validate(path: str | os.PathLike[str], *, at: datetime | None = None) -> list[Problem]:
    """Every error and warning in a file's games."""
    now = _now(at)
    found = [verify(source, now).problems for source in read_sources(path)]
    if not found:
        raise RefusedError(f"{path} holds no game")
    return [problem for problems in found for problem in problems]


def loads(text: str, *, at: datetime | None = None) -> Game:
    """The one game in a text."""
    sources = list(split_bytes(text.encode(errors="surrogatepass"), "<text>"))
    games = [verify(source, _now(at)).require_document() for source in sources]
    if len(games) != 1:
        raise RefusedError(f"the text holds {len(games)} games, and one is expected")
    return Game(games[0])


def dumps(game: Game) -> str:
    """A game's text, in the layout that it was read in."""
    return game._document.text


def write(game: Game, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Save a game safely. Without `overwrite`, an existing file must be an earlier state of it."""
    ours = game._game
    data = game._document.source.to_utf8()
    if overwrite:
        write_file(path, [data])
    elif not os.path.lexists(path):
        create_file(path, data)
    else:
        with open_for_edit(path, next_timestamp(ours, clocks.current_time())) as (stored, save):
            if reconcile(ours, stored.game, None).game != ours or stored.game.tags != ours.tags:
                raise RefusedError(
                    f"{path} has changed in a way that this game lacks, so it was not replaced"
                )
            save(game._document)


def standings(
    games: _Stored | Iterable[_Stored],
    *,
    at: datetime | None = None,
    on_error: OnError | None = None,
) -> list[Standing]:
    """The table of some files, folders or games, best first."""
    given, report = _listed(games), on_error or _raise
    files = [one._document.file if isinstance(one, Game) else os.fspath(one) for one in given]
    with open_spool() as shelf:
        once = _once(partial(select_for_table, GameFilter()), given, _now(at), shelf, report)
        league = collect_table_games(once, files, GameFilter(), report, _warn)
    names = [field.name for field in fields(Standing)]
    return [Standing(*(getattr(row, name) for name in names)) for row in league.standings()]


def ratings(
    games: _Stored | Iterable[_Stored],
    *,
    at: datetime | None = None,
    on_error: OnError | None = None,
) -> list[Rating]:
    """The Glicko-2 ratings from some files, folders or games: by game, and the best first."""
    with open_spool() as shelf:
        once = _once(find_end_month, _listed(games), _now(at), shelf, on_error or _raise)
        return [Rating(*rating_row(career)) for career in compute_ratings(once, _warn)]


def _listed(games: _Stored | Iterable[_Stored]) -> list[_Stored]:
    return [games] if isinstance(games, str | os.PathLike | Game) else list(games)


def _once(
    share: Callable[[Verdict], T],
    given: Iterable[_Stored],
    now: datetime,
    shelf: Spool,
    on_error: OnError,
) -> Iterator[tuple[results.GameResult, T]]:
    """In this process: starting others would need the caller's script to be ready for that."""
    stored = (one._document.source if isinstance(one, Game) else one for one in given)
    found = map_verdicts(partial(results.extract_with_result, share), stored, now, on_error, jobs=1)
    return results.deduplicate_games(found, shelf, on_error, _warn)


def _raise(error: CorrError) -> NoReturn:
    raise error


def _warn(line: str) -> None:
    warnings.warn(line.removeprefix("warning: "), stacklevel=1)


def _now(at: datetime | None) -> datetime:
    return to_utc_minute(at) if at else clocks.current_time()
