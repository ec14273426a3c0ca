"""The Berger tables."""

import json
import subprocess
import sys
from collections.abc import Collection
from importlib.util import find_spec
from typing import Final

from corr.errors import RefusedError
from corr.tournament import trf
from corr.tournament.standings import ScoreCards

RoundPairs = list[tuple[int, int]]
"""Pairs of players' numbers, which count from 1. The first of a pair is Red."""


def pair_round_robin(players: int, cycles: int = 1) -> list[RoundPairs]:
    """Each cycle reverses the colours. In an odd field, whoever would meet the last has a bye."""
    table = _berger(players + players % 2)
    # Without the swap, and the later cycles' mirroring, some would have one colour thrice running.
    rounds = table[:-2] + table[-2:][::-1] if cycles > 1 else [*table]
    for _ in range(cycles - 1):
        rounds += ([(blue, red) for red, blue in pairs] for pairs in table)
        table = rounds[: -len(table) - 1 : -1]
    return [[pair for pair in pairs if max(pair) <= players] for pairs in rounds]


def _berger(size: int) -> list[RoundPairs]:
    """All but the last number stand in a circle, which turns half way round for each round."""
    circle, half = size - 1, size // 2
    rounds = []
    for index in range(circle):
        pivot = index * half % circle
        first = (size, pivot + 1) if index % 2 else (pivot + 1, size)
        others = [((pivot + n) % circle + 1, (pivot - n) % circle + 1) for n in range(1, half)]
        rounds.append([first, *others])
    return rounds


GACRUX_REQUIREMENT: Final = "gacrux==1.11.65"
# Only its command line is documented. With -P, nothing is imported from the current folder.
_COMMAND: Final = ("-P", "-m", "gacrux.pairingchecker", "-i", "-", "-f", "TRF", "-p")
_DUTCH_WITH_RED_ON_TOP: Final = ("-m", "dutch", "-t", "w")


def pair_swiss_round(cards: ScoreCards, rounds: int, absent: Collection[str]) -> RoundPairs:
    """The best board first. Whoever is present and in no pair has the bye."""
    if find_spec("gacrux") is None:
        raise RefusedError(
            'a Swiss needs the extra "swiss", which is FIDE\'s pairing engine: '
            f"run `pip install {GACRUX_REQUIREMENT}`, or with pipx `pipx inject corr-games {GACRUX_REQUIREMENT}`"
        )
    away = [number for number, name in enumerate(cards, 1) if name in absent]
    report = [line for line in trf.format_trf("Swiss", cards, {}, rounds) if line.isascii()]
    pairs = _ask("".join(f"{line}\n" for line in report), away)
    if not pairs:
        raise RefusedError(
            "FIDE's rules allow no pairing for the next round, as too few players are left who "
            "have not met: end the tournament here, or `corr tournament add` a player"
        )
    seated = sorted(number for pair in pairs for number in pair if number)
    if seated != sorted(set(range(1, len(cards) + 1)) - set(away)):
        raise RefusedError("gacrux did not give each player one place, so nothing is dealt")
    return [pair for pair in pairs if all(pair)]


def _ask(report: str, away: list[int]) -> RoundPairs:
    """It exits with 0 whatever happens, so only its output tells."""
    unpaired = ["-u", *map(str, away)] if away else []
    command = [sys.executable, *_COMMAND, *_DUTCH_WITH_RED_ON_TOP, *unpaired]
    done = subprocess.run(command, input=report.encode(), capture_output=True, check=False)
    said = (done.stderr or done.stdout).decode(errors="replace").strip()
    cause = said.rpartition("\n")[2] or "it printed nothing"
    try:
        answer = json.loads(done.stdout)
        if not (errors := answer["status"]["error"]):
            return [(int(red), int(blue)) for red, blue in answer["pairingResult"]["pairs"]]
        cause = "; ".join(errors)
    except (ValueError, LookupError, TypeError):
        pass
    raise RefusedError(f"the pairing engine, which must be {GACRUX_REQUIREMENT}, failed: {cause}")
