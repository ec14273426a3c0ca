"""One rating period of Glicko-2, by the steps of Mark Glickman's paper."""

import math
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

TAU: Final = 0.5
_CENTRE: Final = 1500.0
_SCALE: Final = 173.7178
_TOLERANCE: Final = 1e-6
# Beyond this, an expected score rounds to 0 or 1, and the variance has no value.
_MOST_LEAD: Final = 30.0


class GlickoRating(NamedTuple):
    """The defaults are a newcomer's."""

    rating: float = _CENTRE
    deviation: float = 350.0
    volatility: float = 0.06


OpponentScore = tuple[GlickoRating, float]
"""An opponent as they were when the period began, and the points taken from them."""


def apply_inactivity(player: GlickoRating, periods: int) -> GlickoRating:
    """After so many periods without a game."""
    doubt = player.volatility * _SCALE * math.sqrt(periods)
    return player._replace(deviation=math.hypot(player.deviation, doubt))


def update_rating(player: GlickoRating, outcomes: Sequence[OpponentScore]) -> GlickoRating:
    """After a period with at least one game. Exact sums keep their order from mattering."""
    phi, informations, surprises = player.deviation / _SCALE, [], []
    for opponent, points in outcomes:
        weight = 1 / math.sqrt(1 + 3 * (opponent.deviation / _SCALE / math.pi) ** 2)
        lead = weight * (player.rating - opponent.rating) / _SCALE
        expected = 1 / (1 + math.exp(-max(-_MOST_LEAD, min(lead, _MOST_LEAD))))
        informations.append(weight**2 * expected * (1 - expected))
        surprises.append(weight * (points - expected))
    variance, surprise = 1 / math.fsum(informations), math.fsum(surprises)
    volatility = _volatility(player.volatility, phi, variance, variance * surprise)
    phi = 1 / math.sqrt(1 / (phi**2 + volatility**2) + 1 / variance)
    return GlickoRating(player.rating + _SCALE * phi**2 * surprise, _SCALE * phi, volatility)


def _volatility(before: float, phi: float, variance: float, improvement: float) -> float:
    """Step 5. The unknown is the logarithm of its square."""
    start, spread = math.log(before**2), phi**2 + variance

    def slope(x: float) -> float:
        total = spread + math.exp(x)
        return math.exp(x) * (improvement**2 - total) / (2 * total**2) - (x - start) / TAU**2

    if improvement**2 > spread:
        end = math.log(improvement**2 - spread)
    else:
        end = start - TAU
        while slope(end) < 0:
            end -= TAU
    return math.exp(_root(slope, start, end) / 2)


def _root(f: Callable[[float], float], a: float, b: float) -> float:
    """Between `a` and `b`, by the Illinois method."""
    at_a, at_b = f(a), f(b)
    while abs(b - a) > _TOLERANCE:
        c = a + (a - b) * at_a / (at_b - at_a)
        at_c = f(c)
        a, at_a = (b, at_b) if at_c * at_b <= 0 else (a, at_a / 2)
        b, at_b = c, at_c
    return a
