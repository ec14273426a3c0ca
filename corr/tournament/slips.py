"""Sort records that no pairings vouch for into events, and find the slips in each.

Each check is linear in the number of games.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import combinations, pairwise
from typing import Final

from corr.model.identity import name_key, unaccented_name_key
from corr.stats.copies import BETWEEN_SEASONS
from corr.stats.results import GameResult
from corr.verify.document import Finding
from corr_pgx.source import quoted

_SHORTEST_SEASON: Final = timedelta(days=60)
_LONGEST_ROUND: Final = timedelta(days=300)
_VAGUE_DATE: Final = timedelta(days=31)
# Two games of this many turns do not end alike by chance.
_TELLING_LENGTH: Final = 6
_TYPO_LENGTHS: Final = range(3, 60)
_MOST_CYCLES: Final = 4
# A round robin lacks at most one game in this many. With more gaps it is some other kind of event.
# Where rounds are numbered, that there are enough of them is evidence too.
_GAMES_PER_GAP: Final = 5
_GAMES_PER_GAP_WITH_ROUNDS: Final = 3


# Seasons


@dataclass
class _Season:
    first_day: date
    last_day: date
    results: list[GameResult] = field(default_factory=list)
    last_round: int = 0
    starters: set[str] = field(default_factory=set)
    """Who has played in round 1."""

    def add(self, result: GameResult, round_: int) -> None:
        self.results.append(result)
        self.last_round = max(self.last_round, round_)
        if round_ == 1:
            self.starters.update(result.players)

    def is_over_before(self, result: GameResult, round_: int, day: date) -> bool:
        """Return whether a game follows a long gap, or starts the rounds again."""
        if round_ > self.last_round:
            return False
        if day - self.last_day > BETWEEN_SEASONS:
            return True
        age = day - self.first_day
        if round_ != 1 or age < _SHORTEST_SEASON:
            return False
        return age >= _LONGEST_ROUND or not self.starters.isdisjoint(result.players)


def split_events(results: Iterable[GameResult]) -> Iterator[list[GameResult]]:
    """Yield the games of each season of each Event. A game with no Event is in none."""
    by_name: dict[tuple[str, str], list[GameResult]] = defaultdict(list)
    for result in results:
        if result.event:
            by_name[name_key(result.event), result.game].append(result)
    for games in by_name.values():
        yield from (season.results for season in _split_seasons(games))


def _split_seasons(results: Sequence[GameResult]) -> list[_Season]:
    seasons: list[_Season] = []
    for result in sorted(results, key=_order_exact_dates_first):
        first, last = result.days or (date.min, date.max)
        round_ = result.round_number
        if last - first > _VAGUE_DATE:
            fitting = (
                each for each in seasons if each.first_day <= last and first <= each.last_day
            )
            season = next(fitting, None)
        elif seasons and not seasons[-1].is_over_before(result, round_, first):
            season = seasons[-1]
            season.last_day = max(season.last_day, last)
        else:
            season = None
        if season is None:
            season = _Season(first, last)
            seasons.append(season)
        season.add(result, round_)
    return seasons


def _order_exact_dates_first(result: GameResult) -> tuple[bool, bool, date, int]:
    first, last = result.days or (date.min, date.max)
    return last - first > _VAGUE_DATE, not result.days, first, result.round_number


# Slips


def find_slips(event: Sequence[GameResult]) -> Iterator[Finding]:
    """Yield a warning for each likely slip among the games of one event."""
    yield from _find_games_against_self(event)

    games_of: dict[str, list[GameResult]] = defaultdict(list)
    named = [result for result in event if result.has_names]
    for result in named:
        for player in result.players:
            games_of[player].append(result)

    # A misspelt name is reported once, and hides no other slip.
    meant = {player: player for player in games_of}
    for usual, rare in _find_misspellings(games_of):
        meant[rare] = meant[usual]
        yield _warn_of_spelling(usual, rare, games_of)
    by_pair: dict[frozenset[str], list[GameResult]] = defaultdict(list)
    for result in named:
        red, blue = result.players
        by_pair[frozenset((meant[red], meant[blue]))].append(result)

    for games in by_pair.values():
        if not all(result.id for result in games):
            yield from _find_games_twice(games)
    yield from _find_double_bookings(by_pair)
    if by_pair:
        yield from _check_round_robin(by_pair, {name: games_of[name][0] for name in meant.values()})


def _warn(code: str, one: GameResult, other: GameResult, doubt: str, advice: str) -> Finding:
    message = f"{one.location} and {other.location}: {doubt}. {advice}"
    return Finding("warning", code, message, (one.place, other.place), f"{doubt}.")


def _name_in(result: GameResult, player: str) -> str:
    return result.red if result.players[0] == player else result.blue


def _find_games_against_self(event: Sequence[GameResult]) -> Iterator[Finding]:
    for result in event:
        red, blue = result.players
        if red == blue and red not in ("", "?"):
            message = f"{result.location}: {result.red} has both sides. Correct a name."
            yield Finding("warning", "same-player", message, (result.place,))


def _find_misspellings(games_of: dict[str, list[GameResult]]) -> Iterator[tuple[str, str]]:
    """Yield each two names that may be one player's, the more frequent first."""
    alike: dict[Hashable, list[str]] = defaultdict(list)
    found = set()
    for player in sorted(games_of, key=lambda each: -len(games_of[each])):
        for form in _list_forms(player):
            for usual in alike[form]:
                if player not in found and not _are_two_people(usual, player, games_of):
                    found.add(player)
                    yield usual, player
            alike[form].append(player)


