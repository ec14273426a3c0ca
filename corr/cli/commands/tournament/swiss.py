"""`corr tournament pair` and `add`: the commands that apply only to a Swiss."""

import os
from datetime import datetime

import click

from corr.cli import options, output
from corr.cli.commands.tournament import referee, shared
from corr.tournament import roster, rounds
from corr.tournament.model import load_tournament


@click.command()
@shared.directory_argument
@options.now()
@options.commit
def pair(directory: str, now: datetime, commit: bool) -> None:
    """Pair the next round of a Swiss.

    Every game must be over and valid. The new games' clocks start now.

    \b
    Example:
      corr tournament pair open
    """
    before = load_tournament(directory)
    plan = rounds.plan_next_swiss_round(directory, before, now)
    rounds.write_games(directory, plan, replacing=before)
    new_pairings = plan.tournament.pairings[len(before.pairings) :]
    shared.show_pairings(directory, new_pairings)
    shared.show_bye(plan.tournament)
    output.echo_err(shared.send_advice(directory))
    if commit:
        files = [os.path.join(directory, pairing.file) for pairing in new_pairings]
        shared.commit_tournament(directory, files, f"Pair round {new_pairings[0].round}", now)


@click.command()
@shared.directory_argument
@click.argument("who", metavar="PLAYER")
@shared.player_key_option
@options.now()
@options.commit
def add(directory: str, who: str, key: str | None, now: datetime, commit: bool) -> None:
    """Enter a player late in a Swiss, or take back one who withdrew.

    They play from the next round on, and score nothing for those that they missed.

    \b
    Example:
      corr tournament add open "Eli <eli@example.org>"
    """
    newcomer = shared.read_new_player(who, key)
    referee.check_newcomer(directory, newcomer)
    player, is_returning = rounds.add_swiss_player(directory, newcomer, now)
    tournament = load_tournament(directory)
    output.echo_notices(*roster.shared_address_warnings(tournament.players))
    verb = "plays again" if is_returning else "plays"
    next_round = tournament.pairings[-1].round + 1
    output.echo(f"{player.name} {verb} from round {next_round}.")
    if commit:
        shared.commit_tournament(directory, (), f"Enter {player.name}", now)
