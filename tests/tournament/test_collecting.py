"""`tournament collect`: replies to the director's mail, scoresheets, and what does not belong."""

import glob
import os
import re

import pytest

from tests.helpers import objects, read, run, shown, start, write
from tests.mail.layouts import LAYOUTS, mail, plain_of, quoted
from tests.tournament.league import LATER, collect, covers, deal, reply, reply_headers, saved, turns

FIRST, SECOND = "league/round-01-1v4.pgx", "league/round-02-1v2.pgx"
SHEET = '[Game "Phalanx"]\n[Round "2"]\n[Red "ann"]\n[Blue "Bob"]\n\n1. R c4 1... R g6 1-0\n'


def mbox(*mails):
    return write(
        "in.mbox", b"".join(b"From x Mon Mar  2 09:00:00 2026\n%s\n" % one for one in mails)
    )


@pytest.mark.slow
@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_reply_answers_two_games_in_every_layout(layout):
    ours = covers()
    data = LAYOUTS[layout]("Round 1: R c4\nRound 2: R d3", ours)
    data = re.sub(
        rb"(?m)^(?:In-Reply-To|References|Subject):.*\n(?:[ \t].*\n)*", b"", data, count=2
    )
    collect(reply_headers(ours).encode() + data.replace(b"From: bob@", b"From: ann@", 1))
    assert "1. R c4" in read(FIRST)
    assert "1. R d3" in read(SECOND)
    assert turns() == {"01-1v4": 1, "02-1v2": 1}


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [
        "Hello Tess,\n\nRound 2: R d3\n\nThanks, Ann",
        "round 2 - R d3",
        "*Round 2:* R d3",
        "Round 2\nR d3",
        "Rd 2) R d3",
    ],
)
@pytest.mark.parametrize("quote", [quoted, lambda text: ""])
def test_a_round_that_is_not_named_stays_as_it_is(words, quote):
    collect(reply(covers(), words, quote=quote))
    assert turns() == {"02-1v2": 1}


def test_a_turn_typed_into_the_quote_of_its_game_is_taken():
    ours = covers()
    text = quoted(plain_of(ours)).replace(
        "> ===== End of round 2", "R d3\n\n> ===== End of round 2"
    )
    collect(reply(ours, "See below.", quote=lambda _: text))
    assert turns() == {"02-1v2": 1}


@pytest.mark.slow
@pytest.mark.parametrize("words", ["R c4", "Round 3: R c4", "resign"])
def test_an_act_for_no_one_game_is_shown_and_never_guessed(words):
    said = collect(reply(covers(), words))
    assert words in said.stdout
    assert "names no game" in said.stderr
    assert turns() == {}
    assert shown(FIRST)["result"] == shown(SECOND)["result"] == "*"


def test_with_one_game_to_answer_no_round_is_needed():
    covers()
    collect(reply(saved("out/03-games.eml"), "R c4", "cy@example.org"))
    assert turns() == {"03-3v1": 1}


@pytest.mark.slow
def test_an_unclear_reply_gives_a_command_that_settles_it():
    data = reply(covers("--time-control", "3d"), "Round 1: R c4 or R d3?")
    said = collect(data, status=1).stderr
    assert f"corr move {FIRST} 'R c4' --at {LATER}" in said
    run("move", FIRST, "R c4", "--at", LATER)
    assert "not clear" not in collect(data).stderr


@pytest.mark.slow
def test_plain_words_count_only_from_the_side_on_turn():
    ours = covers()
    said = collect(reply(ours, "Round 1: R c4", "eve@example.org"), status=1).stderr
    assert "eve@example.org, who does not play this game" in said
    collect(reply(ours, "Round 1: R c4", "dee@example.org"), status=1)
    assert turns() == {}


def test_read_as_needs_the_round_when_several_games_are_held():
    write("in.eml", reply(covers(), "the usual in both, R c4?"))
    words = ("receive", "in.eml", "--as", "blue", "--into", "league", "--read-as")
    assert "Round 1: TURN" in run(*words, "R c4", status=1).stderr
    run(*words, "Round 2: R c4")
    assert turns() == {"02-1v2": 1}


@pytest.mark.slow
@pytest.mark.parametrize("quote", [quoted, lambda text: ""])
def test_a_reply_is_taken_with_the_mail_that_it_answers_in_either_order(quote):
    deal()
    write("ann/game.pgx", read(SECOND))
    run("move", "ann/game.pgx", "R c4", "--at", LATER)
    run("send", "ann/game.pgx", "-o", "turn.eml", "--at", LATER)
    answer = reply(saved("turn.eml"), "R g6", "bob@example.org", quote=quote, to="ann@example.org")
    said = collect(answer, saved("turn.eml").as_bytes())
    assert turns() == {"02-1v2": 2}
    assert "only to you" not in said.stderr


def test_a_turn_that_is_known_only_from_its_quote_is_taken_too():
    deal()
    write("ann/game.pgx", read(SECOND))
    run("move", "ann/game.pgx", "R c4", "--at", LATER)
    run("send", "ann/game.pgx", "-o", "turn.eml", "--at", LATER)
    collect(reply(saved("turn.eml"), "R g6", "bob@example.org"))
    assert turns() == {"02-1v2": 2}


