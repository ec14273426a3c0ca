"""What the tournament commands share."""

import os
import shlex
from collections.abc import Iterable
from datetime import datetime
from typing import Final

import click

from corr.cli import output
from corr.cli.options import PATH
from corr.cli.output import Failures
from corr.git.commit import commit_together
from corr.model.game import Player
from corr.model.players import read_player
from corr.render.terminal import columns, counted
from corr.storage.paths import TOURNAMENT_FILE
from corr.storage.read import read_public_key
from corr.tournament import director, model
from corr.tournament.model import Pairing, Tournament

directory: Final = click.argument("directory", metavar="DIR", type=PATH)
newcomers_key: Final = click.option(
    "--key", metavar="PUB", type=PATH, help="Their public SSH key file, if games are signed."
)


def newcomer(typed: str, key_file: str | None) -> Player:
    return read_player(typed)._replace(key=read_public_key(key_file) if key_file else "")


def show_pairings(directory: str, pairings: Iterable[Pairing]) -> None:
    rows = [(str(p.round), p.red, p.blue, os.path.join(directory, p.file)) for p in pairings]
    output.say(*columns([("Round", "Red", "Blue", "Record"), *rows], right=(0,)))


def show_bye(tournament: Tournament) -> None:
    if tournament.swiss and (name := tournament.swiss.byes[-1]):
        output.say(f"{name} has the bye, which scores 1.")


def commit(directory: str, files: Iterable[str], subject: str, now: datetime) -> None:
    """One commit, of those files and the pairings."""
    commit_together([*files, os.path.join(directory, TOURNAMENT_FILE)], subject, now)
    output.remark(f"Committed: {subject}")


def check(directory: str, now: datetime, failures: Failures, form: str = "text") -> None:
    dealt, before = model.load(directory), failures.count
    records = director.survey(directory, dealt, now, failures.report)
    if form == "json":
        for facts in director.facts(directory, dealt, records, now):
            output.say_json(facts)
        return
    output.say(*director.overdue(records, now))
    finished = sum(record.game.is_over for record in records.values())
    output.say(
        f"{counted(len(dealt.pairings), 'game')} dealt: {finished} finished, "
        f"{len(records) - finished} in play, {counted(failures.count - before, 'fault')}."
    )
    swiss = dealt.swiss
    if swiss and finished == len(dealt.pairings) and len(swiss.byes) < swiss.rounds:
        command = shlex.join(["corr", "tournament", "pair", directory])
        output.remark(f"Round {len(swiss.byes)} is over. To deal the next: {command}")


def how_to_tell(directory: str) -> str:
    return f"To tell the players: {shlex.join(['corr', 'tournament', 'send', directory])}"
