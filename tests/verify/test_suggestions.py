"""What a typo probably meant, and what can still be seen of a broken record."""

import pytest

from corr.verify import suggestions
from tests.helpers import PHALANX, objects, refused, run, start, verdict, write
from tests.random_play import random_record
from tests.typos import KINDS, typos

LOOKS_LEGAL = f"{PHALANX}1. R c4, R d3\n1... R g6\n2. R e4, R f4 *\n"


def suggested(text):
    (game,) = objects(run("validate", write("game.pgx", text), "--format", "json", status=1))
    (error, *_) = (problem for problem in game["problems"] if problem["severity"] == "error")
    return [tuple(one.values()) for one in error["suggestions"]]


@pytest.mark.slow
@pytest.mark.parametrize("game", ["phalanx", "egalicon"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_true_action_is_suggested_for_each_kind_of_typo(game, kind):
    assert [typo.true_action for typo in typos(game, kind, 4) if not typo.is_found()] == []


def test_a_legal_typo_is_found_from_the_action_that_it_breaks():
    assert (2, 10, "R d4") in suggested(LOOKS_LEGAL)
    said = run("validate", "game.pgx", status=1).stdout
    assert '"R d4" for "R d3" in turn 1. (line 2, column 10)' in said
    assert "the whole game replays" in said


@pytest.mark.parametrize("typed", ["R c", "c4", "R 4c", "Rc 4", "R c44", "R v4", "R-c4", "T c4"])
def test_what_follows_an_unreadable_action_tells_what_it_was(typed):
    assert suggested(f"{PHALANX}1. {typed}, R c5, R c6 1... R g6 *")[0] == (2, 4, "R c4")


def test_a_typo_in_a_variation_is_looked_for_there():
    assert suggested(f"{PHALANX}1. R d3 (1. R c9, R c5, R c6) 1... R g6 *") == [(2, 13, "R c4")]


def test_a_first_typo_is_found_although_a_second_stops_the_replay():
    text = f"{PHALANX}1. R c9, R c5, R c6 1... R g6 2. R a9 *"
    assert suggested(text)[0] == (2, 4, "R c4")
    assert "whole game" not in run("validate", "game.pgx", status=1).stdout


def test_there_are_at_most_three_and_none_where_nothing_is_near():
    assert len(suggested(f"{PHALANX}1. R c4, R d3, R e4 *")) == 3
    assert suggested(f"{PHALANX}1. e5-f5 *") == []
    assert suggested(f'{PHALANX}[Result "won"]\n1. R c4 *') == []


@pytest.mark.slow
def test_the_effort_is_bounded_and_a_valid_game_costs_none(monkeypatch):
    played = []
    play = suggestions._play_step
    monkeypatch.setattr(suggestions, "_play_step", lambda *words: played.append(1) or play(*words))
    run("validate", write("good.pgx", random_record("phalanx", 1, 30)))
    assert played == []
    turns = "a2-a3 a5-a4 a3-a2 a4-a5 " * 4000
    broken = verdict(f'[Game "Egalicon"] {turns} c3-c4 *')
    suggestions.suggest_for_game(broken)
    assert 16_000 < len(played) < 16_000 + 2 * suggestions._MAX_EFFORT


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("d3-b2", '"b2-d3"'), ("c4", '"R c4"'), ("R d3, R e3, R e5", '"R e4"')],
)
def test_a_typed_turn_gets_the_same_help(typed, meant):
    assert meant in refused("move", start(), typed).partition("did you mean")[2]


@pytest.mark.parametrize("typed", ["c4", "B c4", "R c 4", "O a2-a3", "R c4", "a2-", "R"])
def test_egalicon_is_never_told_to_reinforce(typed):
    said = refused("move", start(game="egalicon"), typed).splitlines()[0]
    assert not any(word in said for word in ("einforce", "type R", "like R", "Rogue", "P c3"))


@pytest.mark.parametrize(
    ("turns", "good"),
    [
        ("1. R c4 1... R g6 2. R a9 *", 2),
        ("1. R c4 1... R g6 2. R d4, R dd *", 2),
        ("1. R c4 1... R g6 2. R dd *", 2),
        ("1. R c4 1... R g6 (1... R a1) *", 1),
        ("1. R cc *", 0),
        ('[Termination "goal"] 1. R c4 1-0', 1),
    ],
)
@pytest.mark.parametrize("command", ["show", "log", "moves"])
def test_a_broken_record_can_be_seen_up_to_its_last_good_turn(turns, good, command):
    write("broken.pgx", f'{PHALANX}[Red "Ann"] [Blue "Bob"] {turns}')
    for more in ([], ["--turn", good + 1]):
        assert f"as far as --turn {good}" in refused(command, "broken.pgx", *more)
    sound = " ".join(["1. R c4", "1... R g6"][:good])
    whole = write("whole.pgx", f'{PHALANX}[Red "Ann"] [Blue "Bob"] {sound} *')
    seen = run(command, "broken.pgx", "--turn", good)
    assert seen.stdout == run(command, whole).stdout
    assert "valid only" in seen.stderr


def test_json_of_a_broken_record_does_not_call_it_valid():
    (shown,) = objects(run("show", write("game.pgx", LOOKS_LEGAL), "--turn", 1, "--format", "json"))
    assert shown["valid"] is False
    assert shown["problems"][0]["code"] == "illegal-action"


def test_turn_looks_back_in_a_valid_record_too():
    start("game.pgx", "R c4", "R g6")
    assert "R g6" not in run("log", "game.pgx", "--turn", 1).stdout
    assert "R g6" in run("moves", "game.pgx", "--turn", 1).stdout


@pytest.mark.parametrize("text", ['[Red "Ann"] 1. R c4 *', '[Game "Chess"] 1. R c4 *', "words"])
def test_with_no_sound_start_nothing_is_offered(text):
    assert "--turn" not in refused("show", write("game.pgx", text), "--turn", 0)
