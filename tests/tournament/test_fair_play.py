"""`collect` and `send` treat both players fairly, whatever one of them or the director does."""

import shlex
import shutil

import pytest

from tests.helpers import objects, read, replace_in
from tests.world import BLUE_WALKS_IN, Phone, Player, record_of, text_of, words_of


def begun(world, first=Phone, second=Phone):
    tess, dee, hal = Player(world, "Tess"), first(world, "Dee"), second(world, "Hal")
    tess.event = tess.direct(dee, hal)
    (tess.record,) = tess.event.glob("*.pgx")
    tess.ok("tournament", "send", tess.event)
    return tess, dee, hal


def direct(tess, command, *options):
    return tess.run("tournament", command, tess.event, *options)


def follow(person, advice, flag):
    (command,) = (line for line in advice.splitlines() if flag in line)
    return person.ok(*shlex.split(command)[1:])


def forge_a_win(tess, hal, *, steps=(8,)):
    """Hal plays both sides, and mails the director after so many turns."""
    hal.ok("sync")
    forged = shutil.copy(hal.game, hal.folder / "forged.pgx")
    for count, turn in enumerate(BLUE_WALKS_IN, 1):
        hal.ok("move", forged, turn, settings=False)
        if count in steps:
            hal.write(tess, "My game", "", record=read(forged))
            printed = direct(tess, "collect").output
    return printed


@pytest.mark.parametrize("steps", [(8,), (7, 8), range(1, 9)])
def test_a_result_on_unconfirmed_moves_is_listed_until_its_loser_is_mailed(world, steps):
    tess, dee, hal = begun(world, second=Player)
    assert "warning: this result rests on moves by Dee" in forge_a_win(tess, hal, steps=steps)
    assert "0-1 is not confirmed" in direct(tess, "check").stdout
    assert objects(direct(tess, "check", "--format", "json"))[0]["unconfirmed"]
    direct(tess, "send")
    assert "Hal (Blue) wins" in words_of(dee.mail[-1])
    assert "not confirmed" not in direct(tess, "check").stdout


def test_an_honest_win_gets_no_warning(world):
    tess, dee, hal = begun(world)
    for number, turn in enumerate(BLUE_WALKS_IN):
        (dee, hal)[number % 2].reply(turn)
        assert "warning" not in direct(tess, "collect").output
        direct(tess, "send")
    assert tess.state(tess.record)["result"] == "0-1"


@pytest.mark.parametrize("victim", [Phone, Player])
@pytest.mark.parametrize(("flag", "turns"), [("--take", 1), ("--keep", 8)])
def test_the_director_chooses_between_two_lines(world, victim, flag, turns):
    tess, dee, hal = begun(world, victim, Player)
    forge_a_win(tess, hal)
    world.wait(hours=1)
    if victim is Phone:
        dee.reply("R c4")
    else:
        dee.ok("sync")
        dee.ok("move", dee.game, "R c4", "--send")
    advice = direct(tess, "collect").output
    assert "1. R c4" in advice
    assert "Still not settled" in direct(tess, "collect").output
    follow(tess, advice, flag)
    assert tess.state(tess.record)["turns"] == turns
    assert "Still not settled" not in direct(tess, "collect").output
    dropped = [read(path) for path in tess.event.glob("*.dropped")]
    assert ["g3-b1" in text for text in dropped] == [True] * (flag == "--take")


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("tells_opponent", [False, True])
def test_a_claim_on_a_backdated_turn_is_refused(world, apart, tells_opponent):
    tess, dee, hal = begun(world, Player, Player)
    dee.ok("sync")
    dee.ok("move", dee.game, "R c4", "--send")
    hal.ok("sync")
    direct(tess, "collect")
    start = world.now
    world.wait(days=4)
    copy = {"Cc": dee.address} if tells_opponent else {}
    hal.ok("move", hal.game, "R g6", at=start, settings=False)
    if apart:
        hal.write(tess, "My game", "", record=read(hal.game), **copy)
        direct(tess, "collect")
    hal.ok("claim", hal.game, "time", settings=False)
    hal.write(tess, "My game", "", record=read(hal.game), **copy)
    advice = direct(tess, "collect").output
    assert tess.state(tess.record)["result"] == "*"
    follow(tess, advice, "--take")
    assert tess.state(tess.record)["result"] == "0-1"


def test_an_honest_claim_is_taken_and_nobody_else_needs_a_mail(world):
    tess, dee, _ = begun(world, Player, Player)
    dee.ok("sync")
    dee.ok("move", dee.game, "R c4", "--send")
    world.wait(days=4)
    dee.ok("claim", dee.game, "time", "--send")
    assert "warning" not in direct(tess, "collect").output
    assert tess.state(tess.record)["result"] == "1-0"
    assert direct(tess, "send").stdout == "Nobody needs a mail.\n"


