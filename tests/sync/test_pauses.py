"""Both players' copies give the same deadline, since every pause is in the record."""

import re
from datetime import timedelta

import pytest

from corr_pgx.dates import format_time
from tests.helpers import read, split_command, write
from tests.world import Phone, Player, share_repository, words_of


@pytest.fixture
def ann(world):
    return Player(world, "Ann")


@pytest.fixture
def bob(world):
    return Player(world, "Bob")


def in_three_days(world):
    return format_time(world.now + timedelta(days=3))


@pytest.mark.parametrize("is_queued", [False, True])
def test_a_turn_that_is_sent_late_gives_both_players_one_deadline(world, ann, bob, is_queued):
    ann.ok("invite", bob.full, "phalanx", "--time-control", "3d")
    ann.ok("config", "mail.sendmail", "false")
    ann.run("move", ann.game, "R c4", *["--send"] * is_queued)
    ann.ok("config", "mail.sendmail", ann.sendmail)
    world.wait(days=5)
    ann.ok(*(["sync"] if is_queued else ["send", "--unsent"]))
    bob.ok("sync")
    assert "3d left" in words_of(bob.mail[-1])
    assert ann.state()["deadline"] == bob.state()["deadline"] == in_three_days(world)


def test_sending_a_turn_again_gives_no_more_time(world, ann, bob):
    ann.start(bob, "--time-control", "3d")
    deadline = ann.state()["deadline"]
    world.wait(days=2)
    ann.ok("send", ann.game)
    assert ann.state()["deadline"] == deadline


def test_i_can_give_my_opponent_time(world, ann, bob):
    ann.start(bob, "--time-control", "3d")
    bob.ok("sync")
    ann.ok("pause", ann.game, "--until", "2026-10-12")
    assert "Bob (Blue)'s clock is paused" in bob.ok("sync").output
    assert bob.state()["deadline"] == "2026-10-15T00:00Z"
    world.wait(days=13)
    assert ann.run("claim", ann.game, "time").exit_code == 1
    bob.ok("move", bob.game, "R g6", "--send")
    bob.ok("validate", "--strict", bob.game)


def test_an_overdue_opponent_has_until_the_end_of_a_pause(world, ann, bob):
    ann.start(bob, "--time-control", "3d")
    world.wait(days=5)
    ann.ok("pause", ann.game, "--until", "2026-10-12")
    assert ann.state()["deadline"] == "2026-10-12T00:00Z"


def test_an_undo_leaves_a_pause(ann, bob):
    ann.start(bob, "--time-control", "3d")
    ann.ok("pause", ann.game, "--until", "2026-10-12")
    ann.ok("undo", ann.game)
    assert "BluePause" in read(ann.game)


@pytest.mark.parametrize(
    ("options", "until", "reason"),
    [
        ((), "2026-10-12", "no clock is running"),
        (("--time-control", "3d"), "2026-09-01", "has passed"),
        (("--time-control", "3d"), "Monday", "is not a time"),
    ],
)
def test_a_pause_that_makes_no_sense_is_refused(ann, bob, options, until, reason):
    ann.start(bob, *options)
    before = read(ann.game)
    assert reason in ann.run("pause", ann.game, "--until", until).output
    assert read(ann.game) == before


def test_a_player_cannot_pause_his_own_clock(ann, bob):
    ann.start(bob, "--time-control", "3d")
    bob.ok("sync")
    deadline = ann.state()["deadline"]
    pause = '[BluePause "2026-10-01T09:00Z/2027-01-01T00:00Z"]\n[Result'
    bob.write(ann, "Game", "", read(bob.game).replace("[Result", pause))
    ann.run("sync")
    assert ann.state()["deadline"] == deadline


def test_a_message_with_no_move_is_owed_like_a_move(world, ann):
    bob = Phone(world, "Bob")
    ann.start(bob)
    assert "not sent yet" in ann.ok("say", ann.game, "I am away until the 12th.").output
    ann.ok("send", "--unsent")
    assert "away until the 12th" in words_of(bob.mail[-1])
    assert "Everything is sent" in ann.ok("send", "--unsent").output


