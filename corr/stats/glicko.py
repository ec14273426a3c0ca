"""The Glicko-2 rating system, following the steps and symbols of Mark Glickman's paper."""

import math
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

TAU: Final = 0.5
"""The system constant, which limits how fast a volatility can change."""

MAX_VOLATILITY: Final = 0.1
"""The bound that lichess uses. Without one, a long run of upsets makes a rating explode."""

_INITIAL_RATING: Final = 1500.0
_SCALE: Final = 173.7178
_TOLERANCE: Final = 1e-6
# Beyond this lead, an expected score rounds to 0 or 1, and the variance is undefined.
_MAX_LEAD: Final = 30.0


class GlickoRating(NamedTuple):
    """A player's estimated strength. The defaults are those of a new player."""

    rating: float = _INITIAL_RATING
    deviation: float = 350.0
    volatility: float = 0.06


class OpponentScore(NamedTuple):
    """An opponent's rating at the start of the period, and the points scored against them."""

    opponent: GlickoRating
    points: float


def apply_inactivity(player: GlickoRating, periods: int) -> GlickoRating:
    """Return a player's rating after some periods without a game. Only the deviation grows."""
    growth = player.volatility * _SCALE * math.sqrt(periods)
    return player._replace(deviation=math.hypot(player.deviation, growth))


def update_rating(player: GlickoRating, outcomes: Sequence[OpponentScore]) -> GlickoRating:
    """Return a player's rating after a period with at least one game.

    The sums are exact, so the order of the games does not matter.
    """
    information_terms = []
    surprise_terms = []
    for opponent, points in outcomes:
        weight = 1 / math.sqrt(1 + 3 * (opponent.deviation / _SCALE / math.pi) ** 2)
        lead = weight * (player.rating - opponent.rating) / _SCALE
        lead = max(-_MAX_LEAD, min(lead, _MAX_LEAD))
        expected = 1 / (1 + math.exp(-lead))
        information_terms.append(weight**2 * expected * (1 - expected))
        surprise_terms.append(weight * (points - expected))
    variance = 1 / math.fsum(information_terms)
    surprise = math.fsum(surprise_terms)

    phi = player.deviation / _SCALE
    volatility = _update_volatility(player.volatility, phi, variance, variance * surprise)
    volatility = min(volatility, MAX_VOLATILITY)
    new_phi = 1 / math.sqrt(1 / (phi**2 + volatility**2) + 1 / variance)
    rating = player.rating + _SCALE * new_phi**2 * surprise
    return GlickoRating(rating, _SCALE * new_phi, volatility)


def _update_volatility(volatility: float, phi: float, variance: float, improvement: float) -> float:
    """Return the new volatility (step 5), by solving for the logarithm of its square."""
    start = math.log(volatility**2)
    spread = phi**2 + variance

    def slope(x: float) -> float:
        total = spread + math.exp(x)
        return math.exp(x) * (improvement**2 - total) / (2 * total**2) - (x - start) / TAU**2

    if improvement**2 > spread:
        end = math.log(improvement**2 - spread)
    else:
        end = start - TAU
        while slope(end) < 0:
            end -= TAU
    return math.exp(_find_root(slope, start, end) / 2)


def _find_root(f: Callable[[float], float], a: float, b: float) -> float:
    """Find a root of `f` between `a` and `b`, by the Illinois method."""
    f_a = f(a)
    f_b = f(b)
    while abs(b - a) > _TOLERANCE:
        c = a + (a - b) * f_a / (f_b - f_a)
        f_c = f(c)
        if f_c * f_b <= 0:
            a = b
            f_a = f_b
        else:
            f_a /= 2
        b = c
        f_b = f_c
    return a
