"""Long git histories of seeded play, written by `git fast-import`."""

import random
import subprocess
from datetime import timedelta

from corr.model.game import position_after_turn
from corr_pgx import writer
from corr_pgx.model import Record
from tests.random_play import START, opening, random_turn

ADDRESSES = {"red": "ann@example.org", "blue": "bob@example.org"}


def versions(number, turns, **more_tags):
    """The text of a game of Egalicon without captures, and who wrote it, after each turn."""
    chance, position = random.Random(number), opening("egalicon")
    tags = {"Pgx": "1", "Game": "Egalicon", "Id": f"{number:012x}", "Red": "Ann", "Blue": "Bob"}
    tags |= {"RedEmail": ADDRESSES["red"], "BlueEmail": ADDRESSES["blue"], "Result": "*"}
    tags |= {"Setup": str(position.diagram()), **more_tags}
    text = writer.write_record(Record(tags, result="*")).removesuffix("*\n")
    yield f"{text}*\n", "red"
    for count in range(turns):
        while (turn := random_turn(position, chance)).actions[0].capture:
            pass
        position = position_after_turn(position, turn)
        text += writer.write_turn(turn._replace(at=START + timedelta(minutes=count))) + "\n"
        yield f"{text}*\n", turn.side


def repository(folder, games, commits, **more_tags):
    """The games take turns, with a commit for each turn."""
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    each = (versions(number, commits // games - 1, **more_tags) for number in range(games))
    stream = [
        f"commit refs/heads/main\ncommitter P <{ADDRESSES[side]}> {START.timestamp():.0f} +0000\n"
        f"data 4\nTurn\nM 100644 inline {number}.pgx\ndata {len(text)}\n{text}\n"
        for round_ in zip(*each, strict=True)
        for number, (text, side) in enumerate(round_)
    ]
    data = "".join(stream).encode()
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input=data, check=True)
    return folder