def test_a_corrected_address_gets_the_game_and_its_time(world, ann, bob):
    ann.start(bob, "--time-control", "3d")
    moved = Phone(world, "Bob", "bob@new.example")
    world.wait(days=4)
    ann.ok("tag", ann.game, "BlueEmail", moved.address, "--as", "Bob")
    assert "not sent" in ann.run("claim", ann.game, "time").output
    ann.ok("send", "--unsent")
    assert "3d left" in words_of(*moved.mail)


@pytest.mark.slow
def test_a_turn_that_is_pushed_late_gives_both_players_one_deadline(world, ann, bob):
    share_repository(ann, bob)
    game = ann.games / "game.pgx"
    sides = ("--red", ann.full, "--blue", bob.full)
    ann.ok("new", game, "phalanx", *sides, "--time-control", "3d", "--commit")
    ann.ok("sync")
    ann.ok("move", game, "R c4", "--commit")
    world.wait(days=5)
    ann.ok("sync")
    bob.ok("sync")
    assert ann.state()["deadline"] == bob.state()["deadline"] == in_three_days(world)
    ann.ok("pause", game, "--until", "2026-10-12")
    bob.ok("sync")
    assert bob.state()["deadline"] == "2026-10-15T00:00Z"
    bob.ok("git", "audit", cwd=bob.games)


def test_the_mail_of_a_pause_has_no_words_of_its_senders(ann, bob):
    ann.start(bob, "--time-control", "3d")
    ann.ok("pause", ann.game, "--until", "2026-10-12")
    assert "Your clock is paused until" in words_of(bob.mail[-1])
    assert "wrote" not in bob.ok("sync").output


def test_a_message_that_waited_for_my_turn_stands_above_the_board(world, ann):
    bob = Phone(world, "Bob")
    ann.start(bob)
    bob.reply("R g6")
    ann.ok("sync")
    ann.ok("say", ann.game, "I am away until the 12th.")
    ann.ok("move", ann.game, "R d4", "--send")
    assert "away until the 12th" in words_of(bob.mail[-1]).partition("a b c d")[0]


def test_a_message_that_is_said_again_is_owed_again(ann, bob):
    ann.start(bob)
    ann.ok("say", ann.game, "Are you there?", "--send")
    ann.ok("say", ann.game, "Are you there?")
    assert ann.state()["unsent"]


def test_a_pause_sends_no_draft_and_goes_with_it(ann, bob):
    ann.ok("invite", bob.full, "phalanx", "--time-control", "3d")
    ann.ok("move", ann.game, "R c4")
    assert "not sent yet" in ann.ok("pause", ann.game, "--until", "2026-10-12").output
    assert len(bob.mail) == 1
    ann.ok("send", "--unsent")
    bob.ok("sync")
    assert bob.state()["deadline"] == "2026-10-15T00:00Z"


def test_a_shorter_pause_reports_the_one_that_stands(ann, bob):
    ann.start(bob, "--time-control", "3d")
    ann.ok("pause", ann.game, "--until", "2026-10-22")
    assert "until Thu 22 Oct" in ann.ok("pause", ann.game, "--until", "2026-10-12").output


def crash_while_sending(player, monkeypatch, *words, **options):
    def crash(*_arguments):
        raise SystemExit(1)

    with monkeypatch.context() as patch:
        patch.setattr("corr.mail.smtp.send_by_command", crash)
        player.run("send", *words, **options)


def test_a_crashed_mail_of_another_players_game_pauses_nobody(world, ann, bob, monkeypatch):
    ann.start(bob, "--time-control", "3d")
    onlooker = Player(world, "Cy")
    write(onlooker.games / "theirs.pgx", read(ann.game))
    world.wait(days=2)
    crash_while_sending(onlooker, monkeypatch, onlooker.game)
    onlooker.ok("sync")
    assert "Pause" not in read(onlooker.game)


