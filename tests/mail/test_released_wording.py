"""Replies to mail in a released wording. Never write the files in `wording-2` again.

A reply is read by removing the text that we sent, so that text is a stored format.
"""

import shutil
from pathlib import Path

import pytest

from tests.helpers import DATA, read, run, shown

FORMS = ["text-marked", "text-unmarked", "html-marked", "html-unmarked"]
MESSAGE = "They also wrote this, which is not recorded:\n  I am away next week.\n"


def messages_in(output):
    """Each block of the sender's text that was printed, with its heading."""
    blocks = []
    for block in output.split("They also wrote")[1:]:
        heading, *lines = block.splitlines(keepends=True)
        end = next((n for n, line in enumerate(lines) if not line.startswith("  ")), len(lines))
        blocks.append(f"They also wrote{heading}{''.join(lines[:end])}")
    return blocks


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("case", "recorded"),
    [
        ("phalanx-turn", "1... R g6, R f6"),
        ("egalicon-invitation", "1. b2-b3"),
        ("draw-offer", '[Result "1/2-1/2"]'),
    ],
)
def test_a_reply_to_a_game_mail_is_taken_without_its_quote(case, recorded, form):
    shutil.copytree(DATA / "wording-2" / case, ".", dirs_exist_ok=True)
    result = run("receive", f"reply-{form}.eml", "--as", "Ann", "--into", "games")
    assert recorded in read("games/game.pgx")
    assert messages_in(result.stdout) == [MESSAGE]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("case", "played"),
    [
        ("digest", {"round-01-1v4": ["R c4"], "round-02-1v2": ["R d3"]}),
        ("reminder", {"round-02-1v2": ["R d3"]}),
        ("digest-with-ruling", {"round-02-1v2": ["R d3"]}),
    ],
)
def test_a_reply_to_a_digest_is_taken_without_its_quote(case, played, form):
    shutil.copytree(DATA / "wording-2" / case, ".", dirs_exist_ok=True)
    result = run("tournament", "collect", "league", f"reply-{form}.eml", "--at", "2026-03-03")
    moves = {path.stem: shown(path)["moves"] for path in Path("league").glob("*.pgx")}
    assert {name: turns[0]["actions"] for name, turns in moves.items() if turns} == played
    assert messages_in(result.stdout) == [MESSAGE] * len(played)
