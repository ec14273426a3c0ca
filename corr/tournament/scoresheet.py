"""Fill a tournament's game from a scoresheet: a record that somebody typed, with no Id."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Final

from corr.edit.rewrite import canonical_document
from corr.errors import RefusedError
from corr.model.game import Game, Player, player_from_tags
from corr.tournament.model import Pairing, Tournament
from corr.verify.checks import verify
from corr.verify.document import Document
from corr_pgx import reader
from corr_pgx.model import SIDES, Termination
from corr_pgx.source import Source, quoted
from corr_pgx.tokens import KNOWN_TAG

_SETUP_TAGS: Final = ("Setup", "Monument", "Rogue")
_CLOCK_TAG: Final = re.compile(r'(?i)\[(?:TimeControl|Start) +"[^"\n]*"\]')


class NotPairedError(RefusedError):
    """A message or scoresheet is about a game that this tournament never had."""

    code = "not-dealt"


def find_scoresheet_pairing(tags: Mapping[str, str], tournament: Tournament) -> Pairing:
    """Return the pairing with a scoresheet's round and players. Raises `RefusedError`."""
    red, blue = (player_from_tags(tags, side).name for side in SIDES)
    round_tag = re.fullmatch(r"\s*([0-9]{1,6})(?:\.[0-9]*)?\s*", tags.get("Round", ""))
    meetings = [
        pairing
        for pairing in tournament.pairings
        if _has_players(pairing, red, blue) or _has_players(pairing, blue, red)
    ]
    for pairing in meetings:
        if round_tag and pairing.round == int(round_tag[1]) and _has_players(pairing, red, blue):
            return pairing
    sheet = f"{quoted(red)} v {quoted(blue)} in round {quoted(tags.get('Round', '?'))}"
    if not meetings:
        raise NotPairedError(f"it has no Id, and no game was paired for {sheet}")
    paired = "; ".join(map(str, meetings))
    raise RefusedError(f"it has no Id, and is for {sheet}, but what was paired is {paired}")


def fill_from_scoresheet(ours: Game, sheet: Source, at: datetime, now: datetime) -> Document:
    """Return a copy of our game with the sheet's moves. If it is timed, new ones are dated `at`."""
    if ours.is_signed:
        raise RefusedError("this game is signed, so a scoresheet cannot fill it")
    typed = verify(_add_missing_terms(sheet, ours), now).require_game()
    if typed.identity.game != ours.identity.game or typed.identity.setup != ours.identity.setup:
        raise RefusedError("its Game or Setup is not the one that was paired")
    turns = list(typed.turns)
    ending = typed.ending
    if turns and ending and ending.kind is Termination.AGREEMENT:
        turns[-1] = turns[-1]._replace(offer=True)  # Nobody writes down the offer.
    if ours.identity.time_control:
        earliest = ours.last_timestamp or ours.identity.start or at
        at = max(min(at, now), earliest, ours.identity.start or earliest)
        for index, turn in enumerate(turns):
            is_new = index >= len(ours.turns)
            turns[index] = turn._replace(at=at if is_new else ours.turns[index].at)
        if ending:
            ending = ending._replace(at=at)
    tags = {name: ours.tags[name] for name in ours.tags if name not in ("Result", "Termination")}
    filled = replace(typed, identity=ours.identity, tags=tags, turns=tuple(turns), ending=ending)
    return canonical_document(filled, now, sheet.file)


def _has_players(pairing: Pairing, red: str, blue: str) -> bool:
    return Player(pairing.red).is_called(red) and Player(pairing.blue).is_called(blue)


def _add_missing_terms(sheet: Source, ours: Game) -> Source:
    """Add the tags that nobody copies onto a scoresheet, and remove its clock. No line moves."""
    tags = reader.parse_tags(sheet)
    missing: list[str] = []
    if not tags.keys() & set(_SETUP_TAGS):
        missing += _SETUP_TAGS
    if "Game" not in tags:
        missing.append("Game")
    added = "".join(f'[{name} "{ours.tags[name]}"] ' for name in missing if name in ours.tags)
    first_tag = KNOWN_TAG.search(sheet.text)
    start = first_tag.start() if first_tag else 0
    return replace(sheet, text=sheet.text[:start] + added + _CLOCK_TAG.sub("", sheet.text[start:]))
