"""The one clock, which gives a deadline from the record alone. Times are whole minutes, in UTC.

A *pause* is an interval that is not charged to one side, neither to its time nor to its leave.
The tags `RedPause` and `BluePause` list them.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Final, NamedTuple

from corr.errors import RefusedError
from corr.model.fingerprints import move_keys
from corr.model.game import Game
from corr.model.timecontrol import DAY, HOUR, ZERO_DURATION, format_duration
from corr_pgx.dates import format_time, parse_time, to_utc_minute
from corr_pgx.model import SIDES, Side

PAUSE_TAGS: Final[dict[Side, str]] = {"red": "RedPause", "blue": "BluePause"}
NEVER: Final = to_utc_minute(datetime.max.replace(tzinfo=UTC))


class Pause(NamedTuple):
    start: datetime
    end: datetime

    def __str__(self) -> str:
        return f"{format_time(self.start)}/{format_time(self.end)}"


def parse_pauses(text: str) -> list[Pause]:
    """Parse a pause tag. Raises `ValueError`, with advice."""
    pauses = []
    for interval in text.replace(",", " ").split():
        first, _, last = interval.partition("/")
        start, end = parse_time(first), parse_time(last)
        if not (start and end and start < end):
            raise ValueError(
                "a pause is a start and a later end, as in 2026-10-01T10:00Z/2026-10-12T00:00Z"
            )
        pauses.append(Pause(start, end))
    return join_pauses(pauses)


def format_pauses(pauses: Iterable[Pause]) -> str:
    return " ".join(map(str, pauses))


def join_pauses(pauses: Iterable[Pause]) -> list[Pause]:
    """Return the same stretches of time in order, with no two that touch and none that is empty."""
    joined: list[Pause] = []
    for pause in sorted(pauses):
        if joined and pause.start <= joined[-1].end:
            joined[-1] = Pause(joined[-1].start, max(joined[-1].end, pause.end))
        elif pause.start < pause.end:
            joined.append(pause)
    return joined


def list_pauses(game: Game, side: Side) -> list[Pause]:
    return parse_pauses(game.tags.get(PAUSE_TAGS[side], ""))


def set_pauses(game: Game, side: Side, pauses: Iterable[Pause]) -> Game:
    tag = PAUSE_TAGS[side]
    value = format_pauses(join_pauses(pauses))
    if value == game.tags.get(tag, ""):
        return game
    tags = {**game.tags, tag: value}
    if not value:
        del tags[tag]
    return replace(game, tags=tags)


def add_pauses(game: Game, side: Side, pauses: Iterable[Pause]) -> Game:
    return set_pauses(game, side, [*list_pauses(game, side), *pauses])


def add_delays(
    game: Game, delivery_times: Mapping[str, datetime], ignored: timedelta = HOUR
) -> Game:
    """Return the game with a pause for each side that waited for a turn, or for the invitation.

    `delivery_times` say when each was passed on, by its key from `move_keys`. A delay of up to
    `ignored` counts as none, since it may only be two clocks that disagree.
    """
    if not (delivery_times and game.identity.time_control):
        return game
    timestamps = [game.identity.start, *(turn.at for turn in game.turns)]
    delays: dict[Side, list[Pause]] = {side: [] for side in SIDES}
    for key, at, position in zip(move_keys(game), timestamps, game.positions, strict=False):
        if at and delivery_times.get(key, at) - at > ignored:
            delays[position.side].append(Pause(at, delivery_times[key]))
    for side, pauses in delays.items():
        game = add_pauses(game, side, pauses)
    return game


class Clock:
    """Keeps both sides' time in a timed game, from its start. Call `press` for each turn."""

    def __init__(self, game: Game) -> None:
        assert game.identity.time_control
        assert game.identity.start
        self._control = control = game.identity.time_control
        self.running_since = game.identity.start
        self._pauses = {side: list_pauses(game, side) for side in SIDES}
        self._time_left: dict[Side, timedelta] = dict.fromkeys(SIDES, control.allowance)
        self._leave_left: dict[Side, timedelta] = dict.fromkeys(SIDES, control.leave)
        self._turns_played: dict[Side, int] = dict.fromkeys(SIDES, 0)

    def turn_time(self, side: Side) -> timedelta:
        """Return how long a side has for this turn. With an empty bank, that is its leave."""
        return self._time_left[side] or self._leave_left[side]

    def has_time(self, side: Side) -> bool:
        """Return whether a side has any time besides its leave."""
        return bool(self._time_left[side])

    def due(self, side: Side) -> datetime:
        """Return the last minute at which `side` can move without using leave."""
        return self._find_end(side, self._time_left[side])

    def deadline(self, side: Side) -> datetime:
        """Return the last minute at which `side` can move before a claim on time holds."""
        return self._find_end(side, self._time_left[side] + self._leave_left[side])

    def press(self, side: Side, at: datetime) -> None:
        control = self._control
        left = self._time_left[side] - self._count_time(side, at)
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
        self.running_since = max(at, self.running_since)

    def _count_time(self, side: Side, until: datetime) -> timedelta:
        """Return how much of the present turn, up to a time, is charged to a side."""
        charged = until - self.running_since
        for pause in self._pauses[side]:
            overlap = min(pause.end, until) - max(pause.start, self.running_since)
            charged -= max(overlap, ZERO_DURATION)
        return max(charged, ZERO_DURATION)

    def _find_end(self, side: Side, allowed: timedelta) -> datetime:
        """Return when a side will have been charged so much in the present turn."""
        time = self.running_since
        for pause in self._pauses[side]:
            before_pause = max(pause.start - time, ZERO_DURATION)
            if before_pause > allowed:
                break
            allowed -= before_pause
            time = max(time, pause.end)
        return time + min(allowed, NEVER - time)


