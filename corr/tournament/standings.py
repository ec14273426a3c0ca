"""Each player's games, and a card of them round by round."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, groupby
from typing import Final, NamedTuple, TypeVar

from corr.errors import CorrError, OnError, Warn
from corr.model.identity import name_key
from corr.stats.results import POINTS, GameResult, preferred_spellings, require_names
from corr.storage.filters import FilterResult, GameFilter, selected_values
from corr.storage.paths import TOURNAMENT_FILE
from corr.tournament.model import Swiss, Tournament, is_tournament_folder, load_tournament
from corr.verify.document import Verdict
from corr_pgx.model import Side, Termination


class CardEntry(NamedTuple):
    """One game from one player's side. `points` is None while it is in play."""

    opponent: str
    points: float | None
    side: Side | None = None
    termination: Termination | None = None
    game: int = 0
    """Its place among the results, from 1; or 0 if it has no record that counts."""

    @property
    def is_played(self) -> bool:
        return bool(self.opponent) and self.termination is not Termination.FORFEIT


BYE: Final = CardEntry("", 1.0)
ABSENT: Final = CardEntry("", 0.0)

ScoreCards = dict[str, list[CardEntry]]
"""By name, in the order of the players' numbers."""


def total_points(card: Sequence[CardEntry]) -> float:
    return sum((meeting.points or 0.0 for meeting in card), 0.0)


def build_cards(results: Sequence[GameResult]) -> ScoreCards:
    """Only the games, in the order of the results."""
    names, found = preferred_spellings(results), defaultdict[str, list[CardEntry]](list)
    for number, result in enumerate(results, 1):
        red, blue = names[name_key(result.red)], names[name_key(result.blue)]
        for name, meeting in _both_sides(red, blue, result, number):
            found[name].append(meeting)
    return dict(found)


def build_swiss_cards(
    tournament: Tournament, swiss: Swiss, results: Sequence[GameResult]
) -> ScoreCards:
    by_id = {result.id: (result, number) for number, result in enumerate(results, 1)}
    rounds = len(swiss.byes)
    cards = {player.name: [ABSENT] * rounds for player in tournament.players}
    for pairing in tournament.pairings:
        result, number = by_id.get(pairing.id, (None, 0))
        for name, meeting in _both_sides(pairing.red, pairing.blue, result, number):
            cards[name][pairing.round - 1] = meeting
    for index, name in enumerate(swiss.byes):
        if name:
            cards[name][index] = BYE
    return cards


def build_cards_by_round(results: Sequence[GameResult]) -> tuple[ScoreCards, int]:
    """With how many games got the first free round, as their Round was missing or taken."""
    names, seats = preferred_spellings(results), defaultdict[str, dict[int, CardEntry]](dict)
    stated = [_stated_round(result, max(len(results), 99)) for result in results]
    moved = 0
    for place in sorted(range(len(results)), key=lambda place: not stated[place]):
        result, number = results[place], stated[place]
        red, blue = names[name_key(result.red)], names[name_key(result.blue)]
        if not number or number in seats[red] or number in seats[blue]:
            number = next(n for n in count(1) if n not in seats[red] and n not in seats[blue])
            moved += 1
        for name, meeting in _both_sides(red, blue, result, place + 1):
            seats[name][number] = meeting
    rounds = range(1, max(map(max, seats.values())) + 1)
    return {name: [seats[name].get(n, ABSENT) for n in rounds] for name in seats}, moved


def _stated_round(result: GameResult, most: int) -> int:
    """In "3.1", the 1 is a board."""
    typed = result.round.partition(".")[0]
    return int(typed) if typed.isdecimal() and len(typed) < 9 and int(typed) <= most else 0


def _both_sides(
    red: str, blue: str, result: GameResult | None, number: int
) -> Iterator[tuple[str, CardEntry]]:
    red_points, blue_points = POINTS.get(result.result if result else "*", (None, None))
    termination = result.termination if result else None
    yield red, CardEntry(blue, red_points, "red", termination, number)
    yield blue, CardEntry(red, blue_points, "blue", termination, number)


T = TypeVar("T")


class PlayerStanding(NamedTuple):
    rank: int
    player: str
    played: int
    points: float
    wins: int
    sonneborn_berger: float
    meetings: list[CardEntry]
    buchholz: float | None = None
    buchholz_cut_1: float | None = None


