"""A Hypothesis strategy for positions of both games."""

from hypothesis import strategies as st

from corr.model.game import iter_action_steps, position_after_turn
from corr.rules.catalog import RULES
from corr_pgx.diagram import parse_diagram
from tests.random_play import random_play

STARTS = [
    ("phalanx", "9/6BB1/6BB1/9/9/9/1RR6/1RR6/9"),
    ("phalanx", "9/9/4BB3/3BBB3/2RRMO3/3RRR3/9/9/9 r 4"),
    ("phalanx", "9/9/9/7B1/6BB1/3RRRRBO/6R2/9/9 r 4"),
    ("phalanx", "9/6BB1/6BB1/9/9/9/1RR6/1RR6/9 r 4 O"),
    ("phalanx", "9/4RR3/9/9/9/9/3BB4/9/9 r 4"),
    ("phalanx", "9/9/9/9/4RRRBO/7B1/9/9/9 r 4"),
    ("egalicon", "dpsspd/sdppds/6/6/SDPPDS/DPSSPD"),
    ("egalicon", "6/1(sd)p(dp)2/1s(ps)3/1(PD)S3/1D(SP)(DS)2/6"),
]


@st.composite
def positions(draw, *, near_the_end=False):
    """An undecided position from random play, at the start of a turn or within one."""
    game, setup = draw(st.sampled_from(STARTS))
    rules = RULES[game]
    position = rules.build_position(parse_diagram(setup, rules.opening.size))
    length = 150 if near_the_end or draw(st.booleans()) else draw(st.integers(1, 20))
    turns, _ = random_play(position, draw(st.integers(0, 10**6)), length)
    seen = []
    for turn in turns:
        seen += (before for before, _, _ in iter_action_steps(position, turn))
        position = position_after_turn(position, turn)
    return seen[-draw(st.integers(1, min(3, len(seen))))]
