"""Find a game or an opponent from the short name that a user typed."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Final

from corr.errors import RefusedError
from corr.model import players
from corr.model.game import Player, player_from_tags
from corr.model.identity import name_key
from corr.model.players import PlayerRef
from corr.settings.home import Home
from corr.storage.index import scan_tags
from corr.storage.paths import RECORD_SUFFIX, STDIN
from corr.verify.tags import is_marked_in_play
from corr_pgx.model import OTHER_SIDE, SIDES
from corr_pgx.source import quoted

_SHORTEST_ID: Final = 2
_SHORTEST_SHOWN_ID: Final = 4
_LONGEST_SHOWN_NAME: Final = 12

_Tags = Mapping[str, str]


class AmbiguousNameError(RefusedError):
    """What the user typed fits several games or people."""

    def __init__(self, message: str, choices: Mapping[str, str]) -> None:
        listing = "".join(f"\n  {description}" for description in choices.values())
        super().__init__(f"{message}:{listing}")
        self.choices = choices
        """A description of each, by what to type in order to get it."""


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

    matches = _list_matching_games(typed, home, who)
    matches = [(file, tags) for file, tags in matches if is_marked_in_play(tags)] or matches
    if len(matches) > 1:
        raise _make_ambiguous_game_error(typed, matches)
    return matches[0][0] if matches else typed


def find_latest_game_file(typed: str, home: Home) -> str:
    """Return a game as `find_game_file` does, but for an opponent's name, the latest against them.

    Raises `AmbiguousNameError` if the name fits several people.
    """
    matches = [] if os.path.isfile(typed) else _list_matching_games(typed, home, None)
    opponents = {
        players.address_key(opponent.address) or name_key(opponent.name)
        for _, tags in matches
        for opponent in _list_opponents(tags, home.owner)
    }
    if len(opponents) > 1:
        raise _make_ambiguous_game_error(typed, matches)
    if not matches:
        return find_game_file(typed, home)

    def age(match: tuple[str, _Tags]) -> tuple[str, str, float]:
        file, tags = match
        return tags.get("Date", ""), tags.get("Start", ""), os.path.getmtime(file)

    file, _ = max(matches, key=age)
    return file


def list_short_names(home: Home, who: PlayerRef | None) -> dict[str, str]:
    """Return, by its real path, a short name that `find_game_file` takes for a game in the folder.

    It is the opponent's first name if that fits no other game, and otherwise the start of the Id.
    """
    games = list(scan_tags(home.settings.games))
    words_in_play: Counter[str] = Counter()
    all_words: Counter[str] = Counter()
    for _, tags in games:
        opponents = _list_opponents(tags, who, home.owner)
        words = {word for opponent in opponents for word in name_key(opponent.name).split()}
        game_id = tags.get("Id", "").lower()
        words.update(game_id[:length] for length in range(_SHORTEST_ID, len(game_id) + 1))
        all_words.update(words)
        if is_marked_in_play(tags):
            words_in_play.update(words)

    names = {}
    for file, tags in games:
        counts = words_in_play if is_marked_in_play(tags) else all_words
        candidates = _list_candidate_names(tags, who)
        if name := next((each for each in candidates if counts[each] == 1), ""):
            names[os.path.realpath(file)] = name
    return names


def _list_candidate_names(tags: _Tags, who: PlayerRef | None) -> Iterator[str]:
    """Yield the names that could stand for a game, and that need no quoting in a shell."""
    game_id = tags.get("Id", "").lower()
    names = [game_id[:length] for length in range(_SHORTEST_SHOWN_ID, len(game_id) + 1)]
    if who:
        for opponent in _list_opponents(tags, who):
            names = name_key(opponent.name).split()[:1] + names
    for name in names:
        is_file = os.path.isfile(name) or os.path.isfile(name + RECORD_SUFFIX)
        if name.isalnum() and len(name) <= _LONGEST_SHOWN_NAME and not is_file:
            yield name


def _list_matching_games(typed: str, home: Home, who: PlayerRef | None) -> list[tuple[str, _Tags]]:
    matches: list[tuple[str, _Tags]] = []
    for file, tags in scan_tags(home.settings.games):
        is_id = len(typed) >= _SHORTEST_ID and tags.get("Id", "").lower().startswith(typed.lower())
        if is_id or any(_is_named(each, typed) for each in _list_opponents(tags, who, home.owner)):
            matches.append((file, tags))
    return matches


def _make_ambiguous_game_error(typed: str, matches: list[tuple[str, _Tags]]) -> AmbiguousNameError:
    choices = {}
    for file, tags in matches:
        red, blue = (player_from_tags(tags, side).name or side.title() for side in SIDES)
        choices[file] = f"{tags.get('Id', '')}  {tags.get('Game')}: {red} v {blue}  {file}"
    return AmbiguousNameError(f"{quoted(typed)} fits several games, so name one by its Id", choices)


def find_opponent(typed: str, home: Home) -> Player:
    """Return the player for `Name <address>`, or the earlier opponent with that name.

    Raises `AmbiguousNameError` if the name fits several addresses, since anybody can send an
    invitation under any name. Raises `RefusedError` if it fits none.
    """
    player = players.parse_player(typed)
    if player.address:
        return player
    from corr.exchange.peers import open_journal

    # The journal also has those whose games have been put away.
    known = [Player(name, address) for name, address in open_journal(home).list_opponents()]
    games = [tags for _, tags in scan_tags(home.settings.games)]
    for tags in sorted(games, key=lambda tags: tags.get("Date", "")):
        known.extend(_list_opponents(tags, home.owner))

    matches = [each for each in known if each.address and _is_named(each, typed)]
    by_address = {players.address_key(match.address): match for match in matches}
    if not by_address:
        if bracketed := re.search(r"<(.*)>", typed):
            players.validate_address(bracketed[1])
        raise RefusedError(f'{quoted(typed)} is no earlier opponent: give "Name <address>"')
    people = [f"{match.name} <{match.address}>" for match in by_address.values()]
    if len(people) > 1:
        message = f'{quoted(typed)} fits several people, so give "Name <address>"'
        raise AmbiguousNameError(message, dict(zip(people, people, strict=True)))
    (match,) = by_address.values()
    return Player(match.name, match.address)


def _is_named(player: Player, typed: str) -> bool:
    return player.is_called(typed) or name_key(typed) in name_key(player.name).split()


def _list_opponents(tags: _Tags, *users: PlayerRef | None) -> list[Player]:
    """Return each user's opponent in a game, or both players if no user is known."""
    if not any(users):
        return [player_from_tags(tags, side) for side in SIDES]
    sides = {players.find_unique_side(tags, user) for user in users}
    return [players.find_player_without_referee(tags, OTHER_SIDE[side]) for side in sides if side]
