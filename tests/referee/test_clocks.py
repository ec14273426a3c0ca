"""The referee's clock, its reminders, and when it records a loss on time."""

import pytest

from tests.helpers import read
from tests.referee.helpers import cron, cron_for, play, refereed_game
from tests.world import BLUE_WALKS_IN, Phone, Player, words_of


def test_time_runs_from_the_referees_mail_and_a_loss_follows_one_reminder(world):
    tess, dee, hal = refereed_game(world, Player, Player)
    dee.ok("move", dee.game, "R c4", "--send")
    cron(tess, 7 * 24)
    assert "Deadline: Sun 11 Oct, 09:00 UTC, 3d left" in words_of(hal.mail[-1])
    hal.ok("sync")
    assert "Deadline: Sun 11 Oct" in hal.ok("next", stdin="skip\n").output
    cron_for(tess, 42)
    assert len(hal.mail) == 2
    cron_for(tess, 30)
    assert len(hal.mail) == 3
    assert "your time is short" in words_of(hal.mail[-1])
    assert tess.state()["result"] == "*"
    assert cron(tess, 1) == ""
    assert tess.state()["result"] == "*"
    assert cron(tess, 1) == ""
    assert (tess.state()["result"], tess.state()["termination"]) == ("1-0", "time")
    for player in (dee, hal):
        player.ok("sync")
        assert (player.state()["result"], player.state()["waiting"]) == ("1-0", 0)
        assert not player.state()["unsent"]


def test_after_a_week_off_the_reminder_still_gets_its_twelve_hours(world):
    tess, dee, _ = refereed_game(world)
    cron(tess, 7 * 24)
    assert "your time has run out" in words_of(dee.mail[-1])
    cron(tess, 11)
    play_late = dee.compose_reply("R c4")
    assert tess.state()["result"] == "*"
    world.deliver(play_late)
    cron(tess, 5)
    assert (tess.state()["result"], tess.state()["turns"]) == ("*", 1)


def test_a_typed_move_has_the_time_of_its_arrival_and_an_illegal_one_gains_none(world):
    tess, dee, _ = refereed_game(world)
    backdated = dee.compose_reply("R c4")
    world.wait(hours=30)
    dee.reply("R e5")
    cron(tess)
    assert "Deadline: Sun 4 Oct, 09:00 UTC" in words_of(dee.mail[-1])
    world.deliver(backdated)
    cron(tess, 2)
    assert "[%at 2026-10-02T15:00Z]" in read(tess.game)


def test_a_backdated_copy_saves_no_time_in_a_bank(world):
    tess, dee, hal = refereed_game(world, Player, options=("--time-control", "10/10d"))
    began = world.now
    world.wait(days=4)
    dee.ok("move", dee.game, "R c4", "--send", at=began)
    cron(tess)
    hal.reply("R g6")
    cron(tess)
    assert "6d left" in words_of(dee.mail[-1])


def from_work(world, tess, dee):
    dee.reply("R c4", From="dee@work.example")


def asking(world, tess, dee):
    dee.reply("Can I have more time?")


def bounced(world, tess, dee):
    dee.bounce()


def undone(world, tess, dee):
    play(tess, (dee, "R c4"))
    tess.ok("undo", tess.game)


def unreadable(world, tess, dee):
    mail = dee.compose_reply("R c4")
    mail.make_mixed()
    for _ in range(1100):
        mail.add_attachment(b"x", "application", "octet-stream")
    world.deliver(mail)


@pytest.mark.parametrize(
    ("mishap", "doubt"),
    [
        (from_work, "may hold their move"),
        (asking, "they wrote to you in time"),
        (bounced, "has bounced, so their clocks are stopped"),
        (undone, "their copy may still differ"),
        (unreadable, "could not be read"),
    ],
)
def test_a_doubtful_loss_is_left_to_the_director_who_is_told_once(world, mishap, doubt):
    tess, dee, _ = refereed_game(world)
    mishap(world, tess, dee)
    assert cron_for(tess, 5 * 24).count(doubt) == 1
    assert tess.state()["result"] == "*"


def test_the_director_records_a_doubtful_loss_in_next(world):
    tess, dee, hal = refereed_game(world)
    undone(world, tess, dee)
    cron_for(tess, 4 * 24)
    tess.converse("next", ("Record the loss on time?", "y"))
    assert "Hal (Blue) wins on time" in words_of(hal.mail[-2])


def test_nothing_runs_out_while_the_inbox_cannot_be_read(world):
    tess, _, _ = refereed_game(world)
    cron_for(tess, 60)
    tess.inbox.rename(tess.folder / "gone")
    cron_for(tess, 48)
    assert tess.state()["result"] == "*"


def test_a_move_after_the_loss_is_answered_and_its_player_follows_the_referee(world):
    tess, dee, _ = refereed_game(world, Player)
    in_time = world.now
    cron_for(tess, 84)
    dee.ok("move", dee.game, "R c4", "--send", at=in_time)
    assert cron(tess) == ""
    assert "came after the game had ended" in words_of(dee.mail[-1])
    dee.converse("next", ("Follow the referee?", "y"))
    assert (tess.state()["result"], dee.state()["result"]) == ("0-1", "0-1")


