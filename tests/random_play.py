"""Seeded random play, for tests and benchmarks."""

import random
from datetime import UTC, datetime, timedelta

from corr.model.game import position_after_turn
from corr.rules.catalog import RULES
from corr_pgx import writer
from corr_pgx.model import WIN_RESULT, Record, Turn

START = datetime(2026, 1, 1, 12, 0, tzinfo=UTC)


def opening(game):
    rules = RULES[game.lower()]
    return rules.build_position(rules.opening)


def random_turn(position, chance):
    """A turn that uses all its actions, each picked evenly from the legal ones."""
    number, side, actions = position.number, position.side, []
    while position.side == side and (legal := list(position.actions())):
        action, position = position.play(chance.choice(legal))
        actions.append(action)
    return Turn(number, side, tuple(actions))


def random_play(position, seed, most_turns):
    """Turns up to the limit or the end of the game, and the last position."""
    chance, turns = random.Random(seed), []
    while len(turns) < most_turns and not position.outcome:
        turns.append(random_turn(position, chance))
        position = position_after_turn(position, turns[-1])
    return turns, position


def random_record(game, seed, most_turns, **more_tags):
    """The text of a game as `corr new` and `corr move` would leave it."""
    turns, position = random_play(opening(game), seed, most_turns)
    turns = [
        t._replace(at=START + timedelta(minutes=seed % 999 + 617 * n)) for n, t in enumerate(turns)
    ]
    outcome = position.outcome
    tags = {
        "Pgx": "1",
        "Game": game.title(),
        "Id": f"{seed:012x}",
        "Event": "Random play",
        "Date": "2026.01.01",
        "Red": "Ann",
        "Blue": "Bob",
        "RedEmail": "ann@example.org",
        "BlueEmail": "bob@example.org",
        "Result": WIN_RESULT[outcome.winner] if outcome else "*",
        **({"Termination": outcome.termination} if outcome else {}),
        **({"Setup": str(opening(game).diagram())} if game.lower() == "egalicon" else {}),
        **more_tags,
    }
    return writer.write_record(Record(tags, turns=tuple(turns), result=tags["Result"]))
