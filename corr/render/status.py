"""A player's games at a glance: whose turn it is, since when, and until when."""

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

_NO_HURRY: Final = datetime.max.replace(tzinfo=UTC)


class _Group(IntEnum):
    """In the order of the list."""

    NOT_SENT = auto()
    YOUR_TURN = auto()
    THEIR_TURN = auto()
    YOURS_AND_OVER = auto()
    IN_PLAY = auto()
    OVER = auto()
    INVALID = auto()


class StatusRow(NamedTuple):
    urgency: tuple[int, datetime, datetime]
    cells: tuple[str, str, str, str]
    data: json_output.JsonObject


def deadline_sort_key(game: Game) -> tuple[datetime, datetime]:
    """A sort key: the nearest deadline first, and then the longest wait."""
    return clocks.current_due_time(game) or _NO_HURRY, game.last_timestamp or _NO_HURRY


def build_status_row(
    verdict: Verdict,
    who: PlayerRef | None,
    now: datetime,
    *,
    unsent: bool = False,
    waiting: int = 0,
    delivery_times: DeliveryTimes | None = None,
) -> StatusRow:
    """`waiting` is how many mails wait for the player."""
    source, game, facts = verdict.source, verdict.game, json_output.verdict_to_json(verdict)
    file = source.file if source.index == 1 else f"{source.file}#{source.index}"
    pairing = f"{facts['red'] or 'Red'} v {facts['blue'] or 'Blue'}"
    if game is None:
        error = verdict.errors[0]
        state = f"invalid at line {error.line}: {diagnostics.explain_problem(error)}"
        return StatusRow(
            (_Group.INVALID, _NO_HURRY, _NO_HURRY),
            (file, facts["game"] or "?", pairing, state),
            facts,
        )
    sides = players.matching_sides(game, who) if who else []
    your_turn = not game.is_over and game.position.side in sides
    if game.is_over:
        group, parts = _Group.YOURS_AND_OVER if sides else _Group.OVER, [describe_result(game)]
    else:
        group = _Group.YOUR_TURN if your_turn else _Group.THEIR_TURN if sides else _Group.IN_PLAY
        parts = [_in_play(game, now, your_turn=your_turn)]
    parts += filter(None, [describe_mail_delay(game, delivery_times or {})])
    if waiting:
        mails = f"WAITING FOR YOU: {pluralise(waiting, 'mail')} to settle with `corr next`"
        group, parts = _Group.YOUR_TURN, [mails, *parts] if your_turn or game.is_over else [mails]
    if unsent:
        group, parts = _Group.NOT_SENT, [f"NOT SENT: {describe_last_move(game)}", *parts]
    facts |= json_output.state_to_json(game, now) | {
        "your_turn": your_turn,
        "unsent": unsent,
        "waiting": waiting,
    }
    return StatusRow(
        (group, *deadline_sort_key(game)), (file, game.rules.name, pairing, "; ".join(parts)), facts
    )


def _in_play(game: Game, now: datetime, *, your_turn: bool) -> str:
    name = game.name_of(game.position.side)
    state = f"YOUR TURN: {name} to play" if your_turn else f"{name} to play"
    if since := game.last_timestamp:
        state += f" since {format_time(since)}" + (
            f" ({format_duration(now - since)})" if since < now else ""
        )
    parts = (state, describe_time_left(game, now), "draw offered" if game.has_open_offer else "")
    return "; ".join(filter(None, parts))
