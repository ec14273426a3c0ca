"""A player's variations of a game in play reach the opponent only with the player's consent."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.repositories import git
from tests.world import Player, share_repository

QUESTION = "Let your opponent read these variations? [y/N]"
PLAN = "(1. R b4 {my plan})\n"


@pytest.fixture
def pair(world):
    """Bob has played R c4, and Ann has written a plan into her copy."""
    ann, bob = Player(world, "Ann"), Player(world, "Bob")
    share_repository(ann, bob)
    players = ("--red", bob.full, "--blue", ann.full)
    bob.ok("new", bob.games / "g.pgx", "phalanx", *players, "--commit")
    bob.ok("move", bob.game, "R c4", "--commit")
    bob.ok("sync")
    ann.ok("sync")
    annotate(ann)
    return ann, bob


@pytest.fixture
def planned(pair):
    """Ann has played R g6 without her plan, and has R f6 ready as the answer to R d4."""
    ann, bob = pair
    remove_plan(ann)
    ann.ok("move", ann.game, "R g6", "--commit")
    ann.ok("if", ann.game, "2. R d4 2... R f6")
    ann.ok("sync")
    bob.ok("sync")
    ann.game.write_text(ann.game.read_text().replace("1... R g6", f"{PLAN}1... R g6"))
    return pair


@pytest.fixture
def mail(pair):
    """Ann's mail of R g6, with her plan."""
    ann, _ = pair
    ann.ok("move", ann.game, "R g6")
    ann.ok("send", ann.game, "--annotations", "-o", ann.folder / "turn.eml")
    return ann.folder / "turn.eml"


def annotate(player, variation=PLAN):
    player.game.write_text(player.game.read_text().replace("\n*", f"\n{variation}*"))


def remove_plan(player):
    player.game.write_text(player.game.read_text().replace(PLAN, ""))


def pushed(player):
    """Everything in the history that the opponent can read."""
    return git(player.world.root / "club.git", "log", "-p", "main")


def follow(player, pattern, printed):
    """Run an advised command in a shell, outside the repository."""
    path = Path(sys.executable).parent
    player.git(f"cd .. && PATH='{path}':$PATH && {re.search(pattern, printed)[0]}")


def test_a_variation_of_a_game_in_play_is_not_pushed(pair):
    ann, bob = pair
    assert ann.run("move", ann.game, "R g6", "--commit").exit_code == 1
    ann.run("send", "--unsent")
    ann.ok("sync")
    bob.ok("sync")
    assert "my plan" not in bob.game.read_text()
    assert "my plan" in ann.game.read_text()
    assert "R g6" in ann.game.read_text()


@pytest.mark.parametrize(
    "words", [("move", "R g6"), ("say", "Hello."), ("tag", "Site", "York")], ids=" ".join
)
def test_each_command_commits_them_only_with_annotations(pair, words):
    ann, _ = pair
    command = (words[0], ann.game, *words[1:], "--commit")
    before = ann.game.read_text()
    assert "saved, but not committed" in ann.run(*command).output
    ann.game.write_text(before)
    ann.ok(*command, "--annotations")
    ann.ok("sync")
    assert "my plan" in pushed(ann)


def test_the_advice_commits_the_move_without_them(pair):
    ann, _ = pair
    printed = ann.run("move", ann.game, "R g6", "--commit").output
    remove_plan(ann)
    follow(ann, r"git -C .*", printed)
    ann.ok("sync")
    assert "R g6" in pushed(ann)
    assert "my plan" not in pushed(ann)


def test_the_advice_commits_the_move_with_them(pair):
    ann, _ = pair
    printed = ann.run("move", ann.game, "R g6", "--commit").output
    follow(ann, r"corr git share [^`]*", printed)
    follow(ann, r"git -C .*", printed)
    ann.ok("sync")
    assert "my plan" in pushed(ann)


@pytest.mark.parametrize(("answer", "status"), [("y", 0), ("", 1)])
def test_next_asks(pair, answer, status):
    ann, _ = pair
    turn = (("left>", "R g6"), ("left>", "done"), ("Play 1... R g6?", "y"))
    ann.converse("next", *turn, (QUESTION, answer), status=status)
    assert "R g6" in ann.game.read_text()
    assert ("my plan" in pushed(ann)) == (answer == "y")


def test_commit_asks_and_shows_them(pair):
    ann, _ = pair
    printed = ann.converse("move games/g.pgx R g6 --commit", (QUESTION, "y"))
    assert "g.pgx has (1. R b4 {my plan})" in printed
    assert "Committed: 1... R g6" in printed


def test_the_hook_refuses_them_until_they_are_allowed(pair):
    ann, _ = pair
    with pytest.raises(subprocess.CalledProcessError):
        ann.git("git commit -qam Plans")
    ann.ok("git", "share", ann.game)
    ann.git("git commit -qam Plans")


def test_consent_does_not_cover_a_later_variation(pair):
    ann, _ = pair
    ann.ok("say", ann.game, "Look.", "--commit", "--annotations")
    annotate(ann, "(1. R d3)\n")
    assert "such as (1. R d3)" in ann.run("move", ann.game, "R g6", "--commit").output