class TableGames(NamedTuple):
    """What one table is made of."""

    results: list[GameResult]
    notes: list[str]
    """What must be said under the table."""
    tournament: Tournament | None
    """The one that dealt them all, unless they are only a choice of its games."""

    @property
    def swiss_cards(self) -> ScoreCards | None:
        if not (self.tournament and self.tournament.swiss):
            return None
        return build_swiss_cards(self.tournament, self.tournament.swiss, self.results)

    def standings(self) -> list[PlayerStanding]:
        if swiss := self.swiss_cards:
            return rank_swiss(swiss)
        return rank_round_robin(build_cards(self.results))


def select_for_table(selection: GameFilter, verdict: Verdict) -> FilterResult[bool]:
    return selection.apply(require_names(verdict.require_document()), lambda: True)


def collect_table_games(
    counted: Iterable[tuple[GameResult, FilterResult[bool]]],
    paths: Sequence[str],
    selection: GameFilter,
    on_error: OnError,
    warn: Warn,
) -> TableGames:
    """Filters come last: an old copy of a finished game must not count as a game in play."""
    entries = _Entries(paths, on_error, warn)
    entered = entries.dealt_only(counted)
    picks = (FilterResult(result if pick.value else None, *pick[1:]) for result, pick in entered)
    results = list(selected_values(picks, selection, warn))
    tournament = entries.dealer_of(results) if len(results) == len(entered) else None
    if results and not tournament and any(one.swiss for one in entries.tournaments()):
        warn("warning: this is not one whole Swiss, so it has no byes and no Buchholz.")
    return TableGames(results, entries.notes(), tournament)


class _Entries:
    """`paths` are what the table was asked of. No folder above them is looked at."""

    def __init__(self, paths: Sequence[str], on_error: OnError, warn: Warn) -> None:
        self._tops = {os.path.abspath(path) for path in paths}
        self._on_error, self._warn = on_error, warn
        self._by_folder: dict[str, Tournament | None] = {}

    def dealt_only(self, found: Iterable[tuple[GameResult, T]]) -> list[tuple[GameResult, T]]:
        placed = [(result, share, self._tournament_of(result.file)) for result, share in found]
        void = {
            pairing.id
            for tournament in self.tournaments()
            for pairing in (
                *tournament.replaced,
                *filter(tournament.is_annulled, tournament.pairings),
            )
        }
        dealt = {
            key: one for each in self.tournaments() for key, one in each.pairings_by_id().items()
        }
        entered = []
        for result, share, tournament in placed:
            try:
                if result.id in void:
                    continue
                if result.id in dealt:
                    if (game := result.load_document().game).identity.id:
                        dealt[result.id].require_same_terms(game, result.file)
                elif tournament:
                    self._warn(
                        f"warning: {result.location} is left out: {result.red} v "
                        f"{result.blue} is not a game that {TOURNAMENT_FILE} dealt."
                    )
                    continue
                entered.append((result, share))
            except CorrError as error:
                self._on_error(error)
        self._warn_of_missing({result.id for result, *_ in placed} | void)
        return entered

    def dealer_of(self, results: Sequence[GameResult]) -> Tournament | None:
        """Files that are named one by one must be all that it dealt."""
        ids, by_folder = {result.id for result in results}, all(map(os.path.isdir, self._tops))
        for tournament in self.tournaments():
            if ids == (dealt := tournament.pairings_by_id().keys()) or (by_folder and ids < dealt):
                return tournament
        return None

    def notes(self) -> list[str]:
        names = (name for tournament in self.tournaments() for name in tournament.annulled)
        return [f"{name} has withdrawn, and those games are annulled." for name in names]

    def tournaments(self) -> Iterator[Tournament]:
        return filter(None, self._by_folder.values())

    def _warn_of_missing(self, present: set[str]) -> None:
        for directory, tournament in self._by_folder.items():
            for pairing in tournament.pairings if tournament and directory in self._tops else ():
                if pairing.id not in present:
                    self._warn(f"warning: {pairing} has no record that counts.")

    def _tournament_of(self, file: str) -> Tournament | None:
        path = os.path.abspath(file)
        is_named, is_stored = path in self._tops, os.path.exists(path)
        while is_stored and path != (path := os.path.dirname(path)):
            if (tournament := self._in(path)) or is_named or path in self._tops:
                return tournament
        return None

    def _in(self, directory: str) -> Tournament | None:
        if directory not in self._by_folder:
            self._by_folder[directory] = None
            try:
                if is_tournament_folder(directory):
                    self._by_folder[directory] = load_tournament(directory)
            except CorrError as error:
                self._on_error(error)
        return self._by_folder[directory]


