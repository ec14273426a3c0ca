"""Build the rows of `corr status`: whose turn it is in each game, since when, and until when."""

from datetime import UTC, datetime
from enum import IntEnum, auto
from typing import Final, NamedTuple

from corr.model import clocks, players
from corr.model.clocks import DeliveryTimes
from corr.model.game import Game
from corr.model.players import PlayerRef
from corr.model.timecontrol import format_duration
from corr.render import diagnostics, json_output
from corr.render.terminal import pluralise
from corr.render.text import (
    describe_last_move,
    describe_mail_delay,
    describe_result,
    describe_time_left,
)
from corr.verify.document import Verdict
from corr_pgx.dates import format_time

# Stands in for a missing time, so that it sorts last.
_NEVER: Final = datetime.max.replace(tzinfo=UTC)


class _Group(IntEnum):
    """The groups of games, in the order in which they are listed."""

    NOT_SENT = auto()
    YOUR_TURN = auto()
    THEIR_TURN = auto()
    YOURS_AND_OVER = auto()
    IN_PLAY = auto()
    OVER = auto()
    INVALID = auto()


class StatusRow(NamedTuple):
    """One game's entry in the status list."""

    urgency: tuple[int, datetime, datetime]
    """The sort key: the game's group, and then its `deadline_sort_key`."""
    cells: tuple[str, str, str, str]
    """The text columns: the file, the name of the game, the players and the state."""
    data: json_output.JsonObject
    """The object for `--format json`."""


def deadline_sort_key(game: Game) -> tuple[datetime, datetime]:
    """Return a key that sorts the nearest deadline first, and then the longest wait."""
    return clocks.current_due_time(game) or _NEVER, game.last_timestamp or _NEVER


def build_status_row(
    verdict: Verdict,
    who: PlayerRef | None,
    now: datetime,
    *,
    unsent: bool = False,
    waiting: int = 0,
    delivery_times: DeliveryTimes | None = None,
) -> StatusRow:
    """Build the row for one game, as the player `who` sees it.

    `unsent` says that the player's last move has not been sent. `waiting` is the number of mails
    that need the player's decision.
    """
    data = json_output.verdict_to_json(verdict)
    file = verdict.source.file
    if verdict.source.index != 1:
        file += f"#{verdict.source.index}"
    pairing = f"{data['red'] or 'Red'} v {data['blue'] or 'Blue'}"

    game = verdict.game
    if game is None:
        error = verdict.errors[0]
        state = f"invalid at line {error.line}: {diagnostics.explain_problem(error)}"
        cells = (file, data["game"] or "?", pairing, state)
        return StatusRow((_Group.INVALID, _NEVER, _NEVER), cells, data)

    your_sides = players.matching_sides(game, who) if who else []
    your_turn = not game.is_over and game.position.side in your_sides
    group = _choose_group(game, is_yours=bool(your_sides), your_turn=your_turn)
    parts = [_describe_state(game, now, your_turn=your_turn)]
    if delay := describe_mail_delay(game, delivery_times or {}):
        parts.append(delay)
    if waiting:
        group = _Group.YOUR_TURN
        if not (your_turn or game.is_over):
            # The waiting mail may hold the opponent's turn, so do not say that they are to play.
            parts.clear()
        parts.insert(0, f"WAITING FOR YOU: {pluralise(waiting, 'mail')} to settle with `corr next`")
    if unsent:
        group = _Group.NOT_SENT
        parts.insert(0, f"NOT SENT: {describe_last_move(game)}")

    data |= json_output.state_to_json(game, now)
    data |= {"your_turn": your_turn, "unsent": unsent, "waiting": waiting}
    cells = (file, game.rules.name, pairing, "; ".join(parts))
    return StatusRow((group, *deadline_sort_key(game)), cells, data)


def _choose_group(game: Game, *, is_yours: bool, your_turn: bool) -> _Group:
    if game.is_over:
        return _Group.YOURS_AND_OVER if is_yours else _Group.OVER
    if your_turn:
        return _Group.YOUR_TURN
    if is_yours:
        return _Group.THEIR_TURN
    return _Group.IN_PLAY


def _describe_state(game: Game, now: datetime, *, your_turn: bool) -> str:
    """Give the result, or say who is to play, since when and until when."""
    if game.is_over:
        return describe_result(game)
    state = f"{game.name_of(game.position.side)} to play"
    if your_turn:
        state = f"YOUR TURN: {state}"
    if since := game.last_timestamp:
        state += f" since {format_time(since)}"
        if since < now:
            state += f" ({format_duration(now - since)})"
    if time_left := describe_time_left(game, now):
        state += f"; {time_left}"
    if game.has_open_offer:
        state += "; draw offered"
    return state
