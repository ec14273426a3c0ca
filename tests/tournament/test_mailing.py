"""The director's mail: `tournament send` and `remind`, the Director tag, and rulings."""

import json
import os
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from corr.workflows import tournament_mail
from tests import servers
from tests.helpers import objects, read, refused, replace_in, run, shown, write
from tests.mail.layouts import plain_of
from tests.tournament.league import DEALT, LATER, collect, covers, deal, parsed, reply, saved

DATA = Path(__file__).parents[1] / "data"
SECOND = "league/round-02-1v2.pgx"
EVERYBODY = [f"{name}@example.org" for name in ("ann", "bob", "cy", "dee")]


@pytest.fixture
def server():
    boxes = defaultdict(list)
    with servers.relay(lambda to, data: boxes[to].append(parsed(data))) as relay:
        relay.boxes, relay.option = boxes, ("--smtp", f"smtp://127.0.0.1:{relay.port}")
        yield relay


def test_each_player_gets_one_mail_that_one_receive_takes():
    ours = covers("--time-control", "3d")
    assert len(os.listdir("out")) == 4
    assert (ours["From"], ours["To"]) == ("td@example.org", "ann@example.org")
    assert "3      Blue  Cy        their turn, due Wed 4 Mar, 09:00 UTC" in plain_of(ours)
    said = run("receive", "out/01-games.eml", "--as", "Ann", "--into", "ann")
    assert len(os.listdir("ann")) == 3
    assert "also wrote" not in said.stdout
    assert not said.stderr


@pytest.mark.slow
def test_after_a_failure_half_way_nobody_is_mailed_twice(server):
    deal()
    deliver = server.deliver

    def then_fail(to, data):
        deliver(to, data)
        server.is_down = len(server.taken) == 2

    server.deliver = then_fail
    said = run("tournament", "send", "league", *server.option, status=1)
    assert "Cy was not mailed" in said.stderr
    server.is_down, server.deliver = False, deliver
    run("tournament", "send", "league", *server.option)
    assert "Nobody needs a mail" in run("tournament", "send", "league", *server.option).stdout
    assert server.taken == EVERYBODY
    run("tournament", "send", "league", *server.option, "--again", "bob")
    assert server.taken == [*EVERYBODY, "bob@example.org"]


def test_a_run_that_is_stopped_in_mid_mail_is_named_and_not_repeated(server, monkeypatch):
    def then_stop(*arguments):
        carry(*arguments)
        raise KeyboardInterrupt

    deal()
    carry = tournament_mail.send_directors_mail
    with monkeypatch.context() as patch:
        patch.setattr(tournament_mail, "send_directors_mail", then_stop)
        run("tournament", "send", "league", *server.option, status=130)
    assert "add --again Ann" in run("tournament", "send", "league", *server.option).stderr
    assert server.taken == EVERYBODY


def test_a_server_that_is_not_there_is_said_once_and_nothing_counts_as_sent():
    deal()
    url = f"smtp://127.0.0.1:{servers.free_port()}"
    assert run("tournament", "send", "league", "--smtp", url, status=1).stderr.count("error") == 1
    assert json.loads(read("league/mailed.json"))["games"] == {}


def test_mails_that_were_only_saved_are_still_sent(server):
    covers()
    run("tournament", "send", "league", *server.option)
    assert server.taken == EVERYBODY


def test_it_needs_a_way_to_mail_and_a_sound_log():
    deal()
    assert "--smtp" in refused("tournament", "send", "league", status=2)
    for text, cause in (("{", "is damaged"), ('{"format": 3}', "upgrade")):
        write("league/mailed.json", text)
        assert cause in refused("tournament", "send", "league", "-o", "out")


@pytest.mark.slow
def test_reminders_go_to_those_whose_time_is_short_and_once_a_day(server):
    def reminded(at, *options):
        server.taken.clear()
        run("tournament", "remind", "league", *server.option, "--at", at, *options)
        return [address.partition("@")[0] for address in server.taken]

    deal("--time-control", "5d")
    run("move", "league/round-03-3v1.pgx", "R c4", "--at", "2026-03-04T09:00Z")
    assert reminded("2026-03-04T08:59Z") == []
    assert reminded("2026-03-04T09:00Z", "--due", "24h") == []
    assert reminded("2026-03-04T09:00Z") == ["ann", "bob", "dee"]
    assert reminded("2026-03-05T08:00Z") == []
    assert reminded("2026-03-07T08:00Z") == ["ann", "bob", "dee"]
    reminder = server.boxes["dee@example.org"][-1]
    assert reminder["Subject"] == 'Your turn may be due in "Cup"'
    collect(reply(reminder, "R c4", "dee@example.org"))
    assert shown("league/round-02-4v3.pgx")["turns"] == 1


