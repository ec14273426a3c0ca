"""`corr tournament pair` and `add`."""

import os
from datetime import datetime

import click

from corr.cli import options, output
from corr.cli.commands.tournament import shared
from corr.tournament import roster, rounds
from corr.tournament.model import load_tournament


@click.command()
@shared.directory_argument
@options.now()
@options.commit
def pair(directory: str, now: datetime, commit: bool) -> None:
    """Deal the next round of a Swiss.

    Every game must be over and valid. The new games' clocks start now.

    \b
    Example:
      corr tournament pair open
    """
    before = load_tournament(directory)
    deal = rounds.plan_next_swiss_round(directory, before, now)
    rounds.write_games(directory, deal, replacing=before)
    dealt = deal.tournament.pairings[len(before.pairings) :]
    shared.show_pairings(directory, dealt)
    shared.show_bye(deal.tournament)
    output.echo_err(shared.send_advice(directory))
    if commit:
        files = (os.path.join(directory, pairing.file) for pairing in dealt)
        shared.commit_tournament(directory, files, f"Deal round {dealt[0].round}", now)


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
    player, is_back = rounds.add_swiss_player(directory, shared.read_new_player(who, key), now)
    after = load_tournament(directory)
    output.echo_err(*roster.shared_address_warnings(after.players))
    verb = "plays again" if is_back else "plays"
    output.echo(f"{player.name} {verb} from round {after.pairings[-1].round + 1}.")
    if commit:
        shared.commit_tournament(directory, (), f"Enter {player.name}", now)
