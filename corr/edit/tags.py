"""Set and remove a game's tags."""

import re
from dataclasses import replace
from datetime import datetime

from corr.edit.actor import Actor
from corr.edit.new_game import game_from_tags, random_id
from corr.errors import RefusedError
from corr.model import players
from corr.model.clocks import PAUSE_TAGS
from corr.model.game import Game
from corr.verify.tags import DERIVED_TAGS
from corr_pgx.dates import format_time
from corr_pgx.model import KNOWN_TAGS, SIDES
from corr_pgx.source import quoted
from corr_pgx.text import collapse_whitespace
from corr_pgx.tokens import TAG_NAME


def canonical_tag_name(game: Game, typed: str) -> str:
    """Return a tag's name as this game or PGX spells it. Raises `RefusedError` for a bad name."""
    if not re.fullmatch(TAG_NAME, typed):
        raise RefusedError(
            f"{quoted(typed)} is no tag name: use a letter, then letters, digits or _"
        )
    spellings = KNOWN_TAGS | {name.lower(): name for name in game.tags}
    return spellings.get(typed.lower(), typed)


def set_tag(game: Game, name: str, value: str, actor: Actor) -> Game:
    """Set a tag, or remove it if the value is empty.

    Raises `RefusedError` for an invalid value, a derived tag, the opponent's address, or a change
    to the identity of a game that has begun.
    """
    name = canonical_tag_name(game, name)
    value = collapse_whitespace(value)
    _check_tag_change(game, name, value, actor)

    tags = {**game.tags, name: value}
    if not value:
        del tags[name]
    elif name == "TimeControl":
        tags.setdefault("Start", format_time(actor.at))
    unplayed = game_from_tags(tags, actor.at)
    if not (game.turns or game.ending):
        return replace(unplayed, preface=game.preface)

    is_first_id = name == "Id" and not game.identity.id and not game.is_signed
    if unplayed.identity != game.identity and not is_first_id:
        raise RefusedError(
            f"{name} is part of the game's identity, which is fixed once it has begun"
        )
    return replace(game, tags=unplayed.tags, identity=unplayed.identity)


def _check_tag_change(game: Game, name: str, value: str, actor: Actor) -> None:
    """Raise `RefusedError` if the actor may not set this tag, or if an address is invalid."""
    if name == "Pgx":
        raise RefusedError("Pgx is the version of the file's format, which only corr sets")
    if name in DERIVED_TAGS:
        raise RefusedError(f"{name} follows from the game", code="derived-tag")
    for side in SIDES:
        if name == PAUSE_TAGS[side] and actor.named_side(game):
            raise RefusedError("a player does not edit a pause", code="pause-tag")
        if name == f"{side.title()}Email":
            if actor.side(game, side) != side:
                message = f"only {game.name_of(side)} may change that address"
                raise RefusedError(message, code="their-address", side=side)
            if value:
                players.validate_address(value)


def ensure_id(game: Game, now: datetime) -> Game:
    """Give the game an Id if it has none. It needs one before it is sent or committed."""
    if game.identity.id:
        return game
    return set_tag(game, "Id", random_id(), Actor(now))


def make_study_copy(game: Game) -> Game:
    """Return a game in play without its Id, keys, signatures and addresses, and any other as it is.

    `corr receive` could not tell a copy with the same Id from the game in play. The signatures
    cover the Id, so they must go too. With an address, a move in the copy would mail its notes.
    """
    if game.is_over:
        return game
    dropped = ("Id", "RedKey", "BlueKey", "RedEmail", "BlueEmail", "Director", "Referee")
    tags = {tag: game.tags[tag] for tag in game.tags if tag not in dropped}
    unsigned_turns = tuple(turn._replace(signature="") for turn in game.turns)
    return replace(game, tags=tags, turns=unsigned_turns)
