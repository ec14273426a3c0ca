"""Deadlines. Time is in whole minutes, in UTC."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Final

from corr.errors import RefusedError
from corr.model.fingerprints import move_keys
from corr.model.game import Game
from corr.model.timecontrol import DAY, HOUR, ZERO_DURATION, TimeControl, format_duration
from corr_pgx.dates import format_time, to_utc_minute
from corr_pgx.model import SIDES, Side

_NEVER: Final = to_utc_minute(datetime.max.replace(tzinfo=UTC))


def current_time() -> datetime:
    return to_utc_minute(datetime.now(UTC))


DeliveryTimes = Mapping[str, datetime]
"""When acts were first sent or first arrived, by their `act_keys`."""


class Clock:
    """Both sides' time, as the turns are fed to it."""

    def __init__(
        self, control: TimeControl, start: datetime, delay: timedelta = ZERO_DURATION
    ) -> None:
        self._control = control
        self._last_stamp, self._running_since = start, _later(start, delay)
        self._left: dict[Side, timedelta] = dict.fromkeys(SIDES, control.allowance)
        self._leave: dict[Side, timedelta] = dict.fromkeys(SIDES, control.leave)
        self._turns: dict[Side, int] = dict.fromkeys(SIDES, 0)

    def due(self, side: Side) -> datetime:
        """The last minute that costs no leave."""
        return _later(self._running_since, self._left[side])

    def deadline(self, side: Side) -> datetime:
        """The last minute before a claim holds."""
        return _later(self.due(side), self._leave[side])

    def press(self, side: Side, at: datetime, delay: timedelta = ZERO_DURATION) -> None:
        """The other side's clock starts `delay` after the stamp."""
        control = self._control
        left = self._left[side] - max(at - self._running_since, ZERO_DURATION)
        if left < ZERO_DURATION:
            is_late = -left > self._leave[side]
            self._leave[side] = max(self._leave[side] + left, ZERO_DURATION)
            left = DAY if is_late and control.turns else ZERO_DURATION
        self._turns[side] += 1
        if control.turns:
            left += ZERO_DURATION if self._turns[side] % control.turns else control.allowance
        self._left[side] = (
            left + control.increment if control.turns or control.increment else control.allowance
        )
        self._last_stamp = max(at, self._last_stamp)
        self._running_since = _later(self._last_stamp, delay)


def deadline(game: Game, delivery_times: DeliveryTimes | None = None) -> datetime | None:
    """The last minute for the next turn: by the record, or with the post's delays not charged."""
    clock = _clock(game, delivery_times or {})
    return clock.deadline(game.position.side) if clock else None


def current_due_time(game: Game) -> datetime | None:
    """The last minute that costs no leave, in a timed game that is still in play."""
    clock = None if game.is_over else _clock(game, {})
    return clock.due(game.position.side) if clock else None


def _clock(game: Game, delivery_times: DeliveryTimes) -> Clock | None:
    control, start = game.identity.time_control, game.identity.start
    if not (control and start):
        return None
    stamps = [start, *(turn.at or start for turn in game.turns)]
    delays = [ZERO_DURATION] * len(stamps)
    if delivery_times:
        taken = (
            delivery_times.get(key, at) - at
            for key, at in zip(move_keys(game), stamps, strict=False)
        )
        delays = [delay if delay >= HOUR else ZERO_DURATION for delay in taken]
    clock = Clock(control, start, delays[0])
    for turn, at, delay in zip(game.turns, stamps[1:], delays[1:], strict=True):
        clock.press(turn.side, at, delay)
    return clock


def _later(time: datetime, length: timedelta) -> datetime:
    return time + min(length, _NEVER - time)


def current_deadline(game: Game) -> datetime | None:
    """The deadline of a timed game that is still in play."""
    return None if game.is_over else deadline(game)


def check_time_claim(game: Game, claimant: Side, at: datetime) -> None:
    """Raises `RefusedError`, with the bare cause, unless a claim on time holds at `at`."""
    due, on_turn = deadline(game), game.position.side
    if due is None:
        raise RefusedError("this game has no TimeControl")
    if claimant == on_turn:
        raise RefusedError(
            f"{game.name_of(claimant)} is on turn, so the opponent's clock is not running"
        )
    if at <= due:
        raise RefusedError(
            f"{game.name_of(on_turn)} has until {format_time(due)}, {format_duration(due - at)} more"
        )
