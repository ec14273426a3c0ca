"""What an archive's games played in one position, and how they fared."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, Final, NamedTuple

from corr.edit.variations import parse_variation
from corr.errors import InvalidError, Warn
from corr.model.game import Game
from corr.render import csv_output
from corr.render.terminal import align_columns, pluralise, wrap
from corr.rules.position import Position
from corr.stats.ratings import is_contested
from corr.stats.results import POINTS
from corr.storage.filters import FilterResult, GameFilter
from corr.verify.document import Verdict
from corr_pgx.model import SIDES, Side


class OpeningPosition(NamedTuple):
    """The position that is asked about."""

    game: str
    position: str
    side: Side


class OpeningStep(NamedTuple):
    """What one game did at a fork."""

    fork: OpeningPosition | None
    """None if it never came there."""
    turn: str = ""
    """Empty if it went no further."""
    reaches: str = ""
    result: str = "*"


class Continuation(NamedTuple):
    """All the games that went from a fork to one position."""

    fork: OpeningPosition
    turn: str
    reaches: str
    games: int
    red_wins: int
    draws: int
    blue_wins: int
    score: float | None
    """The share of the points that the side on turn took; None before any result."""


def extract_opening_step(
    selection: GameFilter, line: str | None, verdict: Verdict
) -> FilterResult[OpeningStep | InvalidError]:
    game = verdict.require_game()
    return selection.apply(game, lambda: _step(game, line))


def count_continuations(
    steps: Iterable[OpeningStep | InvalidError], warn: Warn
) -> list[Continuation]:
    """By fork, and the most played first. Raises `InvalidError` if no game allows the line."""
    tallies = defaultdict[tuple[OpeningPosition, str], Counter[tuple[str, str]]](Counter)
    illegal, is_legal, ended = None, False, 0
    for one in steps:
        if isinstance(one, InvalidError):
            illegal = illegal or one
            continue
        is_legal = True
        if one.fork and one.turn:
            tallies[one.fork, one.reaches][one.turn, one.result] += 1
        elif one.fork:
            ended += 1
    if illegal and not is_legal:
        raise illegal
    if ended:
        warn(f"note: {pluralise(ended, 'game')} reached the position, and went no further.")
    found, sizes = (
        [_branch(*key, tally) for key, tally in tallies.items()],
        Counter[OpeningPosition](),
    )
    for branch in found:
        sizes[branch.fork] += branch.games
    return sorted(found, key=lambda one: (-sizes[one.fork], one.fork, -one.games, one.turn))


def _step(game: Game, line: str | None) -> OpeningStep | InvalidError:
    wanted = _after(game.positions[0], line)
    if isinstance(wanted, InvalidError):
        return wanted
    fork, arrangement = (
        OpeningPosition(game.rules.name, str(wanted.diagram()), wanted.side),
        wanted.repetition_key(),
    )
    for index, position in enumerate(game.positions):
        if position.repetition_key() != arrangement:
            continue
        if index == len(game.turns):
            return OpeningStep(fork)
        # By another way the move number may differ, and that must not part a row.
        reached = game.positions[index + 1].diagram()
        reached = reached._replace(number=reached.number - position.number + wanted.number)
        result = game.result if is_contested(game.result, game.termination) else "*"
        return OpeningStep(fork, game.turns[index].actions_text, str(reached), result)
    return OpeningStep(None)


@lru_cache(256)
def _after(start: Position, line: str | None) -> Position | InvalidError:
    """An archive may hold both games and many setups, and a line need not fit them all."""
    try:
        return parse_variation(line, start)[1][-1] if line else start
    except InvalidError as error:
        return error.with_traceback(None)


def _branch(fork: OpeningPosition, reaches: str, tally: Counter[tuple[str, str]]) -> Continuation:
    turns, results = Counter[str](), Counter[str]()
    for (turn, result), count in tally.items():
        turns[turn] += count
        results[result] += count
    usual = min(turns, key=lambda turn: (-turns[turn], len(turn), turn))
    scored = {result: results[result] for result in ("1-0", "1/2-1/2", "0-1")}
    points = sum(POINTS[result][SIDES.index(fork.side)] * n for result, n in scored.items())
    score = round(points / total, 4) if (total := sum(scored.values())) else None
    red_wins, draws, blue_wins = scored.values()
    return Continuation(fork, usual, reaches, turns.total(), red_wins, draws, blue_wins, score)


_HEADINGS: Final = ("Turn", "Games", "1-0", "1/2", "0-1", "Score")
_LEGEND: Final = (
    "Score: the share of the points that the side on turn took. Forfeits and games in play "
    "count only under Games."
)


def format_openings(branches: Sequence[Continuation], form: str) -> Iterator[str]:
    if form == "text":
        yield from (f"{line}\n" for line in _as_text(branches))
    elif form == "json":
        yield from (json.dumps(_facts(branch)) + "\n" for branch in branches)
    else:
        yield csv_output.csv_header(_facts(branches[0]))
        for branch in branches:
            yield csv_output.csv_row("" if one is None else one for one in _facts(branch).values())


def _facts(branch: Continuation) -> dict[str, Any]:
    facts = {"game": branch.fork.game, "position": branch.fork.position, **branch._asdict()}
    del facts["fork"]
    return facts


def _as_text(branches: Sequence[Continuation]) -> Iterator[str]:
    for fork, theirs in groupby(branches, key=lambda branch: branch.fork):
        yield from (f"{fork.game}, {fork.side.title()} on turn in {fork.position}", "")
        yield from align_columns([_HEADINGS, *map(_row, theirs)], right=range(1, len(_HEADINGS)))
        yield ""
    yield from wrap(_LEGEND)


def _row(branch: Continuation) -> list[str]:
    counts = (branch.games, branch.red_wins, branch.draws, branch.blue_wins)
    score = "-" if branch.score is None else f"{branch.score:.0%}"
    return [branch.turn, *(f"{count:,}" for count in counts), score]
