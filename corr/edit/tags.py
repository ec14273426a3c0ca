"""Changes to a game's tags."""

from dataclasses import replace
from datetime import datetime

from corr.edit.actor import Actor
from corr.edit.new_game import game_from_tags, random_id
from corr.errors import RefusedError
from corr.model import players
from corr.model.game import Game
from corr.verify.tags import DERIVED_TAGS
from corr_pgx.dates import format_time
from corr_pgx.model import KNOWN_TAGS, SIDES
from corr_pgx.source import quoted
from corr_pgx.text import collapse_whitespace, is_tag_name


def canonical_tag_name(game: Game, typed: str) -> str:
    """A tag's name as PGX or this game spells it."""
    if not is_tag_name(typed):
        raise RefusedError(
            f"{quoted(typed)} is no tag name: use a letter, then letters, digits or _"
        )
    return (KNOWN_TAGS | {name.lower(): name for name in game.tags}).get(typed.lower(), typed)


def set_tag(game: Game, name: str, value: str, actor: Actor) -> Game:
    """Set a tag, or with an empty value remove it."""
    name, value = canonical_tag_name(game, name), collapse_whitespace(value)
    if name == "Pgx":
        raise RefusedError("Pgx is the version of the file's format, which only corr sets")
    if name in DERIVED_TAGS:
        raise RefusedError(f"{name} follows from the game", code="derived-tag")
    for side in SIDES:
        if name == f"{side.title()}Email":
            if actor.side(game, side) != side:
                raise RefusedError(f"only {game.name_of(side)} may change that address")
            value = value and players.validate_address(value)
    tags = {**game.tags, name: value}
    if name == "TimeControl" and value:
        tags.setdefault("Start", format_time(actor.at))
    if not value:
        del tags[name]
    start = game_from_tags(tags, actor.at)
    if not (game.turns or game.ending):
        return replace(start, preface=game.preface)
    first_id = name == "Id" and not game.identity.id and not game.is_signed
    if start.identity != game.identity and not first_id:
        raise RefusedError(
            f"{name} is part of the game's identity, which is fixed once it has begun"
        )
    return replace(game, tags=start.tags, identity=start.identity)


def ensure_id(game: Game, now: datetime) -> Game:
    """The game with an Id, which it needs before it is sent or committed."""
    return game if game.identity.id else set_tag(game, "Id", random_id(), Actor(now))
