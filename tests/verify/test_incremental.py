"""The audit's shortcut never passes a record that a whole verification would not."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corr.verify.incremental import IncrementalVerifier
from corr_pgx.source import Source
from tests.helpers import NOW, document_of, key_options, meet, must_meet, read, run, start, verdict
from tests.histories import versions

TIMED = {"TimeControl": "3d", "Start": "2026-01-01T12:00Z"}
SLIPS = [
    *("", "", "*", "1-0", "(", ")", "(2. b2-b3)", "{", "}", "{(ok)}", "!", "9", "a", "x", ",", " "),
    *("\n", "{[%end 2026-02-01T00:00Z]}", "{[%at 2025-01-01T00:00Z]}", '[Game "Phalanx"]'),
]


@pytest.mark.slow
@must_meet("taken", "left")
@settings(max_examples=300)
@given(
    st.sampled_from([{}, TIMED]),
    st.integers(0, 4),
    st.integers(1, 70),
    st.sampled_from(SLIPS),
    st.integers(0, 1),
)
def test_it_gives_the_same_game_or_none(tags, known, back, slip, cut):
    texts = [text for text, _ in versions(1, known + 2, **tags)]
    place = len(texts[-1]) - back
    text = texts[-1][:place] + slip + texts[-1][place + cut :]
    grown = IncrementalVerifier.from_document(document_of(texts[known])).extend_to(
        Source(text), NOW
    )
    meet("taken" if grown else "left")
    if grown:
        whole = verdict(text).game
        assert (grown.game, grown.game.positions) == (whole, whole.positions)


@pytest.mark.parametrize("forged", [False, True])
def test_a_new_signature_is_checked(keys, forged):
    growing = IncrementalVerifier.from_document(document_of(read(start(options=key_options(keys)))))
    run("move", "game.pgx", "R c4", "--key", keys["ann"], "--at", "2026-03-01")
    text = read("game.pgx").replace("R c4", "R b4" if forged else "R c4")
    assert (growing.extend_to(Source(text), NOW) is None) == forged
