"""Finds a game, or an opponent, by what a player calls them."""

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
    """The file that a name means; or the name itself, for the error of reading it.

    Raises `RefusedError` if several games fit.
    """
    if typed == STDIN or (os.path.exists(typed) and not os.path.isdir(typed)):
        return typed
    if os.path.isfile(typed + RECORD_SUFFIX):
        return typed + RECORD_SUFFIX
    if not (folder := home.settings.games):
        return typed
    for path in (os.path.join(folder, typed), os.path.join(folder, typed + RECORD_SUFFIX)):
        if os.path.isfile(path):
            return path
    fitting = [
        (file, tags)
        for file, tags in scan_tags(folder)
        if any(_fits(typed, tags, me) for me in {who or home.owner, home.owner or who})
    ]
    found = [(file, tags) for file, tags in fitting if is_marked_in_play(tags)] or fitting
    if len(found) > 1:
        listed = (f"\n  {_described(tags)}  {file}" for file, tags in found)
        raise RefusedError(
            f"{quoted(typed)} fits several games, so name one by its Id:{''.join(listed)}"
        )
    return found[0][0] if found else typed


def find_opponent(typed: str, home: Home) -> Player:
    """`Name <address>`, or an earlier opponent, at the address that they last had."""
    if (player := players.parse_player(typed)).address:
        return player
    known = home.read_journal(lambda journal: journal.opponents(), list[Player]())
    by_date = sorted(
        (tags for _, tags in scan_tags(home.settings.games)), key=lambda tags: tags.get("Date", "")
    )
    known += (one for tags in by_date for one in _opponents(tags, home.owner))
    latest = {name_key(one.name): one for one in known if one.address and _is_called(one, typed)}
    found = [latest[name_key(typed)]] if name_key(typed) in latest else list(latest.values())
    if len(found) == 1:
        return Player(found[0].name, found[0].address)
    cause = (
        f"could be {' or '.join(one.name for one in found)}" if found else "is no earlier opponent"
    )
    raise RefusedError(f'{quoted(typed)} {cause}: give "Name <address>"')


def _described(tags: Mapping[str, str]) -> str:
    red, blue = (player_from_tags(tags, side).name or side.title() for side in SIDES)
    return f"{tags.get('Id', '')}  {tags.get('Game')}: {red} v {blue}"


def _fits(typed: str, tags: Mapping[str, str], me: PlayerRef | None) -> bool:
    is_id = len(typed) >= _SHORTEST_ID and tags.get("Id", "").lower().startswith(typed.lower())
    return is_id or any(_is_called(one, typed) for one in _opponents(tags, me))


def _opponents(tags: Mapping[str, str], me: PlayerRef | None) -> list[Player]:
    if me is None:
        return [player_from_tags(tags, side) for side in SIDES]
    side = players.find_unique_side(tags, me)
    return [player_from_tags(tags, OTHER_SIDE[side])] if side else []


def _is_called(player: Player, typed: str) -> bool:
    return player.is_called(typed) or name_key(typed) in name_key(player.name).split()