def test_the_directors_delay_is_not_charged_to_a_player(world):
    tess, dee, hal = begun(world)
    dee.reply("R c4")
    world.wait(days=7)
    assert "overdue" not in direct(tess, "collect").output
    assert "has not been sent this position" in tess.run("claim", tess.record, "time").stderr
    direct(tess, "send")
    assert "due Sun 11 Oct, 09:00 UTC" in words_of(hal.mail[-1])
    assert "2026-10-04" not in text_of(hal.mail[-1])
    assert tess.run("claim", tess.record, "time").exit_code == 1
    assert not objects(direct(tess, "check", "--format", "json"))[0]["overdue"]
    assert direct(tess, "remind").stdout == "Nobody needs a reminder.\n"
    direct(tess, "send", "--again", "Hal")
    world.wait(days=4)
    assert "Hal (Blue) is overdue by 1d" in direct(tess, "check").stdout
    tess.ok("claim", tess.record, "time")
    direct(tess, "send")
    for player in (dee, hal):
        assert "wins on time" in words_of(player.mail[-1])


def test_a_reply_to_a_relayed_move_is_clean_of_its_deadline(world):
    tess, dee, hal = begun(world)
    dee.reply("R c4")
    world.wait(days=2)
    direct(tess, "collect")
    direct(tess, "send")
    hal.reply("R g6")
    assert "also wrote" not in direct(tess, "collect").output


@pytest.mark.parametrize("folder", ["INBOX", "Junk"])
def test_a_directors_claim_reads_the_inbox_first(world, folder):
    tess, dee, _ = begun(world)
    dee.reply("R c4", folder=folder)
    world.wait(days=4)
    assert tess.run("claim", tess.record, "time").exit_code == 1
    assert tess.state(tess.record)["result"] == "*"


def test_a_late_move_is_left_for_collect_by_a_directors_claim(world):
    tess, dee, _ = begun(world)
    world.wait(days=4)
    dee.reply("R c4")
    tess.ok("claim", tess.record, "time")
    assert "R c4" in direct(tess, "collect").output


def test_a_move_that_the_director_enters_or_undoes_is_passed_on(world):
    tess, dee, hal = begun(world)
    tess.ok("move", tess.record, "R c4, R d4")
    direct(tess, "send")
    assert "R c4, R d4" in text_of(hal.mail[-1])
    tess.ok("undo", tess.record)
    assert "2 mails sent" in direct(tess, "send").stdout
    assert "R c4, R d4" not in record_of(dee.mail[-1])


def test_a_corrected_address_gets_its_games_and_a_new_clock(world):
    tess, dee, hal = begun(world)
    real_dee = Phone(world, "Dee", "dee@example.net")
    world.wait(days=5)
    replace_in(tess.event / "tournament.json", dee.address, real_dee.address)
    direct(tess, "send")
    assert real_dee.address in record_of(hal.mail[-1])
    assert "overdue" not in direct(tess, "check").stdout
    assert direct(tess, "send").stdout == "Nobody needs a mail.\n"
    real_dee.reply("R c4")
    assert "warning" not in direct(tess, "collect").output
    assert tess.state(tess.record)["turns"] == 1


def test_a_rulings_reason_is_in_the_mail_and_not_in_a_reply_to_it(world):
    tess, dee, _ = begun(world)
    tess.ok("adjudicate", tess.record, "0-1", "--comment", "Appeal by Friday, or resign.")
    direct(tess, "send")
    assert "Appeal by Friday, or resign." in words_of(dee.mail[-1])
    dee.reply("I do appeal.")
    printed = direct(tess, "collect").output
    assert "I do appeal." in printed
    assert "Friday" not in printed


def test_a_reminder_names_its_position_and_may_be_ignored(world):
    tess, dee, hal = begun(world)
    dee.reply("R c4")
    direct(tess, "collect")
    direct(tess, "send")
    world.wait(days=2)
    direct(tess, "remind")
    assert "If you have already moved in one, ignore this mail" in words_of(hal.mail[-1])
    assert "1. R c4" in text_of(hal.mail[-1])
    hal.reply("R g6")
    assert "also wrote" not in direct(tess, "collect").output
    assert tess.state(tess.record)["turns"] == 2


def test_a_forged_move_of_the_claimants_does_not_let_a_late_turn_void_the_claim(world):
    tess, dee, hal = begun(world, Player, Player)
    began = world.now
    dee.ok("sync")
    hal.ok("sync")
    world.wait(days=9)
    hal.ok("claim", hal.game, "time", "--send")
    direct(tess, "collect")
    dee.ok("move", dee.game, "R c4", at=began)
    dee.ok("resign", dee.game, "--as", "Hal", settings=False)
    dee.write(tess, "My game", "", record=read(dee.game))
    assert "the claim on time stands" in direct(tess, "collect").output
    assert tess.state(tess.record)["result"] == "0-1"
