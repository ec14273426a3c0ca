"""`sync` pushes no commit that the others would refuse for its author."""

import re

from tests.repositories import git
from tests.world import Player, share_repository


def history(world):
    return git(world.root / "club.git", "log", "--format=%ae %s", "main")


def test_a_move_under_a_mistyped_address_waits_until_it_is_committed_again(world):
    ann, bob = Player(world, "Ann"), Player(world, "Bob")
    share_repository(ann, bob)
    ann.ok("new", ann.games / "g.pgx", "phalanx", "--red", ann.full, "--blue", bob.full, "--commit")
    ann.ok("sync")
    ann.env["GIT_AUTHOR_EMAIL"] = "anm@example.org"
    ann.ok("move", ann.game, "R c4", "--commit")
    refusal = ann.run("sync")
    assert refusal.exit_code == 1
    assert "R c4" not in history(world)

    ann.env["GIT_AUTHOR_EMAIL"] = ann.address
    ann.git(re.search(r"git -C .*", refusal.output)[0])
    ann.ok("send", "--unsent")
    assert "ann@example.org 1. R c4" in history(world)
    bob.ok("sync")


def test_a_result_is_pushed_once_its_author_is_a_director(world):
    tess, ann, bob = (Player(world, name) for name in ("Tess", "Ann", "Bob"))
    share_repository(tess, ann)
    entries = ("--player", ann.full, "--player", bob.full)
    tess.ok("tournament", "new", tess.games / "cup", "phalanx", *entries, "--commit")
    tess.ok("sync")
    tess.ok("tournament", "result", tess.games / "cup", "Ann", "win", "--commit")
    assert "git config --add corr.director" in tess.run("sync").output
    assert "resigns" not in history(world)

    for player in (tess, ann):
        player.git(f"git config --add corr.director {tess.address}")
        player.ok("sync")
    assert ann.state()["result"] == "1-0"
