import pytest

from corr_pgx.limits import MAX_BYTES, MAX_DEPTH, MAX_TURNS
from tests.helpers import EGALICON, PHALANX, error_of, game_of, verdicts


def passes(count):
    return " ".join(f"{n // 2 + 1}{'...' if n % 2 else '.'} pass" for n in range(count))


def nested(depth):
    return f"{PHALANX}1. R c4 " + "(1. R b4 " * depth + ")" * depth + " *"


@pytest.mark.slow
def test_a_game_may_have_20000_turns_with_its_variations():
    assert len(game_of(f"{PHALANX}{passes(MAX_TURNS)} *").turns) == MAX_TURNS
    assert error_of(f"{PHALANX}{passes(MAX_TURNS + 1)} *").code == "limit"
    assert error_of(f"{PHALANX}1. pass {'(1. pass)' * MAX_TURNS} *").code == "limit"
    assert error_of(f"{EGALICON}{'a2a3 a5a4 a3a2 a4a5 ' * (MAX_TURNS // 4)} a2a3 *").code == "limit"


def test_empty_variations_count_towards_the_limit():
    assert error_of(f"{PHALANX}1. pass {'()' * (MAX_TURNS + 1)} *").code == "limit"


def test_variations_nest_32_deep():
    assert game_of(nested(MAX_DEPTH)).turns[0].variations
    assert error_of(nested(MAX_DEPTH + 1)).code == "limit"
    assert error_of(f"{PHALANX}1. R c4 {'(' * 100_000}").code == "limit"


def test_brackets_in_comments_and_numbers_are_not_variations():
    assert game_of(f"{PHALANX}1) R c4 {{{'(' * 99}}} {'(1) R b4 $1)' * 99} *").turns[0].notes


def test_a_closing_bracket_buys_no_extra_depth():
    assert error_of(nested(MAX_DEPTH * 4).replace("(1. R b4", "(1) R b4")).code == "limit"


@pytest.mark.parametrize("filler", ["a", "é"])
def test_a_game_may_be_8_mib(filler):
    frame = f"{PHALANX}{{}} *"
    room = (MAX_BYTES - len(frame)) // len(filler.encode())
    assert game_of(frame.replace("{}", f"{{{filler * room}}}")).preface
    assert error_of(frame.replace("{}", f"{{{filler * (room + 1)}}}")).code == "limit"


@pytest.mark.slow
@pytest.mark.parametrize(
    "huge", ["1. R c4 {%s}\n*\n", '[Event "%s"]\n[Red "Ann"]\n*\n', "1. R c4 {%s\n"]
)
def test_a_game_past_the_limit_hides_no_other(huge):
    lines = 3 * MAX_BYTES // 100
    first, second = verdicts(PHALANX + huge % (("a" * 98 + "\r\n") * lines) + f"{PHALANX}1. R d4 *")
    assert first.errors[0].code == "limit"
    assert (second.errors[0].code, second.errors[0].line) == (
        "illegal-action",
        lines + huge.count("\n") + 3,
    )
