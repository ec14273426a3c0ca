import pickle
import subprocess
import sys

import pytest

import corr
from corr.render import diagnostics
from tests.helpers import NOW, PHALANX, process, read, run, shown, start, write


def test_a_game_is_read_played_and_written():
    game = corr.read(start("game.pgx", "R c4"))
    assert (game.to_move, game.result, game.termination, game.tags["Red"]) == (
        "blue",
        "*",
        None,
        "Ann",
    )
    assert "R g5" in game.legal_actions(after="R g6")
    later = game.play("rg6", comment="Hello", offer_draw=True)
    assert (len(game.turns), later.turns[1].actions, later.turns[1].comment) == (
        1,
        ("R g6",),
        "Hello",
    )
    corr.write(later, "game.pgx")
    assert shown("game.pgx")["fingerprint"] == later.fingerprint
    assert later.undo() == game
    assert corr.loads(corr.dumps(later)) == later


def test_write_loses_no_turn_unless_told_to_overwrite():
    game = corr.read(start())
    run("move", "game.pgx", "R b4")
    before = read("game.pgx")
    for stale in (game, game.play("R c4"), corr.new("phalanx")):
        with pytest.raises(corr.RefusedError):
            corr.write(stale, "game.pgx")
    assert read("game.pgx") == before
    corr.write(game, "game.pgx", overwrite=True)
    corr.write(game, "copy.pgx")
    assert corr.read("game.pgx") == corr.read("copy.pgx") == game


def test_errors_carry_their_problems():
    with pytest.raises(corr.InvalidError, match="diagonals") as caught:
        corr.new("phalanx").play("R d4")
    assert pickle.loads(pickle.dumps(caught.value)).problems[0].code == "illegal-action"
    with pytest.raises(corr.FileError):
        corr.read("missing.pgx")
    for call in (
        lambda: corr.new("chess"),
        lambda: corr.loads(""),
        lambda: corr.validate(write("empty.pgx", "")),
    ):
        with pytest.raises(corr.RefusedError):
            call()


def test_many_games_are_streamed_and_none_is_skipped():
    write("many.pgx", f"{PHALANX}*\n{PHALANX}1. R d4 *\n")
    games = corr.read_all("many.pgx")
    assert next(games).turns == ()
    with pytest.raises(corr.InvalidError):
        next(games)
    assert [(problem.line, problem.code) for problem in corr.validate("many.pgx")] == [
        (4, "illegal-action")
    ]


def test_a_game_shows_as_its_board():
    game = corr.new("egalicon", at=NOW).play("b2-b1", at=NOW)
    assert "[PD]" in str(game)
    assert game._repr_svg_().startswith("<svg")
    assert game.turns[0].at == NOW


def test_an_error_names_no_option_of_the_command_line():
    write("two.pgx", f"{PHALANX}*\n{PHALANX}*\n")
    begun = corr.new("phalanx").play("R c4")
    for call, option in (
        (lambda: corr.read("two.pgx"), "--index"),
        (lambda: begun.play("R d4"), "--extend"),
        (lambda: begun.play("draw"), "--offer-draw"),
    ):
        with pytest.raises(corr.RefusedError) as caught:
            call()
        assert "--" not in str(caught.value)
        assert option in "".join(diagnostics.format_error(caught.value))


def test_a_termination_is_a_plain_string():
    assert type(corr.loads(f"{PHALANX}1-0").termination) is str


def test_a_users_own_notation_module_is_not_in_the_way():
    write("notation.py", "raise SystemExit('the wrong module')")
    subprocess.run([sys.executable, "-c", "import corr; corr.new('phalanx')"], check=True)
    assert process("new", "game.pgx", "phalanx").returncode == 0
