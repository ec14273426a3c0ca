"""The options and the output that several `corr tournament` commands share."""

import os
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Final

import click

from corr.cli import output
from corr.cli.options import PATH
from corr.cli.save_report import commit_and_report, report_encoding_change
from corr.errors import Notice, RefusedError
from corr.model import clocks
from corr.model.game import Player
from corr.model.players import parse_player
from corr.model.timecontrol import format_duration
from corr.render.terminal import align_columns, pluralise
from corr.render.text import describe_result
from corr.storage.paths import TOURNAMENT_FILE
from corr.storage.read import read_public_key
from corr.system import quote_command
from corr.tournament import director
from corr.tournament.checks import Checks
from corr.tournament.model import Pairing, Tournament, load_tournament
from corr.verify.document import Document, report_to
from corr_pgx.dates import format_time

directory_argument: Final = click.argument("directory", metavar="DIR", type=PATH)
player_key_option: Final = click.option(
    "--key", metavar="PUB", type=PATH, help="Their public SSH key file, if games are signed."
)


def read_new_player(typed: str, key_file: str | None) -> Player:
    """Parse "Name <address>", and add the public key from `key_file` if one is given."""
    return parse_player(typed)._replace(key=read_public_key(key_file) if key_file else "")


def show_pairings(
    tournament: Tournament, pairings: Iterable[Pairing], directory: str | None = None
) -> None:
    """Print a table of some pairings. With `directory`, it has the path of each game's record."""
    paths = [(each, os.path.join(directory, each.file) if directory else "") for each in pairings]
    _show_boards(tournament, "Record" if directory else "", paths)


def _show_boards(tournament: Tournament, heading: str, cells: list[tuple[Pairing, str]]) -> None:
    """Print each pairing with its cell in the column `heading`, and then any byes of a Swiss."""
    boards = tournament.number_boards()
    rows = [["Round", "Board", "Red", "Blue", heading]]
    for pairing, cell in cells:
        rows.append([str(pairing.round), str(boards[pairing.id]), pairing.red, pairing.blue, cell])
    output.echo(*align_columns(rows, right=(0, 1)))
    if not tournament.swiss:
        return
    if name := tournament.swiss.latest_bye:
        output.echo(f"{name} has the bye, which scores 1.")
    for name, points in tournament.byes_requested_in(tournament.swiss.rounds_paired).items():
        output.echo(f"{name} has asked for a bye, which scores {points:g}.")


def commit_tournament(directory: str, files: Sequence[str], subject: str, now: datetime) -> None:
    """Commit these files together with the tournament file, and report it."""
    commit_and_report(os.path.join(directory, TOURNAMENT_FILE), subject, now, others=files)


def withdraw_player(
    directory: str, name: str, now: datetime, comment: str | None
) -> list[Document]:
    """Stop pairing a player, forfeit their unfinished games, and print and return those."""
    director.withdraw_player(directory, name)
    forfeited = []
    on_error = output.report_failure
    for update in director.forfeit_unfinished_games(directory, name, now, comment, on_error):
        forfeited.append(update.after)
        report_encoding_change(update)
        output.echo(f"{update.after.file}: {describe_result(update.after.game)}")
    output.echo(f"{pluralise(len(forfeited), 'game')} forfeited.")
    return forfeited


def _report_as_failure(warning: Notice) -> None:
    """The pairings say what there should be, so in their check a warning is a fault too."""
    output.report_failure(RefusedError(warning.message))


def print_check(directory: str, now: datetime, form: str = "text") -> None:
    """Check the records against the pairings, and print the state of the tournament."""
    tournament = load_tournament(directory)
    earlier_failures = len(output.list_failures())
    verdicts = director.read_verdicts(directory, tournament, now, output.report_failure)
    records = director.select_records(tournament, verdicts)
    report = report_to(output.report_failure, _report_as_failure)
    checks = Checks([directory], output.report_failure, report)
    checks.run(lambda examine: ((each.source, examine(each)) for each in verdicts))
    if form == "json":
        for row in _list_statuses(directory, tournament, records, now):
            output.echo_json(row)
        return

    finished = {game_id for game_id, record in records.items() if record.game.is_over}
    if open_rounds := tournament.list_open_rounds(finished):
        cells = [
            (each, records[each.id].game.result if each.id in records else "no valid record")
            for each in tournament.list_boards(open_rounds[0])
        ]
        _show_boards(tournament, "Result", cells)
    for record in records.values():
        deadline = clocks.current_deadline(record.game)
        if deadline and now > deadline:
            player = record.game.name_of(record.game.position.side)
            output.echo(f"{record.file}: {player} is overdue by {format_duration(now - deadline)}")
    faults = len(output.list_failures()) - earlier_failures
    output.echo(
        f"{pluralise(len(tournament.pairings), 'game')}: {len(finished)} finished, "
        f"{len(records) - len(finished)} in play, {pluralise(faults, 'fault')}."
    )
    if len(finished) == len(tournament.pairings):
        advise_pairing(directory, tournament)


def _list_statuses(
    directory: str, tournament: Tournament, records: director.RecordsById, now: datetime
) -> Iterator[dict[str, object]]:
    """Yield each paired game's object for JSON output. A game with no valid record has nulls."""
    boards = tournament.number_boards()
    for pairing in tournament.pairings:
        record = records.get(pairing.id)
        game = record.game if record else None
        deadline = clocks.current_deadline(game) if game else None
        yield {
            "file": record.file if record else os.path.join(directory, pairing.file),
            "id": pairing.id,
            "round": pairing.round,
            "board": boards[pairing.id],
            "red": pairing.red,
            "blue": pairing.blue,
            "valid": game is not None,
            "turns": len(game.turns) if game else None,
            "result": game.result if game else None,
            "termination": game.termination if game else None,
            "to_move": game.position.side if game and not game.is_over else None,
            "deadline": format_time(deadline) if deadline else None,
            "overdue": deadline is not None and now > deadline,
            "annulled": tournament.is_annulled(pairing),
        }


def advise_pairing(directory: str, tournament: Tournament) -> None:
    """Say how to pair the next round, if there is one. Every game must be over."""
    swiss = tournament.swiss
    if not (swiss and swiss.rounds_left):
        return
    command = quote_command("corr", "tournament", "pair", directory)
    if swiss.rounds_paired:
        output.echo_err(f"Round {swiss.rounds_paired} is over. To pair the next: {command}")
    else:
        output.echo_err(f"To pair the first round: {command}")


def advise_on_new_games(directory: str) -> None:
    """Say who tells the players or, with no referee, how to enter their results."""
    tournament = load_tournament(directory)
    if tournament.referee:
        advise_on_news(directory)
    elif not any(player.key for player in tournament.players):  # `result` refuses a signed game.
        command = quote_command("corr", "tournament", "result", directory)
        output.echo_err(f"To enter the results: {command}")


def advise_on_news(directory: str) -> None:
    """Say that the referee passes a change on, if the tournament has one."""
    if load_tournament(directory).referee:
        output.echo_err("The next `corr sync` tells the players.")
