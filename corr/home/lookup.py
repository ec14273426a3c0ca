"""Find a game or an opponent from the short name that a user typed."""

import os
from collections.abc import Mapping
from typing import Final

from corr.errors import RefusedError
from corr.home.home import Home
from corr.model import players
from corr.model.game import Player, player_from_tags
from corr.model.identity import name_key
from corr.model.players import PlayerRef
from corr.storage.index import scan_tags
from corr.storage.paths import RECORD_SUFFIX, STDIN
from corr.verify.tags import is_marked_in_play
from corr_pgx.model import OTHER_SIDE, SIDES
from corr_pgx.source import quoted

_SHORTEST_ID: Final = 2


def find_game_file(typed: str, home: Home, who: PlayerRef | None = None) -> str:
    """Return the file that a path, an opponent's name or the start of an Id stands for.

    If nothing matches, `typed` is returned, so that opening it gives the usual error. Games in
    play are preferred. Raises `RefusedError` if several match.
    """
    if typed == STDIN or (os.path.exists(typed) and not os.path.isdir(typed)):
        return typed
    if os.path.isfile(typed + RECORD_SUFFIX):
        return typed + RECORD_SUFFIX
    folder = home.settings.games
    if not folder:
        return typed
    for path in (os.path.join(folder, typed), os.path.join(folder, typed + RECORD_SUFFIX)):
        if os.path.isfile(path):
            return path

    users = {who or home.owner, home.owner or who}
    matches = [
        (file, tags)
        for file, tags in scan_tags(folder)
        if any(_matches_game(typed, tags, user) for user in users)
    ]
    in_play = [(file, tags) for file, tags in matches if is_marked_in_play(tags)]
    matches = in_play or matches
    if not matches:
        return typed
    if len(matches) > 1:
        choices = {file: f"{_describe_game(tags)}  {file}" for file, tags in matches}
        message = f"{quoted(typed)} fits several games, so name one by its Id"
        raise AmbiguousNameError(message, choices)
    file, _ = matches[0]
    return file


class AmbiguousNameError(RefusedError):
    """What the user typed fits several games or people."""

    def __init__(self, message: str, choices: Mapping[str, str]) -> None:
        listing = "".join(f"\n  {description}" for description in choices.values())
        super().__init__(f"{message}:{listing}")
        self.choices = choices
        """A description of each, by what to type in order to get it."""


def find_opponent(typed: str, home: Home) -> Player:
    """Return the player for `Name <address>`, or the earlier opponent with that name.

    Raises `AmbiguousNameError` if the name fits several addresses, since anybody can send an
    invitation under any name. Raises `RefusedError` if it fits none.
    """
    player = players.parse_player(typed)
    if player.address:
        return player
    known = home.read_journal(lambda journal: journal.opponents(), list[Player]())
    games = [tags for _, tags in scan_tags(home.settings.games)]
    for tags in sorted(games, key=lambda tags: tags.get("Date", "")):
        known.extend(_list_opponents(tags, home.owner))

    matches = [each for each in known if each.address and _matches_player(typed, each)]
    by_address = {players.address_key(match.address): match for match in matches}
    if not by_address:
        raise RefusedError(f'{quoted(typed)} is no earlier opponent: give "Name <address>"')
    people = [f"{match.name} <{match.address}>" for match in by_address.values()]
    if len(people) > 1:
        message = f'{quoted(typed)} fits several people, so give "Name <address>"'
        raise AmbiguousNameError(message, dict(zip(people, people, strict=True)))
    (match,) = by_address.values()
    return Player(match.name, match.address)


def _describe_game(tags: Mapping[str, str]) -> str:
    red, blue = (player_from_tags(tags, side).name or side.title() for side in SIDES)
    return f"{tags.get('Id', '')}  {tags.get('Game')}: {red} v {blue}"


def _matches_game(typed: str, tags: Mapping[str, str], user: PlayerRef | None) -> bool:
    if len(typed) >= _SHORTEST_ID and tags.get("Id", "").lower().startswith(typed.lower()):
        return True
    return any(_matches_player(typed, opponent) for opponent in _list_opponents(tags, user))


def _matches_player(typed: str, player: Player) -> bool:
    return player.is_called(typed) or name_key(typed) in name_key(player.name).split()


def _list_opponents(tags: Mapping[str, str], user: PlayerRef | None) -> list[Player]:
    """Return the user's opponent in a game, or both players if the user is not known."""
    if user is None:
        return [player_from_tags(tags, side) for side in SIDES]
    side = players.find_unique_side(tags, user)
    if side is None:
        return []
    return [player_from_tags(tags, OTHER_SIDE[side])]
