"""Increments and leave, worked out on paper. Every game starts on day 0, and times are days."""

from datetime import UTC, datetime, timedelta

import pytest

from corr_pgx.dates import format_time
from tests.helpers import PHALANX, error_of, refused, run, shown, write

START = datetime(2026, 1, 1, tzinfo=UTC)


def day(number):
    return format_time(START + timedelta(days=number))


def record(control, *days, ending=""):
    turns = (
        f"{n // 2 + 1}{'...' if n % 2 else '.'} pass {{[%at {day(at)}]}}"
        for n, at in enumerate(days)
    )
    tags = f'{PHALANX}[TimeControl "{control}"] [Start "{day(0)}"] '
    return tags + " ".join(turns) + (ending or " *")


@pytest.mark.parametrize(
    ("control", "days", "due", "deadline", "late"),
    [
        ("30d+3d", [], 30, 30, 0),
        # Red uses 10 and gains 3, so has 23 from day 12.
        ("30d+3d", [10, 12], 35, 35, 0),
        # Blue uses 2 and 1, and gains 6, so has 33 from day 20.
        ("30d+3d", [10, 12, 13, 14, 20], 53, 53, 0),
        # Red uses it all, to the minute, or more: then there is just the increment.
        ("30d+3d", [30, 31], 34, 34, 0),
        ("30d+3d", [40, 41], 44, 44, 1),
        ("3d leave 30d", [], 3, 33, 0),
        # Red takes 13, which is 10 of leave. Blue's leave is whole.
        ("3d leave 30d", [13], 16, 46, 0),
        ("3d leave 30d", [13, 14], 17, 37, 0),
        # A quick turn gives no leave back. Then 20 more use it up.
        ("3d leave 30d", [13, 14, 14, 15, 38, 39], 42, 42, 0),
        ("3d leave 30d", [34, 35], 38, 38, 1),
        # Red takes 12 of a bank of 10: it is empty, and 3 of leave are left.
        ("2/10d leave 5d", [12, 13], 13, 16, 0),
        # The second turn takes 1 more of leave, and completes the period.
        ("2/10d leave 5d", [12, 13, 14, 15], 25, 27, 0),
        # Past the leave too, a forgiven side has one day.
        ("2/10d leave 5d", [16, 17], 18, 18, 1),
        ("10d+36h leave 5d", [12, 13], 14.5, 17.5, 0),
    ],
)
def test_what_is_due_and_when_a_claim_holds(control, days, due, deadline, late):
    facts = shown(write("game.pgx", record(control, *days)), "--at", day(deadline))
    assert facts["due"] == day(due)
    assert facts["deadline"] == day(deadline)
    assert facts["overdue"] is False
    assert (facts["tags"]["TimeControl"], len(facts["problems"])) == (control, late)
    assert "has until" in refused("claim", "game.pgx", "time", "--at", day(deadline))
    run("claim", "game.pgx", "time", "--at", day(deadline + 1 / 1440 + 1e-9))


def test_both_times_are_shown():
    write("game.pgx", record("72H  Leave 30 d"))
    both = "Sun 4 Jan, 00:00, 1d ago; with leave Tue 3 Feb, 00:00, 29d left"
    assert both in " ".join(run("show", "game.pgx", "--at", day(4)).stdout.split())
    assert "29d of leave" in run("status", "game.pgx", "--at", day(4)).stdout


@pytest.mark.parametrize(
    "control", ["10/50d+3d", "30d+", "leave 30d", "3d leave", "3d+0d", "3d leave 30m"]
)
def test_a_control_that_cannot_be_told_is_refused(control):
    assert "30d+3d" in error_of(record(control)).message
