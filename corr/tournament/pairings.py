"""The Berger tables."""

Round = list[tuple[int, int]]
"""Pairs of players' numbers, which count from 1. The first of a pair is Red."""


def round_robin(players: int, *, double: bool = False) -> list[Round]:
    """With an odd field, whoever would meet the last number has a bye."""
    rounds = _berger(players + players % 2)
    if double:
        # Without the swap, some would have one colour three times running at the turn.
        first = rounds[:-2] + rounds[-2:][::-1]
        rounds = first + [[(blue, red) for red, blue in pairs] for pairs in rounds]
    return [[pair for pair in pairs if max(pair) <= players] for pairs in rounds]


def _berger(size: int) -> list[Round]:
    """All but the last number stand in a circle, which turns half way round for each round."""
    circle, half = size - 1, size // 2
    rounds = []
    for index in range(circle):
        pivot = index * half % circle
        first = (size, pivot + 1) if index % 2 else (pivot + 1, size)
        others = [((pivot + n) % circle + 1, (pivot - n) % circle + 1) for n in range(1, half)]
        rounds.append([first, *others])
    return rounds
