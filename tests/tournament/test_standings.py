import csv
import io

import pytest

from tests.helpers import PHALANX, objects, read, refused, run, write

RESULTS = {"1": "1-0", "0": "0-1", "=": "1/2-1/2", "-": "0-0", "*": "*"}


def sheet(red, blue, result, turns="", tags=""):
    return f'{PHALANX}[Red "{red}"] [Blue "{blue}"] {tags} {turns} {result}\n'


def table(games, status=0):
    """`AB1` is A beating B, with `=` for a draw, `-` for both losing and `*` for in play."""
    text = "".join(sheet(red, blue, RESULTS[result]) for red, blue, result in games.split())
    return ranking(text, status)


def ranking(text, status=0):
    return [
        tuple(row.values())
        for row in objects(
            run("standings", write("all.pgx", text), "--format", "json", status=status)
        )
    ]


def test_each_tie_break_decides_a_place():
    #     A B C D E F   points wins  Sonneborn-Berger
    #  A  . 1 0 1 1 0   3      3     B 3 + D 2 + E 2 = 7
    #  B  0 . 1 = 1 =   3      2     C 3 + E 2 + half of D 2 and F 2 = 7
    #  C  1 0 . = = 1   3      2     A 3 + F 2 + half of D 2 and E 2 = 7
    #  D  0 = = . = =   2      0     half of B 3, C 3, E 2 and F 2 = 5
    #  E  0 0 = = . 1   2      1     F 2 + half of C 3 and D 2 = 4.5
    #  F  1 = 0 = 0 .   2      1     A 3 + half of B 3 and D 2 = 5.5
    # A leads on wins. B is ahead of C by their game.
    # F is ahead of E, who beat it, by Sonneborn-Berger.
    assert table("CB0 AB1 AC0 AD1 AE1 AF0 BD= BE1 BF= CD= CE= CF1 DE= DF= EF1") == [
        (1, "A", 5, 3, 3, 7),
        (2, "B", 5, 3, 2, 7),
        (3, "C", 5, 3, 2, 7),
        (4, "F", 5, 2, 1, 5.5),
        (5, "E", 5, 2, 1, 4.5),
        (6, "D", 5, 2, 0, 5),
    ]


def test_players_still_level_share_a_rank():
    assert [row[0] for row in table("AB1 BC1 CA1 AD1 BD1 CD1")] == [1, 1, 1, 4]


def test_a_double_forfeit_scores_nothing_and_a_game_in_play_is_only_shown():
    assert table("AB- AC*") == [(1, "A", 1, 0, 0, 0), (1, "B", 1, 0, 0, 0), (1, "C", 0, 0, 0, 0)]
    text = run("standings", "all.pgx").stdout
    assert text.splitlines()[3].split()[-3:] == ["x", "0f", "*"]
    assert "*: in play; f: forfeit. Such a result was not decided" in text


ID = '[Id "x"]'
WON = [(1, "Ann", 1, 1, 1, 0), (2, "Bob", 1, 0, 0, 0)]
CLOCK = '[TimeControl "1d"] [Start "2026-01-01"]'


