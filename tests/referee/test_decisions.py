"""What the director can choose in `next` about a player's message, on a real terminal."""

import pytest

from tests.referee.helpers import cron, cron_for, finished_round, play, refereed_game
from tests.world import words_of


def list_paired(tess, number):
    states = map(tess.state, tess.event.glob(f"round-{number:02}*"))
    return {state[side] for state in states for side in ("red", "blue")}


def is_anything_asked(tess):
    return "What now?" in tess.ok("next", stdin="").output


def test_reply(world):
    tess, dee, hal = refereed_game(world)
    dee.reply("Is there a prize?")
    printed = tess.converse("next", ("What now?", "reply"), ("Your reply", "Only the glory."))
    assert "Is there a prize?" in printed
    assert "Only the glory." in words_of(dee.mail[-1])
    assert len(hal.mail) == 1
    assert not is_anything_asked(tess)
    dee.reply("Then I want a medal.")
    assert "Only the glory" not in cron(tess)


def test_pause(world):
    tess, dee, _ = refereed_game(world)
    dee.reply("I am in hospital until the 12th.")
    dates = [("Until when?", date) for date in ("soon", "2025-10-12", "2026-10-12")]
    tess.converse("next", ("What now?", "pause"), *dates)
    assert "paused until Mon 12 Oct" in words_of(dee.mail[-1])
    assert tess.state()["deadline"] == "2026-10-15T00:00Z"
    assert not is_anything_asked(tess)


def test_a_request_that_reads_like_an_ending_has_the_same_choices(world):
    tess, dee, _ = refereed_game(world)
    play(tess, (dee, "R c4"))
    dee.reply("I am ill and must resign from the tournament, please withdraw me.")
    tess.converse("next", ("What now?", "withdraw"), ("Withdraw Dee?", "y"))
    assert tess.state()["result"] == "0-1"


def test_pause_for_a_length_of_time(world):
    tess, dee, _ = refereed_game(world)
    dee.reply("I am away for a week.")
    tess.converse("next", ("What now?", "pause"), ("Until when?", "7d"))
    assert "paused until Thu 8 Oct" in words_of(dee.mail[-1])


@pytest.mark.slow
def test_bye(world):
    tess, (ann, *_) = finished_round(world)
    ann.reply("May I miss the next round?")
    cron(tess, 25)
    tess.converse("next", ("What now?", "bye"))
    assert "You have a bye in round 2" in words_of(ann.mail[-2])
    assert len(list_paired(tess, 2) - {"Ann"}) == 2
    assert "Ann" not in list_paired(tess, 2)


@pytest.mark.slow
def test_withdraw_from_a_swiss(world):
    tess, (ann, *_) = finished_round(world)
    ann.reply("Please take me out.")
    cron(tess, 25)
    tess.converse("next", ("What now?", "withdraw"), ("Withdraw Ann?", "y"))
    assert "You are withdrawn" in words_of(ann.mail[-1])
    assert len(list_paired(tess, 2)) == 2
    assert "Ann" not in list_paired(tess, 2)


def test_withdraw_from_a_round_robin(world):
    tess, dee, hal = refereed_game(world)
    hal.reply("Please take me out.")
    tess.converse("next", ("What now?", "withdraw"), ("Withdraw Hal?", "y"))
    assert any("You are withdrawn" in words_of(mail) for mail in hal.mail)
    assert any("You won" in words_of(mail) for mail in dee.mail)
    assert (tess.state()["result"], tess.state()["termination"]) == ("1-0", "forfeit")


def test_dismiss(world):
    tess, dee, _ = refereed_game(world)
    dee.reply("Can I have more time?")
    tess.converse("next", ("What now?", "dismiss"))
    assert "has changed nothing" in words_of(dee.mail[-1])
    cron_for(tess, 84)
    assert tess.state()["result"] == "0-1"


def test_a_private_mail_is_dismissed_without_a_word(world):
    tess, dee, _ = refereed_game(world)
    dee.write(tess, "Saturday", "Shall we have lunch?")
    tess.ok("next", stdin="dismiss\n")
    assert len(dee.mail) == 2
    assert not is_anything_asked(tess)


def test_a_message_goes_on_waiting_if_she_draws_back(world):
    tess, dee, _ = refereed_game(world)
    dee.reply("Please take me out.")
    for answers in ("skip\n", "withdraw\nn\n", "reply\n\n", "pause\n\n", "quit\n"):
        tess.ok("next", stdin=answers)
        assert is_anything_asked(tess)
    assert (tess.state()["result"], len(dee.mail)) == ("*", 3)


def test_she_is_offered_only_what_would_change_something(world):
    tess, (ann, bob, *_) = finished_round(world)
    tess.ok("tournament", "bye", tess.event, "Ann")
    tess.ok("tournament", "withdraw", tess.event, "Bob")
    ann.reply("Do I have my bye?")
    bob.reply("Am I out now?")
    printed = tess.ok("next", stdin="").output
    assert "(reply, pause, withdraw, dismiss or skip)" in printed
    assert "(reply, dismiss or skip)" in printed


def test_a_message_that_came_twice_is_one_question(world):
    tess, dee, _ = refereed_game(world)
    for _ in range(2):
        dee.reply("Can I have more time?")
    assert tess.ok("next", stdin="dismiss\n").output.count("What now?") == 1
    assert not is_anything_asked(tess)


def test_a_loss_that_a_message_held_up_stays_her_decision(world):
    tess, dee, _ = refereed_game(world)
    dee.reply("Can I have more time?")
    cron_for(tess, 84)
    tess.ok("next", stdin="reply\nYes, move when you can.\nn\n")
    cron_for(tess, 24)
    assert tess.state()["result"] == "*"
    tess.ok("next", stdin="y\n")
    assert tess.state()["result"] == "0-1"


def test_after_a_pause_a_loss_that_was_held_up_needs_nobody(world):
    tess, dee, _ = refereed_game(world)
    dee.reply("Can I have more time?")
    cron_for(tess, 84)
    assert "Record the loss" not in tess.ok("next", stdin="pause\n2026-10-06\n").output
    cron_for(tess, 5 * 24)
    assert tess.state()["result"] == "0-1"


def test_a_player_is_told_when_their_move_is_dismissed(world):
    tess, dee, _ = refereed_game(world)
    dee.reply("R c4", From="dee@work.example")
    tess.converse("next", ("Take it?", "n"), ("Dismiss", "y"))
    assert "The director has not allowed the move" in words_of(dee.mail[-1])
    assert tess.state()["turns"] == 0


def test_ctrl_d_leaves_every_question_for_later(world):
    tess, (ann, bob, *_) = finished_round(world)
    ann.reply("Do I have my bye?")
    bob.reply("Am I out now?")
    assert tess.converse("next", ("What now?", "\x04")).count("What now?") == 1
    assert tess.ok("next", stdin="").output.count("What now?") == 2
