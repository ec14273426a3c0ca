"""Runs a Swiss through the commands."""

import json
import subprocess
import sys

from tests.helpers import objects, read, run

DEALT = "2026-03-01T09:00Z"
RULINGS = {
    "1": ["1-0"],
    "0": ["0-1"],
    "=": ["1/2-1/2"],
    "o": ["0-0"],
    "+": ["1-0", "--forfeit"],
    "-": ["0-1", "--forfeit"],
    "x": ["0-0", "--forfeit"],
}


def begin(names, rounds, *options):
    players = [word for name in names for word in ("--player", f"{name} <{name}@example.org>")]
    return run("tournament", "new", "open", "phalanx", *players, "--swiss", rounds, *options)


def stored():
    return json.loads(read("open/tournament.json"))


def newest_round():
    pairings = stored()["pairings"]
    return [one for one in pairings if one["round"] == pairings[-1]["round"]]


def rule(pairing, mark):
    run("adjudicate", f"open/{pairing['file']}", *RULINGS[mark], "--comment", "So it was.")


def finish(games):
    """`AB1` says that A is Red against B, and wins. These must be the newest round's games."""
    dealt = {one["red"] + one["blue"]: one for one in newest_round()}
    assert set(dealt) == {game[:2] for game in games.split()}
    for game in games.split():
        rule(dealt[game[:2]], game[2])


def table():
    keys = ("points", "buchholz_cut_1", "buchholz", "sonneborn_berger")
    rows = objects(run("standings", "open", "--format", "json"))
    return {row["player"]: (row["rank"], *(row[key] for key in keys)) for row in rows}


def fide_table(report, *tie_breaks):
    """What FIDE's own checker makes of a TRF report, by the players' numbers."""
    command = [sys.executable, "-m", "gacrux.tiebreakchecker", "-i", "-", "-f", "TRF", *tie_breaks]
    done = subprocess.run(command, input=report, capture_output=True, text=True, check=True)
    rows = json.loads(done.stdout)["tiebreakResult"]["competitors"]
    return {row["cid"]: (row["rank"], *map(float, row["tiebreakScore"])) for row in rows}


def fide_agrees_with_pairings(report):
    """Whether FIDE's own checker would have paired every round of a TRF report in the same way."""
    command = [sys.executable, "-m", "gacrux.pairingchecker", "-i", "-", "-f", "TRF", "-c"]
    command += ["-m", "dutch", "-t", "w"]
    done = subprocess.run(command, input=report, capture_output=True, text=True, check=True)
    answer = json.loads(done.stdout)
    assert not answer["status"]["error"]
    return answer["pairingResult"]["check"]
