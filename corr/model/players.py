"""Parse players and mail addresses, and work out which side a name or address means."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Final

from corr.errors import RefusedError
from corr.model.game import Game, Player, player_from_tags
from corr.model.identity import name_key
from corr_pgx.model import OTHER_SIDE, SIDES, Side
from corr_pgx.source import quoted
from corr_pgx.text import collapse_whitespace

# Narrower than the standard allows, so that an address is safe in any header or command.
_ADDRESS: Final = (
    r"(?!.*=\?)[\w!#$%&'*+/=?^`{|}~-][\w!#$%&'*+/=?^`{|}~.-]{0,63}@[\w-]+(?:\.[\w-]+)*"
)
_MAX_ADDRESS_LENGTH: Final = 254

# What marks a practice game, which `corr play` creates.
COMPUTER_NAME: Final = "Computer"
PRACTICE_EVENT: Final = "Practice"

PlayerRef = str | Player
"""A typed side, name or address; or the user from the settings, who may be neither player."""


def is_address(text: str) -> bool:
    if len(text) > _MAX_ADDRESS_LENGTH:
        return False
    # Many scripts write vowels as combining marks, which `\w` does not match.
    letters = "".join("a" if unicodedata.category(char)[0] == "M" else char for char in text)
    return bool(re.fullmatch(_ADDRESS, letters))


def validate_address(text: str) -> str:
    """Return the text if it is a mail address. Raises `RefusedError` otherwise."""
    if not is_address(text):
        raise RefusedError(
            f"{quoted(text)} is not a mail address, which looks like ann@example.org"
        )
    return text


def is_same_address(address: str, other: str) -> bool:
    """An empty address matches nothing."""
    return bool(address) and address_key(address) == address_key(other)


def is_same_mailbox(address: str, other: str) -> bool:
    """Compare as Gmail does: without dots or a `+suffix`, and with its older domain as its own."""

    def simplify(text: str) -> tuple[str, str]:
        local, _, domain = address_key(text).rpartition("@")
        domain = "gmail.com" if domain == "googlemail.com" else domain
        return local.partition("+")[0].replace(".", ""), domain

    return bool(address) and simplify(address) == simplify(other)


@lru_cache(maxsize=1024)
def address_key(address: str) -> str:
    """Normalize an address for comparison: ignore case, Unicode form and punycode."""
    local, at_sign, domain = address.lower().rpartition("@")
    if "xn--" in domain:
        with suppress(UnicodeError):
            domain = ".".join(map(_decode_domain_label, domain.split(".")))
    return unicodedata.normalize("NFC", f"{local.casefold()}{at_sign}{domain}")


def _decode_domain_label(label: str) -> str:
    if label.startswith("xn--"):
        return label.removeprefix("xn--").encode().decode("punycode")
    return label


def parse_player(typed: str) -> Player:
    """Parse `Name <address>`, a name, or an address.

    Angle brackets without an `@` are part of the name. Raises `RefusedError` if they hold an `@`
    but not a valid address.
    """
    text = collapse_whitespace(typed)
    name, bracket, rest = text.rpartition("<")
    if not (bracket and "@" in rest and rest.endswith(">")):
        return Player(text, text if is_address(text) else "")
    address = validate_address(rest.removesuffix(">").strip())
    name = name.strip()
    if re.fullmatch(r'"[^"]*"', name):  # Mail programs quote a name that has a comma.
        name = name[1:-1].strip()
    return Player(name or address, address)


def matching_sides(tags: Mapping[str, str], who: PlayerRef) -> list[Side]:
    """Return every side that `who` could mean, by the side's own name, a name or an address."""
    if isinstance(who, str):
        return [side for side in SIDES if _refers_to(who, side, player_from_tags(tags, side))]
    by_address = [
        side for side in SIDES if is_same_address(who.address, player_from_tags(tags, side).address)
    ]
    if len(by_address) == 1:
        return by_address
    by_name = [side for side in SIDES if player_from_tags(tags, side).is_called(who.name)]
    return by_name or by_address


def sides_with_address(game: Game, address: str) -> list[Side]:
    return [side for side in SIDES if is_same_address(address, game.player(side).address)]


def _refers_to(text: str, side: Side, player: Player) -> bool:
    name_and_address = name_key(f"{player.name} <{player.address}>")
    return player.is_called(text) or name_key(text) in (side, name_and_address)


def find_unique_side(tags: Mapping[str, str], who: PlayerRef | None) -> Side | None:
    """Return the one side that `who` means, or None if it means neither or both."""
    if not who:
        return None
    sides = matching_sides(tags, who)
    return sides[0] if len(sides) == 1 else None


def side_of(game: Game, who: PlayerRef) -> Side:
    """Return the one side that `who` means. Raises `RefusedError` if it means neither or both."""
    sides = matching_sides(game.tags, who)
    if isinstance(who, Player):
        who = who.name or who.address
    players = f"{game.name_of('red')} and {game.name_of('blue')}"
    if not sides:
        raise RefusedError(f"{quoted(who)} does not play in this game, which is between {players}")
    if len(sides) > 1:
        raise RefusedError(f"{quoted(who)} could be either of {players}: give an address instead")
    return sides[0]


def director_of(game: Game) -> Player | None:
    """Return the person in the `Director` tag, or None if it has no valid address.

    The tag gives them no authority.
    """
    try:
        director = parse_player(game.tags.get("Director", ""))
    except RefusedError:
        return None
    return director if director.address else None


def referee_address(tags: Mapping[str, str]) -> str:
    """Return the address in a game's `Referee` tag, or an empty string if it has no valid one."""
    address = tags.get("Referee", "")
    return address if is_address(address) else ""


def is_directed(game: Game) -> bool:
    """Return whether a game is a tournament's, whose clocks only its director may pause."""
    return bool(referee_address(game.tags) or director_of(game))


def is_behind_referee(tags: Mapping[str, str], side: Side) -> bool:
    """Return whether a copy has the referee's address in place of this side's own."""
    return is_same_address(referee_address(tags), player_from_tags(tags, side).address)


def hide_opponent(game: Game, reader: Side, own_address: str, referee: str) -> Game:
    """Return a game as a referee sends it, with the referee's address for the opponent.

    So the reader's corr mails the referee and trusts its mail, and addresses stay private.
    """
    tags = {
        **game.tags,
        "Referee": referee,
        f"{reader.title()}Email": own_address,
        f"{OTHER_SIDE[reader].title()}Email": referee,
    }
    director = director_of(game)
    if not (director and is_same_address(director.address, referee)):
        tags["Director"] = referee  # A ruling comes from there.
    return replace(game, tags=tags)


def find_player_without_referee(tags: Mapping[str, str], side: Side) -> Player:
    """Return the player of a side, with no address if the copy has only the referee's."""
    player = player_from_tags(tags, side)
    return player._replace(address="") if is_behind_referee(tags, side) else player
