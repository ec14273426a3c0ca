"""Put the user's new mail address into their running games."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import NamedTuple

from corr.edit.actor import Actor
from corr.edit.tags import set_tag
from corr.errors import CorrError, OnError
from corr.home.home import Home
from corr.model.game import Player
from corr.model.players import is_same_address
from corr.tournament.model import is_tournament_game
from corr.workflows.delivery_status import list_player_games
from corr.workflows.submit import save_change


class AddressChange(NamedTuple):
    """A running game that had the user's old address."""

    file: str
    tag: str
    is_changed: bool
    """False for a game in git, whose commits are checked against that address."""


def change_address(
    home: Home, old: Player, address: str, now: datetime, on_error: OnError
) -> Iterator[AddressChange]:
    """Replace the address of `old` in the running games of the games folder."""
    for entry in list_player_games(home.settings.games, home, old, now, on_error):
        game = entry.game
        if game.is_over or not is_same_address(game.player(entry.side).address, old.address):
            continue
        tag = f"{entry.side.title()}Email"
        if entry.delivery.in_git and not entry.delivery.by_mail:
            yield AddressChange(entry.file, tag, is_changed=False)
        elif not is_tournament_game(entry.file, game):
            change = partial(set_tag, name=tag, value=address, actor=Actor(now, entry.side))
            try:
                save_change(entry.file, change, now)
            except CorrError as error:
                on_error(error)
            else:
                yield AddressChange(entry.file, tag, is_changed=True)