def find_mixed_tags(results: Sequence[GameResult]) -> Iterator[tuple[str, str]]:
    """What a table adds up that may not belong together, and the tag that would part it."""
    if len(games := sorted({result.game for result in results})) > 1:
        yield f"both games, {' and '.join(games)}", "game"
    events = {name_key(result.event): result.event or "(none)" for result in results}
    if len(events) > 1:
        names = sorted(events.values())
        yield f"{len(names)} events: {', '.join(names[:5])}{', ...' * (len(names) > 5)}", "event"


def rank_round_robin(meetings: ScoreCards) -> list[PlayerStanding]:
    """Best first: by points, wins, Sonneborn-Berger, and then the games among those still tied."""
    scores = {player: total_points(games) for player, games in meetings.items()}
    rows = {
        player: _unranked(player, games, [scores[game.opponent] for game in games])
        for player, games in meetings.items()
    }

    def totals(row: PlayerStanding) -> tuple[float, ...]:
        return row.points, row.wins, row.sonneborn_berger

    def merit(row: PlayerStanding) -> tuple[float, ...]:
        among_tied = [game for game in row.meetings if totals(rows[game.opponent]) == totals(row)]
        return *totals(row), total_points(among_tied)

    return _ranked(rows.values(), merit)


def rank_swiss(cards: ScoreCards) -> list[PlayerStanding]:
    """By points, Buchholz Cut-1, Buchholz and Sonneborn-Berger.

    Unplayed rounds count as in article 16 of FIDE's tie-break rules of March 2026.
    """
    adjusted, rows = {player: _adjusted(card) for player, card in cards.items()}, []
    for player, card in cards.items():
        # An unplayed round is against a dummy, with the player's own score up to a limit.
        limits = [adjusted[one.opponent] if one.opponent else len(card) / 2 for one in card]
        met = [
            limit if one.is_played else min(limit, total_points(card))
            for one, limit in zip(card, limits, strict=True)
        ]
        given_up = [score for one, score in zip(card, met, strict=True) if _is_given_up(one)]
        cut = sum(met) - min(given_up or met)
        rows.append(_unranked(player, card, met)._replace(buchholz=sum(met), buchholz_cut_1=cut))
    return _ranked(
        rows,
        lambda row: (row.points, row.buchholz_cut_1 or 0, row.buchholz or 0, row.sonneborn_berger),
    )


def _is_given_up(meeting: CardEntry) -> bool:
    """FIDE's "voluntary unplayed round": an absence, or a loss by forfeit."""
    return not meeting.is_played and meeting.points != 1


def _adjusted(card: list[CardEntry]) -> float:
    """A score as it counts for opponents: each absence with no return after it is a draw."""
    last = max((n for n, one in enumerate(card, 1) if not _is_given_up(one)), default=0)
    return total_points(card) + sum(not one.opponent for one in card[last:]) / 2


def _unranked(player: str, card: list[CardEntry], opponents_scores: list[float]) -> PlayerStanding:
    games = [one for one in card if one.opponent and one.points is not None]
    scored = zip(card, opponents_scores, strict=True)
    sonneborn_berger = sum((one.points or 0.0) * score for one, score in scored)
    wins = sum(game.points == 1 for game in games)
    return PlayerStanding(0, player, len(games), total_points(card), wins, sonneborn_berger, card)


def _ranked(
    rows: Iterable[PlayerStanding], merit: Callable[[PlayerStanding], tuple[float, ...]]
) -> list[PlayerStanding]:
    table: list[PlayerStanding] = []
    by_name = sorted(rows, key=lambda row: name_key(row.player))
    for _, level in groupby(sorted(by_name, key=merit, reverse=True), key=merit):
        rank = len(table) + 1
        table += (row._replace(rank=rank) for row in level)
    return table
