"""Search one turn exhaustively: list its forms, and find whether any of them wins."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from corr.rules.position import IllegalActionError, Position
from corr_pgx.model import Action

Actions = tuple[Action, ...]


class SearchLimitError(Exception):
    """A search has visited as many positions as it may."""


class Lookahead:
    """The exact one-turn searches that `Search` and `Prover` both build on.

    `winning_candidates` returns legal actions for a position. They must include every action that
    can lead to a win within the current turn.
    """

    def __init__(self, winning_candidates: Callable[[Any], Iterable[Action]]) -> None:
        self._winning_candidates = winning_candidates
        self._visited = 0
        self._refutations: list[Actions] = []
        """Winning replies that were found earlier, with the most recently useful first."""

    def _find_win(self, position: Position, seen: set[Position]) -> Actions:
        """Return actions that win within this turn, or an empty tuple."""
        unfinished = []
        for action in self._winning_candidates(position):
            after = self._play(position, action)
            if after.outcome and after.outcome.winner == position.side:
                return (action,)
            if after.side == position.side and after not in seen:
                seen.add(after)
                unfinished.append((action, after))
        for action, after in unfinished:
            if rest := self._find_win(after, seen):
                return (action, *rest)
        return ()

    def _has_no_winning_reply(self, position: Position) -> bool:
        """Return whether the game goes on, and the side on turn cannot win at once."""
        if position.outcome:
            return False
        # What won against one turn usually wins against the next, and is far cheaper to try.
        for index, refutation in enumerate(self._refutations):
            if self._wins_with(position, refutation):
                self._refutations.insert(0, self._refutations.pop(index))
                return False
        win = self._find_win(position, set())
        if win:
            self._refutations.insert(0, win)
        return not win

    def _wins_with(self, position: Position, actions: Actions) -> bool:
        """Return whether these actions are legal here, and win for the side on turn."""
        side = position.side
        with suppress(IllegalActionError):
            for action in actions:
                position = self._play(position, action)
                if position.outcome:
                    return position.outcome.winner == side
        return False

    def _all_turns(self, position: Position) -> Iterator[tuple[Actions, Position]]:
        """Yield each distinct turn and the position after it, shortest turn first."""
        queue: list[tuple[Actions, Position]] = [((), position)]
        seen: set[Position] = set()
        for actions, current in queue:  # The queue grows during the loop.
            with suppress(IllegalActionError):
                yield actions, current.end_turn()
            for action in current.actions():
                after = self._play(current, action)
                if after in seen:
                    continue
                seen.add(after)
                if after.side == position.side:
                    queue.append(((*actions, action), after))
                else:
                    yield (*actions, action), after

    def _play(self, position: Position, action: Action) -> Position:
        """Return the position after an action, and count it as visited."""
        self._visited += 1
        return position.play(action)[1]
