"""Game clocks, deadlines and claims on time. All times are whole minutes, in UTC."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Final

from corr.errors import RefusedError
from corr.model.fingerprints import move_keys
from corr.model.game import Game
from corr.model.timecontrol import DAY, HOUR, ZERO_DURATION, TimeControl, format_duration
from corr_pgx.dates import format_time, to_utc_minute
from corr_pgx.model import SIDES, Side

_NEVER: Final = to_utc_minute(datetime.max.replace(tzinfo=UTC))

DeliveryTimes = Mapping[str, datetime]
"""When each move was first sent or first arrived, by its key from `move_keys`.

A referee's also say, by `arrival_key`, when each move stopped its own player's clock.
"""


def arrival_key(move_key: str) -> str:
    """Return the key in `DeliveryTimes` of the time that stands in for a move's timestamp."""
    return f"arrival of {move_key}"


class Clock:
    """A clock that keeps both sides' time. Call `press` for each turn, in order."""

    def __init__(
        self, control: TimeControl, start: datetime, delay: timedelta = ZERO_DURATION
    ) -> None:
        self._control = control
        self._last_timestamp = start
        self._running_since = _add_capped(start, delay)
        self._time_left: dict[Side, timedelta] = dict.fromkeys(SIDES, control.allowance)
        self._leave_left: dict[Side, timedelta] = dict.fromkeys(SIDES, control.leave)
        self._turns_played: dict[Side, int] = dict.fromkeys(SIDES, 0)

    def due(self, side: Side) -> datetime:
        """Return the last minute at which `side` can move without using leave."""
        return _add_capped(self._running_since, self._time_left[side])

    def deadline(self, side: Side) -> datetime:
        """Return the last minute at which `side` can move before a claim on time holds."""
        return _add_capped(self.due(side), self._leave_left[side])

    def press(self, side: Side, at: datetime, delay: timedelta = ZERO_DURATION) -> None:
        """Charge `side` for a turn played at `at`. The other side's clock starts `delay` later."""
        control = self._control
        left = self._time_left[side] - max(at - self._running_since, ZERO_DURATION)
        if left < ZERO_DURATION:
            overrun = -left
            missed_deadline = overrun > self._leave_left[side]
            self._leave_left[side] = max(self._leave_left[side] - overrun, ZERO_DURATION)
            # A late turn that was not claimed leaves one day for the rest of the period.
            left = DAY if missed_deadline and control.turns else ZERO_DURATION

        self._turns_played[side] += 1
        if control.turns and self._turns_played[side] % control.turns == 0:
            left += control.allowance
        if control.turns or control.increment:
            self._time_left[side] = left + control.increment
        else:
            self._time_left[side] = control.allowance
        self._last_timestamp = max(at, self._last_timestamp)
        self._running_since = _add_capped(self._last_timestamp, delay)


def _add_capped(time: datetime, duration: timedelta) -> datetime:
    """Return `time + duration`, or the latest possible time if that would overflow."""
    return time + min(duration, _NEVER - time)


def current_time() -> datetime:
    """Return the current minute, in UTC."""
    return to_utc_minute(datetime.now(UTC))


def deadline(game: Game, delivery_times: DeliveryTimes | None = None) -> datetime | None:
    """Return the last minute for the next turn, or None if the game is not timed.

    With `delivery_times`, mail delays are not charged to the waiting player.
    """
    clock = _run_clock(game, delivery_times or {})
    if clock is None:
        return None
    return clock.deadline(game.position.side)


def current_deadline(game: Game, delivery_times: DeliveryTimes | None = None) -> datetime | None:
    """Return the deadline for the next turn, or None if the game is over or not timed."""
    if game.is_over:
        return None
    return deadline(game, delivery_times)


def current_due_time(game: Game, delivery_times: DeliveryTimes | None = None) -> datetime | None:
    """Return the last minute that uses no leave, or None if the game is over or not timed."""
    if game.is_over:
        return None
    clock = _run_clock(game, delivery_times or {})
    if clock is None:
        return None
    return clock.due(game.position.side)


def without_short_delays(game: Game, delivery_times: DeliveryTimes) -> dict[str, datetime]:
    """Leave out each delay of under an hour, which may only be two clocks that disagree."""
    if not delivery_times:
        return {}
    timestamps = [game.identity.start, *(turn.at for turn in game.turns)]
    return {
        key: delivery_times[key]
        for key, at in zip(move_keys(game), timestamps, strict=False)
        if at and key in delivery_times and delivery_times[key] - at >= HOUR
    }


def _run_clock(game: Game, delivery_times: DeliveryTimes) -> Clock | None:
    """Return the clock as it stands after the game's last turn, or None if there is no clock."""
    control = game.identity.time_control
    start = game.identity.start
    if not (control and start):
        return None
    timestamps = [start, *(turn.at or start for turn in game.turns)]
    delays = [ZERO_DURATION] * len(timestamps)
    if delivery_times:
        for index, key in enumerate(move_keys(game)[: len(timestamps)]):
            at = timestamps[index] = delivery_times.get(arrival_key(key), timestamps[index])
            delays[index] = max(delivery_times.get(key, at) - at, ZERO_DURATION)
    clock = Clock(control, start, delays[0])
    for turn, at, delay in zip(game.turns, timestamps[1:], delays[1:], strict=True):
        clock.press(turn.side, at, delay)
    return clock


def check_time_claim(
    game: Game, claimant: Side, at: datetime, write_time: Callable[[datetime], str] = format_time
) -> None:
    """Raise `RefusedError` unless a claim on time holds at `at`.

    The message is only the cause, for the caller to put into a sentence.
    """
    limit = deadline(game)
    on_turn = game.position.side
    if limit is None:
        raise RefusedError("this game has no TimeControl")
    if claimant == on_turn:
        raise RefusedError(
            f"{game.name_of(claimant)} is on turn, so the opponent's clock is not running"
        )
    if at <= limit:
        remaining = format_duration(limit - at)
        raise RefusedError(
            f"{game.name_of(on_turn)} has until {write_time(limit)}, {remaining} more"
        )
