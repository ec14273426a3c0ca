"""Picks games from an archive: `Selection.pick` for each game, and `picked` over them all."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import date
from typing import Generic, NamedTuple, TypeVar

from corr.errors import Warn
from corr.model import players
from corr.model.game import Game
from corr.model.identity import name_key, unaccented_name_key
from corr.rules.catalog import RULES
from corr.storage.spool import Spooled, open_spool
from corr_pgx.diagram import Diagram, SetupError, parse_diagram
from corr_pgx.model import SIDES
from corr_pgx.source import quoted
from corr_pgx.text import split_fields

T = TypeVar("T")


class PositionFilter(NamedTuple):
    """A position, whatever its move number."""

    diagram: Diagram
    has_side: bool
    arrangements: frozenset[Hashable]
    """A quick first test. Empty if no game could go on from the position."""
    error: str = ""

    def occurs_in(self, game: Game) -> bool:
        if game.rules.opening.size != self.diagram.size:
            return False
        # A decided position cannot be built, and only the last can be one.
        likely = (one for one in game.positions if one.repetition_key() in self.arrangements)
        return any(self._is(position.diagram()) for position in (*likely, game.position))

    def _is(self, found: Diagram) -> bool:
        if self.has_side:
            return found._replace(number=self.diagram.number) == self.diagram
        return found.cells == self.diagram.cells


def parse_position_filter(typed: str) -> PositionFilter:
    """With no side after the ranks, either may be on turn. Raises `SetupError`."""
    by_size = {rules.opening.size: rules for rules in RULES.values()}
    if (size := typed.count("/") + 1) not in by_size:
        sizes = " or ".join(f"{ranks} in {rules.name}" for ranks, rules in by_size.items())
        raise SetupError(f"a position's ranks are joined by /: {sizes}, and this has {size}")
    diagram, has_side = parse_diagram(typed, size), len(split_fields(typed)) > 1
    arrangements, flaw = set(), ""
    for side in (diagram.side,) if has_side else SIDES:
        try:
            arrangements.add(
                by_size[size].build_position(diagram._replace(side=side)).repetition_key()
            )
        except SetupError as error:
            flaw = str(error)
    return PositionFilter(diagram, has_side, frozenset(arrangements), flaw)


class FilterResult(NamedTuple, Generic[T]):
    value: T | None = None
    """What is wanted of the game; None if it is not picked."""
    is_exact_name: bool = True
    """Whether it has the wanted player, accents and all."""
    is_undated: bool = False


class GameFilter(NamedTuple):
    player: str | None = None
    game: str | None = None
    result: str | None = None
    event: str | None = None
    position: PositionFilter | None = None
    since: date | None = None
    until: date | None = None

    def apply(self, game: Game, get_value: Callable[[], T]) -> FilterResult[T]:
        is_named = self._has_player(game, name_key)
        if not ((is_named or self._has_player(game, unaccented_name_key)) and self._fits(game)):
            return FilterResult(None, is_named)
        if self.since or self.until:
            if (days := game.last_date_range) is None:
                return FilterResult(None, is_named, is_undated=True)
            if days[1] < (self.since or date.min) or days[0] > (self.until or date.max):
                return FilterResult(None, is_named)
        return FilterResult(get_value(), is_named)

    def _has_player(self, game: Game, fold: Callable[[str], str]) -> bool:
        wanted = players.parse_player(self.player).name if self.player else ""
        return not fold(wanted) or any(game.player(side).is_called(wanted, fold) for side in SIDES)

    def _fits(self, game: Game) -> bool:
        return (
            self.game in (None, game.rules.name.lower())
            and self.result in (None, game.result)
            and (self.event is None or name_key(self.event) == name_key(game.tags.get("Event", "")))
            and (self.position is None or self.position.occurs_in(game))
        )


def selected_values(
    picks: Iterable[FilterResult[T]], selection: GameFilter, warn: Warn
) -> Iterator[T]:
    """A name that fits only without its accents must wait until no other is known to fit."""
    is_named, count, undated = False, 0, 0
    with open_spool() as shelf:
        waiting: list[Spooled[T]] = []
        for pick in picks:
            is_named, undated = is_named or pick.is_exact_name, undated + pick.is_undated
            if pick.value is not None and pick.is_exact_name:
                count += 1
                yield pick.value
            elif pick.value is not None and not is_named:
                waiting.append(shelf.add(pick.value))
        if waiting and not is_named:
            warn(
                f"note: nobody is called {quoted(selection.player or '')}, so accents are ignored."
            )
            yield from (share.load() for share in waiting)
    if undated:
        warn(f"warning: games with no stamp and no Date are left out: {undated:,}.")
    if selection.position and selection.position.error and not (count or waiting):
        warn(f"note: in that position, {selection.position.error}.")
