"""Looks ahead over whole turns. Its effort is a count of positions, never a time."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from operator import attrgetter
from random import Random
from typing import Any, Final, NamedTuple

from corr.computer.lookahead import Actions, Lookahead, SearchLimitError
from corr.rules.position import Position
from corr_pgx.model import Action, Side

_WON: Final = 1_000_000
_FIRST_TURNS: Final = 80
_FEWEST_KEPT: Final = 8
_DEEPEST: Final = 8
# A position that is only checked for a win costs a fraction of one that is scored.
_GUARDING_EFFORT: Final = 6


class Evaluation(NamedTuple):
    """What the search needs to be told about a game."""

    score: Callable[[Any], int]
    """How good an undecided position is for the side on turn."""
    winning_candidates: Callable[[Any], Iterable[Action]]
    """Legal actions, among them every one that can lead to a win within this turn."""
    effort: int
    """How many positions make about two seconds."""
    replies: int
    """How many turns to follow from each position after the first."""


class _Choice(NamedTuple):
    score: float
    actions: Actions
    position: Position


class Search(Lookahead):
    def __init__(self, evaluation: Evaluation, chance: Random) -> None:
        self._evaluation = evaluation
        self._chance = chance
        super().__init__(evaluation.winning_candidates)

    def greedy_turn(self, position: Position) -> Actions:
        """Each action is the one that looks best at once."""
        side, actions = position.side, list[Action]()
        while position.side == side and (choices := self._steps(_Choice(0, (), position), set())):
            best = max(choices, key=attrgetter("score"))
            actions += best.actions
            position = best.position
        return tuple(actions)

    def best_turn(self, position: Position) -> Actions:
        """A win if there is one; else the best of the turns that leave the opponent none."""
        if win := self._win(position, set()):
            return win
        choices = self._turns(position, _FIRST_TURNS)
        choices = self._guarding(position, choices) or choices[:1]
        with suppress(SearchLimitError):
            for depth in range(1, _DEEPEST):
                if len(choices) > 1:
                    self._rank(choices, depth)
                    del choices[max(_FEWEST_KEPT, len(choices) // 2) :]
        return choices[0].actions

    def _guarding(self, position: Position, choices: list[_Choice]) -> list[_Choice]:
        """Those of the good-looking turns that are safe; if none is, any safe turn at all."""
        effort = self._evaluation.effort
        safe: list[_Choice] = []
        for choice in choices:
            if self._visited > effort * (1 if safe else _GUARDING_EFFORT):
                return safe
            if self._is_safe(choice.position):
                safe.append(choice)
            if len(safe) == _FIRST_TURNS:
                break
        if safe:
            return safe
        for actions, after in self._every_turn(position):
            if self._visited > effort * _GUARDING_EFFORT:
                break
            if self._is_safe(after):
                return [_Choice(0, actions, after)]
        return []

    def _rank(self, choices: list[_Choice], depth: int) -> None:
        """Sort the choices, best first. If effort runs out, the best so far is still first."""
        best = float(-2 * _WON)
        for index, choice in enumerate(choices):
            score = -self._value(choice.position, depth, -2 * _WON, -best)
            choices[index] = choice._replace(score=score)
            if score > best:
                best = score
                choices.insert(0, choices.pop(index))
        choices.sort(key=attrgetter("score"), reverse=True)

    def _value(self, position: Position, depth: int, alpha: float, beta: float) -> float:
        """Negamax with cut-offs, over the few turns that look best."""
        if self._visited > self._evaluation.effort:
            raise SearchLimitError
        best = float(-2 * _WON)
        for choice in self._turns(position, self._evaluation.replies)[: self._evaluation.replies]:
            if choice.position.outcome:
                score = choice.score * (1 + depth / 100)  # Win soon, and lose late.
            elif depth == 1:
                score = choice.score
            else:
                score = -self._value(choice.position, depth - 1, -beta, -max(alpha, best))
            best = max(best, score)
            if best >= beta:
                break
        return best

    def _turns(self, position: Position, width: int) -> list[_Choice]:
        """Whole turns, best first. After each action, only the best `width` go on."""
        turns: list[_Choice] = []
        unfinished, seen = [_Choice(0, (), position)], set[Position]()
        while unfinished:
            steps = []
            for choice in unfinished:
                further = self._steps(choice, seen)
                steps += further
                if not further:
                    ended = choice.position.end_turn()
                    turns.append(_Choice(self._score(ended, position.side), choice.actions, ended))
            steps.sort(key=attrgetter("score"), reverse=True)
            turns += (step for step in steps if step.position.side != position.side)
            unfinished = [step for step in steps if step.position.side == position.side][:width]
        return sorted(turns, key=attrgetter("score"), reverse=True)

    def _steps(self, choice: _Choice, seen: set[Position]) -> list[_Choice]:
        """The choice with each further action that leads somewhere new."""
        steps, position = [], choice.position
        for action in position.actions():
            after = self._play(position, action)
            if after not in seen:
                seen.add(after)
                steps.append(
                    _Choice(self._score(after, position.side), (*choice.actions, action), after)
                )
        return steps

    def _score(self, position: Position, side: Side) -> float:
        """For `side`. Chance adds less than one point, so it only breaks ties."""
        if position.outcome:
            return _WON if position.outcome.winner == side else -_WON
        score = self._evaluation.score(position)
        return (score if position.side == side else -score) + self._chance.random()
