"""Enter a record that a player has handed in, or a scoresheet: a typed record with no Id."""

import re
from collections.abc import Container, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Final

from corr.edit.rewrite import canonical_document, rewrite_document
from corr.errors import InvalidError, RefusedError
from corr.exchange.reconcile import ConflictError, MergeResult, count_common_turns, reconcile
from corr.model.fingerprints import safe_id
from corr.model.game import Game, Player, player_from_tags
from corr.render.text import describe_ending, describe_result
from corr.rules.catalog import RULES
from corr.storage.index import GameIndex
from corr.storage.write import GameUpdate, find_free_name, open_for_edit, write_under_lock
from corr.tournament.model import Pairing, Tournament, load_tournament
from corr.verify.checks import verify
from corr.verify.document import Document, Verdict
from corr.verify.suggestions import suggest_for_game
from corr_pgx import reader, writer
from corr_pgx.model import SIDES, Termination
from corr_pgx.source import Source, quoted
from corr_pgx.tokens import KNOWN_TAG

_SETUP_TAGS: Final = ("Setup", "Monument", "Rogue")
_ENTERED_ENDINGS: Final = (Termination.RESIGNATION, Termination.AGREEMENT, Termination.ADJUDICATION)
_CLOCK_TAG: Final = re.compile(r'(?i)\[(?:TimeControl|Start) +"[^"\n]*"\]')


class ScoresheetError(InvalidError):
    """A scoresheet does not replay."""


def enter_record(
    folder: str, source: Source, now: datetime, *, replaces: Container[str], takeback: bool
) -> tuple[GameUpdate, MergeResult]:
    """Add a record's moves and result to the game that was paired. Raise `CorrError`.

    Nothing in the game is dropped, unless its Id is in `replaces`. The old line is then kept in a
    file beside it. `takeback` lets the record replace a last turn that is unanswered.
    """
    tournament = load_tournament(folder)
    tags = reader.parse_tags(source)
    if "Id" not in tags:
        pairing = _find_scoresheet_pairing(tags, tournament)
    elif tags["Id"] in tournament.pairings_by_id():
        pairing = tournament.pairings_by_id()[tags["Id"]]
    else:
        raise RefusedError(f"game {safe_id(tags['Id'])} is not one of this tournament")
    file = GameIndex(folder, [source.file]).find(safe_id(pairing.id))
    if file is None:
        raise RefusedError(f"the record of {pairing} is missing")
    with open_for_edit(file, now) as (document, save):
        ours = document.game
        if "Id" in tags:
            theirs = verify(source, now).require_game()
        else:
            theirs = _fill_from_scoresheet(ours, source, now).game
        try:
            merged = _add_moves(ours, theirs, is_scoresheet="Id" not in tags, takeback=takeback)
        except ConflictError as error:
            if pairing.id not in replaces or ours.has_ruling:
                error.data["path"] = file
                raise
            merged = _replace_line(file, ours, theirs)
        game = replace(merged.game, tags=ours.tags)
        return save(rewrite_document(document, game, now)), merged


def _add_moves(ours: Game, theirs: Game, *, is_scoresheet: bool, takeback: bool) -> MergeResult:
    if is_scoresheet and (completed := _complete_game(ours, theirs)):
        return completed
    if ours.is_over and theirs.is_over and ours.result != theirs.result and not theirs.has_ruling:
        results = map(describe_result, (ours, theirs))
        raise ConflictError("its result is not the record's", *results)
    merged = reconcile(ours, theirs, None, takeback=takeback, accept_ruling=theirs.has_ruling)
    if len(merged.game.turns) < len(ours.turns):
        raise ConflictError("it ends earlier", str(ours.turns[-1]), describe_ending(theirs))
    return merged


def _replace_line(file: str, ours: Game, theirs: Game) -> MergeResult:
    agreed = ours.first_turns(count_common_turns(ours, theirs))
    merged = reconcile(agreed, theirs, None, accept_ruling=theirs.has_ruling)
    kept = find_free_name(f"{file}.dropped")
    write_under_lock(kept, [writer.write_record(ours.to_record()).encode()])
    return merged._replace(notices=(f"The record's line is dropped, and kept as {kept}.",))


def _find_scoresheet_pairing(tags: Mapping[str, str], tournament: Tournament) -> Pairing:
    """Return the pairing with a scoresheet's round and players. Raise `RefusedError`."""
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
        raise RefusedError(f"it has no Id, and no game was paired for {sheet}")
    paired = "; ".join(map(str, meetings))
    raise RefusedError(f"it has no Id, and is for {sheet}, but what was paired is {paired}")


