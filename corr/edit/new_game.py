"""Starts a game from the terms that its players agree on."""

import os
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from corr.edit.rewrite import canonical_document, read_back
from corr.errors import RefusedError
from corr.model.game import Game, Player
from corr.rules.catalog import RULES
from corr.verify.document import Document
from corr_pgx import writer
from corr_pgx.dates import format_time
from corr_pgx.model import Record
from corr_pgx.source import Source, quoted


class Terms(NamedTuple):
    """All that a new game has, apart from its players."""

    game: str = ""
    event: str | None = None
    site: str | None = None
    round: str | None = None
    setup: str | None = None
    monument: str | None = None
    rogue: str | None = None
    time_control: str | None = None
    start: datetime | None = None
    director: str | None = None

    def as_rematch_of(self, game: Game) -> "Terms":
        """These terms, with that game's wherever these say nothing."""
        tags = {
            "event": "Event",
            "site": "Site",
            "setup": "Setup",
            "monument": "Monument",
            "rogue": "Rogue",
            "time_control": "TimeControl",
        }
        kept: dict[str, Any] = {
            name: getattr(self, name) or game.tags.get(tag) for name, tag in tags.items()
        }
        return self._replace(game=game.rules.name, **kept)


def new_game(terms: Terms, red: Player, blue: Player, now: datetime) -> Document:
    rules = RULES.get(terms.game.lower())
    if rules is None:
        raise RefusedError(f"there is no game {quoted(terms.game)}: choose {' or '.join(RULES)}")
    if terms.start and not terms.time_control:
        raise RefusedError("a start is when the clock begins to run, so it needs a time control")
    start = terms.start or now
    tags = {
        "Game": rules.name,
        "Id": random_id(),
        "Event": terms.event,
        "Site": terms.site,
        "Date": start.date().isoformat(),
        "Round": terms.round,
        "Red": red.name,
        "Blue": blue.name,
        "RedEmail": red.address,
        "BlueEmail": blue.address,
        "Setup": terms.setup and rules.expand_setup(terms.setup),
        "Monument": terms.monument,
        "Rogue": terms.rogue,
        "TimeControl": terms.time_control,
        "Start": terms.time_control and format_time(start),
        "RedKey": red.key,
        "BlueKey": blue.key,
        "Director": terms.director,
    }
    game = game_from_tags({name: value for name, value in tags.items() if value}, now)
    return canonical_document(game, now)


def game_from_tags(tags: Mapping[str, str], now: datetime) -> Game:
    """A game with no turns yet. Raises `RefusedError` for a bad tag."""
    return read_back(
        Source(writer.write_record(Record({"Pgx": "1", "Result": "*", **tags}))), now
    ).game


def random_id() -> str:
    return os.urandom(6).hex()
