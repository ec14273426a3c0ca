"""Choose a good turn by a beam search over whole turns.

Effort is measured in positions visited, never in time, so a seed gives the same turn everywhere.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from operator import attrgetter
from random import Random
from typing import Any, Final, NamedTuple

from corr.computer.lookahead import Actions, Lookahead, SearchLimitError
from corr.rules.position import Position
from corr_pgx.model import Action, Side

_WIN_SCORE: Final = 1_000_000
_BELOW_ANY_SCORE: Final = -2.0 * _WIN_SCORE
_ROOT_WIDTH: Final = 80
_MIN_CANDIDATES: Final = 8
_MAX_DEPTH: Final = 7
# Checking a position for a win costs a fraction of scoring it, so the search for a safe turn may
# visit this many times more positions.
_SAFETY_EFFORT_FACTOR: Final = 6

_BY_SCORE: Final = attrgetter("score")


class Evaluation(NamedTuple):
    """What the search needs to know about one kind of game."""

    score: Callable[[Any], int]
    """Returns how good an undecided position is for the side on turn."""
    winning_candidates: Callable[[Any], Iterable[Action]]
    """Returns legal actions, including every one that can lead to a win within this turn."""
    effort: int
    """The number of positions to visit, which takes about two seconds."""
    replies: int
    """The number of turns to follow from each position after the first."""


class _Candidate(NamedTuple):
    """A turn or the start of one, with the position after it and its score for the mover."""

    score: float
    actions: Actions
    position: Position


class Search(Lookahead):
    """The search for one turn. `rng` breaks ties between equal scores."""

    def __init__(self, evaluation: Evaluation, rng: Random) -> None:
        super().__init__(evaluation.winning_candidates)
        self._evaluation = evaluation
        self._rng = rng

    def greedy_turn(self, position: Position) -> Actions:
        """Return the turn made by always taking the action with the best immediate score."""
        side = position.side
        actions: list[Action] = []
        while position.side == side:
            candidates = self._extend(_Candidate(0, (), position), set())
            if not candidates:
                break
            best = max(candidates, key=_BY_SCORE)
            actions += best.actions
            position = best.position
        return tuple(actions)

    def best_turn(self, position: Position) -> Actions:
        """Return a winning turn, or else the best turn that does not let the opponent win."""
        if win := self._find_win(position, set()):
            return win
        promising = self._promising_turns(position, _ROOT_WIDTH)
        candidates = self._keep_safe(position, promising)
        if not candidates:
            return promising[0].actions
        with suppress(SearchLimitError):
            for depth in range(1, _MAX_DEPTH + 1):
                if len(candidates) == 1:
                    break
                self._rank(candidates, depth)
                keep = max(_MIN_CANDIDATES, len(candidates) // 2)
                del candidates[keep:]
        return candidates[0].actions

    def _keep_safe(self, position: Position, candidates: list[_Candidate]) -> list[_Candidate]:
        """Return the candidates that allow no winning reply, or failing that any such turn.

        Return an empty list if there is none, or if effort runs out before one is found.
        """
        effort = self._evaluation.effort
        extended_effort = effort * _SAFETY_EFFORT_FACTOR
        safe: list[_Candidate] = []
        for candidate in candidates:
            limit = effort if safe else extended_effort
            if self._visited > limit:
                return safe
            if self._has_no_winning_reply(candidate.position):
                safe.append(candidate)
            if len(safe) == _ROOT_WIDTH:
                break
        if safe:
            return safe
        for actions, after in self._all_turns(position):
            if self._visited > extended_effort:
                break
            if self._has_no_winning_reply(after):
                return [_Candidate(0, actions, after)]
        return []

    def _rank(self, candidates: list[_Candidate], depth: int) -> None:
        """Rescore the candidates at this depth, and sort them in place, best first.

        If `SearchLimitError` interrupts this, the best so far is still first.
        """
        best = _BELOW_ANY_SCORE
        for index, candidate in enumerate(candidates):
            score = -self._negamax(candidate.position, depth, _BELOW_ANY_SCORE, -best)
            candidates[index] = candidate._replace(score=score)
            if score > best:
                best = score
                candidates.insert(0, candidates.pop(index))
        candidates.sort(key=_BY_SCORE, reverse=True)

    def _negamax(self, position: Position, depth: int, alpha: float, beta: float) -> float:
        """Score a position by alpha-beta search over the few turns that look best."""
        if self._visited > self._evaluation.effort:
            raise SearchLimitError
        width = self._evaluation.replies
        best = _BELOW_ANY_SCORE
        for candidate in self._promising_turns(position, width)[:width]:
            if candidate.position.outcome:
                score = candidate.score * (1 + depth / 100)  # Win soon, and lose late.
            elif depth == 1:
                score = candidate.score
            else:
                score = -self._negamax(candidate.position, depth - 1, -beta, -max(alpha, best))
            best = max(best, score)
            if best >= beta:
                break
        return best

    def _promising_turns(self, position: Position, width: int) -> list[_Candidate]:
        """Return whole turns, best first. After each action, only the best `width` go on."""
        side = position.side
        finished: list[_Candidate] = []
        unfinished = [_Candidate(0, (), position)]
        seen: set[Position] = set()
        while unfinished:
            steps = []
            for candidate in unfinished:
                extensions = self._extend(candidate, seen)
                steps += extensions
                if not extensions:
                    ended = candidate.position.end_turn()
                    finished.append(_Candidate(self._score(ended, side), candidate.actions, ended))
            steps.sort(key=_BY_SCORE, reverse=True)
            finished.extend(step for step in steps if step.position.side != side)
            unfinished = [step for step in steps if step.position.side == side][:width]
        return sorted(finished, key=_BY_SCORE, reverse=True)

    def _extend(self, candidate: _Candidate, seen: set[Position]) -> list[_Candidate]:
        """Return the candidate extended by each action that leads to a position not yet seen."""
        position = candidate.position
        extensions = []
        for action in position.actions():
            after = self._play(position, action)
            if after not in seen:
                seen.add(after)
                score = self._score(after, position.side)
                extensions.append(_Candidate(score, (*candidate.actions, action), after))
        return extensions

    def _score(self, position: Position, side: Side) -> float:
        """Score a position for `side`. The random part is below 1, so it only breaks ties."""
        if position.outcome:
            return _WIN_SCORE if position.outcome.winner == side else -_WIN_SCORE
        score = self._evaluation.score(position)
        if position.side != side:
            score = -score
        return score + self._rng.random()
