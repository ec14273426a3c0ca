"""Parse and format the `TimeControl` tag, and durations such as `2d`."""

import re
from datetime import timedelta
from typing import Final, NamedTuple

from corr_pgx.text import split_fields

HOUR: Final = timedelta(hours=1)
DAY: Final = timedelta(days=1)
ZERO_DURATION: Final = timedelta(0)

_UNITS: Final = {"d": DAY, "h": HOUR, "m": timedelta(minutes=1)}
_NUMBER: Final = "[1-9][0-9]{0,3}"
_DURATION: Final = f"{_NUMBER}[dh]"
_TIME_CONTROL: Final = (
    rf"(?:(?P<turns>{_NUMBER})/(?!.*\+))?"  # A number of turns rules out an increment.
    rf"(?P<allowance>{_DURATION})"
    rf"(?:\+(?P<increment>{_DURATION}))?"
    rf"(?:leave(?P<leave>{_DURATION}))?"
)


class TimeControl(NamedTuple):
    """How much time each player has. There are three kinds:

    - `3d`: the `allowance` is for each turn.
    - `10/50d`: a bank starts with the `allowance`, and gains it again after every so many `turns`.
    - `30d+3d`: a bank starts with the `allowance`, and gains the `increment` after each turn.
    """

    allowance: timedelta
    turns: int = 0
    increment: timedelta = ZERO_DURATION
    leave: timedelta = ZERO_DURATION
    """A reserve for the whole game. Time taken after a turn is due comes out of it."""

    def __str__(self) -> str:
        text = _format_days_or_hours(self.allowance)
        if self.turns:
            text = f"{self.turns}/{text}"
        if self.increment:
            text += f"+{_format_days_or_hours(self.increment)}"
        if self.leave:
            text += f" leave {_format_days_or_hours(self.leave)}"
        return text


def _format_days_or_hours(duration: timedelta) -> str:
    if duration % DAY:
        return f"{duration // HOUR}h"
    return f"{duration.days}d"


def parse_time_control(text: str) -> TimeControl:
    """Parse a time control such as `10/50d leave 30d`. Raises `ValueError`, with advice."""
    match = re.fullmatch(_TIME_CONTROL, "".join(split_fields(text)).lower())
    if not match:
        raise ValueError(
            "type 3d or 36h for each turn, 10/50d for 50 days in every 10 turns, or 30d+3d for 30 "
            'days and 3 more after each turn; "leave 30d" may follow any of them'
        )

    def read_duration(group: str) -> timedelta:
        return parse_duration(match[group] or "") or ZERO_DURATION

    return TimeControl(
        allowance=read_duration("allowance"),
        turns=int(match["turns"] or 0),
        increment=read_duration("increment"),
        leave=read_duration("leave"),
    )


def parse_duration(text: str) -> timedelta | None:
    """Parse a duration such as `24h`, `2d` or `90m`. Return None if the text is not one."""
    match = re.fullmatch(r"([0-9]{1,5})([dhm])", "".join(split_fields(text)).lower())
    if not match:
        return None
    count, unit = match.groups()
    return int(count) * _UNITS[unit]


def format_duration(duration: timedelta) -> str:
    """Format a duration in its two largest units, rounded down: `2d 5h`, `3h 20m` or `1m`."""
    hours, minutes = divmod(duration.seconds // 60, 60)
    parts = [(hours, "h"), (minutes, "m")]
    if duration.days:
        parts = [(duration.days, "d"), (hours, "h")]
    return " ".join(f"{count}{unit}" for count, unit in parts if count) or "0m"
