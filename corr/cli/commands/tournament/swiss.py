"""`corr tournament pair` and `add`."""

import os
from datetime import datetime

import click

from corr.cli import options, output
from corr.cli.commands.tournament import shared
from corr.tournament import model, roster, rounds


@click.command()
@shared.directory
@options.now()
@options.commit
def pair(directory: str, now: datetime, commit: bool) -> None:
    """Deal the next round of a Swiss.

    Every game must be over and valid. The new games' clocks start now.

    \b
    Example:
      corr tournament pair open
    """
    before = model.load(directory)
    deal = rounds.next_round(directory, before, now)
    rounds.carry_out(directory, deal, over=before)
    dealt = deal.tournament.pairings[len(before.pairings) :]
    shared.show_pairings(directory, dealt)
    shared.show_bye(deal.tournament)
    output.remark(shared.how_to_tell(directory))
    if commit:
        files = (os.path.join(directory, pairing.file) for pairing in dealt)
        shared.commit(directory, files, f"Deal round {dealt[0].round}", now)


@click.command()
@shared.directory
@click.argument("who", metavar="PLAYER")
@shared.newcomers_key
@options.now()
@options.commit
def add(directory: str, who: str, key: str | None, now: datetime, commit: bool) -> None:
    """Enter a player late in a Swiss, or take back one who withdrew.

    They play from the next round on, and score nothing for those that they missed.

    \b
    Example:
      corr tournament add open "Eli <eli@example.org>"
    """
    player, is_back = rounds.add(directory, shared.newcomer(who, key), now)
    after = model.load(directory)
    output.remark(*roster.shared_addresses(after.players))
    verb = "plays again" if is_back else "plays"
    output.say(f"{player.name} {verb} from round {after.pairings[-1].round + 1}.")
    if commit:
        shared.commit(directory, (), f"Enter {player.name}", now)
