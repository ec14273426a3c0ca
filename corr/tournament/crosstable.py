"""The standings as a crosstable, in text, CSV, JSON, HTML and TRF."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Final, NamedTuple

from corr.errors import Warn
from corr.render import csv_output
from corr.render.terminal import align_columns, pluralise, printable, wrap
from corr.tournament import standings, trf
from corr.tournament.standings import BYE, CardEntry, PlayerStanding, TableGames
from corr_pgx.model import Termination

# A cell for every pair grows with the square of the field, and soon fits no page.
_MOST_COLUMNS: Final = 40
_FIELDS: Final = ("rank", "player", "played", "points", "wins", "sonneborn_berger")
_SWISS_FIELDS: Final = (*_FIELDS, "buchholz", "buchholz_cut_1")
_SCORES: Final = {1.0: "1", 0.5: "1/2", 0.0: "0", None: "*"}
_MARKS: Final[dict[Termination | None, str]] = {
    Termination.ADJUDICATION: "a",
    Termination.FORFEIT: "f",
    Termination.TIME: "t",
}
_LEGEND: Final = {"*": "in play", "a": "adjudication", "f": "forfeit", "t": "on time"}


class CellEntry(NamedTuple):
    """What a cell says of one game."""

    game: int
    text: str
    in_words: str


class CrosstableRow(NamedTuple):
    rank: int
    name: str
    totals: list[str]
    cells: list[list[CellEntry] | None]
    """Against each player in turn, and None against oneself. In a Swiss, for each round."""
    games: list[int]


class Crosstable(NamedTuple):
    title: str
    headings: list[str]
    rows: list[CrosstableRow]
    legend: list[str]


def format_crosstable(league: TableGames, form: str, warn: Warn) -> Iterator[str]:
    ranked = league.standings()
    is_swiss = ranked[0].buchholz is not None
    fields = _SWISS_FIELDS if is_swiss else _FIELDS
    facts = [{field: getattr(standing, field) for field in fields} for standing in ranked]
    if form == "json":
        return (json.dumps(one) + "\n" for one in facts)
    if form == "trf":
        return (f"{line}\n" for line in _as_trf(league, ranked, warn))
    table = _table(league, ranked, is_swiss=is_swiss)
    if form == "text":
        return (f"{line}\n" for line in _as_text(table, is_numbered=is_swiss))
    if form == "csv":
        return _as_csv(table, facts, "round_" if is_swiss else "v")
    from corr.render import web

    games = (web.game_page_data(result.load_document().game) for result in league.results)
    return web.render_page(games, "standings.html", table=table)


def _title(league: TableGames) -> str:
    events = {result.event for result in league.results}
    return printable((events.pop() if len(events) == 1 else "") or "Standings")


def _table(league: TableGames, ranked: list[PlayerStanding], *, is_swiss: bool) -> Crosstable:
    places = {standing.player: place for place, standing in enumerate(ranked, 1)}
    rows = []
    for standing in ranked:
        forfeits = sum(one.termination is Termination.FORFEIT for one in standing.meetings)
        breaks = (standing.buchholz_cut_1, standing.buchholz) if is_swiss else ()
        played, last = standing.played - forfeits, standing.sonneborn_berger
        totals = [f"{one:.10g}" for one in (standing.points, played, standing.wins, *breaks, last)]
        cells = (_by_round if is_swiss else _by_opponent)(standing, places)
        games = sorted(meeting.game for meeting in standing.meetings if meeting.game)
        rows.append(CrosstableRow(standing.rank, printable(standing.player), totals, cells, games))
    numbers = [f"{'R' * is_swiss}{n}" for n, _ in enumerate(rows[0].cells, 1)]
    headings = ["Rank", "Player", "Points", "Played", "Wins", *["BC1", "Bu"] * is_swiss, "SB"]
    legend = [*_key(league, has_grid=bool(numbers)), *_marks(ranked), *map(printable, league.notes)]
    return Crosstable(_title(league), headings + numbers, rows, legend)


def _by_opponent(
    standing: PlayerStanding, places: Mapping[str, int]
) -> list[list[CellEntry] | None]:
    if len(places) > _MOST_COLUMNS:
        return []
    cells: dict[str, list[CellEntry]] = {player: [] for player in places}
    for meeting in standing.meetings:
        cells[meeting.opponent].append(_entry(standing.player, meeting))
    return [None if player == standing.player else cell for player, cell in cells.items()]


def _by_round(standing: PlayerStanding, places: Mapping[str, int]) -> list[list[CellEntry] | None]:
    def cell(one: CardEntry) -> list[CellEntry]:
        if not one.side:
            return [CellEntry(0, "bye", "")] if one == BYE else []
        return [_entry(standing.player, one, f"{places[one.opponent]}{one.side[0]}")]

    return [cell(meeting) for meeting in standing.meetings]


def _entry(player: str, meeting: CardEntry, prefix: str = "") -> CellEntry:
    mark = _MARKS.get(meeting.termination, "")
    outcome = {1.0: "won", 0.5: "drawn", 0.0: "lost", None: "in play"}[meeting.points]
    words = f"{player} against {meeting.opponent}: {outcome}" + (mark and f" ({_LEGEND[mark]})")
    return CellEntry(meeting.game, prefix + _score(meeting), printable(words))


def _score(meeting: CardEntry) -> str:
    return _SCORES[meeting.points] + _MARKS.get(meeting.termination, "")


def _key(league: TableGames, *, has_grid: bool) -> list[str]:
    if not (swiss := league.tournament and league.tournament.swiss):
        columns_note = " The numbered columns are the players, in this order." * has_grid
        return [f"SB: Sonneborn-Berger.{columns_note}"]
    return [
        f"Round {len(swiss.byes)} of {swiss.rounds}. In a round, 4r1 is a win as Red against "
        "number 4, and 4b0 a loss as Blue. A bye scores 1.",
        "BC1: Buchholz Cut-1; Bu: Buchholz; SB: Sonneborn-Berger.",
        *(f"{printable(name)} has withdrawn." for name in swiss.withdrawn),
    ]


def _marks(ranked: Sequence[PlayerStanding]) -> Iterator[str]:
    used = {_score(meeting)[-1] for standing in ranked for meeting in standing.meetings}
    if marks := [f"{mark}: {meaning}" for mark, meaning in _LEGEND.items() if mark in used]:
        unproven = " The turns do not prove a lettered result." * bool(used & {*_MARKS.values()})
        yield f"{'; '.join(marks)}.{unproven}"
    if "f" in used:
        yield "A forfeit does not count as played."


def _scores(cell: list[CellEntry] | None) -> str:
    return " ".join(entry.text for entry in cell or ())


def _as_text(table: Crosstable, *, is_numbered: bool) -> list[str]:
    rows = [table.headings]
    for row in table.rows:
        cells = ("x" if cell is None else _scores(cell) or "." for cell in row.cells)
        rows.append([str(row.rank), row.name, *row.totals, *cells])
    if is_numbered:
        rows = [[rank, str(n or "No"), *rest] for n, (rank, *rest) in enumerate(rows)]
    name = 1 + is_numbered
    grid = align_columns(rows, right={*range(name + 1 + len(table.rows[0].totals))} - {name})
    return [table.title, "", *grid, "", *(line for text in table.legend for line in wrap(text))]


def _as_csv(
    table: Crosstable, facts: Sequence[Mapping[str, str | float]], prefix: str
) -> Iterator[str]:
    numbers = (f"{prefix}{n}" for n, _ in enumerate(table.rows[0].cells, 1))
    yield csv_output.csv_header([*facts[0], *numbers])
    for totals, row in zip(facts, table.rows, strict=True):
        # A spreadsheet would take 1/2 for a date.
        scores = (_scores(cell).replace("1/2", "0.5") for cell in row.cells)
        yield csv_output.csv_row([*totals.values(), *scores])


def _as_trf(league: TableGames, ranked: Sequence[PlayerStanding], warn: Warn) -> Iterator[str]:
    ranks, dealer = {standing.player: standing.rank for standing in ranked}, league.tournament
    if dealer and dealer.swiss and (swiss := league.swiss_cards):
        return trf.format_trf(_title(league), swiss, ranks, dealer.swiss.rounds)
    found, moved = standings.build_cards_by_round(league.results)
    if moved:
        warn(f"note: {pluralise(moved, 'game')} with no Round of its own went into a free one.")
    entered = (player.name for player in dealer.players) if dealer else ()
    ordered = {name: found[name] for name in (*entered, *ranks) if name in found}
    return trf.format_trf(_title(league), ordered, ranks, len(found[ranked[0].player]))