def test_a_players_mail_copies_the_director_in_and_says_so(server):
    deal()
    run("move", SECOND, "R c4")
    said = run("send", SECOND, *server.option).stderr
    assert "with a copy to the director, td@example.org" in said
    assert server.taken == ["bob@example.org", "td@example.org"]


def test_a_dealt_game_that_is_sent_alone_goes_to_the_player_on_turn():
    deal()
    run("send", SECOND, "-o", "dealt.eml")
    assert (saved("dealt.eml")["From"], saved("dealt.eml")["To"]) == (
        "td@example.org",
        EVERYBODY[0],
    )


def ruled():
    """Ann has her games, and then the director's ruling on one of them is in ruling/."""
    covers()
    run("receive", "out/01-games.eml", "--as", "Ann", "--into", "ann")
    run("adjudicate", SECOND, "0-1", "--comment", "Ann used an engine.", "--at", LATER)
    run("tournament", "send", "league", "-o", "ruling")
    assert sorted(os.listdir("ruling")) == ["01-games.eml", "02-games.eml"]
    return f"ann/phalanx-{shown(SECOND)['id']}.pgx"


@pytest.mark.slow
def test_a_ruling_says_how_to_accept_it_and_that_command_works():
    own, words = ruled(), ("receive", "ruling/01-games.eml", "--as", "Ann", "--into", "ann")
    assert "corr receive --accept-ruling" in plain_of(saved("ruling/01-games.eml"))
    assert "--accept-ruling" in refused(*words)
    said = run(*words, "--accept-ruling").stdout
    assert "The director rules 0-1" in said
    assert "Ann used an engine." in said
    assert shown(own)["result"] == "0-1"


@pytest.mark.slow
def test_a_ruling_sent_alone_says_so_too():
    own = ruled()
    run("send", SECOND, "--to", EVERYBODY[0], "-o", "alone.eml")
    assert "This is a ruling" in plain_of(saved("alone.eml"))
    run("move", own, "R c4", "--at", DEALT)
    run("receive", "alone.eml", "--as", "Ann", "--into", "ann", "--accept-ruling")
    assert (shown(own)["turns"], shown(own)["result"]) == (1, "0-1")


@pytest.mark.slow
@pytest.mark.parametrize("played", [[], ["R d3"]])
def test_a_ruling_never_brings_a_changed_history(played):
    own = ruled()
    for turn in played:
        run("move", own, turn)
    write("forged.pgx", read(SECOND))
    replace_in("forged.pgx", "{[%end", "1. R c4 {[%end")
    refused("receive", "forged.pgx", "--as", "Ann", "--into", "ann", "--accept-ruling")


@pytest.mark.slow
def test_a_replacement_tells_just_those_whom_it_concerns():
    covers()
    run("move", "league/round-02-4v3.pgx", "R c4")
    run("tournament", "send", "league", "-o", "between")
    run("tournament", "replace", "league", "Dee", "Eli <eli@example.org>")
    said = run("tournament", "send", "league", "-o", "next").stdout
    assert "Ann: 2 games, 1 with a ruling" in said
    assert "Dee: 2 games, 2 with a ruling" in said
    assert "Eli: 2 games," in said
    assert "Cy" not in said
    late = collect(reply(saved("out/01-games.eml"), "Round 1: R c4"))
    assert "paired again" in late.output
    assert "R c4" in late.output


def test_a_tournament_of_format_1_works_with_every_command():
    shutil.copytree(DATA / "format-1" / "league", "league")
    before = read("league/tournament.json")
    names = [player["name"] for player in json.loads(before)["players"]]
    assert "3 mails saved" in run("tournament", "send", "league", "-o", "out").stdout
    run("tournament", "remind", "league", "-o", "out")
    run("tournament", "collect", "league", "out")
    assert len(objects(run("tournament", "check", "league", "--format", "json"))) == 3
    assert read("league/tournament.json") == before
    run("tournament", "replace", "league", names[2], "Newcomer <new@example.org>")
    run("tournament", "withdraw", "league", names[1], "--annul")
    assert "Newcomer" in run("standings", "league").stdout
    run("tournament", "check", "league")


def test_the_frozen_tournament_of_format_2_still_opens():
    shutil.copytree(DATA / "tournament-2", "league")
    assert "0 faults" in run("tournament", "check", "league").stdout
    assert "annulled" in run("standings", "league").stdout
    said = run("tournament", "send", "league", "-o", "out").stdout
    assert said == "Bob: 1 game, saved as out/02-games.eml\n1 mail saved.\n"
