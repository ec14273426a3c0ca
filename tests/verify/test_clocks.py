"""Clock cases worked out on paper. Every game starts on 1 March at noon."""

import pytest

from corr.model import clocks
from corr_pgx.dates import format_time, parse_time
from tests.helpers import (
    PHALANX,
    error_of,
    game_of,
    objects,
    read,
    refused,
    run,
    shown,
    start,
    verdict,
)


def timed(control, *stamps, ending="*", tags=""):
    """A game of passes at these days and times in March."""
    turns = (
        f"{n // 2 + 1}{'...' if n % 2 else '.'} pass {{[%at 2026-03-{at}Z]}}"
        for n, at in enumerate(stamps)
    )
    return f'{PHALANX}[TimeControl "{control}"] [Start "2026-03-01T12:00Z"] {tags}\n' + "\n".join(
        [*turns, ending]
    )


def claim(at, result="1-0"):
    return timed(
        "3d", "02T12:00", ending=f"{{[%end 2026-03-{at}Z]}} {result}", tags='[Termination "time"]'
    )


@pytest.mark.parametrize(
    ("control", "stamps", "deadline", "late"),
    [
        ("3d", [], "03-04T12:00", 0),
        ("36h", ["02T08:30"], "03-03T20:30", 0),
        ("3d", ["04T12:00"], "03-07T12:00", 0),  # on the last minute
        ("3d", ["04T12:01"], "03-07T12:01", 1),  # a minute late, and forgiven
        ("3d", ["01T06:00", "01T07:00"], "03-04T12:00", 0),  # no clock runs before the start
        # Red has used 1 of 5 days, and Blue's 2 are not Red's.
        ("10/5d", ["02T12:00", "04T12:00"], "03-08T12:00", 0),
        # Red uses 1 + 2 days, so carries 2 over into the next 5.
        ("2/5d", ["02T12:00", "02T12:00", "04T12:00", "05T12:00"], "03-12T12:00", 0),
        # Blue has used a day, and has not yet finished the period.
        ("2/5d", ["02T12:00", "03T12:00", "04T12:00"], "03-08T12:00", 0),
        ("10/5d", ["06T12:00", "06T12:00"], "03-06T12:00", 0),  # Red has used exactly all
        ("10/5d", ["09T12:00", "09T12:00"], "03-10T12:00", 1),  # overdrawn: one day
        ("1/5d", ["09T12:00", "09T12:00"], "03-15T12:00", 1),  # one day, and then the period's 5
    ],
)
def test_deadlines(control, stamps, deadline, late):
    found = verdict(timed(control, *stamps))
    assert format_time(clocks.deadline(found.game)) == f"2026-{deadline}Z"
    assert [(problem.severity, problem.code) for problem in found.problems] == [
        ("warning", "clock")
    ] * late


def test_a_claim_holds_from_the_minute_after_the_deadline():
    assert "has until 2026-03-05T12:00Z" in error_of(claim("05T12:00")).message
    assert game_of(claim("05T12:01")).result == "1-0"


def test_a_claim_against_the_side_that_is_not_on_turn_does_not_hold():
    assert "is on turn" in error_of(claim("20T12:00", "0-1")).message


def test_a_claim_from_the_future_does_not_hold_even_within_the_hour():
    assert "in the future" in error_of(claim("06T12:00"), parse_time("2026-03-05T12:30")).message
    assert "has until" in error_of(claim("05T12:01"), parse_time("2026-03-05T11:30")).message


def test_a_stamp_may_run_an_hour_ahead_and_no_more():
    assert game_of(timed("3d", "02T13:00"), parse_time("2026-03-02T12:00"))
    assert error_of(timed("3d", "02T13:01"), parse_time("2026-03-02T12:00")).code == "clock"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (timed("3d", ending="1. pass *"), "needs an [%at TIME]"),
        (timed("3d", ending="1-0"), "needs an [%at TIME]"),
        (timed("3d", "03T12:00", "03T11:59"), "before the last one"),
        (timed("3d", "03T12:00", ending="{[%end 2026-03-03T11:59Z]} 1-0"), "before the last one"),
        (timed("3d", "03T12:00", ending="{[%at 2026-03-02T12:00Z]} *"), "two timestamps"),
        (timed("3d", "33T12:00"), "is not a time"),
    ],
)
def test_a_bad_stamp_is_a_clock_error(text, cause):
    assert error_of(text).code == "clock"
    assert cause in error_of(text).message


def test_a_start_in_the_future_holds_the_clock():
    start(options=["--time-control", "3d", "--start", "2026-03-10", "--at", "2026-03-01"])
    run("move", "game.pgx", "R c4", "--at", "2026-03-02")
    assert "has until Fri 13 Mar, 00:00" in refused(
        "claim", "game.pgx", "time", "--at", "2026-03-13T00:00"
    )
    assert "is on turn" in refused("claim", "game.pgx", "time", "--at", "2026-03-14", "--as", "Bob")
    assert (
        "Ann (Red) wins on time"
        in run("claim", "game.pgx", "time", "--at", "2026-03-13T00:01").stdout
    )


def test_there_is_no_claim_without_a_clock_or_after_the_late_turn():
    assert "no TimeControl" in refused("claim", start("plain.pgx", "R c4"), "time")
    start(options=["--time-control", "72h", "--at", "2026-03-01"])
    assert '[TimeControl "3d"]\n[Start "2026-03-01T00:00Z"]' in read("game.pgx")
    run("move", "game.pgx", "R c4", "--at", "2026-03-09")
    assert "is on turn" in refused("claim", "game.pgx", "time", "--as", "Bob", "--at", "2026-03-09")


def test_show_status_and_the_mail_give_the_deadline_and_the_most_urgent_is_first():
    at = ["--at", "2026-03-02T19:00"]
    start("a.pgx")
    start("b.pgx", options=["--time-control", "3d", "--start", "2026-03-01"])
    start("c.pgx", options=["--time-control", "1d", "--start", "2026-03-01"])
    assert "Deadline: Wed 4 Mar, 00:00, 1d 5h left." in run("show", "b.pgx", *at).stdout
    assert "Deadline: Wed 4 Mar, 00:00 UTC, 1d 5h left." in run("send", "b.pgx", *at).stdout
    _, *lines = run("status", *at).stdout.splitlines()
    assert [line.split()[-1] for line in lines] == ["c.pgx", "b.pgx", "a.pgx"]
    assert "overdue 19h" in lines[0]
    assert [game["overdue"] for game in objects(run("status", "--format", "json", *at))] == [
        False,
        False,
        True,
    ]
    assert shown("b.pgx", *at)["deadline"] == "2026-03-04T00:00Z"
    assert "clocks (2 games)" in run("validate", ".").stdout
