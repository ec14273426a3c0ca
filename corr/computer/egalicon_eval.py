"""Evaluate Egalicon positions, and list the actions worth searching.

The strategy is to keep some pieces of every kind, and to hunt the opponent's scarcest kind.
"""

from collections.abc import Iterable, Iterator
from typing import Final

from corr.rules.egalicon import BEATS, LETTERS, NEIGHBOURS, POINTS, SIZE, Egalicon, distance
from corr_pgx.model import OTHER_SIDE, Action

# Both tables are indexed by the number of pieces that are left of one kind.
_KIND_VALUE: Final = (0, 1000, 1500, 1800, 2000)
_HUNTING_WEIGHT: Final = (0, 6, 3, 2, 1)

_SQUARES: Final = range(len(POINTS))
_NEARNESS: Final = tuple(
    tuple(SIZE - distance(origin, target) for target in _SQUARES) for origin in _SQUARES
)


def score(position: Egalicon) -> int:
    """Return how good an undecided position is for the side on turn."""
    pieces = "".join(position.towers)
    tops: dict[str, list[int]] = {kind: [] for kind in BEATS}
    for square, tower in enumerate(position.towers):
        if tower:
            tops[tower[-1]].append(square)
    own_kinds = LETTERS[position.side]
    enemy_kinds = LETTERS[OTHER_SIDE[position.side]]
    return _score_side(own_kinds, pieces, tops) - _score_side(enemy_kinds, pieces, tops)


def _score_side(kinds: str, pieces: str, tops: dict[str, list[int]]) -> int:
    """Add up one side's material, and the nearness of each of its towers to the closest prey.

    `tops` maps each kind to the squares where it is the top piece.
    """
    total = 0
    for kind in kinds:
        total += _KIND_VALUE[pieces.count(kind)]
        prey_squares = tops[BEATS[kind]]
        if prey_squares:
            weight = _HUNTING_WEIGHT[pieces.count(BEATS[kind])]
            for hunter in tops[kind]:
                total += weight * max(map(_NEARNESS[hunter].__getitem__, prey_squares))
    return total


def winning_candidates(position: Egalicon) -> Iterable[Action]:
    """Return the actions that `Search` tries for an immediate win, which is all of them."""
    return position.actions()


def proof_candidates(position: Egalicon) -> Iterable[Action]:
    """Return the actions that `Prover` tries for an immediate win, usually only the captures.

    A move without a capture fills one square, so it cannot block a side that has two to go to.
    `winning_candidates` must not take this shortcut: seeded turns depend on how many it returns.
    """
    towers = position.towers
    enemy_kinds = LETTERS[OTHER_SIDE[position.side]]
    free_squares: set[int] = set()
    for square, tower in enumerate(towers):
        if tower and tower[0] in enemy_kinds:
            free_squares.update(target for target in NEIGHBOURS[square] if not towers[target])
            if len(free_squares) > 1:
                return captures(position)
    return position.actions()


def captures(position: Egalicon) -> Iterator[Action]:
    """Yield every capture that the side on turn can make."""
    towers = position.towers
    own_kinds = LETTERS[position.side]
    for origin, tower in enumerate(towers):
        if tower and tower[0] in own_kinds:
            prey = BEATS[tower[-1]]
            for target in NEIGHBOURS[origin]:
                if towers[target][-1:] == prey:
                    yield Action("move", POINTS[origin], POINTS[target], True)
                    if len(tower) > 1:
                        yield Action("top", POINTS[origin], POINTS[target], True)