def test_sync_pushes_no_commit_that_got_past_the_hook(pair):
    ann, _ = pair
    ann.git("git commit -qam Plans --no-verify")
    remove_plan(ann)
    ann.ok("move", ann.game, "R g6", "--commit")
    done = ann.run("sync")
    assert done.exit_code == 1
    follow(ann, r"git -C .*", done.output)
    ann.git("git commit -qam Move")
    ann.ok("sync")
    assert "R g6" in pushed(ann)
    assert "my plan" not in pushed(ann)


def test_sync_pushes_such_a_commit_with_annotations(pair):
    ann, _ = pair
    ann.git("git commit -qam Plans --no-verify")
    ann.ok("sync", "--annotations")
    assert "my plan" in pushed(ann)


def test_a_conditional_answer_does_not_push_them(planned):
    ann, bob = planned
    bob.ok("move", bob.game, "R d4", "--commit")
    bob.ok("sync")
    ann.git("git commit -qam Plans --no-verify")
    assert ann.run("sync").exit_code == 1
    assert "R f6" in ann.game.read_text()
    assert "my plan" not in pushed(ann)


def test_a_conditional_answer_is_committed_once_they_are_removed(planned):
    ann, bob = planned
    bob.ok("move", bob.game, "R d4", "--send")
    assert "saved, but not committed" in ann.run("sync").output
    assert "my plan" not in pushed(ann)
    remove_plan(ann)
    ann.ok("sync")
    assert "R f6" in pushed(ann)


def test_a_game_that_is_over_has_no_secrets(pair):
    ann, _ = pair
    ann.ok("resign", ann.game, "--commit")
    ann.ok("sync")
    assert "my plan" in pushed(ann)


@pytest.mark.slow
def test_shared_variations_stop_no_merge_rename_or_move(pair):
    ann, bob = pair
    ann.ok("move", ann.game, "R g6", "--commit", "--annotations")
    ann.ok("sync")
    bob.ok("tag", bob.game, "Site", "York", "--commit")
    bob.git("git pull -q --no-rebase --no-edit")
    bob.git("git mv g.pgx ann.pgx && git commit -qm Rename")
    bob.ok("move", bob.game, "R d4", "--commit")
    bob.ok("sync")
    assert "R d4" in pushed(bob)


@pytest.mark.parametrize("options", [(), ("--commit",)])
def test_variations_that_came_by_mail_stop_nothing(pair, mail, options):
    _, bob = pair
    bob.ok("receive", mail, *options)
    bob.ok("move", bob.game, "R d4", "--commit")
    bob.ok("sync")
    assert "my plan" in pushed(bob)


def test_receive_does_not_commit_my_own(pair, mail):
    _, bob = pair
    annotate(bob, "(1. R d3)\n")
    assert "such as (1. R d3)" in bob.run("receive", mail, "--commit").output
    assert "R g6" in bob.game.read_text()


def test_the_advice_pulls_a_move_past_my_uncommitted_variations(pair):
    ann, bob = pair
    annotate(bob, "(1. R d3)\n")
    ann.ok("move", ann.game, "R g6", "--commit", "--annotations")
    ann.ok("sync")
    bob.git(re.search(r"git pull[^`]*", bob.run("sync").output)[0])
    assert bob.state()["turns"] == 2
    assert "(1. R d3)" in bob.game.read_text()


def test_a_director_does_not_commit_them_with_a_tournaments_files(world):
    tess, ann, bob = (Player(world, name) for name in ("Tess", "Ann", "Bob"))
    tess.git("git init -q .")
    entries = ("--player", ann.full, "--player", bob.full, "--time-control", "3d")
    tess.ok("tournament", "new", tess.games, "phalanx", *entries, "--commit")
    tess.ok("move", tess.game, "R c4", "--commit")
    annotate(tess)
    paused = tess.run("tournament", "pause", tess.games, "--until", "2026-11-01", "--commit")
    assert "my plan" not in git(tess.games, "log", "-p")
    remove_plan(tess)
    follow(tess, r"git -C .*", paused.output)
    assert git(tess.games, "status", "--porcelain") == ""


@pytest.mark.parametrize("plan", ["(1. R z9 {my plan})\n", "(my plan is R b4)\n"])
def test_sync_pushes_no_invalid_record_though_a_later_commit_corrects_it(pair, plan):
    ann, bob = pair
    remove_plan(ann)
    valid = ann.game.read_text()
    annotate(ann, plan)
    ann.git("git commit -qa --no-verify -m Plan")
    ann.game.write_text(valid)
    ann.ok("move", ann.game, "R g6", "--commit")
    refusal = ann.run("sync")
    assert refusal.exit_code == 1
    assert "my plan" not in pushed(ann)

    follow(ann, r"git -C .*", refusal.output)
    ann.ok("send", "--unsent")
    bob.ok("sync")
    assert "R g6" in bob.game.read_text()
    assert "my plan" not in pushed(ann)