@pytest.mark.slow
def test_a_turn_that_came_only_to_the_director_is_passed_on_once():
    assert "1 turn came only to you" in collect(reply(covers(), "Round 2: R d3")).stderr
    run("receive", "out/02-games.eml", "--as", "Bob", "--into", "bob")
    assert "Bob: 1 game" in run("tournament", "send", "league", "-o", "next").stdout
    assert os.listdir("next") == ["02-games.eml"]
    said = run("receive", "next/02-games.eml", "--as", "Bob", "--into", "bob").stdout
    assert "played 1. R d3" in said
    assert "Nobody needs a mail" in run("tournament", "send", "league", "-o", "next").stdout


def test_reading_a_mailbox_again_changes_and_repeats_nothing():
    box = mbox(reply(covers("--time-control", "30d"), "Round 1: R c4\nRound 2: R d3"))
    run("tournament", "collect", "league", box, "--at", LATER)
    again = run("tournament", "collect", "league", box, "--at", LATER).stdout
    assert again == "Nothing new.\n6 games: 0 finished, 6 in play, 0 faults.\n"


def test_a_friendly_game_is_never_saved():
    deal()
    start("friendly.pgx", "R c4")
    run("send", "friendly.pgx", "-o", "friendly.eml")
    before = sorted(os.listdir("league"))
    said = run("tournament", "collect", "league", "friendly.eml", status=1).stderr
    assert "is not one of this tournament" in said
    said = run("tournament", "collect", "league", mbox(saved("friendly.eml").as_bytes())).stdout
    assert "Left alone: 1 game not paired here" in said
    assert sorted(os.listdir("league")) == ["collected.json", *before]


def test_receive_warns_of_a_friendly_game_and_the_table_leaves_it_out():
    deal()
    start("friendly.pgx", "R c4")
    run("resign", "friendly.pgx", "--as", "Bob")
    run("send", "friendly.pgx", "-o", "friendly.eml")
    said = run("receive", "friendly.eml", "--catch-up", "--into", "league").stderr
    assert "not a game of this tournament" in said
    table = run("standings", "league", "--format", "json")
    assert "is left out" in table.stderr
    assert {row["points"] for row in objects(table)} == {0}


def test_an_ending_in_the_other_players_name_gets_a_warning():
    deal()
    write("copy.pgx", read(SECOND))
    run("resign", "copy.pgx", "--as", "Bob")
    said = collect(mail(read("copy.pgx"), sender="ann@example.org")).stderr
    assert "Bob (Blue)'s, on the word of ann@example.org alone" in said


def test_no_mail_brings_a_ruling():
    deal()
    write("copy.pgx", read(SECOND))
    run("adjudicate", "copy.pgx", "1-0")
    collect(mail(read("copy.pgx"), sender="td@example.org"), status=1)
    assert shown(SECOND)["result"] == "*"


@pytest.mark.parametrize("terms", [(), ("--time-control", "3d"), ("--monument", "e5")])
def test_a_scoresheet_fills_its_game_once(terms):
    deal(*terms)
    dealt, sheet = shown(SECOND)["id"], write("sheet.pgx", SHEET)
    run("tournament", "collect", "league", sheet, "--at", LATER)
    filled = read(SECOND)
    assert [shown(SECOND)[key] for key in ("id", "turns", "result")] == [dealt, 2, "1-0"]
    run("tournament", "collect", "league", sheet)
    assert read(SECOND) == filled
    assert len(glob.glob("league/*.pgx")) == 6


def test_one_file_may_hold_several_scoresheets_and_a_players_mail_may_hold_one():
    deal()
    other = SHEET.replace('"2"', '"1"').replace("Bob", "Dee")
    third = SHEET.replace('"2"', '"1"').replace("Bob", "Cy").replace("ann", "Bob")
    run("tournament", "collect", "league", write("sheets.pgx", f"{SHEET}\n{other}"))
    assert "does not play" in collect(mail(third, sender="ann@example.org"), status=1).stderr
    said = collect(mail(f"We played at the club.\n\n{third}", sender="cy@example.org")).stdout
    assert "We played at the club." in said
    assert turns() == {"01-1v4": 2, "02-1v2": 2, "01-2v3": 2}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"2"', '"3"', "what was paired is round 2, Ann v Bob"),
        ('[Round "2"]\n', "", "what was paired is round 2, Ann v Bob"),
        ('"ann"]\n[Blue "Bob"', '"Bob"]\n[Blue "Ann"', "what was paired is round 2, Ann v Bob"),
        ("Bob", "Zed", "no game was paired"),
        ("R g6", "R a5", "sheet.pgx:6:"),
        ("R c4", "R d3", "was changed"),
    ],
)
def test_a_scoresheet_that_does_not_fit_is_refused(old, new, cause):
    deal()
    run("move", SECOND, "R c4")
    sheet = write("sheet.pgx", SHEET.replace(old, new))
    assert cause in run("tournament", "collect", "league", sheet, status=1).stderr
    assert turns() == {"02-1v2": 1}


def test_a_bounce_of_the_directors_mail_is_reported():
    ours = covers()
    text = f"550 5.1.1 No such user\n\nMessage-ID: {ours['Message-ID'].strip()}\n"
    bounce = mail(
        text, sender="mailer-daemon@example.org", more="X-Failed-Recipients: ann@example.org\n"
    )
    said = run("tournament", "collect", "league", mbox(bounce)).stdout
    assert "No such user" in said
    assert "ann@example.org, and then: corr tournament send league --again Ann" in said


def test_with_no_source_and_no_inbox_it_says_what_it_needs():
    deal()
    assert "Name a SOURCE" in run("tournament", "collect", "league", status=2).stderr
