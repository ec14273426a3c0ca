"""Hypothesis strategies for records, valid and damaged."""

from datetime import UTC

from hypothesis import strategies as st

from corr_pgx.model import Action, Command, Comment, EndNote, Record, Turn, Variation
from corr_pgx.text import collapse_whitespace
from tests.random_play import random_record

HOSTILE = [
    "{",
    "}",
    "[",
    "]",
    "\\",
    '"',
    "”",
    "[%draw]",
    '[Game "x"]',
    '"]',
    "\n",
    "1. R c4",
    "*",
    "\x1b[2J",
    "\0",
    " ",
    "é",
]
texts = st.one_of(st.text(), st.lists(st.sampled_from(HOSTILE)).map("".join))
words = texts.map(collapse_whitespace)
points = st.from_regex(r"[a-i][1-9]", fullmatch=True)
actions = st.one_of(
    st.builds(Action, st.sampled_from(["reinforce", "rogue"]), st.just(""), points, st.just(False)),
    st.builds(Action, st.sampled_from(["move", "push", "top"]), points, points, st.booleans()),
)
times = st.datetimes(timezones=st.just(UTC)).map(lambda time: time.replace(second=0, microsecond=0))
signatures = st.text("ABab01+/", max_size=200)
commands = st.builds(
    Command, st.sampled_from(["computer", "eval", "clk"]), words.filter(lambda w: "]" not in w)
)
comments = st.builds(Comment, words, st.lists(commands, max_size=2).map(tuple)).filter(
    lambda comment: not comment.is_empty
)


def several(strategy, least=0):
    return st.lists(strategy, min_size=least, max_size=3).map(tuple)


def turns_with(notes):
    glyphs = several(st.sampled_from(["!", "??", "!?", "$12"]))
    sides = st.sampled_from(["red", "blue"])
    parts = (several(actions), st.none() | times, st.booleans(), signatures, glyphs, several(notes))
    return st.builds(Turn, st.integers(1, 999), sides, *parts, st.just((0, 0)))


turns = st.recursive(
    turns_with(comments),
    lambda inner: turns_with(comments | st.builds(Variation, several(inner, 1), several(comments))),
    max_leaves=4,
)
records = st.builds(
    Record,
    st.fixed_dictionaries(
        {"Game": st.just("Phalanx")}, optional={"Red": words, "Annotator": words}
    ),
    several(comments),
    several(turns),
    st.none() | st.builds(EndNote, times, signatures, several(comments)),
    st.sampled_from(["*", "1-0", "0-1", "1/2-1/2", "0-0"]),
    st.sampled_from(["", "A title\n======="]),
)
PIECES = [
    *(piece.encode() for piece in HOSTILE),
    *(
        b"(",
        b")",
        b"1...",
        b"pass",
        b"1-0",
        b",",
        b"\r",
        b"\xff",
        b"\xef\xbb\xbf",
        b"$1",
        b"99999999999",
    ),
    *(
        b'[Pgx "1"]',
        b'[Setup "',
        b"{[%end 2026-01-01]}",
        b"{[%at 9999-12-31T23:59-23:00]}",
        b"{[%end]}",
    ),
    *(
        b'[TimeControl "9999d"][Start "9999-12-31"]',
        b'[Termination "time"]',
        b'[Date "0000.00.00"]',
    ),
]


@st.composite
def damaged_records(draw):
    data = random_record(
        draw(st.sampled_from(["phalanx", "egalicon"])), draw(st.integers(0, 9)), 4
    ).encode()
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(st.sampled_from(PIECES)) + data[at + draw(st.integers(0, 9)) :]
    return data
