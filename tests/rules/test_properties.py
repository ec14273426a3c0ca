import random
from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings

from corr.model.game import position_after_turn
from corr.rules import phalanx
from corr.rules.catalog import RULES
from corr.rules.phalanx_shortcut import play_ordinary_turn
from corr.rules.position import IllegalActionError
from corr_pgx.diagram import parse_diagram, point_name
from corr_pgx.model import OTHER_SIDE, Action
from tests.helpers import meet, must_meet
from tests.random_play import random_turn
from tests.rules.strategies import positions


def accepted(position, action):
    try:
        return position.play(action)[0]
    except IllegalActionError:
        return None


@pytest.mark.slow
@must_meet("reinforce", "rogue", "move", "push", "top", "capture")
@settings(max_examples=120)
@given(positions())
def test_an_action_is_accepted_exactly_when_it_is_listed(position):
    diagram = position.diagram()
    points = [point_name(file, rank + 1) for file, rank in product(range(diagram.size), repeat=2)]
    origins = [*diagram.cells, "a3", "z9"]
    typed = [Action(kind, "", target) for kind in ("reinforce", "rogue") for target in points]
    typed += map(Action._make, product(("move", "push", "top"), origins, points, (False, True)))
    listed = list(position.actions())
    assert {accepted(position, action) for action in typed} - {None} == set(listed)
    assert [accepted(position, action) for action in listed] == listed
    assert len(set(listed)) == len(listed)
    meet(*("capture" if action.capture else action.kind for action in listed))


@must_meet("R", "B", "O", "d", "a tower")
@settings(max_examples=120)
@given(positions())
def test_pieces_are_conserved(position):
    def pieces(position):
        return Counter("".join(position.diagram().cells.values()))

    for action in position.actions():
        after = position.play(action)[1]
        placed = {"reinforce": position.side[0].upper(), "rogue": "O"}.get(action.kind, "")
        lost = "".join(loss.pieces for loss in position.losses(action))
        assert pieces(position) + Counter(placed) == pieces(after) + Counter(lost)
        assert max(pieces(after).values()) <= phalanx.HOPLITES
        meet(*("a tower" if loss.pieces[1:] else loss.pieces for loss in position.losses(action)))


def across_the_diagonal(point, _size):
    return point_name(int(point[1]) - 1, ord(point[0]) - ord("a") + 1)


def turned_round(point, size):
    return point_name(size - 1 - (ord(point[0]) - ord("a")), size + 1 - int(point[1]))


@pytest.mark.slow
@pytest.mark.parametrize("mirror", [across_the_diagonal, turned_round])
@must_meet("goal", "elimination", "capture")
@given(position=positions())
def test_a_mirrored_board_gives_mirrored_answers(mirror, position):
    size, is_phalanx = position.diagram().size, isinstance(position, phalanx.Phalanx)
    swap = str.maketrans("RBDPSdps", "BRdpsDPS") if mirror is turned_round else {}
    sides = OTHER_SIDE if mirror is turned_round else {"red": "red", "blue": "blue"}

    def cells(position):
        return {mirror(p, size): c.translate(swap) for p, c in position.diagram().cells.items()}

    diagram = position.diagram()._replace(cells=cells(position), side=sides[position.side])
    twin = RULES["phalanx" if is_phalanx else "egalicon"].build_position(diagram)
    mirrored = {
        action._replace(
            origin=action.origin and mirror(action.origin, size), target=mirror(action.target, size)
        ): action
        for action in position.actions()
    }
    assert set(twin.actions()) == set(mirrored)
    for twin_action, action in mirrored.items():
        after, twin_after = position.play(action)[1], twin.play(twin_action)[1]
        assert twin_after.diagram().cells == cells(after)
        assert twin_after.outcome == (
            after.outcome and (sides[after.outcome.winner], after.outcome.termination)
        )
        meet(after.outcome and after.outcome.termination)


@pytest.mark.parametrize(
    "setup", ["9/6BB1/6BB1/9/9/9/1RR6/1RR6/9", "9/9/3BBB3/3BBB3/2M6/3RRR3/3RRR3/9/9"]
)
def test_the_replays_shortcut_takes_no_turn_that_the_rules_play_otherwise(setup):
    chance = random.Random(setup)
    points = [*RULES["phalanx"].points, "a1"]
    taken = refused = 0
    for _ in range(40):
        position = RULES["phalanx"].build_position(parse_diagram(setup, 9))
        while not position.outcome and position.number < 40:
            turn = random_turn(position, chance)
            after = position_after_turn(position, turn)
            assert play_ordinary_turn(position, turn.actions) == (None if after.outcome else after)
            for field in ("origin", "target", "kind") * len(turn.actions):
                actions = list(turn.actions)
                index = chance.randrange(len(actions))
                values = ["move", "push", "top"] if field == "kind" else points
                if actions[index].origin or field == "target":
                    actions[index] = actions[index]._replace(**{field: chance.choice(values)})
                if shortcut := play_ordinary_turn(position, actions):
                    assert shortcut == position_after_turn(position, turn._replace(actions=actions))
                taken += shortcut is not None
                refused += shortcut is None
            position = after
    assert min(taken, refused) > 1000