def test_a_timely_move_that_turns_up_after_the_loss_is_for_the_director(world):
    tess, dee, _ = refereed_game(world)
    dee.reply("R c4")
    (delivered,) = (tess.inbox / "new").iterdir()
    hidden = delivered.rename(tess.folder / "in-another-mailbox")
    cron_for(tess, 84)
    assert tess.state()["result"] == "0-1"
    hidden.rename(delivered)
    assert "arrived in time" in cron(tess, 1)
    tess.ok("undo", tess.game)
    cron(tess)
    assert (tess.state()["result"], tess.state()["turns"]) == ("*", 1)


@pytest.mark.parametrize("has_moved", [False, True])
def test_an_early_claim_is_rejected_and_its_player_follows_the_referee(world, has_moved):
    tess, dee, hal = refereed_game(world, Player)
    dee.ok("move", dee.game, "R c4", "--send")
    cron(tess, 48)
    world.wait(hours=30)
    if has_moved:
        hal.reply("R g6")
        cron(tess)
    dee.ok("claim", dee.game, "time", "--send", settings=False, stdin="")
    dee.write(tess, "My claim", "", record=read(dee.game))
    assert cron(tess) + cron(tess) == ""
    assert (tess.state()["result"], tess.state()["turns"]) == ("*", 1 + has_moved)
    assert "Your claim on time is rejected" in words_of(dee.mail[-1])
    assert dee.mail[-1]["Auto-Submitted"] == "auto-replied"
    dee.ok("next", stdin="y\nskip\n")
    assert dee.state()["fingerprint"] == tess.state()["fingerprint"]


def test_in_a_signed_game_the_loss_needs_the_winners_claim_and_a_reminder(world, keys):
    tess, dee, hal = (Player(world, name) for name in ("Tess", "Dee", "Hal"))
    rows = f"Dee,{dee.address},{keys['ann']}.pub\nHal,{hal.address},{keys['bob']}.pub\n"
    (tess.folder / "roster.csv").write_text(f"name,email,key\n{rows}")
    terms = ("--roster", "roster.csv", "--time-control", "3d", "--referee")
    tess.ok("tournament", "new", tess.games / "open", "phalanx", *terms)
    cron(tess)
    hal.ok("sync")
    world.wait(days=4)
    hal.ok("claim", hal.game, "time", "--key", keys["bob"], "--send")
    assert cron(tess) == ""
    assert tess.state()["result"] == "*"
    assert cron(tess, 12) + cron(tess, 1) == ""
    assert tess.state()["result"] == "0-1"
    tess.ok("validate", tess.game)


def test_a_reminder_makes_up_for_mail_that_was_lost_either_way(world):
    tess, dee, hal = refereed_game(world, Player, Player)
    inbox = world.mailboxes.pop(tess.address)
    dee.ok("move", dee.game, "R c4", "--send")
    world.mailboxes[tess.address] = inbox
    cron(tess, 50)
    assert "does not have your last move" in dee.ok("sync").output
    dee.ok("send", "--unsent")
    world.mailboxes[hal.address] = Phone(world, "Nobody")
    cron(tess)
    world.mailboxes[hal.address] = hal
    cron(tess, 50)
    hal.ok("sync")
    assert hal.state()["your_turn"]


@pytest.mark.parametrize("is_attached", [True, False])
def test_a_claim_on_time_does_not_displace_a_win_on_the_board(world, is_attached):
    tess, dee, hal = refereed_game(world, Player)
    play(tess, *zip([dee, hal] * 3, BLUE_WALKS_IN, strict=False))
    dee.ok("sync")
    dee.ok("move", dee.game, "pass", "--send")
    cron(tess, 4 * 24)
    dee.ok("claim", dee.game, "time", settings=False)
    play(tess, (hal, "g3-b1"))
    if is_attached:
        dee.write(tess, "My claim", "", read(dee.game))
    else:
        dee.write(tess, "My claim", read(dee.game))
    cron(tess, 1)
    assert (tess.state()["result"], tess.state()["termination"]) == ("0-1", "goal")


def test_with_leave_a_second_reminder_comes_before_it_runs_out(world):
    tess, dee, _ = refereed_game(world, options=("--time-control", "3d leave 14d"))
    before = len(dee.mail)
    cron(tess, 2 * 24)
    assert len(dee.mail) == before + 1
    cron(tess, 13 * 24)
    assert len(dee.mail) == before + 1
    cron(tess, 24)
    assert len(dee.mail) == before + 2
    assert "your time is short" in words_of(dee.mail[-1])
    cron(tess, 25)
    cron(tess, 1)
    assert "You lost" in words_of(dee.mail[before + 2])
    assert tess.state()["termination"] == "time"