def _fill_from_scoresheet(ours: Game, sheet: Source, now: datetime) -> Document:
    """Return a copy of our game with the sheet's moves. If it is timed, new ones are dated `now`.

    A sheet with only a result keeps our moves, and a sheet with only moves keeps our result.
    """
    if ours.is_signed:
        raise RefusedError("this game is signed, so a scoresheet cannot fill it")
    verdict = verify_scoresheet(sheet, ours.tags, now)
    if verdict.game is None:
        meant = suggest_for_game(verdict)
        raise ScoresheetError(verdict.errors, verdict.board, suggestions=meant)
    typed = verdict.game
    if typed.identity.game != ours.identity.game or typed.identity.setup != ours.identity.setup:
        raise RefusedError("its Game or Setup is not the one that was paired")
    typed = _add_missing_part(typed, ours)
    turns = list(typed.turns)
    ending = typed.ending
    if turns and ending and ending.kind is Termination.AGREEMENT:
        turns[-1] = turns[-1]._replace(offer=True)  # Nobody writes down the offer.
    if ours.identity.time_control:
        at = max(now, ours.last_timestamp or now, ours.identity.start or now)
        for index, turn in enumerate(turns):
            is_new = index >= len(ours.turns)
            turns[index] = turn._replace(at=at if is_new else ours.turns[index].at)
        if ending:
            ending = ending._replace(at=at)
    tags = {name: ours.tags[name] for name in ours.tags if name not in ("Result", "Termination")}
    filled = replace(typed, identity=ours.identity, tags=tags, turns=tuple(turns), ending=ending)
    return canonical_document(filled, now, sheet.file)


def _add_missing_part(typed: Game, ours: Game) -> Game:
    """Give a sheet our turns if it has only a result, or our result if it has only turns."""
    if not typed.turns and typed.ending:
        if not ours.position.outcome:
            return replace(typed, turns=ours.turns, positions=ours.positions)
        if typed.result == ours.result:
            return ours
    if not typed.is_over and _has_entered_result(ours) and len(typed.turns) > len(ours.turns):
        return replace(typed, ending=ours.ending)
    return typed


def _has_entered_result(game: Game) -> bool:
    """Return whether a game's ending may have been entered before its moves were."""
    return game.termination in _ENTERED_ENDINGS


def _complete_game(ours: Game, filled: Game) -> MergeResult | None:
    """Merge a filled scoresheet in the two cases that the rules for mail would refuse.

    One is a draw, whose offer nobody wrote down. The other is moves that come after their result.
    Return None for any other sheet.
    """
    known = len(ours.turns)
    if count_common_turns(ours, filled) < known:
        return None
    new_turns = filled.turns[known:]
    turns = [*ours.turns, *new_turns]
    ending = filled.ending
    if _has_entered_result(ours) and new_turns and filled.result == ours.result:
        assert ours.ending
        if ours.has_ruling:
            ending = ours.ending._replace(at=filled.last_timestamp or ours.ending.at)
        elif ending:
            comments = ending.comments or ours.ending.comments
            ending = ending._replace(at=filled.last_timestamp or ours.ending.at, comments=comments)
    elif not ours.is_over and not new_turns and filled.termination is Termination.AGREEMENT:
        if turns:
            turns[-1] = turns[-1]._replace(offer=True)
    else:
        return None
    game = replace(ours, turns=tuple(turns), positions=filled.positions, ending=ending)
    with_comments = reconcile(game, replace(filled, ending=None), None).game
    return MergeResult(with_comments, new_turns, ending, ())


def _has_players(pairing: Pairing, red: str, blue: str) -> bool:
    return Player(pairing.red).is_called(red) and Player(pairing.blue).is_called(blue)


def verify_scoresheet(sheet: Source, terms: Mapping[str, str], now: datetime) -> Verdict:
    """Verify a sheet without its clock, and with the tags of `terms` that nobody copies onto one.

    Problems have the sheet's own lines and columns. The verdict's text is longer by what was
    added, which is all before the turns.
    """
    tags = reader.parse_tags(sheet)
    missing = list(_SETUP_TAGS) if tags.keys().isdisjoint(_SETUP_TAGS) else []
    if "Game" not in tags:
        missing.append("Game")
    added = "".join(f'[{name} "{terms[name]}"]' for name in missing if name in terms)
    first_tag = KNOWN_TAG.search(sheet.text)
    start = first_tag.start() if first_tag else 0
    rest = _CLOCK_TAG.sub(lambda tag: " " * len(tag[0]), sheet.text[start:])
    text = f"{sheet.text[:start]}{added}\n{rest}"
    return verify(replace(sheet, text=text, line=sheet.line - 1), now)


def guess_terms(sheet: Source, now: datetime) -> dict[str, str]:
    """Return the tags of the game by whose rules a sheet with no Game tag replays furthest."""

    def measure(terms: Mapping[str, str]) -> tuple[bool, int, bool]:
        verdict = verify_scoresheet(sheet, terms, now)
        return verdict.game is not None, len(verdict.positions), bool(suggest_for_game(verdict))

    candidates = [{"Game": rules.name, "Setup": str(rules.opening)} for rules in RULES.values()]
    return max(candidates, key=measure)