@pytest.mark.parametrize(
    "copies",
    [
        [("1-0", "1. R c4", ID), ("*", "", ID)],
        [("1-0", "1. R c4", ID), ("1-0", "1. rc4 {mine}", "")],
        [("1-0", "1. R c4", ""), ("1-0", "", "")],
        [("1-0", "", ID), ("*", "1. R c4", ID)],
        [("1-0", "", '[Round "?"] [Event "?"]'), ("1-0", "", "")],
        [("1-0", "", '[Termination "forfeit"]'), ("0-1", "1. R c4 1... R g6", ID)],
        [("1-0", "1. R c4", ""), ("*", "", ID + CLOCK)],
        [
            ("1-0", "1. R c4 {[%at 2026-01-02]} {[%end 2026-01-09]}", ID + CLOCK),
            ("0-1", "{[%end 2026-01-03]}", f'{ID}{CLOCK}[Termination "time"]'),
        ],
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_copies_count_once_a_ruling_first_and_else_the_furthest(copies, order):
    assert ranking("".join(sheet("Ann", "Bob", *copy) for copy in copies[::order])) == WON


@pytest.mark.parametrize(
    "copies",
    [
        [("1-0", "1. R c4", ""), ("1-0", "1. R b4", "")],
        [("1-0", "1. R c4", '[Termination "forfeit"]'), ("1-0", "1. R b4", "")],
        [("1-0", "1. R c4", ""), ("0-1", "1. R c4", "")],
        [("1-0", "", ID), ("1-0", "", ID + '[Monument "e5"]')],
        [("1-0", "", '[Termination "forfeit"]'), ("0-1", "", '[Termination "forfeit"]')],
        [("0-1", "", ID), ("*", "1. R c4 1... R g6", ID)],
    ],
)
def test_copies_that_contradict_each_other_are_an_error(copies):
    text = "".join(sheet("Ann", "Bob", *copy) for copy in copies)
    assert "need two Rounds" in refused("standings", write("all.pgx", text))


def test_two_rounds_or_two_ids_are_two_games():
    rounds = sheet("Ann", "Bob", "1-0", tags='[Round "1"]') + sheet(
        "ANN", "bob", "0-1", tags='[Round "2"]'
    )
    assert [row[1:4] for row in ranking(rounds)] == [("Ann", 2, 1), ("Bob", 2, 1)]
    ids = sheet("Ann", "Bob", "1-0", tags=ID) + sheet("Ann", "Bob", "1-0", tags='[Id "y"]')
    assert ranking(ids + sheet("Ann", "Bob", "1-0"), status=1)[0][2] == 2


@pytest.mark.parametrize(
    "bad", [sheet("Ann", "Cy", "0-1", "1. R d4"), sheet("Ann", "ann", "1-0"), f"{PHALANX}1-0"]
)
def test_only_verified_games_between_two_named_players_count(bad):
    assert ranking(sheet("Ann", "Bob", "1-0") + bad, status=1) == WON


def test_csv_has_numbers_and_no_formulas():
    write("all.pgx", sheet("=cmd()", "Zoë", "1/2-1/2"))
    rows = list(
        csv.reader(
            io.StringIO(
                run("standings", "all.pgx", "--format", "csv").stdout_bytes.decode("utf-8-sig")
            )
        )
    )
    assert rows[0][:4] == ["rank", "player", "played", "points"]
    assert rows[1] == ["1", "'=cmd()", "1", "0.5", "0", "0.25", "", "0.5"]


def test_a_large_field_has_totals_and_no_grid():
    write("all.pgx", "".join(sheet(f"P{n}", f"P{n + 1}", "1-0") for n in range(41)))
    assert run("standings", "all.pgx").stdout.splitlines()[2].split() == [
        "Rank",
        "Player",
        "Points",
        "Played",
        "Wins",
        "SB",
    ]


def test_a_ruling_counts_even_over_other_turns_but_the_contradiction_is_named():
    ruled = sheet("Ann", "Bob", "1-0", "1. R c4", f'{ID}[Termination "adjudication"]')
    assert ranking(sheet("Ann", "Bob", "0-1", "1. R b4", ID) + ruled, status=1) == WON


def dated(date, result, turns="1. R c4"):
    return sheet("Ann", "Bob", result, turns, f'[Date "{date}"]')


@pytest.mark.parametrize(
    ("second", "played", "is_warned"),
    [
        (dated("2026.03.01", "0-1"), 2, False),
        (dated("2026.03.01", "1-0", "1. R d3"), 2, False),
        (dated("2026.03.01", "1-0"), 1, True),
        (dated("2025.03.08", "1-0"), 1, True),
        (dated("2025.03.01", "1-0"), 1, False),
    ],
)
def test_records_with_no_id_are_told_apart_by_date_and_moves(second, played, is_warned):
    said = run(
        "standings", write("all.pgx", dated("2025.03.01", "1-0") + second), "--format", "json"
    )
    assert [row["played"] for row in objects(said)] == [played, played]
    assert bool(said.stderr) == is_warned


def test_one_seasons_forfeit_does_not_replace_the_next_seasons_win():
    forfeit = sheet("Ann", "Bob", "0-1", tags='[Date "2025.03.01"] [Termination "forfeit"]')
    assert [row[3] for row in ranking(forfeit + dated("2026.03.01", "1-0"))] == [1, 1]


def test_it_warns_of_a_mixture_which_a_filter_parts():
    games = sheet("Ann", "Bob", "1-0", tags='[Event "Cup"]')
    games += sheet("Ann", "Cy", "0-1", tags='[Event "League"]').replace("Phalanx", "Egalicon")
    said = run("standings", write("all.pgx", games)).stderr
    assert "both games" in said
    assert "2 events" in said
    for option in (("--event", "Cup"), ("--game", "phalanx"), ("--player", "Bob")):
        said = run("standings", "all.pgx", *option)
        assert "Cy" not in said.stdout
        assert not said.stderr


@pytest.mark.parametrize(
    ("out", "opening"),
    [("t.html", "<!"), ("t.CSV", "rank,"), ("t.json", "{"), ("t.txt", "Standings")],
)
def test_the_outputs_extension_gives_the_format(out, opening):
    run("standings", write("all.pgx", sheet("Ann", "Bob", "1-0")), "-o", out)
    assert read(out).lstrip("\ufeff").lower().startswith(opening.lower())
    run("standings", "all.pgx", "-o", out, "--format", "json")
    assert read(out).startswith("{")
