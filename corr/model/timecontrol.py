"""The `TimeControl` tag, and lengths of time in words."""

import re
from datetime import timedelta
from typing import Final, NamedTuple

from corr_pgx.text import split_fields

HOUR: Final = timedelta(hours=1)
DAY: Final = timedelta(days=1)
ZERO_DURATION: Final = timedelta(0)

_NUMBER: Final = "[1-9][0-9]{0,3}"
_LENGTH: Final = f"{_NUMBER}[dh]"
_CONTROL: Final = rf"(?:({_NUMBER})/(?!.*\+))?({_LENGTH})(?:\+({_LENGTH}))?(?:leave({_LENGTH}))?"


class TimeControl(NamedTuple):
    """`allowance` for each turn; or a bank that starts with it, and gains it again after so many
    `turns`, or gains an `increment` after each."""

    allowance: timedelta
    turns: int = 0
    increment: timedelta = ZERO_DURATION
    leave: timedelta = ZERO_DURATION
    """For the whole game. Time taken past what is due comes out of it."""

    def __str__(self) -> str:
        text = (
            f"{self.turns}/{_written(self.allowance)}" if self.turns else _written(self.allowance)
        )
        text += f"+{_written(self.increment)}" if self.increment else ""
        return f"{text} leave {_written(self.leave)}" if self.leave else text


def parse_time_control(typed: str) -> TimeControl:
    found = re.fullmatch(_CONTROL, "".join(split_fields(typed)).lower())
    if not found:
        raise ValueError(
            "type 3d or 36h for each turn, 10/50d for 50 days in every 10 turns, or 30d+3d for 30 "
            'days and 3 more after each turn; "leave 30d" may follow any of them'
        )
    allowance, increment, leave = (
        parse_duration(part or "") or ZERO_DURATION for part in found.groups()[1:]
    )
    return TimeControl(allowance, int(found[1] or 0), increment, leave)


def _written(length: timedelta) -> str:
    return f"{length // HOUR}h" if length % DAY else f"{length.days}d"


def format_duration(length: timedelta) -> str:
    """A length of time in its two largest units, rounded down: `2d 5h`, `3h 20m`, `1m`."""
    hours, minutes = divmod(length.seconds // 60, 60)
    parts = ((length.days, "d"), (hours, "h")) if length.days else ((hours, "h"), (minutes, "m"))
    return " ".join(f"{count}{unit}" for count, unit in parts if count) or "0m"


def parse_duration(typed: str) -> timedelta | None:
    """Such as `24h`, `2d` or `90m`; None if it is not one."""
    found = re.fullmatch(r"([0-9]{1,5})([dhm])", "".join(split_fields(typed)).lower())
    return int(found[1]) * {"d": DAY, "h": HOUR, "m": HOUR / 60}[found[2]] if found else None
