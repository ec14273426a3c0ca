"""Rates the players of an archive, month by month, in each of the two games apart."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import groupby
from typing import Final, NamedTuple

from corr.errors import Warn
from corr.model.identity import name_key
from corr.render import csv_output
from corr.render.terminal import align_columns, printable, wrap
from corr.stats import glicko
from corr.stats.glicko import GlickoRating, OpponentScore
from corr.stats.results import POINTS, GameResult, preferred_spellings, require_names
from corr.verify.document import Verdict
from corr_pgx.model import Termination


class MonthlyRating(NamedTuple):
    """A player's strength at the end of a month."""

    month: int
    """Counted from January of the year 0."""
    strength: GlickoRating


class RatingHistory(NamedTuple):
    game: str
    player: str
    played: int
    marks: list[MonthlyRating]
    """For each month with a game of theirs, and for the newest month with anybody's."""

    @property
    def strength(self) -> GlickoRating:
        return self.marks[-1].strength


def find_end_month(verdict: Verdict) -> int | None:
    """The month in which a game ended, if the record tells."""
    days = require_names(verdict.require_document()).last_date_range
    if days is None or _month(days[0]) != _month(days[1]):
        return None
    return _month(days[0])


def month_name(month: int) -> str:
    return f"{month // 12:04}-{month % 12 + 1:02}"


def compute_ratings(
    counted: Iterable[tuple[GameResult, int | None]], warn: Warn
) -> list[RatingHistory]:
    """By game, and in each the strongest first."""
    months = defaultdict[str, dict[int, list[GameResult]]](dict)
    for result, month in counted:
        if not is_contested(result.result, result.termination):
            continue
        if month is None:
            warn(f"warning: {result.location} is left out: no stamp or Date gives its month.")
        else:
            months[result.game].setdefault(month, []).append(result)
    found = (career for game, periods in months.items() for career in _careers(game, periods))
    return sorted(found, key=lambda one: (one.game, -one.strength.rating, name_key(one.player)))


def is_contested(result: str, termination: Termination | None) -> bool:
    """Whether an outcome says anything of how well the two played."""
    return result in POINTS and result != "0-0" and termination is not Termination.FORFEIT


def _careers(game: str, periods: Mapping[int, Sequence[GameResult]]) -> Iterator[RatingHistory]:
    marks, played = defaultdict[str, list[MonthlyRating]](list), Counter[str]()

    def after(player: str, month: int) -> GlickoRating:
        if not marks[player]:
            return GlickoRating()
        return glicko.apply_inactivity(marks[player][-1].strength, month - marks[player][-1].month)

    for month in sorted(periods):
        outcomes = defaultdict[str, list[OpponentScore]](list)
        for result in periods[month]:
            red, blue = name_key(result.red), name_key(result.blue)
            outcomes[red].append((after(blue, month - 1), POINTS[result.result][0]))
            outcomes[blue].append((after(red, month - 1), POINTS[result.result][1]))
        for player, theirs in outcomes.items():
            marks[player].append(
                MonthlyRating(month, glicko.update_rating(after(player, month - 1), theirs))
            )
            played[player] += len(theirs)
    names, newest = (
        preferred_spellings([one for period in periods.values() for one in period]),
        max(periods),
    )
    for player, theirs_so_far in marks.items():
        idle = [MonthlyRating(newest, after(player, newest))] * (theirs_so_far[-1].month < newest)
        yield RatingHistory(game, names[player], played[player], theirs_so_far + idle)


def _month(day: date) -> int:
    return day.year * 12 + day.month - 1


_FIELDS: Final = ("game", "player", "rating", "deviation", "played")
_LEGEND: Final = (
    "Glicko-2, by the month. A player's strength is very likely within two deviations of the "
    "rating. The deviation falls with games, and grows in months without any."
)
_GRID_STEP: Final = 100


class PlotScale(NamedTuple):
    """What the plots of one game share, so that they can be compared."""

    first: int
    last: int
    low: int
    high: int

    def point(self, month: int, rating: float) -> tuple[float, float]:
        """In hundredths of the plot, from its top left."""
        across = (month - self.first) / (self.last - self.first) if self.last > self.first else 0.5
        return round(100 * across, 2), round(100 * (self.high - rating) / (self.high - self.low), 2)


def format_ratings(careers: Sequence[RatingHistory], form: str) -> Iterator[str]:
    if form == "json":
        return (
            json.dumps(dict(zip(_FIELDS, rating_row(one), strict=True))) + "\n" for one in careers
        )
    if form == "csv":
        return iter(
            [csv_output.csv_header(_FIELDS), *map(csv_output.csv_row, map(rating_row, careers))]
        )
    lists = [list(theirs) for _, theirs in groupby(careers, key=lambda career: career.game)]
    if form == "text":
        lines = [*(line for one in lists for line in _as_text(one)), *wrap(_LEGEND)]
        return (f"{line}\n" for line in lines)
    from corr.render.web import load_template

    return load_template("ratings.html").generate(
        lists=[(_title(one), _scale(one), one) for one in lists],
        legend=_LEGEND,
        month_name=month_name,
        printable=printable,
    )


def rating_row(career: RatingHistory) -> tuple[str, str, float, float, int]:
    rating, deviation, _ = career.strength
    return career.game, career.player, round(rating, 2), round(deviation, 2), career.played


def _title(careers: Sequence[RatingHistory]) -> str:
    return f"{careers[0].game}, after {month_name(careers[0].marks[-1].month)}"


def _as_text(careers: Sequence[RatingHistory]) -> list[str]:
    rows = [
        (str(n), printable(one.player), *(f"{x:.0f}" for x in one.strength[:2]), str(one.played))
        for n, one in enumerate(careers, 1)
    ]
    grid = align_columns(
        [("No", "Player", "Rating", "Deviation", "Played"), *rows], right=(0, 2, 3, 4)
    )
    return [_title(careers), "", *grid, ""]


def _scale(careers: Sequence[RatingHistory]) -> PlotScale:
    marks: list[MonthlyRating] = [mark for career in careers for mark in career.marks]
    low = min(mark.strength.rating - mark.strength.deviation for mark in marks)
    high = max(mark.strength.rating + mark.strength.deviation for mark in marks)
    return PlotScale(
        min(mark.month for mark in marks),
        max(mark.month for mark in marks),
        math.floor(low / _GRID_STEP) * _GRID_STEP,
        math.ceil(high / _GRID_STEP) * _GRID_STEP,
    )
