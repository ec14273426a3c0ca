import pytest

from corr.render.json_output import verdict_to_json
from corr.rules.catalog import RULES
from corr_pgx.diagram import parse_diagram
from tests.helpers import DATA, conformance, verdict, verdicts


@pytest.mark.parametrize("case", conformance("rulings"), ids=lambda case: case["name"])
def test_each_rule_and_ruling(case):
    _, side, number, *_ = case["setup"].split()
    label = number + ("." if side == "r" else "...")
    found = verdict(f'[Game "{case["game"]}"] [Setup "{case["setup"]}"] {label} {case["turn"]} *')
    if "error" in case:
        assert [error.code for error in found.errors] == [case["error"]]
    else:
        facts = verdict_to_json(found)
        assert all(facts[key] == case[key] for key in ("position", "result", "termination"))


def perft(position, depth):
    if depth == 1:
        return sum(1 for _ in position.actions())
    return sum(perft(position.play(action)[1], depth - 1) for action in position.actions())


@pytest.mark.slow
@pytest.mark.parametrize("case", conformance("perft"), ids=lambda case: case["position"])
def test_the_number_of_legal_sequences(case):
    rules = RULES[case["game"].lower()]
    position = rules.build_position(parse_diagram(case["position"], rules.opening.size))
    assert [perft(position, depth + 1) for depth in range(len(case["counts"]))] == case["counts"]


def test_whole_games_get_their_verdicts():
    found = verdicts((DATA / "conformance" / "games.pgx").read_bytes())
    for game, expected in zip(found, conformance("games"), strict=True):
        assert expected.items() <= verdict_to_json(game).items()
        assert game.problems == []
