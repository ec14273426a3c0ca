"""From the records that players hand in to the games that count, each once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Final, NamedTuple, TypeVar

from corr.errors import InvalidError, OnError, RefusedError, Warn
from corr.exchange.precedence import choose_counted_copy, precedence_key
from corr.exchange.reconcile import ConflictError, count_common_turns
from corr.model.fingerprints import fingerprint
from corr.model.game import Game
from corr.model.identity import name_key
from corr.storage.spool import Spool, Spooled
from corr.verify.document import Document, Verdict
from corr.verify.replay import replay
from corr_pgx.dates import possible_date_range
from corr_pgx.model import Termination
from corr_pgx.source import Source

_Key = tuple[str, ...]
T = TypeVar("T")

_WEEK: Final = timedelta(days=7)


class GameResult(NamedTuple):
    """All that a table needs of a verified game."""

    file: str
    index_in_file: int
    id: str
    key: _Key
    red: str
    blue: str
    event: str
    round: str
    result: str
    termination: Termination | None
    game: str
    days: tuple[date, date] | None
    """The first and last day that its Date could mean."""
    last_position: str
    source: Source | Spooled[Source]

    @property
    def location(self) -> str:
        return _place(self.file, self.index_in_file)

    def load_source(self) -> Source:
        return self.source if isinstance(self.source, Source) else self.source.load()

    def load_document(self) -> Document:
        return replay(self.load_source()).require_document()


def extract_with_result(extract: Callable[[Verdict], T], verdict: Verdict) -> tuple[GameResult, T]:
    """Raises `InvalidError` for a game that cannot count."""
    if verdict.game is None:
        raise InvalidError(verdict.errors)
    return summarise_game(verdict.require_document()), extract(verdict)


def require_names(document: Document) -> Game:
    if not _has_names(document.game):
        raise RefusedError(
            f"{describe_location(document.source)} is left out: "
            "it needs two different names, in its Red and Blue tags"
        )
    return document.game


def deduplicate_games(
    found: Iterable[tuple[GameResult, T]], shelf: Spool, on_error: OnError, warn: Warn
) -> Iterator[tuple[GameResult, T]]:
    """Records are one game if their Ids match or, where either lacks one, their other tags do.

    Each comes with whatever else is wanted of it. That and its text wait on the shelf.
    """
    results, shares = [], dict[int, Spooled[T]]()
    for result, share in found:
        results.append(result._replace(source=shelf.add(result.load_source())))
        shares[id(results[-1])] = shelf.add(share)
    for first, *others in _grouped(results, on_error, warn):
        if all(copy.load_source().text == first.load_source().text for copy in others):
            yield first, shares[id(first)].load()
            continue
        copies = [(copy.load_document(), copy) for copy in (first, *others)]
        if counting := choose_best_copy([document for document, _ in copies], on_error):
            best = next(copy for document, copy in copies if document is counting)
            yield (
                best._replace(id=first.id, red=first.red, blue=first.blue),
                shares[id(best)].load(),
            )


def deduplicate_by_id(
    found: Iterable[tuple[GameResult, T]], shelf: Spool, on_error: OnError, warn: Warn
) -> Iterator[T]:
    """For a count of play and not of points, where each record without an Id is its own game."""
    waiting = []
    for result, share in found:
        if result.id:
            waiting.append(shelf.add((result, share)))
        else:
            yield share
    for _, share in deduplicate_games((one.load() for one in waiting), shelf, on_error, warn):
        yield share


def _grouped(results: list[GameResult], on_error: OnError, warn: Warn) -> list[list[GameResult]]:
    """The copies of each game, in the order in which the games first came."""
    by_id: dict[str, list[GameResult]] = {}
    by_key: dict[_Key, list[list[GameResult]]] = {}
    for result in (result for result in results if result.id):
        copies = by_id.setdefault(result.id, [])
        if not any(copy.key == result.key for copy in copies):
            by_key.setdefault(result.key, []).append(copies)
        copies.append(result)
    games = list(by_id.values())
    without_id = (result for result in results if not result.id)
    for result in sorted(without_id, key=lambda result: (not result.days, result.days)):
        fitting = _games_of(result, by_key.setdefault(result.key, []))
        if len(fitting) > 1:
            message = (
                f"{result.file} is left out: it has no Id, and could be any of "
                f"{len(fitting)} games; two games need two Rounds"
            )
            on_error(RefusedError(message))
        elif fitting:
            if all(_are_apart(result, copy) for copy in fitting[0]):
                warn(
                    f"warning: {fitting[0][0].location} and {result.location} are "
                    "dated more than a week apart, but agree, so they count once. "
                    "If they are two games, they need two Rounds."
                )
            fitting[0].append(result)
        else:
            games.append([result])
            by_key[result.key].append(games[-1])
    order = {id(result): place for place, result in enumerate(results)}
    return sorted(games, key=lambda copies: order[id(copies[0])])


def _games_of(result: GameResult, games: list[list[GameResult]]) -> list[list[GameResult]]:
    """Those that a record without an Id could be a copy of: by its date, or else by its play."""
    near = [copies for copies in games if not all(_are_apart(result, copy) for copy in copies)]
    if len(near) == 1 or not games:
        return near
    alike = [copies for copies in near or games if any(_agrees(result, copy) for copy in copies)]
    return alike or near


def _are_apart(one: GameResult, other: GameResult) -> bool:
    if not (one.days and other.days):
        return False
    return max(one.days[0] - other.days[1], other.days[0] - one.days[1]) > _WEEK


def _agrees(result: GameResult, copy: GameResult) -> bool:
    """A game with an Id is dated when it starts, and its scoresheet may be when it ends."""
    may_be_earlier = copy.id and copy.result == "*"
    if not (may_be_earlier or copy.last_position == result.last_position):
        return False
    game, other = result.load_document().game, copy.load_document().game
    if game.identity.setup != other.identity.setup or count_common_turns(game, other) < len(
        other.turns
    ):
        return False
    is_same = (len(game.turns), game.result) == (len(other.turns), other.result)
    return is_same or bool(copy.id and not other.is_over)


def choose_best_copy(copies: Sequence[Document], on_error: OnError) -> Document | None:
    """The copy that counts; None if another contradicts it.

    A ruling counts even then, if the Id shows that the contradiction is what it rules on.
    """
    best, *others = sorted(copies, key=lambda copy: precedence_key(copy.game))
    for other in others:
        try:
            best = best if choose_counted_copy(best.game, other.game) is best.game else other
        except ConflictError as conflict:
            is_ruled_on = best.game.has_ruling and not other.game.has_ruling
            still_counts = is_ruled_on and bool(best.game.identity.id and other.game.identity.id)
            outcome = "only the ruling counts" if still_counts else "it is left out"
            headline = (
                f"{describe_location(best.source)} and {describe_location(other.source)} are copies of one game "
                "that contradict each other, "
                f"so {outcome}: {conflict.reason}. If they are two games, they need two Rounds."
            )
            difference = conflict.describe_difference(
                describe_location(best.source), describe_location(other.source)
            )
            on_error(RefusedError("\n".join([headline, *difference])))
            if not still_counts:
                return None
    return best


def summarise_game(document: Document) -> GameResult:
    game, source = document.game, document.source
    # As in PGN, "?" and "-" say that there is none.
    event, round_ = (game.tags.get(name, "") for name in ("Event", "Round"))
    event, round_ = (value if value not in ("?", "-") else "" for value in (event, round_))
    round_, last_position = name_key(round_).lstrip("0"), str(game.position.diagram())
    key: _Key = (game.rules.name, name_key(event), round_, game.identity.red, game.identity.blue)
    if not _has_names(game):
        # Tags do not tell such games apart, so only the same play makes a copy.
        key += (fingerprint(game),)
    return GameResult(
        *(source.file, source.index, game.identity.id, key),
        *(game.player("red").name, game.player("blue").name, event, round_),
        *(
            game.result,
            game.termination,
            game.rules.name,
            possible_date_range(game.tags.get("Date", "")),
        ),
        last_position,
        replace(source),  # a copy, without the lines that it has counted
    )


def _has_names(game: Game) -> bool:
    red, blue = game.identity.red, game.identity.blue
    return red != blue and not {red, blue} & {"", "?"}


def describe_location(source: Source) -> str:
    return _place(source.file, source.index)


def _place(file: str, index: int) -> str:
    return file if index == 1 else f"{file} (game {index})"


POINTS: Final = {"1-0": (1.0, 0.0), "0-1": (0.0, 1.0), "1/2-1/2": (0.5, 0.5), "0-0": (0.0, 0.0)}


def preferred_spellings(results: Sequence[GameResult]) -> dict[str, str]:
    """One spelling for each player: as corr dealt it, or else as a name is usually written."""
    spelled = {(not result.id, name) for result in results for name in (result.red, result.blue)}
    ranked = ((no_id, name.isupper(), not name.istitle(), name) for no_id, name in spelled)
    return {name_key(name): name for *_, name in sorted(ranked, reverse=True)}
