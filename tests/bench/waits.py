"""What a person waits for, beside the same commands of the previous release."""

import io
import sys
import tempfile
import time
from itertools import count
from pathlib import Path
from subprocess import run as run_process
from zipfile import ZipFile

import corr
from tests.bench.analyses import easy_record
from tests.bench.corpus import FOLDER
from tests.bench.timing import ENV, race, report, run
from tests.helpers import ROOT, game_of, write
from tests.random_play import random_record

PREVIOUS_RELEASE = "d27fbd5"
POSITIONS = 20


def both_releases():
    """The command lines of the previous release and of this one, started in the same way."""
    previous = (FOLDER / PREVIOUS_RELEASE).resolve()
    if not previous.exists():
        parts = (PREVIOUS_RELEASE, "corr", "notation")
        with ZipFile(
            io.BytesIO(run("git", "-C", ROOT, "archive", "--format=zip", *parts))
        ) as files:
            files.extractall(previous)
    commands = []
    for root in (previous, ROOT):
        run(sys.executable, "-m", "compileall", "-q", root / "corr", root / "notation")
        path = f"PYTHONPATH={root}:{root / 'notation'}"
        commands.append(["env", path, sys.executable, "-P", "-m", "corr"])
    return commands


def compare(measure, argument_lists):
    """Run each command in both releases, which must print the same, and compare the totals."""
    releases = both_releases()
    seconds = [0.0, 0.0]
    for arguments in argument_lists:
        outputs = []
        for index, release in enumerate(releases):
            start = time.perf_counter()
            command = list(map(str, [*release, *arguments]))
            done = run_process(command, env=ENV, capture_output=True, check=True)
            seconds[index] += time.perf_counter() - start
            outputs.append((done.stdout, done.stderr))
        assert outputs[0] == outputs[1], arguments
    ratio = seconds[0] / seconds[1]
    value = f"{seconds[1] / len(argument_lists):.2f} s, {ratio:.2f} x"
    report(f"{measure}, against {PREVIOUS_RELEASE}", value, "floor 1.5", ratio >= 1.5)


def seeded_records(kind, length):
    """Random play and the level `easy`, in turn."""
    return (make(kind, seed, length) for seed in count() for make in (random_record, easy_record))


def hints():
    for kind, length in (("Phalanx", 20), ("Egalicon", 60)):
        with tempfile.TemporaryDirectory() as folder:
            argument_lists = []
            for index, text in zip(range(POSITIONS), seeded_records(kind, length), strict=False):
                turn = index * len(game_of(text).turns) // POSITIONS
                file = write(Path(folder, f"{index}.pgx"), text)
                argument_lists.append(["hint", file, "--turn", turn, "--seed", 1])
            compare(f"hint, {POSITIONS} {kind} positions", argument_lists)


def analyses():
    whole = (text for text in seeded_records("Egalicon", 60) if len(game_of(text).turns) == 60)
    with tempfile.TemporaryDirectory() as folder:
        files = [write(Path(folder, f"{index}.pgx"), next(whole)) for index in range(4)]
        commands = [["analyse", file, "-j", 1, "--format", "json"] for file in files]
        compare("analyse, 60 Egalicon turns", commands)


def moves():
    games = (corr.loads(random_record("phalanx", seed, 100)) for seed in count())
    game = next(game for game in games if game.to_move)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "game.pgx")
        commands = [[*each, "move", file, game.legal_actions()[0]] for each in both_releases()]
        previous, ours = race(commands, 61, lambda: write(file, corr.dumps(game)))
    value = f"{ours * 1000:.0f} ms, {previous / ours:.2f} x"
    report(f"move after 100 turns, against {PREVIOUS_RELEASE}", value, "floor 1", ours <= previous)
