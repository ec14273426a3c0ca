"""Proves forced wins by trying every defence. When its effort is spent, it raises."""

from collections.abc import Iterator
from itertools import chain
from typing import Final

from corr.computer import egalicon_eval, phalanx_eval
from corr.computer.lookahead import Actions, Lookahead, SearchLimitError
from corr.model.game import position_after_turn
from corr.rules.egalicon import Egalicon
from corr.rules.position import Position
from corr_pgx.model import Action, Turn

Line = tuple[Turn, ...]

# To list a position's actions takes about as long as to play this many.
_COST_OF_A_LIST: Final = 3


def max_proof_depth(position: Position) -> int:
    """How many of a side's own turns a proof may take. A Phalanx turn has thousands of forms."""
    return 3 if isinstance(position, Egalicon) else 1


class Prover(Lookahead):
    """Its effort is a count of positions. It knows nothing of claims by repetition."""

    def __init__(self, position: Position, effort: float) -> None:
        is_egalicon = isinstance(position, Egalicon)
        super().__init__(
            egalicon_eval.proof_candidates if is_egalicon else phalanx_eval.winning_candidates
        )
        self.effort = effort
        self._known: dict[tuple[Position, int], Actions] = {}

    def shortest_win(self, position: Position, deepest: int) -> Line:
        """With the longest defence; empty if there is no win within `deepest` own turns."""
        depth = self._depth_of_win(position, deepest)
        effort, self.effort = self.effort, float("inf")  # The proof is done, and is only told.
        line = []
        while depth:
            line.append(Turn(position.number, position.side, self._win_within(position, depth)))
            position = position_after_turn(position, line[-1])
            if position.outcome:
                break
            defences = (
                (self._depth_of_win(after, depth - 1), actions, after)
                for actions, after in self._turns(position)
            )
            depth, actions, after = max(defences, key=lambda defence: defence[0])
            line.append(Turn(position.number, position.side, actions))
            position = after
        self.effort = effort
        return tuple(line)

    def is_lost(self, position: Position, depth: int) -> bool:
        """Whether every turn lets the other side win within `depth` of its own."""
        return self.safe_turn(position, depth) is None

    def safe_turn(self, position: Position, depth: int) -> Turn | None:
        """One after which the other side has no win within `depth` turns."""
        for actions, after in self._turns(position):
            if self.is_safe(after, depth):
                return Turn(position.number, position.side, actions)
        return None

    def is_safe(self, after: Position, depth: int) -> bool:
        """For the side that has just played."""
        if after.outcome:
            return after.outcome.winner != after.side
        if not isinstance(after, Egalicon):
            return self._is_safe(after)
        return not self._depth_of_win(after, depth)

    def material(self, position: Egalicon, depth: int = 4) -> int:
        """The pieces that the side on turn gains by the exchanges that it may start. No proof."""
        best = 0
        for action in egalicon_eval.captures(position) if depth and not position.outcome else ():
            best = max(best, self.material_after(position, action, depth - 1))
        return best

    def material_after(self, position: Egalicon, action: Action, depth: int = 4) -> int:
        after = self._play(position, action)
        assert isinstance(after, Egalicon)
        taken = len("".join(position.towers)) - len("".join(after.towers))
        return taken - self.material(after, depth)

    def _depth_of_win(self, position: Position, deepest: int) -> int:
        return next((n for n in range(1, deepest + 1) if self._win_within(position, n)), 0)

    def _win_within(self, position: Position, depth: int) -> Actions:
        if depth == 1:
            return self._win(position, set())
        if (known := self._known.get((position, depth))) is None:
            wins = (
                actions
                for actions, after in self._turns(position)
                if after.outcome or self.is_lost(after, depth - 1)
            )
            known = self._known[position, depth] = next(wins, ())
        return known

    def _turns(self, position: Position) -> Iterator[tuple[Actions, Position]]:
        self._spend(_COST_OF_A_LIST)
        if not isinstance(position, Egalicon):
            return self._every_turn(position)
        quiet = (action for action in position.actions() if not action.capture)
        actions = chain(egalicon_eval.captures(position), quiet)
        return (((action,), self._play(position, action)) for action in actions)

    def _win(self, position: Position, seen: set[Position]) -> Actions:
        self._spend(_COST_OF_A_LIST)
        return super()._win(position, seen)

    def _play(self, position: Position, action: Action) -> Position:
        self._spend(1)
        return position.play(action)[1]

    def _spend(self, positions: int) -> None:
        self.effort -= positions
        if self.effort < 0:
            raise SearchLimitError