def _list_forms(player: str) -> list[Hashable]:
    """Return what a name shares with its misspellings. Another number is another player."""
    words = re.findall(r"\w+", unaccented_name_key(player))
    letters = "".join(words) or player
    without_umlauts = re.sub("(?<=[aou])e", "", letters)  # Mueller is Müller.
    forms = [letters, " ".join(sorted(words)) or player, without_umlauts]
    if len(letters) in _TYPO_LENGTHS:
        forms += [letters[:index] + letters[index + 1 :] for index in range(len(letters))]
    numbers = tuple(re.findall(r"\d+", letters))
    return [(form, numbers) for form in dict.fromkeys(forms)]


def _are_two_people(one: str, other: str, games_of: dict[str, list[GameResult]]) -> bool:
    """Return whether two names meet, or have different addresses, or play in the same round."""
    if any(one in result.players for result in games_of[other]):
        return True
    if unaccented_name_key(one) == unaccented_name_key(other):
        return False
    ours, theirs = (
        {game.addresses[game.players.index(name)] for game in games_of[name]} - {""}
        for name in (one, other)
    )
    if ours and theirs:
        return ours.isdisjoint(theirs)
    ours, theirs = ({game.main_round for game in games_of[name]} - {""} for name in (one, other))
    return not ours.isdisjoint(theirs)


def _warn_of_spelling(usual: str, rare: str, games_of: dict[str, list[GameResult]]) -> Finding:
    one, other = games_of[usual][0], games_of[rare][0]
    doubt = f"{quoted(_name_in(one, usual))} and {quoted(_name_in(other, rare))} may be one player"
    advice = "If so, correct the name. If not, write both names more fully."
    return _warn("similar-names", one, other, doubt, advice)


def _find_games_twice(games: list[GameResult]) -> Iterator[Finding]:
    """Find the games of one pair that may be in the same round, or have the same moves."""
    earlier: dict[Hashable, GameResult] = {}
    # A game with no round is compared with those of one round that the pair has, if any.
    fallback_round = max(result.main_round for result in games)
    for result in games:
        round_ = result.main_round or fallback_round
        marks: list[Hashable] = [round_] if round_ else []
        if result.turns >= _TELLING_LENGTH:
            marks.append((result.turns, result.last_turn))
        matches = [earlier.setdefault(mark, result) for mark in marks]
        if other := next((each for each in matches if _may_be_one_game(each, result)), None):
            yield _warn_of_game_twice(other, result, "give them two Rounds")


def _warn_of_game_twice(one: GameResult, other: GameResult, remedy: str) -> Finding:
    doubt = f"{one.red} v {one.blue} may be counted twice"
    advice = f"If it is one game, keep the right record. If not, {remedy}."
    return _warn("game-twice", one, other, doubt, advice)


def _may_be_one_game(one: GameResult, other: GameResult) -> bool:
    if one is other or (one.id and other.id):
        return False
    # Rounds 1.1 and 1.2 may be the two games of a match.
    is_match = "." in one.round and "." in other.round and one.round != other.round
    is_same_round = one.main_round == other.main_round and one.round and not is_match
    only_one_has_round = bool(one.round) != bool(other.round)
    return bool(is_same_round) or only_one_has_round or one.has_same_turns(other)


def _find_double_bookings(by_pair: dict[frozenset[str], list[GameResult]]) -> Iterator[Finding]:
    by_seat: dict[tuple[str, str], dict[frozenset[str], GameResult]] = defaultdict(dict)
    for pair, games in by_pair.items():
        for result in games:
            for player in sorted(pair) if result.round else ():
                by_seat[player, result.main_round].setdefault(pair, result)
    for (player, round_), by_opponent in by_seat.items():
        for one, other in pairwise(by_opponent.values()):
            name = _name_in(one if player in one.players else other, player)
            doubt = f"{name} has two games in round {round_}"
            yield _warn("two-games-in-round", one, other, doubt, "Correct a Round, or a name.")


def _check_round_robin(
    by_pair: dict[frozenset[str], list[GameResult]], first_games: dict[str, GameResult]
) -> Iterator[Finding]:
    """Find the games that are missing or extra in a round robin whose last round has begun."""
    size = len(first_games)
    cycles = Counter(map(len, by_pair.values())).most_common(1)[0][0]
    expected = cycles * size * (size - 1) // 2
    missing = expected - sum(min(len(games), cycles) for games in by_pair.values())
    last_round = max(result.round_number for games in by_pair.values() for result in games)
    has_rounds_left = 0 < last_round < cycles * (size - 1 + size % 2)
    games_per_gap = _GAMES_PER_GAP_WITH_ROUNDS if last_round else _GAMES_PER_GAP
    if has_rounds_left or cycles > _MOST_CYCLES or missing * games_per_gap > expected:
        return
    rematches = [games for games in by_pair.values() if len(games) > cycles]
    if len(rematches) < size // 2:  # A whole round of them begins another cycle.
        for games in rematches:
            if not all(result.id for result in games) and not any(_find_games_twice(games)):
                yield _warn_of_game_twice(games[0], games[-1], "give the extra game another Event")
    for pair in combinations(first_games, 2):
        if len(by_pair.get(frozenset(pair), ())) < cycles:
            one, other = (first_games[player] for player in pair)
            names = f"{_name_in(one, pair[0])} and {_name_in(other, pair[1])}"
            doubt = f"A game between {names} is missing from this round robin."
            message = (
                f"the round robin of {one.location} and {other.location} lacks a game between "
                f"{names}. Add or correct its record. If it was not played, it is a forfeit."
            )
            yield Finding("warning", "round-robin-gap", message, (one.place, other.place), doubt)
