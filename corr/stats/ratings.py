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
from corr.render.terminal import columns, printable, wrap
from corr.stats import glicko
from corr.stats.glicko import Outcome, Strength
from corr.stats.results import POINTS, Result, require_names, spellings
from corr.verify.document import Verdict
from corr_pgx.model import Termination


class Mark(NamedTuple):
    """A player's strength at the end of a month."""

    month: int
    """Counted from January of the year 0."""
    strength: Strength


class Career(NamedTuple):
    game: str
    player: str
    played: int
    marks: list[Mark]
    """For each month with a game of theirs, and for the newest month with anybody's."""

    @property
    def strength(self) -> Strength:
        return self.marks[-1].strength


def month_of(verdict: Verdict) -> int | None:
    """The month in which a game ended, if the record tells."""
    days = require_names(verdict.require_document()).last_days
    if days is None or _month(days[0]) != _month(days[1]):
        return None
    return _month(days[0])


def month_name(month: int) -> str:
    return f"{month // 12:04}-{month % 12 + 1:02}"


def careers(counted: Iterable[tuple[Result, int | None]], warn: Warn) -> list[Career]:
    """By game, and in each the strongest first."""
    months = defaultdict[str, dict[int, list[Result]]](dict)
    for result, month in counted:
        if not is_contested(result.result, result.termination):
            continue
        if month is None:
            warn(f"warning: {result.place} is left out: no stamp or Date gives its month.")
        else:
            months[result.game].setdefault(month, []).append(result)
    found = (career for game, periods in months.items() for career in _careers(game, periods))
    return sorted(found, key=lambda one: (one.game, -one.strength.rating, name_key(one.player)))


def is_contested(result: str, termination: Termination | None) -> bool:
    """Whether an outcome says anything of how well the two played."""
    return result in POINTS and result != "0-0" and termination is not Termination.FORFEIT


def _careers(game: str, periods: Mapping[int, Sequence[Result]]) -> Iterator[Career]:
    marks, played = defaultdict[str, list[Mark]](list), Counter[str]()

    def after(player: str, month: int) -> Strength:
        if not marks[player]:
            return Strength()
        return glicko.rested(marks[player][-1].strength, month - marks[player][-1].month)

    for month in sorted(periods):
        outcomes = defaultdict[str, list[Outcome]](list)
        for result in periods[month]:
            red, blue = name_key(result.red), name_key(result.blue)
            outcomes[red].append((after(blue, month - 1), POINTS[result.result][0]))
            outcomes[blue].append((after(red, month - 1), POINTS[result.result][1]))
        for player, theirs in outcomes.items():
            marks[player].append(Mark(month, glicko.rated(after(player, month - 1), theirs)))
            played[player] += len(theirs)
    names, newest = spellings([one for period in periods.values() for one in period]), max(periods)
    for player, theirs_so_far in marks.items():
        idle = [Mark(newest, after(player, newest))] * (theirs_so_far[-1].month < newest)
        yield Career(game, names[player], played[player], theirs_so_far + idle)


def _month(day: date) -> int:
    return day.year * 12 + day.month - 1


_FIELDS: Final = ("game", "player", "rating", "deviation", "played")
_LEGEND: Final = (
    "Glicko-2, by the month. A player's strength is very likely within two deviations of the "
    "rating. The deviation falls with games, and grows in months without any."
)
_GRID_STEP: Final = 100


class Scale(NamedTuple):
    """What the plots of one game share, so that they can be compared."""

    first: int
    last: int
    low: int
    high: int

    def point(self, month: int, rating: float) -> tuple[float, float]:
        """In hundredths of the plot, from its top left."""
        across = (month - self.first) / (self.last - self.first) if self.last > self.first else 0.5
        return round(100 * across, 2), round(100 * (self.high - rating) / (self.high - self.low), 2)


def document(careers: Sequence[Career], form: str) -> Iterator[str]:
    if form == "json":
        return (json.dumps(dict(zip(_FIELDS, facts(one), strict=True))) + "\n" for one in careers)
    if form == "csv":
        return iter([csv_output.headings(_FIELDS), *map(csv_output.row, map(facts, careers))])
    lists = [list(theirs) for _, theirs in groupby(careers, key=lambda career: career.game)]
    if form == "text":
        lines = [*(line for one in lists for line in _as_text(one)), *wrap(_LEGEND)]
        return (f"{line}\n" for line in lines)
    from corr.render.web import template

    return template("ratings.html").generate(
        lists=[(_title(one), _scale(one), one) for one in lists],
        legend=_LEGEND,
        month_name=month_name,
        printable=printable,
    )


def facts(career: Career) -> tuple[str, str, float, float, int]:
    rating, deviation, _ = career.strength
    return career.game, career.player, round(rating, 2), round(deviation, 2), career.played


def _title(careers: Sequence[Career]) -> str:
    return f"{careers[0].game}, after {month_name(careers[0].marks[-1].month)}"


def _as_text(careers: Sequence[Career]) -> list[str]:
    rows = [
        (str(n), printable(one.player), *(f"{x:.0f}" for x in one.strength[:2]), str(one.played))
        for n, one in enumerate(careers, 1)
    ]
    grid = columns([("No", "Player", "Rating", "Deviation", "Played"), *rows], right=(0, 2, 3, 4))
    return [_title(careers), "", *grid, ""]


def _scale(careers: Sequence[Career]) -> Scale:
    marks: list[Mark] = [mark for career in careers for mark in career.marks]
    low = min(mark.strength.rating - mark.strength.deviation for mark in marks)
    high = max(mark.strength.rating + mark.strength.deviation for mark in marks)
    return Scale(
        min(mark.month for mark in marks),
        max(mark.month for mark in marks),
        math.floor(low / _GRID_STEP) * _GRID_STEP,
        math.ceil(high / _GRID_STEP) * _GRID_STEP,
    )
