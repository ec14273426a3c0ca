"""FIDE's Tournament Report File, in which every field has fixed columns. Red is White."""

from collections.abc import Iterator, Mapping
from typing import Final

from corr.errors import RefusedError
from corr.model.identity import strip_combining_marks
from corr.render.terminal import printable
from corr.tournament.standings import BYE, CardEntry, ScoreCards, total_points
from corr_pgx.text import collapse_whitespace

_NAME_COLUMNS: Final = 33
_MOST_PLAYERS: Final = 9999
_MOST_POINTS: Final = 99.5
_PLAYED: Final = {1.0: "1", 0.5: "=", 0.0: "0", None: " "}


def format_trf(
    title: str, cards: ScoreCards, ranks: Mapping[str, int], rounds: int
) -> Iterator[str]:
    """`rounds` is how many there will be. A name that ASCII cannot hold is whole in a comment."""
    if len(cards) > _MOST_PLAYERS or max(map(total_points, cards.values())) > _MOST_POINTS:
        raise RefusedError(f"TRF has room for {_MOST_PLAYERS:,} players and {_MOST_POINTS} points")
    numbers = {name: number for number, name in enumerate(cards, 1)}
    yield f"012 {printable(collapse_whitespace(title))}"
    yield f"062 {len(cards)}"
    yield f"XXR {rounds}"
    for name, card in cards.items():
        number, shown = numbers[name], _in_ascii(name) or f"Player {numbers[name]}"
        games = "".join(f"  {_game(meeting, numbers)}" for meeting in card)
        # The blanks are for sex and title; and for rating, federation, FIDE number and birth.
        who = f"{number:4}{'':6}{shown:{_NAME_COLUMNS}}{'':33}"
        yield f"001 {who}{total_points(card):4.1f} {ranks.get(name, number):4}{games}"
    for name, number in numbers.items():
        if _in_ascii(name) != name:
            yield f"### {number} is {printable(collapse_whitespace(name))}"


def _game(meeting: CardEntry, numbers: Mapping[str, int]) -> str:
    if not meeting.opponent:
        return "0000 - U" if meeting == BYE else "0000 - Z"
    result = _PLAYED[meeting.points] if meeting.is_played else "+" if meeting.points else "-"
    return f"{numbers[meeting.opponent]:4} {'w' if meeting.side == 'red' else 'b'} {result}"


def _in_ascii(name: str) -> str:
    """Some readers count bytes, and a wider letter would move every result after it."""
    plain = strip_combining_marks(name)
    return plain[:_NAME_COLUMNS] if plain.isascii() and plain.isprintable() else ""
