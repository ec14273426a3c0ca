"""Who the players are, as people name them."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from typing import Final

from corr.errors import RefusedError
from corr.model.game import Game, Player, player_from_tags
from corr.model.identity import name_key
from corr_pgx.model import SIDES, Side
from corr_pgx.source import quoted
from corr_pgx.text import collapse_whitespace

# Narrower than the standard allows, so that an address is safe in any header or command.
_ADDRESS: Final = (
    r"(?!.*=\?)[\w!#$%&'*+/=?^`{|}~-][\w!#$%&'*+/=?^`{|}~.-]{0,63}@[\w-]+(?:\.[\w-]+)*"
)


PlayerRef = str | Player
"""A side, name or address as it was typed; or the owner of a desk, who may be neither player."""


def is_address(text: str) -> bool:
    if len(text) > 254:
        return False
    # Many scripts write their vowels as combining marks, which are no `\w`.
    letters = "".join("a" if unicodedata.category(char)[0] == "M" else char for char in text)
    return bool(re.fullmatch(_ADDRESS, letters))


def validate_address(text: str) -> str:
    if not is_address(text):
        raise RefusedError(
            f"{quoted(text)} is not a mail address, which looks like ann@example.org"
        )
    return text


def is_same_address(one: str, other: str) -> bool:
    return bool(one) and address_key(one) == address_key(other)


def address_key(address: str) -> str:
    """An address without what does not tell two apart: case, Unicode form and punycode."""
    local, at, domain = address.lower().rpartition("@")
    if "xn--" in domain:
        with suppress(UnicodeError):
            domain = ".".join(
                label[4:].encode().decode("punycode") if label.startswith("xn--") else label
                for label in domain.split(".")
            )
    return unicodedata.normalize("NFC", f"{local.casefold()}{at}{domain}")


def parse_player(typed: str) -> Player:
    """`Name <address>`, a name, or an address. Brackets without an `@` are part of the name."""
    text = collapse_whitespace(typed)
    name, bracket, address = text.rpartition("<")
    if not (bracket and "@" in address and address.endswith(">")):
        return Player(text, text if is_address(text) else "")
    address, name = validate_address(address[:-1].strip()), name.strip()
    if re.fullmatch(r'"[^"]*"', name):  # as mail programs write a name with a comma
        name = name[1:-1].strip()
    return Player(name or address, address)


def matching_sides(game: Game, who: PlayerRef) -> list[Side]:
    """Every side that `who` could mean: by the side itself, a name or an address."""
    return matching_sides_in_tags(game.tags, who)


def matching_sides_in_tags(tags: Mapping[str, str], who: PlayerRef) -> list[Side]:
    """As `sides_of`, for a game that has not been replayed."""
    if isinstance(who, Player):
        by_address = [
            side
            for side in SIDES
            if is_same_address(who.address, player_from_tags(tags, side).address)
        ]
        by_name = [side for side in SIDES if player_from_tags(tags, side).is_called(who.name)]
        return by_address if len(by_address) == 1 else by_name or by_address

    def is_meant(side: Side) -> bool:
        player = player_from_tags(tags, side)
        in_full = name_key(f"{player.name} <{player.address}>")
        return player.is_called(who) or name_key(who) in (side, in_full)

    return list(filter(is_meant, SIDES))


def find_unique_side(tags: Mapping[str, str], who: PlayerRef | None) -> Side | None:
    """The one side that `who` means; None if that is neither or both."""
    sides = matching_sides_in_tags(tags, who) if who else []
    return sides[0] if len(sides) == 1 else None


def side_of(game: Game, who: PlayerRef) -> Side:
    sides = matching_sides(game, who)
    who = who if isinstance(who, str) else who.name or who.address
    players = f"{game.name_of('red')} and {game.name_of('blue')}"
    if not sides:
        raise RefusedError(f"{quoted(who)} does not play in this game, which is between {players}")
    if len(sides) > 1:
        raise RefusedError(f"{quoted(who)} could be either of {players}: give an address instead")
    return sides[0]


def director_of(game: Game) -> Player | None:
    """Who is copied in on the game's mail, by its `Director` tag. That gives no authority."""
    with suppress(RefusedError):
        if (director := parse_player(game.tags.get("Director", ""))).address:
            return director
    return None
