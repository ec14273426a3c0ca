"""`tournament collect` remembers what is done in a mailbox."""

import shlex
import shutil
from pathlib import Path

import pytest

from tests.helpers import DATA, read, run, shown, write
from tests.people import Person
from tests.tournament.league import DEALT, covers, deal, reply, saved, turns

FIRST, SECOND = "league/round-01-1v4.pgx", "league/round-02-1v2.pgx"


def maildir(*mails, folder=""):
    for data in mails:
        write(Path("box", folder, "new", f"{len(list(Path('box').rglob('*')))}.test"), data)
    return "box"


def mbox(*mails):
    earlier = Path("box").read_bytes() if Path("box").exists() else b""
    added = b"".join(b"From x Mon Mar  2 09:00:00 2026\n%s\n" % data for data in mails)
    return write("box", earlier + added)


def collect(*options, status=0):
    return run("tournament", "collect", "league", "box", *options, status=status).output


@pytest.mark.parametrize("deliver", [maildir, mbox])
def test_an_undo_stays_undone_until_all_is_read_again(deliver):
    deliver(reply(covers(), "Round 1: resign\n\nSorry, I have no time for it."))
    assert "no time for it" in collect()
    run("undo", FIRST)
    assert collect().startswith("Nothing new.")
    assert shown(FIRST)["result"] == "*"
    collect("--all")
    assert shown(FIRST)["result"] == "0-1"


def test_a_message_that_is_named_is_always_read():
    data = reply(covers(), "Round 1: R c4")
    maildir(data)
    collect()
    run("undo", FIRST)
    run("tournament", "collect", "league", write("one.eml", data))
    assert turns() == {"01-1v4": 1}


@pytest.mark.parametrize("deliver", [maildir, mbox])
def test_an_unclear_reply_is_shown_once_and_listed_until_it_is_settled(deliver):
    deliver(reply(covers(), "Round 1: R c4 or R d3\nRound 2: R d3"))
    (command, *_) = (line for line in collect(status=1).splitlines() if "corr move" in line)
    run("undo", SECOND)
    again = collect()
    assert "R c4" not in again
    assert "ann@example.org" in again
    run(*shlex.split(command)[1:])
    assert "ann@example.org" not in collect()
    assert turns() == {"01-1v4": 1}


def test_the_memory_holds_no_text_and_no_address():
    maildir(reply(covers(), "Round 1: R c4 or R d3\n\nMy zebrafinch is ill."))
    collect(status=1)
    stored = read("league/collected.json")
    assert "zebrafinch" not in stored
    assert "example.org" not in stored


def test_a_move_waits_for_its_record():
    maildir(reply(covers(), "Round 1: R c4"))
    shutil.move(FIRST, "away.pgx")
    collect(status=1)
    shutil.move("away.pgx", FIRST)
    assert "played 1. R c4" in collect()


def test_a_move_in_junk_is_taken_once_it_is_in_the_inbox():
    maildir(reply(covers(), "Round 1: R c4"), folder=".Junk")
    assert "move it to your inbox" in collect(status=1)
    assert turns() == {}
    shutil.move("box/.Junk/new", "box/new")
    assert "played 1. R c4" in collect()


def copy_with(*played):
    file = shutil.copy("start.pgx", "copy.pgx")
    for turn in played:
        run("move", file, turn)
    return run("send", file, "-o", "-").stdout_bytes


def test_the_advised_command_takes_a_takeback_that_was_held():
    deal()
    shutil.copy(FIRST, "start.pgx")
    maildir(copy_with("R c4"))
    collect()
    maildir(copy_with("R d3"))
    (command,) = (line for line in collect(status=1).splitlines() if "--takeback" in line)
    run(*shlex.split(command)[1:])
    assert shown(FIRST)["moves"][0]["actions"] == ["R d3"]


@pytest.mark.parametrize("together", [True, False])
def test_a_shorter_copy_that_contradicts_the_record_is_reported(together):
    deal()
    shutil.copy(FIRST, "start.pgx")
    maildir(copy_with("pass", "R g6", "pass", "R g5"))
    if not together:
        collect()
    maildir(copy_with("R c4"))
    assert "theirs: 1. R c4" in collect(status=1)


def test_a_reply_to_the_bye_mail_is_shown_once():
    deal("--swiss", "2", names=("Ann", "Bob", "Cy"))
    run("tournament", "send", "league", "-o", "out", "--at", DEALT)
    maildir(reply(saved("out/03-games.eml"), "Please take me out.", "cy@example.org", quote=str))
    printed = collect()
    assert "Please take me out." in printed
    assert "You have the bye" not in printed
    assert "take me out" not in collect()


def test_what_sync_has_handled_is_new_to_collect():
    tess = Person("Tess")
    tess.put(reply(covers(), "Round 1: R c4"))
    tess("sync")
    assert "waits" not in tess("status").output
    assert "played 1. R c4" in tess("tournament", "collect", "league").stdout


def test_a_damaged_memory_is_an_error_that_says_what_to_do():
    maildir(reply(covers(), "Round 1: R c4"))
    write("league/collected.json", '{"format": 1, "done": 3}')
    assert "delete it to read all mail again" in collect(status=1)


def test_the_first_format_of_the_memory_opens():
    shutil.copytree(DATA / "collected-1", ".", dirs_exist_ok=True)
    assert f"Still not settled: the mail from ann@example.org about {SECOND}" in collect()
    assert shown(FIRST)["result"] == "*"
    collect("--all", status=1)
    assert shown(FIRST)["result"] == "0-1"
