import gc
from datetime import UTC, datetime

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from corr.render.diagnostics import format_problems
from corr.render.json_output import verdict_to_json
from corr.rules.catalog import ONE_ACTION_GAMES
from corr_pgx import reader, writer
from corr_pgx.model import Action, Command, Comment, EndNote, Record, Turn, Variation
from corr_pgx.source import Source
from corr_pgx.text import collapse_whitespace
from tests.helpers import PHALANX, game_of, meet, must_meet, verdicts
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


@given(records)
def test_write_then_read_gives_the_same_record(record):
    reading = reader.parse_record(Source(writer.write_record(record)), ONE_ACTION_GAMES)
    assert reading.error is None
    assert reading.record == record


@settings(max_examples=300)
@given(texts)
def test_any_text_survives_as_a_comment_and_as_a_tag_value(text):
    turn = Turn(1, "red", (), notes=(Comment(text),))
    (found,) = verdicts(
        writer.write_record(Record({"Game": "Phalanx", "Red": text}, turns=(turn,)))
    )
    (played,) = found.game.turns
    assert found.game.tags == {"Game": "Phalanx", "Red": collapse_whitespace(text)}
    assert played == turn._replace(
        notes=(Comment(collapse_whitespace(text)),) if collapse_whitespace(text) else ()
    )


def test_only_white_space_is_lost_of_a_text():
    assert (
        collapse_whitespace(" a\t\n\u00a0b\u200b \ufeffc\u200bd 👩\u200d👩 ")
        == "a b c\u200bd 👩\u200d👩"
    )


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        (r"C:\games", r"C:\games"),
        ("C:\\", "C:\\"),
        (r"a \"b\" \[c\]", 'a "b" [c]'),
        ('a "b" [c]', 'a "b" [c]'),
    ],
)
def test_a_value_ends_at_the_first_quote_and_bracket(typed, value):
    assert game_of(f'{PHALANX}[Site "{typed}"] *').tags["Site"] == value


def test_long_comments_wrap_at_72_columns_and_start_no_line_as_mail_would_quote_it():
    turn = Turn(
        1, "red", (), datetime(2026, 1, 1, tzinfo=UTC), notes=(Comment("word > From " * 60),)
    )
    lines = writer.write_turn(turn).splitlines()
    assert 60 < max(map(len, lines)) <= 72
    assert all(line.startswith("word") for line in lines[1:])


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


@must_meet("valid", "syntax", "tag", "illegal-action", "result")
@settings(max_examples=600)
@given(
    st.binary()
    | damaged_records()
    | st.lists(st.sampled_from([PHALANX.encode(), *PIECES])).map(b"".join)
)
@example(b"\xff\xfe\x00\xd8")
@example(PHALANX.encode() + b"{[%end]} *")
def test_any_bytes_give_records_or_problems(data):
    for found in verdicts(data):
        assert verdict_to_json(found)["valid"] == (not found.errors)
        assert all(problem.line > 0 and problem.column > 0 for problem in found.problems)
        assert "Expected" not in "".join(format_problems(found.problems, found.board))
        meet(*(error.code for error in found.errors) if found.errors else ["valid"])


def test_reading_leaves_nothing_for_the_garbage_collector():
    text = random_record("phalanx", 1, 9).replace("\n1... ", " (1. pass) {so} !\n1... ")
    game_of(text)
    gc.collect()
    gc.disable()
    try:
        game_of(text)
        assert gc.collect() == 0
    finally:
        gc.enable()
