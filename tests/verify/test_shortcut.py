"""The shortcut through a line of Egalicon changes nothing but the speed."""

from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corr.rules.catalog import LINE_SHORTCUTS, RULES
from corr.rules.egalicon import play_ordinary_turns
from corr.verify import replay
from corr_pgx.diagram import parse_diagram
from corr_pgx.source import Source
from tests.helpers import meet, must_meet
from tests.random_play import opening, random_play

NEARLY_BLOCKED = "6/6/6/2(PDS)3/S5/(dps)S4 r 5"
NEARLY_CAPTURED = "dp4/6/2s3/2D3/6/PS4 r 1"
SETUPS = [
    "dpsspd/sdppds/6/6/SDPPDS/DPSSPD r 1",
    "6/1(sd)p(dp)2/1s(ps)3/1(PD)S3/1D(SP)(DS)2/6 b 7",
    NEARLY_BLOCKED,
    NEARLY_CAPTURED,
]
CHANGES = [
    str,
    lambda turn: "",
    lambda turn: turn.actions_text,
    lambda turn: str(turn._replace(number=turn.number + 1)),
    lambda turn: str(turn._replace(side="red")),
    lambda turn: str(turn._replace(actions=())),
    lambda turn: str(turn._replace(actions=turn.actions * 2)),
    lambda turn: str(turn._replace(actions=(turn.actions[0]._replace(kind="top"),))),
    lambda turn: str(turn._replace(actions=(turn.actions[0]._replace(target="c3"),))),
    lambda turn: str(turn).replace("x", "-"),
    lambda turn: str(turn).replace("-", "x"),
    lambda turn: f"{turn} {{Well.}}",
    lambda turn: f"{turn} ({turn.actions_text})",
    lambda turn: f"{turn} (a1-a6)",
]


def replay_both_ways(setup, movetext):
    source = Source(f'[Game "Egalicon"]\n[Setup "{setup}"]\n{movetext}\n*\n')
    verdict = replay.replay(source)
    with patch.dict(LINE_SHORTCUTS, clear=True):
        assert replay.replay(source) == verdict
    return verdict


@must_meet("valid", "illegal-action", "turn-number", "too-many-actions")
@settings(max_examples=300)
@given(st.sampled_from(SETUPS), st.integers(0, 10**6), st.sampled_from(CHANGES), st.data())
def test_on_random_games_with_one_turn_changed(setup, seed, change, data):
    turns, _ = random_play(RULES["egalicon"].build_position(parse_diagram(setup, 6)), seed, 60)
    lines = list(map(str, turns))
    index = data.draw(st.integers(0, len(turns) - 1))
    lines[index] = change(turns[index])
    verdict = replay_both_ways(setup, "\n".join(lines))
    meet(verdict.errors[0].code if verdict.errors else "valid")


@pytest.mark.parametrize(
    ("setup", "win"), [(NEARLY_BLOCKED, "5. c3-b2"), (NEARLY_CAPTURED, "1. c3xc4")]
)
def test_it_sees_a_win(setup, win):
    assert replay_both_ways(setup, win).game.result == "1-0"


@pytest.mark.parametrize(
    ("setup", "movetext"),
    [
        (NEARLY_BLOCKED, "5. c3-b2 5... a1-b2 6. a2-a3"),
        (NEARLY_CAPTURED, "1. c3xc4 1... a6-a5 2. a1-a2 2... a5-a4"),
    ],
)
def test_it_plays_nothing_after_a_win(setup, movetext):
    assert replay_both_ways(setup, movetext).errors[0].code == "game-over"


def test_it_does_not_start_from_a_decided_position():
    turns, _ = random_play(opening("egalicon"), 1, 4)
    assert (
        play_ordinary_turns(opening("egalicon")._replace(outcome=("red", "capture")), turns) == []
    )


def test_it_takes_all_but_the_last_turn_of_an_ordinary_game():
    turns, _ = random_play(opening("egalicon"), 1, 50)
    assert len(play_ordinary_turns(opening("egalicon"), turns)) == 49
