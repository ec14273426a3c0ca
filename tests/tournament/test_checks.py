"""Records are checked together, by the same checks in every command."""

import os
import shutil
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corr
from tests.helpers import meet, must_meet, objects, read, refused, replace_in, run, write
from tests.tournament.league import deal

NAMES = ("Zoë Müller", "Ann", "Anne", "Bob", "Cy Twist", "Dee", "Player 1", "Player 2")
SCRIPT = "1. R c4, R d4 1... R g6"


def sheet(file, red="Ann", blue="Bob", round_=1, result="1-0", date="2026.05.01", moves=SCRIPT):
    tags = {"Event": "Cup", "Date": date, "Round": round_, "Red": red, "Blue": blue}
    lines = [f'[{name} "{value}"]' for name, value in tags.items() if value]
    text = "\n".join(['[Game "Phalanx"]', *lines, f"{moves} {result}\n"])
    return write(os.path.join("in", file), text)


def schedule(names):
    """The rounds of a round robin, by the circle method."""
    seats = [*names, *[None] * (len(names) % 2)]
    for round_ in range(1, len(seats)):
        for board in range(len(seats) // 2):
            if seats[board] and seats[-1 - board]:
                yield seats[board], seats[-1 - board], round_
        seats.insert(1, seats.pop())


def type_event(names, rounds=99, prefix="", **tags):
    games = [game for game in schedule(names) if game[2] <= rounds]
    return {sheet(f"{prefix}{n}.pgx", *game, **tags): game for n, game in enumerate(games)}


def codes(*paths, status=1):
    games = objects(run("validate", "--strict", *paths, "--format", "json", status=status))
    return {problem["code"] for game in games for problem in game["problems"]}


def slip_in_typed(kind, file, red, blue, round_, games):
    """Make one slip in a game, and return what the report must name."""
    if kind == "contradiction":
        return sheet("x.pgx", red, blue, round_, "0-1")
    if kind == "swapped":
        return sheet("x.pgx", blue, red, round_, "0-1")
    if kind == "board":
        return sheet("x.pgx", red, blue, f"{round_}.2")
    if kind == "round":
        other = next(each[2] for each in games.values() if red in each and each[2] != round_)
        return sheet(os.path.basename(file), red, blue, other)
    if kind == "name":
        name = max(red, blue, key=len)
        typo = name.replace("ë", "e") if "ë" in name else name[0] + name
        replace_in(file, f'"{name}"', f'"{typo}"')
        return file
    if kind == "extension":
        return shutil.move(file, os.path.join("in", "x.txt"))
    os.remove(file)
    return red


def slip_in_paired(kind, file):
    if kind == "missing":
        os.remove(file)
    elif kind == "identity":
        replace_in(file, '[Red "', '[Red "Mr ')
    elif kind == "round":
        replace_in(file, '[Round "', '[Round "1')
    elif kind == "id":
        replace_in(file, '[Id "', '[Id "x')
    elif kind == "contradiction":
        shutil.copy(file, "in/x.pgx")
        run("move", file, "R c4")
        run("move", "in/x.pgx", "R d3")
    elif kind == "unpaired":
        return sheet("x.pgx", "Gus", "Hal")
    else:
        return shutil.copy(file, os.path.join("in", "x.txt"))
    return file


TYPED = ("contradiction", "swapped", "board", "round", "name", "extension", "gap")
PAIRED = ("missing", "identity", "id", "round", "contradiction", "unpaired", "extension")
fields = st.lists(st.sampled_from(NAMES), min_size=4, max_size=7, unique=True)


@pytest.mark.slow
@must_meet("round robin", "Swiss")
def test_a_typed_event_passes_until_it_has_one_slip():
    @settings(max_examples=12)
    @given(fields, st.booleans(), st.integers(0, 99))
    def check(names, is_swiss, choice):
        meet("Swiss" if is_swiss else "round robin")
        for kind in TYPED[: -1 if is_swiss else None]:
            shutil.rmtree("in", ignore_errors=True)
            games = type_event(names, len(names) - 2 if is_swiss else 99)
            run("validate", "--strict", "in")
            file = list(games)[choice % len(games)]
            if sum(games[file][0] in game for game in games.values()) > 1:
                named = slip_in_typed(kind, file, *games[file], games)
                assert named in run("validate", "--strict", "in", status=1).stdout

    check()


@pytest.mark.parametrize("options", [(), ("--swiss", 3)], ids=["round robin", "Swiss"])
def test_a_paired_event_passes_until_it_has_one_slip(options):
    deal(*options, names=("Ann", "Anne", "Bob", "Cy", "Dee"))

    @settings(max_examples=3)
    @given(st.sampled_from(sorted(path.name for path in Path("league").glob("*.pgx"))))
    def check(name):
        for kind in PAIRED:
            shutil.rmtree("in", ignore_errors=True)
            shutil.copytree("league", "in")
            run("validate", "--strict", "in")
            named = slip_in_paired(kind, os.path.join("in", name))
            is_error = kind not in ("unpaired", "extension", "round")
            run("validate", "--strict", "in", status=1)
            assert named in run("validate", "in", status=int(is_error)).stdout
            assert named in run("standings", "in", status=int(is_error)).stderr
            assert named in refused("tournament", "check", "in")

    check()


def test_each_command_finds_the_same_slip():
    first, second = sheet("a.pgx"), sheet("b.pgx", "Bob", "Ann")
    for words in (["validate"], ["standings"], ["ratings"], ["export", "--to", "site", "-o", "s"]):
        assert f"{first} and {second}: Ann v Bob may be counted twice" in run(*words, "in").output


def test_json_has_a_finding_in_the_object_of_each_game():
    files = [sheet("a.pgx"), sheet("b.pgx", result="0-1")]
    misnamed = sheet("c.txt", round_=2)
    first, second, skipped = objects(run("validate", "in", "--format", "json", status=1))
    assert first["problems"] == second["problems"]
    assert first["problems"][0]["files"] == files
    assert (skipped["file"], skipped["index"], skipped.keys()) == (misnamed, None, first.keys())


def test_copies_at_different_turns_are_fine():
    deal()
    shutil.copy("league/round-01-1v4.pgx", "league/anns.pgx")
    run("move", "league/anns.pgx", "R c4")
    assert codes("league", status=0) == set()


def test_a_tournament_below_the_folder_or_with_no_game_left_is_checked():
    deal()
    for path in Path("league").glob("*.pgx"):
        path.unlink()
    assert codes(".") == {"missing-game"}


def test_an_invalid_record_is_not_also_called_missing():
    deal()
    write("league/round-01-1v4.pgx", read("league/round-01-1v4.pgx").replace("\n*", "\n1. R i9 *"))
    assert codes("league") == {"illegal-action"}


@pytest.mark.parametrize("second", ["2027.05.01", "2026.09.01", "2027.??.??"])
def test_one_name_in_two_seasons_is_two_events(second):
    type_event(NAMES[:4])
    type_event(NAMES[:4], prefix="later", date=second, result="0-1")
    assert codes("in", status=0) == set()


def test_the_same_game_a_year_later_is_another():
    sheet("a.pgx")
    sheet("b.pgx", date="2027.05.01")
    assert [row["played"] for row in objects(run("standings", "in", "--format", "json"))] == [2, 2]


def test_an_event_that_runs_over_new_year_is_one():
    dates = {1: "2026.10.01", 2: "2027.01.15", 3: "2027.09.01"}
    for number, game in list(enumerate(schedule(NAMES[:4])))[1:]:
        sheet(f"{number}.pgx", *game, date=dates[game[2]])
    assert codes("in") == {"round-robin-gap"}


@pytest.mark.parametrize(
    ("name", "is_alike"),
    [
        *[(name, True) for name in ("Zoe Muller", "Zoë Mueller", "Müller, Zoë", "Zoë Mülelr")],
        *[(name, False) for name in ("Zoë Meier", "Leo Müller")],
    ],
)
def test_names_that_may_be_one_players(name, is_alike):
    sheet("a.pgx", "Zoë Müller")
    sheet("b.pgx", name, "Cy", 2)
    assert codes("in", status=int(is_alike)) == ({"similar-names"} if is_alike else set())


def test_a_misspelt_name_hides_no_gap():
    games = type_event(("Zoë Müller", "Ann", "Bob", "Cy", "Dee", "Eli"))
    replace_in("in/0.pgx", "Zoë", "Zoe")
    os.remove(list(games)[4])
    assert codes("in") == {"similar-names", "round-robin-gap"}


def test_a_long_game_under_two_rounds_is_one_game_twice():
    moves = "1. R c4 1... R g6 2. R d4 2... R f6 3. R e4 3... R h6"
    sheet("a.pgx", moves=moves)
    sheet("b.pgx", round_=3, moves=moves)
    assert codes("in") == {"game-twice"}


def test_two_games_of_a_match_and_friendly_games_are_no_slip():
    sheet("a.pgx", round_="1.1")
    sheet("b.pgx", "Bob", "Ann", "1.2", moves="1. R d3")
    for number, result in enumerate(("1-0", "0-1")):
        write(f"in/f{number}.pgx", f'[Game "Phalanx"] [Red "Ann"] [Blue "Bob"] 1. R c4 {result}')
    assert codes("in", status=0) == set()


def test_a_round_robin_with_no_rounds_lacks_a_game():
    for number, pair in list(enumerate(combinations(NAMES[3:], 2)))[1:]:
        sheet(f"{number}.pgx", *pair, round_="")
    assert "between Bob and Cy Twist" in run("validate", "in").stdout


@pytest.mark.parametrize(
    ("name", "is_found"),
    [
        *[(name, True) for name in ("b.pgn", "b.pgx.txt", "b")],
        *[(name, False) for name in ("b.pgx.bak", "b.pgx~", ".b.txt", "b.eml")],
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_record_under_another_name(name, is_found, encoding):
    write(f"in/{name}", read(sheet("a.pgx")).encode(encoding))
    write("in/notes.txt", "Bring the boards.")
    write("in/photo.jpg", bytes(range(256)) * 9)
    assert codes("in", status=int(is_found)) == ({"skipped-file"} if is_found else set())


@pytest.mark.parametrize("command", ["validate", "standings", "ratings", "tournament check"])
def test_an_invalid_record_is_not_also_reported_as_missing(command):
    deal()
    write("league/round-01-1v4.pgx", read("league/round-01-1v4.pgx") + "junk\n")
    report = run(*command.split(), "league", status=1).output
    assert "round-01-1v4.pgx" in report
    assert "tournament.json" not in report


def test_an_invalid_record_withholds_the_winner():
    sheet("a.pgx")
    sheet("b.pgx", "Cy", "Dee", moves="1. R a1")
    run("export", "in", "--to", "site", "-o", "site", status=1)
    assert "A record is not valid." in read("site/index.html")


@pytest.mark.parametrize("round_", ["", "R1", 4])
def test_an_extra_game_in_a_round_robin_is_one_game_twice(round_):
    type_event(NAMES[2:6])
    sheet("x.pgx", "Dee", "Anne", round_)
    report = run("validate", "--strict", "in", status=1).stdout
    assert report.count(str(Path("in/x.pgx"))) == report.count("warning[game-twice]") == 1


def test_a_copy_with_no_round_is_one_game_twice():
    sheet("a.pgx")
    sheet("b.pgx", round_="", moves="1. R c4")
    assert codes("in") == {"game-twice"}


def test_the_first_round_of_a_second_cycle_is_no_slip():
    for red, blue, round_ in type_event(NAMES[2:6]).values():
        if round_ == 1:
            sheet(f"{red}.pgx", blue, red, 4)
    assert codes("in", status=0) == set()


@pytest.mark.parametrize("size", [3, 4])
def test_a_small_round_robin_lacks_a_round(size):
    for file, (_, _, round_) in type_event(NAMES[2:][:size]).items():
        if round_ == 2:
            os.remove(file)
    assert codes("in") == {"round-robin-gap"}


def test_umlauts_that_are_written_out():
    sheet("a.pgx", "Jörg Müller")
    sheet("b.pgx", "Joerg Mueller", "Cy", 2)
    assert codes("in") == {"similar-names"}


def test_a_game_that_is_left_out_is_not_rated():
    deal()
    run("tournament", "result", "league", "Ann", "win", "--round", 1)
    shutil.move(sheet("x.pgx", "Gus", "Ann"), "league")
    run("export", "league", "--to", "site", "-o", "site")
    assert "Gus" not in run("ratings", "league").stdout
    assert "Gus" not in read("site/ratings.html")
    with pytest.warns(UserWarning, match="not in the pairings"):
        assert "Gus" not in [rating.player for rating in corr.ratings("league")]


def test_a_table_keeps_its_title_if_one_record_spells_it_otherwise():
    deal()
    replace_in("league/round-01-1v4.pgx", '"Cup"', '"Cpu"')
    replace_in(next(iter(type_event(NAMES[:4]))), '"Cup"', '"CUP"')
    for folder in ("league", "in"):
        assert run("standings", folder).stdout.startswith("Cup\n")


def test_a_player_on_both_sides_fails_strict():
    sheet("a.pgx", "Ann", "ANN")
    assert codes("in") == {"same-player"}
