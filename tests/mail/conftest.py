import shutil

import pytest

from tests.helpers import run, start


@pytest.fixture
def bobs_turn():
    """Ann has played 1. R c4, and Bob has answered in his own copy. Gives his mail as text."""
    start("ann/game.pgx", "R c4")
    shutil.copytree("ann", "bob")
    run("move", "bob/game.pgx", "R g6, R f6", "--comment", "From Zoë, with a long comment " * 4)
    return run("send", "bob/game.pgx").stdout.split("\n\n", 1)[1]
