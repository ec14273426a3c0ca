"""What can be known for sure of one turn: whether it can win, and which turns there are."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from corr.rules.position import IllegalActionError, Position
from corr_pgx.model import Action

Actions = tuple[Action, ...]


class SearchLimitError(Exception):
    pass


class Lookahead:
    """`winning_tries` gives legal actions, among them each that can lead to a win in this turn."""

    def __init__(self, winning_tries: Callable[[Any], Iterable[Action]]) -> None:
        self._winning_tries = winning_tries
        self._visited = 0
        self._refutations: list[Actions] = []

    def _win(self, position: Position, seen: set[Position]) -> Actions:
        """Actions that win within this turn; empty if there are none."""
        unfinished = []
        for action in self._winning_tries(position):
            after = self._play(position, action)
            if after.outcome and after.outcome.winner == position.side:
                return (action,)
            if after.side == position.side and after not in seen:
                seen.add(after)
                unfinished.append((action, after))
        for action, after in unfinished:
            if rest := self._win(after, seen):
                return (action, *rest)
        return ()

    def _is_safe(self, position: Position) -> bool:
        if position.outcome:
            return False
        # What won against one turn usually wins against the next, and is far cheaper to try.
        for index, refutation in enumerate(self._refutations):
            if self._wins(position, refutation):
                self._refutations.insert(0, self._refutations.pop(index))
                return False
        if win := self._win(position, set()):
            self._refutations.insert(0, win)
        return not win

    def _wins(self, position: Position, actions: Actions) -> bool:
        side = position.side
        with suppress(IllegalActionError):
            for action in actions:
                position = self._play(position, action)
                if position.outcome:
                    return position.outcome.winner == side
        return False

    def _every_turn(self, position: Position) -> Iterator[tuple[Actions, Position]]:
        """Each distinct turn, the shortest first."""
        unfinished: list[tuple[Actions, Position]] = [((), position)]
        seen = set[Position]()
        for actions, within in unfinished:
            with suppress(IllegalActionError):
                yield actions, within.end_turn()
            for action in within.actions():
                after = self._play(within, action)
                if after not in seen:
                    seen.add(after)
                    if after.side == position.side:
                        unfinished.append(((*actions, action), after))
                    else:
                        yield (*actions, action), after

    def _play(self, position: Position, action: Action) -> Position:
        self._visited += 1
        return position.play(action)[1]
