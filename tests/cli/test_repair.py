"""`corr repair`, on a real terminal."""

from pathlib import Path

from tests.helpers import PHALANX, key_options, read, refused, replace_in, run, start, write
from tests.terminal import finish, terminal, type_at

WHICH = "Which was played?"
TWO_TYPOS = f"{PHALANX} {{caf\u00e9}}\r\n1. R c9,  R c5, R c6 1... g6, R g5, R g4 *\r\n\r\n"


def test_it_writes_what_is_confirmed_and_no_other_character():
    write("all.pgx", (f"{PHALANX} *\r\n" + TWO_TYPOS * 2).encode("utf-8-sig"))
    child = terminal("repair", "all.pgx")
    assert "Red: 4 on board" in type_at(child, WHICH, "1")
    type_at(child, WHICH, "7")
    type_at(child, WHICH, "1")
    type_at(child, WHICH, "")
    assert "2 actions changed, and 1 game still invalid" in finish(child, 1)
    mended = TWO_TYPOS.replace("R c9", "R c4").replace(" g6", " R g6")
    assert Path("all.pgx").read_bytes() == f"{PHALANX} *\r\n{mended}{TWO_TYPOS}".encode("utf-8-sig")


def test_an_earlier_suspect_is_shown_on_its_own_board_first():
    write("game.pgx", f"{PHALANX} 1. R c4, R d3 1... R g6 2. R e4, R f4, R f5 *")
    child = terminal("repair", "game.pgx")
    child.expect(r'(\d): "R d4" for "R d3"')
    type_at(child, WHICH, child.match[1])
    type_at(child, "That is the board there.", "y")
    assert "every game is valid" in finish(child)
    assert "1. R c4, R d4 1..." in read("game.pgx")


def test_a_file_that_changed_meanwhile_is_not_overwritten():
    child = terminal("repair", write("game.pgx", TWO_TYPOS))
    child.expect_exact(WHICH)
    write("game.pgx", f"{PHALANX} *")
    child.sendline("1")
    assert "changed meanwhile" in finish(child, 1)
    assert read("game.pgx") == f"{PHALANX} *"


def test_a_signed_game_is_never_touched(keys):
    start(options=key_options(keys))
    run("move", "game.pgx", "R c4", "--key", keys["ann"])
    replace_in("game.pgx", "R c4", "R c9")
    before = read("game.pgx")
    assert "This game is signed" in finish(terminal("repair", "game.pgx"), 1)
    assert read("game.pgx") == before


def test_without_a_terminal_nothing_is_repaired():
    assert "corr validate" in refused("repair", write("game.pgx", TWO_TYPOS), status=2, stdin="1\n")
