"""Count each game once when there are several copies of it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import Final, NamedTuple, Protocol, TypeVar

from corr.errors import CorrError, InvalidError, OnError
from corr.exchange.reconcile import (
    ConflictError,
    count_common_turns,
    has_same_moves,
    merge_copies,
    require_same_identity,
)
from corr.model.game import Game
from corr.render.text import describe_result
from corr.stats.aliases import NO_ALIASES, Aliases
from corr.stats.results import GameResult, describe_location, summarise_game
from corr.storage.archive import open_spool
from corr.verify.document import Document, Finding, Place, Report, Verdict
from corr_pgx.model import IN_PLAY, SIDES, Termination
from corr_pgx.source import Source

BETWEEN_SEASONS: Final = timedelta(days=180)
"""Games that are further apart than this, with none between them, are of two seasons."""

T = TypeVar("T")

_Copies = list[GameResult]
"""All the records of one game."""


class GameMapper(Protocol):
    """A source of games, such as the files that a command was given."""

    def __call__(self, function: Callable[[Verdict], T], /) -> Iterable[tuple[Source, T]]:
        """Verify each game, and yield its text with what `function` returns for it."""


class Refusal(NamedTuple):
    """Why a record is invalid or cannot count, and which record it is."""

    error: CorrError
    place: Place


@contextmanager
def unique_games(
    map_games: GameMapper,
    extract: Callable[[Verdict], T],
    on_error: OnError,
    report: Report,
    *,
    only_by_id: bool = False,
    aliases: Aliases = NO_ALIASES,
) -> Iterator[Iterator[tuple[GameResult, T]]]:
    """Read some games, and give each one once, with the value that `extract` takes from it.

    With `only_by_id`, every record without an Id is a separate game, which suits a count of what
    was played but not a count of points.

    The texts and values wait in a temporary file, so that memory stays small. The iterator, and
    the loading of a result, therefore work only inside the `with` block.
    """

    def deduplicate() -> Iterator[tuple[GameResult, T]]:
        values = {}
        records = read_results(map_games, extract, lambda each: on_error(each.error), aliases)
        for result, value in records:
            if only_by_id and not result.id:
                yield result, value
            else:
                result.spool_source(spool)
                values[result] = spool.add(value)
        for result in choose_copies(values, report):
            yield result, values[result].load()

    with open_spool() as spool:
        yield deduplicate()


def read_results(
    map_games: GameMapper,
    extract: Callable[[Verdict], T],
    on_refusal: Callable[[Refusal], None],
    aliases: Aliases,
) -> Iterator[tuple[GameResult, T]]:
    """Yield each record's result, with the value that `extract` takes from it.

    The results have the names that `aliases` give, but `extract` sees the record's own.
    """
    for source, record in map_games(partial(_read_result, extract, aliases)):
        if isinstance(record, Refusal):
            on_refusal(record)
        else:
            result, value = record
            # These are added here, since a worker would send back a copy of them.
            result.source, result.aliases = source, aliases
            yield result, value


def _read_result(
    extract: Callable[[Verdict], T], aliases: Aliases, verdict: Verdict
) -> tuple[GameResult, T] | Refusal:
    try:
        if verdict.game is None:
            raise InvalidError(verdict.errors)
        return summarise_game(aliases.apply(verdict).require_document()), extract(verdict)
    except CorrError as error:
        place = Place.from_tags(verdict.source.file, verdict.source.index, verdict.tags)
        return Refusal(error.with_traceback(None), place)


def choose_copies(results: Collection[GameResult], report: Report) -> Iterator[GameResult]:
    """Yield the copy that counts for each game, in the order in which the games first appear.

    Records are copies of one game if their Ids match or, where either has no Id, if their other
    tags do.
    """
    for copies in _group_copies(results, report):
        first = copies[0]
        if len(copies) == 1 or len({copy.load_source().text for copy in copies}) == 1:
            yield first
            continue
        documents = [copy.load_document() for copy in copies]
        if document := choose_best_copy(documents, report):
            best = copies[documents.index(document)]
            # If any copy has an Id then the first has, along with the names that corr wrote.
            best.id, best.players = first.id, first.players
            best.red, best.blue = first.red, first.blue
            yield best


def _group_copies(results: Collection[GameResult], report: Report) -> list[_Copies]:
    by_id: dict[str, _Copies] = defaultdict(list)
    for result in results:
        by_id[result.id].append(result)
    without_id = by_id.pop("", [])
    games = list(by_id.values())
    if not without_id:
        return games

    by_key: dict[tuple[str, ...], list[_Copies]] = defaultdict(list)
    for copies in games:
        for key in {copy.key for copy in copies}:
            by_key[key].append(copies)
    for result in sorted(without_id, key=_order_by_date):
        same_tags = by_key[result.key]
        matches = _find_matching_games(result, same_tags)
        if not matches:
            copies = [result]
            games.append(copies)
            same_tags.append(copies)
        elif len(matches) == 1:
            _add_copy(result, matches[0], report)
        else:
            message = (
                f"{result.file} is left out: it has no Id, and could be any of "
                f"{len(matches)} games; two games need two Rounds"
            )
            doubt = f"A record of {result.red} v {result.blue} could be of several games."
            report(Finding("error", "unclear-copy", message, (result.place,), doubt))

    order = {result: index for index, result in enumerate(results)}
    return sorted(games, key=lambda copies: order[copies[0]])


def _order_by_date(result: GameResult) -> tuple[timedelta, date]:
    """Return a sort key that puts full dates first, so that a vague one cannot join two games."""
    earliest, latest = result.days or (date.min, date.max)
    return latest - earliest, earliest


def _add_copy(result: GameResult, copies: _Copies, report: Report) -> None:
    if not _shares_date(result, copies):
        message = (
            f"{copies[0].location} and {result.location} have different dates, but their moves "
            "agree, so they count once. If they are two games, they need two Rounds."
        )
        report(Finding("warning", "game-twice", message, (copies[0].place, result.place)))
    copies.append(result)


def _find_matching_games(result: GameResult, games: list[_Copies]) -> list[_Copies]:
    """Return the games that a record without an Id may be a copy of, by date or else by moves."""
    possible = [copies for copies in games if _may_be_copy(result, copies)]
    candidates = [copies for copies in possible if _shares_date(result, copies)] or possible
    if len(candidates) == 1:
        return candidates
    same_moves = [
        copies for copies in candidates if any(_moves_agree(result, copy) for copy in copies)
    ]
    return same_moves or candidates


def _may_be_copy(result: GameResult, copies: _Copies) -> bool:
    """Return whether a record fits each scoresheet of a game or, if it has none, any copy."""

    def fits(copy: GameResult) -> bool:
        if copy.event and not copy.id and _have_different_dates(result, copy, BETWEEN_SEASONS):
            return False
        return not _have_different_dates(result, copy) or _moves_agree(result, copy)

    if scoresheets := [copy for copy in copies if not copy.id]:
        return all(map(fits, scoresheets))
    return any(map(fits, copies))


def _shares_date(result: GameResult, copies: _Copies) -> bool:
    return not all(_have_different_dates(result, copy) for copy in copies)


def _have_different_dates(
    result: GameResult, other: GameResult, margin: timedelta = timedelta()
) -> bool:
    """Return whether two records are certainly more than `margin` apart."""
    if not (result.days and other.days):
        return False
    earliest, latest = result.days
    other_earliest, other_latest = other.days
    return max(earliest - other_latest, other_earliest - latest) > margin


def _moves_agree(result: GameResult, copy: GameResult) -> bool:
    """Return whether a record has the moves of `copy`, or continues an unfinished one with an Id.

    Dates are not enough: a game with an Id is dated when it starts, but its scoresheet may be
    dated when it ends. That two records both have no moves shows nothing.
    """
    may_be_earlier = bool(copy.id) and copy.result == IN_PLAY
    may_be_same = copy.turns > 0 and copy.last_turn == result.last_turn
    if not (may_be_earlier or may_be_same):
        return False
    game = result.load_document().game
    other = copy.load_document().game
    if game.identity.setup != other.identity.setup:
        return False
    if count_common_turns(game, other) < len(other.turns):
        return False
    if len(game.turns) == len(other.turns) and game.result == other.result:
        return True
    return may_be_earlier


def choose_best_copy(copies: Sequence[Document], report: Report) -> Document | None:
    """Return the copy of a game that counts, or None if another copy contradicts it.

    Each contradiction is reported. A copy with a ruling counts despite one, provided that
    both copies have an Id, which shows that the ruling is about this very game.
    """
    best, *others = sorted(copies, key=lambda copy: _precedence_key(copy.game))
    for other in others:
        try:
            if _choose_counted_copy(best.game, other.game) is not best.game:
                best = other
        except ConflictError as conflict:
            is_ruled_on = best.game.has_ruling and not other.game.has_ruling
            if is_ruled_on and best.game.identity.id and other.game.identity.id:
                report(_describe_conflict(best, other, conflict, "only the ruling counts"))
            else:
                report(_describe_conflict(best, other, conflict, "it is left out"))
                return None
    return best


def _describe_conflict(
    best: Document, other: Document, conflict: ConflictError, outcome: str
) -> Finding:
    best_location = describe_location(best.file, best.source.index)
    other_location = describe_location(other.file, other.source.index)
    headline = (
        f"{best_location} and {other_location} are copies of one game that contradict each other, "
        f"so {outcome}: {conflict.reason}. Correct or remove the wrong one. "
        "If they are two games, they need two Rounds."
    )
    difference = conflict.describe_difference(best_location, other_location)
    places = tuple(
        Place.from_tags(copy.file, copy.source.index, copy.game.tags) for copy in (best, other)
    )
    players = " v ".join(best.game.player(side).name for side in SIDES)
    doubt = f"Two records of {players} contradict each other."
    return Finding("error", "contradiction", "\n".join([headline, *difference]), places, doubt)


def _precedence_key(game: Game) -> tuple[bool, int]:
    """Return a sort key that puts a ruling first, and then the copy with the most turns."""
    return not game.has_ruling, -len(game.turns)


def _choose_counted_copy(first: Game, second: Game) -> Game:
    """Return the copy that counts in a table, given two that are sorted by `_precedence_key`.

    Raises `ConflictError` if they contradict each other.
    """
    comparable = second
    if not (first.identity.id and second.identity.id):
        # A scoresheet has the position and the players, but no clock or keys.
        comparable = replace(second, identity=first.identity._replace(setup=second.identity.setup))
    require_same_identity(first, comparable)

    common = count_common_turns(first, second)
    if common < min(len(first.turns), len(second.turns)):
        raise ConflictError(
            "their turns differ", str(first.turns[common]), str(second.turns[common])
        )
    if first.has_ruling and not second.has_ruling:
        return first
    if first.is_over and first.result == second.result:
        return first

    first_prevails = has_same_moves(merge_copies(first, comparable).game, first)
    is_void_claim = first_prevails and second.termination is Termination.TIME
    if first.is_over and second.is_over and not is_void_claim:
        raise ConflictError("their results differ", describe_result(first), describe_result(second))
    return first if first_prevails else second