def current_time() -> datetime:
    return to_utc_minute(datetime.now(UTC))


def read_clock(game: Game) -> Clock | None:
    """Return the clock as it stands after the last turn, or None if the game is not timed."""
    if not (game.identity.time_control and game.identity.start):
        return None
    clock = Clock(game)
    for turn in game.turns:
        clock.press(turn.side, turn.at or game.identity.start)
    return clock


def deadline(game: Game) -> datetime | None:
    """Return the last minute for the turn after the last, even if the game has ended there."""
    clock = read_clock(game)
    return clock.deadline(game.position.side) if clock else None


def current_deadline(game: Game) -> datetime | None:
    return None if game.is_over else deadline(game)


def current_due_time(game: Game) -> datetime | None:
    """Return the last minute that uses no leave, or None if the game is over or not timed."""
    clock = None if game.is_over else read_clock(game)
    return clock.due(game.position.side) if clock else None


def find_turn_start(game: Game) -> datetime | None:
    """Return when the present turn began, or None if the game is over or not timed."""
    start = game.identity.start
    if game.is_over or not (game.identity.time_control and start):
        return None
    return max(start, game.last_timestamp or start)


def find_pause_start(game: Game, side: Side, now: datetime) -> datetime:
    """Return when a pause that is given now begins. After a deadline it would be of no use."""
    limit = current_deadline(game) if game.is_turn_of(side) else None
    return min(now, limit or now)


def pause_for_delay(game: Game, now: datetime) -> Game:
    """Pause the side on turn for the time that its turn has waited, if that is over an hour."""
    start = find_turn_start(game)
    if start is None or now - start <= HOUR:
        return game
    return add_pauses(game, game.position.side, [Pause(start, now)])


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


def deadline_sort_key(game: Game) -> tuple[datetime, datetime]:
    """Return a key that sorts the nearest deadline first, and then the longest wait."""
    return current_due_time(game) or NEVER, game.last_timestamp or NEVER
