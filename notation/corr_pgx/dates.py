"""The `Date` tag, and times. Every time is in UTC and in whole minutes."""

import re
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Final

from corr_pgx.text import split_fields
from corr_pgx.tokens import DASH

_MONTHS: Final = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_YEAR_FIRST: Final = r"([0-9?]{4})([-./])([0-9]{1,2}|\?\?)\2([0-9]{1,2}|\?\?)"
_YEAR_LAST: Final = r"([0-9]{1,2})([-./])([0-9]{1,2})\2([0-9]{4})"
_DAY_AND_MONTH: Final = r"([0-9]{1,2})\.?[ -]([a-z]{3,9})\.?,?[ -]([0-9]{4})"
_MONTH_AND_DAY: Final = r"([a-z]{3,9})\.? ([0-9]{1,2}),? ([0-9]{4})"


def parse_time(typed: str) -> datetime | None:
    """An ISO 8601 time, taken as UTC if it names no zone; None if it is not one."""
    try:
        return to_utc_minute(datetime.fromisoformat(typed.upper()))
    except (ValueError, OverflowError):
        return None


def to_utc_minute(time: datetime) -> datetime:
    zoned = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return zoned.replace(second=0, microsecond=0)


def format_time(time: datetime) -> str:
    return time.isoformat(timespec="minutes").removesuffix("+00:00") + "Z"


@lru_cache(maxsize=64)
def parse_date(typed: str) -> str | None:
    """A date as `2026.12.25`, with `?` for what is unknown; None if it cannot be told."""
    parts = _year_month_day(typed)
    if parts is None:
        return None
    year, month, day = parts
    try:
        date(_known(year, 2000), _known(month, 1), _known(day, 1))
    except ValueError:
        return None
    return f"{year}.{month:0>2}.{day:0>2}"


def possible_date_range(typed: str) -> tuple[date, date] | None:
    """The first and last day that a date could mean; None if its year is not known."""
    year, month, day = (parse_date(typed) or "?.?.?").split(".")
    if "?" in year:
        return None
    if "?" in month:
        return date(int(year), 1, 1), date(int(year), 12, 31)
    first = date(int(year), int(month), _known(day, 1))
    from calendar import monthrange

    return first, first.replace(day=_known(day, monthrange(first.year, first.month)[1]))


def _year_month_day(typed: str) -> tuple[str, str, str] | None:
    text = typed if typed.isascii() else re.sub(DASH, "-", " ".join(split_fields(typed)))
    text = text.lower()
    if found := re.fullmatch(_YEAR_FIRST, text):
        return found[1], found[3], found[4]
    if found := re.fullmatch(_YEAR_LAST, text):
        first, mark, second, year = found.groups()
        if mark == "." or int(first) > 12 or int(first) == int(second):
            return year, second, first
        return (year, first, second) if int(second) > 12 else None
    if found := re.fullmatch(_DAY_AND_MONTH, text):
        return found[3], _month(found[2]), found[1]
    if found := re.fullmatch(_MONTH_AND_DAY, text):
        return found[3], _month(found[1]), found[2]
    return None


def _month(name: str) -> str:
    return str(next((n for n, month in enumerate(_MONTHS, 1) if month.startswith(name)), 0))


def _known(part: str, otherwise: int) -> int:
    return otherwise if "?" in part else int(part)
