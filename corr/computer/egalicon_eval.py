"""Egalicon for the computer: keep some of every kind, and hunt the opponent's scarcest."""

from collections.abc import Iterable, Iterator
from typing import Final

from corr.rules.egalicon import BEATS, LETTERS, NEIGHBOURS, POINTS, Egalicon, distance
from corr_pgx.model import OTHER_SIDE, Action

# By how many of a kind are left: what they are worth, and how keenly each is hunted.
_WORTH: Final = (0, 1000, 1500, 1800, 2000)
_KEENNESS: Final = (0, 6, 3, 2, 1)
_SQUARES: Final = range(len(POINTS))
_NEARNESS: Final = tuple(tuple(6 - distance(one, other) for other in _SQUARES) for one in _SQUARES)


def score(position: Egalicon) -> int:
    pieces = "".join(position.towers)
    tops: dict[str, list[int]] = {kind: [] for kind in BEATS}
    for square, tower in enumerate(position.towers):
        if tower:
            tops[tower[-1]].append(square)
    own, enemy = LETTERS[position.side], LETTERS[OTHER_SIDE[position.side]]
    return _standing(own, pieces, tops) - _standing(enemy, pieces, tops)


def winning_candidates(position: Egalicon) -> Iterable[Action]:
    return position.actions()


def _standing(kinds: str, pieces: str, tops: dict[str, list[int]]) -> int:
    total = 0
    for kind in kinds:
        total += _WORTH[pieces.count(kind)]
        if prey := tops[BEATS[kind]]:
            keenness = _KEENNESS[pieces.count(BEATS[kind])]
            for hunter in tops[kind]:
                total += keenness * max(map(_NEARNESS[hunter].__getitem__, prey))
    return total


def captures(position: Egalicon) -> Iterator[Action]:
    towers, ours = position.towers, LETTERS[position.side]
    for origin, tower in enumerate(towers):
        if tower and tower[0] in ours:
            prey = BEATS[tower[-1]]
            for target in NEIGHBOURS[origin]:
                if towers[target][-1:] == prey:
                    yield Action("move", POINTS[origin], POINTS[target], True)
                    if len(tower) > 1:
                        yield Action("top", POINTS[origin], POINTS[target], True)


def proof_candidates(position: Egalicon) -> Iterable[Action]:
    """Fewer than `winning_tries`, whose count the seeded turns depend on.

    A plain move fills one square, so it cannot block a side that has two to go to.
    """
    towers, theirs, free = position.towers, LETTERS[OTHER_SIDE[position.side]], set[int]()
    for square, tower in enumerate(towers):
        if tower and tower[0] in theirs:
            free.update(other for other in NEIGHBOURS[square] if not towers[other])
            if len(free) > 1:
                return captures(position)
    return position.actions()
