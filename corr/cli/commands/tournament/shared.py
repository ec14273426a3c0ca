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
from corr.git.commit import commit_files
from corr.model.game import Player
from corr.model.players import parse_player
from corr.render.terminal import align_columns, pluralise
from corr.storage.paths import TOURNAMENT_FILE
from corr.storage.read import read_public_key
from corr.tournament import director
from corr.tournament.model import Pairing, Tournament, load_tournament

directory_argument: Final = click.argument("directory", metavar="DIR", type=PATH)
player_key_option: Final = click.option(
    "--key", metavar="PUB", type=PATH, help="Their public SSH key file, if games are signed."
)


def read_new_player(typed: str, key_file: str | None) -> Player:
    return parse_player(typed)._replace(key=read_public_key(key_file) if key_file else "")


def show_pairings(directory: str, pairings: Iterable[Pairing]) -> None:
    rows = [(str(p.round), p.red, p.blue, os.path.join(directory, p.file)) for p in pairings]
    output.echo(*align_columns([("Round", "Red", "Blue", "Record"), *rows], right=(0,)))


def show_bye(tournament: Tournament) -> None:
    if tournament.swiss and (name := tournament.swiss.byes[-1]):
        output.echo(f"{name} has the bye, which scores 1.")


def commit_tournament(directory: str, files: Iterable[str], subject: str, now: datetime) -> None:
    """One commit, of those files and the pairings."""
    commit_files([*files, os.path.join(directory, TOURNAMENT_FILE)], subject, now)
    output.echo_err(f"Committed: {subject}")


def print_check(directory: str, now: datetime, failures: Failures, form: str = "text") -> None:
    dealt, before = load_tournament(directory), failures.count
    records = director.check_records(directory, dealt, now, failures.report)
    if form == "json":
        for facts in director.game_status_rows(directory, dealt, records, now):
            output.echo_json(facts)
        return
    output.echo(*director.describe_overdue_games(records, now))
    finished = sum(record.game.is_over for record in records.values())
    output.echo(
        f"{pluralise(len(dealt.pairings), 'game')} dealt: {finished} finished, "
        f"{len(records) - finished} in play, {pluralise(failures.count - before, 'fault')}."
    )
    swiss = dealt.swiss
    if swiss and finished == len(dealt.pairings) and len(swiss.byes) < swiss.rounds:
        command = shlex.join(["corr", "tournament", "pair", directory])
        output.echo_err(f"Round {len(swiss.byes)} is over. To deal the next: {command}")


def send_advice(directory: str) -> str:
    return f"To tell the players: {shlex.join(['corr', 'tournament', 'send', directory])}"