def test_a_crashed_mail_from_a_pipe_is_still_owed_with_its_pause(world, ann, bob, monkeypatch):
    ann.ok("invite", bob.full, "phalanx", "--time-control", "3d")
    ann.ok("move", ann.game, "R c4")
    crash_while_sending(ann, monkeypatch, "-", stdin=read(ann.game))
    world.wait(days=2)
    ann.ok("sync")
    ann.ok("send", "--unsent")
    bob.ok("sync")
    assert bob.state()["deadline"] == in_three_days(world)


def test_a_queued_turn_whose_file_has_moved_pauses_its_reader(world, ann, bob, monkeypatch):
    ann.ok("invite", bob.full, "phalanx", "--time-control", "3d")
    ann.ok("move", ann.game, "R c4")
    crash_while_sending(ann, monkeypatch, ann.game)
    ann.game.rename(ann.games / "moved.pgx")
    world.wait(days=2)
    ann.ok("sync")
    bob.ok("sync")
    assert bob.state()["deadline"] == in_three_days(world)


def test_a_pause_that_is_read_after_its_end_is_not_shown_as_a_message(world, ann, bob):
    ann.start(bob, "--time-control", "3d")
    bob.ok("sync")
    ann.ok("pause", ann.game, "--until", in_three_days(world))
    world.wait(days=4)
    assert "wrote" not in bob.ok("sync").output


def test_a_copy_to_somebody_else_starts_no_clock(world, ann, bob):
    ann.ok("invite", bob.full, "phalanx", "--time-control", "3d")
    said = ann.ok("move", ann.game, "R c4", "--send", "--to", "coach@example.org").output
    assert "only a copy" in said
    assert ann.state()["unsent"]
    world.wait(days=5)
    assert "not sent" in ann.run("claim", ann.game, "time").output
    ann.ok("send", "--unsent")
    assert ann.state()["deadline"] == in_three_days(world)


def test_the_advice_counts_a_copy_as_sent(ann, bob):
    ann.ok("invite", bob.full, "phalanx")
    said = ann.ok("move", ann.game, "R c4", "--send", "--to", "bob@work.example").output
    ann.ok(*split_command(re.search(r"reach them: corr (.*)", said)[1]))
    assert not ann.state()["unsent"]


@pytest.mark.parametrize("to", ["Bob <BOB@example.org>", "bob+games@example.org"])
def test_another_spelling_of_their_address_is_no_copy(ann, bob, to):
    ann.ok("invite", bob.full, "phalanx")
    ann.ok("move", ann.game, "R c4", "--send", "--to", to)
    assert not ann.state()["unsent"]


def test_a_message_that_bounces_on_my_own_turn_is_not_sent(world, ann):
    cy = Phone(world, "Cy")
    ann.start(cy)
    cy.reply("R g6")
    ann.ok("sync")
    world.wait(days=1)
    ann.ok("say", ann.game, "I am away.", "--send")
    cy.bounce()
    ann.ok("sync")
    assert ann.state()["unsent"]
    ann.ok("send", "--unsent")
    assert "I am away." in words_of(cy.mail[-1])
    assert not ann.state()["unsent"]


def test_an_answer_to_a_mail_that_bounced_leaves_nothing_unsent(world, ann):
    cy = Phone(world, "Cy")
    ann.start(cy)
    cy.bounce()
    ann.ok("sync")
    cy.reply("R g6")
    ann.ok("sync")
    assert not ann.state()["unsent"]


def test_a_message_that_bounces_gives_back_no_time_of_an_earlier_turn(world, ann):
    cy = Phone(world, "Cy")
    ann.start(cy, "--time-control", "10/10d")
    world.wait(days=6)
    cy.reply("R g6")
    ann.ok("sync")
    ann.ok("say", ann.game, "Thinking.", "--send")
    cy.bounce()
    ann.ok("sync")
    ann.ok("send", "--unsent")
    ann.ok("move", ann.game, "R d4", "--send")
    world.wait(days=5)
    ann.ok("claim", ann.game, "time")
